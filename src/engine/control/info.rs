//! INFO.

use std::fmt::{Display, Write};

use super::controls;
use crate::command::{Args, Keys, Result};
use crate::engine::{Engine, REDIS_VERSION};

controls! {
    "server";
    "info" -1 [LOADING STALE] Keys::NONE => info,
        "[section [section ...]]", "Reports on the server and its data.";
}

#[derive(Default)]
struct Report(String);

impl Report {
    fn field(&mut self, name: impl Display, value: impl Display) {
        write!(self.0, "{name}:{value}\r\n").expect("a string takes any text");
    }
}

type Section = fn(&Engine, &mut Report);

const SECTIONS: &[(&str, Section)] = &[
    ("Server", server),
    ("Clients", |engine, report| report.field("connected_clients", engine.clients.0.len())),
    ("Persistence", |_, report| report.field("loading", 0)),
    ("Replication", |_, report| report.field("role", "master")),
    ("Cluster", |_, report| report.field("cluster_enabled", 0)),
    ("Keyspace", keyspace),
];

fn info(engine: &mut Engine, args: Args) -> Result {
    let names = |name: &str| args.rest.iter().any(|arg| arg.eq_ignore_ascii_case(name.as_bytes()));
    let wants_all = args.is_empty() || ["default", "all", "everything"].into_iter().any(names);
    let mut sections = Vec::new();
    for (title, section) in SECTIONS.iter().filter(|(title, _)| wants_all || names(title)) {
        let mut report = Report(format!("# {title}\r\n"));
        section(engine, &mut report);
        sections.push(report.0);
    }
    engine.reply().text(&sections.join("\r\n"));
    Ok(())
}

fn server(engine: &Engine, report: &mut Report) {
    report.field("redis_version", REDIS_VERSION);
    report.field("server_name", "zsetd");
    report.field("zsetd_version", env!("CARGO_PKG_VERSION"));
    report.field("redis_mode", "standalone");
    report.field("tcp_port", engine.config.port);
    report.field("uptime_in_seconds", (engine.keyspace.now - engine.started) / 1000);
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
