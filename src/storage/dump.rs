//! Writing dump.rdb.

use std::io;
use std::sync::Arc;

use tracing::{info, warn};

use super::disk::{Cancel, Cursor, File};
use super::snapshot::Snapshot;
use super::{Error, Storage, job};
use crate::config::{Fsync, SaveRule};
use crate::engine::Engine;

const RETRY_MILLIS: u64 = 5_000;

impl Storage {
    pub(super) fn plan_dump(&mut self, engine: &mut Engine) {
        let (state, rules) = (&engine.persistence, &engine.config().save);
        let is_met = |rule: &SaveRule| {
            engine.unsaved_changes() >= rule.changes.max(1).into()
                && engine.now().abs_diff(state.saved_at) >= u64::from(rule.seconds) * 1000
        };
        let is_due = match state.saving.has_failed {
            true => {
                !rules.is_empty() && engine.now().abs_diff(state.saving.ended_at) >= RETRY_MILLIS
            }
            false => rules.iter().any(is_met),
        };
        if (state.saving.is_wanted || is_due)
            && !state.saving.is_running
            && !state.has_refused_writes
        {
            engine.persistence.saving.start();
            let (write, changes) =
                (self.dump_writer(engine, self.cancel.clone()), engine.keyspace.changes());
            let logs = self.unsynced_logs(engine);
            self.ready.push(job(
                move || (logs.iter().try_for_each(|log| log.sync()), write()),
                move |storage, engine, (synced, written)| {
                    if let Err(error) = synced {
                        storage.fail(engine, &error, true);
                    }
                    storage.end_dump(engine, written, changes);
                },
            ));
        }
    }

    /// A start prefers the log to its dumps, so a power cut must not leave it behind one. With
    /// `always` it has every acknowledged write already.
    fn unsynced_logs(&self, engine: &Engine) -> Vec<Arc<dyn File>> {
        let may_lag = engine.config().appendfsync != Fsync::Always && self.failure.is_none();
        let log = self.log.iter().filter(|_| may_lag);
        let files = log.flat_map(|log| log.next.iter().chain([&log.current]));
        files.map(|log| Arc::clone(&log.file)).collect()
    }

    fn end_dump(&mut self, engine: &mut Engine, result: Result<(), Error>, changes: u64) {
        let now = engine.now();
        let state = &mut engine.persistence;
        state.saving.end(result.is_err(), now);
        match &result {
            Ok(()) => {
                (state.saved_at, state.saved_changes, self.has_redis_dump) = (now, changes, false)
            }
            Err(_) if self.cancel.is_set() => {}
            Err(error) => warn!("could not write the dump: {error}"),
        }
        // Whoever asked while this one ran is waiting for a later one.
        if !state.saving.is_wanted {
            engine.report_save(result.err().map(|error| error.to_string()).as_deref());
        }
    }

    pub(super) fn save_now(&self, engine: &Engine) -> Result<(), Error> {
        self.dump_writer(engine, Cancel::default())()
    }

    fn dump_writer(
        &self,
        engine: &Engine,
        cancel: Cancel,
    ) -> impl FnOnce() -> Result<(), Error> + use<> {
        let snapshot = Snapshot::of(&engine.keyspace, &self.origin, engine.now());
        let (disk, name) = (Arc::clone(&self.disk), engine.config().dbfilename.clone());
        let keeps_original = self.has_redis_dump;
        move || {
            let unfinished = format!("{name}.unfinished");
            let write = || -> io::Result<()> {
                let file = disk.create(&unfinished)?;
                snapshot.write(Cursor::new(&*file, 0, &cancel))?;
                file.sync()?;
                if keeps_original {
                    super::check::keep_copy(&*disk, &name, "from-redis", &cancel)?;
                }
                disk.rename(&unfinished, &name)?;
                disk.sync_names()
            };
            let written = write().inspect(|()| info!("wrote {}", disk.path(&name).display()));
            written
                .or_else(|error| disk.remove(&unfinished).and(Err(error)))
                .map_err(|error| Error::In(disk.path(&name), error.into()))
        }
    }
}
