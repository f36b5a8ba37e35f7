//! Checking and repairing a folder that no server is using.

use std::io::{self, BufReader};

use super::disk::{Cancel, Cursor, Disk};
use super::error::{Error, Fault};
use super::load::Survey;
use super::log::LOG;
use super::origin::Format;
use super::snapshot::{Loading, Snapshot};
use super::start::{create_log, lock};
use crate::Config;
use crate::engine::Progress;
use crate::keyspace::Millis;

/// Reads what a server would, and changes nothing. Returns a line for the user.
pub fn check(disk: &dyn Disk, config: &Config) -> Result<String, Error> {
    let survey = Survey::of(disk, config)?;
    let Some(source) = survey.newest(disk)? else {
        return Ok(format!("{} holds no data", disk.path("").display()));
    };
    let mut data = Loading::new(config.skip_unsupported);
    let extent = data.read_source(disk, source, &Progress::default(), &Cancel::default())?;
    let mut report = format!(
        "{} is sound, and holds {} keys",
        disk.path(source.name()).display(),
        data.keyspace.len()
    );
    if let Some(extent) = extent
        && source.files[0].1.size().is_ok_and(|size| size > extent.records)
    {
        report += &format!("; the next start cuts off a torn tail at offset {}", extent.records);
    }
    Ok(report)
}

/// Replaces a damaged log by one with the data before the damage.
pub fn repair(disk: &dyn Disk, config: &Config, now: Millis) -> Result<String, Error> {
    lock(disk, false)?;
    match check(disk, config) {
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
    let mut data = Loading::new(false);
    if let Err(Fault::Io(error)) = data.read_log(BufReader::new(Cursor::new(&*log, 0, &cancel))) {
        return Err(error);
    }
    let has_dump = disk.open(&config.dbfilename, false)?.is_some();
    // Part of a snapshot is no state that the data ever had, and must not outrank a whole dump.
    if !data.has_whole_base && has_dump {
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
    create_log(disk, Snapshot::of(&data.keyspace, &origin, now), &cancel)?;
    Ok(format!(
        "kept the {} keys from before offset {damaged_at}, and left out {} bytes; the original is \
         {}{about_dump}",
        data.keyspace.len(),
        log.size()? - damaged_at,
        disk.path(&original).display()
    ))
}

/// Copies a file to a free name that ends in `suffix`, and returns that name.
pub(super) fn keep_copy(
    disk: &dyn Disk,
    name: &str,
    suffix: &str,
    cancel: &Cancel,
) -> io::Result<String> {
    let mut copy_name = format!("{name}.{suffix}");
    for number in 2.. {
        if disk.open(&copy_name, false)?.is_none() {
            break;
        }
        copy_name = format!("{name}.{suffix}-{number}");
    }
    if let Some(original) = disk.open(name, false)? {
        let copy = disk.create(&copy_name)?;
        let mut input = BufReader::with_capacity(1 << 20, Cursor::new(&*original, 0, cancel));
        let copied =
            io::copy(&mut input, &mut Cursor::new(&*copy, 0, cancel)).and_then(|_| copy.sync());
        copied.or_else(|error| disk.remove(&copy_name).and(Err(error)))?;
        disk.sync_names()?;
    }
    Ok(copy_name)
}
