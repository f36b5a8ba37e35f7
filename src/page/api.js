// Asking the server, again and again.

import { byId, make, setText } from "./dom.js";

const PATIENCE_MS = 5000;

/** The server has answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** The message, with the way out if there is one. */
  explained() {
    const signIn = [" ", make("a", { href: "login" }, "Sign in")];
    return [this.message, ...([401, 403].includes(this.status) ? signIn : [])];
  }
}

/** @param {boolean} isUp */
function showLink(isUp) {
  document.body.classList.toggle("offline", !isUp);
  setText(byId("link"), isUp ? "Live" : "No answer from the server. Trying again…");
}

/**
 * @param {string} path
 * @param {URLSearchParams | Record<string, string>} parameters
 * @returns {Promise<any>} A Refusal, or null if the server can't be reached.
 */
export async function ask(path, parameters = {}) {
  // Unlike the page's own address, its origin has no password, which fetch would refuse.
  const url = new URL(`api/${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const isJson = response.headers.get("content-type") === "application/json";
    const body = isJson ? await response.json() : { error: await response.text() };
    // A proxy's word that the server is down.
    const isUp = isJson || response.status < 500;
    showLink(isUp);
    return response.ok ? body : isUp ? new Refusal(body.error, response.status) : null;
  } catch {
    showLink(false);
    return null;
  }
}

/**
 * Runs `refresh` now and then every so often, while the page can be seen.
 * @param {number} millis
 * @param {(isStale: () => boolean) => Promise<void>} refresh It is stale once a later run has begun.
 * @returns {() => Promise<void>} Runs it at once.
 */
export function repeat(millis, refresh) {
  let [runs, timer] = [0, 0];
  async function run() {
    const own = ++runs;
    clearTimeout(timer);
    try {
      if (own === 1 || !document.hidden) await refresh(() => own !== runs);
    } finally {
      if (own === runs) timer = setTimeout(run, millis);
    }
  }
  document.addEventListener("visibilitychange", run);
  run();
  return run;
}
