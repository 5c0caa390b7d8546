// The data within a report, as server/report/html_report.cc writes it, as a Source.

import { lists } from "./lists.js";
import { fileOf, thumbnailSide } from "./pictures.js";
import { SavedDecisions } from "./report_decisions.js";
import { number } from "./words.js";

const prototypeCount = 6;

/** @type {Message} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
/** @type {Message[]} */
const classes = report.classes;
/** @type {string[]} */
const columns = report.results.map((/** @type {string} */ name) =>
  name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
);

// Two classes may use one path, so it takes both to name an image.
const keyOf = (/** @type {string} */ className, /** @type {string} */ path) => `${className}\n${path}`;

/** @param {string} className @param {Message[]} cells @returns {Row & {picture: string}} */
function rowOf(className, [path, picture, outlier, ...values]) {
  /** @type {Message} */
  const row = Object.fromEntries(values.map((value, place) => [columns[place], value ?? undefined]));
  // A model from before there were findings has only these two.
  const implied = [row.suggestedClass && "mislabelled", row.duplicateOf && "copy"].filter(Boolean);
  const findings = report.namesFindings ? (row.findings?.split(" ") ?? []) : implied;
  Object.assign(row, { key: keyOf(className, `${path}`), path, className, picture, findings, outlier: !!outlier });
  return /** @type {Row & {picture: string}} */ (row);
}

const rows = classes.flatMap(({ name, images }) =>
  /** @type {Message[][]} */ (images).map((cells) => rowOf(name, cells)),
);
const byKey = new Map(rows.map((row) => [row.key, row]));
const byClass = Map.groupBy(rows, (row) => row.className);
const originals = new Map(rows.filter((row) => !row.duplicateOf).map((row) => [row.path, row]));
/** @type {Map<string, Row[]>} Only the worst images have them. */
const neighbours = new Map(
  report.neighbours.map((/** @type {[string, string, string[][]]} */ [className, path, nearest]) => [
    keyOf(className, path),
    nearest.map((near) => byKey.get(keyOf(near[0], near[1]))),
  ]),
);
const saved = new SavedDecisions(report.identity, report.dataset.split("@")[0]);

/** @param {Row} row @param {Query} query */
function isListed(row, { list, minNorm, maxLabelQuality }) {
  if (list === "outlier") return minNorm !== undefined || row.outlier;
  if (list === "mislabelled" && maxLabelQuality !== undefined) return true;
  return !list || (list === "any" ? row.findings.length > 0 : row.findings.includes(list));
}

/** In the order of BrowseImages, which server/report/evidence.cc follows too. @param {Query} query */
function matching(query) {
  const { className, search = "", decision, minNorm = -1, maxLabelQuality, group, kind } = query;
  const { decisions } = saved.read();
  const hasDecision = (/** @type {string} */ verdict) =>
    !decision || decision === (verdict || "undecided") || (decision === "decided" && verdict !== "");
  const first = (/** @type {Row} */ row) =>
    query.list === "mislabelled" ? (row.labelQuality ?? 1) : query.list === "rare-group" ? (row.group ?? 0) : 0;
  return (className ? (byClass.get(className) ?? []) : rows)
    .filter((row) => isListed(row, query) && row.norm > minNorm && hasDecision(decisions[row.key]?.verdict ?? ""))
    .filter((row) => maxLabelQuality === undefined || (row.labelQuality ?? 2) <= maxLabelQuality)
    .filter((row) => (!group || row.group === group) && (!kind || row.kind === kind))
    .filter((row) => row.path.toLowerCase().includes(search.toLowerCase()))
    .sort((a, b) => first(a) - first(b) || (query.typicalFirst ? a.norm - b.norm : b.norm - a.norm));
}

/** @param {Row} row @param {string | undefined} className @param {number} [kind] */
const prototypesOf = (row, className, kind) =>
  (byClass.get(className ?? "") ?? [])
    .filter((other) => other !== row && !other.duplicateOf && other.kind === kind)
    .slice(0, prototypeCount);

function sampling(imageCount = 0) {
  const bare = report.embeddings ? 0 : rows.filter((row) => !row.picture).length;
  if (rows.length === imageCount && bare === 0) return undefined;
  return (
    `To keep this file small, it holds ${number(rows.length)} of the ${number(imageCount)} images: both ends of each ` +
    "class, then the flagged ones, then a random sample of the middle. " +
    (bare > 0 ? `There was no room for the pictures of ${number(bare)} of those. ` : "") +
    "The counts cover every image. To see them all, run hackctl ui."
  );
}

/** Of all the model's images, and not only those that the file holds. @param {string} list */
function totalOf(list) {
  const field = { outlier: "outliers", any: "flagged" }[list];
  const older = report.namesFindings ? undefined : { mislabelled: "suggestions", copy: "duplicates" }[list];
  return classes.reduce((sum, each) => sum + (each[field ?? older ?? ""] ?? each.findings[list] ?? 0), 0);
}

const imageCount = classes.reduce((sum, { count }) => sum + count, 0);

/** @type {Map<string, Row[]>} Lists that are being paged through, which later decisions must not shift. */
const listings = new Map();

/** @type {Source} */
export const reportSource = {
  model: {
    name: report.model,
    aliases: [],
    dataset: report.dataset,
    imageCount,
    skippedCount: report.skippedCount,
    kindCount: report.kindCount,
    hasPictures: !report.embeddings,
    classes: classes.map(({ name, count, threshold, findings }) => ({
      name,
      count,
      threshold: threshold ?? undefined,
      findings,
    })),
    options: report.options,
    sampling: sampling(imageCount),
  },

  async browse(query, size, token) {
    const name = JSON.stringify(query);
    const all = (token && listings.get(name)) || matching(query);
    const end = Number(token || 0) + size;
    if (end < all.length) listings.set(name, all);
    const { decisions } = saved.read();
    const page = all.slice(end - size, end).map((row) => ({ ...row, decision: decisions[row.key] }));
    return { rows: page, next: end < all.length ? `${end}` : "" };
  },

  count: async (query) => matching(query).length,

  async disk(className) {
    const { decisions } = saved.read();
    return (byClass.get(className) ?? []).map((row) => ({ ...row, decision: decisions[row.key] }));
  },

  async inspect(key) {
    const row = byKey.get(key);
    if (!row) throw new Error("This report does not hold that image.");
    return {
      row: { ...row, decision: saved.read().decisions[key] },
      reasons: [],
      neighbours: neighbours.get(key) ?? [],
      original: originals.get(row.duplicateOf ?? ""),
      prototypes: prototypesOf(row, row.className, row.kind),
      suggestedPrototypes: prototypesOf(row, row.suggestedClass),
    };
  },

  pictures: async (keys, side) =>
    keys.map((key) => ({
      file: fileOf(byKey.get(key)?.picture),
      shortfall: side > thumbnailSide ? "a report holds no more; hackctl ui shows the full picture" : undefined,
    })),

  skips: async () => report.skipped,

  async progress() {
    const { revision, decisions } = saved.read();
    const decided = rows.filter((row) => decisions[row.key]?.verdict);
    const having = (/** @type {Verdict} */ verdict) =>
      decided.filter((row) => decisions[row.key].verdict === verdict).length;
    const counted = [...lists.keys()].filter((list) => totalOf(list) > 0);
    const progressOf = (/** @type {string} */ list) => ({
      count: totalOf(list),
      decided: decided.filter((row) => isListed(row, { list })).length,
    });
    return {
      revision,
      keep: having("keep"),
      drop: having("drop"),
      relabel: having("relabel"),
      lists: new Map(counted.map((list) => [list, progressOf(list)])),
    };
  },

  decide: async (decisions) => saved.record(decisions),

  async *decisions(afterRevision) {
    for (const [key, decision] of Object.entries(saved.read().decisions)) {
      const row = byKey.get(key);
      const isWanted = afterRevision === undefined ? decision.verdict : decision.revision > afterRevision;
      if (row && isWanted) yield { key, path: row.path, className: row.className, decision };
    }
  },
};
