//! One file of the log, and all that jobs do with it. Everything here may block.

use std::io::{self, BufReader, Read};
use std::sync::{Arc, Mutex};

use tracing::warn;

use super::contents::Contents;
use crate::keyspace::{Keyspace, MAX_DATABASES, Millis};
use crate::storage::disk::{Cancel, Cursor, Disk, File, Stamp};
use crate::storage::error::Fault;
use crate::storage::loading::Loading;
use crate::storage::names::{LOG, NEXT_LOG};
use crate::storage::record::{self, BaseWriter, Kind};
use crate::storage::snapshot::Snapshot;

/// A point in the log: how many bytes were appended before it, in this run and to whichever file.
pub type Appended = u64;

#[derive(Clone)]
pub struct LogFile {
    pub file: Arc<dyn File>,
    /// Unless it is only in memory.
    pub identity: Option<u64>,
    /// The size of its snapshot.
    pub base: u64,
    /// An offset in the file, and the point that it stands for.
    anchor: (u64, Appended),
}

impl LogFile {
    /// Holds the writes while a log that was switched on gets its snapshot.
    pub fn interim() -> Self {
        Self { file: Arc::new(Interim::default()), identity: None, base: 0, anchor: (0, 0) }
    }

    pub fn reopen(disk: &dyn Disk, contents: &Contents) -> io::Result<Self> {
        disk.remove(NEXT_LOG)?;
        let (file, end) = (disk.open(LOG, true)?.ok_or(io::ErrorKind::NotFound)?, contents.end);
        if let torn @ 1.. = file.size()?.saturating_sub(end) {
            warn!(
                "{}: cut off a torn tail of {torn} bytes at offset {end}",
                disk.path(LOG).display()
            );
            file.truncate(end)?;
        }
        // An earlier format is a part of this one, but an earlier zsetd must not read what follows.
        file.write_at(&record::file_header(), 0)?;
        // A killed server may have left both unsynced.
        file.sync()?;
        disk.sync_names()?;
        Ok(Self {
            identity: Some(file.stamp()?.identity),
            file,
            base: contents.base,
            anchor: (end, 0),
        })
    }

    /// Replaces the log by one with just this snapshot.
    pub fn create(disk: &dyn Disk, snapshot: Snapshot, cancel: &Cancel) -> io::Result<Self> {
        let log = Self::begin(disk, snapshot, 0, cancel)?;
        log.take_over(disk)?.map(|()| log)
    }

    /// Writes a snapshot, which was taken at `at`, under the name of the next log.
    pub fn begin(
        disk: &dyn Disk,
        snapshot: Snapshot,
        at: Appended,
        cancel: &Cancel,
    ) -> io::Result<Self> {
        let file = disk.create(NEXT_LOG)?;
        let base =
            snapshot.write(BaseWriter::new(Cursor::new(&*file, 0, cancel))?)?.finish()?.offset;
        Ok(Self { identity: Some(file.stamp()?.identity), file, base, anchor: (base, at) })
    }

    /// Makes the next log the log. The inner result says whether that outlasts a power cut.
    pub fn take_over(&self, disk: &dyn Disk) -> io::Result<io::Result<()>> {
        self.file.sync()?;
        disk.rename(NEXT_LOG, LOG).map(|()| disk.sync_names())
    }

    /// Where its first record of this run is.
    pub fn start(&self) -> Appended {
        self.anchor.1
    }

    pub fn offset(&self, at: Appended) -> u64 {
        self.anchor.0 + at.saturating_sub(self.anchor.1)
    }

    /// Copies the records from its start up to `end` out of an older file.
    pub fn catch_up(&self, old: &Self, end: Appended, cancel: &Cancel) -> io::Result<()> {
        let start = self.start();
        let source = Cursor::new(&*old.file, old.offset(start), cancel).take(end - start);
        let mut target = Cursor::new(&*self.file, self.offset(start), cancel);
        io::copy(&mut BufReader::with_capacity(1 << 20, source), &mut target)?;
        if !self.has_records(start, end)? {
            return Err(io::Error::other("the old log has lost records"));
        }
        self.file.sync()
    }

    /// Whether there are only sound records between these points.
    pub fn has_records(&self, start: Appended, end: Appended) -> io::Result<bool> {
        let cancel = Cancel::default();
        let input = Cursor::new(&*self.file, self.offset(start), &cancel).take(end - start);
        record::are_sound(BufReader::with_capacity(1 << 16, input), end - start)
    }

    pub fn cut(&self, end: Appended) -> io::Result<()> {
        // Truncating a file that somebody has made shorter would fill it with zeros.
        if self.file.size()? > self.offset(end) {
            self.file.truncate(self.offset(end))?;
        }
        self.file.sync()
    }

    /// The data that it holds up to `end`.
    pub fn reload(&self, end: Appended, now: Millis) -> Result<Box<Keyspace>, Fault> {
        let (mut data, mut contents) =
            (Loading::new(MAX_DATABASES, false, now), Contents::default());
        let (size, cancel) = (self.offset(end), Cancel::default());
        contents
            .read(BufReader::new(Cursor::new(&*self.file, 0, &cancel).take(size)), &mut data)?;
        if contents.end == size {
            Ok(data.keyspace.into())
        } else {
            Err(Fault::Damaged(contents.end))
        }
    }

    /// Whether the disk has room for `len` more bytes. An error is worse than a lack of room.
    pub fn probe(&self, end: Appended, len: usize) -> io::Result<bool> {
        let has_room = self.write_aside(&vec![b' '; len], end).is_ok();
        self.cut(end).map(|()| has_room)
    }

    pub fn write_aside(&self, payload: &[u8], at: Appended) -> io::Result<()> {
        let mut record = Vec::new();
        record::encode(Kind::Aside, payload, &mut record);
        self.file.write_at(&record, self.offset(at))
    }
}

/// A file in memory, which is only appended to.
#[derive(Default)]
struct Interim(Mutex<Vec<u8>>);

impl Interim {
    fn with<T>(&self, action: impl FnOnce(&mut Vec<u8>) -> T) -> io::Result<T> {
        Ok(action(&mut self.0.lock().expect("nothing panics under this lock")))
    }
}

impl File for Interim {
    fn size(&self) -> io::Result<u64> {
        self.with(|bytes| bytes.len() as u64)
    }

    fn stamp(&self) -> io::Result<Stamp> {
        Ok(Stamp::default())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.with(|bytes| bytes.get(offset as usize..).unwrap_or_default().read(buffer))?
    }

    fn write_at(&self, more: &[u8], offset: u64) -> io::Result<()> {
        self.truncate(offset).and_then(|()| self.with(|bytes| bytes.extend_from_slice(more)))
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.with(|bytes| bytes.resize(size as usize, 0))
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}
