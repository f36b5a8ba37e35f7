//! The jobs that take over a folder, and that leave its log behind.

use std::io;

use tracing::{info, warn};

use super::disk::{Cancel, Disk};
use super::error::Error;
use super::loading::Loading;
use super::log::{Contents, LogFile};
use super::names::LOG;
use super::notes::LatestDump;
use super::origin::{Format, Origin, Source, fingerprint};
use super::snapshot::Snapshot;
use super::survey::{Progress, Survey};
use crate::Config;
use crate::keyspace::Millis;

pub struct Loaded {
    pub data: Loading,
    pub contents: Contents,
    pub origin: Origin,
    pub log: Option<LogFile>,
    pub dump: LatestDump,
    pub has_redis_dump: bool,
}

pub fn lock(disk: &dyn Disk, shared: bool) -> Result<(), Error> {
    disk.lock(shared).map_err(|error| match error.kind() {
        io::ErrorKind::WouldBlock => Error::Locked(disk.path("")),
        _ => Error::In(disk.path(""), error.into()),
    })
}

pub fn load(
    disk: &dyn Disk,
    config: &Config,
    now: Millis,
    progress: &Progress,
    cancel: &Cancel,
) -> Result<Loaded, Error> {
    let (survey, mut data) = (Survey::of(disk, config)?, Loading::with(config, now));
    let (source, contents) = survey.read(disk, &mut data, progress, cancel)?.unzip();
    let (mut contents, dump) = (contents.unwrap_or_default(), survey.get(Format::Dump));
    source.inspect(|source| tell_of_load(disk, source, dump, &data));
    if data.replay.skipped > 0 {
        contents.stream = None;
    }

    let log_source = source.filter(|source| source.format == Format::Log && config.appendonly);
    let mut origin = log_source.map_or_else(|| survey.new_origin(), |log| log.origin.clone());
    let serials = [contents.dump.map(|(it, _)| it.serial), dump.map(|it| it.origin.dump_serial())];
    let serial = serials.into_iter().flatten().max().unwrap_or(0);
    origin.serial = origin.serial.max(serial).max(contents.announced);
    let log = if !config.appendonly {
        // So that no power cut changes the fingerprint of a log that is left behind.
        survey.get(Format::Log).inspect(|log| _ = log.files[0].1.sync());
        Ok(None)
    } else if log_source.is_some() && !contents.is_unusable {
        LogFile::reopen(disk, &contents).map(Some)
    } else {
        LogFile::create(disk, Snapshot::of(&data.keyspace, &origin, now), cancel).map(Some)
    };
    Ok(Loaded {
        log: log.map_err(|error| Error::In(disk.path(LOG), error.into()))?,
        dump: LatestDump {
            serial,
            name: LatestDump::checksum_of(&config.dbfilename),
            file: dump.map(|dump| (dump.fingerprint, dump.stamp)),
        },
        has_redis_dump: dump.is_some_and(Source::is_redis_dump),
        data,
        contents,
        origin,
    })
}

fn tell_of_load(disk: &dyn Disk, source: &Source, dump: Option<&Source>, data: &Loading) {
    let name = source.name();
    info!("loaded {} keys from {}", data.keyspace.len(), disk.path(name).display());
    if let Some(dump) = dump.filter(|_| source.format != Format::Dump) {
        info!(
            "{} was not loaded, since {name} is newer; to start from the dump, move the log's files away",
            dump.name()
        );
    }
    if let skipped @ 1.. = data.replay.skipped {
        warn!("left out {skipped} keys that zsetd can't hold");
    }
}

/// From here on the log falls behind, so later snapshots must say that they supersede it, and its
/// dump. If this goes wrong, the worst outcome is a start that asks which file to load.
pub fn leave(disk: &dyn Disk, config: &Config, log: LogFile, former: &Origin) -> Origin {
    _ = log.file.sync();
    match Survey::of(disk, config) {
        Ok(survey) => survey.new_origin(),
        Err(_) => {
            Origin::new(former.covers.iter().copied().chain(fingerprint(&[log.file])).collect())
        }
    }
}

pub fn warn_of_no_log(config: &Config) {
    let since = if config.save.is_empty() { "SAVE, since save is off too" } else { "dump" };
    warn!("the log is off (appendonly no): a kill loses every write since the last {since}");
}
