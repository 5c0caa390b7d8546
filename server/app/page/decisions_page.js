// What has been decided, and how to act on it.

import { button, commands, fill, heading, make } from "./elements.js";
import { icon } from "./icons.js";
import { currentRoute, linkTo } from "./routes.js";
import { number, quoted, strayByte } from "./words.js";

/** As in ranking.csv: a spreadsheet runs none of it as a formula, and a path still opens. @param {string} text */
function cell(text, isPath = false) {
  const guard = isPath ? "./" : Number.isNaN(Number(text)) ? "'" : "";
  const inert = /^[=+\-@\t\r]/.test(text) ? guard + text : text;
  return /[,;"\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** The file that `hackctl decide` reads. @param {Source} source */
async function download(source) {
  const lines = ["path,decision,class,old_class"];
  for await (const { path, className, decision } of source.decisions()) {
    lines.push([cell(path, true), decision.verdict, cell(decision.newClass), cell(className)].join(","));
  }
  const parts = `${lines.join("\n")}\n`
    .split(strayByte)
    .map((part, index) => (index % 2 ? Uint8Array.of(Number.parseInt(part, 16)) : part));
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  make("a", { href, download: "decisions.csv" }).click();
}

/** @param {Review} review @param {Route} _route @param {AbortSignal} signal @returns {Child} */
export function decisionsPage({ source, desk, pictures }, _route, signal) {
  const isReport = !source.judge;
  const tally = make("div.list-cards");
  /** @param {"keep" | "drop" | "relabel"} verdict @param {string} title */
  const card = (verdict, title) => {
    const worst = make("div.worst");
    source.browse({ decision: verdict }, 4).then(({ rows }) => worst.append(...rows.map((row) => pictures.show(row))));
    return make(
      `a.panel.list-card.${verdict}`,
      { href: linkTo({ page: "list", decision: verdict }) },
      make("h3", {}, icon(verdict), title, make("span.count", {}, number(desk.progress[verdict]))),
      worst,
    );
  };
  const show = () => fill(tally, card("keep", "Kept"), card("drop", "Dropped"), card("relabel", "Relabelled"));
  desk.addEventListener("change", show, { signal });
  show();

  const { project = "default" } = currentRoute();
  const hackctl = project === "default" ? "hackctl" : `hackctl --project ${quoted(project)}`;
  const model = quoted(source.model.name);
  const [name, dataset] = [source.model.name, source.model.dataset].map((each) => quoted(each.split("@")[0]));
  const unlabelled = source.model.kindCount > 0 ? " --unlabelled" : "";
  const details = source.model.options.some(([option]) => option === "details") ? " --details" : "";
  /** @param {string} title @param {string} about @param {string[]} lines */
  const step = (title, about, ...lines) =>
    make("section.panel.stack", {}, make("h3", {}, title), make("p.quiet", {}, about), commands(...lines));
  return [
    heading(
      "Decisions",
      isReport
        ? "This browser keeps them. Download them to record them, or to pass them on."
        : "They are stored as you make them, and hold for every version of this data set.",
      button("Download decisions.csv", () => download(source), { className: isReport ? "primary" : "" }),
    ),
    tally,
    source.model.options.some(([option]) => option === "use decisions") &&
      make(
        "p.quiet",
        {},
        "This version was trained with decisions, so it lacks what was dropped by then, and what was relabelled counts as kept. To change those, open an earlier version.",
      ),
    isReport && step("Record them", "The daemon then keeps them.", `${hackctl} decide ${model} decisions.csv`),
    step(
      "Make the cleaned set",
      "As a list of paths and labels, or as class folders of links. Your own files are never changed.",
      `${hackctl} apply ${model} --out cleaned.csv`,
      `${hackctl} apply ${model} --link-into cleaned`,
    ),
    step(
      "Train again, and compare",
      "The new version leaves out what you dropped, and does not raise again what you kept. Add any options that you trained with.",
      `${hackctl} train ${dataset}${name === dataset ? "" : ` --name ${name}`} --use-decisions${unlabelled}${details}`,
      `${hackctl} diff ${model} ${name}`,
    ),
  ];
}
