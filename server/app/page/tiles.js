// Chooses which images get a tile in a view, and how large. Tiles are circles that never overlap, in the unit disk.

import { project, squared } from "./hyperbolic.js";

const shrinking = 0.62; // a tile may be this share of its natural size before it gives way
const growing = 1.5;
const largest = 0.6;

/** @typedef {Point & {row: Row, natural: number, radius: number}} Tile With no radius, it is only a dot. */

/** The hyperbolic distance between neighbours, among this many images that fill a class's disk. @param {number} count */
export const spacingOf = (count) => Math.sqrt(17 / Math.max(count, 30));

/**
 * @param {Row[]} rows The first have the first claim to a tile.
 * @param {import("./hyperbolic.js").View} view
 * @param {object} sizes
 * @param {number} sizes.central The natural radius of a tile at the centre. Towards the rim it shrinks as lengths do.
 * @param {number} sizes.least Below this, a picture could not be made out.
 * @param {(row: Row) => boolean} sizes.isShownAnyway Such an image keeps a tile out to the rim.
 * @param {Row} [sizes.chosen] It takes all the room round it.
 * @returns {Tile[]}
 */
export function layTiles(rows, view, { central, least, isShownAnyway, chosen }) {
  /** @type {Tile[]} */
  const placed = [];
  const tiles = rows.map((row) => {
    const { x, y } = project(view, row);
    let natural = central * (1 - x * x - y * y);
    if (isShownAnyway(row)) natural = Math.max(natural, least * 2.4);
    const tile = { x, y, row, natural, radius: 0 };
    if (natural < least) return tile;
    for (const other of placed) {
      const room = shrinking * (natural + other.natural);
      if ((other.x - x) ** 2 + (other.y - y) ** 2 < room * room) return tile;
    }
    tile.radius = shrinking * natural;
    placed.push(tile);
    return tile;
  });

  /** The least of `limit` over the tiles that are near enough to matter. @param {Tile} tile @param {number} most @param {(other: Tile, apart: number) => number} limit */
  const roomFor = (tile, most, limit) => {
    let room = most;
    for (const other of placed) {
      const square = (other.x - tile.x) ** 2 + (other.y - tile.y) ** 2;
      const reach = most + Math.max(other.radius, growing * other.natural);
      if (square < reach * reach && other !== tile) room = Math.min(room, limit(other, Math.sqrt(square)));
    }
    return room;
  };
  const grow = (/** @type {Tile} */ tile, /** @type {number} */ most) => {
    const toRim = Math.max(tile.radius, 1 + least - Math.sqrt(squared(tile)));
    tile.radius = roomFor(tile, Math.min(most, toRim), (other, apart) => apart - other.radius);
  };
  // Neighbours first share the room between them by their natural sizes, and then each takes what is left.
  for (const tile of placed) {
    const share = (/** @type {Tile} */ other, /** @type {number} */ apart) =>
      (apart * tile.natural) / (tile.natural + other.natural);
    if (tile.row !== chosen) tile.radius = Math.max(tile.radius, roomFor(tile, tile.natural, share));
  }
  for (const tile of placed) {
    grow(tile, tile.row === chosen ? Math.max(tile.natural, largest * (1 - squared(tile))) : growing * tile.natural);
  }
  return tiles;
}
