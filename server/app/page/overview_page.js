// The first page: how far the review is, the worst of each list, and each class's two ends.

import { DiskView } from "./disk_view.js";
import { facts, fill, make, meter, paged, whenSeen } from "./elements.js";
import { lists, tint } from "./lists.js";
import { linkTo, onDisk } from "./routes.js";
import { counted, number, readable } from "./words.js";

const eachEnd = 6;

/** @param {Review} review @param {AbortSignal} signal */
function hero(review, signal) {
  const { model } = review.source;
  const { lists: counts } = review.desk.progress;
  const list = counts.has("any") ? "any" : "outlier";
  const { count = 0, decided = 0 } = counts.get(list) ?? {};
  const first = [...lists.keys()].find((name) => (counts.get(name)?.decided ?? 0) < (counts.get(name)?.count ?? 0));
  const largest = model.classes.reduce((a, b) => (b.count > a.count ? b : a));
  const canvas = make("canvas");
  new DiskView(canvas, review, largest, signal).load(600);
  const href = linkTo({ page: "disk", class: largest.name });
  const sorts = model.kindCount ? counted(model.kindCount, "kind") : counted(model.classes.length, "class", "classes");
  const whole = counted(model.imageCount, model.hasPictures ? "image" : "embedding");
  const next =
    count > decided
      ? make(
          "a.button.primary",
          { href: linkTo({ page: "list", list: first }) },
          decided ? "Go on" : "Start the review",
        )
      : count > 0 && make("a.button.primary", { href: linkTo({ page: "decisions" }) }, "Make the cleaned set");
  return make(
    "section.hero",
    {},
    make(
      "div.stack",
      {},
      make("p.quiet", {}, `${readable(model.name)} · ${whole} in ${sorts}`),
      make(
        "h1",
        {},
        count > 0 ? `${counted(count, "image is", "images are")} worth a look` : "Nothing was found amiss",
      ),
      count > 0 && [meter(decided / count, "Decided"), make("p.quiet", {}, `${number(decided)} decided`)],
      make("div.row", {}, next, make("a.button", { href }, "Explore the disk")),
    ),
    make("a.preview", { href, tabIndex: -1, ariaHidden: "true" }, canvas),
  );
}

/** @param {Review} review @param {string} list @param {{count: number, decided: number}} progress */
function listCard({ source, pictures }, list, { count, decided }) {
  const worst = make("div.worst", { ariaBusy: "true" });
  source.browse({ list, decision: decided < count ? "undecided" : "" }, 4).then(({ rows }) => {
    fill(
      worst,
      rows.map((row) => pictures.show(row)),
    );
    worst.ariaBusy = null;
  });
  const left = decided === 0 ? number(count) : decided < count ? `${number(count - decided)} left` : "All decided";
  return make(
    `a.panel.list-card.${tint(list)}`,
    { href: linkTo({ page: "list", list }) },
    make("h3", {}, make("span.dot"), lists.get(list)?.title ?? list, make("span.count", {}, left)),
    worst,
    meter(decided / count, "Decided"),
  );
}

/** A class, or a kind. @param {Review} review @param {{title: string, about: Child, query: Query, route: Route}} part */
function endsCard({ source, pictures }, { title, about, query, route }) {
  const end = (/** @type {string} */ words, /** @type {boolean} */ typicalFirst) => {
    const holder = make("div.end");
    const tile = (/** @type {Row} */ row) => make("a", { href: linkTo(onDisk(row)), tabIndex: -1 }, pictures.show(row));
    whenSeen(holder, async () => {
      const { rows } = await source.browse({ ...query, typicalFirst }, 2 * eachEnd);
      const distinct = rows.filter((row) => !row.duplicateOf);
      fill(holder, distinct.slice(0, eachEnd).map(tile));
    });
    return make("div", {}, make("p.quiet", {}, words), holder);
  };
  const name = make("div", {}, make("h3", {}, make("a", { href: linkTo(route) }, title)), make("p.quiet", {}, about));
  return make("section.ends", {}, name, end("Most typical", true), end("Least typical", false));
}

/** @param {Review} review @param {Query} query */
function countOf({ source }, query) {
  const holder = make("span");
  whenSeen(holder, async () => fill(holder, counted(await source.count(query), "image")));
  return holder;
}

/** @param {Review} review */
function classList(review) {
  const { classes, kindCount } = review.source.model;
  const kinds = Array.from({ length: kindCount }, (_, place) => ({
    title: `Kind ${place + 1}`,
    about: countOf(review, { kind: place + 1 }),
    query: { kind: place + 1 },
    route: { page: "list", kind: `${place + 1}`, order: "typical" },
  }));
  const named = classes.map(({ name, count, findings }) => ({
    title: readable(name),
    about: [counted(count, "image"), ...Object.entries(findings).map(([word, many]) => `${number(many)} ${word}`)].join(
      ", ",
    ),
    query: { className: name },
    route: { page: "disk", class: name },
  }));
  const parts = kindCount > 0 ? kinds : named;
  const holder = make("div");
  const search = make("input", { type: "search", placeholder: "Find a class", ariaLabel: "Find a class" });
  const show = () => {
    const found = parts.filter(({ title }) => title.toLowerCase().includes(search.value.toLowerCase()));
    fill(
      holder,
      paged(make("div.panel.lines"), found, (part) => endsCard(review, part)),
    );
  };
  search.oninput = show;
  show();
  return [make("h2", {}, kindCount > 0 ? "Kinds" : "Classes"), parts.length > 20 && search, holder];
}

/** @param {Source} source */
function skippedFiles(source) {
  const { skippedCount } = source.model;
  if (skippedCount === 0) return undefined;
  const holder = make("div.panel.stack");
  source.skips().then((skips) => {
    const row = (/** @type {string[]} */ [path, reason]) => [
      make("dt", {}, readable(path)),
      make("dd", {}, readable(reason)),
    ];
    const more = `These are the first ${number(skips.length)}. The command hackctl model show lists them all.`;
    fill(holder, paged(make("dl.facts"), skips, row), skips.length < skippedCount && make("p.quiet", {}, more));
  });
  return [make("h2", {}, counted(skippedCount, "skipped file")), holder];
}

/** @param {Review} review @param {Route} _route @param {AbortSignal} signal @returns {Child} */
export function overviewPage(review, _route, signal) {
  const { model } = review.source;
  const cards = [...lists.keys()].map((list) => {
    const progress = review.desk.progress.lists.get(list);
    return progress && list !== "any" && listCard(review, list, progress);
  });
  return [
    hero(review, signal),
    model.sampling && make("p.panel.sampled", {}, model.sampling),
    make("div.list-cards", {}, cards),
    classList(review),
    skippedFiles(review.source),
    make("h2", {}, "Options"),
    make("div.panel", {}, facts(model.options.map(([name, value]) => [name, readable(value)]))),
  ];
}
