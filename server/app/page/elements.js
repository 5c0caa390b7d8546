// The pieces that pages are made of. Users' text only ever becomes text nodes and properties, never markup.

/** @param {Child[]} children @returns {(Node | string)[]} */
const present = (children) => children.flatMap((child) => (Array.isArray(child) ? present(child) : child || []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} kind A tag with any classes, such as "div.card".
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {Child[]} children
 * @returns {NoInfer<HTMLElementTagNameMap[Tag]>}
 */
export function make(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(/** @type {Tag} */ (tag)), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

/** @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** @param {Child} content @param {() => unknown} act @param {Partial<HTMLButtonElement>} properties */
export const button = (content, act, properties = {}) =>
  make("button", { type: "button", onclick: () => act(), ...properties }, content);

/**
 * @param {string} label
 * @param {string[][]} options Each is a value and its words.
 * @param {string} value
 * @param {(value: string) => void} change
 */
export function chooser(label, options, value, change) {
  const list = options.map(([each, words]) => make("option", { value: each, selected: each === value }, words));
  const select = make("select", { ariaLabel: label, name: label }, list);
  select.onchange = () => change(select.value);
  return select;
}

/** @param {Child[][]} pairs */
export const facts = (pairs) =>
  make(
    "dl.facts",
    {},
    pairs.map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );

/** @param {number} share @param {string} label */
export const meter = (share, label) => make("progress", { max: 1, value: share, ariaLabel: label });

/** @param {Child} title @param {Child} about @param {Child[]} tools */
export const heading = (title, about, ...tools) =>
  make("header.heading", {}, make("div", {}, make("h1", {}, title), make("p.quiet", {}, about)), tools);

/** @param {string} title @param {Child[]} more */
export const nothing = (title, ...more) => make("div.nothing", {}, make("h2", {}, title), more);

/** @param {string[]} lines */
export const commands = (...lines) => make("pre", { tabIndex: 0 }, lines.join("\n"));

/** Opens a modal dialog, which is removed when it closes. @param {string} kind @param {string} label @param {Child[]} children */
export function openDialog(kind, label, ...children) {
  const dialog = make("dialog", { className: kind, ariaLabel: label }, children);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Calls `show` once, when the element nears the screen. @param {Element} element @param {() => unknown} show */
export function whenSeen(element, show) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      show();
    },
    { rootMargin: "200px" },
  );
  observer.observe(element);
}

/**
 * Shows a long list a part at a time.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => Child} show
 */
export function paged(list, items, show, size = 50) {
  let shown = 0;
  const more = button("Show more", () => {
    list.append(...present(items.slice(shown, shown + size).map(show)));
    shown += size;
    more.hidden = shown >= items.length;
  });
  more.click();
  return make("div.stack", {}, list, more);
}
