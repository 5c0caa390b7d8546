// The images that the reader has ticked, on any page, and their download.

import { bytesOf } from "data";
import { make, number } from "elements";

export const ticked = new Set();

const boxes = new WeakMap(); // each checkbox's images

const areTicked = (images) => images.every((image) => ticked.has(image));

export function tick(images, on) {
  for (const image of images) on ? ticked.add(image) : ticked.delete(image);
  for (const box of document.querySelectorAll("input[type=checkbox]")) box.checked = areTicked(boxes.get(box));
  document.getElementById("ticks").hidden = ticked.size === 0;
  document.getElementById("tick-count").textContent = `${number(ticked.size)} ticked`;
  document.querySelector("canvas")?.dispatchEvent(new Event("repaint"));
}

export function tickBox(images) {
  const box = make("input", {
    type: "checkbox",
    checked: areTicked(images),
    onchange: () => tick(images, box.checked),
  });
  boxes.set(box, images);
  return box;
}

// As in ranking.csv: a spreadsheet runs none of it as a formula, and a path still opens.
function cell(text = "", isPath = false) {
  const guard = isPath ? "./" : Number.isNaN(Number(text)) ? "'" : "";
  const inert = /^[=+\-@\t\r]/.test(text) ? guard + text : text;
  return /[,;"\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function download() {
  const rows = [...ticked].map((image) =>
    [
      cell(image.path, true),
      cell(image.class.name),
      cell(image.suggested_class),
      cell(image.duplicate_of, true),
      cell(image.findings),
    ].join(","),
  );
  const text = ["path,class,suggested_class,duplicate_of,findings", ...rows, ""].join("\n");
  const href = URL.createObjectURL(new Blob(bytesOf(text), { type: "text/csv" }));
  make("a", { href, download: "ticked.csv" }).click();
}

document.getElementById("download").onclick = download;
document.getElementById("clear").onclick = () => tick([...ticked], false);
