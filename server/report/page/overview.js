// The first page: totals, each class's or kind's two ends, the skipped files and the options.

import { images, linkTo, readable, report, sectors, total } from "data";
import { counted, facts, make, number, paged, picture } from "elements";
import { lists } from "lists";

const eachEnd = 8;
const unlabelled = sectors.length > 0;

function figures() {
  const figure = (count, label, href) =>
    make(
      href ? "a.card" : "div.card",
      href ? { href } : {},
      make("strong", {}, number(count)),
      make("span.quiet", {}, label),
    );
  return make(
    "div.figures",
    {},
    figure(total("count"), report.embeddings ? "Embeddings" : "Images"),
    unlabelled ? figure(sectors.length, "Kinds") : figure(report.classes.length, "Classes"),
    [...lists].map(([name, list]) => figure(list.count, list.title, `#${name}`)),
    figure(report.skippedCount, "Skipped files"),
  );
}

function samplingNote() {
  const pictures = images.filter((image) => image.picture).length;
  if (images.length === total("count") && (report.embeddings || pictures === images.length)) return null;
  const bare = report.embeddings ? 0 : images.length - pictures;
  return make(
    "p.card",
    { id: "sampled" },
    `To keep this file small, it holds ${number(images.length)} of the ${number(total("count"))} images: both ends `,
    `of each ${unlabelled ? "kind" : "class"}, then the flagged ones, then a random sample of the middle. `,
    bare > 0 && `There was no room for the pictures of ${number(bare)} of those. `,
    "Counts and histograms cover all of them. For more, run hackctl report with --class or --max-size.",
  );
}

function end(label, members) {
  // Copies share a rank.
  const distinct = members.filter((image, index) => image.rank !== members[index - 1]?.rank).slice(0, eachEnd);
  const links = distinct.map((image) => make("a", { href: linkTo(image), tabIndex: -1 }, picture(image)));
  return make("div", {}, make("p.quiet", {}, label), make("div.ends", {}, links));
}

function classCard(group, href = `#disk/${group.index}`) {
  const flags = [
    group.outliers && counted(group.outliers, "outlier"),
    ...(report.namesFindings
      ? [...lists.values()].map(
          ({ finding }) => group.findings?.[finding] && `${finding} (${number(group.findings[finding])})`,
        )
      : [
          group.suggestions && counted(group.suggestions, "relabel"),
          group.duplicates && counted(group.duplicates, "duplicate"),
        ]),
  ];
  const half = Math.ceil(group.images.length / 2);
  return make(
    "section.card.class",
    {},
    make(
      "div",
      {},
      make("h3", {}, make("a", { href }, readable(group.name))),
      make("p.quiet", {}, counted(group.count, "image")),
      make("p.quiet.flag", {}, flags.filter(Boolean).join(", ")),
    ),
    end("Most typical", group.images.slice(0, half)),
    end("Least typical", group.images.slice(half).reverse()),
  );
}

function classList() {
  const holder = make("div");
  const show = (text) => {
    const groups = report.classes.filter((group) => group.name.toLowerCase().includes(text.toLowerCase()));
    holder.replaceChildren(paged(make("div.stack"), groups, 50, (group) => classCard(group)));
  };
  show("");
  const label = "Find a class";
  const oninput = (event) => show(event.target.value);
  return [
    report.classes.length > 20 && make("input", { type: "search", placeholder: label, ariaLabel: label, oninput }),
    holder,
  ];
}

function kindList() {
  const card = (sector) => {
    const members = images.filter((image) => image.kind === sector.kind);
    return classCard({ ...sector, name: `Kind ${sector.kind}`, images: members }, linkTo(members[0]));
  };
  return [
    make("p.quiet", {}, "Found without labels. Each has a sector of the disk, and an image is judged within its own."),
    paged(make("div.stack"), sectors, 50, card),
  ];
}

function skippedFiles() {
  if (report.skippedCount === 0) return [];
  const row = ([path, reason]) => [make("dt", {}, readable(path)), make("dd", {}, readable(reason))];
  return [
    make("h2", {}, "Skipped files"),
    report.skipped.length < report.skippedCount &&
      make("p.quiet", {}, `The first ${number(report.skipped.length)}; hackctl model show lists all of them.`),
    paged(make("dl.facts.card"), report.skipped, 50, row),
  ];
}

export const overview = () => [
  figures(),
  samplingNote(),
  make("h2", {}, unlabelled ? "Kinds" : "Classes"),
  ...(unlabelled ? kindList() : classList()),
  ...skippedFiles(),
  make("h2", {}, "Options"),
  make("div.card", {}, facts(report.options.map(([name, value]) => [name, readable(value)]))),
];
