//! Which of the files in a folder holds the newest data.
//!
//! Times can't tell: copying changes them. So every snapshot that zsetd writes says what it was
//! made from, and a file that another was made from is never loaded again.

use std::io::{self, BufRead, Read};
use std::str;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::disk::{Cancel, Cursor, File};
use crate::engine::random_id;
use crate::rdb::{Item, Reader};

const HISTORY: &str = "zsetd-history";
const COVERS: &str = "zsetd-covers";

/// A checksum of the size and of both ends of each of some files.
pub type Fingerprint = u64;

pub fn fingerprint(files: &[Arc<dyn File>]) -> io::Result<Fingerprint> {
    const END_LEN: u64 = 4096;
    let (mut ends, mut total) = (Vec::new(), 0);
    for file in files {
        let size = file.size()?;
        total += size;
        for offset in [0, size.saturating_sub(END_LEN)] {
            Cursor::new(&**file, offset, &Cancel::default())
                .take(END_LEN)
                .read_to_end(&mut ends)?;
        }
    }
    Ok(total << 32 | u64::from(crc_fast::crc32_iscsi(&ends)))
}

#[derive(Clone, Default)]
pub struct Origin {
    /// The same for as long as a log has had every write. The log holds all that a dump with its
    /// history holds. Empty in Redis's files.
    pub history: String,
    /// The files that lay in the folder when this history began.
    pub covers: Vec<Fingerprint>,
    /// When the snapshot was taken, by its own account.
    pub taken_at: Option<SystemTime>,
}

impl Origin {
    pub fn new(covers: Vec<Fingerprint>) -> Self {
        Self { history: random_id(), covers, taken_at: None }
    }

    pub fn notes(&self) -> [(&'static str, String); 2] {
        let covers: Vec<_> = self.covers.iter().map(|file| format!("{file:x}")).collect();
        [(HISTORY, self.history.clone()), (COVERS, covers.join(" "))]
    }

    /// From the notes that a snapshot starts with. Damage is left for the load to report.
    pub fn read(snapshot: impl BufRead) -> Self {
        let mut origin = Self::default();
        let Ok(mut reader) = Reader::new(snapshot.take(1 << 16)) else {
            return origin;
        };
        while let Ok(Some(Item::Note { name, value })) = reader.next() {
            let value = String::from_utf8_lossy(&value);
            match str::from_utf8(&name).unwrap_or_default() {
                HISTORY => origin.history = value.into(),
                COVERS => {
                    origin.covers =
                        value.split(' ').flat_map(|it| u64::from_str_radix(it, 16)).collect();
                }
                "ctime" => {
                    let since_epoch = value.parse().ok().map(Duration::from_secs);
                    origin.taken_at =
                        since_epoch.and_then(|it| SystemTime::UNIX_EPOCH.checked_add(it));
                }
                _ => {}
            }
        }
        origin
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Log,
    Dump,
    RedisLog,
}

/// One way to start: a file, or the files of a Redis's append-only log in their order.
pub struct Source {
    pub format: Format,
    pub files: Vec<(String, Arc<dyn File>)>,
    pub fingerprint: Fingerprint,
    pub origin: Origin,
    pub modified: SystemTime,
}

impl Source {
    pub fn name(&self) -> &str {
        self.files.last().map_or("", |(name, _)| name)
    }

    fn supersedes(&self, other: &Self) -> bool {
        let same_history = self.origin.history == other.origin.history;
        let is_from_redis =
            |source: &Self| source.format != Format::Log && source.origin.history.is_empty();
        self.origin.covers.contains(&other.fingerprint)
            || match (self.format, other.format) {
                (Format::Log, Format::Dump) => same_history && !is_from_redis(other),
                (Format::Dump, Format::RedisLog) => {
                    is_from_redis(self) && self.is_later_than(other)
                }
                (Format::RedisLog, Format::Dump) => {
                    is_from_redis(other) && !other.is_later_than(self)
                }
                _ => false,
            }
    }

    /// Between two files of Redis there are only times. A dump must be later by both of its own.
    fn is_later_than(&self, log: &Self) -> bool {
        let by_its_account = |taken_at: SystemTime| {
            !log.modified.duration_since(taken_at).is_ok_and(|gap| gap > Duration::from_secs(1))
        };
        self.modified > log.modified && self.origin.taken_at.is_none_or(by_its_account)
    }
}

/// The sources that no other supersedes. More than one means that the user must choose.
pub fn newest(sources: &[Source]) -> Vec<&Source> {
    let is_superseded = |source: &Source| {
        sources.iter().any(|other| other.format != source.format && other.supersedes(source))
    };
    let newest: Vec<_> = sources.iter().filter(|source| !is_superseded(source)).collect();
    if newest.is_empty() { sources.iter().collect() } else { newest }
}
