//! INFO. It has those of Redis's fields that have a true value here.

use itertools::Itertools;

use super::Report;
use crate::engine::CpuTimes;
use crate::engine::parts::Parts;
use crate::engine::registry::REGISTRY;

type Section = fn(&Parts, &mut Report);

const SECTIONS: &[(&str, Section)] = &[
    ("Server", super::server::report),
    ("Clients", super::clients::report),
    ("Memory", super::memory::report),
    ("Persistence", super::persistence::report),
    ("Stats", super::stats::report),
    ("Replication", super::replication::report),
    ("CPU", cpu),
    ("Modules", |_, _| {}),
    ("Commandstats", commands),
    ("Errorstats", errors),
    ("Latencystats", latencies),
    ("Cluster", |parts, report| {
        report.field("cluster_enabled", u8::from(parts.config.cluster_enabled))
    }),
    ("Keyspace", keyspace),
];

pub fn text(parts: &Parts, wanted: &[Vec<u8>]) -> String {
    let names = |name: &str| wanted.iter().any(|arg| arg.eq_ignore_ascii_case(name.as_bytes()));
    let is_wanted = |title: &str| {
        let by_default = (wanted.is_empty() || names("default"))
            && !["Commandstats", "Latencystats"].contains(&title);
        by_default || names(title) || names("all") || names("everything")
    };
    let mut sections = Vec::new();
    for (title, section) in SECTIONS.iter().filter(|(title, _)| is_wanted(title)) {
        let mut report = Report(format!("# {title}\r\n"));
        section(parts, &mut report);
        sections.push(report.0);
    }
    sections.join("\r\n")
}

fn cpu(parts: &Parts, report: &mut Report) {
    let usage = parts.host.usage();
    let mut both = |whose: &str, times: CpuTimes| {
        for (kind, time) in [("sys", times.system), ("user", times.user)] {
            report.field(
                format_args!("used_cpu_{kind}{whose}"),
                format_args!("{:.6}", time.as_secs_f64()),
            );
        }
    };
    both("", usage.process);
    // Work in the background is on threads.
    both("_children", CpuTimes::default());
    usage.thread.into_iter().for_each(|times| both("_main_thread", times));
}

fn commands(parts: &Parts, report: &mut Report) {
    let all = REGISTRY.entries.iter().zip(&parts.stats.commands);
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

fn latencies(parts: &Parts, report: &mut Report) {
    let all = REGISTRY.entries.iter().zip(&parts.stats.commands);
    for (entry, stats) in all.filter(|_| parts.config.latency_tracking) {
        let Some(latencies) = &stats.latencies else { continue };
        let spell = |&it: &f64| format!("p{it}={:.3}", latencies.micros_at(it));
        let spelt = parts.config.latency_percentiles.iter().map(spell).join(",");
        report.field(format_args!("latency_percentiles_usec_{}", entry.spec.name), spelt);
    }
}

fn errors(parts: &Parts, report: &mut Report) {
    for (code, count) in &parts.stats.errors_by_code {
        report.field(format_args!("errorstat_{code}"), format_args!("count={count}"));
    }
}

fn keyspace(parts: &Parts, report: &mut Report) {
    for (index, database) in parts.keyspace.databases_in_use().iter().enumerate() {
        let (keys, expires) = (database.records().len(), database.expiring());
        let mean_ttl =
            database.mean_deadline().map_or(0, |mean| (mean - parts.keyspace.now).max(0));
        if keys > 0 {
            report.field(
                format_args!("db{index}"),
                format_args!("keys={keys},expires={expires},avg_ttl={mean_ttl}"),
            );
        }
    }
}
