// Starts the review app from the compressed copy of its files that a report holds.

(async () => {
  const packed = atob(document.getElementById("app")?.textContent ?? "");
  const stream = new Blob([Uint8Array.from(packed, (letter) => letter.charCodeAt(0))]).stream();
  /** @type {{style: string, modules: Record<string, string>}} */
  const { style, modules } = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
  // Modules in one file can import each other only by addresses that hold their text.
  const imports = Object.entries(modules).map(([name, text]) => [
    name,
    `data:text/javascript;charset=utf-8,${encodeURIComponent(text.replaceAll('from "./', 'from "'))}`,
  ]);
  /** @param {string} tag @param {object} properties */
  const add = (tag, properties) => document.head.append(Object.assign(document.createElement(tag), properties));
  add("style", { textContent: style });
  add("script", { type: "importmap", textContent: JSON.stringify({ imports: Object.fromEntries(imports) }) });
  add("script", { type: "module", textContent: 'import "report_main.js";' });
})();
