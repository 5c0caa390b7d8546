// An image's card in a list.

import { chipsOf, labelOf, stampOf } from "./details.js";
import { fill, make } from "./elements.js";
import { noteOn } from "./lists.js";
import { lastPart, readable } from "./words.js";

/** @type {Promise<unknown>} One at a time, since each may take a pass over the ranking. */
let seeking = Promise.resolve();

/** @param {Review} review @param {Row} row @param {HTMLElement} frame */
function insetOriginal({ source, desk, pictures }, row, frame) {
  const show = async () => {
    const original = frame.isConnected && (await source.inspect(row.key, false)).original;
    if (!original) return;
    const warning = desk.on(original)?.verdict === "drop" && make("span.stamp.drop", {}, "Gone");
    const title = warning ? "The original, which is dropped" : "The original";
    frame.append(make("span.original", { title }, pictures.show(original), warning));
  };
  seeking = seeking.then(show).catch(() => {}); // the large view says why
}

/** @param {Review} review @param {Row} row @param {string} list @param {number} width */
export function card(review, row, list, width) {
  const chips = chipsOf(row).filter((chip) => chip.textContent !== list);
  const frame = make(
    "div.frame",
    {},
    review.pictures.show(row, width),
    make("span.chips", {}, chips),
    make("span.tick", { title: "Select" }),
    make("span.mark"),
  );
  if (list === "copy") insetOriginal(review, row, frame);
  const note = list === "copy" || list === "mislabelled" ? noteOn(list, row) : readable(lastPart(row.path));
  return make(
    "div.image-card",
    { role: "option", title: `${readable(row.path)}, ${noteOn(list, row)}` },
    frame,
    make("p", {}, labelOf(row)),
    make("p.quiet", {}, note),
  );
}

/** @param {HTMLElement} element A card. @param {Decision | undefined} decision */
export function stamp(element, decision) {
  const mark = element.querySelector(".mark");
  const revision = `${decision?.revision ?? ""}`;
  if (!mark || (element.dataset.revision ?? "") === revision) return;
  Object.assign(element.dataset, { revision, verdict: decision?.verdict ?? "" });
  fill(mark, stampOf(decision));
}
