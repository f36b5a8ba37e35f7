//! Replacing the log by a snapshot and the writes since, while clients are served.
//!
//! The old log gets every write until the new one has its name, so a kill is safe at any point.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use tracing::{info, warn};

use super::disk::Cursor;
use super::log::{LogFile, NEXT_LOG, Position};
use super::snapshot::Snapshot;
use super::{Storage, job};
use crate::engine::Engine;

const RETRY_MILLIS: u64 = 5_000;

#[derive(Clone, Copy, Default)]
pub enum Compaction {
    #[default]
    Idle,
    /// A job writes the snapshot, and then another copies the writes that came meanwhile.
    Preparing,
    /// The next log is complete. Its snapshot was taken at this position.
    Prepared(Position),
    /// A job gives it the log's name.
    Switching,
    /// It has failed, and its last job has yet to end.
    Abandoned,
}

impl Compaction {
    pub fn is_under_way(self) -> bool {
        !matches!(self, Self::Idle)
    }

    pub fn can_be_abandoned(self) -> bool {
        matches!(self, Self::Preparing | Self::Prepared(_))
    }
}

impl Storage {
    pub(super) fn plan_compaction(&mut self, engine: &mut Engine) {
        let Some(log) = &self.log else { return };
        match self.compaction {
            Compaction::Idle if self.wants_compaction(engine) => self.write_snapshot(engine),
            // A write that may yet be undone must not be in the log's snapshot.
            Compaction::Prepared(at)
                if !self.is_syncing && log.acknowledged.appended >= at.appended =>
            {
                self.switch();
            }
            _ => {}
        }
    }

    fn wants_compaction(&self, engine: &Engine) -> bool {
        let (config, state) = (engine.config(), &engine.persistence);
        let growth = u64::from(config.compaction_growth_percent);
        let has_grown = growth > 0
            && state.log_bytes >= config.compaction_min_size as u64
            && (state.log_bytes - state.log_base_bytes) * 100
                >= state.log_base_bytes.saturating_mul(growth);
        let is_needed = match &self.failure {
            Some(failure) if !failure.needs_new_log || failure.needs_undo => return false,
            Some(_) => true,
            None => has_grown || self.log.as_ref().is_some_and(|log| !log.is_installed),
        };
        let chore = &state.compaction;
        let may_retry =
            || !chore.has_failed || engine.now().abs_diff(chore.ended_at) >= RETRY_MILLIS;
        chore.is_wanted || (is_needed && may_retry())
    }

    fn write_snapshot(&mut self, engine: &mut Engine) {
        let Some(log) = &mut self.log else { return };
        engine.persistence.compaction.start();
        // What a failure has kept out of the log is in the snapshot, and must not follow it too.
        engine.journal.advance();
        engine.journal.restart();
        if self.failure.is_some() {
            log.skip_to(engine.journal.mark());
        }
        self.compaction = Compaction::Preparing;
        let snapshot = Snapshot::of(&engine.keyspace, &self.origin, engine.now());
        let (disk, cancel, at) = (Arc::clone(&self.disk), self.cancel.clone(), log.written);
        self.ready.push(job(
            move || LogFile::begin(&*disk, snapshot, at, &cancel),
            move |storage, engine, next| {
                if let Some(next) = storage.goes_on(engine, next) {
                    storage.catch_up(next, at);
                }
            },
        ));
    }

    /// New writes go to both logs from here on, and a job fills the gap before them.
    fn catch_up(&mut self, next: LogFile, from: Position) {
        let Some(log) = &mut self.log else { return };
        log.next = Some(next.clone());
        let (old, cancel) = (log.current.clone(), self.cancel.clone());
        let gap = log.written.appended - from.appended;
        let copy = move || {
            let source = Cursor::new(&*old.file, old.offset(from), &cancel).take(gap);
            let mut target = Cursor::new(&*next.file, next.offset(from), &cancel);
            if io::copy(&mut BufReader::with_capacity(1 << 20, source), &mut target)? < gap {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            next.file.sync()
        };
        self.ready.push(job(copy, move |storage, engine, copied| {
            if storage.goes_on(engine, copied).is_some() {
                storage.compaction = Compaction::Prepared(from);
            }
        }));
    }

    /// The outcome of a job that prepares the next log, unless the compaction ends here.
    fn goes_on<T>(&mut self, engine: &mut Engine, outcome: io::Result<T>) -> Option<T> {
        match (outcome, self.compaction) {
            (Ok(outcome), Compaction::Preparing) => return Some(outcome),
            (Err(error), Compaction::Preparing) => self.abandon_compaction(engine, &error),
            _ => {}
        }
        self.clean_up();
        None
    }

    pub(super) fn abandon_compaction(&mut self, engine: &mut Engine, cause: &io::Error) {
        if !self.cancel.is_set() {
            warn!("could not compact the log, which stays as it is: {cause}");
        }
        engine.persistence.compaction.end(true, engine.now());
        let has_job = matches!(self.compaction, Compaction::Preparing);
        self.compaction = Compaction::Abandoned;
        if !has_job {
            self.clean_up();
        } else if let Some(log) = &mut self.log {
            log.next = None;
        }
    }

    /// Freeing a large file takes time, so that is a job too.
    pub(super) fn clean_up(&mut self) {
        let (disk, next) =
            (Arc::clone(&self.disk), self.log.as_mut().and_then(|log| log.next.take()));
        self.ready.push(job(
            move || drop((next, disk.remove(NEXT_LOG))),
            |storage, _, ()| storage.compaction = Compaction::Idle,
        ));
    }

    /// This counts as a sync of the log, so no other can run beside it.
    fn switch(&mut self) {
        let Some((log, next)) = self.log.as_ref().and_then(|log| Some((log, log.next.clone()?)))
        else {
            return;
        };
        (self.compaction, self.is_syncing) = (Compaction::Switching, true);
        let (disk, position, was_failing) =
            (Arc::clone(&self.disk), log.written, self.failure.is_some());
        self.ready.push(job(
            move || next.take_over(&*disk).map(|()| disk.sync_names()),
            move |storage, engine, renamed| match renamed {
                Ok(synced) => {
                    storage.retire_old_log(engine);
                    if was_failing && synced.is_ok() {
                        storage.resume(engine);
                    }
                    storage.end_sync(engine, synced.map(|()| position));
                }
                Err(error) => {
                    storage.is_syncing = false;
                    storage.abandon_compaction(engine, &error);
                }
            },
        ));
    }

    fn retire_old_log(&mut self, engine: &mut Engine) {
        self.compaction = Compaction::Idle;
        engine.persistence.compaction.end(false, engine.now());
        if let Some(log) = &mut self.log
            && let Some(next) = log.next.take()
        {
            let old = std::mem::replace(&mut log.current, next);
            log.is_installed = true;
            info!("compacted the log from {} to {} bytes", old.offset(log.written), log.size());
            self.ready.push(job(move || drop(old), |_, _, ()| {}));
        }
    }
}
