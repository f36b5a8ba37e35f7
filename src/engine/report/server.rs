//! INFO's section on the server.

use std::env;

use itertools::Itertools;
use nix::sys::utsname::uname;

use super::Report;
use crate::config::Supervised;
use crate::engine::parts::Parts;

pub fn report(parts: &Parts, report: &mut Report) {
    let (config, now) = (&parts.config, parts.keyspace.now);
    let uptime = (now - parts.clock.started) / 1000;
    report.field("redis_version", config.reported_version());
    report.field("server_name", "zsetd");
    report.field("zsetd_version", env!("CARGO_PKG_VERSION"));
    // What Redis says when it was not built from Git, or not by GCC.
    report.field("redis_git_sha1", "00000000");
    report.zeros("redis_git_dirty redis_build_id");
    report.field("gcc_version", "0.0.0");
    report.field("redis_mode", config.mode());
    if let Ok(system) = uname() {
        let words = [system.sysname(), system.release(), system.machine()];
        report.text("os", words.iter().map(|word| word.display()).join(" "));
    }
    report.field("arch_bits", usize::BITS);
    report.field("multiplexing_api", if cfg!(target_os = "linux") { "epoll" } else { "kqueue" });
    report.field("process_id", std::process::id());
    report.field(
        "process_supervised",
        match config.supervised.resolved() {
            Supervised::Systemd => "systemd",
            Supervised::Upstart => "upstart",
            Supervised::No | Supervised::Auto => "no",
        },
    );
    report.field("run_id", &parts.clock.run_id);
    report.field("tcp_port", config.main_port());
    report.field("server_time_usec", parts.host.unix_micros());
    report.field("uptime_in_seconds", uptime);
    report.field("uptime_in_days", uptime / 86_400);
    // Work in the background has a turn every 100 ms.
    report.field("hz", 10);
    report.field("configured_hz", config.text_of("hz"));
    report.field("lru_clock", now / 1000 % (1 << 24));
    report.text("executable", env::current_exe().unwrap_or_default().display());
    report.text("config_file", config.file.clone().unwrap_or_default().display());
    report.zeros("io_threads_active");
    let hosts = config.bind.iter().map(|bind| format!("bind={},", bind.host)).join("");
    if config.port != 0 {
        report.field("listener0", format_args!("name=tcp,{hosts}port={}", config.port));
    }
    if let Some(path) = &config.unixsocket {
        report.text("listener1", format_args!("name=unix,bind={}", path.display()));
    }
    if let Some(port) = config.tls.port {
        report.field("listener2", format_args!("name=tls,{hosts}port={port}"));
    }
}
