// The address is the page's only state, so that any view can be shared.

/** @typedef {Record<string, string | number | null>} Changes A null removes its parameter. */

/** @type {(() => void)[]} */
const listeners = [];

export const current = () => new URLSearchParams(location.search);

/** @param {Changes} changes */
export function addressWith(changes) {
  const parameters = current();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) parameters.delete(name);
    else parameters.set(name, String(value));
  }
  return `?${parameters.toString().replaceAll("%3A", ":")}`;
}

/** What belongs to one board, and goes when another is chosen. */
export const NO_BOARD = { key: null, period: null, ago: null, order: null, from: null, member: null };

/**
 * @param {string} address
 * @param {boolean} replaces Whether it takes the place of the current entry in the history.
 */
export function go(address, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", address);
  listeners.forEach((listener) => listener());
}

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
  addEventListener("popstate", listener);
}

addEventListener("click", (event) => {
  const address = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (address && address.startsWith("?") && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    go(address);
  }
});
