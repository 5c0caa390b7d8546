// Mouse and touch on a disk.

import { inside, unproject, viewPlacing } from "./hyperbolic.js";

const reach = 0.985; // nearer the rim, a pixel would be a long way

/**
 * @param {import("./disk_view.js").DiskView} disk
 * @param {{grab: (row: Row) => void, pick: (row: Row) => void, hover: (row?: Row, event?: PointerEvent) => void}} page
 */
export function listen(disk, { grab, pick, hover }) {
  const { canvas } = disk;
  /** @type {Map<number, Point>} Where each pressed pointer is. */
  const fingers = new Map();
  /** @type {{point: Point, power: number, span: number}} What they took hold of. */
  let grip;
  let travelled = 0;
  /** @type {Row | undefined} The image under the first of them, until they move. */
  let pressed;

  /** @param {MouseEvent} event */
  function shownAt({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return { x: (clientX - left - width / 2) / disk.radius, y: (top + height / 2 - clientY) / disk.radius };
  }

  function hand() {
    const [a, b = a] = fingers.values();
    const middle = inside({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }, reach);
    return { middle, span: Math.hypot(a.x - b.x, a.y - b.y) || 1 };
  }

  function takeHold() {
    if (fingers.size === 0) return;
    const { middle, span } = hand();
    grip = { point: unproject(disk.view, middle), power: disk.view.power, span };
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    if (fingers.size === 0) travelled = 0;
    pressed = fingers.size === 0 ? disk.rowAt(shownAt(event)) : undefined;
    fingers.set(event.pointerId, shownAt(event));
    takeHold();
  };

  canvas.onpointermove = (event) => {
    const [last, now] = [fingers.get(event.pointerId), shownAt(event)];
    if (!last) return hover(disk.rowAt(now), event);
    travelled += Math.hypot(now.x - last.x, now.y - last.y) * disk.radius;
    fingers.set(event.pointerId, now);
    if (travelled < 5) return;
    if (pressed) grab(pressed);
    pressed = undefined;
    hover();
    const { middle, span } = hand();
    disk.show(viewPlacing(grip.point, middle, disk.withinReach((grip.power * span) / grip.span)));
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!fingers.delete(event.pointerId)) return;
    takeHold();
    const row = event.type === "pointerup" && travelled < 5 && disk.rowAt(shownAt(event));
    hover();
    if (row) pick(row);
  };

  canvas.onpointerleave = () => hover();

  canvas.onwheel = (event) => {
    event.preventDefault();
    hover();
    const shown = inside(shownAt(event), 0.8);
    const power = disk.withinReach(disk.view.power * 2 ** (-event.deltaY / (event.ctrlKey ? 60 : 300)));
    disk.show(viewPlacing(unproject(disk.view, shown), shown, power));
  };
}
