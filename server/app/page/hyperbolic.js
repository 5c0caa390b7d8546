// The geometry of a view of the Poincaré disk. Points are complex numbers, x + iy.
//
// A view is an isometry that brings its centre to the origin, and then a lens. The lens multiplies sinh(d / 2) by its
// power, where d is the distance from the centre. With a power of 1 the view is exactly the Poincaré disk, and with any
// power the whole plane stays in view.

/** @typedef {{centre: Point, power: number}} View */

const farthest = 1 - 1e-5; // as in core/geometry/disk.h

/** @param {Point} a @param {Point} b */
const times = (a, b) => ({ x: a.x * b.x - a.y * b.y, y: a.x * b.y + a.y * b.x });

/** @param {Point} point @param {number} factor */
export const scaled = ({ x, y }, factor) => ({ x: x * factor, y: y * factor });

/** @param {Point} point */
export const squared = ({ x, y }) => x * x + y * y;

/** @param {Point} point */
export const inside = (point, radius = farthest) => scaled(point, Math.min(1, radius / Math.sqrt(squared(point))));

/** (z - c) / (1 - conj(c) z), the isometry that takes c to the origin and turns nothing there. @param {Point} z @param {Point} c */
function seenFrom(z, c) {
  const below = { x: 1 - c.x * z.x - c.y * z.y, y: c.x * z.y - c.y * z.x }; // conjugated
  return scaled(times({ x: z.x - c.x, y: z.y - c.y }, below), 1 / squared(below));
}

/** @param {Point} point @param {number} power */
const lens = (point, power) => scaled(point, power / Math.sqrt(1 + (power * power - 1) * squared(point)));

/** Where a point is shown, in the unit disk. @param {View} view @param {Point} point */
export const project = ({ centre, power }, point) => lens(seenFrom(point, centre), power);

/** @param {View} view @param {Point} shown */
export const unproject = ({ centre, power }, shown) => seenFrom(lens(shown, 1 / power), scaled(centre, -1));

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => 2 * Math.atanh(Math.min(Math.sqrt(squared(seenFrom(a, b))), 1 - 1e-16));

/** The view of this power that shows `point` at `shown`. @param {Point} point @param {Point} shown @param {number} power @returns {View} */
export function viewPlacing(point, shown, power) {
  const w = lens(shown, 1 / power);
  const product = times(w, point);
  const gap = { x: point.x - w.x, y: point.y - w.y };
  const turned = times(product, { x: gap.x, y: -gap.y });
  return { centre: inside(scaled({ x: gap.x + turned.x, y: gap.y + turned.y }, 1 / (1 - squared(product)))), power };
}

/** That share of the way along the geodesic from one view to another. @param {View} from @param {View} to @param {number} share @returns {View} */
export function between(from, to, share) {
  const way = seenFrom(to.centre, from.centre);
  const length = Math.min(Math.sqrt(squared(way)), 1 - 1e-16);
  const step = scaled(way, length > 0 ? Math.tanh(share * Math.atanh(length)) / length : 0);
  return { centre: seenFrom(step, scaled(from.centre, -1)), power: from.power * (to.power / from.power) ** share };
}

/** The power that shows what lies at this distance from the centre at this radius. @param {number} apart @param {number} radius */
export const powerShowing = (apart, radius) => radius / Math.sqrt(1 - radius * radius) / Math.sinh(apart / 2);

/** @param {number} norm @param {number} angle */
export const polar = (norm, angle) => scaled({ x: Math.cos(angle), y: Math.sin(angle) }, Math.tanh(norm / 2));
