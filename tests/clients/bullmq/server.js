import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { setTimeout } from "node:timers/promises";
import { Redis } from "ioredis";

export const PATIENCE = 60_000;
const host = "127.0.0.1";

export async function waitUntil(condition) {
  const deadline = Date.now() + PATIENCE;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `waited in vain for ${condition}`);
    await setTimeout(20);
  }
}

const freePort = () => Number(execFileSync("../free-port", { encoding: "utf8" }));

/** zsetd with its default settings, on a free loopback port. */
export class Server {
  folder = mkdtempSync(join(tmpdir(), "bullmq-"));

  async start() {
    this.connection ??= { host, port: freePort() };
    const settings = ["--port", this.connection.port, "--bind", host, "--dir", this.folder];
    this.process = spawn(env.ZSETD_BIN, settings, { stdio: ["ignore", "pipe", "pipe"] });
    this.ended = once(this.process, "close");
    let log = "";
    for (const output of [this.process.stdout, this.process.stderr]) {
      output.on("data", (text) => (log += text));
    }
    await waitUntil(() => {
      assert.equal(this.process.exitCode ?? this.process.signalCode, null, log);
      return this.info("server").catch(() => false);
    });
  }

  async info(section) {
    const client = new Redis({ ...this.connection, retryStrategy: null }).on("error", () => {});
    try {
      return await client.info(section);
    } finally {
      client.disconnect();
    }
  }

  untilBlocked(clients) {
    const line = `blocked_clients:${clients}\r`;
    return waitUntil(async () => (await this.info("clients")).includes(line));
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.ended;
  }

  async crashAndRestart() {
    await this.kill();
    await this.start();
  }

  async remove() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }
}
