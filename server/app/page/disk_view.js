// One class's disk on a canvas: where it is seen from, its movement, and the images that it needs there.

import { between, distance, powerShowing, project, squared } from "./hyperbolic.js";
import { flagsOf } from "./lists.js";
import { Painter } from "./painter.js";
import { layTiles, spacingOf } from "./tiles.js";

/** @typedef {import("./hyperbolic.js").View} View */

/** @type {View} */
export const wholeView = { centre: { x: 0, y: 0 }, power: 1 };
const leastPixels = 5; // of a tile's radius
const flightMilliseconds = 650;

const isStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

export class DiskView {
  view = wholeView;
  /** @type {import("./tiles.js").Tile[]} */
  tiles = [];
  /** @type {Row[]} An even sample of the class, by rank. */
  sample = [];
  /** @type {Row | undefined} */
  chosen;
  /** @type {Row | undefined} */
  hovered;
  /** Hears that the view has come to rest. */
  onrest = () => {};
  /** @type {Row[]} The sample, and the images round the centre. */
  #rows = [];
  /** @type {Map<string, number>} The radius that each tile was last drawn with. */
  #drawn = new Map();
  /** @type {{from: View, to: View, start: number} | undefined} */
  #flight;
  #sampledAt = wholeView;
  #isSampling = false;
  #movedAt = 0;
  #request = 0;
  #review;
  #class;
  #painter;

  /** @param {HTMLCanvasElement} canvas @param {Review} review @param {ClassSummary} summary @param {AbortSignal} signal */
  constructor(canvas, review, summary, signal) {
    this.canvas = canvas;
    this.#review = review;
    this.#class = summary;
    this.#painter = new Painter(canvas, review, this.repaint);
    const resizing = new ResizeObserver(this.repaint);
    resizing.observe(canvas);
    const recolour = () => {
      this.#painter.forgetColours();
      this.repaint();
    };
    addEventListener("theme", recolour, { signal });
    review.desk.addEventListener("change", this.repaint, { signal });
    signal.addEventListener("abort", () => {
      resizing.disconnect();
      this.#painter.close();
    });
  }

  get radius() {
    return this.#painter.radius;
  }

  /** @param {number} count */
  async load(count) {
    this.sample = await this.#review.source.disk(this.#class.name, count);
    this.#rows = this.sample;
    this.repaint();
  }

  repaint = () => {
    if (this.#request === 0) this.#request = requestAnimationFrame(() => this.#frame());
  };

  /** @param {View} view */
  show(view) {
    this.#flight = undefined;
    this.#movedAt = performance.now();
    this.view = view;
    this.repaint();
  }

  /** @param {View} to */
  flyTo(to) {
    if (isStill()) return this.show(to);
    this.#flight = { from: this.view, to, start: performance.now() };
    this.repaint();
  }

  /** Where it is, or is flying to. */
  get destination() {
    return this.#flight?.to ?? this.view;
  }

  /** From a wide view up to one in which the nearest images are far apart. @param {number} power */
  withinReach(power) {
    return Math.max(0.2, Math.min(power, powerShowing(spacingOf(this.#class.count) / 8, 0.85)));
  }

  /** Brings an image to the centre, with its nearest ones round it. @param {Row} row */
  async openOut(row) {
    await this.#sampleAround({ centre: row, power: this.view.power });
    const apart = this.#rows.map((other) => distance(row, other)).filter((length) => length > 1e-5);
    const third = apart.sort((a, b) => a - b)[2] ?? apart.at(-1) ?? 1;
    if (this.chosen?.key === row.key) this.flyTo({ centre: row, power: this.withinReach(powerShowing(third, 0.46)) });
  }

  /** @param {Point} shown */
  rowAt = (shown) => this.tiles.find(({ x, y, radius }) => Math.hypot(x - shown.x, y - shown.y) <= radius)?.row;

  /** The tile that lies most nearly that way from the chosen one. @param {Point} direction */
  neighbour(direction) {
    const from = this.chosen ? project(this.view, this.chosen) : wholeView.centre;
    const cost = (/** @type {Point} */ { x, y }) => {
      const way = { x: x - from.x, y: y - from.y };
      const along = way.x * direction.x + way.y * direction.y;
      return along > 1e-9 ? squared(way) ** 2 / along ** 3 : Number.POSITIVE_INFINITY;
    };
    const others = this.tiles.filter((tile) => tile.radius > 0 && tile.row.key !== this.chosen?.key);
    return others.filter((tile) => Number.isFinite(cost(tile))).sort((a, b) => cost(a) - cost(b))[0]?.row;
  }

  #frame() {
    this.#request = 0;
    if (!this.canvas.isConnected) return;
    const now = performance.now();
    if (this.#flight) {
      const { from, to, start } = this.#flight;
      const share = Math.min(1, (now - start) / flightMilliseconds);
      this.view = share < 1 ? between(from, to, share * share * (3 - 2 * share)) : to;
      this.#movedAt = now;
      if (share === 1) this.#flight = undefined;
    }
    this.#lay();
    const isMoving = now - this.#movedAt < 120;
    const { tiles, isSettled } = this.#eased();
    const { chosen, hovered } = this;
    this.#painter.paint(this.view, tiles, { threshold: this.#class.threshold, chosen, hovered, isMoving });
    if (isMoving || !isSettled) return this.repaint();
    const { centre, power } = this.#sampledAt;
    const hasStrayed = distance(centre, this.view.centre) * this.view.power > 0.4 || this.view.power > 1.5 * power;
    if (hasStrayed && !this.#isSampling) this.#sampleAround(this.view);
    this.onrest();
  }

  #lay() {
    const { chosen, radius, view } = this;
    const natural = Math.tanh((view.power * spacingOf(this.#class.count)) / 4);
    const sizes = {
      central: Math.max(Math.min(natural, 0.3), Math.min(0.11, 26 / radius), 0.075),
      least: leastPixels / radius,
      isShownAnyway: (/** @type {Row} */ row) => row === chosen || row.outlier,
      chosen,
    };
    // An image that has a tile keeps it, so that the mosaic does not flicker as it moves.
    const claim = (/** @type {Row} */ row) =>
      (this.#drawn.has(row.key) ? 0 : 2) + (row.outlier ? 0 : flagsOf(row).length > 0 ? 1.5 : 1);
    const rows = this.#rows.filter((row) => row.key !== chosen?.key).sort((a, b) => claim(a) - claim(b));
    this.tiles = layTiles(chosen ? [chosen, ...rows] : rows, view, sizes);
  }

  /** The tiles, each on its way from the size that it had. */
  #eased() {
    const pace = isStill() ? 1 : 0.3;
    const before = this.#drawn;
    this.#drawn = new Map();
    let isSettled = true;
    const tiles = this.tiles.map((tile) => {
      const from = before.get(tile.row.key) ?? 0;
      const hasArrived = pace === 1 || Math.abs(tile.radius - from) * this.radius < 1;
      const radius = hasArrived ? tile.radius : from + pace * (tile.radius - from);
      isSettled &&= hasArrived;
      if (radius > 0) this.#drawn.set(tile.row.key, radius);
      return { ...tile, radius };
    });
    return { tiles, isSettled };
  }

  /** @param {View} view */
  async #sampleAround(view) {
    if (this.sample.length === this.#class.count || this.#review.source.model.sampling) return;
    this.#sampledAt = view;
    this.#isSampling = true;
    try {
      const near = await this.#review.source.disk(this.#class.name, 2000, view.centre);
      const shown = this.#rows.filter((row) => this.#drawn.has(row.key));
      this.#rows = [...new Map([...near, ...this.sample, ...shown].map((row) => [row.key, row])).values()];
    } finally {
      this.#isSampling = false;
    }
    this.repaint();
  }
}
