// The controls above a list. They keep their values in the page's address.

import { chooser, make } from "./elements.js";
import { amendRoute, currentRoute } from "./routes.js";
import { readable } from "./words.js";

const decisionOptions = [
  ["undecided", "Undecided"],
  ["all", "Decided or not"],
  ["decided", "Decided"],
  ["keep", "Kept"],
  ["drop", "Dropped"],
  ["relabel", "Relabelled"],
];

/** @param {Route} route */
const decisionIn = ({ decision, list }) => decision ?? (list ? "undecided" : "all");

/** The query that the address stands for. @returns {Query} */
export function currentQuery() {
  const route = currentRoute();
  const numberAt = (/** @type {string} */ name) => (route[name] ? Number(route[name]) : undefined);
  return {
    list: route.list ?? "",
    className: route.class,
    search: route.search,
    decision: decisionIn(route).replace("all", ""),
    kind: numberAt("kind"),
    typicalFirst: route.order === "typical" || undefined,
    [route.list === "mislabelled" ? "maxLabelQuality" : "minNorm"]: numberAt("threshold"),
  };
}

/** It starts where the model put the line. @param {ModelSummary} model @param {Route} route @param {(value: string) => void} change */
function thresholdSlider(model, route, change) {
  const byQuality = route.list === "mislabelled";
  const [words, max, step] = byQuality ? ["Label quality up to", "1", "0.01"] : ["Norm past", "8", "0.05"];
  const own = byQuality ? 0.5 : route.list === "outlier" ? (model.classes[0].threshold ?? 0) : 0;
  const slider = make("input", { type: "range", ariaLabel: "Threshold", min: "0", max, step });
  const caption = make("span");
  const reset = make("button.plain", { type: "button" }, "Reset");
  const show = (/** @type {string} */ value) => {
    slider.value = value || `${own}`;
    caption.textContent = value ? `${words} ${Number(value).toFixed(2)}` : own ? "As the model judged" : "Any norm";
    slider.ariaValueText = caption.textContent;
    reset.style.visibility = value ? "" : "hidden";
  };
  slider.oninput = () => {
    show(slider.value);
    change(slider.value);
  };
  reset.onclick = () => {
    show("");
    change("");
    slider.focus();
  };
  show(route.threshold ?? "");
  return make("div.threshold", {}, slider, caption, reset);
}

/** @param {ModelSummary} model @param {() => void} changed @param {() => void} leave Moves on to the list. */
export function filters(model, changed, leave) {
  const route = currentRoute();
  let timer = 0;
  const set = (/** @type {string} */ name, delay = 0) => {
    return (/** @type {string} */ value) => {
      amendRoute({ [name]: value });
      clearTimeout(timer);
      timer = setTimeout(changed, delay);
    };
  };
  const search = make("input", { type: "search", ariaLabel: "Search paths", placeholder: "Search paths" });
  search.value = route.search ?? "";
  search.oninput = () => set("search", 200)(search.value);
  search.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    clearTimeout(timer); // or the list would start again under the next key
    leave();
  };
  const classes = [["", "All classes"], ...model.classes.map(({ name }) => [name, readable(name)])];
  const kinds = Array.from({ length: model.kindCount }, (_, place) => [`${place + 1}`, `Kind ${place + 1}`]);
  const orders = [
    ["", "Least typical first"],
    ["typical", "Most typical first"],
  ];
  const element = make(
    "div.filters",
    { role: "search" },
    search,
    classes.length > 2 && chooser("Class", classes, route.class ?? "", set("class")),
    kinds.length > 1 && chooser("Kind", [["", "All kinds"], ...kinds], route.kind ?? "", set("kind")),
    chooser("Decision", decisionOptions, decisionIn(route), set("decision")),
    !route.list && chooser("Order", orders, route.order ?? "", set("order")),
    thresholdSlider(model, route, set("threshold", 150)),
  );
  return { element, search };
}
