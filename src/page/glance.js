// The server at a glance.

import { Refusal, ask, repeat } from "./api.js";
import { byId, counted, fill, grouped, setText } from "./dom.js";

/**
 * @typedef {Record<string, string>} Info
 * @typedef {{ info: Info, hindrance: string | null, bounds: number[], callsWithin: number[] }} Figures
 * @typedef {[figure: string, detail: string, isBad?: boolean]} Tile
 */

const TREND_SAMPLES = 60;
const LATENCY_SAMPLES = 10;

/** @type {Figures[]} Of this run of the server, the latest last. */
let samples = [];

/** @param {string} bytes */
function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, Number(bytes))) / 10));
  return `${Number((Number(bytes) / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} nanos */
const duration = (nanos) => (nanos < 1e6 ? `${nanos / 1e3} µs` : `${nanos / 1e6} ms`);

/** @param {number} seconds */
function age(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

/**
 * @param {Figures} latest
 * @returns {Tile}
 */
function latency({ bounds, callsWithin }) {
  const earlier = samples[Math.max(0, samples.length - 1 - LATENCY_SAMPLES)].callsWithin;
  const recent = callsWithin.map((calls, at) => calls - earlier[at]);
  const all = recent[bounds.length];
  /** @param {number} share */
  const within = (share) => {
    const bound = bounds[recent.findIndex((calls) => calls >= all * share)];
    return bound ? `≤ ${duration(bound)}` : `> ${duration(bounds[bounds.length - 1])}`;
  };
  return all > 0 ? [within(0.99), `p99 · median ${within(0.5)}`] : ["–", "No commands timed lately"];
}

/**
 * @param {Info} info
 * @returns {Tile}
 */
function memory(info) {
  const limit = Number(info.maxmemory);
  const detail = limit ? `of ${size(info.maxmemory)} allowed` : `${size(info.used_memory_rss)} in the process`;
  return [size(info.used_memory), detail, limit > 0 && Number(info.used_memory) > limit];
}

/**
 * @param {Info} info
 * @returns {Tile}
 */
function persistence(info) {
  const dumpAge = age(Number(info.server_time_usec) / 1e6 - Number(info.rdb_last_save_time));
  const dump = info.rdb_saves === "0" ? "No dump since the start" : `Last dump ${dumpAge} ago`;
  if (info.loading === "1") return ["Loading", `${info.loading_loaded_perc}% read`];
  if (info.aof_last_write_status !== "ok") return ["Log failing", "Writes are refused", true];
  if (info.rdb_last_bgsave_status !== "ok") return ["Dump failing", dump, true];
  if (info.aof_last_bgrewrite_status !== "ok") return ["Log on", "Compaction is failing", true];
  return info.aof_enabled === "1" ? ["Log on", `${size(info.aof_current_size)} on disk`] : ["Log off", dump];
}

/**
 * @param {Info} info
 * @returns {Tile}
 */
function replication(info) {
  if (info.role === "slave") {
    const isUp = info.master_link_status === "up";
    return ["Replica", `${isUp ? "Following" : "No link to"} ${info.master_host}:${info.master_port}`, !isUp];
  }
  const count = Number(info.connected_slaves);
  const lags = Array.from({ length: count }, (_, at) => Number(info[`slave${at}`].split("lag=")[1]));
  return ["Primary", count ? `${counted(count, "replica")}, lag ${Math.max(...lags)} s` : "No replicas"];
}

/** @param {Figures} figures */
function show(figures) {
  const { info, hindrance } = figures;
  const rates = samples.map((sample) => Number(sample.info.instantaneous_ops_per_sec));
  /** @type {Record<string, Tile>} */
  const tiles = {
    commands: [grouped(rates[rates.length - 1]), counted(Number(info.connected_clients), "client")],
    latency: latency(figures),
    memory: memory(info),
    disk: persistence(info),
    replicas: replication(info),
  };
  for (const [name, [figure, detail, isBad]] of Object.entries(tiles)) {
    const tile = byId(`tile-${name}`);
    tile.classList.toggle("bad", Boolean(isBad));
    setText(tile.children[1], figure);
    setText(tile.children[2], detail);
  }
  const [most, step] = [Math.max(1, ...rates), 60 / Math.max(1, rates.length - 1)];
  byId("trend").setAttribute("points", rates.map((rate, at) => `${at * step},${19 - (18 * rate) / most}`).join(" "));
  setText(byId("version"), `${info.zsetd_version} · port ${info.tcp_port} · up ${age(Number(info.uptime_in_seconds))}`);
  byId("trouble").hidden = hindrance === null;
  setText(byId("trouble"), hindrance ?? "");
}

repeat(1000, async (isStale) => {
  /** @type {Figures | Refusal | null} */
  const answer = await ask("server");
  if (answer === null || isStale()) return;
  byId("tiles").hidden = answer instanceof Refusal;
  byId("glance-note").hidden = !byId("tiles").hidden;
  if (answer instanceof Refusal) return fill(byId("glance-note"), ...answer.explained());
  /** @param {Figures} sample A restart, or CONFIG RESETSTAT, begins the counts again. */
  const goesOn = (sample) =>
    sample.info.run_id === answer.info.run_id && sample.callsWithin.every((calls, at) => calls <= answer.callsWithin[at]);
  samples = [...samples.filter(goesOn), answer].slice(-TREND_SAMPLES);
  show(answer);
});
