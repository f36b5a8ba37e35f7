//! INFO's section on persistence.

use std::sync::atomic::Ordering;

use super::Report;
use crate::engine::parts::Parts;
use crate::keyspace::Millis;
use crate::storage::{Chore, Status, Storage};

pub fn report(parts: &Parts, report: &mut Report) {
    let storage = parts.storage.as_ref();
    let state = storage
        .map_or(Status { saved_at: parts.clock.started, ..Status::default() }, Storage::status);
    let (progress, status) =
        (storage.and_then(Storage::progress), |has_failed| if has_failed { "err" } else { "ok" });
    report.field("loading", u8::from(progress.is_some()));
    if let Some(progress) = progress {
        report.field("loading_total_bytes", progress.total.load(Ordering::Relaxed));
        report.field("loading_loaded_bytes", progress.done.load(Ordering::Relaxed));
        report.field("loading_loaded_perc", format_args!("{:.2}", progress.percent()));
    }
    report.field("rdb_changes_since_last_save", parts.keyspace.changes() - state.saved_changes);
    report.field("rdb_bgsave_in_progress", u8::from(state.is_saving));
    report.field("rdb_last_save_time", state.saved_at / 1000);
    report.field("rdb_last_bgsave_status", status(state.saves.failed_at.is_some()));
    report.field("rdb_saves", state.saves.completed);
    report.field("rdb_saves_consecutive_failures", state.saves.failures);
    report.field("rdb_last_load_keys_loaded", state.loaded_keys);
    durations(report, "rdb", "bgsave", state.saves, state.is_saving, parts.keyspace.now);
    report.field("aof_enabled", u8::from(parts.config.appendonly));
    report.field("aof_rewrite_in_progress", u8::from(state.is_compacting));
    report.field("aof_rewrite_scheduled", u8::from(state.compactions.is_wanted));
    report.field("aof_last_bgrewrite_status", status(state.compactions.failed_at.is_some()));
    report.field("aof_rewrites", state.compactions.completed);
    report.field("aof_rewrites_consecutive_failures", state.compactions.failures);
    durations(report, "aof", "rewrite", state.compactions, state.is_compacting, parts.keyspace.now);
    report.field("aof_last_write_status", status(storage.and_then(Storage::log_failure).is_some()));
    if parts.config.appendonly {
        report.field("aof_current_size", state.log_bytes);
        report.field("aof_base_size", state.log_base_bytes);
        report.field("aof_pending_rewrite", u8::from(state.compactions.is_wanted));
        report.field("aof_buffer_length", state.staged_bytes);
        // No write waits for an earlier sync.
        report.zeros("aof_delayed_fsync");
    }
    report.zeros(
        "async_loading current_cow_peak current_cow_size current_cow_size_age rdb_last_cow_size \
         aof_last_cow_size module_fork_in_progress module_fork_last_cow_size",
    );
    report.decimal("current_fork_perc", 0.0);
    report.field(
        "disk_failures",
        state.log_outages + state.saves.all_failures + state.compactions.all_failures,
    );
    report.field("unsupported_keys_skipped", parts.upstream.replay.skipped);
}

fn durations(report: &mut Report, file: &str, work: &str, chore: Chore, is_on: bool, now: Millis) {
    let current = chore.began_at.filter(|_| is_on).map(|at| now - at);
    for (which, millis) in [("last", chore.took), ("current", current)] {
        let seconds = millis.map_or(-1, |millis| millis.max(0) / 1000);
        report.field(format_args!("{file}_{which}_{work}_time_sec"), seconds);
    }
}
