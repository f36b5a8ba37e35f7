import "./glance.js";
import "./sets.js";
import "./board.js";
import { NO_BOARD, addressWith, current, go, onChange } from "./address.js";
import { byId, setText } from "./dom.js";

function layOut() {
  const [key, isWall] = [current().get("key"), current().has("wall")];
  document.title = key === null ? "zsetd" : `${key} · zsetd`;
  document.body.classList.toggle("has-board", key !== null);
  document.body.classList.toggle("wall", key !== null && isWall);
  byId("back").setAttribute("href", addressWith({ ...NO_BOARD, wall: null }));
  byId("wall").setAttribute("href", addressWith({ wall: isWall ? null : 1 }));
  setText(byId("wall"), isWall ? "Leave wall screen" : "Wall screen");
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => byId("pattern").focus(),
  m: () => byId("member").focus(),
  ArrowLeft: () => byId("previous").click(),
  ArrowRight: () => byId("next").click(),
  Escape: () => current().has("wall") && go(addressWith({ wall: null })),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (Object.hasOwn(SHORTCUTS, event.key) && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
});

onChange(layOut);
layOut();
