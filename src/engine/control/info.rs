//! INFO. It has only the fields that mean something here.

use std::fmt::{Display, Write};

use super::controls;
use crate::command::{Args, Keys};
use crate::engine::client::Client;
use crate::engine::registry::REGISTRY;
use crate::engine::{Engine, REDIS_VERSION, Result};

controls! {
    "server";
    "info" -1 [LOADING STALE] Keys::NONE => info,
        "[section [section ...]]", "Reports on the server and its data.";
}

pub struct Report(String);

impl Report {
    pub fn field(&mut self, name: impl Display, value: impl Display) {
        write!(self.0, "{name}:{value}\r\n").expect("a string takes any text");
    }

    fn bytes(&mut self, name: &str, bytes: usize) {
        self.field(name, bytes);
        let power = (bytes.max(1).ilog2() / 10).min(4);
        let (scaled, unit) =
            (bytes as f64 / 1024f64.powi(power as i32), ["B", "K", "M", "G", "T"][power as usize]);
        let decimals = if power == 0 { 0 } else { 2 };
        self.field(format_args!("{name}_human"), format_args!("{scaled:.decimals$}{unit}"));
    }
}

type Section = fn(&Engine, &mut Report);

const SECTIONS: &[(&str, Section)] = &[
    ("Server", server),
    ("Clients", clients),
    ("Memory", memory),
    ("Persistence", super::persistence::report),
    ("Stats", stats),
    ("Replication", super::replication::report),
    ("CPU", cpu),
    ("Commandstats", commands),
    ("Errorstats", errors),
    ("Cluster", |_, report| report.field("cluster_enabled", 0)),
    ("Keyspace", keyspace),
];

fn info(engine: &mut Engine, args: Args) -> Result {
    let names = |name: &str| args.rest.iter().any(|arg| arg.eq_ignore_ascii_case(name.as_bytes()));
    let is_wanted = |title: &str| {
        let by_default = (args.is_empty() || names("default")) && title != "Commandstats";
        by_default || names(title) || names("all") || names("everything")
    };
    let mut sections = Vec::new();
    for (title, section) in SECTIONS.iter().filter(|(title, _)| is_wanted(title)) {
        let mut report = Report(format!("# {title}\r\n"));
        section(engine, &mut report);
        sections.push(report.0);
    }
    engine.reply().text(&sections.join("\r\n"));
    Ok(())
}

fn server(engine: &Engine, report: &mut Report) {
    let uptime = (engine.keyspace.now - engine.started) / 1000;
    report.field("redis_version", REDIS_VERSION);
    report.field("server_name", "zsetd");
    report.field("zsetd_version", env!("CARGO_PKG_VERSION"));
    report.field("redis_mode", "standalone");
    report.field("os", format_args!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    report.field("arch_bits", usize::BITS);
    report.field("process_id", std::process::id());
    report.field("run_id", &engine.run_id);
    report.field("tcp_port", engine.config.port);
    report.field("server_time_usec", engine.host.unix_micros());
    report.field("uptime_in_seconds", uptime);
    report.field("uptime_in_days", uptime / 86_400);
    report.field("config_file", engine.config.file.clone().unwrap_or_default().display());
}

fn clients(engine: &Engine, report: &mut Report) {
    let count =
        |test: fn(&Client) -> bool| engine.clients.iter().filter(|(_, it)| test(it)).count();
    report.field("connected_clients", count(|client| !client.is_replica()));
    report.field("maxclients", engine.config.maxclients);
    report.field("blocked_clients", count(|client| client.waiting.is_some()));
    report.field("pubsub_clients", count(|client| client.subscriptions.count() > 0));
    report.field("watching_clients", count(|client| !client.watched.is_empty()));
    report.field("total_blocking_keys", engine.waiters.keys());
}

fn memory(engine: &Engine, report: &mut Report) {
    let (used, resident) = (engine.used_memory(), engine.host.usage().resident_bytes);
    report.bytes("used_memory", used);
    report.bytes("used_memory_rss", resident);
    report.bytes("used_memory_peak", engine.stats.peak_memory.max(used));
    report.field("used_memory_dataset", engine.keyspace.heap_bytes());
    report.bytes("used_memory_lua", engine.scripts.used_memory());
    report.field("number_of_cached_scripts", engine.scripts.len());
    report.bytes("maxmemory", engine.config.maxmemory);
    report.field("maxmemory_policy", "noeviction");
    report.field("mem_fragmentation_ratio", format_args!("{:.2}", resident as f64 / used as f64));
    let held = engine.clients.iter().map(|(_, client)| client.held_bytes());
    report.field("mem_clients_normal", held.sum::<usize>());
}

fn stats(engine: &Engine, report: &mut Report) {
    let (stats, counters) = (&engine.stats, &engine.keyspace.counters);
    let [channels, patterns] = engine.channels.counts();
    report.field("total_connections_received", stats.connections);
    report.field("total_commands_processed", stats.total_commands());
    report.field("instantaneous_ops_per_sec", stats.commands_per_second);
    report.field("total_net_input_bytes", stats.input_bytes);
    report.field("total_net_output_bytes", stats.output_bytes);
    report.field("rejected_connections", stats.rejected_connections);
    report.field("longest_step_usec", stats.longest_step_nanos / 1000);
    report.field("sync_full", stats.full_syncs);
    report.field("sync_partial_ok", stats.partial_syncs);
    report.field("sync_partial_err", stats.refused_partial_syncs);
    report.field("expired_keys", counters.expired);
    report.field("expired_subkeys", counters.expired_members);
    report.field("evicted_keys", 0);
    report.field("keyspace_hits", counters.hits);
    report.field("keyspace_misses", counters.misses);
    report.field("pubsub_channels", channels);
    report.field("pubsub_patterns", patterns);
    report.field("total_error_replies", stats.errors);
    report.field("client_query_buffer_limit_disconnections", stats.input_limit_drops);
    report.field("client_output_buffer_limit_disconnections", stats.output_limit_drops);
}

fn cpu(engine: &Engine, report: &mut Report) {
    let usage = engine.host.usage();
    report.field("used_cpu_sys", format_args!("{:.6}", usage.system_time.as_secs_f64()));
    report.field("used_cpu_user", format_args!("{:.6}", usage.user_time.as_secs_f64()));
}

fn commands(engine: &Engine, report: &mut Report) {
    let all = REGISTRY.entries.iter().zip(&engine.stats.commands.0);
    for (entry, stats) in all.filter(|(_, stats)| stats.calls + stats.rejected > 0) {
        let (micros, mean) =
            (stats.nanos / 1000, stats.nanos as f64 / 1e3 / stats.calls.max(1) as f64);
        report.field(
            format_args!("cmdstat_{}", entry.spec.name),
            format_args!(
                "calls={},usec={micros},usec_per_call={mean:.2},rejected_calls={},failed_calls={}",
                stats.calls, stats.rejected, stats.failed
            ),
        );
    }
}

fn errors(engine: &Engine, report: &mut Report) {
    for (code, count) in &engine.stats.errors_by_code {
        report.field(format_args!("errorstat_{code}"), format_args!("count={count}"));
    }
}

fn keyspace(engine: &Engine, report: &mut Report) {
    for (index, database) in engine.keyspace.databases().iter().enumerate() {
        let (keys, expires) = (database.records().len(), database.expiring());
        let mean_ttl =
            database.mean_deadline().map_or(0, |mean| (mean - engine.keyspace.now).max(0));
        if keys > 0 {
            report.field(
                format_args!("db{index}"),
                format_args!("keys={keys},expires={expires},avg_ttl={mean_ttl}"),
            );
        }
    }
}
