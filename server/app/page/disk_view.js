// One class's disk on a canvas: where it is seen from, its movement, and the images that it needs there.

import { between, distance, polar, powerShowing, project, squared } from "./hyperbolic.js";
import { flagsOf } from "./lists.js";
import { Painter } from "./painter.js";
import { layTiles, spacingOf } from "./tiles.js";

/** @typedef {import("./hyperbolic.js").View} View */

/** @type {View} */
export const wholeView = { centre: { x: 0, y: 0 }, power: 1 };
const leastPixels = 5; // of a tile's radius
const flightMilliseconds = 650;

const isStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Where to name each kind of an unlabelled model: outside the middle of its sector. @param {Row[]} rows @returns {[number, Point][]} */
function signsOf(rows) {
  return [...Map.groupBy(rows, (row) => row.kind ?? 0)].flatMap(([kind, members]) => {
    const sum = (/** @type {"x" | "y"} */ axis) => members.reduce((total, row) => total + row[axis], 0);
    return kind > 0 ? [[kind, polar(2.7, Math.atan2(sum("y"), sum("x")))]] : [];
  });
}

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
  /** @type {Map<string, import("./tiles.js").Tile>} Each tile as it was last drawn. */
  #drawn = new Map();
  /** @type {{from: View, to: View, start: number} | undefined} */
  #flight;
  /** @type {[number, Point][]} */
  #kinds = [];
  /** @type {unknown[]} What the tiles were laid from. A picture that arrives changes none of it. */
  #laidFrom = [];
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
    this.#kinds = signsOf(this.sample);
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
    const fifth = apart.sort((a, b) => a - b)[4] ?? apart.at(-1) ?? 1;
    if (this.chosen?.key === row.key) this.flyTo({ centre: row, power: this.withinReach(powerShowing(fifth, 0.44)) });
  }

  /** A point between tiles counts for the nearest. @param {Point} shown */
  rowAt(shown) {
    const offset = (/** @type {import("./tiles.js").Tile} */ { x, y, radius }) =>
      Math.hypot(x - shown.x, y - shown.y) / radius;
    return this.tiles.filter((tile) => offset(tile) < 1.4).sort((a, b) => offset(a) - offset(b))[0]?.row;
  }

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
    this.#painter.paint(this.view, tiles, {
      threshold: this.#class.threshold,
      kinds: this.#kinds,
      chosen,
      hovered,
      isMoving,
    });
    if (isMoving || !isSettled) return this.repaint();
    const { centre, power } = this.#sampledAt;
    const hasStrayed = distance(centre, this.view.centre) * this.view.power > 0.4 || this.view.power > 1.5 * power;
    if (hasStrayed && !this.#isSampling) this.#sampleAround(this.view);
    this.onrest();
  }

  #lay() {
    const { chosen, radius, view } = this;
    const inputs = [chosen, radius, view, this.#rows];
    if (inputs.every((input, place) => input === this.#laidFrom[place])) return;
    this.#laidFrom = inputs;
    const natural = Math.tanh((view.power * spacingOf(this.#class.count)) / 3.7);
    const central = Math.max(Math.min(natural, 0.27), Math.min(0.12, 28 / radius), 0.08);
    const sizes = {
      central,
      least: leastPixels / radius,
      // Where there are more images than room, those with tiles should fill it and no more.
      crowding: 0.25 + 0.5 * Math.max(0, 1 - (natural / central) ** 2),
      chosen,
      chosenCentral: Math.max(central, Math.min(0.55, view === wholeView ? 0 : 2 * natural)),
    };
    // An image that has a tile keeps it, so that the mosaic does not flicker as it moves.
    const claim = (/** @type {Row} */ row) =>
      (this.#drawn.has(row.key) ? 0 : 2) + (row.outlier ? 0 : flagsOf(row).length > 0 ? 1.5 : 1);
    const byClaim = Map.groupBy(
      this.#rows.filter((row) => row.key !== chosen?.key),
      claim,
    );
    const rows = [...byClaim].sort(([a], [b]) => a - b).flatMap(([, members]) => members);
    this.tiles = layTiles(chosen ? [chosen, ...rows] : rows, view, sizes);
  }

  /** The tiles, each on its way from the size that it had. */
  #eased() {
    const pace = isStill() ? 1 : 0.3;
    const { radius } = this;
    const before = this.#drawn;
    this.#drawn = new Map();
    let isSettled = true;
    const tiles = this.tiles.map((tile) => {
      const last = before.get(tile.row.key);
      if (!last && tile.radius === 0) return tile;
      /** @param {number} from @param {number} to */
      const ease = (from, to) => {
        if (pace === 1 || Math.abs(to - from) * radius < 0.5) return to;
        isSettled = false;
        return from + pace * (to - from);
      };
      // It follows its point at once, or a drag would lag.
      const along = (/** @type {"x" | "y"} */ axis) =>
        last ? ease(tile.point[axis] + last[axis] - last.point[axis], tile[axis]) : tile[axis];
      const drawn = { ...tile, x: along("x"), y: along("y"), radius: ease(last?.radius ?? 0, tile.radius) };
      if (drawn.radius > 0) this.#drawn.set(tile.row.key, drawn);
      return drawn;
    });
    return { tiles, isSettled };
  }

  /** @param {View} view */
  async #sampleAround(view) {
    if (this.sample.length === this.#class.count || this.#review.source.model.sampling) return;
    this.#sampledAt = view;
    this.#isSampling = true;
    try {
      const near = await this.#review.source.disk(this.#class.name, 800, view.centre);
      const shown = this.#rows.filter((row) => this.#drawn.has(row.key));
      this.#rows = [...new Map([...near, ...this.sample, ...shown].map((row) => [row.key, row])).values()];
    } finally {
      this.#isSampling = false;
    }
    this.repaint();
  }
}
