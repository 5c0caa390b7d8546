// The large view: one image, with the evidence about it beside it.

import { actionsOn } from "./actions.js";
import { chipsOf, factsOf, labelOf, reasonsOf, stampOf, strip } from "./details.js";
import { button, fill, make, openDialog } from "./elements.js";
import { overlayOf } from "./heat.js";
import { icon } from "./icons.js";
import { bindKeys, showKeys } from "./keys.js";
import { linkTo, onDisk } from "./routes.js";
import { homeOf, readable } from "./words.js";

/**
 * The images that the view steps through.
 * @typedef {object} Sequence
 * @property {() => Row} current
 * @property {(step: number) => boolean} [move] Returns whether there was one more.
 * @property {(keys: string[]) => void} [undone]
 * @property {() => string} [position]
 */

/** A click shows its own pixels round that point, and another shows it whole. @param {Review} review @param {Row} row @param {Child} caption */
function largePicture({ pictures }, row, caption) {
  const note = make("span.quiet");
  const shown = (/** @type {PictureFile} */ { shortfall }) =>
    fill(note, shortfall && ` Only a thumbnail: ${readable(shortfall)}.`);
  const picture = pictures.show(row, Math.min(innerHeight, innerWidth), shown);
  picture.onclick = async (event) => {
    const box = picture.getBoundingClientRect();
    picture.style.setProperty("--at", `${event.clientX - box.left}px ${event.clientY - box.top}px`);
    if (!picture.classList.toggle("magnified")) return;
    const { file } = await pictures.get(row.key, 4096, () => picture.isConnected);
    const image = picture.querySelector("img");
    if (!file || !image) return;
    image.onload = () => URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(file);
  };
  return make("figure", {}, picture, make("figcaption", {}, caption, note));
}

/** @param {Review} review @param {Sequence} sequence */
export function openViewer(review, sequence) {
  const { source, desk } = review;
  const stage = make("div.stage");
  const about = make("div.stack");
  const verdict = make("div.row");
  const evidence = make("div.stack");
  const buttons = make("div.verdicts");
  const position = make("span.quiet.position");
  const heatButton = button("Heat map", toggleHeat, { ariaPressed: "true", hidden: true });
  let asking = new AbortController();

  /** @param {Row} other @param {string} what */
  function compare(other, what) {
    stage.children[1]?.remove();
    const caption = [
      make("strong", {}, what),
      ` ${readable(other.path)}, in ${homeOf(other)}. `,
      stampOf(desk.on(other)),
    ];
    stage.append(largePicture(review, other, caption));
  }

  /** @param {Row} row @param {Evidence} found */
  function showEvidence(row, { reasons, neighbours, prototypes, suggestedPrototypes }) {
    const asTypical = (/** @type {Row} */ other) => compare(other, "Typical:");
    fill(
      evidence,
      reasonsOf(reasons),
      strip(review, `Typical of ${readable(row.suggestedClass ?? "")}`, suggestedPrototypes, asTypical),
      strip(review, "Nearest images", neighbours, (other) => compare(other, "Near it:"), row),
      strip(review, `Typical of ${homeOf(row)}`, prototypes, asTypical),
      factsOf(row),
    );
  }

  function toggleHeat() {
    heatButton.ariaPressed = `${!stage.classList.toggle("cold")}`;
  }

  /** @param {HeatMap} map */
  function showHeat(map) {
    stage.querySelector(".picture")?.append(overlayOf(map));
    heatButton.hidden = false;
  }

  function showVerdict() {
    if (verdict.contains(document.activeElement)) dialog.focus();
    fill(verdict, actions.standing(sequence.current()));
  }

  async function show() {
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    const row = sequence.current();
    if (dialog.contains(document.activeElement) && !document.activeElement?.closest(".bar")) dialog.focus();
    fill(position, sequence.position?.());
    fill(stage, largePicture(review, row, [make("strong", {}, "This image,"), ` in ${homeOf(row)}.`]));
    const link =
      row.rank && make("a", { href: linkTo(onDisk(row)), onclick: () => dialog.close() }, "Show on the disk");
    const title = make("h2.path", { ariaLive: "polite" }, readable(row.path));
    fill(about, title, make("div.row", {}, chipsOf(row), verdict), make("p", {}, labelOf(row)), link);
    fill(buttons, row.rank && actions.buttons());
    fill(evidence, factsOf(row));
    showVerdict();
    const first = await source.inspect(row.key, false, signal);
    if (signal.aborted) return;
    if (first.original) compare(first.original, "The original:");
    showEvidence(row, first);
    const whole = await source.inspect(row.key, true, signal);
    if (signal.aborted) return;
    showEvidence(row, whole);
    if (whole.heatMap) showHeat(whole.heatMap);
  }

  const step = (/** @type {number} */ by) => sequence.move?.(by) && show();
  const actions = actionsOn(review, {
    inHand: () => [sequence.current()],
    decided: () => step(1),
    undone(keys) {
      sequence.undone?.(keys);
      show();
    },
  });
  const bar = make(
    "div.bar",
    {},
    sequence.move && [
      button(icon("back"), () => step(-1), { ariaLabel: "Previous", className: "plain" }),
      button(icon("forward"), () => step(1), { ariaLabel: "Next", className: "plain" }),
    ],
    position,
    heatButton,
    button(icon("close"), () => dialog.close(), { ariaLabel: "Close", className: "plain" }),
  );
  const side = make("aside", {}, about, evidence);
  const dialog = openDialog("viewer", "Large view", make("div.body", {}, bar, stage, side, buttons));
  dialog.tabIndex = -1;
  dialog.focus();
  bindKeys(dialog, {
    ...actions.keys,
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    h: toggleHeat,
    "?": showKeys,
  });
  desk.addEventListener("change", showVerdict);
  dialog.addEventListener("close", () => {
    asking.abort();
    desk.removeEventListener("change", showVerdict);
  });
  show();
}
