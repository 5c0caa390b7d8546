// The lists that the report has, by their addresses. server/report/evidence.cc keeps the top of each in this order.

import { has, images, readable, report, sectors, total, totalWith } from "data";
import { position } from "elements";

const byNorm = (a, b) => b.norm - a.norm;

const originals = new Map(images.filter((image) => !image.duplicate_of).map((image) => [image.path, image]));

export const originalOf = (image) => originals.get(image.duplicate_of);

function copyNote(image) {
  const original = originalOf(image);
  const elsewhere = original && original.class !== image.class ? `, in ${readable(original.class.name)}` : "";
  return `${image.duplicate_kind} copy of ${readable(image.duplicate_of)}${elsewhere}`;
}

const listOf = (finding, title, about, rest = {}) => ({
  finding,
  title,
  about,
  count: totalWith(finding),
  includes: (image) => has(image, finding),
  order: byNorm,
  note: position,
  ...rest,
});

const badShot = (finding, title, what) =>
  listOf(finding, title, `These ${what} than is usual in this data set. The least typical come first.`);

const outliers = {
  title: "Outliers",
  about: "These lie past their class's threshold, whatever the reason. The farthest come first.",
  count: total("outliers"),
  includes: (image) => image.outlier,
  order: byNorm,
  note: position,
};

const copies = {
  about:
    "Each is a copy (left) of the image that stands for it (right). Dropping all of them keeps one of each picture.",
  count: total("duplicates"),
  includes: (image) => image.duplicate_of,
  order: (a, b) => !a.picture - !b.picture || a.duplicate_of.localeCompare(b.duplicate_of),
  note: copyNote,
  showsOriginals: true,
};

const findingLists = {
  "off-topic": listOf("off-topic", "Off-topic", "These are unlike the images of every class. The farthest come first."),
  relabels: listOf("mislabelled", "Mislabelled", "These labels are probably wrong. The worst come first.", {
    order: (a, b) => a.label_quality - b.label_quality,
    note: (image) => `label quality ${image.label_quality?.toFixed(2)}`,
  }),
  duplicates: listOf("copy", "Copies", copies.about, copies),
  blurry: badShot("blurry", "Blurry", "are far less sharp"),
  dark: badShot("dark", "Dark", "are far darker"),
  overexposed: badShot("overexposed", "Overexposed", "are far more washed out"),
  blank: listOf("blank", "Blank", "These are almost one flat colour."),
  tiny: badShot("tiny", "Tiny", "have far fewer pixels"),
  "rare-group": listOf(
    "rare-group",
    "In rare groups",
    "Each card is a group of alike images that stand apart from their class. They may be rare and worth keeping.",
    { showsGroups: true },
  ),
};

// For a model from before there were findings.
const olderLists = {
  relabels: report.flagsOutliers &&
    sectors.length === 0 && {
      title: "Relabels",
      about: "Another class fits these clearly better. The clearest come first.",
      count: total("suggestions"),
      includes: (image) => image.suggested_class,
      order: (a, b) => b.suggestion_margin - a.suggestion_margin,
      note: (image) => `the norm is ${image.suggestion_margin.toFixed(2)} smaller there`,
    },
  duplicates: { title: "Duplicates", ...copies },
};

const found = Object.entries(findingLists).filter(([, list]) => list.count > 0);

export const lists = new Map([
  ...(report.flagsOutliers ? [["outliers", outliers]] : []),
  ...(report.namesFindings ? found : Object.entries(olderLists).filter(([, list]) => list)),
]);
