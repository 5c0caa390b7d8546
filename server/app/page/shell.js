// The frame round every page: the navigation, the theme, and showing the page that the address names.

import { decisionsPage } from "./decisions_page.js";
import { diskPage } from "./disk_page.js";
import { button, fill, make, nothing } from "./elements.js";
import { icon } from "./icons.js";
import { bindKeys, showKeys } from "./keys.js";
import { listPage } from "./list_page.js";
import { lists, tint } from "./lists.js";
import { reportFailures } from "./notices.js";
import { overviewPage } from "./overview_page.js";
import { currentRoute, linkTo } from "./routes.js";
import { number, readable } from "./words.js";

/** @type {Map<string, (review: Review, route: Route, signal: AbortSignal) => Child | Promise<Child>>} */
const reviewPages = new Map(
  Object.entries({ overview: overviewPage, disk: diskPage, list: listPage, decisions: decisionsPage }),
);

/** @param {Review} review @param {Route} route @param {AbortSignal} signal */
export const reviewPage = (review, route, signal) =>
  (reviewPages.get(route.page ?? "") ?? overviewPage)(review, route, signal);

/** @param {Child} content @param {Route} route */
export function navigationLink(content, route) {
  const { page = "overview", list } = currentRoute();
  const isCurrent = page === route.page && (list ?? "") === (route.list ?? "");
  return make("a", { href: linkTo(route), ariaCurrent: isCurrent ? "page" : null }, content);
}

/** @param {Review} review */
function reviewLinks({ desk }) {
  const { lists: counts, keep, drop, relabel } = desk.progress;
  const listLink = (/** @type {[string, {title: string}]} */ [list, { title }]) => {
    const progress = counts.get(list);
    if (!progress) return undefined;
    const left = progress.count - progress.decided;
    const count = make("span.count", { title: "Undecided" }, left > 0 ? number(left) : icon("keep"));
    return navigationLink([make(`span.dot.${tint(list)}`), title, count], { page: "list", list });
  };
  const decided = make("span.count", {}, keep + drop + relabel > 0 && number(keep + drop + relabel));
  return [
    navigationLink([icon("overview"), "Overview"], { page: "overview" }),
    navigationLink([icon("disk"), "Disk"], { page: "disk" }),
    navigationLink([icon("images"), "All images"], { page: "list" }),
    make("hr"),
    [...lists].map(listLink),
    counts.size > 0 && make("hr"),
    navigationLink([icon("decisions"), "Decisions", decided], { page: "decisions" }),
  ];
}

function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
    dispatchEvent(new Event("theme"));
  };
  system.onchange = apply;
  apply();
  const toggle = () => {
    const own = system.matches ? "dark" : "light";
    const isOwn = (localStorage.getItem("theme") ?? own) === own;
    isOwn ? localStorage.setItem("theme", system.matches ? "light" : "dark") : localStorage.removeItem("theme");
    apply();
  };
  return button(icon("theme"), toggle, { className: "plain", ariaLabel: "Light or dark", title: "Light or dark" });
}

/**
 * What the daemon's app and a report each put in the frame.
 * @typedef {object} Edition
 * @property {(route: Route) => Promise<Review | undefined>} open
 * @property {(review: Review | undefined, route: Route, signal: AbortSignal) => Child | Promise<Child>} page
 * @property {() => Child} [links] Those after the model's.
 * @property {Child} [tools]
 */

/** @param {Edition} edition */
export function startShell({ open, page, links, tools }) {
  const main = make("main", { tabIndex: -1 });
  const navigation = make("nav", { ariaLabel: "Pages" });
  const name = make("div.model-name");
  let showing = new AbortController();

  /** @param {Review} [review] */
  function showNavigation(review) {
    const focused = navigation.querySelector("a:focus")?.getAttribute("href");
    const model = review?.source.model;
    document.title = model ? `${readable(model.name)} · HACK` : "HACK";
    const aliases = model?.aliases.map((alias) => make("span.chip", {}, alias));
    fill(name, model && make("strong", {}, readable(model.name)), aliases);
    fill(navigation, review && reviewLinks(review), links?.());
    [...navigation.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  }

  async function show() {
    showing.abort();
    showing = new AbortController();
    const { signal } = showing;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const field = main.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    main.ariaBusy = "true";
    let review;
    let content;
    try {
      review = await open(currentRoute());
      if (signal.aborted) return;
      content = await page(review, currentRoute(), signal);
    } catch (error) {
      const cause = make("p", {}, readable(/** @type {Error} */ (error).message));
      content = nothing("This page cannot be shown", cause, button("Try again", show));
    }
    if (signal.aborted) return;
    showNavigation(review);
    review?.desk.addEventListener("change", () => showNavigation(review), { signal });
    main.ariaBusy = null;
    fill(main, content);
    scrollTo(0, 0);
    const first = /** @type {HTMLElement | null} */ (
      main.querySelector(field ? `[name="${field}"]` : ".grid, .disk canvas")
    );
    (first ?? main).focus({ preventScroll: true });
    navigation.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }

  /** @param {number} step */
  function turnPage(step) {
    const all = [...navigation.querySelectorAll("a")];
    all[all.findIndex((link) => link.ariaCurrent) + step]?.click();
  }

  const keys = button(icon("keys"), showKeys, { className: "plain keys", ariaLabel: "Keys", title: "Keys (?)" });
  const brand = make("div.brand", {}, icon("disk"), "HACK");
  const foot = make("div.tools", {}, tools, keys, themeButton());
  document.body.append(make("header.sidebar", {}, brand, name, navigation, foot), main);
  bindKeys(document.body, { "?": showKeys, "[": () => turnPage(-1), "]": () => turnPage(1) });
  reportFailures();
  addEventListener("hashchange", show);
  show();
}
