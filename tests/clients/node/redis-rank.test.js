import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { Redis } from "ioredis";
import { Leaderboard, LeaderboardMatrix } from "redis-rank";
import { server } from "./common.js";

const redis = new Redis(server);
beforeEach(() => redis.flushall());
after(() => redis.quit());

const BEST = { sortPolicy: "high-to-low", updatePolicy: "best" };

test("redis-rank: a board keeps the best scores of its top hundred", async () => {
  const board = new Leaderboard(redis, "board", { ...BEST, limitTopN: 100 });
  await board.update(Array.from({ length: 200 }, (_, i) => ({ id: `p${i}`, value: i })));
  await board.updateOne("p150", 3);
  await board.updateOne("p120", 500.5);

  assert.equal(await board.count(), 100);
  assert.equal(await board.find("p99"), null);
  assert.deepEqual(await board.top(1), [{ id: "p120", score: 500.5, rank: 1 }]);
  const neighbours = [
    { id: "p151", score: 151, rank: 50 },
    { id: "p150", score: 150, rank: 51 },
    { id: "p149", score: 149, rank: 52 },
  ];
  assert.deepEqual(await board.around("p150", 1), neighbours);
  assert.deepEqual(await board.listByScore(149, 151), neighbours);
});

test("redis-rank: a matrix ranks players by several features", async () => {
  const matrix = new LeaderboardMatrix(redis, "game", {
    dimensions: [{ name: "world" }],
    features: [
      { name: "coins", options: { ...BEST, updatePolicy: "aggregate" } },
      { name: "lap", options: { ...BEST, sortPolicy: "low-to-high" } },
    ],
  });
  await matrix.update([
    { id: "ann", values: { coins: 10, lap: 61.5 } },
    { id: "bob", values: { coins: 15, lap: 59.25 } },
    { id: "ann", values: { coins: 10, lap: 70 } },
  ]);

  assert.deepEqual(await matrix.find("ann"), {
    id: "ann",
    ranks: { world: { coins: 1, lap: 2 } },
    scores: { world: { coins: 20, lap: 61.5 } },
  });
  assert.deepEqual((await matrix.top("world", "lap")).map((entry) => entry.id), ["bob", "ann"]);
});
