//! Finding the newest data in a folder, and reading it.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use super::disk::{Cancel, Cursor, Disk, File};
use super::error::{Error, Fault};
use super::log::LOG;
use super::origin::{self, Format, Origin, Source};
use super::record::{BaseReader, FILE_HEADER_LEN, Found, Kind, Records, SIGNATURE, VERSION};
use super::redis_log;
use super::snapshot::Loading;
use crate::Config;
use crate::engine::Progress;
use crate::resp::decode_request;

/// Where the parts of a log end.
#[derive(Clone, Copy)]
pub struct Extent {
    pub base: u64,
    /// Anything after this is a torn tail.
    pub records: u64,
}

/// What lies in a folder.
pub struct Survey {
    pub sources: Vec<Source>,
}

impl Survey {
    pub fn of(disk: &dyn Disk, config: &Config) -> Result<Self, Error> {
        Self::of_formats(disk, config, &[Format::Log, Format::Dump, Format::RedisLog])
    }

    pub fn of_formats(disk: &dyn Disk, config: &Config, formats: &[Format]) -> Result<Self, Error> {
        let (redis_log, is_listed) = redis_log::file_names(disk, config)?;
        let candidates = [
            (Format::Log, vec![LOG.to_owned()], false),
            (Format::Dump, vec![config.dbfilename.clone()], false),
            (Format::RedisLog, redis_log, is_listed),
        ];
        let mut sources = Vec::new();
        for (format, names, must_exist) in
            candidates.into_iter().filter(|it| formats.contains(&it.0))
        {
            let mut files = Vec::new();
            for name in names {
                let failed = |error: io::Error| Error::In(disk.path(&name), error.into());
                match disk.open(&name, false).map_err(failed)? {
                    Some(file) => files.push((name, file)),
                    None if must_exist => return Err(failed(io::ErrorKind::NotFound.into())),
                    None => {}
                }
            }
            if let Some(path) = files.first().map(|(name, _)| disk.path(name)) {
                sources.push(describe(format, files).map_err(|fault| Error::In(path, fault))?);
            }
        }
        Ok(Self { sources })
    }

    pub fn newest(&self, disk: &dyn Disk) -> Result<Option<&Source>, Error> {
        match origin::newest(&self.sources)[..] {
            [first, second, ..] => Err(Error::Rivals {
                folder: disk.path(""),
                first: first.name().to_owned(),
                second: second.name().to_owned(),
            }),
            [only] => Ok(Some(only)),
            [] => Ok(None),
        }
    }

    /// For data that was loaded from this folder, and that the log there will not follow.
    pub fn new_origin(&self) -> Origin {
        Origin::new(self.sources.iter().map(|source| source.fingerprint).collect())
    }
}

fn describe(format: Format, files: Vec<(String, Arc<dyn File>)>) -> Result<Source, Fault> {
    let handles: Vec<_> = files.iter().map(|(_, file)| Arc::clone(file)).collect();
    let cancel = Cancel::default();
    let input = BufReader::new(Cursor::new(&*handles[0], 0, &cancel));
    let origin = match format {
        Format::Log => {
            let mut records = open_log(input)?;
            let origin = Origin::read(BaseReader::new(&mut records));
            Some(origin).filter(|it| !it.history.is_empty()).ok_or(Fault::Damaged(records.start))?
        }
        Format::Dump => Origin::read(input),
        Format::RedisLog => Origin::default(),
    };
    let mut modified = SystemTime::UNIX_EPOCH;
    for file in &handles {
        modified = modified.max(file.modified()?);
    }
    Ok(Source { format, fingerprint: origin::fingerprint(&handles)?, files, origin, modified })
}

fn open_log<R: BufRead>(mut input: R) -> Result<Records<R>, Fault> {
    let mut header = Vec::new();
    input.by_ref().take(FILE_HEADER_LEN).read_to_end(&mut header)?;
    let version = header.strip_prefix(SIGNATURE).and_then(|version| version.try_into().ok());
    match version.map(u32::from_le_bytes) {
        None | Some(0) => Err(Fault::NotALog),
        Some(1..=VERSION) => Ok(Records::new(input)),
        Some(later) => Err(Fault::TooNew(later)),
    }
}

struct Metered<'a>(Cursor<'a>, &'a Progress);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.done.fetch_add(len as u64, Ordering::Relaxed);
        Ok(len)
    }
}

impl Loading {
    /// Returns the extent of the source if it is our log.
    pub fn read_source(
        &mut self,
        disk: &dyn Disk,
        source: &Source,
        progress: &Progress,
        cancel: &Cancel,
    ) -> Result<Option<Extent>, Error> {
        let total = source.files.iter().flat_map(|(_, file)| file.size()).sum();
        progress.total.store(total, Ordering::Relaxed);
        let mut extent = None;
        for (name, file) in &source.files {
            let metered = Metered(Cursor::new(&**file, 0, cancel), progress);
            let input = BufReader::with_capacity(1 << 18, metered);
            let read = match source.format {
                Format::Log => self.read_log(input).map(|found| extent = Some(found)),
                Format::Dump => self.read_snapshot(input),
                Format::RedisLog => file
                    .size()
                    .map_err(Fault::from)
                    .and_then(|size| self.read_redis_log(input, size)),
            };
            read.map_err(|fault| Error::In(disk.path(name), fault))?;
        }
        Ok(extent)
    }

    /// After an error, the keyspace holds what came before it.
    pub fn read_log(&mut self, input: impl BufRead) -> Result<Extent, Fault> {
        let mut records = open_log(input)?;
        let mut base = BaseReader::new(&mut records);
        let snapshot = self.read_snapshot(&mut base);
        // A snapshot is synced before it gets the log's name, so it can't be torn.
        if base.is_whole == Some(false) {
            return Err(Fault::Damaged(records.start));
        }
        snapshot?;
        if !base.fill_buf()?.is_empty() || base.is_whole != Some(true) {
            return Err(Fault::Damaged(records.start));
        }
        let base = records.end;
        self.has_whole_base = true;
        loop {
            match records.next()? {
                Found::Record(Kind::Commands) => {
                    let mut commands = &records.payload[..];
                    while !commands.is_empty() {
                        let words =
                            decode_request(&mut commands).ok_or(Fault::Damaged(records.start))?;
                        self.replay.feed(&mut self.keyspace, &words)?;
                    }
                }
                Found::Record(Kind::Padding) => {}
                Found::End | Found::Tail => return Ok(Extent { base, records: records.end }),
                Found::Record(Kind::Base) | Found::Damage => {
                    return Err(Fault::Damaged(records.start));
                }
            }
        }
    }
}
