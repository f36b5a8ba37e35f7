import assert from "node:assert/strict";
import { test } from "node:test";
import { Site, eventually } from "./site.js";

const players = (count) => Array.from({ length: count }, (_, n) => `${n} p${n}`).join(" ");
const [MEMBERS, SCORES, SETS] = ["td.member", "td.score", "#set-list .name"];

test("an empty server says how to begin, and then lists what is made", async (t) => {
  const site = await Site.of(t);
  await site.open();
  await site.shows("#sets-note", /No sorted sets here yet.*ZADD/);
  site.send("ZBOARD DEFINE game:* LOW CAP 5", "ZADD game:1 1 a 2 b", "ZADD likes 1 a", "SET text a");
  await site.shows(SETS, ["game:1", "likes"]);
  await site.shows("#set-list .size", ["2", "1"]);
  await site.shows("#set-list .definition", /LOW CAP 5/);
  await site.page.fill("#pattern", "l*");
  await site.shows(SETS, ["likes"]);
  await site.open("?key=text");
  await site.shows("#board-note", /holds a string/);
});

test("rows that move are shown moving", async (t) => {
  const site = await Site.of(t);
  site.send("ZADD board 3 ann 2 bob 1 cat");
  await site.open("?key=board");
  await site.shows(MEMBERS, ["ann", "bob", "cat"]);
  await site.page.evaluate(() => {
    const { animate } = Element.prototype;
    window.slid = [];
    Element.prototype.animate = function (frames, timing) {
      if (frames[0].transform) window.slid.push(this.querySelector(".member").textContent);
      return animate.call(this, frames, timing);
    };
  });
  site.send("ZINCRBY board 1.5 cat");
  await site.shows("[data-moved=up] .member", ["cat"]);
  await site.shows(SCORES, ["3", "2.5", "2"]);
  assert.deepEqual(await site.page.evaluate(() => window.slid), ["cat", "bob"]);
});

test("the keyboard chooses a board, turns pages and finds a member, and the address keeps the view", async (t) => {
  const site = await Site.of(t);
  const { keyboard } = site.page;
  site.send(`ZADD board ${players(95)}`);
  await site.open();
  await site.shows(SETS, ["board"]);
  for (const key of ["/", "Tab", "Enter"]) await keyboard.press(key);
  await site.shows("#range", "1–20 of 95");
  await keyboard.press("ArrowRight");
  await site.shows("#range", "21–40 of 95");
  await keyboard.press("m");
  await keyboard.type("p3\n");
  await site.shows("#found", "p3 is in place 92, with 3.");
  await site.page.reload();
  await site.shows("tr[aria-current] .member", ["p3"]);
  const counts = await site.page.locator("#bars li > :last-child").allTextContents();
  assert.equal(counts.map(Number).reduce((a, b) => a + b), 95);
  await site.page.goBack();
  await site.shows("#range", "21–40 of 95");
});

test("a board's periods can be chosen", async (t) => {
  const site = await Site.of(t);
  site.send("ZBOARD DEFINE game HIGH EVERY MONTH KEEP 2 ROLLING 3600 60", "ZSUBMIT game old 9 AT 1", "ZSUBMIT game new 1");
  await site.open("?key=game");
  await site.shows(MEMBERS, ["old", "new"]);
  await site.page.click("text=Last 60 minutes");
  await site.shows(MEMBERS, ["new"]);
  await site.open("?key=game&period=month&ago=2");
  await site.shows("#board-note", "No scores in this period.");
  await site.page.click("#later");
  await eventually(() => site.page.url(), /period=month&ago=1$/);
});

test("any name is text, and exact scores keep their digits", async (t) => {
  const site = await Site.of(t);
  const markup = "<img src=x onerror=alert(1)>";
  site.send("ZBOARD DEFINE * HIGH EXACT", `ZADD "${markup}\\xff" 9223372036854775807 "${markup}" 1 "\\x00\\xfe名"`);
  await site.open();
  await site.page.click(SETS);
  await site.shows("#board-name", `${markup}\\xff`);
  await site.shows(MEMBERS, [markup, "\\x00\\xfe名"]);
  await site.shows(SCORES, ["9223372036854775807", "1"]);
  assert.equal(await site.page.locator("img[src=x]").count(), 0);
});

test("it tells of refused writes and of a lost server, and recovers", async (t) => {
  const site = await Site.of(t);
  site.send("ZADD board 1 ann", "CONFIG SET maxmemory 1");
  await site.open("?key=board");
  await site.shows("#trouble", /over maxmemory/);
  await site.shows("#tile-disk .figure", "Log on");
  await site.kill();
  await site.shows("#link", /Trying again/);
  await site.start();
  site.send("ZADD board 2 bob");
  await site.shows(MEMBERS, ["bob", "ann"]);
  await site.shows("#link", "Live");
  await site.shows("#trouble", []);
});

test("a user sees only what its rules allow", async (t) => {
  const site = await Site.of(t, { httpCredentials: { username: "ann", password: "sesame" } });
  site.send("ZADD board 1 a", "ZADD secret 1 b", "ACL SETUSER ann on >sesame %R~board +@read", "ACL SETUSER default off");
  await site.open("?key=secret");
  await site.shows(SETS, ["board"]);
  await site.shows("#board-note", /no permissions/);
  await site.shows("#glance-note", /'info' command/);
});

test("another site's name for the server gets nothing", async (t) => {
  const site = await Site.of(t);
  const response = await site.page.goto(`http://stranger.example:${site.httpPort}/api/sets`);
  assert.equal(response.status(), 403);
});
