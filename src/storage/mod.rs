//! Keeps the data on disk: the log, its compaction, and dumps.
//!
//! Only appending to the log happens on the keyspace's thread. All else is a [`Job`], which the
//! caller runs wherever it likes, so tests can put every step in any order.

pub mod check;
mod compaction;
mod disk;
mod dump;
mod error;
mod load;
mod log;
mod origin;
mod record;
mod recovery;
mod redis_log;
mod replacement;
mod snapshot;
mod start;

use std::io;
use std::sync::Arc;

use compaction::Compaction;
use disk::Cancel;
pub use disk::{Disk, File, Folder};
pub use error::{Error, Fault};
use log::Log;
use origin::Origin;
use recovery::{Failure, Loss};
pub use snapshot::{Loading, Snapshot};

use crate::config::Fsync;
use crate::engine::{Engine, Receipt};
use crate::keyspace::Millis;

/// Work for another thread. What it returns must be run on the keyspace's thread, at a moment when
/// the engine is not busy with a script.
pub type Job = Box<dyn FnOnce() -> Sequel + Send>;
pub type Sequel = Box<dyn FnOnce(&mut Storage, &mut Engine) + Send>;

fn job<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
    then: impl FnOnce(&mut Storage, &mut Engine, T) + Send + 'static,
) -> Job {
    Box::new(move || {
        let outcome = work();
        Box::new(move |storage, engine| then(storage, engine, outcome))
    })
}

/// What may be done with a client's replies.
pub enum Verdict {
    Send,
    Wait,
    /// Its writes could not be logged, for this reason, and were undone.
    Refuse(Box<str>),
}

pub struct Storage {
    disk: Arc<dyn Disk>,
    cancel: Cancel,
    origin: Origin,
    log: Option<Log>,
    /// One job at a time syncs the log, or puts it right.
    is_syncing: bool,
    synced_at: Millis,
    compaction: Compaction,
    failure: Option<Failure>,
    /// Oldest first. A client that was paused asks for its verdict late.
    losses: Vec<Loss>,
    /// Whether the dump in the folder is still one that Redis wrote.
    has_redis_dump: bool,
    /// Why the server can't start.
    pub fatal: Option<Error>,
    ready: Vec<Job>,
}

impl Storage {
    /// Appends the journal to the log.
    pub fn commit(&mut self, engine: &mut Engine) {
        let (Some(log), None) = (&mut self.log, &self.failure) else {
            return;
        };
        if engine.journal.sealed().is_empty() {
            return;
        }
        match log.append(engine.journal.sealed(), engine.journal.mark()) {
            Ok(Ok(())) => {}
            Ok(Err(error)) if self.compaction.can_be_abandoned() => {
                self.abandon_compaction(engine, &error)
            }
            Ok(Err(error)) | Err(error) => return self.fail(engine, &error, false),
        }
        engine.journal.advance();
        self.acknowledge(engine);
    }

    fn acknowledge(&mut self, engine: &mut Engine) {
        if let Some(log) = &mut self.log {
            let needs_sync = engine.config().appendfsync == Fsync::Always && log.is_installed;
            let safe = if needs_sync { log.synced } else { log.written };
            if safe.appended > log.acknowledged.appended {
                log.acknowledged = safe;
            }
            (engine.persistence.log_bytes, engine.persistence.log_base_bytes) =
                (log.size(), log.current.base);
        }
    }

    #[inline]
    pub fn verdict(&self, receipt: Receipt) -> Verdict {
        if let Some(written) = receipt.written
            && let Some(loss) = self.losses.iter().rfind(|loss| loss.after < written)
        {
            match loss.undone_up_to {
                None => return Verdict::Wait,
                Some(end) if written <= end => return Verdict::Refuse(loss.cause.clone()),
                Some(_) => {}
            }
        }
        match (&self.log, &self.failure) {
            (Some(log), None) if receipt.seen > log.acknowledged.mark => Verdict::Wait,
            _ => Verdict::Send,
        }
    }

    /// The work that should start now. Call it after a commit or a sequel, and now and then.
    pub fn jobs(&mut self, engine: &mut Engine) -> Vec<Job> {
        if engine.persistence.loading.is_none() && !engine.is_busy() {
            self.commit(engine);
            self.follow_settings(engine);
            self.acknowledge(engine);
            if !self.cancel.is_set() {
                self.plan_recovery(engine);
                self.plan_replacement(engine);
                self.plan_compaction(engine);
                self.plan_dump(engine);
            }
        }
        self.plan_sync(engine);
        std::mem::take(&mut self.ready)
    }

    fn plan_sync(&mut self, engine: &Engine) {
        let (Some(log), None, false) = (&self.log, &self.failure, self.is_syncing) else {
            return;
        };
        let is_due = || match engine.config().appendfsync {
            Fsync::Always => true,
            Fsync::EverySecond => engine.now().abs_diff(self.synced_at) >= 900,
            Fsync::Never => false,
        };
        if log.written.appended > log.synced.appended && log.is_installed && is_due() {
            (self.is_syncing, self.synced_at) = (true, engine.now());
            let (file, position) = (Arc::clone(&log.current.file), log.written);
            self.ready.push(job(
                move || file.sync(),
                move |storage, engine, result| storage.end_sync(engine, result.map(|()| position)),
            ));
        }
    }

    fn end_sync(&mut self, engine: &mut Engine, result: io::Result<log::Position>) {
        self.is_syncing = false;
        match (result, &mut self.log) {
            (Ok(position), Some(log)) if self.failure.is_none() => log.synced = position,
            (Ok(_), _) => {}
            (Err(error), _) => self.fail(engine, &error, true),
        }
        self.acknowledge(engine);
    }

    /// Makes the jobs under way end soon, and starts no more but syncs.
    pub fn wind_down(&self) {
        self.cancel.set();
    }

    /// The last writes before the server stops. No job may be under way.
    pub fn close(&mut self, engine: &mut Engine) -> Result<(), Error> {
        self.commit(engine);
        let closed = self.close_log(engine);
        if engine.needs_last_save() {
            self.save_now(engine)?;
        }
        closed.map_err(|error| Error::In(self.disk.path(log::LOG), error.into()))
    }

    /// A log that was just switched on, or that can't be trusted, is written anew.
    fn close_log(&self, engine: &Engine) -> io::Result<()> {
        let Some(log) = &self.log else { return Ok(()) };
        let needs_new_log = self
            .failure
            .as_ref()
            .map_or(!log.is_installed, |failure| failure.needs_new_log && !failure.needs_undo);
        // A stop without saving may have left a script half done.
        if !needs_new_log || engine.persistence.save_on_stop == Some(false) {
            return log.current.file.sync();
        }
        let snapshot = Snapshot::of(&engine.keyspace, &self.origin, engine.now());
        start::create_log(&*self.disk, snapshot, &Cancel::default()).map(drop)
    }
}
