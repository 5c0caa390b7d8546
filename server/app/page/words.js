// Numbers and names as people read them.

// See proto/wire/text.h for how a byte that is not UTF-8 is written.
export const strayByte = /\uFFFD([0-9a-f]{2})/g;

/** @param {string} wire */
export const readable = (wire) => wire.replace(strayByte, "\\x$1");

/** @param {string} path */
export const lastPart = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** What an image is judged within. @param {Row} row */
export const homeOf = (row) => (row.kind ? `kind ${row.kind}` : readable(row.className));

/** @param {Pick<Decision, "verdict" | "newClass">} decision */
export const outcome = ({ verdict, newClass }) =>
  ({ keep: "Kept", drop: "Dropped", relabel: `Moved to ${readable(newClass)}`, "": "Undecided" })[verdict];

/** As one word for a shell. @param {string} name */
export const quoted = (name) => (/^[\w@.][\w@.-]*$/.test(name) ? name : `'${readable(name).replaceAll("'", "'\\''")}'`);
