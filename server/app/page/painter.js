// Draws a view of the disk: the rings and spokes of its own coordinates, a dot for each image, and the tiles.

import { polar, project } from "./hyperbolic.js";
import { flagsOf } from "./lists.js";
import { sideFor, thumbnailSide } from "./pictures.js";
import { lastPart, readable } from "./words.js";

const keptPixels = 3e6;
const turn = 2 * Math.PI;

/** @typedef {import("./hyperbolic.js").View} View */
/** @typedef {import("./tiles.js").Tile} Tile */

export class Painter {
  /** @type {Map<string, {bitmap?: ImageBitmap, side: number, frame: number}>} By key. `side` has been asked for. */
  #bitmaps = new Map();
  /** @type {Map<string, string>} */
  #colours = new Map();
  #pixels = 0;
  #frame = 0;
  #canvas;
  #context;
  #review;
  #arrived;

  /** @param {HTMLCanvasElement} canvas @param {Review} review @param {() => void} arrived Hears that a picture has. */
  constructor(canvas, review, arrived) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#review = review;
    this.#arrived = arrived;
  }

  /** Of the disk, in the page's pixels. Tiles may hang over its rim. */
  get radius() {
    return Math.max(1, (Math.min(this.#canvas.clientWidth, this.#canvas.clientHeight) / 2) * 0.955);
  }

  forgetColours() {
    this.#colours.clear();
  }

  close() {
    for (const { bitmap } of this.#bitmaps.values()) bitmap?.close();
    this.#bitmaps.clear();
  }

  /** @param {View} view @param {Tile[]} tiles @param {{threshold?: number, kinds: [number, Point][], chosen?: Row, hovered?: Row, isMoving: boolean}} state */
  paint(view, tiles, { threshold, kinds, chosen, hovered, isMoving }) {
    const { clientWidth, clientHeight } = this.#canvas;
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    const context = this.#context;
    context.reset();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, width / 2, height / 2);
    ++this.#frame;
    this.#ground(view, threshold);
    const { radius } = this;
    context.fillStyle = this.#colour("--dot");
    for (const { x, y, radius: size } of tiles) {
      if (size === 0) context.fillRect(x * radius - 0.75, -y * radius - 0.75, 1.5, 1.5);
    }
    for (const tile of tiles.toReversed()) {
      if (tile.radius * radius > 2) this.#tile(tile, tile.row === chosen, tile.row === hovered, isMoving);
    }
    for (const [kind, point] of kinds) this.#sign(`${kind}`, project(view, point));
    this.#sweep();
  }

  /** @param {string} words @param {Point} at */
  #sign(words, at) {
    const context = this.#context;
    const [x, y] = [at.x * this.radius, -at.y * this.radius];
    Object.assign(context, { font: "600 11px system-ui", textAlign: "center", textBaseline: "middle" });
    const width = context.measureText(words).width + 10;
    context.beginPath();
    context.roundRect(x - width / 2, y - 9, width, 18, 9);
    context.fillStyle = this.#colour("--accent");
    context.fill();
    context.fillStyle = this.#colour("--on-accent");
    context.fillText(words, x, y);
  }

  /** A colour of the style sheet, in the theme that is in force. @param {string} name */
  #colour(name) {
    if (!this.#colours.has(name)) {
      this.#canvas.style.color = `var(${name}, var(--accent))`;
      this.#colours.set(name, getComputedStyle(this.#canvas).color);
    }
    return this.#colours.get(name) ?? "";
  }

  /** @param {View} view @param {number} [threshold] */
  #ground(view, threshold) {
    const context = this.#context;
    const glow = context.createRadialGradient(0, 0, 0, 0, 0, this.radius);
    glow.addColorStop(0.55, this.#colour("--disk"));
    glow.addColorStop(1, this.#colour("--rim"));
    context.fillStyle = glow;
    context.strokeStyle = this.#colour("--line");
    context.arc(0, 0, this.radius, 0, turn);
    context.fill();
    const ring = (/** @type {number} */ norm) => this.#trace((share) => project(view, polar(norm, share * turn)));
    for (const norm of [1, 2, 3, 4, 5]) ring(norm);
    for (let spoke = 0; spoke < 12; ++spoke)
      this.#trace((share) => project(view, polar(share * 16, (spoke * turn) / 12)));
    context.stroke();
    if (threshold === undefined) return;
    context.beginPath();
    ring(threshold);
    context.setLineDash([5, 5]);
    context.strokeStyle = this.#colour("--outlier");
    context.stroke();
    context.setLineDash([]);
  }

  /** Adds a curve to the path, more finely where the view stretches it. @param {(share: number) => Point} at */
  #trace(at) {
    const { radius } = this;
    /** @param {number} from @param {Point} start @param {number} to @param {Point} end */
    const follow = (from, start, to, end) => {
      const isFine = to - from < 0.05 && Math.hypot(end.x - start.x, end.y - start.y) * radius < 10;
      if (isFine || to - from < 1e-6) return this.#context.lineTo(end.x * radius, -end.y * radius);
      const middle = at((from + to) / 2);
      follow(from, start, (from + to) / 2, middle);
      follow((from + to) / 2, middle, to, end);
    };
    this.#context.moveTo(at(0).x * radius, -at(0).y * radius);
    follow(0, at(0), 1, at(1));
  }

  /** A large one turns from a circle into the whole picture. @param {Tile} tile @param {boolean} isChosen @param {boolean} isHovered @param {boolean} isMoving */
  #tile({ row, ...tile }, isChosen, isHovered, isMoving) {
    const context = this.#context;
    const [x, y, size] = [tile.x, -tile.y, tile.radius].map((length) => length * this.radius);
    const radius = size - Math.min(3, size * 0.07);
    const bitmap = this.#bitmapOf(row, isMoving || radius < 56 ? thumbnailSide : sideFor(2.2 * radius));
    const [wide, high] = bitmap ? [bitmap.width, bitmap.height] : [1, 1];
    const whole = Math.max(0, Math.min(1, (tile.radius - 0.2) / 0.06));
    const fitting = (2.16 * radius) / Math.hypot(wide, high);
    const [width, height] = [wide, high].map((side) => 2 * radius + whole * (side * fitting - 2 * radius));
    const decision = this.#review.desk.on(row);
    context.beginPath();
    context.roundRect(x - width / 2, y - height / 2, width, height, radius + whole * (12 - radius));
    context.globalAlpha = decision?.verdict === "drop" ? 0.3 : 1;
    if (bitmap) {
      const scale = Math.max(width / wide, height / high);
      context.save();
      context.clip();
      context.imageSmoothingQuality = isMoving ? "low" : "high";
      context.drawImage(bitmap, x - (wide * scale) / 2, y - (high * scale) / 2, wide * scale, high * scale);
      context.restore();
    } else {
      context.fillStyle = this.#colour("--blank-tile");
      context.fill();
      if (radius > 24 && !this.#review.source.model.hasPictures) this.#name(row, x, y, radius);
    }
    context.globalAlpha = 1;
    const mark = decision?.verdict ?? flagsOf(row)[0];
    context.strokeStyle = this.#colour(isChosen || isHovered ? "--ink" : mark ? `--${mark}` : "--edge");
    context.lineWidth = isChosen ? 3 : mark || isHovered ? Math.min(3, 1 + radius / 14) : 1;
    context.stroke();
  }

  /** @param {Row} row @param {number} x @param {number} y @param {number} radius */
  #name(row, x, y, radius) {
    const style = { font: "12px system-ui", textAlign: "center", textBaseline: "middle" };
    Object.assign(this.#context, style, { fillStyle: this.#colour("--ink") });
    this.#context.fillText(readable(lastPart(row.path)).slice(-radius / 4), x, y);
  }

  /** The best that there is so far. @param {Row} row @param {number} side */
  #bitmapOf(row, side) {
    const entry = this.#bitmaps.get(row.key) ?? { side: 0, frame: 0 };
    this.#bitmaps.set(row.key, entry);
    entry.frame = this.#frame;
    const wanted = entry.bitmap ? side : thumbnailSide;
    if (entry.side >= wanted) return entry.bitmap;
    const had = entry.side;
    entry.side = wanted;
    let isGivenUp = false;
    const isWanted = () => {
      isGivenUp = entry.frame !== this.#frame || !this.#canvas.isConnected;
      return !isGivenUp;
    };
    this.#review.pictures.get(row.key, wanted, isWanted).then(async ({ file }) => {
      if (isGivenUp) entry.side = had;
      if (!file) return;
      const bitmap = await createImageBitmap(file);
      if (this.#bitmaps.get(row.key) !== entry || bitmap.width < (entry.bitmap?.width ?? 0)) return bitmap.close();
      this.#release(entry.bitmap);
      this.#pixels += bitmap.width * bitmap.height;
      entry.bitmap = bitmap;
      this.#arrived();
    });
    return entry.bitmap;
  }

  /** @param {ImageBitmap} [bitmap] */
  #release(bitmap) {
    this.#pixels -= bitmap ? bitmap.width * bitmap.height : 0;
    bitmap?.close();
  }

  #sweep() {
    if (this.#pixels < keptPixels && this.#bitmaps.size < 1500) return;
    for (const [key, { bitmap, frame }] of this.#bitmaps) {
      if (frame === this.#frame) continue;
      this.#release(bitmap);
      this.#bitmaps.delete(key);
    }
  }
}
