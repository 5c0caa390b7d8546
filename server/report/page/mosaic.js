// One class's disk on a canvas: a grid of tiles, each showing one of the images that fall in it.

import { pictureUrl } from "data";
import { ticked } from "ticks";

const mostZoom = 256;
const margin = 1.06; // the view at zoom 1 spans this far from the centre

const loaded = new WeakMap(); // each image's <img>

export class Mosaic {
  zoom = 1;
  centre = { x: 0, y: 0 };
  angle = 0;
  current = null;
  onpaint = () => {};
  #tiles = new Map();
  #side = 0; // of a tile, in the disk's units
  #pending = false;

  constructor(canvas, group) {
    this.canvas = canvas;
    this.group = group;
    this.hasPictures = group.images.some((image) => image.picture);
    new ResizeObserver(() => this.repaint()).observe(canvas);
    canvas.addEventListener("repaint", () => this.repaint());
  }

  // CSS pixels for each of the disk's units.
  get scale() {
    return (this.zoom * this.canvas.clientWidth) / (2 * margin);
  }

  toDisk(left, top) {
    const half = this.canvas.clientWidth / 2;
    return { x: this.centre.x + (left - half) / this.scale, y: this.centre.y - (top - half) / this.scale };
  }

  toCanvas({ x, y }) {
    const half = this.canvas.clientWidth / 2;
    return [half + (x - this.centre.x) * this.scale, half - (y - this.centre.y) * this.scale];
  }

  panTo({ x, y }) {
    const reach = margin * (1 - 1 / this.zoom);
    const within = (value) => Math.min(reach, Math.max(-reach, value));
    this.centre = { x: within(x), y: within(y) };
    this.repaint();
  }

  // The point `fixed` stays where it is on the canvas.
  zoomBy(factor, fixed) {
    const before = this.zoom;
    this.zoom = Math.min(mostZoom, Math.max(1, before * factor));
    const toward = (axis) => fixed[axis] + ((this.centre[axis] - fixed[axis]) * before) / this.zoom;
    this.panTo({ x: toward("x"), y: toward("y") });
  }

  imageAt(point) {
    return this.#tiles.get(this.#key(point))?.image;
  }

  // The image of the nearest tile in that direction from the current one.
  neighbour(right, up) {
    const from = this.#snapped(this.current);
    let best = { cost: Number.POSITIVE_INFINITY, image: this.current };
    for (const { x, y, image } of this.#tiles.values()) {
      const ahead = (x - from.x) * right + (y - from.y) * up;
      const cost = ahead + 2 * Math.abs((x - from.x) * up + (y - from.y) * right);
      if (ahead > this.#side / 2 && cost < best.cost) best = { cost, image };
    }
    return best.image;
  }

  isVisible(point, slack = 0) {
    const reach = margin / this.zoom + slack;
    return Math.abs(point.x - this.centre.x) < reach && Math.abs(point.y - this.centre.y) < reach;
  }

  repaint() {
    if (this.#pending) return;
    this.#pending = true;
    requestAnimationFrame(() => {
      this.#pending = false;
      if (this.canvas.clientWidth > 0) this.#paint();
    });
  }

  #key({ x, y }) {
    return `${Math.round(x / this.#side)} ${Math.round(y / this.#side)}`;
  }

  #snapped({ x, y }) {
    return { x: Math.round(x / this.#side) * this.#side, y: Math.round(y / this.#side) * this.#side };
  }

  // Tiles grow with the zoom, and split at each half doubling of it. A small class gets larger ones.
  #layOut() {
    const width = this.canvas.clientWidth;
    const pixels = this.hasPictures
      ? Math.min(width / 11, Math.max(26, (0.5 * width) / Math.sqrt(this.group.images.length)))
      : 9;
    const side = (pixels * 2 * margin) / width / Math.SQRT2 ** Math.floor(2 * Math.log2(this.zoom) + 1e-9);
    if (side === this.#side) return;
    this.#side = side;
    this.#tiles = new Map();
    for (const image of this.group.images) {
      const { x, y } = this.#snapped(image);
      // One with a picture is preferred, then an outlier, then the nearest to the tile's centre.
      const cost = Math.hypot(image.x - x, image.y - y) - (image.outlier ? 2 : 0) - (image.picture ? 4 : 0);
      const held = this.#tiles.get(this.#key(image));
      if (!held || cost < held.cost) this.#tiles.set(this.#key(image), { x, y, image, cost });
    }
  }

  #colours() {
    const resolve = (name) => {
      this.canvas.style.color = `var(--${name})`;
      return [name, getComputedStyle(this.canvas).color];
    };
    return Object.fromEntries(["disk", "line", "quiet", "accent", "flag"].map(resolve));
  }

  #paint() {
    this.#layOut();
    this.canvas.width = this.canvas.height = Math.round(this.canvas.clientWidth * devicePixelRatio);
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.imageSmoothingQuality = "high";
    const colours = this.#colours();
    this.#paintDisk(pen, colours);
    const visible = [...this.#tiles.values()].filter((tile) => this.isVisible(tile, this.#side));
    for (const tile of visible) this.#paintTile(pen, colours, tile.image);
    for (const sector of this.group.sectors) this.#paintSector(pen, colours, sector);
    this.#paintRay(pen, this.angle, colours.accent, 1.5);
    if (this.current) this.#paintTile(pen, colours, this.current, colours.accent);
    this.onpaint(visible.length);
  }

  #paintDisk(pen, colours) {
    const circle = (radius, colour, dashes = []) => {
      pen.beginPath();
      pen.arc(...this.toCanvas({ x: 0, y: 0 }), radius * this.scale, 0, 2 * Math.PI);
      pen.strokeStyle = colour;
      pen.setLineDash(dashes);
      pen.stroke();
      pen.setLineDash([]);
    };
    circle(1, colours.line);
    pen.fillStyle = colours.disk;
    pen.fill();
    if (this.group.threshold !== null) circle(Math.tanh(this.group.threshold / 2), colours.flag, [4, 5]);
  }

  // Its first edge, in two colours so that it shows on any tile, and its number outside the rim.
  #paintSector(pen, colours, { kind, begin, end }) {
    this.#paintRay(pen, begin, colours.disk, 4);
    this.#paintRay(pen, begin, colours.quiet, 1);
    const [angle, radius] = [(begin + end) / 2, (1 + margin) / 2];
    const at = this.toCanvas({ x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
    Object.assign(pen, { font: "bold 12px system-ui", textAlign: "center", textBaseline: "middle" });
    pen.fillStyle = colours.quiet;
    pen.fillText(kind, ...at);
  }

  #paintRay(pen, angle, colour, width) {
    pen.beginPath();
    pen.moveTo(...this.toCanvas({ x: 0, y: 0 }));
    pen.lineTo(...this.toCanvas({ x: Math.cos(angle), y: Math.sin(angle) }));
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.stroke();
  }

  #paintTile(pen, colours, image, frame = image.outlier && colours.flag) {
    const size = this.#side * this.scale - 1;
    const [left, top] = this.toCanvas(this.#snapped(image)).map((middle) => middle - size / 2);
    const picture = image.picture && this.#load(image);
    if (picture?.naturalWidth) {
      const { naturalWidth: width, naturalHeight: height } = picture;
      const square = Math.min(width, height);
      pen.drawImage(picture, (width - square) / 2, (height - square) / 2, square, square, left, top, size, size);
    } else {
      pen.fillStyle = frame || colours.quiet;
      pen.fillRect(left + size / 2 - 3, top + size / 2 - 3, 6, 6);
    }
    if (frame) {
      pen.strokeStyle = frame;
      pen.lineWidth = image === this.current ? 3 : 1.5;
      pen.strokeRect(left, top, size, size);
    }
    if (ticked.has(image)) {
      pen.fillStyle = colours.accent;
      pen.fillRect(left, top, 10, 10);
    }
  }

  #load(image) {
    if (!loaded.has(image)) loaded.set(image, Object.assign(new Image(), { src: pictureUrl(image) }));
    const picture = loaded.get(image);
    picture.onload = () => this.repaint();
    return picture;
  }
}
