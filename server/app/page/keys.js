// Keys, and the list of them.

import { button, facts, make, openDialog } from "./elements.js";

/** @typedef {Record<string, (event: KeyboardEvent) => unknown>} Bindings By key, such as "k", "Enter" or "Control+z". */

/**
 * Acts on the keys that are pressed within `scope`. Those of a dialog stay within it, and fields keep their own.
 * @param {HTMLElement} scope
 * @param {Bindings} bindings
 * @param {AbortSignal} [signal]
 */
export function bindKeys(scope, bindings, signal) {
  const listener = (/** @type {KeyboardEvent} */ event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.defaultPrevented || event.altKey || target.closest("dialog") !== scope.closest("dialog")) return;
    if (target.matches("input, select, textarea")) return;
    if (["Enter", " "].includes(event.key) && target.matches("a, button, summary")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const act = bindings[event.ctrlKey || event.metaKey ? `Control+${key}` : key];
    if (!act) return;
    event.preventDefault();
    // A key that is held down must not decide on images that nobody has seen.
    if (!event.repeat || !/^[a-z]$/.test(key)) act(event);
  };
  scope.addEventListener("keydown", listener, { signal });
}

const help = {
  Decide: [
    ["K", "Keep"],
    ["D", "Drop"],
    ["R", "Relabel"],
    ["A", "Accept the suggested class"],
    ["Backspace", "Leave undecided"],
    ["U", "Undo"],
  ],
  "In a list": [
    ["← ↑ ↓ →", "Move; with Shift, select"],
    ["Enter", "Enlarge"],
    ["Space", "Select"],
    ["G", "Select its whole group"],
    ["Ctrl+A", "Select the whole list"],
    ["Esc", "Select nothing"],
    ["/", "Search"],
  ],
  "On the disk": [
    ["← ↑ ↓ →", "Move to a neighbour"],
    ["Space", "Open out its surroundings"],
    ["+ −", "Magnify"],
    ["0", "Show the whole class"],
    ["Enter", "Enlarge"],
  ],
  "In the large view": [["H", "Hide or show the heat map"]],
  Anywhere: [
    ["[ ]", "Previous or next page"],
    ["?", "Show these keys"],
  ],
};

/** @param {string} keys */
export const keyCaps = (keys) => keys.split(" ").map((key) => make("kbd", {}, key));

export function showKeys() {
  const part = (/** @type {[string, string[][]]} */ [title, rows]) =>
    make("section", {}, make("h3", {}, title), facts(rows.map(([keys, what]) => [keyCaps(keys), what])));
  const close = button("Close", () => dialog.close());
  const parts = make("div.key-help", {}, Object.entries(help).map(part));
  const dialog = openDialog("wide", "Keys", make("div.stack", {}, make("h2", {}, "Keys"), parts, close));
}
