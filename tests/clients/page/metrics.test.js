import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Site } from "./site.js";

async function metricsOf(site) {
  site.send("ZADD z 1 a", "FROB", `EVAL "return redis.error_reply('A\\"\\\\\\\\B c')" 0`, "REPLICAOF 127.0.0.1 1");
  return (await fetch(`${site.origin}/metrics`)).text();
}

test("promtool finds no fault in the metrics", async (t) => {
  const input = await metricsOf(await Site.of(t));
  assert.match(input, /^zsetd_command_duration_seconds_bucket/m);
  execFileSync("promtool", ["check", "metrics"], { input });
});

test("the manual's alerts are sound, and name metrics that exist", async (t) => {
  const site = await Site.of(t);
  const [, rules] = readFileSync("../../../docs/monitoring.md", "utf8").match(/```yaml\n(groups:.*?)```/s);
  writeFileSync(`${site.folder}/rules.yml`, rules);
  execFileSync("promtool", ["check", "rules", `${site.folder}/rules.yml`]);
  const metrics = await metricsOf(site);
  assert.deepEqual(rules.match(/zsetd_\w+/g).filter((name) => !metrics.includes(`\n${name}`)), []);
});
