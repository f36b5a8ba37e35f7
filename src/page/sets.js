// The list of sorted sets.

import { NO_BOARD, addressWith, current, go, onChange } from "./address.js";
import { Refusal, ask, repeat } from "./api.js";
import { byId, fieldById, fill, grouped, make } from "./dom.js";

/**
 * @typedef {{ key: string, size: number, definition: string | null }} Found
 * @typedef {{ sets: Found[], cursor: number, databases: number[] }} Findings
 */

const PAGE = 100;
const TYPING_MS = 200;
/** A search that took longer has many keys to go through, and is not done again unasked. */
const QUICK_MS = 150;
const SLOW_REPEAT_MS = 60000;
const byName = new Intl.Collator("en", { numeric: true }).compare;

const list = { query: "", sets: /** @type {Found[]} */ ([]), cursor: 0, wanted: PAGE, keptUntil: 0 };

/** Plain text is looked for anywhere in a name. */
function query() {
  const typed = current().get("q") ?? "";
  return { db: current().get("db") ?? "0", pattern: /[*?[]/.test(typed) ? typed : `*${typed}*` };
}

function showSets() {
  /** @param {Found} set */
  const item = ({ key, size, definition }) => {
    const link = make(
      "a",
      { id: `set-${encodeURIComponent(key)}`, title: key },
      make("span", { className: "name" }, key === "" ? '""' : key),
      make("span", { className: "size" }, grouped(size)),
      definition === null ? "" : make("span", { className: "definition" }, definition),
    );
    link.setAttribute("href", addressWith({ ...NO_BOARD, key }));
    if (key === current().get("key")) link.ariaCurrent = "page";
    return make("li", {}, link);
  };
  fill(byId("set-list"), ...list.sets.map(item));
}

/** @param {number[]} inUse */
function showDatabases(inUse) {
  const chosen = Number(query().db);
  const all = [...new Set([0, chosen, ...inUse])].sort((a, b) => a - b);
  fill(byId("database"), ...all.map((index) => make("option", { value: String(index) }, `Database ${index}`)));
  Object.assign(fieldById("database"), { value: chosen, hidden: all.length === 1 });
}

function emptyNote() {
  if (current().get("q")) return ["No sorted set matches."];
  return ["No sorted sets here yet. Make one with", make("code", {}, "ZADD board 120 ann 95 bob")];
}

const refresh = repeat(2000, async (isStale) => {
  const [wanted, began] = [JSON.stringify(query()), performance.now()];
  if (wanted !== list.query) Object.assign(list, { query: wanted, wanted: PAGE, keptUntil: 0 });
  if (began < list.keptUntil) return;
  /** @type {Map<string, Found>} */
  const found = new Map();
  let cursor = 0;
  do {
    /** @type {Findings | Refusal | null} */
    const answer = await ask("sets", { ...query(), cursor: String(cursor) });
    if (answer === null || isStale()) return;
    if (answer instanceof Refusal) {
      list.sets = [];
      showSets();
      byId("more").hidden = true;
      return fill(byId("sets-note"), ...answer.explained());
    }
    answer.sets.forEach((set) => found.set(set.key, set));
    cursor = answer.cursor;
    showDatabases(answer.databases);
    if (performance.now() - began > QUICK_MS) fill(byId("sets-note"), `Searching… ${found.size} so far`);
  } while (cursor !== 0 && found.size < list.wanted);
  list.sets = [...found.values()].sort((a, b) => byName(a.key, b.key));
  if (performance.now() - began > QUICK_MS && !document.body.matches(".offline")) {
    list.keptUntil = performance.now() + Math.min(SLOW_REPEAT_MS, 20 * (performance.now() - began));
  }
  showSets();
  byId("more").hidden = cursor === 0;
  const partial = cursor === 0 ? [] : [`The first ${grouped(found.size)} found. A pattern narrows them.`];
  fill(byId("sets-note"), ...(found.size === 0 ? emptyNote() : partial));
});

function followAddress() {
  if (document.activeElement !== byId("pattern")) fieldById("pattern").value = current().get("q") ?? "";
  showSets();
  if (JSON.stringify(query()) !== list.query) refresh();
}

let typing = 0;
byId("pattern").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => go(addressWith({ q: fieldById("pattern").value || null }), true), TYPING_MS);
});
byId("database").addEventListener("change", () => {
  const { value } = fieldById("database");
  go(addressWith({ ...NO_BOARD, db: value === "0" ? null : value }));
});
byId("more").addEventListener("click", () => {
  Object.assign(list, { wanted: list.sets.length + PAGE, keptUntil: 0 });
  refresh();
});
onChange(followAddress);
followAddress();
