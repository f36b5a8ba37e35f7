//! A whole keyspace to and from Redis's snapshot format.

use std::io::{self, BufRead, Write};

use super::error::Fault;
use super::origin::Origin;
use crate::engine::{Replay, ReplayError};
use crate::integer::parse_integer;
use crate::keyspace::{
    BoardError, Boards, DATABASES, Database, Definition, Expiry, Keyspace, Millis,
};
use crate::rdb::{Item, Reader, Writer};
use crate::resp::{decode_request, encode_request};

const VERSION_NOTE: &str = "zsetd-ver";
const BOARDS_NOTE: &str = "zsetd-boards";
/// The database that a primary's stream has selected where the snapshot ends.
const STREAM_NOTE: &str = "repl-stream-db";

/// The data at one moment, for another thread to write.
#[derive(Clone)]
pub struct Snapshot {
    databases: Vec<Database>,
    boards: Boards,
    notes: Vec<(&'static str, String)>,
    taken_at: Millis,
}

impl Snapshot {
    pub(super) fn of(keyspace: &Keyspace, origin: &Origin, now: Millis) -> Self {
        Self::with_notes(keyspace, origin.notes().into(), now)
    }

    pub fn for_replica(keyspace: &Keyspace, stream_database: usize, now: Millis) -> Self {
        Self::with_notes(keyspace, vec![(STREAM_NOTE, stream_database.to_string())], now)
    }

    fn with_notes(keyspace: &Keyspace, notes: Vec<(&'static str, String)>, now: Millis) -> Self {
        let (databases, boards) = (keyspace.snapshot(), keyspace.boards().clone());
        Self { databases, boards, notes, taken_at: now }
    }

    pub fn write<W: Write>(self, output: W) -> io::Result<W> {
        let mut writer = Writer::new(output);
        writer.note(VERSION_NOTE, env!("CARGO_PKG_VERSION").as_bytes())?;
        writer.note("ctime", (self.taken_at / 1000).to_string().as_bytes())?;
        for (name, value) in self.notes {
            writer.note(name, value.as_bytes())?;
        }
        let definitions: Vec<_> =
            self.boards.definitions().iter().flat_map(Definition::words).collect();
        if !definitions.is_empty() {
            let mut note = Vec::new();
            encode_request(&definitions, &mut note);
            writer.note(BOARDS_NOTE, &note)?;
        }
        let databases = self.databases.into_iter().enumerate();
        for (index, database) in databases.filter(|(_, database)| !database.records().is_empty()) {
            writer.select(index, database.records().len(), database.expiring())?;
            for record in database.into_records() {
                let deadline = record.deadline();
                writer.key(&record.key, record.value, deadline)?;
            }
        }
        writer.finish()
    }
}

/// A keyspace that is being filled from files or from a primary, away from the server's thread.
pub struct Loading {
    pub keyspace: Keyspace,
    pub replay: Replay,
    /// Whether a log was read past its snapshot.
    pub has_whole_base: bool,
}

impl Loading {
    pub fn new(skips_unsupported: bool) -> Self {
        let mut keyspace = Keyspace::default();
        keyspace.set_expiry(Expiry::Waits);
        Self { keyspace, replay: Replay::new(skips_unsupported), has_whole_base: false }
    }

    /// Leaves `input` just past the snapshot.
    pub fn read_snapshot(&mut self, input: impl BufRead) -> Result<(), Fault> {
        let mut reader = Reader::new(input)?;
        self.replay.is_from_redis = true;
        while let Some(item) = reader.next()? {
            match item {
                Item::Note { name, value } if name == BOARDS_NOTE.as_bytes() => {
                    let words = decode_request(&mut &value[..]).ok_or(BoardError::Syntax)?;
                    self.keyspace.set_boards(Boards::new(Definition::parse_all(&words)?));
                    reader.keeps_tie_order = true;
                }
                Item::Note { name, value } if name == STREAM_NOTE.as_bytes() => {
                    self.select(parse_integer(&value).map_or(0, |index| index.max(0) as usize))?;
                    self.replay.database = self.keyspace.selected;
                }
                Item::Note { name, .. } => {
                    self.replay.is_from_redis &= name != VERSION_NOTE.as_bytes()
                }
                Item::Key { database, key, value, deadline } => {
                    self.select(database)?;
                    self.keyspace.store(&key, value, deadline);
                }
                Item::Foreign { database, key, kind } => {
                    self.select(database)?;
                    self.replay.leave_out(
                        &mut self.keyspace,
                        &key,
                        format!("the type \"{kind}\""),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn select(&mut self, database: usize) -> Result<(), ReplayError> {
        self.keyspace.selected =
            (database < DATABASES).then_some(database).ok_or(ReplayError::Database)?;
        Ok(())
    }
}
