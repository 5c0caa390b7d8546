// A model of the daemon's, as a Source.

import { author, call, listAll, listing, pathOf } from "./daemon_api.js";
import { fileOf } from "./pictures.js";
import { lastPart, moment } from "./words.js";

// JSON leaves out a zero, and writes a 64-bit number as a string.
const integer = (/** @type {string | undefined} */ text) => Number(text ?? 0);

/** "VERDICT_KEEP" gives "keep". @param {string | undefined} constant */
export const wordOf = (constant) => constant?.split("_").at(-1)?.toLowerCase().replace("unspecified", "") ?? "";

/** @param {Message} message @returns {Decision} */
const decisionOf = (message) => ({
  verdict: /** @type {Verdict} */ (wordOf(message.verdict)),
  newClass: message.newClass ?? "",
  author: message.author ?? "",
  time: message.time ?? "",
  revision: integer(message.revision),
});

/** @param {Message} message A ReviewImage. @returns {Row} */
const rowOf = ({ key, image, decision }) => ({
  ...image,
  key,
  path: image.id ?? "",
  rank: image.rank && Number(image.rank),
  outlier: image.outlier ?? false,
  findings: image.findings?.split(" ") ?? [],
  duplicateKind: wordOf(image.duplicateKind),
  group: image.group && Number(image.group),
  decision: decision && decisionOf(decision),
});

/** @param {Message[]} messages */
const rowsOf = (messages = []) => messages.map(rowOf);

/** @param {Message} message An InspectImageResponse. @returns {Evidence} */
const evidenceOf = (message) => ({
  row: rowOf(message.image),
  reasons: message.reasons ?? [],
  neighbours: rowsOf(message.neighbours),
  original: message.original && rowOf(message.original),
  prototypes: rowsOf(message.prototypes),
  suggestedPrototypes: rowsOf(message.suggestedPrototypes),
  heatMap: message.heatMap,
});

/** @param {Message} message A ModelClass. @returns {ClassSummary} */
const classOf = ({ className, imageCount, threshold, findings = [] }) => ({
  name: className,
  count: integer(imageCount),
  threshold,
  findings: Object.fromEntries(findings.map((/** @type {Message} */ each) => [each.finding, integer(each.imageCount)])),
});

/** @param {Message} model @param {Message[]} classes @returns {ModelSummary} */
function summaryOf(model, classes) {
  const options = Object.entries(model.options).map(([name, value]) => [
    name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`),
    value === true ? "yes" : typeof value === "object" ? Object.values(value).join(", ") : `${value}`,
  ]);
  return {
    name: lastPart(model.name),
    aliases: model.aliases ?? [],
    dataset: lastPart(model.dataset),
    imageCount: integer(model.imageCount),
    skippedCount: integer(model.skippedCount),
    kindCount: integer(model.kindCount),
    hasPictures: !model.preprocessing.startsWith("embedding"),
    classes: classes.map(classOf),
    options: [
      ["data set", lastPart(model.dataset)],
      [model.job ? "trained" : "imported", moment(model.createTime)],
      ...options,
      ["device", model.device],
    ],
  };
}

/** @param {File} file @returns {Promise<string>} */
const base64Of = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(`${reader.result}`.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Drop one file, and not a folder.`));
    reader.readAsDataURL(file);
  });

/** It stays on the version that the name stands for now. @param {string} name @returns {Promise<Source>} */
export async function openModel(name) {
  const { model } = await call(pathOf(name));
  const path = pathOf(model.name);
  /** @type {Map<string, {evidence: Evidence, file?: Blob}>} The files that were dropped on the page. */
  const visitors = new Map();
  return {
    model: summaryOf(model, await listAll(`${path}/classes`, "classes")),

    async browse(query, pageSize, pageToken, signal) {
      const page = await call(`${path}/images`, { query: { ...query, pageSize, pageToken }, signal });
      return { rows: rowsOf(page.images), next: page.nextPageToken ?? "" };
    },

    async count(query, signal) {
      const page = await call(`${path}/images`, { query: { ...query, pageSize: 1, withTotal: true }, signal });
      return integer(page.totalSize);
    },

    async disk(className, count, around) {
      return rowsOf((await call(`${path}/disk`, { query: { className, count, x: around?.x, y: around?.y } })).images);
    },

    async inspect(key, withNeighbours, signal) {
      const body = { key, withoutNeighbours: !withNeighbours };
      return visitors.get(key)?.evidence ?? evidenceOf(await call(`${path}:inspect`, { body, signal }));
    },

    async judge(file) {
      const message = await call(`${path}:inspect`, { body: { input: { id: file.name, file: await base64Of(file) } } });
      const evidence = evidenceOf(message);
      evidence.row.key = `new-${visitors.size}`;
      visitors.set(evidence.row.key, { evidence, file: fileOf(message.picture) });
      return evidence;
    },

    async pictures(keys, side) {
      const stored = keys.filter((key) => !visitors.has(key));
      const { pictures } = stored.length > 0 ? await call(`${path}/pictures`, { query: { keys: stored, side } }) : {};
      return keys.map((key) => {
        const picture = pictures?.[stored.indexOf(key)];
        return picture ? { file: fileOf(picture.file), shortfall: picture.shortfall } : (visitors.get(key) ?? {});
      });
    },

    async skips() {
      const { skippedFiles = [] } = await call(`${path}/skips`);
      return skippedFiles.map((/** @type {Message} */ { id, reason }) => [id ?? "", reason]);
    },

    async progress() {
      const { revision, keptCount, droppedCount, relabelledCount, lists = [] } = await call(`${path}/progress`);
      const entryOf = (/** @type {Message} */ { list, imageCount, decidedCount }) => [
        list,
        { count: integer(imageCount), decided: integer(decidedCount) },
      ];
      return {
        revision: integer(revision),
        keep: integer(keptCount),
        drop: integer(droppedCount),
        relabel: integer(relabelledCount),
        lists: new Map(lists.map(entryOf)),
      };
    },

    async decide(wanted) {
      const decisions = wanted.map((each) => ({
        ...each,
        verdict: `VERDICT_${each.verdict.toUpperCase() || "UNSPECIFIED"}`,
      }));
      const { changes = [] } = await call(`${path}:decide`, {
        body: { decisions, author: author(), withChanges: true },
      });
      return changes.map((/** @type {Message} */ { before, after }) => ({
        key: after.key,
        before: before && decisionOf(before),
        after: decisionOf(after),
      }));
    },

    async *decisions(afterRevision) {
      for await (const each of listing(`${path}/decisions`, "decisions", { afterRevision })) {
        yield { key: each.key, path: each.id, className: each.className, decision: decisionOf(each) };
      }
    },
  };
}
