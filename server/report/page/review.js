// The page of one list: a card for each image or group, with its evidence.

import { groupSizes, images, readable, report } from "data";
import { button, counted, make, number, paged, picture } from "elements";
import { originalOf } from "lists";
import { tick, tickBox } from "ticks";

const shownOfAGroup = 8;

const homeOf = (image) => (image.kind ? `kind ${image.kind}` : readable(image.class.name));

const classNote = (image) => (image.kind ? homeOf(image) : `class ${homeOf(image)}`);

function neighbours(image) {
  if (!image.neighbours) return null;
  const figure = ({ image: near, distance }) =>
    make(
      "span.quiet",
      { title: `${readable(near.path)}, at a distance of ${distance}` },
      report.embeddings ? make("span.caption", {}, readable(near.path)) : picture(near),
      make(homeOf(near) === homeOf(image) ? "span.caption" : "span.caption.flag", {}, homeOf(near)),
    );
  return make("span.neighbours", {}, image.neighbours.map(figure));
}

function imageCard(list, image) {
  const original = list.showsOriginals && originalOf(image);
  const pictures = original ? make("span.pair", {}, picture(image), picture(original)) : picture(image);
  return make(
    original || report.embeddings ? "label.card" : "label.card.case",
    {},
    !report.embeddings && pictures,
    make(
      "span.words",
      {},
      make("span", {}, tickBox([image]), " ", readable(image.path)),
      make(
        "span.quiet",
        {},
        classNote(image),
        image.suggested_class && make("strong.flag", {}, ` → ${readable(image.suggested_class)}`),
      ),
      make("span.quiet", {}, list.note(image)),
      image.findings !== list.finding && image.findings && make("span.quiet.flag", {}, image.findings),
    ),
    !list.showsOriginals && neighbours(image),
  );
}

function groupCard(members) {
  const [{ group }] = members;
  const size = groupSizes.get(group);
  const shown = members.slice(0, shownOfAGroup);
  const listed = members.length < size ? `, of which this file lists ${number(members.length)}` : "";
  return make(
    "label.card",
    {},
    report.embeddings
      ? make("span.quiet", {}, shown.map((image) => readable(image.path)).join(", "), size > shown.length && ", …")
      : make("span.members", {}, shown.map(picture)),
    make("span", {}, tickBox(members), ` Group ${group}: ${counted(size, "image")}${listed}`),
    make("span.quiet", {}, [...new Set(members.map(classNote))].join(", ")),
  );
}

function cards(list, members) {
  if (!list.showsGroups) return paged(make("div.review"), members, 120, (image) => imageCard(list, image));
  const parts = [...Map.groupBy(members, (image) => image.group ?? image).values()];
  parts.sort((a, b) => (groupSizes.get(b[0].group) ?? 1) - (groupSizes.get(a[0].group) ?? 1));
  return paged(make("div.review"), parts, 120, (part) => (part[0].group ? groupCard(part) : imageCard(list, part[0])));
}

function notes(list, members) {
  const searched = list.showsOriginals ? 0 : members.filter((image) => image.neighbours).length;
  const whose = searched < members.length ? `${number(searched)} of them` : "each";
  const where = report.oneClass ? "in this class" : "in the whole data set";
  const command = list.finding ? `hackctl ranking with --finding ${list.finding}` : "hackctl ranking";
  return [
    list.about,
    searched > 0 && !list.showsGroups && ` Under ${whose} are the nearest images ${where}, with their classes.`,
    members.length < list.count && ` There was room for ${number(members.length)}; ${command} lists all.`,
  ];
}

export function reviewPage(list) {
  if (list.count === 0) return [make("p.card", {}, "None were found.")];
  const listed = images.filter(list.includes).sort(list.order);
  const holder = make("div");
  const all = button("", null);
  const show = (group) => {
    const members = listed.filter((image) => !group || image.class === group);
    all.textContent = `Tick all ${number(members.length)}`;
    all.onclick = () => tick(members, true);
    holder.replaceChildren(cards(list, members));
  };
  const groups = [...new Set(listed.map((image) => image.class))].sort((a, b) => a.index - b.index);
  const filter = make(
    "select",
    { ariaLabel: "Class", onchange: () => show(groups[filter.selectedIndex - 1]) },
    make("option", {}, "All classes"),
    groups.map((group) => make("option", {}, readable(group.name))),
  );
  show(null);
  return [make("p", {}, notes(list, listed)), make("div.controls", {}, filter, all), holder];
}
