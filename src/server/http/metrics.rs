//! `/metrics`: INFO's figures, as Prometheus wants them.

use std::collections::HashMap;

use hyper::StatusCode;
use prometheus::proto::{
    Bucket, Counter, Gauge, Histogram, LabelPair, Metric, MetricFamily, MetricType,
};
use prometheus::{TEXT_FORMAT, TextEncoder};

use super::api::status_of;
use super::{Response, respond, text};
use crate::engine::{CommandFigures, Figures, View};

/// The name, the field of INFO that it comes from, and the help. Counters end in `_total`.
const PLAIN: &[(&str, &str, &str)] = &[
    ("uptime_seconds", "uptime_in_seconds", "Time since the start."),
    ("loading", "loading", "1 while the data is being loaded."),
    ("cpu_user_seconds_total", "used_cpu_user", "Processor time in the program."),
    ("cpu_system_seconds_total", "used_cpu_sys", "Processor time in the kernel."),
    ("clients", "connected_clients", "Connections, without those of replicas."),
    ("clients_max", "maxclients", "The setting maxclients."),
    ("clients_blocked", "blocked_clients", "Clients that wait in a command."),
    ("connections_total", "total_connections_received", "Connections accepted."),
    ("connections_rejected_total", "rejected_connections", "Connections refused."),
    ("received_bytes_total", "total_net_input_bytes", "Requests read."),
    ("sent_bytes_total", "total_net_output_bytes", "Replies written."),
    ("memory_used_bytes", "used_memory", "The data and the scripts."),
    ("memory_resident_bytes", "used_memory_rss", "The whole process."),
    ("memory_max_bytes", "maxmemory", "The setting maxmemory. 0 is no limit."),
    ("memory_refusals_total", "memory_refusals", "Commands refused for memory."),
    (
        "unknown_commands_total",
        "unknown_commands",
        "Requests for a command that does not exist here.",
    ),
    ("slow_commands_total", "slowlog_commands_count", "Commands that entered the slow log."),
    ("keyspace_hits_total", "keyspace_hits", "Reads of a key that exists."),
    ("keyspace_misses_total", "keyspace_misses", "Reads of a key that does not."),
    ("expired_keys_total", "expired_keys", "Keys removed at their deadline."),
    ("evicted_keys_total", "evicted_keys", "Keys removed for memory."),
    ("expired_members_total", "expired_subkeys", "Members removed at their deadline."),
    ("capped_members_total", "capped_members", "Members dropped by a cap."),
    (
        "disk_failures_total",
        "disk_failures",
        "Outages of the log, and failed dumps and compactions.",
    ),
    ("log_enabled", "aof_enabled", "1 with appendonly yes."),
    ("log_ok", "aof_last_write_status", "0 while the log can't be written."),
    ("log_size_bytes", "aof_current_size", "The size of the log."),
    ("compaction_ok", "aof_last_bgrewrite_status", "0 if the latest compaction failed."),
    ("dump_ok", "rdb_last_bgsave_status", "0 if the latest dump failed."),
    (
        "dump_timestamp_seconds",
        "rdb_last_save_time",
        "When the latest dump was made, or else the start.",
    ),
    ("changes_since_dump", "rdb_changes_since_last_save", "Changes that no dump has."),
    ("replica", "role", "1 on a replica."),
    ("replicas", "connected_slaves", "Replicas that are connected."),
    ("primary_link_up", "master_link_status", "On a replica, 1 while it follows its primary."),
    ("replication_offset_bytes", "master_repl_offset", "The length of the stream of writes."),
    ("full_syncs_total", "sync_full", "Snapshots sent to replicas."),
];

/// The name, its label, how the fields of INFO start, the part of their values, and the help.
const LABELLED: &[(&str, &str, &str, &str, &str)] = &[
    ("keys", "db", "db", "keys", "Keys in each database."),
    ("keys_expiring", "db", "db", "expires", "Those that have a deadline."),
    ("errors_total", "code", "errorstat_", "count", "Error replies, by their first word."),
    (
        "access_denied_total",
        "reason",
        "acl_access_denied_",
        "",
        "Logins and commands that were denied.",
    ),
    ("replica_lag_seconds", "replica", "slave", "lag", "Time since each replica last reported."),
];

pub fn answer(view: &View) -> Response {
    match view.figures() {
        Ok(figures) => {
            let encoded = TextEncoder.encode_to_string(&families(&figures));
            respond(
                StatusCode::OK,
                TEXT_FORMAT,
                encoded.expect("each family has a name and a metric"),
            )
        }
        Err(obstacle) => text(status_of(&obstacle), &obstacle.to_string()),
    }
}

/// A family's samples, each with the value of its label.
type Samples<'a> = Vec<(&'a str, f64)>;

fn families(figures: &Figures) -> Vec<MetricFamily> {
    let (info, mut all): (HashMap<_, _>, _) = (figures.info().collect(), Vec::new());
    all.push(numbers("info", "version", "Always 1.", vec![(env!("CARGO_PKG_VERSION"), 1.0)]));
    all.push(numbers(
        "ready",
        "",
        "1 while /readyz succeeds.",
        vec![("", figures.hindrance.is_none().into())],
    ));
    for (name, field, help) in PLAIN {
        let value = info.get(field).and_then(|value| number(value));
        all.push(numbers(name, "", help, value.iter().map(|&value| ("", value)).collect()));
    }
    for (name, label, start, part, help) in LABELLED {
        let sample = |(field, value): (_, &str)| {
            let own = value.split(',').find_map(|pair| pair.strip_prefix(part))?;
            Some((str::strip_prefix(field, start)?, number(own.trim_start_matches('='))?))
        };
        all.push(numbers(name, label, help, figures.info().filter_map(sample).collect()));
    }
    let by_command = |count: fn(&CommandFigures) -> u64| {
        figures.commands.iter().map(|it| (it.name, count(it) as f64)).collect()
    };
    all.push(numbers("commands_total", "command", "Commands that ran.", by_command(|it| it.calls)));
    all.push(numbers(
        "commands_failed_total",
        "command",
        "Those that gave an error.",
        by_command(|it| it.failed),
    ));
    all.push(numbers(
        "commands_rejected_total",
        "command",
        "Commands refused before they ran.",
        by_command(|it| it.rejected),
    ));
    let timed = figures.commands.iter().filter_map(durations).collect();
    all.push(family(
        "command_duration_seconds",
        "The time that commands ran for.",
        MetricType::HISTOGRAM,
        timed,
    ));
    all.retain(|family| !family.get_metric().is_empty());
    all
}

fn number(text: &str) -> Option<f64> {
    match text {
        "ok" | "up" | "slave" => Some(1.0),
        "err" | "down" | "master" => Some(0.0),
        _ => text.parse().ok(),
    }
}

fn family(name: &str, help: &str, kind: MetricType, metrics: Vec<Metric>) -> MetricFamily {
    let mut family = MetricFamily::default();
    family.set_name(format!("zsetd_{name}"));
    family.set_help(help.into());
    family.set_field_type(kind);
    family.set_metric(metrics);
    family
}

/// An empty name stands for no label.
fn labelled(name: &str, value: &str) -> Metric {
    let mut label = LabelPair::default();
    label.set_name(name.into());
    label.set_value(value.into());
    Metric::from_label(if name.is_empty() { Vec::new() } else { vec![label] })
}

fn numbers(name: &str, label: &str, help: &str, samples: Samples) -> MetricFamily {
    let kind = if name.ends_with("_total") { MetricType::COUNTER } else { MetricType::GAUGE };
    // The encoder reads the one that goes with the family's type.
    let metric = |(label_value, value)| {
        let (mut metric, mut counter, mut gauge) =
            (labelled(label, label_value), Counter::default(), Gauge::default());
        counter.set_value(value);
        gauge.set_value(value);
        metric.set_counter(counter);
        metric.set_gauge(gauge);
        metric
    };
    family(name, help, kind, samples.into_iter().map(metric).collect())
}

fn durations(command: &CommandFigures) -> Option<Metric> {
    let bucket = |(&nanos, &calls): (&u64, &u64)| {
        let mut bucket = Bucket::default();
        bucket.set_upper_bound(nanos as f64 / 1e9);
        bucket.set_cumulative_count(calls);
        bucket
    };
    let (all, within) = command.calls_within.as_ref()?.split_last()?;
    let (mut metric, mut histogram) = (labelled("command", command.name), Histogram::default());
    histogram.set_bucket(Figures::BOUNDS.iter().zip(within).map(bucket).collect());
    histogram.set_sample_count(*all);
    histogram.set_sample_sum(command.nanos as f64 / 1e9);
    metric.set_histogram(histogram);
    Some(metric)
}
