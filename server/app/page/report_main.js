// Starts a report: the review app on the data within its own file.

import { Desk } from "./desk.js";
import { Pictures } from "./pictures.js";
import { reportSource as source } from "./report_source.js";
import { reviewPage, startShell } from "./shell.js";

const review = { source, desk: new Desk(source, await source.progress()), pictures: new Pictures(source) };

addEventListener("storage", () => review.desk.catchUp());
startShell({ open: async () => review, page: (_, route, signal) => reviewPage(review, route, signal) });
