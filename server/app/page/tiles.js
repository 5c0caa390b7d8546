// Chooses which images get a tile in a view, and how large. Tiles are circles that never overlap, in the unit disk.

import { project, squared } from "./hyperbolic.js";

const growing = 1.3; // how far a tile may pass its natural size, where there is room
const chosenMost = 0.55; // the radius that the chosen one takes at the centre, if nothing is near
const rounds = 24;

/**
 * A tile lies a little aside from its image's point if its neighbours need the room. With no radius, it is only a dot.
 * @typedef {Point & {row: Row, point: Point, natural: number, radius: number}} Tile
 */

/** The hyperbolic distance between neighbours, among this many images that fill a class's disk. @param {number} count */
export const spacingOf = (count) => Math.sqrt(17 / Math.max(count, 30));

/** @param {Point} a @param {Point} b */
const apart = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

/** For each tile, those that it could come to touch. @param {Tile[]} tiles */
const rivalsOf = (tiles) =>
  tiles.map((tile) =>
    tiles.filter((other) => other !== tile && apart(tile, other) < 2.5 * (tile.natural + other.natural)),
  );

/** Pushes overlapping tiles apart. The smaller gives way more, and the chosen one not at all. @param {Tile[]} tiles @param {Tile[][]} rivals @param {Row} [chosen] */
function spread(tiles, rivals, chosen) {
  for (let round = 0; round < rounds; ++round) {
    for (const [place, tile] of tiles.entries()) {
      if (tile.row === chosen) continue;
      for (const other of rivals[place]) {
        const [length, wanted] = [apart(tile, other), tile.natural + other.natural];
        if (length >= wanted) continue;
        const push = ((wanted - length) / length) * (other.row === chosen ? 1 : other.natural / wanted);
        tile.x += push * (tile.x - other.x);
        tile.y += push * (tile.y - other.y);
      }
      const [strayed, leash] = [apart(tile, tile.point), 1.2 * tile.natural];
      const pull = strayed > leash ? 1 - leash / strayed : 0;
      tile.x += pull * (tile.point.x - tile.x);
      tile.y += pull * (tile.point.y - tile.y);
    }
  }
}

/** Neighbours first share the room between them by their natural sizes, and then each takes what is left. @param {Tile[]} tiles @param {Tile[][]} rivals @param {number} overhang */
function fit(tiles, rivals, overhang) {
  const toRim = (/** @type {Tile} */ tile) => Math.max(overhang / 2, 1 + overhang - Math.sqrt(squared(tile)));
  for (const [place, tile] of tiles.entries()) {
    const shares = rivals[place].map((other) => (apart(tile, other) * tile.natural) / (tile.natural + other.natural));
    tile.radius = Math.min(tile.natural, toRim(tile), ...shares);
  }
  for (const [place, tile] of tiles.entries()) {
    const gaps = rivals[place].map((other) => apart(tile, other) - other.radius);
    tile.radius = Math.min(growing * tile.natural, toRim(tile), ...gaps);
  }
}

/**
 * @param {Row[]} rows The first have the first claim to a tile.
 * @param {import("./hyperbolic.js").View} view
 * @param {object} sizes
 * @param {number} sizes.central The natural radius of a tile at the centre. Towards the rim it shrinks as lengths do.
 * @param {number} sizes.least Below this, a picture could not be made out.
 * @param {number} sizes.crowding Two tiles' points are at least this share of their natural radii apart.
 * @param {Row} [sizes.chosen]
 * @param {number} sizes.chosenCentral
 * @returns {Tile[]}
 */
export function layTiles(rows, view, { central, least, crowding, chosen, chosenCentral }) {
  /** @type {Tile[]} */
  const placed = [];
  /** @type {Tile[]} */
  const tiles = [];
  for (const row of rows) {
    const point = project(view, row);
    // In a magnified view most of the class is on the far rim, where a dot would show nothing.
    if (squared(point) > 0.99 && row !== chosen && !row.outlier) continue;
    let natural = (row === chosen ? chosenCentral : central) * (1 - squared(point));
    // The images that most need to be seen lie at the rim, where they would shrink to nothing.
    if (row === chosen || row.outlier) natural = Math.max(natural, (2.6 * least) / Math.max(1, view.power ** 0.4));
    const tile = { x: point.x, y: point.y, point, row, natural, radius: 0 };
    const isInTheWay = (/** @type {Tile} */ other) => apart(tile, other) < crowding * (natural + other.natural);
    if (natural >= least && !placed.some(isInTheWay)) placed.push(tile);
    tiles.push(tile);
  }
  const rivals = rivalsOf(placed);
  spread(placed, rivals, chosen);
  fit(placed, rivals, 0.04);
  const own = placed.find((tile) => tile.row === chosen);
  if (own) {
    const gaps = placed.flatMap((other) => (other === own ? [] : apart(own, other) - other.radius));
    own.radius = Math.max(own.radius, Math.min(chosenMost * (1 - squared(own)) ** 2, ...gaps));
  }
  return tiles;
}
