// A file that is dropped on the page is scored, and shown where it lands.

import { button, make } from "./elements.js";
import { icon } from "./icons.js";
import { notify } from "./notices.js";
import { go, onDisk } from "./routes.js";

/** Returns a button that does the same. @param {() => Review | undefined} current */
export function takeDroppedFiles(current) {
  /** @param {FileList | null | undefined} files */
  async function judge(files) {
    const [file, another] = files ?? [];
    const source = current()?.source;
    if (!file) return;
    if (!source?.judge) return notify("There is no model to score it with.", true);
    notify(`Scoring ${file.name}${another ? ", the first of those files" : ""}…`);
    const { row } = await source.judge(file);
    notify(`${file.name} lands here.`);
    go(onDisk(row));
  }

  const { classList } = document.documentElement;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dropping");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    classList.remove("dropping");
    judge(event.dataTransfer?.files);
  });
  const picker = make("input", { type: "file", hidden: true });
  picker.onchange = () => {
    judge(picker.files);
    picker.value = "";
  };
  const words = "Try an image";
  return [picker, button([icon("upload"), make("span", {}, words)], () => picker.click(), { ariaLabel: words })];
}
