// Mouse, touch and keyboard on a mosaic.

import { tick, ticked } from "ticks";

const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const zoomKeys = { "+": 2, "=": 2, "-": 0.5, 0: 0 };

// `hover(image, left, top)` gets no image when the pointer is over none. `choose(image)` makes one current.
export function listen(mosaic, { hover, choose, pickAngle }) {
  const { canvas } = mosaic;
  const fingers = new Map(); // where each pressed pointer last was
  let travelled = 0;
  const under = (event) => mosaic.toDisk(event.offsetX, event.offsetY);

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    if (fingers.size === 0) travelled = 0;
    fingers.set(event.pointerId, event);
  };

  canvas.onpointermove = (event) => {
    const last = fingers.get(event.pointerId);
    if (!last) return hover(mosaic.imageAt(under(event)), event.offsetX, event.offsetY);
    hover();
    fingers.set(event.pointerId, event);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    travelled += apart(event, last);
    const other = [...fingers.values()].find((finger) => finger !== event);
    if (other) return mosaic.zoomBy(apart(event, other) / Math.max(1, apart(last, other)), under(other));
    const { centre, scale } = mosaic;
    mosaic.panTo({
      x: centre.x - (event.clientX - last.clientX) / scale,
      y: centre.y + (event.clientY - last.clientY) / scale,
    });
  };

  canvas.onpointerup = (event) => {
    if (!fingers.delete(event.pointerId) || travelled > 5) return;
    const image = mosaic.imageAt(under(event));
    if (image) choose(image);
    pickAngle(image ?? under(event));
  };

  canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
  canvas.onpointerleave = () => hover();

  canvas.onwheel = (event) => {
    event.preventDefault();
    hover();
    mosaic.zoomBy(2 ** (-event.deltaY / 250), under(event));
  };

  canvas.onkeydown = (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in arrows) choose(mosaic.neighbour(...arrows[key]));
    else if (key in zoomKeys) mosaic.zoomBy(zoomKeys[key], mosaic.current);
    else if (key === "Enter") pickAngle(mosaic.current);
    else if (key === " ") tick([mosaic.current], !ticked.has(mosaic.current));
    else return;
    event.preventDefault();
  };
}
