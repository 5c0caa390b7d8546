// A report's decisions, which the browser keeps.

/** @typedef {{revision: number, decisions: Record<string, Decision>}} Saved By the key of each image. */

export class SavedDecisions {
  #name;

  /** @param {string} identity Tells this model from those of other reports, which may share the browser's storage. @param {string} dataset Its name, with no version. */
  constructor(identity, dataset) {
    this.#name = `HACK decisions ${identity}`;
    // Ranking again writes over the file, and what was decided in the old one must not go with it.
    const place = `HACK report ${dataset} ${location.pathname}`;
    const earlier = localStorage.getItem(localStorage.getItem(place) ?? this.#name);
    try {
      if (earlier && !localStorage.getItem(this.#name)) localStorage.setItem(this.#name, earlier);
      localStorage.setItem(place, this.#name);
    } catch {
      // The storage is full, which the first decision will say.
    }
  }

  /** It is read each time, since the report may be open in two tabs. @returns {Saved} */
  read() {
    return JSON.parse(localStorage.getItem(this.#name) ?? '{"revision": 0, "decisions": {}}');
  }

  /** @param {NewDecision[]} wanted @returns {Change[]} */
  record(wanted) {
    const saved = this.read();
    const time = new Date().toISOString();
    const changes = wanted.flatMap(({ key, verdict, newClass, ifRevision }) => {
      const before = saved.decisions[key]?.verdict ? saved.decisions[key] : undefined;
      if (ifRevision !== undefined && ifRevision !== (before?.revision ?? 0)) return [];
      saved.decisions[key] = { verdict, newClass, author: "", time, revision: ++saved.revision };
      return { key, before, after: saved.decisions[key] };
    });
    try {
      localStorage.setItem(this.#name, JSON.stringify(saved));
    } catch {
      throw new Error("The browser has no room for more decisions. Download those so far, and go on with hackctl ui.");
    }
    return changes;
  }
}
