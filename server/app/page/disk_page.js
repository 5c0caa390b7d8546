// A class's page: its disk, and beside that the chosen image.

import { actionsOn } from "./actions.js";
import { chipsOf, factsOf, labelOf, reasonsOf, strip } from "./details.js";
import { DiskView, wholeView } from "./disk_view.js";
import { button, chooser, fill, heading, make } from "./elements.js";
import { listen } from "./gestures.js";
import { icon } from "./icons.js";
import { bindKeys } from "./keys.js";
import { amendRoute, go, onDisk } from "./routes.js";
import { openViewer } from "./viewer.js";
import { counted, number, readable } from "./words.js";

const raySteps = 12;

/** Of the images near this one's angle, and of its kind, one at each of some steps from the centre. @param {Row[]} rows @param {Row} through */
function alongRay(rows, through) {
  const aside = (/** @type {Row} */ row) =>
    Math.acos(Math.cos(Math.atan2(row.y, row.x) - Math.atan2(through.y, through.x)));
  /** @type {Row[]} */
  const found = [];
  for (const row of rows) {
    const radius = Math.hypot(row.x, row.y);
    const step = Math.floor(radius * raySteps);
    const isNear = row.kind === through.kind && (aside(row) < Math.PI / 6 || radius < 0.2);
    if (isNear && !(found[step] && aside(found[step]) <= aside(row))) found[step] = row;
  }
  return found.flat();
}

/** @param {Review} review @param {Route} route @param {AbortSignal} signal @returns {Promise<Child>} */
export async function diskPage(review, route, signal) {
  const { source, desk, pictures } = review;
  const { classes, kindCount } = source.model;
  const summary = classes.find(({ name }) => name === route.class) ?? classes[0];
  const label = "The disk. Arrows move to a neighbour, Space opens out its surroundings, and Enter enlarges it.";
  const canvas = make("canvas", { tabIndex: 0, role: "application", ariaLabel: label });
  const disk = new DiskView(canvas, review, summary, signal);
  const tooltip = make("div.tooltip", { role: "tooltip", hidden: true });
  const shown = make("span.quiet.shown");
  const side = make("aside.panel.stack");
  const verdict = make("div.row");
  const actions = actionsOn(review, { inHand: () => (disk.chosen ? [disk.chosen] : []) });

  const enlarge = (row = disk.chosen) => row && openViewer(review, { current: () => row });
  const showVerdict = () => fill(verdict, disk.chosen && actions.standing(disk.chosen));

  /** @param {Row} row @param {Evidence} [evidence] */
  function choose(row, evidence) {
    disk.chosen = row;
    disk.repaint();
    if (side.contains(document.activeElement)) canvas.focus({ preventScroll: true });
    const isNew = !row.rank;
    fill(
      side,
      button(pictures.show(row, 300), enlarge, { className: "tile large", ariaLabel: "Enlarge" }),
      make("h2.path", { ariaLive: "polite" }, readable(row.path)),
      make("div.row", {}, isNew && make("span.chip", {}, "new image, not stored"), chipsOf(row), verdict),
      !isNew && make("div.verdicts", {}, actions.buttons()),
      isNew &&
        evidence && [reasonsOf(evidence.reasons), strip(review, "Nearest images", evidence.neighbours, visit, row)],
      factsOf(row),
      strip(review, "From the centre to the rim, at its angle", alongRay(disk.sample, row), visit),
    );
    showVerdict();
  }

  /** @param {Row} row @param {Evidence} [evidence] */
  function visit(row, evidence) {
    if (row.className !== summary.name) return go(onDisk(row));
    if (row !== disk.chosen) choose(row, evidence);
    amendRoute({ image: row.rank ? row.key : undefined });
    // At the centre of the view, a file that was just dropped would seem typical wherever it lies.
    if (row.rank || !evidence) disk.openOut(row);
  }

  /** @param {Row} [row] @param {PointerEvent} [event] */
  function hover(row, event) {
    if (disk.hovered !== row) disk.repaint();
    disk.hovered = row;
    canvas.classList.toggle("pointing", Boolean(row));
    tooltip.hidden = !row;
    if (!row || !event) return;
    const about = [labelOf(row), `, typicality ${row.typicality.toFixed(3)}`];
    fill(
      tooltip,
      make("strong", {}, readable(row.path)),
      make("p.quiet", {}, about),
      make("div.row", {}, chipsOf(row)),
    );
    tooltip.style.left = `${Math.min(event.clientX + 16, innerWidth - tooltip.offsetWidth - 8)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
  }

  /** @param {number} factor */
  function magnify(factor) {
    const { centre, power } = disk.destination;
    disk.flyTo({ centre, power: disk.withinReach(power * factor) });
  }

  /** @param {number} x @param {number} y */
  const step = (x, y) => () => {
    const row = disk.neighbour({ x, y });
    if (!row) return;
    choose(row);
    disk.flyTo({ centre: row, power: disk.destination.power });
  };

  const showWhole = () => disk.flyTo(wholeView);
  const isCentred = (/** @type {Row} */ row) => row === disk.chosen && disk.destination.centre === row;
  listen(disk, { hover, grab: choose, pick: (row) => (isCentred(row) ? enlarge() : visit(row)) });
  const keys = {
    ...actions.keys,
    ArrowLeft: step(-1, 0),
    ArrowRight: step(1, 0),
    ArrowUp: step(0, 1),
    ArrowDown: step(0, -1),
    " ": () => disk.chosen && visit(disk.chosen),
    Enter: () => enlarge(),
    "+": () => magnify(1.7),
    "=": () => magnify(1.7),
    "-": () => magnify(1 / 1.7),
    0: showWhole,
  };
  bindKeys(document.body, keys, signal);
  desk.addEventListener("change", showVerdict, { signal });
  disk.onrest = () => {
    const count = disk.tiles.filter(({ radius, row }) => radius > 0 && row.rank).length;
    shown.textContent = `Showing ${number(count)} of ${counted(summary.count, "image")}`;
  };

  const [evidence] = await Promise.all([
    route.image ? source.inspect(route.image, false, signal) : undefined,
    disk.load(1200),
  ]);
  if (evidence) visit(evidence.row, evidence);
  else choose(disk.sample[0]);

  const options = classes.map(({ name, count }) => [name, `${readable(name)} (${number(count)})`]);
  const tools = make(
    "div.disk-tools",
    {},
    button(icon("plus"), () => magnify(1.7), { ariaLabel: "Magnify" }),
    button(icon("minus"), () => magnify(1 / 1.7), { ariaLabel: "Widen" }),
    button(icon("centre"), showWhole, { ariaLabel: "Show the whole class" }),
  );
  const alike = kindCount > 0 ? "each kind has a numbered sector" : "images at one angle look alike";
  return [
    heading(
      kindCount > 0 ? "Disk" : readable(summary.name),
      `The centre is typical, the rim is odd, and ${alike}. Drag or click an image to bring it to the centre.`,
      classes.length > 1 && chooser("Class", options, summary.name, (name) => go({ page: "disk", class: name })),
    ),
    make("div.disk-page", {}, make("div.disk", {}, canvas, tools, shown, tooltip), side),
  ];
}
