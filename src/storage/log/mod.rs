//! The open log: a snapshot, followed by the writes since. This is the one owner of "writes are
//! failing", and decides which job may touch the file.

mod contents;
mod file;
mod health;
mod inspector;
mod rewrite;
mod tail;

use std::collections::VecDeque;
use std::sync::Arc;
use std::{io, mem};

pub use contents::{Contents, read_origin};
pub use file::LogFile;
pub use health::Health;
use inspector::{Finding, Inspector};
use rewrite::Rewrite;
pub use tail::Mark;
use tail::{Failed, Position, Tail};
use tracing::{info, warn};

use super::disk::{Cancel, Disk};
use super::error::Fault;
use super::jobs::{Jobs, Work};
use super::names::LOG;
use super::notes::{LatestDump, Note, StreamPoint};
use super::snapshot::Snapshot;
use crate::config::Fsync;
use crate::keyspace::{Keyspace, Millis};

const PROBE_EVERY_MILLIS: u64 = 500;
/// The room that the disk must have before writes resume.
const PROBE_LEN: usize = 64 * 1024;

/// The one job at a time that syncs the log, or changes it other than by appending.
enum Task {
    Sync,
    Undo,
    Probe,
    /// Gives the prepared file the log's name. It is spoiled if it misses a write meanwhile.
    Switch {
        is_spoiled: bool,
    },
    /// Replaces the log by one with a primary's data.
    Replace(Cancel),
}

pub enum Done {
    Synced(Position, io::Result<()>),
    Undone { was_cut: bool, reloaded: Option<Result<Box<Keyspace>, Fault>> },
    Probed(io::Result<bool>),
    Switched(Position, io::Result<io::Result<()>>),
    Replaced(io::Result<(LogFile, io::Result<()>)>),
    Inspected(Finding),
    Rewrite(rewrite::Done),
    Freed,
}

/// Writes that are not in the log, and never will be.
pub struct Loss {
    /// The last that is.
    pub after: Mark,
    pub cause: Box<str>,
    /// The data without them. If that can't be had they stay, and may or may not reach the disk.
    pub undone: Option<Box<Keyspace>>,
}

pub enum Report {
    Lost(Loss),
    Rewritten(io::Result<()>),
    Replaced(io::Result<()>),
}

pub struct Log {
    disk: Arc<dyn Disk>,
    tail: Tail,
    health: Health,
    task: Option<Task>,
    rewrite: Rewrite,
    inspector: Inspector,
    synced_at: Millis,
    /// Its latest note on the dump.
    noted: Option<(LatestDump, u64)>,
    jobs: Jobs<Done>,
    pub reports: VecDeque<Report>,
    /// How often it has begun to refuse writes.
    pub outages: u64,
}

impl Log {
    pub fn new(
        disk: Arc<dyn Disk>,
        file: LogFile,
        noted: Option<(LatestDump, u64)>,
        mark: Mark,
    ) -> Self {
        Self {
            health: if file.identity.is_some() { Health::Sound } else { Health::Starting },
            tail: Tail::new(file, mark),
            task: None,
            rewrite: Rewrite::new(Arc::clone(&disk)),
            inspector: Inspector::default(),
            synced_at: 0,
            noted,
            jobs: Jobs::default(),
            reports: VecDeque::new(),
            outages: 0,
            disk,
        }
    }

    #[inline]
    pub fn health(&self) -> &Health {
        &self.health
    }

    #[inline]
    pub fn tail(&self) -> &Tail {
        &self.tail
    }

    pub fn is_rewriting(&self) -> bool {
        !self.rewrite.is_idle() || matches!(self.task, Some(Task::Replace(_)))
    }

    #[inline]
    pub fn is_replacing(&self) -> bool {
        matches!(self.task, Some(Task::Replace(_)))
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.is_idle() || !self.rewrite.is_idle()
    }

    /// Whether all that it should hold is on the disk, and was looked at since [`Self::hurry`].
    pub fn is_at_rest(&self) -> bool {
        let is_synced = self.tail.synced.appended >= self.tail.written.appended;
        !self.has_jobs() && self.health.is_complete() && is_synced && !self.inspector.is_hurried()
    }

    #[inline]
    pub fn stage(&mut self, commands: &[u8], mark: Mark) {
        self.tail.stage(commands, mark);
    }

    /// Appends what is staged. This and notes are the only I/O on the keyspace's thread.
    pub fn flush(&mut self, fsync: Fsync) {
        if self.health.takes_writes() && !self.is_replacing() {
            let flushed = self.tail.flush();
            self.check(flushed);
        }
        match self.health {
            Health::Sound => self.tail.acknowledge(fsync == Fsync::Always),
            Health::Starting => self.tail.acknowledge(false),
            _ => {}
        }
    }

    pub fn note_dump(&mut self, dump: LatestDump) {
        let note = self.tail.current.identity.map(|identity| (dump, identity));
        if let Some((dump, identity)) = note
            && note != self.noted
            && (dump.serial > 0 || dump.file.is_some())
            && self.append(&Note::Dump(dump, identity))
        {
            self.noted = note;
        }
    }

    /// Returns whether it has the note, by which a start tells it from an earlier copy of itself.
    pub fn announce_dump(&mut self, serial: u64) -> bool {
        self.append(&Note::Saving(serial))
    }

    pub fn note_stream(&mut self, point: StreamPoint) {
        self.append(&Note::Stream(point));
    }

    fn append(&mut self, note: &Note) -> bool {
        if matches!(self.health, Health::Sound) && !self.is_replacing() {
            let appended = self.tail.append_aside(&note.encode());
            self.check(appended);
            return true;
        }
        false
    }

    fn check(&mut self, written: Result<(), Failed>) {
        match written {
            Ok(()) => {}
            Err(Failed::Next(error)) if !matches!(self.task, Some(Task::Switch { .. })) => {
                self.abandon_rewrite(Some(error));
            }
            Err(Failed::Current(error) | Failed::Next(error)) => self.fail(&error, false),
        }
    }

    /// With a cause, it counts as a failure. A switch can't be abandoned.
    pub fn abandon_rewrite(&mut self, cause: Option<io::Error>) {
        if !matches!(self.task, Some(Task::Switch { .. })) && self.rewrite.abandon(&mut self.tail) {
            cause.into_iter().for_each(|cause| self.fail_rewrite(cause));
        }
    }

    fn fail_rewrite(&mut self, error: io::Error) {
        if let Health::Lost = self.health {
            self.fail(&error, true);
        }
        // A deleted log may be what fills the disk.
        if let Health::Unusable { .. } = self.health {
            let file = Arc::clone(&self.tail.current.file);
            self.jobs.start(move || {
                _ = file.is_deleted().then(|| file.truncate(0));
                Done::Freed
            });
        }
        self.reports.push_back(Report::Rewritten(Err(error)));
    }

    fn fail(&mut self, error: &io::Error, is_unusable: bool) {
        let (cause, path) = (error.to_string().into(), self.disk.path(LOG));
        if self.health.failure().is_none() {
            self.outages += 1;
            warn!("can't write {}: {error}; refusing writes until it can", path.display());
        }
        if let Some(Task::Switch { is_spoiled }) = &mut self.task {
            *is_spoiled = true;
        }
        match &mut self.health {
            Health::Sound => self.health = Health::Undoing { cause, is_unusable },
            Health::Undoing { is_unusable: was, .. } => *was |= is_unusable,
            Health::Full { .. } => self.health = Health::Unusable { cause },
            Health::Unusable { .. } => return,
            // There is no file to go back to, so the writes stand.
            Health::Starting | Health::Lost => {
                if matches!(self.health, Health::Lost) && self.tail.has_unacknowledged() {
                    let after = self.tail.acknowledged.mark;
                    self.reports.push_back(Report::Lost(Loss {
                        after,
                        cause: cause.clone(),
                        undone: None,
                    }));
                }
                self.tail.settle_at(self.tail.written.appended);
                self.health = Health::Unusable { cause };
            }
        }
        self.abandon_rewrite(Some(io::Error::other(error.to_string())));
    }

    /// Gives up what is optional, and has the rest done at once: the server is stopping.
    pub fn hurry(&mut self) {
        self.inspector.hurry();
        if let Some(Task::Replace(cancel)) = &self.task {
            cancel.set();
        }
        if !self.health.needs_new_file() {
            self.abandon_rewrite(None);
        }
    }

    pub fn can_rewrite(&self) -> bool {
        !self.is_rewriting()
            && (matches!(self.health, Health::Sound) || self.health.needs_new_file())
    }

    /// `snapshot` has every write that was staged.
    pub fn begin_rewrite(&mut self, snapshot: Snapshot) {
        // What a failure has kept out of the log is in the snapshot, and must not follow it too.
        self.tail.drop_staged();
        self.rewrite.begin(snapshot, &self.tail);
    }

    pub fn can_replace(&self) -> bool {
        let is_quiet = self.task.is_none() && self.rewrite.is_idle();
        is_quiet && matches!(self.health, Health::Sound) && !self.tail.has_unacknowledged()
    }

    pub fn begin_replacement(&mut self, snapshot: Snapshot) {
        let (disk, cancel, at) =
            (Arc::clone(&self.disk), Cancel::default(), self.tail.written.appended);
        self.start(Task::Replace(cancel.clone()), move || {
            let file = LogFile::begin(&*disk, snapshot, at, &cancel);
            Done::Replaced(
                file.and_then(|file| file.take_over(&*disk).map(|synced| (file, synced))),
            )
        });
    }

    fn start(&mut self, task: Task, work: impl FnOnce() -> Done + Send + 'static) {
        self.task = Some(task);
        self.jobs.start(work);
    }

    /// Starts the jobs that put the log right or finish a rewrite. No script may be half done.
    pub fn plan_upkeep(&mut self, is_closing: bool, now: Millis) {
        if self.task.is_some() {
            return;
        }
        let (file, end) = (self.tail.current.clone(), self.tail.acknowledged.appended);
        // On a slow disk, one routine job would follow the other and keep a stop waiting.
        let may_inspect = !is_closing || self.inspector.is_hurried();
        if may_inspect && self.health.is_complete() && self.inspector.is_due(now) {
            let (disk, end) = (Arc::clone(&self.disk), end.max(file.start()));
            let inspect = self.inspector.begin(file.clone(), end, now);
            self.jobs.start(move || Done::Inspected(inspect(&*disk)));
        }
        match (&mut self.health, &self.tail.next) {
            (&mut Health::Undoing { is_unusable, .. }, _) => {
                let reloads = self.tail.needs_undo();
                self.start(Task::Undo, move || {
                    let was_cut = file.cut(end).is_ok();
                    if is_unusable || !was_cut {
                        // For the next start, should this server not live to replace the file.
                        _ = file.write_aside(&Note::Unusable.encode(), end);
                    }
                    Done::Undone { was_cut, reloaded: reloads.then(|| file.reload(end, now)) }
                });
            }
            (Health::Full { tried_at, .. }, _)
                if !is_closing && now.abs_diff(*tried_at) >= PROBE_EVERY_MILLIS =>
            {
                *tried_at = now;
                let len = PROBE_LEN.max(self.tail.staged_len());
                self.start(Task::Probe, move || Done::Probed(file.probe(end, len)));
            }
            // A write that may yet be undone must not be in the log's snapshot.
            (health, Some(next))
                if self.rewrite.is_prepared()
                    && (health.needs_new_file() || end >= next.start()) =>
            {
                let (disk, next, position) =
                    (Arc::clone(&self.disk), next.clone(), self.tail.written);
                let switch = move || Done::Switched(position, next.take_over(&*disk));
                self.start(Task::Switch { is_spoiled: false }, switch);
            }
            _ => {}
        }
    }

    /// Whatever the setting, it syncs until `awaited` is safe.
    pub fn plan_sync(&mut self, fsync: Fsync, awaited: u64, now: Millis) {
        let (position, synced) = (self.tail.written, self.tail.synced.appended);
        let is_due = match fsync {
            _ if awaited > synced => true,
            Fsync::Always => true,
            Fsync::EverySecond => now.abs_diff(self.synced_at) >= 900,
            Fsync::Never => false,
        };
        let is_free = self.task.is_none() && matches!(self.health, Health::Sound);
        if is_free && is_due && position.appended > synced {
            self.synced_at = now;
            let file = Arc::clone(&self.tail.current.file);
            self.start(Task::Sync, move || Done::Synced(position, file.sync()));
        }
    }

    pub fn take_jobs<T: 'static>(&mut self, wrap: fn(Done) -> T) -> Vec<Work<T>> {
        let rewriting = self.rewrite.jobs.take(Done::Rewrite);
        let wrapped = rewriting.map(|work| Box::new(move || wrap(work())) as Work<T>);
        wrapped.chain(self.jobs.take(wrap)).collect()
    }

    pub fn finish(&mut self, done: Done, now: Millis) {
        let task = match done {
            Done::Rewrite(done) => {
                let result = self.rewrite.finish(done, &mut self.tail);
                return result.unwrap_or_else(|error| self.fail_rewrite(error));
            }
            Done::Inspected(_) | Done::Freed => None,
            _ => self.task.take(),
        };
        self.jobs.note_end();
        match done {
            Done::Synced(position, Ok(())) => self.tail.synced = position,
            Done::Synced(_, Err(error)) | Done::Probed(Err(error)) => self.fail(&error, true),
            Done::Undone { was_cut, reloaded } => self.end_undo(was_cut, reloaded, now),
            Done::Probed(Ok(true)) if matches!(self.health, Health::Full { .. }) => self.resume(),
            Done::Switched(position, result) => {
                let is_spoiled = matches!(task, Some(Task::Switch { is_spoiled: true }));
                self.end_switch(position, result, is_spoiled);
            }
            Done::Replaced(result) => self.end_replacement(result),
            Done::Inspected(finding) => self.end_inspection(&finding),
            Done::Probed(Ok(_)) | Done::Rewrite(_) | Done::Freed => {}
        }
    }

    fn resume(&mut self) {
        if mem::replace(&mut self.health, Health::Sound).failure().is_some() {
            info!("the log can be written again: taking writes");
        }
    }

    fn end_undo(
        &mut self,
        was_cut: bool,
        reloaded: Option<Result<Box<Keyspace>, Fault>>,
        now: Millis,
    ) {
        let Health::Undoing { cause, is_unusable } = mem::replace(&mut self.health, Health::Sound)
        else {
            unreachable!("nothing else ends an undoing");
        };
        let is_unusable = is_unusable || !was_cut || matches!(reloaded, Some(Err(_)));
        if let Some(reloaded) = reloaded {
            let undone = reloaded.inspect_err(|fault| {
                warn!(
                    "can't read the log back, so the writes that it refused stay in memory: {fault}"
                );
            });
            let (after, cause) = (self.tail.acknowledged.mark, cause.clone());
            self.reports.push_back(Report::Lost(Loss { after, cause, undone: undone.ok() }));
            self.tail.drop_staged();
        }
        self.tail.settle_at(self.tail.acknowledged.appended);
        self.noted = None;
        self.health = match is_unusable {
            true => Health::Unusable { cause },
            false => Health::Full { cause, tried_at: now },
        };
    }

    fn end_switch(
        &mut self,
        position: Position,
        renamed: io::Result<io::Result<()>>,
        is_spoiled: bool,
    ) {
        let next = self.tail.next.take().expect("a switch has a next file");
        let names_synced = match renamed {
            Ok(names_synced) => names_synced,
            Err(error) => {
                self.rewrite.remove(Some(next));
                return self.fail_rewrite(error);
            }
        };
        let old_size = self.tail.size();
        self.rewrite.end();
        self.retire(next);
        match (names_synced, &self.health) {
            (Err(error), _) => {
                self.fail(&error, true);
                return self.reports.push_back(Report::Rewritten(Err(error)));
            }
            (Ok(()), _) if is_spoiled => {}
            (Ok(()), Health::Lost | Health::Unusable { .. }) => {
                self.tail.settle_at(position.appended);
                self.resume();
            }
            (Ok(()), _) => (self.tail.synced, self.health) = (position, Health::Sound),
        }
        info!("compacted the log from {old_size} to {} bytes", self.tail.size());
        self.reports.push_back(Report::Rewritten(Ok(())));
    }

    fn end_replacement(&mut self, result: io::Result<(LogFile, io::Result<()>)>) {
        let result = result.map(|(file, names_synced)| {
            self.retire(file);
            self.tail.drop_staged();
            self.tail.settle_at(self.tail.written.appended);
            names_synced.unwrap_or_else(|error| self.fail(&error, true));
        });
        self.reports.push_back(Report::Replaced(result.inspect_err(|_| self.rewrite.remove(None))));
    }

    /// Closing the last handle of a large file takes time.
    fn retire(&mut self, successor: LogFile) {
        let old = mem::replace(&mut self.tail.current, successor);
        self.jobs.start(move || {
            drop(old);
            Done::Freed
        });
    }

    fn end_inspection(&mut self, finding: &Finding) {
        self.inspector.finish(finding);
        let Finding::Lost(identity, how) = *finding else { return };
        let is_own_doing = matches!(self.task, Some(Task::Switch { .. } | Task::Replace(_)));
        if is_own_doing || identity != self.tail.current.identity || !self.health.is_complete() {
            return self.inspector.hurry();
        }
        warn!("{} was {how}: writing it anew", self.disk.path(LOG).display());
        self.abandon_rewrite(None);
        self.health = match mem::replace(&mut self.health, Health::Lost) {
            Health::Full { cause, .. } => Health::Unusable { cause },
            _ => Health::Lost,
        };
    }
}
