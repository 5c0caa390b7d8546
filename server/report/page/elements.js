// The pieces that pages are made of. Users' text only ever becomes text nodes and properties, never markup.

import { pictureUrl, readable } from "data";

// `kind` is a tag with any classes, such as "div.card".
export function make(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const position = (image) =>
  `${image.kind ? `kind ${image.kind}, ` : ""}norm ${image.norm.toFixed(2)}, typicality ${image.typicality.toFixed(3)}`;

export const button = (text, onclick, properties = {}) =>
  make("button", { type: "button", onclick, ...properties }, text);

export function picture(image) {
  const kind = image.outlier ? "picture.outlier" : "picture";
  const title = `${readable(image.path)}: ${position(image)}`;
  if (image.picture) return make(`img.${kind}`, { src: pictureUrl(image), alt: readable(image.path), title });
  return make(`span.${kind}.quiet`, { title }, readable(image.path).slice(-12));
}

export const facts = (pairs) =>
  make(
    "dl.facts",
    {},
    pairs.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );

// Fills `list` with `show(item)`, a page at a time.
export function paged(list, items, pageSize, show) {
  let shown = 0;
  const more = button("", () => {
    list.append(...items.slice(shown, shown + pageSize).flatMap(show));
    shown += pageSize;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
  });
  more.click();
  return make("div.stack", {}, list, more);
}
