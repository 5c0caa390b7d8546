// The lists of outliers, suggested relabels and duplicates.

import { images, readable, report } from "data";
import { button, make, number, paged, picture, position } from "elements";
import { tick, tickBox } from "ticks";

const originals = new Map(images.filter((image) => !image.duplicate_of).map((image) => [image.path, image]));

function copyNote(image) {
  const original = originals.get(image.duplicate_of);
  const elsewhere = original && original.group !== image.group ? `, in ${readable(original.group.name)}` : "";
  return `${image.duplicate_kind} copy of ${readable(image.duplicate_of)}${elsewhere}`;
}

export const reviews = {
  outliers: {
    title: "Outliers",
    about: "These lie past their class's threshold. The farthest come first.",
    members: images.filter((image) => image.outlier).sort((a, b) => b.norm - a.norm),
    note: position,
  },
  relabels: {
    title: "Relabels",
    about: "Another class fits these clearly better. The clearest come first.",
    members: images.filter((image) => image.suggested_class).sort((a, b) => b.suggestion_margin - a.suggestion_margin),
    note: (image) => `the norm is ${image.suggestion_margin.toFixed(2)} smaller there`,
  },
  duplicates: {
    title: "Duplicates",
    about:
      "Each is a copy (left) of the image that stands for it (right). Dropping all of them keeps one of each picture.",
    members: images.filter((image) => image.duplicate_of).sort((a, b) => a.duplicate_of.localeCompare(b.duplicate_of)),
    note: copyNote,
  },
};

function card(review, image) {
  const original = review === reviews.duplicates && originals.get(image.duplicate_of);
  const pictures = original ? make("span.pair", {}, picture(image), picture(original)) : picture(image);
  return make(
    "label.card",
    {},
    !report.embeddings && pictures,
    make("span", {}, tickBox(image), " ", readable(image.path)),
    make(
      "span.quiet",
      {},
      image.kind ? `kind ${image.kind}` : `class ${readable(image.group.name)}`,
      image.suggested_class && make("strong.flag", {}, ` → ${readable(image.suggested_class)}`),
    ),
    make("span.quiet", {}, review.note(image)),
  );
}

export function reviewPage(review) {
  if (review.members.length === 0) return [make("p.card", {}, "None were found.")];
  const holder = make("div");
  const all = button("", null);
  const show = (group) => {
    const members = review.members.filter((image) => !group || image.group === group);
    all.textContent = `Tick all ${number(members.length)}`;
    all.onclick = () => tick(members, true);
    holder.replaceChildren(paged(make("div.review"), members, 210, (image) => card(review, image)));
  };
  const groups = [...new Set(review.members.map((image) => image.group))].sort((a, b) => a.index - b.index);
  const filter = make(
    "select",
    { ariaLabel: "Class", onchange: () => show(groups[filter.selectedIndex - 1]) },
    make("option", {}, "All classes"),
    groups.map((group) => make("option", {}, readable(group.name))),
  );
  show(null);
  return [make("p", {}, review.about), make("div.controls", {}, filter, all), holder];
}
