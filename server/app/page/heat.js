// A heat map, laid over the picture that it is about.

import { make } from "./elements.js";

const longestSide = 1024;

/** @param {number} share */
const within = (share) => Math.min(Math.max(share, 0), 1);

/** The value at a point, between the middles of the cells round it. @param {HeatMap} map @param {number} x @param {number} y */
function valueAt({ columns, rows, values }, x, y) {
  const across = Math.min(Math.max(x * columns - 0.5, 0), columns - 1);
  const down = Math.min(Math.max(y * rows - 0.5, 0), rows - 1);
  const inRow = (/** @type {number} */ row) => {
    const left = values[row * columns + Math.floor(across)] ?? 0;
    return left + (across % 1) * ((values[row * columns + Math.ceil(across)] ?? 0) - left);
  };
  return inRow(Math.floor(down)) * (1 - (down % 1)) + inRow(Math.ceil(down)) * (down % 1);
}

/**
 * A canvas in the picture's proportions. It is clear up to 0.4, amber at 0.8 and red from 1.2 on, as in
 * core/imaging/overlay.cc.
 * @param {HeatMap} map
 */
export function overlayOf(map) {
  const { left = 0, top = 0, width, height, frameWidth, frameHeight } = map.oddestRegion;
  const scale = longestSide / Math.max(frameWidth, frameHeight);
  const canvas = /** @type {HTMLCanvasElement} */ (make("canvas.heat", { role: "img", ariaLabel: "Heat map" }));
  canvas.width = Math.ceil(frameWidth * scale);
  canvas.height = Math.ceil(frameHeight * scale);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const colours = pen.createImageData(canvas.width, canvas.height);
  for (let y = 0, at = 0; y < canvas.height; y++) {
    for (let x = 0; x < canvas.width; x++, at += 4) {
      const value = valueAt(map, (x + 0.5) / canvas.width, (y + 0.5) / canvas.height);
      colours.data[at] = 255;
      colours.data[at + 1] = 190 * within((1.2 - value) / 0.4);
      colours.data[at + 3] = 115 * within((value - 0.4) / 0.4);
    }
  }
  pen.putImageData(colours, 0, 0);
  for (const [shade, thickness] of /** @type {const} */ ([
    ["black", 5],
    ["white", 2],
  ])) {
    pen.strokeStyle = shade;
    pen.lineWidth = thickness;
    pen.strokeRect(left * scale, top * scale, width * scale, height * scale);
  }
  return canvas;
}
