// The line at the foot of the screen that says what has just happened.

import { fill, make } from "./elements.js";

// As a popover it can lie above a modal dialog.
const line = make("div.notice", { role: "status", popover: "manual" });
let timer = 0;

/** @param {Child} content */
export function notify(content, isTrouble = false) {
  // Outside an open modal dialog it could not be clicked.
  (document.querySelector("dialog.viewer[open]") ?? document.body).append(line);
  fill(line, content);
  line.classList.toggle("trouble", isTrouble);
  line.showPopover();
  clearTimeout(timer);
  timer = setTimeout(() => line.remove(), isTrouble ? 12_000 : 4000);
}

/** Shows every failure that nothing else has handled. A request that the page gave up is none. */
export function reportFailures() {
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof TypeError) return notify(`The page has a fault: ${event.reason.message}`, true);
    event.preventDefault();
    if (event.reason?.name !== "AbortError") notify(event.reason?.message ?? "Something went wrong.", true);
  });
}
