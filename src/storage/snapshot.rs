//! A whole keyspace in Redis's snapshot format.

use std::io::{self, Write};

use super::definitions;
use super::notes::StreamPoint;
use super::origin::Origin;
use crate::keyspace::{Database, Definition, Keyspace, Millis};
use crate::rdb::Writer;
use crate::replay::Missing;
use crate::resp::encode_request;

/// The names of a snapshot's notes.
pub mod note {
    pub const VERSION: &str = "zsetd-ver";
    pub const BOARDS: &str = "zsetd-boards";
    /// The keys that a replica has left out, for its own replicas.
    pub const MISSING: &str = "zsetd-missing";
    pub const THROUGH_REDIS: &str = "zsetd-through-redis";
    pub const STREAM_ID: &str = "repl-id";
    pub const STREAM_OFFSET: &str = "repl-offset";
    pub const STREAM_DATABASE: &str = "repl-stream-db";
}

/// The data at one moment, for another thread to write.
#[derive(Clone)]
pub struct Snapshot {
    databases: Vec<Database>,
    definitions: Vec<Definition>,
    notes: Vec<(&'static str, Vec<u8>)>,
    taken_at: Millis,
}

impl Snapshot {
    pub(super) fn of(keyspace: &Keyspace, origin: &Origin, now: Millis) -> Self {
        Self::with_notes(keyspace, origin.notes(), now)
    }

    /// Lets a server that loads it resume replication, be it zsetd or Redis.
    pub(super) fn at(mut self, point: Option<&StreamPoint>) -> Self {
        if let Some(point) = point {
            self.notes.extend([
                (note::STREAM_DATABASE, point.database.to_string().into()),
                (note::STREAM_ID, point.id.clone().into()),
                (note::STREAM_OFFSET, point.offset.to_string().into()),
            ]);
            self.notes.extend(point.came_through_redis.then(|| (note::THROUGH_REDIS, "1".into())));
        }
        self
    }

    /// `database` is the one that the stream has selected.
    pub fn for_replica(
        keyspace: &Keyspace,
        database: usize,
        missing: &Missing,
        now: Millis,
    ) -> Self {
        let mut notes = vec![(note::STREAM_DATABASE, database.to_string().into())];
        let mut listed = Vec::new();
        for (database, key, kind) in missing.iter() {
            encode_request(&[database.to_string().as_bytes(), key, &kind], &mut listed);
        }
        notes.extend((!missing.is_empty()).then_some((note::MISSING, listed)));
        Self::with_notes(keyspace, notes, now)
    }

    fn with_notes(keyspace: &Keyspace, notes: Vec<(&'static str, Vec<u8>)>, now: Millis) -> Self {
        let definitions = keyspace.boards().definitions().to_vec();
        Self { databases: keyspace.snapshot(), definitions, notes, taken_at: now }
    }

    pub fn write<W: Write>(self, output: W) -> io::Result<W> {
        let mut writer = Writer::new(output);
        writer.note(note::VERSION, env!("CARGO_PKG_VERSION").as_bytes())?;
        writer.note("ctime", (self.taken_at / 1000).to_string().as_bytes())?;
        for (name, value) in self.notes {
            writer.note(name, &value)?;
        }
        if !self.definitions.is_empty() {
            writer.note(note::BOARDS, &definitions::encode(&self.definitions))?;
        }
        let databases = self.databases.into_iter().enumerate();
        for (index, database) in databases.filter(|(_, database)| !database.records().is_empty()) {
            writer.select(index, database.records().len(), database.expiring())?;
            for record in database.into_wholes() {
                let deadline = record.deadline();
                writer.key(&record.key, record.value, deadline)?;
            }
        }
        writer.finish()
    }
}
