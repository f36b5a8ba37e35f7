//! Keeps the data on disk: the log, its compaction, and dumps.
//!
//! Storage is handed commands and a [`View`] of the data, and returns [`Event`]s. Only appending to
//! the log happens on the keyspace's thread. All else is a [`Job`], which the caller runs wherever
//! it likes, so tests can put every step in any order.

pub mod check;
mod comparison;
mod definitions;
mod disk;
mod dump;
mod error;
mod jobs;
mod loading;
mod log;
mod names;
mod notes;
mod origin;
mod record;
mod redis_log;
mod snapshot;
mod start;
mod survey;

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use disk::Cancel;
pub use disk::{Disk, File, Folder, Stamp};
use dump::{Draft, Dumps};
pub use error::{Error, Fault};
pub use jobs::Chore;
use jobs::{Jobs, Work};
pub use loading::Loading;
use log::{Health, Log, LogFile, Report};
pub use log::{Loss, Mark};
use names::LOG;
pub use names::data_files;
pub use notes::StreamPoint;
use origin::Origin;
pub use snapshot::Snapshot;
use start::Loaded;
pub use survey::Progress;
use tracing::warn;

use crate::Config;
use crate::admission::Situation;
use crate::keyspace::{Keyspace, Millis};

/// Work for another thread. Its outcome goes to [`Storage::finish`].
pub type Job = Work<Outcome>;

pub struct Outcome(Done);

enum Done {
    Loaded(Box<Result<Loaded, Error>>),
    LeftLog(Origin),
    Log(log::Done),
    Dump(dump::Done),
}

pub enum Event {
    Loaded(Box<Loading>, Option<StreamPoint>),
    LoadFailed(Error),
    /// What is staged from now on follows a snapshot, so it must not rely on what came before.
    LogRestarts,
    /// The log could not be switched on, and should be switched off again.
    LogNotStarted(Error),
    Lost(Loss),
    Saved(Result<(), Box<str>>),
    Replaced(Result<(), Error>),
    Closed(Result<(), Error>),
}

/// All that storage needs to know of the server.
pub struct View<'a> {
    pub keyspace: &'a Keyspace,
    pub config: &'a Config,
    pub now: Millis,
    /// The latest that was staged.
    pub mark: Mark,
    pub stream: Option<StreamPoint>,
    /// A script is half done, so the data is in no state to be copied or replaced.
    pub is_busy: bool,
}

/// For INFO.
#[derive(Default)]
pub struct Status {
    pub saves: Chore,
    pub is_saving: bool,
    pub saved_at: Millis,
    pub saved_changes: u64,
    pub compactions: Chore,
    pub is_compacting: bool,
    pub log_bytes: u64,
    pub log_base_bytes: u64,
    pub staged_bytes: usize,
    pub loaded_keys: usize,
    pub log_outages: u64,
}

enum Phase {
    Loading(Arc<Progress>, Cancel),
    Unlogged,
    Logged(Box<Log>),
    /// A job finds out what later dumps supersede.
    LeavingLog,
}

/// What is left to do before the server may stop.
struct Closing {
    writes_dump: bool,
    step: Step,
    failure: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Dump,
    NoteStream,
    End,
}

pub struct Storage {
    disk: Arc<dyn Disk>,
    phase: Phase,
    /// Its serial is the highest that a dump has been given.
    origin: Origin,
    loaded_keys: usize,
    compactions: Chore,
    dumps: Dumps,
    closing: Option<Closing>,
    jobs: Jobs<Done>,
    events: VecDeque<Event>,
}

/// Refuses settings that would have something else written over the data.
pub fn check_names(config: &Config) -> Result<(), Error> {
    names::clash(config).map_or(Ok(()), |(setting, name)| Err(Error::Clash(setting, name)))
}

impl Storage {
    /// Locks the folder. Servers that keep nothing unless asked to may share one, as may those
    /// without a log that stand in for Redis.
    pub fn new(disk: Arc<dyn Disk>, config: &Config) -> Result<Self, Error> {
        let may_share = config.save.is_empty() || config.profile().expects_neighbours();
        start::lock(&*disk, !config.appendonly && may_share)?;
        Ok(Self {
            disk,
            phase: Phase::Unlogged,
            origin: Origin::default(),
            loaded_keys: 0,
            compactions: Chore::default(),
            dumps: Dumps::default(),
            closing: None,
            jobs: Jobs::default(),
            events: VecDeque::new(),
        })
    }

    /// Makes sure that no other server in the folder saves under the same name.
    pub fn claim_dump(&self, name: &str) -> Result<(), Error> {
        dump::claim(&*self.disk, name)
    }

    /// Plans the first job, which ends in `Loaded` or `LoadFailed`.
    pub fn load(&mut self, config: &Config, now: Millis) {
        let (progress, cancel) = (Arc::<Progress>::default(), Cancel::default());
        self.phase = Phase::Loading(Arc::clone(&progress), cancel.clone());
        self.dumps.saved_at = now;
        let (disk, config) = (Arc::clone(&self.disk), config.clone());
        self.jobs.start(move || {
            Done::Loaded(start::load(&*disk, &config, now, &progress, &cancel).into())
        });
    }

    #[inline]
    fn log(&self) -> Option<&Log> {
        if let Phase::Logged(log) = &self.phase { Some(log) } else { None }
    }

    pub fn progress(&self) -> Option<&Progress> {
        if let Phase::Loading(progress, _) = &self.phase { Some(progress) } else { None }
    }

    /// Whether it wants every write staged.
    #[inline]
    pub fn is_logging(&self) -> bool {
        self.log().is_some()
    }

    /// Whether there is a log on the disk, which a start would find.
    pub fn has_log_file(&self) -> bool {
        self.log().is_some_and(|log| log.tail().current.identity.is_some())
    }

    pub fn needs_new_log(&self) -> bool {
        self.log().is_some_and(|log| log.health().needs_new_file())
    }

    /// Why the log takes no writes, if it doesn't.
    pub fn log_failure(&self) -> Option<&str> {
        self.log()?.health().failure()
    }

    /// Replies that depend on no later write may leave.
    #[inline]
    pub fn safe_mark(&self) -> Mark {
        self.log().map_or(Mark::MAX, |log| log.tail().acknowledged.mark)
    }

    #[inline]
    pub fn situation(&self, config: &Config) -> Situation {
        let mut situation = match &self.phase {
            Phase::Loading(..) => Situation::LOADING,
            Phase::Logged(log) if log.is_replacing() => Situation::REPLACING,
            Phase::Logged(log) => log.health().situation(),
            Phase::Unlogged | Phase::LeavingLog => Situation::empty(),
        };
        if !config.appendonly {
            let dumps_matter = config.stop_writes_on_bgsave_error && !config.save.is_empty();
            situation
                .set(Situation::DUMP_FAILS, self.dumps.chore.failed_at.is_some() && dumps_matter);
            situation -= Situation::LOG_FAILS;
        }
        situation
    }

    pub fn status(&self) -> Status {
        let tail = self.log().map(Log::tail);
        Status {
            saves: self.dumps.chore,
            is_saving: self.dumps.chore.is_wanted || !self.dumps.is_idle(),
            saved_at: self.dumps.saved_at,
            saved_changes: self.dumps.saved_changes,
            compactions: self.compactions,
            is_compacting: self.compactions.is_wanted || self.log().is_some_and(Log::is_rewriting),
            log_bytes: tail.map_or(0, |tail| tail.size()),
            log_base_bytes: tail.map_or(0, |tail| tail.current.base),
            staged_bytes: tail.map_or(0, |tail| tail.staged_len()),
            loaded_keys: self.loaded_keys,
            log_outages: self.log().map_or(0, |log| log.outages),
        }
    }

    /// The data that was loaded needs no dump.
    pub fn count_as_saved(&mut self, changes: u64) {
        self.dumps.saved_changes = changes;
    }

    /// It ends in `Saved`.
    pub fn want_dump(&mut self) {
        self.dumps.chore.is_wanted = true;
    }

    pub fn want_compaction(&mut self) {
        self.compactions.is_wanted = true;
    }

    /// Takes whole units of commands. `mark` counts those that had a write.
    #[inline]
    pub fn stage(&mut self, commands: &[u8], mark: Mark) {
        if let Phase::Logged(log) = &mut self.phase {
            log.stage(commands, mark);
        }
    }

    /// Appends what is staged to the log.
    pub fn flush(&mut self, config: &Config) {
        if let Phase::Logged(log) = &mut self.phase {
            log.flush(config.appendfsync);
        }
    }

    /// Begins to replace the log by one with this data, if it can now. It ends in `Replaced`.
    pub fn replace_log(&mut self, keyspace: &Keyspace, now: Millis) -> bool {
        let Phase::Logged(log) = &mut self.phase else { return false };
        let can_begin = log.can_replace() && self.closing.is_none();
        if can_begin {
            log.begin_replacement(Snapshot::of(keyspace, &self.origin, now));
        }
        can_begin
    }

    /// Begins the last writes before the server stops, after which nothing may be staged. It ends
    /// in `Closed`.
    pub fn close(&mut self, writes_dump: bool) {
        let mut step = if writes_dump { Step::Dump } else { Step::NoteStream };
        self.dumps.call_off();
        match &mut self.phase {
            Phase::Loading(_, cancel) => {
                cancel.set();
                step = Step::End;
            }
            Phase::Logged(log) => log.hurry(),
            Phase::Unlogged | Phase::LeavingLog => {}
        }
        self.closing = Some(Closing { writes_dump, step, failure: None });
    }

    /// Calls a `close` off. Returns false if it is too late.
    pub fn stay_open(&mut self) -> bool {
        self.progress().is_none() && self.closing.take().is_some()
    }

    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// No script may be half done, and the events must be dealt with before the next `plan`.
    pub fn finish(&mut self, Outcome(done): Outcome, view: &View) {
        match (done, &mut self.phase) {
            (Done::Loaded(loaded), _) => {
                self.jobs.note_end();
                match *loaded {
                    Ok(loaded) => self.take_over(loaded, view),
                    Err(_) if self.closing.is_some() => {}
                    Err(error) => self.events.push_back(Event::LoadFailed(error)),
                }
            }
            (Done::LeftLog(origin), _) => {
                self.jobs.note_end();
                self.origin = Origin { serial: self.origin.serial, ..origin };
                self.phase = Phase::Unlogged;
            }
            (Done::Log(done), Phase::Logged(log)) => log.finish(done, view.now),
            (Done::Log(_), _) => unreachable!("a log is kept until its jobs have ended"),
            (Done::Dump(done), _) => {
                let Some(result) = self.dumps.finish(done, view.now) else { return };
                let told = result.as_ref().map_err(|error| error.to_string().into());
                self.events.push_back(Event::Saved(told.copied()));
                result.unwrap_or_else(|error| self.fail_closing(error));
            }
        }
        self.read_reports(view.now);
    }

    fn take_over(&mut self, loaded: Loaded, view: &View) {
        let Loaded { data, contents, origin, log, dump, has_redis_dump } = loaded;
        (self.origin, self.dumps.latest, self.dumps.is_from_redis) = (origin, dump, has_redis_dump);
        self.loaded_keys = data.keyspace.len();
        self.phase = match log {
            Some(file) => Phase::Logged(
                Log::new(Arc::clone(&self.disk), file, contents.dump, view.mark).into(),
            ),
            None => {
                start::warn_of_no_log(view.config);
                Phase::Unlogged
            }
        };
        self.events.push_back(Event::Loaded(data.into(), contents.stream));
    }

    fn fail_closing(&mut self, error: Error) {
        if let Some(closing) = &mut self.closing {
            closing.failure.get_or_insert(error);
        }
    }

    fn read_reports(&mut self, now: Millis) {
        while let Phase::Logged(log) = &mut self.phase
            && let Some(report) = log.reports.pop_front()
        {
            let in_log = |error: std::io::Error| Error::In(self.disk.path(LOG), error.into());
            match report {
                Report::Lost(loss) => self.events.push_back(Event::Lost(loss)),
                Report::Replaced(result) => {
                    self.events.push_back(Event::Replaced(result.map_err(in_log)))
                }
                Report::Rewritten(result) => {
                    self.compactions.end(result.is_err(), now);
                    let Err(error) = result else { continue };
                    if let Health::Starting = log.health() {
                        self.events.push_back(Event::LogNotStarted(in_log(error)));
                    } else {
                        warn!("could not rewrite the log, which stays as it is: {error}");
                        if log.health().needs_new_file() {
                            self.fail_closing(in_log(error));
                        }
                    }
                }
            }
        }
    }

    /// The work that should start now. Call it after a flush or a finish, and now and then.
    pub fn plan(&mut self, view: &View) -> Vec<Job> {
        self.flush(view.config);
        self.read_reports(view.now);
        if !view.is_busy && self.events.is_empty() {
            self.follow_settings(view);
            self.plan_log(view);
            self.plan_dump(view);
            self.plan_closing(view);
        }
        let mut jobs: Vec<Job> = self.jobs.take(Outcome).collect();
        jobs.extend(self.dumps.jobs.take(|done| Outcome(Done::Dump(done))));
        if let Phase::Logged(log) = &mut self.phase {
            let awaited = if self.closing.is_some() { u64::MAX } else { self.dumps.awaited() };
            log.plan_sync(view.config.appendfsync, awaited, view.now);
            jobs.extend(log.take_jobs(|done| Outcome(Done::Log(done))));
        }
        jobs
    }

    /// Acts on a change of `appendonly`.
    fn follow_settings(&mut self, view: &View) {
        match (&mut self.phase, view.config.appendonly) {
            (Phase::Unlogged, true) => match start::lock(&*self.disk, false) {
                Ok(()) => {
                    let log = Log::new(Arc::clone(&self.disk), LogFile::interim(), None, view.mark);
                    self.phase = Phase::Logged(log.into());
                }
                Err(error) => self.events.push_back(Event::LogNotStarted(error)),
            },
            (Phase::Logged(log), false) => {
                log.abandon_rewrite(None);
                let is_undoing = matches!(log.health(), Health::Undoing { .. });
                if !log.has_jobs() && !is_undoing && self.dumps.is_idle() {
                    let file = log.tail().current.clone();
                    self.leave_log(file, view.config);
                }
            }
            _ => {}
        }
        self.compactions.is_wanted &= view.config.appendonly;
    }

    fn leave_log(&mut self, file: LogFile, config: &Config) {
        self.phase = Phase::Unlogged;
        if file.identity.is_some() {
            start::warn_of_no_log(config);
            self.phase = Phase::LeavingLog;
            let (disk, config, origin) =
                (Arc::clone(&self.disk), config.clone(), self.origin.clone());
            self.jobs.start(move || Done::LeftLog(start::leave(&*disk, &config, file, &origin)));
        }
    }

    fn plan_log(&mut self, view: &View) {
        let Phase::Logged(log) = &mut self.phase else { return };
        let (config, size, base) = (view.config, log.tail().size(), log.tail().current.base);
        let growth = u64::from(config.compaction_growth_percent);
        let has_grown = growth > 0
            && size >= config.compaction_min_size as u64
            && (size - base) * 100 >= base.saturating_mul(growth);
        let needs_new_file = log.health().needs_new_file();
        let is_due = match (&self.closing, log.health()) {
            (Some(closing), _) => needs_new_file && closing.failure.is_none(),
            (None, Health::Starting | Health::Lost) => true,
            _ if self.compactions.is_wanted => true,
            _ => (needs_new_file || has_grown) && self.compactions.may_retry(view.now),
        };
        if is_due && config.appendonly && log.can_rewrite() {
            self.compactions.begin(view.now);
            log.begin_rewrite(Snapshot::of(view.keyspace, &self.origin, view.now));
            self.events.push_back(Event::LogRestarts);
        }
        log.note_dump(self.dumps.latest);
        log.plan_upkeep(self.closing.is_some(), view.now);
    }

    /// Whether the log has done all that it can for a stop.
    fn is_log_closed(&self) -> bool {
        let has_failed = self.closing.as_ref().is_some_and(|closing| closing.failure.is_some());
        let is_closed = |log: &Log| {
            log.is_at_rest() || (has_failed && !log.has_jobs() && log.health().needs_new_file())
        };
        self.jobs.is_idle() && self.log().is_none_or(is_closed)
    }

    fn plan_dump(&mut self, view: &View) {
        let is_undoing = matches!(self.log().map(Log::health), Some(Health::Undoing { .. }));
        let is_due = match &self.closing {
            _ if is_undoing || !self.dumps.is_idle() || !self.jobs.is_idle() => false,
            Some(closing) => closing.step == Step::Dump && self.is_log_closed(),
            None => {
                let changes = view.keyspace.changes();
                self.progress().is_none() && self.dumps.is_due(&view.config.save, changes, view.now)
            }
        };
        if is_due {
            self.begin_dump(view);
        }
        let synced = match self.log().map(|log| (log.health(), log.tail())) {
            Some((Health::Sound, tail)) => tail.synced.appended,
            // It may hold writes that are undone, or lack the mark of one that is ahead of the log.
            Some((Health::Undoing { .. }, _)) => return self.take_dump_back(),
            Some((Health::Lost | Health::Unusable { .. }, _)) if !is_due => {
                return self.take_dump_back();
            }
            _ => u64::MAX,
        };
        self.dumps.proceed(&self.disk, &view.config.dbfilename, synced);
    }

    fn begin_dump(&mut self, view: &View) {
        self.closing.iter_mut().for_each(|closing| closing.step = Step::NoteStream);
        self.origin.serial = self.origin.serial.saturating_add(1).max(view.now as u64);
        let (mut origin, mut after) = (self.origin.clone(), 0);
        if let Phase::Logged(log) = &mut self.phase {
            origin.is_announced = log.announce_dump(origin.serial);
            match log.health() {
                Health::Sound => after = log.tail().written.appended,
                Health::Lost | Health::Unusable { .. } => {
                    origin.ahead_of_log = log.tail().current.identity;
                }
                _ => {}
            }
        }
        let snapshot = Snapshot::of(view.keyspace, &origin, view.now).at(view.stream.as_ref());
        let draft = Draft { serial: origin.serial, changes: view.keyspace.changes(), after };
        self.dumps.begin(draft, snapshot, view.now);
    }

    fn take_dump_back(&mut self) {
        if self.dumps.take_back()
            && let Some(closing) = self.closing.as_mut().filter(|closing| closing.writes_dump)
        {
            closing.step = Step::Dump;
        }
    }

    fn plan_closing(&mut self, view: &View) {
        while self.is_log_closed()
            && self.dumps.is_idle()
            && self.events.is_empty()
            && let Some(closing) = &mut self.closing
        {
            match (mem::replace(&mut closing.step, Step::End), &mut self.phase, &view.stream) {
                (Step::NoteStream, Phase::Logged(log), Some(point)) => {
                    log.note_stream(point.clone())
                }
                (Step::End, ..) => {
                    let result = closing.failure.take().map_or(Ok(()), Err);
                    self.events.push_back(Event::Closed(result));
                    self.closing = None;
                }
                _ => {}
            }
        }
    }
}
