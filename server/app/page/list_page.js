// The page of one list: its filters, its grid and the buttons that decide.

import { actionsOn } from "./actions.js";
import { card, stamp } from "./cards.js";
import { button, fill, heading, make, nothing } from "./elements.js";
import { currentQuery, filters } from "./filters.js";
import { Grid } from "./grid.js";
import { icon } from "./icons.js";
import { bindKeys, keyCaps } from "./keys.js";
import { Listing, mostSelected } from "./listing.js";
import { lists, tint } from "./lists.js";
import { notify } from "./notices.js";
import { linkTo } from "./routes.js";
import { openViewer } from "./viewer.js";
import { counted, number } from "./words.js";

/** @param {Review} review @param {Query} query */
function emptyList({ desk }, { list = "", decision }) {
  const { count = 0, decided = 0 } = desk.progress.lists.get(list) ?? {};
  if (decision !== "undecided" || count === 0 || decided < count) return nothing("No image matches");
  const href = linkTo({ page: "list", list, decision: "decided" });
  return nothing("All of these are decided", make("a", { href }, "See the decisions"));
}

/** Once a list is all decided, a link to the first that is not. @param {Review} review @param {Query} query */
function onward({ desk }, { list = "" }) {
  const isOpen = (/** @type {string} */ name) => {
    const { count = 0, decided = 0 } = desk.progress.lists.get(name) ?? {};
    return decided < count;
  };
  if (!desk.progress.lists.has(list) || isOpen(list)) return undefined;
  const [next, { title } = { title: "Decisions" }] = [...lists].find(([name]) => isOpen(name)) ?? [];
  const href = linkTo(next ? { page: "list", list: next } : { page: "decisions" });
  return make("a.onward", { href }, `Done. Next: ${title}`);
}

/** The grid for the query that the address has now. @param {Review} review @param {HTMLElement} count @param {AbortSignal} signal */
function results(review, count, signal) {
  const query = currentQuery();
  const listing = new Listing(review.source, query, signal);
  const { rows, selected } = listing;
  const tray = make("div.tray", { role: "toolbar", ariaLabel: "Decide", hidden: true });
  const holder = make("div", { ariaBusy: "true" });
  let total = "…";

  /** @param {HTMLElement} element @param {number} index */
  function dress(element, index) {
    element.ariaSelected = `${selected.has(rows[index].key)}`;
    element.classList.toggle("cursor", index === listing.cursor);
    stamp(element, review.desk.on(rows[index]));
  }

  function refresh() {
    for (const [index, element] of grid.cards()) dress(element, index);
    grid.element.setAttribute("aria-activedescendant", `card-${listing.cursor}`);
    if (tray.contains(document.activeElement)) grid.element.focus({ preventScroll: true });
    tray.hidden = rows.length === 0;
    const first = selected.size
      ? button([`${number(selected.size)} selected`, icon("close")], selectNothing, { className: "plain selection" })
      : button([icon("enlarge"), make("span", {}, "Enlarge"), keyCaps("↵")], enlarge, { className: "plain" });
    fill(tray, first, actions.buttons(), onward(review, query));
  }

  async function readMore() {
    if (!(await listing.readMore())) return;
    holder.ariaBusy = null;
    if (listing.isWhole && rows.length === 0) fill(holder, emptyList(review, query));
    grid.layOut();
    refresh();
  }

  /** @param {number} index */
  function moveTo(index, selects = false) {
    const [from, to] = [listing.cursor, Math.max(0, Math.min(rows.length - 1, index))];
    if (selects) listing.select(rows.slice(Math.min(from, to), Math.max(from, to) + 1));
    listing.cursor = to;
    grid.reveal(to);
    refresh();
    return to !== from;
  }

  function toggle() {
    const row = rows[listing.cursor];
    if (row) listing.select([row], !selected.has(row.key));
    refresh();
  }

  function selectNothing() {
    selected.clear();
    refresh();
  }

  async function selectAll() {
    await listing.selectAll();
    if (selected.size >= mostSelected) notify(`The first ${number(mostSelected)} are selected.`);
    grid.layOut();
    refresh();
  }

  /** @param {number | undefined} group */
  async function selectGroup(group) {
    if (!group) return notify("This image is in no group.");
    await listing.selectGroup(group);
    grid.element.focus({ preventScroll: true });
    refresh();
  }

  /** @param {string[]} keys */
  function undone(keys) {
    const changed = new Set(keys);
    const index = rows.findIndex((row) => changed.has(row.key));
    if (index >= 0) moveTo(index);
  }

  function enlarge() {
    if (rows.length === 0) return;
    grid.element.focus({ preventScroll: true });
    openViewer(review, {
      current: () => rows[listing.cursor],
      move: (step) => moveTo(listing.cursor + step),
      position: () => `${number(listing.cursor + 1)} of ${total}`,
      undone,
    });
  }

  function decided() {
    let next = listing.cursor + (selected.size > 0 ? 0 : 1);
    while (selected.has(rows[next]?.key)) ++next;
    selected.clear();
    moveTo(next);
  }

  /** @param {number} index @param {number} width */
  function cardAt(index, width) {
    const element = card(review, rows[index], query.list ?? "", width);
    element.id = `card-${index}`;
    element.onclick = (event) => {
      const isTick = /** @type {Element} */ (event.target).matches(".tick");
      moveTo(index, event.shiftKey);
      if (!event.shiftKey) (isTick || event.ctrlKey || event.metaKey || selected.size > 0 ? toggle : enlarge)();
    };
    dress(element, index);
    return element;
  }

  const groupHeading = (/** @type {number} */ index) =>
    make(
      "div.group-heading",
      {},
      make("h2", {}, `Group ${rows[index].group}`),
      button(["Select the group", keyCaps("G")], () => selectGroup(rows[index].group), { tabIndex: -1 }),
    );
  const parts = { rows, card: cardAt, nearEnd: readMore, ...(query.list === "rare-group" && { groupHeading }) };
  const grid = new Grid(parts, signal);
  const actions = actionsOn(review, { inHand: listing.inHand, decided, undone });
  const stepping = (/** @type {() => number} */ to) => (/** @type {KeyboardEvent} */ event) => {
    grid.element.focus({ preventScroll: true });
    moveTo(to(), event.shiftKey);
  };
  const keys = {
    ...actions.keys,
    ArrowLeft: stepping(() => listing.cursor - 1),
    ArrowRight: stepping(() => listing.cursor + 1),
    ArrowUp: stepping(() => grid.vertically(listing.cursor, -1)),
    ArrowDown: stepping(() => grid.vertically(listing.cursor, 1)),
    PageUp: stepping(() => grid.vertically(listing.cursor, -3)),
    PageDown: stepping(() => grid.vertically(listing.cursor, 3)),
    Home: stepping(() => 0),
    Enter: enlarge,
    " ": toggle,
    Escape: selectNothing,
    g: () => selectGroup(rows[listing.cursor]?.group),
    "Control+a": selectAll,
  };
  bindKeys(document.body, keys, signal);
  review.desk.addEventListener("change", refresh, { signal });

  fill(holder, grid.element, tray);
  fill(count);
  readMore().then(async () => {
    const size = listing.isWhole ? rows.length : await review.source.count(query, signal);
    if (signal.aborted) return;
    total = number(size);
    fill(
      count,
      make("span.count", { role: "status" }, counted(size, "image")),
      size > 1 && button("Select all", selectAll),
    );
  });
  return holder;
}

/** @param {Review} review @param {Route} route @param {AbortSignal} signal @returns {Child} */
export function listPage(review, { list = "" }, signal) {
  const { title, about } = lists.get(list) ?? { title: list, about: "" };
  const { sampling } = review.source.model;
  const count = make("div.row");
  const holder = make("div");
  let showing = new AbortController();
  const show = () => {
    if (signal.aborted) return;
    showing.abort();
    showing = new AbortController();
    fill(holder, results(review, count, AbortSignal.any([signal, showing.signal])));
  };
  const leave = () => {
    show();
    holder.querySelector("div.grid")?.closest("div")?.focus();
  };
  const { element, search } = filters(review.source.model, show, leave);
  bindKeys(document.body, { "/": () => search.focus() }, signal);
  show();
  return [
    heading([list && make(`span.dot.${tint(list)}`), title], about, count),
    sampling && make("p.quiet.sampled", {}, sampling),
    element,
    holder,
  ];
}
