// The lists of images to review, under the names that BrowseImages has for them.

import { lastPart, readable } from "./words.js";

/** @typedef {{title: string, about: string}} List */

/** @param {string} title @param {string} what */
const badShot = (title, what) => ({ title, about: `These ${what} than is usual in this data set.` });

/** @type {Map<string, List>} */
export const lists = new Map([
  ["off-topic", { title: "Off-topic", about: "These are unlike the images of every class." }],
  ["mislabelled", { title: "Mislabelled", about: "Another class probably fits these better." }],
  [
    "copy",
    {
      title: "Copies",
      about: "Each repeats another image. Its original is inset, and stays unless that is dropped too.",
    },
  ],
  ["blurry", badShot("Blurry", "are far less sharp")],
  ["dark", badShot("Dark", "are far darker")],
  ["overexposed", badShot("Overexposed", "are far more washed out")],
  ["blank", { title: "Blank", about: "These are almost one flat colour." }],
  ["tiny", badShot("Tiny", "have far fewer pixels")],
  ["defect", { title: "Defects", about: "A part of each is unlike the good images. Enlarge one to see where." }],
  [
    "rare-group",
    { title: "Rare groups", about: "These are alike, and stand apart from their class. They may be worth keeping." },
  ],
  ["outlier", { title: "Outliers", about: "These lie past their class's threshold, whatever the reason." }],
  ["any", { title: "All findings", about: "Every image that has a finding." }],
  ["", { title: "All images", about: "Every image, with the least typical first." }],
]);

/** The class of CSS that gives a finding its colour. @param {string} finding */
export const tint = (finding) => `tint-${finding || "none"}`;

/** An image's findings, or failing those, that it is an outlier. @param {Row} row */
export const flagsOf = (row) => (row.findings.length === 0 && row.outlier ? ["outlier"] : row.findings);

/** What matters most about an image in this list. @param {string} list @param {Row} row */
export function noteOn(list, row) {
  if (list === "copy" && row.duplicateOf) return `${row.duplicateKind} copy of ${readable(lastPart(row.duplicateOf))}`;
  if (list === "mislabelled" && row.labelQuality !== undefined) return `label quality ${row.labelQuality.toFixed(2)}`;
  return `norm ${row.norm.toFixed(2)}`;
}
