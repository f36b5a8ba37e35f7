//! Taking over a folder, and switching the log on and off.

use std::io;
use std::sync::Arc;

use tracing::{info, warn};

use super::disk::{Cancel, Disk, File};
use super::load::{Extent, Survey};
use super::log::{LOG, Log, LogFile, NEXT_LOG, Position};
use super::origin::{Format, Origin, fingerprint};
use super::snapshot::{Loading, Snapshot};
use super::{Error, Storage, job, record};
use crate::Config;
use crate::engine::{Engine, Progress};
use crate::keyspace::Millis;

/// Holds the writes while a log that was switched on is being prepared. It loses its name at once.
const INTERIM_LOG: &str = "zsetd.log.interim";

struct Loaded {
    data: Loading,
    origin: Origin,
    log: Option<LogFile>,
    has_redis_dump: bool,
}

pub fn lock(disk: &dyn Disk, shared: bool) -> Result<(), Error> {
    disk.lock(shared).map_err(|error| match error.kind() {
        io::ErrorKind::WouldBlock => Error::Locked(disk.path("")),
        _ => Error::In(disk.path(""), error.into()),
    })
}

impl Storage {
    /// Locks the folder. Servers that keep nothing may share one.
    pub fn new(disk: Arc<dyn Disk>, config: &Config) -> Result<Self, Error> {
        lock(&*disk, !config.appendonly && config.save.is_empty())?;
        Ok(Self {
            disk,
            cancel: Cancel::default(),
            origin: Origin::default(),
            log: None,
            is_syncing: false,
            synced_at: 0,
            compaction: Default::default(),
            failure: None,
            losses: Vec::new(),
            has_redis_dump: false,
            fatal: None,
            ready: Vec::new(),
        })
    }

    /// Plans the first job. When that ends, the engine has its data, or `fatal` says why not.
    pub fn load(&mut self, engine: &mut Engine) {
        let progress = Arc::<Progress>::default();
        engine.persistence.loading = Some(Arc::clone(&progress));
        let (disk, cancel) = (Arc::clone(&self.disk), self.cancel.clone());
        let (config, now) = (engine.config().clone(), engine.now());
        self.ready.push(job(
            move || load(&*disk, &config, now, &progress, &cancel),
            |storage, engine, loaded| match loaded {
                Ok(loaded) => storage.begin(engine, loaded),
                Err(error) => storage.fatal = Some(error),
            },
        ));
    }

    fn begin(&mut self, engine: &mut Engine, loaded: Loaded) {
        engine.keyspace.adopt(loaded.data.keyspace);
        let state = &mut engine.persistence;
        (state.loading, state.skipped_keys) = (None, loaded.data.replay.skipped);
        state.saved_changes = engine.keyspace.changes();
        (self.origin, self.has_redis_dump) = (loaded.origin, loaded.has_redis_dump);
        self.log = loaded.log.map(|file| Log::new(file, true, engine.journal.mark()));
        engine.set_logging(self.log.is_some());
        engine.define_configured_boards();
        if self.log.is_none() {
            warn_of_no_log(engine.config());
        }
    }

    /// Acts on a change of `appendonly`, once no job uses the log.
    pub(super) fn follow_settings(&mut self, engine: &mut Engine) {
        let is_wanted = engine.config().appendonly;
        let is_in_use = self.is_syncing
            || self.compaction.is_under_way()
            || (engine.persistence.saving.is_running && !is_wanted)
            || self.failure.as_ref().is_some_and(|failure| failure.needs_undo);
        if !is_wanted && self.log.is_none() {
            // What an attempt to switch it on may have left.
            (engine.persistence.log_failure, engine.persistence.compaction.is_wanted) =
                (None, false);
        }
        if is_wanted == self.log.is_some() || is_in_use {
            return;
        }
        if !is_wanted {
            warn_of_no_log(engine.config());
            return self.leave_log(engine);
        }
        let interim = self.disk.lock(false).and_then(|()| self.disk.create(INTERIM_LOG));
        match interim.and_then(|file| self.disk.remove(INTERIM_LOG).map(|()| file)) {
            Ok(file) => {
                engine.set_logging(true);
                let file = LogFile::reopened(file, Extent { base: 0, records: 0 });
                self.log = Some(Log::new(file, false, engine.journal.mark()));
                engine.persistence.log_failure = None;
            }
            Err(error) => {
                if engine.persistence.log_failure.replace(error.to_string().into()).is_none() {
                    warn!("can't start {}: {error}", self.disk.path(LOG).display());
                }
            }
        }
    }

    /// From here on the log falls behind, so later snapshots must say that they supersede it,
    /// and its dump.
    fn leave_log(&mut self, engine: &mut Engine) {
        let Some(log) = self.log.take() else { return };
        engine.set_logging(false);
        (self.failure, engine.persistence.log_failure) = (None, None);
        engine.persistence.compaction.is_wanted = false;
        if log.is_installed {
            pin_down(&*log.current.file);
            self.origin = match Survey::of(&*self.disk, engine.config()) {
                Ok(survey) => survey.new_origin(),
                Err(_) => {
                    let covers = self.origin.covers.iter().copied();
                    Origin::new(covers.chain(fingerprint(&[log.current.file])).collect())
                }
            };
        }
    }
}

/// Keeps a power cut from changing the fingerprint of a log that is left behind. If this fails, the
/// worst outcome is a start that asks which file to load.
fn pin_down(log: &dyn File) {
    _ = log.sync();
}

fn warn_of_no_log(config: &Config) {
    let since = if config.save.is_empty() { "SAVE, since save is off too" } else { "dump" };
    warn!("the log is off (appendonly no): a kill loses every write since the last {since}");
}

fn load(
    disk: &dyn Disk,
    config: &Config,
    now: Millis,
    progress: &Progress,
    cancel: &Cancel,
) -> Result<Loaded, Error> {
    let survey = Survey::of(disk, config)?;
    let mut loaded = Loaded {
        data: Loading::new(config.skip_unsupported),
        origin: survey.new_origin(),
        log: None,
        has_redis_dump: false,
    };
    let mut existing_log = None;
    if let Some(source) = survey.newest(disk)? {
        let extent = loaded.data.read_source(disk, source, progress, cancel)?;
        existing_log = extent.map(|extent| (extent, source.origin.clone()));
        let keys = loaded.data.keyspace.len();
        info!("loaded {keys} keys from {}", disk.path(source.name()).display());
        if let skipped @ 1.. = loaded.data.replay.skipped {
            warn!("left out {skipped} keys that zsetd can't hold");
        }
    }
    let is_redis_dump =
        |format, origin: &Origin| format == Format::Dump && origin.history.is_empty();
    loaded.has_redis_dump = survey.sources.iter().any(|it| is_redis_dump(it.format, &it.origin));

    let log = match existing_log {
        _ if !config.appendonly => {
            let logs = survey.sources.iter().filter(|source| source.format == Format::Log);
            logs.for_each(|log| pin_down(&*log.files[0].1));
            return Ok(loaded);
        }
        Some((extent, origin)) => {
            loaded.origin = origin;
            reopen_log(disk, extent)
        }
        None => create_log(disk, Snapshot::of(&loaded.data.keyspace, &loaded.origin, now), cancel),
    };
    loaded.log = Some(log.map_err(|error| Error::In(disk.path(LOG), error.into()))?);
    Ok(loaded)
}

fn reopen_log(disk: &dyn Disk, extent: Extent) -> io::Result<LogFile> {
    disk.remove(NEXT_LOG)?;
    let file = disk.open(LOG, true)?.ok_or(io::ErrorKind::NotFound)?;
    if let torn @ 1.. = file.size()? - extent.records {
        let path = disk.path(LOG);
        warn!(
            "{}: cut off a torn tail of {torn} bytes at offset {}",
            path.display(),
            extent.records
        );
        file.truncate(extent.records)?;
    }
    // An earlier format is a part of this one, but an earlier zsetd must not read what follows.
    file.write_at(&record::file_header(), 0)?;
    // A killed server may have left both unsynced.
    file.sync()?;
    disk.sync_names()?;
    Ok(LogFile::reopened(file, extent))
}

pub fn create_log(disk: &dyn Disk, snapshot: Snapshot, cancel: &Cancel) -> io::Result<LogFile> {
    let log = LogFile::begin(disk, snapshot, Position::default(), cancel)?;
    log.take_over(disk)?;
    disk.sync_names()?;
    Ok(log)
}
