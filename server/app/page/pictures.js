// Fetches pictures, in batches and thumbnails first, and keeps the latest of them.

import { make } from "./elements.js";
import { lastPart, readable } from "./words.js";

export const thumbnailSide = 128;
const sides = [thumbnailSide, 384, 1024, 2048, 4096];
const keptBytes = 24e6;
const mostRequests = 3; // a browser has six connections, and decisions must not wait for one

/** @typedef {{key: string, side: number, wishes: (() => boolean)[], settle: (picture: PictureFile) => void}} Order */

/** The least side that is fetched and fills this many pixels of the page. @param {number} pixels */
export const sideFor = (pixels) => sides.find((side) => side * 1.1 >= pixels * devicePixelRatio) ?? 4096;

export class Pictures {
  /** @type {Map<string, PictureFile>} The least recently used first. */
  #kept = new Map();
  #bytes = 0;
  /** @type {Map<string, {order: Order, promise: Promise<PictureFile>}>} */
  #awaited = new Map();
  /** @type {Order[]} */
  #queue = [];
  #requests = 0;
  #source;

  /** @param {Source} source */
  constructor(source) {
    this.#source = source;
  }

  /**
   * It has no file if there is none, or if it was no longer wanted when its turn came.
   * @param {string} key
   * @param {number} side
   * @param {() => boolean} isWanted
   * @returns {Promise<PictureFile>}
   */
  get(key, side, isWanted) {
    if (!this.#source.model.hasPictures) return Promise.resolve({});
    const name = `${side} ${key}`;
    const kept = this.#kept.get(name);
    if (kept) {
      this.#kept.delete(name);
      this.#kept.set(name, kept);
      return Promise.resolve(kept);
    }
    let awaited = this.#awaited.get(name);
    if (!awaited) {
      const { promise, resolve } = /** @type {PromiseWithResolvers<PictureFile>} */ (Promise.withResolvers());
      const settle = (/** @type {PictureFile} */ picture) => {
        this.#awaited.delete(name);
        if (picture.file) this.#keep(name, picture);
        resolve(picture);
      };
      awaited = { order: { key, side, wishes: [], settle }, promise };
      this.#awaited.set(name, awaited);
      this.#queue.push(awaited.order);
      setTimeout(() => this.#fetch());
    }
    awaited.order.wishes.push(isWanted);
    return awaited.promise;
  }

  /**
   * An element that shows the thumbnail at once, and then a picture that fills this many pixels.
   * @param {Row} row
   * @param {(picture: PictureFile) => void} [shown] Hears of each picture that it shows.
   */
  show(row, pixels = 0, shown = undefined) {
    const image = make("img", { alt: readable(row.path), draggable: false, hidden: true });
    const frame = make("span.picture", {}, image);
    const side = sideFor(pixels);
    (async () => {
      for (const each of new Set([thumbnailSide, side])) {
        const picture = await this.get(row.key, each, () => frame.isConnected);
        if (!picture.file) break;
        image.src = URL.createObjectURL(picture.file);
        await image.decode().catch(() => {});
        URL.revokeObjectURL(image.src);
        image.hidden = false;
        image.classList.toggle("coarse", image.naturalWidth < 65 && image.naturalHeight < 65);
        shown?.(picture);
      }
      if (image.hidden) image.replaceWith(make("span.stand-in", {}, readable(lastPart(row.path))));
    })();
    return frame;
  }

  /** @param {string} name @param {PictureFile} picture */
  #keep(name, picture) {
    this.#kept.set(name, picture);
    this.#bytes += picture.file?.size ?? 0;
    for (const [oldest, { file }] of this.#kept) {
      if (this.#bytes <= keptBytes) break;
      this.#kept.delete(oldest);
      this.#bytes -= file?.size ?? 0;
    }
  }

  async #fetch() {
    if (this.#requests === mostRequests || this.#queue.length === 0) return;
    this.#queue = this.#queue.filter((order) => order.wishes.some((isWanted) => isWanted()) || order.settle({}));
    // After the thumbnails comes the largest picture, which is the one that somebody is looking at.
    const wanted = this.#queue.map((order) => order.side);
    const side = wanted.includes(thumbnailSide) ? thumbnailSide : Math.max(...wanted);
    const size = side === thumbnailSide ? 96 : side < 1024 ? 4 : 1;
    const batch = this.#queue.filter((order) => order.side === side).slice(0, size);
    if (batch.length === 0) return;
    this.#queue = this.#queue.filter((order) => !batch.includes(order));
    /** @type {PictureFile[]} */
    let pictures = [];
    ++this.#requests;
    try {
      const keys = batch.map((order) => order.key);
      pictures = await this.#source.pictures(keys, side);
    } finally {
      --this.#requests;
      for (const [place, order] of batch.entries()) order.settle(pictures[place] ?? {});
      this.#fetch();
    }
  }
}

// A blob copies its bytes. Buffers of their own would pile up while a list is scrolled, until a full collection.
let spareBytes = new Uint8Array(0);

/** @param {string | undefined} base64 A JPEG or PNG file. */
export function fileOf(base64) {
  if (!base64) return undefined;
  const text = atob(base64);
  if (spareBytes.length < text.length) spareBytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; ++place) spareBytes[place] = text.charCodeAt(place);
  return new Blob([spareBytes.subarray(0, text.length)], { type: base64.startsWith("/") ? "image/jpeg" : "image/png" });
}
