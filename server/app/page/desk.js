// The decisions on one model's images: making them, undoing them, and hearing of other people's.

const mostAtOnce = 2000; // that Decide reports the changes of
const mostHeard = 20_000; // in one catching up; any more show when their list is next opened

/** It sends "change" when decisions or the progress have changed. */
export class Desk extends EventTarget {
  /** @type {Map<string, Decision>} Those that were made since the page was opened, by key. */
  #known = new Map();
  /** @type {Change[][]} */
  #steps = [];
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();
  #source;

  /** @param {Source} source @param {Progress} progress */
  constructor(source, progress) {
    super();
    this.#source = source;
    this.progress = progress;
  }

  /** @param {Row} row @returns {Decision | undefined} */
  on(row) {
    const known = this.#known.get(row.key);
    const latest = known && known.revision >= (row.decision?.revision ?? 0) ? known : row.decision;
    return latest?.verdict ? latest : undefined;
  }

  /** @param {Promise<NewDecision[]>} decisions */
  decide(decisions) {
    return this.#inTurn(async () => {
      /** @type {Change[]} */
      const step = [];
      try {
        await this.#record(await decisions, step);
      } finally {
        if (step.length > 0) this.#steps.push(step);
      }
    });
  }

  /** Takes back this page's last step. It spares the images on which somebody has decided since. */
  undo() {
    return this.#inTurn(async () => {
      const step = this.#steps.at(-1);
      if (!step) return undefined;
      const reversed = step.map(({ key, before, after }) => ({
        key,
        verdict: before?.verdict ?? "",
        newClass: before?.newClass ?? "",
        ifRevision: after.verdict ? after.revision : 0,
      }));
      /** @type {Change[]} */
      const undone = [];
      await this.#record(reversed, undone);
      this.#steps.pop();
      this.#carryOver(step, undone);
      return { keys: undone.map(({ key }) => key), spared: step.length - undone.length };
    });
  }

  async catchUp() {
    const progress = await this.#source.progress();
    if (progress.revision <= this.progress.revision) return;
    let count = 0;
    for await (const { key, decision } of this.#source.decisions(this.progress.revision)) {
      this.#learn(key, decision);
      if (++count === mostHeard) break;
    }
    if (progress.revision > this.progress.revision) this.progress = progress;
    this.dispatchEvent(new Event("change"));
  }

  /** Keys may come faster than answers, and must take effect in order. @template T @param {() => Promise<T>} work */
  #inTurn(work) {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  /** @param {NewDecision[]} decisions @param {Change[]} changes Gains those that were made, if a later part fails too. */
  async #record(decisions, changes) {
    for (let first = 0; first < decisions.length; first += mostAtOnce) {
      for (const change of await this.#source.decide(decisions.slice(first, first + mostAtOnce))) {
        changes.push(change);
        this.#learn(change.key, change.after);
      }
      this.dispatchEvent(new Event("change"));
    }
    this.catchUp();
  }

  /** A decision that an undo restores has a new revision, by which the step that made it must know it. @param {Change[]} step @param {Change[]} undone */
  #carryOver(step, undone) {
    const old = new Map(step.map(({ key, before }) => [key, before?.revision]));
    const restored = new Map(undone.map(({ key, after }) => [key, after]));
    for (const change of this.#steps.flat()) {
      if (change.after.revision === old.get(change.key)) change.after = restored.get(change.key) ?? change.after;
    }
  }

  /** @param {string} key @param {Decision} decision */
  #learn(key, decision) {
    if (decision.revision >= (this.#known.get(key)?.revision ?? 0)) this.#known.set(key, decision);
  }
}
