// Calls to the daemon that served the page. The token goes in a header, so no other page can make the browser send it.

import { button, make, openDialog } from "./elements.js";

/** @type {Promise<void> | undefined} */
let signingIn;

// One that was typed lasts as long as the tab. One that a ticket bought ends with the daemon, and serves every tab.
const token = () => sessionStorage.getItem("token") ?? localStorage.getItem("session");

/** The name that decisions go under, on a daemon that asks for no tokens. */
export const author = () => localStorage.getItem("author") ?? "";

/** @returns {Promise<void>} */
function askForToken() {
  const field = make("input", { type: "password", ariaLabel: "Token", placeholder: "Token", required: true });
  field.autocomplete = "current-password";
  const form = make(
    "form.stack",
    { method: "dialog" },
    make("h2", {}, "Sign in"),
    make("p", {}, "Run ", make("code", {}, "hackctl ui"), ", which opens this page signed in, or paste your token."),
    token() && make("p.trouble", {}, "The daemon does not know the token that this page had."),
    make("input", { autocomplete: "username", value: location.host, hidden: true }), // for password managers
    field,
    button("Sign in", () => {}, { type: "submit", className: "primary" }),
  );
  return new Promise((resolve) => {
    openDialog("", "Sign in", form).onclose = () => {
      if (field.value) sessionStorage.setItem("token", field.value.trim().replace(/[^!-~]/g, ""));
      signingIn = undefined;
      resolve();
    };
  });
}

/**
 * A GET, or with a body a POST. It throws the daemon's own words.
 * @param {string} path After v1/.
 * @param {{query?: Message, body?: Message, signal?: AbortSignal}} options
 * @returns {Promise<Message>}
 */
export async function call(path, options = {}) {
  const { query = {}, body, signal } = options;
  const fields = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value === undefined || value === "" ? [] : [[name, `${value}`]])),
  );
  await signingIn;
  const sent = token();
  const response = await fetch(`v1/${path}?${new URLSearchParams(fields)}`, {
    method: body ? "POST" : "GET",
    headers: { ...(sent && { authorization: `Bearer ${sent}` }), ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Error("The daemon does not answer. If it has stopped, run hackctl ui again.");
  });
  if (response.status === 401 && path !== "sessions") {
    if (sent === token()) signingIn ??= askForToken();
    return call(path, options);
  }
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error?.message ?? `The daemon answered ${response.status} ${response.statusText}.`);
}

/** The items of every page of a listing. @param {string} path @param {string} field @param {Message} query */
export async function* listing(path, field, query = {}) {
  let pageToken;
  do {
    /** @type {Message} */
    const page = await call(path, { query: { ...query, pageSize: 10_000, pageToken } });
    yield* /** @type {Message[]} */ (page[field] ?? []);
    pageToken = page.nextPageToken;
  } while (pageToken);
}

/** @param {string} path @param {string} field */
export const listAll = (path, field) => Array.fromAsync(listing(path, field));

/** @param {string} name A resource's, such as projects/shop/models/photos@2. */
export const pathOf = (name) => name.split("/").map(encodeURIComponent).join("/");

/** A ticket that was used before, as on a reload, leaves the token that it bought then. @param {string} ticket */
export async function redeem(ticket) {
  const session = await call("sessions", { body: { ticket } }).catch(() => undefined);
  if (!session) return;
  localStorage.setItem("session", session.token);
  sessionStorage.removeItem("token");
}
