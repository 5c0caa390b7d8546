// Keep, drop, relabel and undo, as keys and as buttons, for whichever images a page has in hand.

import { stampOf } from "./details.js";
import { button, fill, make, openDialog } from "./elements.js";
import { icon } from "./icons.js";
import { keyCaps } from "./keys.js";
import { notify } from "./notices.js";
import { counted, lastPart, number, outcome, readable } from "./words.js";

const mostChoices = 50;

/** It gives nothing if the person changes their mind. @param {ModelSummary} model @param {Row[]} rows @returns {Promise<string | undefined>} */
function chooseClass(model, rows) {
  const suggested = new Set(rows.flatMap((row) => row.suggestedClass ?? []));
  const others = model.classes.map(({ name }) => name).filter((name) => rows.some((row) => row.className !== name));
  const names = [...new Set([...suggested, ...others])];
  const list = make("div.choices", { id: "choices", role: "listbox", ariaLabel: "Classes" });
  const field = make("input", { role: "combobox", ariaLabel: "Class", placeholder: "Find a class, or name a new one" });
  field.setAttribute("aria-controls", list.id);
  field.ariaExpanded = "true";
  /** @type {string[]} */
  let choices = [];
  let place = 0;

  function show() {
    const typed = field.value.trim();
    const found = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
    const isExact = (/** @type {string} */ name) => Number(name.toLowerCase() === typed.toLowerCase());
    const isNew = typed && !model.classes.some(({ name }) => name === typed);
    choices = [...found.sort((a, b) => isExact(b) - isExact(a)).slice(0, mostChoices), ...(isNew ? [typed] : [])];
    place = Math.max(0, Math.min(place, choices.length - 1));
    const option = (/** @type {string} */ name, /** @type {number} */ index) =>
      make(
        "div",
        {
          id: `choice-${index}`,
          role: "option",
          ariaSelected: `${index === place}`,
          onclick: () => dialog.close(name),
        },
        readable(name),
        make("span.quiet", {}, suggested.has(name) ? "suggested" : isNew && name === typed && "a new class"),
      );
    fill(list, choices.map(option));
    field.setAttribute("aria-activedescendant", `choice-${place}`);
    list.children[place]?.scrollIntoView({ block: "nearest" });
  }

  field.oninput = () => {
    place = 0;
    show();
  };
  field.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return choices[place] && dialog.close(choices[place]);
    place += event.key === "ArrowUp" ? -1 : 1;
    show();
  };
  const title = `Move ${nameOf(rows)} to`;
  const dialog = openDialog("", title, make("div.stack", {}, make("h2", {}, title), field, list));
  show();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue || undefined)));
}

/** @param {Row[]} rows */
const nameOf = (rows) => (rows.length === 1 ? readable(lastPart(rows[0].path)) : counted(rows.length, "image"));

/** To move a copy into its original's class would only put the picture there twice. @param {Review} review @param {Row} row @param {string} newClass */
async function wouldRepeat({ source, desk }, row, newClass) {
  const original = row.duplicateOf && (await source.inspect(row.key, false)).original;
  if (!original || newClass === row.className) return false;
  const decision = desk.on(original);
  return decision?.verdict !== "drop" && (decision?.newClass || original.className) === newClass;
}

/** @param {Review} review @param {Row[]} rows @param {Verdict} verdict @param {(row: Row) => string} classOf */
async function decisionsOn(review, rows, verdict, classOf) {
  /** @type {NewDecision[]} */
  const decisions = [];
  for (const row of rows) {
    const repeats = verdict === "relabel" && (await wouldRepeat(review, row, classOf(row)));
    decisions.push({
      key: row.key,
      ...(repeats ? { verdict: "drop", newClass: "" } : { verdict, newClass: classOf(row) }),
    });
  }
  return decisions;
}

/** @param {Row[]} rows @param {Verdict} verdict @param {NewDecision[]} decisions */
function account(rows, verdict, decisions) {
  const done = decisions.filter((decision) => decision.verdict === verdict);
  const repeats = decisions.length - done.length;
  if (done.length === 0) return `Dropped, since that class has the original: ${nameOf(rows)}`;
  const words = done.every(({ newClass }) => newClass === done[0].newClass) ? outcome(done[0]) : "Moved";
  if (repeats === 0) return `${words}: ${nameOf(rows)}`;
  return `${words}: ${counted(done.length, "image")}. Dropped ${number(repeats)} whose original is there.`;
}

/** @param {Review} review @returns {Promise<string[]>} The keys of the images that changed. */
export async function undo({ desk }) {
  const undone = await desk.undo();
  const spared = undone?.spared ? ` ${counted(undone.spared, "image")} had a newer decision, which stands.` : "";
  notify(undone ? `Undone for ${counted(undone.keys.length, "image")}.${spared}` : "There is nothing to undo.");
  return undone?.keys ?? [];
}

/**
 * @param {Review} review
 * @param {object} page
 * @param {() => Row[]} page.inHand
 * @param {() => void} [page.decided] Is called at once, so that the next key is about the next image.
 * @param {(keys: string[]) => void} [page.undone]
 */
export function actionsOn(review, { inHand, decided, undone }) {
  const { model } = review.source;
  const stored = () => inHand().filter((row) => row.rank);
  const takeBack = async () => {
    const keys = await undo(review);
    undone?.(keys);
  };

  /** @param {Row[]} rows @param {Verdict} verdict @param {(row: Row) => string} classOf */
  async function record(rows, verdict, classOf = () => "") {
    if (rows.length === 0) return;
    const decisions = decisionsOn(review, rows, verdict, classOf);
    const recorded = review.desk.decide(decisions);
    if (verdict) decided?.();
    await recorded.catch((error) => {
      throw new Error(`Not saved: ${nameOf(rows)}. ${error.message}`);
    });
    const offer = button(["Undo", keyCaps("U")], takeBack);
    notify([account(rows, verdict, await decisions), offer]);
  }

  const keep = () => record(stored(), "keep");
  const drop = () => record(stored(), "drop");
  const reopen = () => record(stored(), "");

  async function relabel() {
    const rows = stored();
    const name = rows.length > 0 && (await chooseClass(model, rows));
    if (name) await record(rows, "relabel", () => name);
  }

  function accept() {
    const rows = stored().filter((row) => row.suggestedClass);
    if (rows.length === 0) return notify("No other class is suggested here.");
    return record(rows, "relabel", (row) => row.suggestedClass ?? "");
  }

  /** @param {"keep" | "drop" | "relabel"} verdict @param {string} words @param {string} key @param {() => unknown} act */
  const verdictButton = (verdict, words, key, act) =>
    button([icon(verdict), make("span", {}, words), keyCaps(key)], act, { className: `verdict ${verdict}` });

  return {
    /** @type {import("./keys.js").Bindings} */
    keys: {
      k: keep,
      d: drop,
      r: relabel,
      a: accept,
      Backspace: reopen,
      u: takeBack,
      "Control+z": takeBack,
    },

    /** The decision on one image, with a way to take it back. @param {Row} row */
    standing(row) {
      const stamp = stampOf(review.desk.on(row), true);
      return stamp && [stamp, button("Leave undecided", reopen, { className: "plain" })];
    },

    /** For the images that are in hand now. */
    buttons() {
      const suggested = [...new Set(stored().flatMap((row) => row.suggestedClass ?? []))];
      const acceptance = suggested.length === 1 ? `Move to ${readable(suggested[0])}` : "Accept suggestions";
      return [
        verdictButton("keep", "Keep", "K", keep),
        verdictButton("drop", "Drop", "D", drop),
        verdictButton("relabel", "Relabel", "R", relabel),
        suggested.length > 0 && verdictButton("relabel", acceptance, "A", accept),
      ];
    },
  };
}
