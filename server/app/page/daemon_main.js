// Starts the review app that the daemon serves.

import { listAll, pathOf, redeem } from "./daemon_api.js";
import { takeDroppedFiles } from "./daemon_drops.js";
import { jobsPage } from "./daemon_jobs.js";
import { modelsPage, projectName, projectNames } from "./daemon_models.js";
import { openModel } from "./daemon_source.js";
import { Desk } from "./desk.js";
import { icon } from "./icons.js";
import { Pictures } from "./pictures.js";
import { amendRoute, currentRoute } from "./routes.js";
import { navigationLink, reviewPage, startShell } from "./shell.js";
import { lastPart } from "./words.js";

const pollMilliseconds = 3000;

/** @type {Review | undefined} */
let review;
let reviewed = ""; // the full name of its model

/** What `hackctl ui` put in the address, which must not stay in the history. */
async function admit() {
  const { ticket, author } = currentRoute();
  amendRoute({ ticket: undefined, author: undefined });
  if (author) localStorage.setItem("author", author);
  if (ticket) await redeem(ticket);
}

/** With no model in the address it takes the newest, and puts that version there. */
async function open() {
  await admit();
  if (!currentRoute().project) {
    const projects = await projectNames();
    amendRoute({ project: projects.includes("default") ? "default" : (projects[0] ?? "default") });
  }
  const models = `${projectName()}/models`;
  const model = currentRoute().model ?? lastPart((await listAll(pathOf(models), "models")).at(-1)?.name ?? "");
  if (review && reviewed === `${models}/${model}`) return review;
  review = undefined;
  if (!model) return undefined;
  const route = location.hash;
  const source = await openModel(`${models}/${model}`).catch((error) => {
    amendRoute({ model: undefined }); // so that the links lead somewhere
    throw error;
  });
  const opened = { source, desk: new Desk(source, await source.progress()), pictures: new Pictures(source) };
  if (route !== location.hash) return opened;
  amendRoute({ model: source.model.name });
  reviewed = `${models}/${source.model.name}`;
  review = opened;
  return review;
}

/** Hears of other people's decisions. A daemon that is away shows at the next thing that the person does. */
async function poll() {
  if (!document.hidden) await review?.desk.catchUp().catch(() => {});
  setTimeout(poll, pollMilliseconds);
}

startShell({
  open,
  page(opened, route, signal) {
    if (route.page === "jobs") return jobsPage(signal);
    return route.page === "models" || !opened ? modelsPage() : reviewPage(opened, route, signal);
  },
  links: () => [
    navigationLink([icon("models"), "Models"], { page: "models" }),
    navigationLink([icon("jobs"), "Jobs"], { page: "jobs" }),
  ],
  tools: takeDroppedFiles(() => review),
});
setTimeout(poll, pollMilliseconds);
