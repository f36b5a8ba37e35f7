//! Replacing all data by a primary's: first the log, and only then the keyspace.

use std::io;
use std::sync::Arc;

use super::compaction::Compaction;
use super::log::{LOG, Log, LogFile, Position};
use super::{Snapshot, Storage, job};
use crate::engine::{Engine, FullSync};

impl Storage {
    pub(super) fn plan_replacement(&mut self, engine: &mut Engine) {
        let is_at_rest = |log: &Log| log.is_installed && log.acknowledged.mark == log.written.mark;
        let can_begin = self.log.as_ref().is_none_or(is_at_rest)
            && self.failure.is_none()
            && !self.is_syncing
            && !self.compaction.is_under_way();
        let Some(sync) = can_begin.then(|| engine.begin_storing()).flatten() else {
            return;
        };
        if self.log.is_none() {
            return engine.adopt(*sync);
        }
        // It uses the next log's name and ends in a sync, so it counts as a compaction.
        (self.compaction, self.is_syncing) = (Compaction::Switching, true);
        let snapshot = Snapshot::of(&sync.keyspace, &self.origin, engine.now());
        let (disk, cancel) = (Arc::clone(&self.disk), self.cancel.clone());
        self.ready.push(job(
            move || {
                let file = LogFile::begin(&*disk, snapshot, Position::default(), &cancel)?;
                file.take_over(&*disk).map(|()| (file, disk.sync_names()))
            },
            move |storage, engine, stored| storage.end_replacement(engine, sync, stored),
        ));
    }

    fn end_replacement(
        &mut self,
        engine: &mut Engine,
        sync: Box<FullSync>,
        stored: io::Result<(LogFile, io::Result<()>)>,
    ) {
        self.is_syncing = false;
        match stored {
            Ok((file, names_synced)) => {
                engine.journal.advance();
                let old = self.log.replace(Log::new(file, true, engine.journal.mark()));
                self.ready.push(job(move || drop(old), |_, _, ()| {}));
                self.compaction = Compaction::Idle;
                names_synced.unwrap_or_else(|error| self.fail(engine, &error, true));
                engine.adopt(*sync);
            }
            Err(error) => {
                let path = self.disk.path(LOG);
                engine.reject_sync(
                    sync,
                    &format!("can't write its data to {}: {error}", path.display()),
                );
                self.compaction = Compaction::Abandoned;
                self.clean_up();
            }
        }
    }
}
