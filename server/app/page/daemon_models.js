// The page of a project's models, with their versions and aliases.

import { author, call, listAll, pathOf } from "./daemon_api.js";
import { button, chooser, commands, fill, heading, make, nothing, openDialog, paged } from "./elements.js";
import { tint } from "./lists.js";
import { notify } from "./notices.js";
import { currentRoute, go, linkTo } from "./routes.js";
import { counted, lastPart, moment, number, readable } from "./words.js";

export const projectName = () => `projects/${currentRoute().project}`;

/** @returns {Promise<string[]>} */
export const projectNames = async () => ((await call("projects")).projects ?? []).map(lastPart);

/** Nothing, unless there is another to choose. @param {string} page */
export async function projectChooser(page) {
  const { project = "" } = currentRoute();
  const options = [...new Set([project, ...(await projectNames())])].sort().map((name) => [name, readable(name)]);
  return options.length > 1 && chooser("Project", options, project, (name) => go({ page, project: name, model: "" }));
}

/** @param {Message} change An AliasChange. */
function wordsOf({ alias, action, oldVersion, newVersion }) {
  if (action === "delete") return `${alias} was deleted`;
  const how = action === "roll-back" ? "was rolled back" : oldVersion ? "moved" : "was set";
  return `${alias} ${how}${oldVersion ? ` from version ${oldVersion}` : ""} to version ${newVersion}`;
}

/** Where a rollback would lead. @param {Message[]} changes Of one alias, oldest first. */
function versionBefore(changes) {
  const left = [];
  for (const { action, oldVersion } of changes) {
    if (!oldVersion) left.length = 0;
    else if (action === "set") left.push(oldVersion);
    else left.pop();
  }
  return left.at(-1);
}

/**
 * An alias may be serving production, so each change is asked about first.
 * @param {{title: string, about: string, field?: HTMLInputElement}} question
 * @param {string} path
 * @param {() => Promise<void>} changed
 */
function confirmChange({ title, about, field }, path, changed) {
  const trouble = make("p.trouble", { role: "alert" });
  const answers = [
    button("Cancel", () => dialog.close()),
    make("button.primary", { type: "submit" }, field ? "Set the alias" : "Roll back"),
  ];
  const form = make("form.stack", {}, make("h2", {}, title), make("p.quiet", {}, about), field, trouble);
  form.append(make("div.row", {}, answers));
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      const { change } = await call(path, { body: { alias: field?.value, author: author() } });
      dialog.close();
      notify(`${wordsOf(change)}.`);
      await changed();
    } catch (error) {
      trouble.textContent = readable(/** @type {Error} */ (error).message);
    }
  };
  const dialog = openDialog("", title, form);
}

/** @param {Message} model @param {() => Promise<void>} changed */
function versionLine(model, changed) {
  const name = lastPart(model.name);
  const stem = model.name.split("@")[0];
  const setAlias = () => {
    const field = make("input", { ariaLabel: "Alias", placeholder: "prod", required: true });
    const about = "Callers that name the alias get this version from their next call on.";
    confirmChange(
      { title: `Point an alias at ${readable(name)}`, about, field },
      `${pathOf(model.name)}:setAlias`,
      changed,
    );
  };
  const rollBack = (/** @type {string} */ alias) => {
    const path = pathOf(`${stem}@${alias}`);
    const act = async () => {
      const version = versionBefore(await listAll(`${path}/aliasChanges`, "changes"));
      if (!version) return notify(`${alias} has no move to take back.`);
      const question = { title: `Roll ${alias} back?`, about: `Its callers will get version ${version} again.` };
      confirmChange(question, `${path}:rollBackAlias`, changed);
    };
    return button(`Roll ${alias} back`, act);
  };
  /** @type {string[]} */
  const aliases = model.aliases ?? [];
  const finding = (/** @type {Message} */ { finding, imageCount }) =>
    make(`span.chip.${tint(finding)}`, {}, `${number(Number(imageCount))} ${finding}`);
  const about = `${counted(Number(model.imageCount), "image")} of ${readable(lastPart(model.dataset))}`;
  const { encoder, details, falseAlarm, useDecisions } = model.options ?? {};
  const facts = [
    about,
    encoder,
    details && "details",
    falseAlarm && `false alarms ${falseAlarm}`,
    useDecisions && "with decisions",
  ];
  return make(
    "div.version",
    {},
    make(
      "div",
      {},
      make(
        "h3.row",
        {},
        make("a", { href: linkTo({ model: name }) }, readable(name)),
        aliases.map((alias) => make("span.chip.alias", {}, alias)),
      ),
      make("p.quiet", {}, [...facts, moment(model.createTime)].filter(Boolean).join(" · ")),
    ),
    model.damage && make("p.trouble", {}, readable(model.damage)),
    make("div.row", {}, model.findings?.map(finding)),
    make("div.row", {}, aliases.map(rollBack), button("Set an alias", setAlias)),
  );
}

/** @param {string} stem A model's name with no version. */
function history(stem) {
  const list = make("ol.log");
  const line = (/** @type {Message} */ change) =>
    make(
      "li",
      {},
      make("span.quiet", {}, moment(change.time)),
      `${wordsOf(change)}${change.author ? ` by ${readable(change.author)}` : ""}.`,
    );
  const ontoggle = async () => {
    const changes = await listAll(`${pathOf(stem)}/aliasChanges`, "changes");
    fill(list, changes.length > 0 ? changes.reverse().map(line) : make("li", {}, "No alias has been set."));
  };
  return make("details", { ontoggle }, make("summary", {}, "History of aliases"), list);
}

/** @returns {Promise<Child>} */
export async function modelsPage() {
  const holder = make("div");
  async function show() {
    const models = await listAll(pathOf(`${projectName()}/models`), "models");
    const families = [...Map.groupBy(models.reverse(), (model) => model.name.split("@")[0])];
    const family = (/** @type {[string, Message[]]} */ [stem, versions]) =>
      make(
        "section.panel.stack",
        {},
        paged(make("div.lines"), versions, (model) => versionLine(model, show), 20),
        history(stem),
      );
    const jobs = make("a", { href: linkTo({ page: "jobs" }) }, "See whether one is being trained");
    const none = nothing("This project has no model yet", [commands("hackctl rank photos --out results"), jobs]);
    fill(holder, families.length > 0 ? paged(make("div.stack"), families, family) : none);
  }
  const [projects] = await Promise.all([projectChooser("models"), show()]);
  return [heading("Models", "An alias names one version, and callers of MODEL@ALIAS follow it.", projects), holder];
}
