import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { after, beforeEach, test } from "node:test";
import { createClient, defineScript, WatchError } from "redis";
import { SCORE_AND_RANK, server, untilAClientBlocks } from "./common.js";

const scoreAndRank = defineScript({
  SCRIPT: SCORE_AND_RANK,
  NUMBER_OF_KEYS: 1,
  parseCommand(parser, board, points, player) {
    parser.pushKey(board);
    parser.push(String(points), player);
  },
});

const { password, ...socket } = server;
const redis = await createClient({ socket, password, scripts: { scoreAndRank } }).connect();
const other = await redis.duplicate().connect();
beforeEach(() => redis.flushAll());
after(() => Promise.all([redis.close(), other.close()]));

test("node-redis: a pipeline loads a board and its profiles", async () => {
  const pipeline = redis.multi();
  for (let i = 0; i < 1000; i++) {
    pipeline.zAdd("board", { value: `p${i}`, score: i / 2 });
    pipeline.hSet(`player:p${i}`, { nickname: `Zoë ${i}` });
  }
  assert.deepEqual(await pipeline.execAsPipeline(), Array(2000).fill(1));
  assert.deepEqual(await redis.zRangeWithScores("board", 0, 1, { REV: true }), [
    { value: "p999", score: 499.5 },
    { value: "p998", score: 499 },
  ]);
  assert.deepEqual({ ...(await redis.hGetAll("player:p7")) }, { nickname: "Zoë 7" });
});

test("node-redis: a gift is sent again after a rival's write", async () => {
  const give = () => redis.multi().zIncrBy("board", -50, "ann").zIncrBy("board", 50, "bob").exec();
  await redis.watch("board");
  await other.zAdd("board", { value: "ann", score: 120 });
  await assert.rejects(give, WatchError);
  await redis.watch("board");
  assert.deepEqual(await give(), [70, 50]);
});

test("node-redis: a script scores and ranks at once", async () => {
  assert.equal(await redis.scoreAndRank("board", 9, "ann"), 1);
  assert.equal(await redis.scoreAndRank("board", 5, "bob"), 2);
});

test("node-redis: a waiting worker gets the earliest job", async () => {
  const job = other.bzPopMin("jobs", 20);
  await untilAClientBlocks(redis);
  await redis.zAdd("jobs", [{ value: "report", score: 2000 }, { value: "mail", score: 1000 }]);
  assert.deepEqual(await job, { key: "jobs", value: "mail", score: 1000 });
});

test("node-redis: one connection both subscribes and publishes", async () => {
  const news = new EventEmitter();
  const message = once(news, "message");
  await redis.subscribe("leader", (text, channel) => news.emit("message", channel, text));
  assert.equal(await redis.publish("leader", "ann"), 1);
  assert.deepEqual(await message, ["leader", "ann"]);
  await redis.unsubscribe("leader");
});
