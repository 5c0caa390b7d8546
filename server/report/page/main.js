// Shows the page that the address names: #overview, #disk/CLASS/RANK, or a list such as #outliers.

import { readable, report } from "data";
import { diskPage } from "disk";
import { make, number } from "elements";
import { lists } from "lists";
import { overview } from "overview";
import { reviewPage } from "review";

let group = report.classes[0]; // whose disk was last shown

const pages = new Map([
  ["overview", { title: "Overview", build: overview }],
  ["disk", { title: "Disk", build: (rank) => diskPage(group, rank) }],
]);
for (const [name, list] of lists) {
  pages.set(name, { title: `${list.title} (${number(list.count)})`, build: () => reviewPage(list) });
}

const tabs = [...pages].map(([name, { title }]) => make("a", { href: `#${name}` }, title));

function show() {
  const [wanted, index, rank] = location.hash.slice(1).split("/");
  const name = pages.has(wanted) ? wanted : "overview";
  group = report.classes[Number(index)] ?? group;
  for (const tab of tabs) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  const main = document.getElementById("page");
  const focused = main.contains(document.activeElement) && document.activeElement;
  main.replaceChildren(...pages.get(name).build(Number(rank)).filter(Boolean));
  if (focused) (document.getElementById(focused.id) ?? main).focus();
  scrollTo(0, 0);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => document.querySelector("canvas")?.dispatchEvent(new Event("repaint"));
document.getElementById("theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
  style.colorScheme = dark ? "light" : "dark";
  prefersDark.onchange();
};

document.getElementById("title").textContent = readable(report.model);
document.title = `${readable(report.model)} · HACK`;
document.getElementById("tabs").append(...tabs);
addEventListener("hashchange", show);
show();
