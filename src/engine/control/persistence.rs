//! SAVE and its relatives. The engine only asks: storage does the work, and reports here.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::controls;
use super::info::Report;
use crate::command::{Args, Keys};
use crate::engine::blocking::Cause;
use crate::engine::{Engine, Error, Result};
use crate::keyspace::Millis;

controls! {
    "server";
    "save" 1 [ADMIN NOSCRIPT NO_MULTI] Keys::NONE => save,
        "", "Writes a dump, and answers when it is done. Other clients are served meanwhile.";
    "bgsave" -1 [ADMIN NOSCRIPT] Keys::NONE => save_in_background, "[SCHEDULE]", "Starts writing a dump.";
    "lastsave" 1 [LOADING STALE FAST] Keys::NONE => last_save, "", "Gives the Unix time of the latest dump.";
    "bgrewriteaof" 1 [ADMIN NOSCRIPT] Keys::NONE => compact, "", "Starts compacting the log.";
}

/// How far a load on another thread has come, in bytes.
#[derive(Default)]
pub struct Progress {
    pub done: AtomicU64,
    pub total: AtomicU64,
}

impl Progress {
    pub fn percent(&self) -> f64 {
        let [done, total] = [&self.done, &self.total].map(|it| it.load(Ordering::Relaxed) as f64);
        (100.0 * done / total.max(1.0)).min(100.0)
    }
}

/// A kind of work that runs in the background.
#[derive(Default)]
pub struct Chore {
    pub is_wanted: bool,
    pub is_running: bool,
    pub has_failed: bool,
    pub completed: u64,
    /// When it last ended, however it went.
    pub ended_at: Millis,
}

impl Chore {
    fn is_under_way(&self) -> bool {
        self.is_wanted || self.is_running
    }

    pub fn start(&mut self) {
        (self.is_wanted, self.is_running) = (false, true);
    }

    pub fn end(&mut self, has_failed: bool, now: Millis) {
        (self.is_running, self.has_failed, self.ended_at) = (false, has_failed, now);
        self.completed += u64::from(!has_failed);
    }
}

#[derive(Default)]
pub struct Persistence {
    pub loading: Option<Arc<Progress>>,
    /// Why the log takes no writes.
    pub log_failure: Option<Box<str>>,
    /// Until they are undone.
    pub has_refused_writes: bool,
    pub saving: Chore,
    pub compaction: Chore,
    pub saved_at: Millis,
    /// The keyspace's count of changes in the latest dump.
    pub saved_changes: u64,
    /// What SHUTDOWN said about a last dump.
    pub save_on_stop: Option<bool>,
    pub log_bytes: u64,
    pub log_base_bytes: u64,
    pub skipped_keys: usize,
}

fn ask_for_save(engine: &mut Engine, may_queue: bool) -> Result {
    if engine.config.dir.is_none() {
        return Err(Error::NoFolder);
    }
    if engine.persistence.saving.is_under_way() && !may_queue {
        return Err(Error::AlreadySaving);
    }
    engine.persistence.saving.is_wanted = true;
    engine.host.attend();
    Ok(())
}

fn save(engine: &mut Engine, _: Args) -> Result {
    ask_for_save(engine, false)?;
    engine.wait_for(Cause::Save { then_stop: false }, None);
    Ok(())
}

fn save_in_background(engine: &mut Engine, mut args: Args) -> Result {
    args.keyword("SCHEDULE");
    args.finish()?;
    ask_for_save(engine, false)?;
    engine.reply().status("Background saving started");
    Ok(())
}

fn last_save(engine: &mut Engine, _: Args) -> Result {
    let seconds = engine.persistence.saved_at / 1000;
    engine.reply().integer(seconds);
    Ok(())
}

fn compact(engine: &mut Engine, _: Args) -> Result {
    if !engine.config.appendonly {
        return Err(Error::NoLog);
    }
    if engine.persistence.compaction.is_under_way() {
        return Err(Error::AlreadyCompacting);
    }
    engine.persistence.compaction.is_wanted = true;
    engine.host.attend();
    engine.reply().status("Background append only file rewriting started");
    Ok(())
}

impl Engine {
    pub fn unsaved_changes(&self) -> u64 {
        self.keyspace.changes() - self.persistence.saved_changes
    }

    /// Whether a stop should write a dump first.
    pub fn needs_last_save(&self) -> bool {
        let by_rule = !self.config.save.is_empty();
        self.persistence.save_on_stop.unwrap_or(by_rule)
            && self.persistence.loading.is_none()
            && self.unsaved_changes() > 0
    }

    /// Stops the server, after a dump if one is due: failing to write it calls the stop off.
    pub(super) fn stop_after_saving(&mut self, is_forced: bool) -> Result {
        let is_explicit = self.persistence.save_on_stop == Some(true);
        if (is_explicit || self.needs_last_save())
            && !is_forced
            && self.persistence.loading.is_none()
        {
            ask_for_save(self, true)?;
            self.wait_for(Cause::Save { then_stop: true }, None);
        } else {
            self.host.shut_down();
            self.close();
        }
        Ok(())
    }

    /// Answers those who wait for a dump.
    pub fn report_save(&mut self, failure: Option<&str>) {
        for id in self.waiting_clients(|cause| matches!(cause, Cause::Save { .. })) {
            self.current = id;
            let then_stop = matches!(self.stop_waiting(id), Some(Cause::Save { then_stop: true }));
            match failure {
                None if then_stop => {
                    self.host.shut_down();
                    self.close();
                }
                None => self.reply().ok(),
                Some(_) if then_stop => {
                    self.persistence.save_on_stop = None;
                    self.answer_error(&Error::ShutdownFailed);
                }
                Some(cause) => self.answer_error(&Error::Failed(cause.into())),
            }
        }
    }

    /// Why a write would not be kept, if so.
    #[inline]
    pub(in crate::engine) fn check_disk(&self) -> Result {
        let (state, config) = (&self.persistence, &self.config);
        if let Some(cause) = &state.log_failure {
            return Err(Error::LogFailure(cause.clone()));
        }
        let relies_on_dumps = || !config.appendonly && !config.save.is_empty();
        if state.saving.has_failed && config.stop_writes_on_bgsave_error && relies_on_dumps() {
            return Err(Error::SaveFailure);
        }
        Ok(())
    }
}

pub fn report(engine: &Engine, report: &mut Report) {
    let state = &engine.persistence;
    let status = |has_failed| if has_failed { "err" } else { "ok" };
    report.field("loading", u8::from(state.loading.is_some()));
    if let Some(progress) = &state.loading {
        report.field("loading_total_bytes", progress.total.load(Ordering::Relaxed));
        report.field("loading_loaded_bytes", progress.done.load(Ordering::Relaxed));
        report.field("loading_loaded_perc", format_args!("{:.2}", progress.percent()));
    }
    report.field("rdb_changes_since_last_save", engine.unsaved_changes());
    report.field("rdb_bgsave_in_progress", u8::from(state.saving.is_under_way()));
    report.field("rdb_last_save_time", state.saved_at / 1000);
    report.field("rdb_last_bgsave_status", status(state.saving.has_failed));
    report.field("rdb_saves", state.saving.completed);
    report.field("aof_enabled", u8::from(engine.config.appendonly));
    report.field("aof_rewrite_in_progress", u8::from(state.compaction.is_under_way()));
    report.field("aof_rewrite_scheduled", u8::from(state.compaction.is_wanted));
    report.field("aof_last_bgrewrite_status", status(state.compaction.has_failed));
    report.field("aof_rewrites", state.compaction.completed);
    report.field("aof_last_write_status", status(state.log_failure.is_some()));
    if engine.config.appendonly {
        report.field("aof_current_size", state.log_bytes);
        report.field("aof_base_size", state.log_base_bytes);
    }
    report.field("unsupported_keys_skipped", state.skipped_keys);
}
