// The page of a project's jobs, which follows them as they run.

import { call, listAll, pathOf } from "./daemon_api.js";
import { projectChooser, projectName } from "./daemon_models.js";
import { wordOf } from "./daemon_source.js";
import { button, fill, heading, make, meter, nothing } from "./elements.js";
import { linkTo } from "./routes.js";
import { lastPart, moment, readable } from "./words.js";

const mostShown = 100;
const pollMilliseconds = 1500;

/** A job's card, and the function that brings it up to date and leaves its controls in place. @param {string} name */
function jobCard(name) {
  const path = pathOf(name);
  const summary = make("div.stack");
  const log = make("ol.log");
  const entry = (/** @type {Message} */ { time, message }) =>
    make("li", {}, make("span.quiet", {}, new Date(time).toLocaleTimeString()), readable(message ?? ""));
  const showLog = async () => details.open && fill(log, (await listAll(`${path}/logs`, "entries")).map(entry));
  /** @type {HTMLDetailsElement} */
  const details = make("details", { ontoggle: showLog }, make("summary", {}, "Log"), log);
  const ask = () => confirm(`Cancel job ${lastPart(name)}?`) && call(`${path}:cancel`, { body: {} });
  const cancel = button("Cancel", ask);
  let shown = "";

  /** @param {Message} job */
  function update(job) {
    if (shown === JSON.stringify(job)) return;
    shown = JSON.stringify(job);
    const state = wordOf(job.state);
    const model = lastPart(job.model);
    const { stage, fraction = 0, waiting } = job.progress ?? {};
    const title = state === "succeeded" ? make("a", { href: linkTo({ model }) }, readable(model)) : readable(model);
    const about = `Job ${lastPart(name)} · from ${readable(lastPart(job.dataset))} · ${moment(job.createTime)}`;
    fill(
      summary,
      make("div", {}, make("h3.row", {}, title, make(`span.chip.${state}`, {}, state)), make("p.quiet", {}, about)),
      state === "running" && [
        meter(fraction, "This stage"),
        make(
          "p.quiet",
          {},
          `${stage ?? "starting"}: ${Math.floor(100 * fraction)}%`,
          waiting && `. ${readable(waiting)}`,
        ),
      ],
      job.error && make("p.trouble", {}, readable(job.error)),
    );
    cancel.hidden = Boolean(job.endTime);
    showLog();
  }
  return { element: make("section.panel.job", {}, summary, cancel, details), update };
}

/** @param {AbortSignal} signal @returns {Promise<Child>} */
export async function jobsPage(signal) {
  const path = pathOf(`${projectName()}/jobs`);
  const none = nothing("This project has no job yet");
  const holder = make("div.stack", {}, none);
  /** @type {Map<string, ReturnType<typeof jobCard>>} */
  const cards = new Map();
  async function show() {
    const jobs = await listAll(path, "jobs");
    for (const job of jobs.filter(
      (each, index) => !each.endTime || index >= jobs.length - mostShown || cards.has(each.name),
    )) {
      const card = cards.get(job.name) ?? jobCard(job.name);
      if (!cards.has(job.name)) holder.prepend(card.element);
      cards.set(job.name, card);
      card.update(job);
      none.remove();
    }
  }
  const poll = () => signal.aborted || show().finally(() => setTimeout(poll, pollMilliseconds));
  const [projects, status] = await Promise.all([projectChooser("jobs"), call("status"), show()]);
  setTimeout(poll, pollMilliseconds);
  return [heading("Jobs", `The latest come first. This daemon trains on ${status.device}.`, projects), holder];
}
