// The spread of a board's scores, with the highest on top.

import { byId, grouped, make, setText } from "./dom.js";

/**
 * The first and the last bar may be open: they then count all beyond them too.
 * @typedef {{ start: number, width: number, counts: number[], isOpen: [boolean, boolean] }} Histogram
 */

/** @param {number} bound */
function spell(bound) {
  const notation = bound !== 0 && (Math.abs(bound) >= 1e15 || Math.abs(bound) < 1e-6) ? "scientific" : "standard";
  return bound.toLocaleString("en", { notation, maximumSignificantDigits: 15 });
}

/**
 * @param {Histogram | null} histogram
 * @param {number | null} ownScore Of the member that was looked for.
 */
export function showHistogram(histogram, ownScore) {
  byId("histogram").hidden = histogram === null;
  if (histogram === null) return;
  const { start, width, counts, isOpen } = histogram;
  const [bars, most, last] = [byId("bars"), Math.max(...counts), counts.length - 1];
  const own = ownScore === null ? -1 : Math.min(last, Math.max(0, Math.floor((ownScore - start) / width)));
  while (bars.children.length > counts.length) bars.lastElementChild?.remove();
  while (bars.children.length < counts.length) {
    bars.append(make("li", {}, make("span"), make("span", { className: "bar" }), make("span")));
  }
  counts.forEach((count, at) => {
    const [item, low] = [/** @type {HTMLElement} */ (bars.children[last - at]), start + at * width];
    const bound = at === last && isOpen[1] ? `≥ ${spell(low)}` : at === 0 && isOpen[0] ? `< ${spell(low + width)}` : spell(low);
    setText(item.children[0], bound);
    setText(item.children[2], grouped(count));
    item.style.setProperty("--share", count === 0 ? "0" : `max(2px, ${(100 * count) / most}%)`);
    item.classList.toggle("own", at === own);
  });
}
