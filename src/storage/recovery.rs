//! What happens when the log can't be written: writes are refused, those that didn't reach it are
//! undone, and the disk is tried again until it works.

use std::io::{self, BufReader, Read};

use tracing::{info, warn};

use super::disk::{Cancel, Cursor};
use super::error::Fault;
use super::log::{LOG, LogFile, Position};
use super::record::{self, Kind};
use super::snapshot::Loading;
use super::{Storage, job};
use crate::engine::{Engine, Mark};
use crate::keyspace::{Keyspace, Millis};

const RETRY_MILLIS: u64 = 500;
/// The room that the disk must have before writes resume.
const PROBE_LEN: usize = 64 * 1024;
const REMEMBERED_LOSSES: usize = 1024;

/// The writes that one failure cost, by where they end in the journal.
pub struct Loss {
    pub after: Mark,
    pub undone_up_to: Option<Mark>,
    pub cause: Box<str>,
}

pub struct Failure {
    /// After a failed sync the system may have dropped what it held, so the file can't be trusted.
    pub needs_new_log: bool,
    pub needs_undo: bool,
    tried_at: Millis,
}

impl Storage {
    pub(super) fn fail(&mut self, engine: &mut Engine, error: &io::Error, is_sync: bool) {
        if self.compaction.can_be_abandoned() {
            self.abandon_compaction(engine, error);
        }
        let Some(log) = &mut self.log else { return };
        if let Some(failure) = &mut self.failure {
            failure.needs_new_log |= is_sync;
            return;
        }
        warn!(
            "can't write {}: {error}; refusing writes until it can",
            self.disk.path(LOG).display()
        );
        // An interim log has no snapshot to go back to, so its writes stand, and await the next.
        let (after, needs_new_log) = (log.acknowledged.mark, is_sync || !log.is_installed);
        let needs_undo = log.is_installed && engine.journal.mark() > after;
        if needs_undo {
            engine.persistence.has_refused_writes = true;
            engine.drop_replicas();
            self.losses.drain(..self.losses.len().saturating_sub(REMEMBERED_LOSSES));
            self.losses.push(Loss { after, undone_up_to: None, cause: error.to_string().into() });
        }
        log.written = log.acknowledged;
        log.synced.appended = log.synced.appended.min(log.written.appended);
        self.failure = Some(Failure { needs_new_log, needs_undo, tried_at: engine.now() });
        engine.persistence.log_failure = Some(error.to_string().into());
    }

    pub(super) fn plan_recovery(&mut self, engine: &Engine) {
        let (Some(log), Some(failure), false) = (&self.log, &mut self.failure, self.is_syncing)
        else {
            return;
        };
        let (file, end, cancel) = (log.current.clone(), log.written, self.cancel.clone());
        if failure.needs_undo {
            self.is_syncing = true;
            self.ready.push(job(
                move || (cut(&file, end), reload(&file, end, &cancel)),
                |storage, engine, (cut, reloaded)| storage.undo(engine, cut.is_ok(), reloaded),
            ));
        } else if !failure.needs_new_log && engine.now().abs_diff(failure.tried_at) >= RETRY_MILLIS
        {
            (self.is_syncing, failure.tried_at) = (true, engine.now());
            self.ready.push(job(
                move || probe(&file, end),
                |storage, engine, outcome| {
                    storage.is_syncing = false;
                    match outcome {
                        Ok(true) => storage.resume(engine),
                        Ok(false) => {}
                        Err(error) => storage.fail(engine, &error, true),
                    }
                },
            ));
        }
    }

    /// Goes back to the data that the log holds.
    fn undo(&mut self, engine: &mut Engine, was_cut: bool, reloaded: Result<Keyspace, Fault>) {
        let (Some(log), Some(failure)) = (&mut self.log, &mut self.failure) else { return };
        (self.is_syncing, failure.needs_undo) = (false, false);
        failure.needs_new_log |= !was_cut || reloaded.is_err();
        match reloaded {
            Ok(keyspace) => engine.keyspace.adopt(keyspace),
            Err(fault) => {
                warn!("can't read the log back, so the refused writes stay in memory: {fault}")
            }
        }
        if let Some(loss) = self.losses.last_mut() {
            loss.undone_up_to = Some(engine.journal.mark());
        }
        engine.persistence.has_refused_writes = false;
        engine.forget_history();
        engine.journal.discard();
        log.skip_to(engine.journal.mark());
    }

    pub(super) fn resume(&mut self, engine: &mut Engine) {
        info!("the log can be written again: taking writes");
        (self.failure, engine.persistence.log_failure) = (None, None);
    }
}

fn cut(log: &LogFile, end: Position) -> io::Result<()> {
    log.file.truncate(log.offset(end))?;
    log.file.sync()
}

fn reload(log: &LogFile, end: Position, cancel: &Cancel) -> Result<Keyspace, Fault> {
    let (mut loading, size) = (Loading::new(false), log.offset(end));
    let extent = loading.read_log(BufReader::new(Cursor::new(&*log.file, 0, cancel).take(size)))?;
    if extent.records == size { Ok(loading.keyspace) } else { Err(Fault::Damaged(extent.records)) }
}

/// Whether the disk has room again. An error is worse than a lack of room.
fn probe(log: &LogFile, end: Position) -> io::Result<bool> {
    let mut padding = Vec::new();
    record::encode(Kind::Padding, &vec![0; PROBE_LEN], &mut padding);
    let has_room = log.file.write_at(&padding, log.offset(end)).is_ok();
    cut(log, end).map(|()| has_room)
}
