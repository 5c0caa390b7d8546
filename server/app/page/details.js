// What is said about one image, wherever it is shown.

import { facts, make } from "./elements.js";
import { icon } from "./icons.js";
import { flagsOf, tint } from "./lists.js";
import { homeOf, moment, number, outcome, readable } from "./words.js";

/** @param {Row} row */
export const chipsOf = (row) => flagsOf(row).map((finding) => make(`span.chip.${tint(finding)}`, {}, finding));

/** Its class, and any that is suggested. @param {Row} row */
export const labelOf = (row) => [
  homeOf(row),
  row.suggestedClass && make("strong.suggestion", {}, ` → ${readable(row.suggestedClass)}`),
];

/** @param {Decision | undefined} decision */
export function stampOf(decision, withAuthor = false) {
  if (!decision?.verdict) return undefined;
  const by = `${decision.author && `${readable(decision.author)}, `}${moment(decision.time)}`;
  const stamp = make(
    `span.stamp.${decision.verdict}`,
    { title: by },
    icon(decision.verdict),
    make("span", {}, outcome(decision)),
  );
  return [stamp, withAuthor && make("span.quiet", {}, by)];
}

/** @param {Row} row */
export function factsOf(row) {
  const pairs = [
    [row.kind ? "Kind" : "Class", row.kind ? `${row.kind}` : labelOf(row)],
    ["Typicality", row.typicality.toFixed(3)],
    ["Norm", row.norm.toFixed(2)],
    ["Rank", row.rank && number(row.rank)],
    ["Label quality", row.labelQuality?.toFixed(2)],
    ["Group", row.group && `${row.group}`],
    ["Copy of", row.duplicateOf && `${readable(row.duplicateOf)} (${row.duplicateKind})`],
  ];
  return facts(pairs.filter(([, value]) => value));
}

/** @param {string[]} reasons */
export const reasonsOf = (reasons) =>
  reasons.length > 0 &&
  make(
    "ul.reasons",
    {},
    reasons.map((reason) => make("li", {}, readable(reason).replace(/^[a-z-]+: /, ""))),
  );

/**
 * A row of small pictures to press. Each is captioned with its class, if `beside` is given.
 * @param {Review} review
 * @param {string} title
 * @param {Row[]} rows
 * @param {(row: Row) => void} pick
 * @param {Row} [beside]
 */
export function strip({ pictures }, title, rows, pick, beside) {
  const tile = (/** @type {Row} */ row) =>
    make(
      "button.tile",
      { type: "button", title: readable(row.path), onclick: () => pick(row) },
      pictures.show(row),
      beside && make(homeOf(row) === homeOf(beside) ? "span.caption" : "span.caption.suggestion", {}, homeOf(row)),
    );
  return (
    rows.length > 0 &&
    make("section.strip", { ariaLabel: title }, make("h3", {}, title), make("div", {}, rows.map(tile)))
  );
}
