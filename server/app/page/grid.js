// A grid of cards for a list of any length. Only the cards near the screen exist.

import { make } from "./elements.js";

const gap = 12;
const leastWidth = 148;
const captionHeight = 50;
const headingHeight = 52;
const margin = 400; // beyond the screen

/** @typedef {{top: number, first: number, count: number}} Line A heading has no cards. */

export class Grid {
  element = make("div.grid", { role: "listbox", tabIndex: 0, ariaLabel: "Images", ariaMultiSelectable: "true" });
  /** @type {Line[]} */
  #lines = [];
  /** @type {Map<string, HTMLElement>} */
  #shown = new Map();
  #width = 0;
  #parts;

  /**
   * @param {object} parts
   * @param {Row[]} parts.rows It may grow, and then needs layOut().
   * @param {(index: number, width: number) => HTMLElement} parts.card
   * @param {(index: number) => HTMLElement} [parts.groupHeading] With it, each group begins a line.
   * @param {() => void} parts.nearEnd
   * @param {AbortSignal} signal
   */
  constructor(parts, signal) {
    this.#parts = parts;
    let known = 0;
    const resizing = new ResizeObserver(() => {
      if (known === this.element.clientWidth) return;
      known = this.element.clientWidth;
      requestAnimationFrame(() => this.layOut(true));
    });
    resizing.observe(this.element);
    signal.addEventListener("abort", () => resizing.disconnect());
    addEventListener("scroll", () => this.#draw(), { signal });
    addEventListener("resize", () => this.#draw(), { signal });
  }

  /** @param {boolean} afresh The cards that exist are out of date. */
  layOut(afresh = false) {
    const { rows, groupHeading } = this.#parts;
    const room = this.element.clientWidth + gap;
    const columns = Math.max(2, Math.floor(room / (Math.max(leastWidth, room / 9) + gap)));
    this.#width = room / columns - gap;
    this.#lines = [];
    let top = 0;
    for (let first = 0; first < rows.length; ) {
      const { group } = rows[first];
      if (groupHeading && group && group !== rows[first - 1]?.group) {
        this.#lines.push({ top, first, count: 0 });
        top += headingHeight;
      }
      let count = 1;
      while (count < columns && rows[first + count] && (!groupHeading || rows[first + count].group === group)) ++count;
      this.#lines.push({ top, first, count });
      top += this.#width + captionHeight + gap;
      first += count;
    }
    this.element.style.height = `${top}px`;
    if (afresh) {
      this.element.replaceChildren();
      this.#shown.clear();
    }
    this.#draw();
  }

  /** The cards that exist, by their places in the list. @returns {[number, HTMLElement][]} */
  cards = () => [...this.#shown].flatMap(([name, card]) => (name.startsWith("heading") ? [] : [[Number(name), card]]));

  /** The place of the card in the line above or below. @param {number} index @param {number} step */
  vertically(index, step) {
    const lines = this.#lines.filter(({ count }) => count > 0);
    const place = lines.findLastIndex(({ first }) => first <= index);
    const to = lines[Math.max(0, Math.min(lines.length - 1, place + step))];
    return to ? to.first + Math.min(index - lines[place].first, to.count - 1) : index;
  }

  /** @param {number} index */
  reveal(index) {
    const line = this.#lines.findLast(({ first }) => first <= index);
    if (!line) return;
    const top = this.element.getBoundingClientRect().top + line.top;
    const below = top + this.#width + captionHeight + 96 - innerHeight; // the buttons lie over the screen's foot
    scrollBy(0, top < 80 ? top - 80 : Math.max(0, below));
    this.#draw();
  }

  #draw() {
    const { card, groupHeading, nearEnd } = this.#parts;
    if (this.element.clientWidth === 0) return;
    const above = -this.element.getBoundingClientRect().top;
    const near = this.#lines.filter(
      ({ top }) => top > above - margin - this.#width && top < above + innerHeight + margin,
    );
    const before = this.#shown;
    this.#shown = new Map();
    /** @param {string} name @param {() => HTMLElement} build @param {Partial<CSSStyleDeclaration>} style */
    const place = (name, build, style) => {
      const element = before.get(name) ?? this.element.appendChild(build());
      Object.assign(element.style, style);
      this.#shown.set(name, element);
      before.delete(name);
    };
    for (const { top, first, count } of near) {
      if (count === 0 && groupHeading) place(`heading ${first}`, () => groupHeading(first), { top: `${top}px` });
      for (let column = 0; column < count; ++column) {
        const box = { top: `${top}px`, left: `${column * (this.#width + gap)}px`, width: `${this.#width}px` };
        place(`${first + column}`, () => card(first + column, this.#width), box);
      }
    }
    for (const element of before.values()) element.remove();
    if (near.at(-1) === this.#lines.at(-1)) nearEnd();
  }
}
