import assert from "node:assert/strict";
import { once } from "node:events";
import { after, beforeEach, test } from "node:test";
import { Redis } from "ioredis";
import { SCORE_AND_RANK, server, untilAClientBlocks } from "./common.js";

const redis = new Redis(server);
const other = redis.duplicate();
beforeEach(() => redis.flushall());
after(() => Promise.all([redis.quit(), other.quit()]));

test("ioredis: a pipeline loads a board and its profiles", async () => {
  const pipeline = redis.pipeline();
  for (let i = 0; i < 1000; i++) {
    pipeline.zadd("board", i / 2, `p${i}`).hset(`player:p${i}`, { nickname: `Zoë ${i}` });
  }
  assert.deepEqual(await pipeline.exec(), Array(2000).fill([null, 1]));
  const top = await redis.zrevrange("board", 0, 1, "WITHSCORES");
  assert.deepEqual(top, ["p999", "499.5", "p998", "499"]);
  assert.deepEqual(await redis.hgetall("player:p7"), { nickname: "Zoë 7" });
});

test("ioredis: a gift is sent again after a rival's write", async () => {
  const give = () => redis.multi().zincrby("board", -50, "ann").zincrby("board", 50, "bob").exec();
  await redis.watch("board");
  await other.zadd("board", 120, "ann");
  assert.equal(await give(), null);
  await redis.watch("board");
  assert.deepEqual(await give(), [[null, "70"], [null, "50"]]);
});

test("ioredis: a script scores and ranks at once", async () => {
  redis.defineCommand("scoreAndRank", { numberOfKeys: 1, lua: SCORE_AND_RANK });
  assert.equal(await redis.scoreAndRank("board", 9, "ann"), 1);
  assert.equal(await redis.scoreAndRank("board", 5, "bob"), 2);
});

test("ioredis: a waiting worker gets the earliest job", async () => {
  const job = other.bzpopmin("jobs", 20);
  await untilAClientBlocks(redis);
  await redis.zadd("jobs", 2000, "report", 1000, "mail");
  assert.deepEqual(await job, ["jobs", "mail", "1000"]);
});

test("ioredis: a subscriber hears of a new leader", async () => {
  await other.subscribe("leader");
  const message = once(other, "message");
  assert.equal(await redis.publish("leader", "ann"), 1);
  assert.deepEqual(await message, ["leader", "ann"]);
  assert.equal(await other.unsubscribe("leader"), 0);
});
