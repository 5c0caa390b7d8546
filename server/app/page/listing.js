// The rows of one list, as far as they have been read, with the cursor and the selection.

const pageSize = 120;
export const mostSelected = 20_000;

export class Listing {
  /** @type {Row[]} */
  rows = [];
  /** @type {Map<string, Row>} */
  selected = new Map();
  cursor = 0;
  /** @type {string | undefined} Empty at the end. */
  #next;
  /** @type {Promise<boolean> | undefined} */
  #reading;
  #source;

  /** @param {Source} source @param {Query} query @param {AbortSignal} signal */
  constructor(source, query, signal) {
    this.#source = source;
    this.query = query;
    this.signal = signal;
  }

  get isWhole() {
    return this.#next === "";
  }

  /** The selection, or else the image at the cursor. */
  inHand = () => (this.selected.size > 0 ? [...this.selected.values()] : this.rows.slice(this.cursor, this.cursor + 1));

  /** Returns whether it read another page. After a failure it reads no more. @returns {Promise<boolean>} */
  async readMore(size = pageSize) {
    if (this.isWhole) return false;
    this.#reading ??= this.#source.browse(this.query, size, this.#next, this.signal).then(({ rows, next }) => {
      this.signal.throwIfAborted();
      this.rows.push(...rows);
      this.#next = next;
      this.#reading = undefined;
      return true;
    });
    return this.#reading;
  }

  /** @param {Row[]} rows */
  select(rows, on = true) {
    for (const row of rows) on ? this.selected.set(row.key, row) : this.selected.delete(row.key);
  }

  async selectAll() {
    while (this.rows.length < mostSelected && (await this.readMore(2000)));
    this.select(this.rows.slice(0, mostSelected));
  }

  /** Every member that passes the list's filter on decisions, whether the list shows it or not. @param {number} group */
  async selectGroup(group) {
    const members = new Listing(this.#source, { group, decision: this.query.decision }, this.signal);
    await members.selectAll();
    this.select(members.rows);
  }
}
