// One board: its heading and its controls.

import { addressWith, current, go, onChange } from "./address.js";
import { Refusal, ask, repeat } from "./api.js";
import { byId, counted, fieldById, fill, grouped, make, setText } from "./dom.js";
import { showHistogram } from "./histogram.js";
import { showRows } from "./rows.js";

/**
 * @typedef {{ name: string, keep: number, seconds?: number }} Period
 * @typedef {object} Board
 * @property {string} key The one that was read, which for a period is not the board's own.
 * @property {string | null} definition
 * @property {boolean} isBoard
 * @property {Period[]} periods
 * @property {number} total
 * @property {number} from
 * @property {number} count
 * @property {import("./rows.js").Row[]} rows
 * @property {{ position: number, score: string } | null} found
 * @property {import("./histogram.js").Histogram | null} histogram
 */

const WALL_ROWS = "10";

/**
 * A button stays focusable when it has nowhere to go, so that the keyboard doesn't lose its place.
 * @param {string} id
 * @param {import("./address.js").Changes | false} changes
 */
function aim(id, changes) {
  byId(id).ariaDisabled = String(!changes);
  byId(id).onclick = changes ? () => go(addressWith(changes)) : null;
}

/** @param {Period} period */
function label({ name, seconds = 0 }) {
  if (name !== "rolling") return name[0].toUpperCase() + name.slice(1);
  /** @type {[number, string][]} */
  const units = [[86400, "day"], [3600, "hour"], [60, "minute"]];
  const [length, unit] = units.find(([length]) => seconds > length && seconds % length === 0) ?? [1, "second"];
  return `Last ${counted(seconds / length, unit)}`;
}

/** @param {Board} board */
function showPeriods({ key, periods, isBoard }) {
  const name = isBoard ? "period" : "order";
  /** @type {[string | null, string][]} */
  const choices = isBoard ? [[null, "All time"]] : [[null, "Highest first"], ["low", "Lowest first"]];
  periods.forEach((period) => choices.push([period.name, label(period)]));
  const links = choices.map(([value, text]) => {
    const link = make("a", { id: `choice-${value}` }, text);
    link.setAttribute("href", addressWith({ [name]: value, ago: null, from: null }));
    if (value === current().get(name)) link.ariaCurrent = "true";
    return link;
  });
  fill(byId("periods"), ...links);
  byId("periods").hidden = links.length === 1;

  const chosen = periods.find((period) => period.name === current().get("period") && !period.seconds);
  const ago = Number(current().get("ago"));
  byId("ago").hidden = !chosen;
  setText(byId("period-name"), chosen ? key.slice(key.lastIndexOf(":") + 1) : "");
  aim("earlier", ago < (chosen?.keep ?? 0) && { ago: ago + 1, from: null });
  aim("later", ago > 0 && { ago: ago - 1 || null, from: null });
}

/** @param {Board} board */
function showPaging({ total, from, count, rows }) {
  const hasMore = from + count < total;
  setText(byId("range"), `${grouped(from + 1)}–${grouped(from + rows.length)} of ${grouped(total)}`);
  aim("first", from > 0 && { from: 0 });
  aim("previous", from > 0 && { from: Math.max(0, from - count) });
  aim("next", hasMore && { from: from + count });
  aim("last", hasMore && { from: Math.floor((total - 1) / count) * count });
}

/** @param {Board} board */
function show(board) {
  const { total, found, definition, isBoard } = board;
  const member = current().get("member");
  setText(byId("board-size"), counted(total, "member"));
  setText(byId("board-definition"), definition ?? (isBoard ? "" : "A plain sorted set"));
  const place = found && `${member} is in place ${grouped(found.position + 1)}, with ${found.score}.`;
  setText(byId("found"), member === null || total === 0 ? "" : (place ?? `${member} is not on this board.`));
  showPeriods(board);
  showPaging(board);
  showRows(board, `${location.search} ${board.key} ${board.from}`);
  showHistogram(board.histogram, found && parseFloat(found.score));
  if (total > 0) return showNote();
  const example = isBoard ? "ZSUBMIT key ann 120" : "ZADD key 120 ann";
  if (current().has("period")) return showNote("No scores in this period.");
  showNote("Nothing is here yet. Scores appear as soon as they are sent, as with", make("code", {}, example));
}

/** @param {...(Node | string)} note It takes the place of the rows. */
function showNote(...note) {
  fill(byId("board-note"), ...note);
  byId("board-note").hidden = note.length === 0;
  byId("board-body").hidden = note.length > 0;
}

const refresh = repeat(500, async (isStale) => {
  const parameters = current();
  const key = parameters.get("key");
  byId("board-head").hidden = key === null;
  if (key === null) return showNote("Choose a sorted set to watch it live.");
  if (parameters.has("wall") && !parameters.has("count")) parameters.set("count", WALL_ROWS);
  /** @type {Board | Refusal | null} */
  const answer = await ask("board", parameters);
  if (answer === null || isStale()) return;
  setText(byId("board-name"), key === "" ? '""' : key);
  byId("board-head").classList.toggle("refused", answer instanceof Refusal);
  if (answer instanceof Refusal) showNote(...answer.explained());
  else show(answer);
});

function followAddress() {
  fieldById("member").value = current().get("member") ?? "";
}

byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  go(addressWith({ member: fieldById("member").value || null, from: null }));
});
byId("member").addEventListener("input", () => {
  if (fieldById("member").value === "") go(addressWith({ member: null }), true);
});
onChange(followAddress);
onChange(refresh);
followAddress();
