//! The open log: a snapshot, followed by the writes since.

use std::io;
use std::sync::Arc;

use super::disk::{Cancel, Cursor, Disk, File};
use super::load::Extent;
use super::record::{self, BaseWriter, Kind};
use super::snapshot::Snapshot;
use crate::engine::Mark;

pub const LOG: &str = "zsetd.log";
/// The next log, until it is complete.
pub const NEXT_LOG: &str = "zsetd.log.next";

/// A point in the log, in the journal's terms and as a count of the bytes appended before it.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub mark: Mark,
    pub appended: u64,
}

#[derive(Clone)]
pub struct LogFile {
    pub file: Arc<dyn File>,
    /// The size of its snapshot.
    pub base: u64,
    /// An offset in the file, and the count of appended bytes that it stands for.
    anchor: (u64, u64),
}

impl LogFile {
    pub fn reopened(file: Arc<dyn File>, extent: Extent) -> Self {
        Self { file, base: extent.base, anchor: (extent.records, 0) }
    }

    /// Writes a snapshot, which was taken at `position`, under the name of the next log.
    pub fn begin(
        disk: &dyn Disk,
        snapshot: Snapshot,
        position: Position,
        cancel: &Cancel,
    ) -> io::Result<Self> {
        let file = disk.create(NEXT_LOG)?;
        let base =
            snapshot.write(BaseWriter::new(Cursor::new(&*file, 0, cancel))?)?.finish()?.offset;
        Ok(Self { file, base, anchor: (base, position.appended) })
    }

    /// Makes the next log the log. The rename still needs its sync.
    pub fn take_over(&self, disk: &dyn Disk) -> io::Result<()> {
        self.file.sync()?;
        disk.rename(NEXT_LOG, LOG)
    }

    pub fn offset(&self, position: Position) -> u64 {
        self.anchor.0 + position.appended.saturating_sub(self.anchor.1)
    }
}

pub struct Log {
    pub current: LogFile,
    /// Whether `current` has the log's name. Until then it only holds writes for the next log.
    pub is_installed: bool,
    /// The log that a compaction is preparing. It gets every write too.
    pub next: Option<LogFile>,
    pub written: Position,
    pub synced: Position,
    /// Replies that depend on nothing later may leave.
    pub acknowledged: Position,
    record: Vec<u8>,
}

impl Log {
    pub fn new(current: LogFile, is_installed: bool, mark: Mark) -> Self {
        let start = Position { mark, appended: 0 };
        Self {
            current,
            is_installed,
            next: None,
            written: start,
            synced: start,
            acknowledged: start,
            record: Vec::new(),
        }
    }

    pub fn size(&self) -> u64 {
        self.current.offset(self.written)
    }

    /// Counts the journal up to `mark` as dealt with, although it was not appended.
    pub fn skip_to(&mut self, mark: Mark) {
        (self.written.mark, self.acknowledged.mark) = (mark, mark);
    }

    /// Appends the commands that end at `mark`. The inner result is that for the next log.
    pub fn append(&mut self, commands: &[u8], mark: Mark) -> io::Result<io::Result<()>> {
        record::encode(Kind::Commands, commands, &mut self.record);
        let write = |log: &LogFile| log.file.write_at(&self.record, log.offset(self.written));
        write(&self.current)?;
        let mirrored = self.next.as_ref().map_or(Ok(()), write);
        self.written =
            Position { mark, appended: self.written.appended + self.record.len() as u64 };
        self.record.clear();
        self.record.shrink_to(1 << 20);
        Ok(mirrored)
    }
}
