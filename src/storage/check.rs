//! Checking and repairing a folder that no server is using.

use std::io::{self, BufReader};

use super::disk::{Cancel, Cursor, Disk};
use super::error::{Error, Fault};
use super::loading::Loading;
use super::log::LogFile;
use super::names::{LOG, keep_copy};
use super::origin::Format;
use super::record::SIGNATURE;
use super::snapshot::Snapshot;
use super::start::lock;
use super::survey::{Progress, Survey};
use super::{log, redis_log};
use crate::Config;
use crate::keyspace::Millis;

/// Reads what a server would, and changes nothing. Returns a line for the user.
pub fn check(disk: &dyn Disk, config: &Config, now: Millis) -> Result<String, Error> {
    report(disk, &Survey::of(disk, config)?, config, now)
}

/// Checks one file, if by its start or its name it holds data.
pub fn check_file(
    disk: &dyn Disk,
    name: &str,
    config: &Config,
    now: Millis,
) -> Result<Option<String>, Error> {
    let mut start = [0; SIGNATURE.len()];
    let read = disk
        .open(name, false)
        .and_then(|file| file.ok_or(io::ErrorKind::NotFound)?.read_at(&mut start, 0));
    read.map_err(|error| Error::In(disk.path(name), error.into()))?;
    let mut names = vec![name.to_owned()];
    let format = match name.rsplit('.').next() {
        _ if start == *SIGNATURE => Format::Log,
        Some("manifest") => {
            names = redis_log::listed_in(disk, name)?.unwrap_or_default();
            Format::RedisLog
        }
        Some("aof") => Format::RedisLog,
        _ if start.starts_with(b"REDIS0") || start.starts_with(b"VALKEY0") => Format::Dump,
        _ if start.starts_with(b"*") => Format::RedisLog,
        Some("rdb") => Format::Dump,
        Some("log") => Format::Log,
        _ => return Ok(None),
    };
    report(disk, &Survey::of_files(disk, format, names)?, config, now).map(Some)
}

fn report(disk: &dyn Disk, survey: &Survey, config: &Config, now: Millis) -> Result<String, Error> {
    let mut data = Loading::with(config, now);
    data.replay.skips = true;
    data.replay.listed = Some(Vec::new());
    let found = survey.read(disk, &mut data, &Progress::default(), &Cancel::default())?;
    let (source, log) =
        found.ok_or_else(|| Error::Empty(disk.path(""), config.dbfilename.clone()))?;
    let (path, left_out) = (disk.path(source.name()), data.replay.listed.unwrap_or_default());
    let lines = left_out.iter().map(|(key, what)| {
        format!("\nzsetd can't hold {what}, at the key '{}'", key.escape_debug())
    });
    let lines: String = lines.collect();
    if !left_out.is_empty() && !config.skip_unsupported {
        let list = format!("{} of its keys can't be loaded{lines}\n", left_out.len());
        return Err(Error::In(path, Fault::Unsupported(list)));
    }
    let mut report = format!("{} is sound, and holds {} keys", path.display(), data.keyspace.len());
    if source.format == Format::Log && source.files[0].1.size().is_ok_and(|size| size > log.end) {
        report += &format!("; the next start cuts off a torn tail at offset {}", log.end);
    }
    Ok(report + &lines)
}

/// Replaces a damaged log by one with the data before the damage.
pub fn repair(disk: &dyn Disk, config: &Config, now: Millis) -> Result<String, Error> {
    lock(disk, false)?;
    match check(disk, config, now) {
        Err(Error::In(path, Fault::Damaged(offset))) => {
            rebuild_log(disk, config, offset, now).map_err(|error| Error::In(path, error.into()))
        }
        checked => checked,
    }
}

fn rebuild_log(
    disk: &dyn Disk,
    config: &Config,
    damaged_at: u64,
    now: Millis,
) -> io::Result<String> {
    let (log, cancel) = (disk.open(LOG, false)?.ok_or(io::ErrorKind::NotFound)?, Cancel::default());
    let mut data = Loading::new(config.databases, false, now);
    let mut contents = log::Contents::default();
    let input = BufReader::new(Cursor::new(&*log, 0, &cancel));
    if let Err(Fault::Io(error)) = contents.read(input, &mut data) {
        return Err(error);
    }
    let has_dump = disk.open(&config.dbfilename, false)?.is_some();
    // Part of a snapshot is no state that the data ever had, and must not outrank a whole dump.
    if contents.base == 0 && has_dump {
        return Err(io::Error::other(format!(
            "the snapshot at its start is damaged, at offset {damaged_at}. Move the log away to \
             start from {dump}, or move {dump} away and repair again to keep part of the keys",
            dump = config.dbfilename
        )));
    }
    let original = keep_copy(disk, LOG, "damaged", &cancel)?;
    // The dump may be from after the damage, and the next save would replace it.
    let mut about_dump = String::new();
    if has_dump {
        let copy = disk.path(&keep_copy(disk, &config.dbfilename, "before-repair", &cancel)?);
        about_dump = format!(". The dump may hold later writes, and is kept as {}", copy.display());
    }
    let origin = Survey::of_formats(disk, config, &[Format::Dump, Format::RedisLog]);
    let origin = origin.map_err(io::Error::other)?.new_origin();
    LogFile::create(disk, Snapshot::of(&data.keyspace, &origin, now), &cancel)?;
    Ok(format!(
        "kept the {} keys from before offset {damaged_at}, and left out {} bytes; the original is \
         {}{about_dump}",
        data.keyspace.len(),
        log.size()? - damaged_at,
        disk.path(&original).display()
    ))
}
