import assert from "node:assert/strict";
import { env } from "node:process";
import { test } from "node:test";
import { Site } from "./site.js";

const LOOKS = {
  light: { viewport: { width: 1200, height: 800 }, colorScheme: "light" },
  dark: { viewport: { width: 1200, height: 800 }, colorScheme: "dark" },
  phone: { viewport: { width: 360, height: 800 }, colorScheme: "light" },
  wall: { viewport: { width: 1280, height: 720 }, colorScheme: "dark" },
};
const FIRST = "swift brave quiet lucky amber misty rapid noble tiny solar wild".split(" ");
const SECOND = "otter falcon lynx heron badger comet maple pixel raven tiger willow yak moth".split(" ");

let seed = 7;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const name = (n) => `${FIRST[n % 11]}_${SECOND[n % 13]}${n % 97}`;
const points = () => Math.round(2500 * (random() + random() + random() + random()));

for (const [look, options] of Object.entries(LOOKS)) {
  test(`the ${look} look fits its screen`, async (t) => {
    const site = await Site.of(t, options);
    site.send(
      "ZBOARD DEFINE game:* HIGH EVERY DAY KEEP 7 EVERY WEEK KEEP 4 ROLLING 86400 3600",
      "ZBOARD DEFINE laps:* LOW BEST CAP 100",
      ...Array.from({ length: 4000 }, (_, n) => `ZSUBMIT game:${n % 9 ? "arcade" : "puzzle"} ${name(n)} ${points()}`),
      ...Array.from({ length: 300 }, (_, n) => `ZADD ${["laps:harbour", "trending", "followers:ann"][n % 3]} ${points()} ${name(n)}`),
    );
    await site.open(`?key=game:arcade&period=week${look === "wall" ? "&wall=1" : "&count=12"}`);
    await site.shows("#board-size", "3,555 members");
    const seventh = await site.page.locator("td.member").nth(6).textContent();
    site.send(`ZSUBMIT game:arcade ${seventh} 250`);
    await site.shows("[data-moved=up] .member", [seventh]);

    const { overflow, paper } = await site.page.evaluate(() => ({
      overflow: document.documentElement.scrollWidth - innerWidth,
      paper: getComputedStyle(document.body).backgroundColor,
    }));
    assert.ok(overflow <= 0, `it is ${overflow} pixels too wide`);
    assert.equal(Number(paper.match(/\d+/)) < 128, options.colorScheme === "dark", paper);
    if (env.SCREENSHOTS) {
      await site.shows("#tile-latency .figure", look === "wall" ? [] : /µs/);
      await site.page.screenshot({ path: `${env.SCREENSHOTS}/${look}.png`, animations: "disabled" });
    }
  });
}
