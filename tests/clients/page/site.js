import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { after, before } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

const PATIENCE = 30_000;
const HOST = "127.0.0.1";

let browser;
before(async () => {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  // A stranger's name that points at us, and no way to any other host.
  const args = [`--host-resolver-rules=MAP stranger.example ${HOST}, MAP * ~NOTFOUND, EXCLUDE ${HOST}`];
  browser = await chromium.launch({ executablePath, args });
});
after(() => browser.close());

/** Waits until `read` gives that value, or a text that matches that pattern. */
export async function eventually(read, wanted) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    const got = await read();
    if (wanted instanceof RegExp ? wanted.test(got) : isDeepStrictEqual(got, wanted)) return;
    assert.ok(Date.now() < deadline, `got ${JSON.stringify(got)} for ${wanted}`);
    await setTimeout(20);
  }
}

const freePort = () => Number(execFileSync("../free-port", { encoding: "utf8" }));

/** A new server and a browser's tab, for one test. An error in the page's scripts fails it. */
export class Site {
  folder = mkdtempSync(join(tmpdir(), "page-"));

  static async of(test, contextOptions = {}) {
    const site = new Site();
    [site.port, site.httpPort] = [freePort(), freePort()];
    site.origin = `http://${HOST}:${site.httpPort}`;
    const [context, errors] = [await browser.newContext(contextOptions), []];
    site.page = (await context.newPage()).on("pageerror", (error) => errors.push(error));
    test.after(async () => {
      await context.close();
      await site.kill();
      rmSync(site.folder, { recursive: true });
      assert.deepEqual(errors, []);
    });
    await site.start();
    return site;
  }

  async start() {
    const flags = ["--bind", HOST, "--port", this.port, "--http-port", this.httpPort, "--dir", this.folder];
    this.process = spawn(env.ZSETD_BIN, flags, { stdio: "ignore" });
    this.ended = once(this.process, "close");
    await eventually(() => fetch(`${this.origin}/readyz`).then((it) => it.ok, () => false), true);
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.ended;
  }

  /** Lines for redis-cli. */
  send(...lines) {
    const options = { input: lines.join("\n"), encoding: "utf8", timeout: PATIENCE };
    return execFileSync("redis-cli", ["-h", HOST, "-p", this.port], options);
  }

  open(query = "") {
    return this.page.goto(`${this.origin}/${query}`);
  }

  shows(selector, wanted) {
    const texts = () => this.page.locator(`${selector}:visible`).allTextContents();
    return eventually(Array.isArray(wanted) ? texts : async () => (await texts()).join(), wanted);
  }
}
