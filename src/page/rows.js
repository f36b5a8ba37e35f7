// A board's rows. Each member keeps its element, which slides from its old place to its new one.

import { byId, grouped, make, setText } from "./dom.js";

/**
 * @typedef {{ member: string, score: string }} Row
 * @typedef {{ element: HTMLTableRowElement, place: number, score: string, movedAt: number }} Shown
 */

const SLIDE = { duration: 400, easing: "ease-in-out" };
const MARK_MS = 4000;
const prefersStill = matchMedia("(prefers-reduced-motion: reduce)");

/** @type {Map<string, Shown>} */
let shown = new Map();
let shownView = "";

/** @param {string} member */
function makeRow(member) {
  const cells = ["place", "move", "member", "score"].map((className) => make("td", { className }));
  cells[2].append(make("bdi", { title: member }, member === "" ? '""' : member));
  return make("tr", {}, ...cells);
}

/**
 * @param {Shown} row
 * @param {string} direction
 * @param {string} text
 */
function mark(row, direction, text) {
  row.movedAt = performance.now();
  row.element.dataset.moved = direction;
  setText(row.element.cells[1], text);
}

/**
 * @param {{ rows: Row[], from: number, found: { position: number } | null }} board
 * @param {string} view Nothing is shown as moving between two views.
 */
export function showRows({ rows, from, found }, view) {
  const [body, isSameView] = [byId("rows"), view === shownView];
  const before = isSameView ? shown : new Map();
  const tops = new Map([...before.values()].map(({ element }) => [element, element.offsetTop]));
  [shown, shownView] = [new Map(), view];
  rows.forEach(({ member, score }, at) => {
    const place = from + at + 1;
    // Very long names are cut short, and may then be alike.
    const identity = shown.has(member) ? `${member} ${place}` : member;
    /** @type {Shown} */
    const row = before.get(identity) ?? { element: makeRow(member), place, score, movedAt: 0 };
    if (isSameView && !before.has(identity)) mark(row, "up", "new");
    else if (place < row.place) mark(row, "up", `▲${row.place - place}`);
    else if (place > row.place) mark(row, "down", `▼${place - row.place}`);
    else if (performance.now() - row.movedAt > MARK_MS) mark(row, "", "");
    if (score !== row.score) row.element.cells[3].animate([{ color: "var(--accent)" }, {}], 1500);
    setText(row.element.cells[0], grouped(place));
    setText(row.element.cells[3], score);
    row.element.dataset.place = String(place);
    row.element.ariaCurrent = found?.position === place - 1 ? "true" : null;
    shown.set(identity, Object.assign(row, { place, score }));
  });

  const elements = [...shown.values()].map((row) => row.element);
  if (elements.length === body.children.length && elements.every((it, at) => it === body.children[at])) return;
  body.replaceChildren(...elements);
  if (!isSameView) body.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  if (!isSameView || prefersStill.matches) return;
  for (const element of elements) {
    const distance = (tops.get(element) ?? NaN) - element.offsetTop;
    if (Number.isNaN(distance)) element.animate([{ opacity: 0 }, { opacity: 1 }], SLIDE);
    else if (distance !== 0) element.animate([{ transform: `translateY(${distance}px)` }, { transform: "none" }], SLIDE);
  }
}
