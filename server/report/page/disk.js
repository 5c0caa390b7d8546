// A class's page: its mosaic, the current image, the strip along one angle, and the histogram.

import { readable, report } from "data";
import { button, counted, facts, make, number, picture, position } from "elements";
import { listen } from "gestures";
import { Mosaic } from "mosaic";
import { tickBox } from "ticks";

const stripLength = 16;

function details(image) {
  const pairs = [
    image.kind && ["kind", number(image.kind)],
    ["rank", number(image.rank)],
    ["norm", [image.norm.toFixed(3), image.outlier && make("span.flag", {}, " outlier")]],
    ["typicality", image.typicality.toFixed(3)],
    image.findings && ["findings", make("span.flag", {}, image.findings)],
    image.label_quality !== undefined && ["label quality", image.label_quality.toFixed(2)],
    image.group && ["group", number(image.group)],
    image.suggested_class && ["suggested", readable(image.suggested_class)],
    image.duplicate_of && ["copy of", readable(image.duplicate_of)],
  ];
  const path = make("label", {}, tickBox([image]), " ", make("strong", { id: "path" }, readable(image.path)));
  return [picture(image), make("div", {}, path, facts(pairs.filter(Boolean)))];
}

// Of the images nearest to the angle, and in its sector, one at each of some even steps from the centre to the rim.
function alongRay({ images, sectors }, angle) {
  const kind = sectors.find((sector) => angle < sector.end)?.kind;
  const aside = (image) => Math.acos(Math.cos(Math.atan2(image.y, image.x) - angle));
  const found = [];
  for (const image of images) {
    const radius = Math.hypot(image.x, image.y);
    const step = Math.min(stripLength - 1, Math.floor(radius * stripLength));
    const near = image.kind === kind && (aside(image) < Math.PI / 6 || radius < 0.2);
    if (near && !(found[step] && aside(found[step]) <= aside(image))) found[step] = image;
  }
  return found.flat();
}

function histogram({ histogram: counts, threshold }) {
  const { binWidth } = report;
  const norms = Math.ceil(Math.max(counts.length * binWidth, threshold ?? 0));
  const most = Math.max(...counts);
  const bars = Array.from({ length: Math.round(norms / binWidth) }, (_, bin) => {
    const count = counts[bin] ?? 0;
    const to = bin === report.binCount - 1 ? "and beyond" : `to ${((bin + 1) * binWidth).toFixed(1)}`;
    const past = threshold !== null && (bin + 0.5) * binWidth > threshold;
    const bar = make(past ? "div.flag" : "div", {
      title: `${(bin * binWidth).toFixed(1)} ${to}: ${counted(count, "image")}`,
    });
    bar.style.height = count > 0 ? `max(2px, ${(100 * count) / most}%)` : "0";
    return bar;
  });
  const ticks = Array.from({ length: norms }, (_, norm) => make("span", {}, `${norm}`));
  return make(
    "section.card",
    {},
    make("h3", {}, "Norms"),
    threshold !== null && make("p.quiet", {}, `Outliers lie past ${threshold.toFixed(2)}, the dashed circle.`),
    make("div.histogram", { role: "img", ariaLabel: "Histogram of the norms" }, bars),
    make("div.axis.quiet", { ariaHidden: "true" }, ticks),
  );
}

function controls(group, mosaic) {
  const chooser = make(
    "select",
    { id: "class", ariaLabel: "Class", onchange: () => location.assign(`#disk/${chooser.selectedIndex}`) },
    report.classes.map((each) => make("option", { selected: each === group }, readable(each.name))),
  );
  const shown = make("span.quiet", { id: "shown" });
  const sample = group.images.length < group.count ? ` (a sample of ${number(group.count)})` : "";
  mosaic.onpaint = (count) => {
    shown.textContent = `Showing ${number(count)} of ${counted(group.images.length, "image")}${sample}`;
  };
  const zoom = (text, ariaLabel, factor) => button(text, () => mosaic.zoomBy(factor, mosaic.centre), { ariaLabel });
  return make(
    "div.controls",
    {},
    chooser,
    zoom("+", "Zoom in", 2),
    zoom("−", "Zoom out", 0.5),
    zoom("Reset", "Reset zoom", 0),
    shown,
  );
}

export function diskPage(group, rank) {
  const alike = group.sectors.length > 0 ? "each numbered sector is one kind" : "images at one angle look alike";
  const help =
    `The centre is typical and the rim is odd; ${alike}. Scroll or pinch to zoom, drag to pan, ` +
    "and click to pick an image and an angle. Keys: arrows move, + and − zoom, Enter picks the angle, Space ticks.";
  const canvas = make("canvas", { tabIndex: 0, role: "application", ariaLabel: `The disk. ${help}` });
  const mosaic = new Mosaic(canvas, group);
  const tooltip = make("div.card.tooltip", { role: "tooltip", hidden: true });
  const detail = make("section.card.detail", { ariaLive: "polite" });
  const strip = make("div.strip");
  const slider = make("input", { type: "range", min: 0, max: 359, oninput: () => showAngle(slider.valueAsNumber) });
  const angleTitle = make("h3");

  function choose(image) {
    mosaic.current = image;
    detail.replaceChildren(...details(image));
    mosaic.isVisible(image) ? mosaic.repaint() : mosaic.panTo(image);
  }

  function showAngle(degrees) {
    slider.value = degrees;
    slider.ariaLabel = "Angle in degrees";
    angleTitle.textContent = `From centre to rim at ${degrees}°`;
    mosaic.angle = (degrees * Math.PI) / 180;
    const step = (image) =>
      button([picture(image), make("span.quiet", {}, image.norm.toFixed(1))], () => choose(image));
    strip.replaceChildren(...alongRay(group, mosaic.angle).map(step));
    mosaic.repaint();
  }

  function hover(image, left, top) {
    tooltip.hidden = !image;
    if (!image) return;
    tooltip.replaceChildren(make("strong", {}, readable(image.path)), make("p.quiet", {}, position(image)));
    const beside = (at) =>
      at < canvas.clientWidth / 2 ? [`${at + 14}px`, ""] : ["", `${canvas.clientWidth - at + 14}px`];
    [tooltip.style.left, tooltip.style.right] = beside(left);
    [tooltip.style.top, tooltip.style.bottom] = beside(top);
  }

  const pickAngle = ({ x, y }) => showAngle(Math.round((Math.atan2(y, x) * 180) / Math.PI + 360) % 360);
  listen(mosaic, { hover, choose, pickAngle });
  choose(group.images.find((image) => image.rank === rank) ?? group.images[0]);
  pickAngle(mosaic.current);
  const aside = [
    detail,
    make("section.card.stack", {}, angleTitle, slider, strip),
    histogram(group),
    make("p.quiet", {}, help),
  ];
  return [
    controls(group, mosaic),
    make("div.disk", {}, make("div", {}, make("div.mosaic", {}, canvas, tooltip)), make("div.stack", {}, aside)),
  ];
}
