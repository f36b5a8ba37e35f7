//! A keyspace that is being filled from files or from a primary, away from the server's thread.

use std::collections::BTreeMap;
use std::io::BufRead;

use tracing::warn;

use super::definitions;
use super::error::Fault;
use super::notes::StreamPoint;
use super::snapshot::note;
use crate::Config;
use crate::integer::parse_integer;
use crate::keyspace::{Boards, Expiry, Keyspace, Millis, Source};
use crate::rdb::{Item, Reader};
use crate::replay::{Replay, ReplayError};
use crate::resp::decode_request;

pub struct Loading {
    pub keyspace: Keyspace,
    pub replay: Replay,
}

impl Loading {
    /// Redis's log may have times to live, which count from `now`.
    pub fn new(databases: usize, skips_unsupported: bool, now: Millis) -> Self {
        let mut keyspace = Keyspace::new(databases);
        keyspace.set_expiry(Expiry::Waits);
        keyspace.now = now;
        Self { keyspace, replay: Replay::new(skips_unsupported) }
    }

    pub fn with(config: &Config, now: Millis) -> Self {
        let mut data = Self::new(config.databases, config.skip_unsupported, now);
        data.replay.renames.clone_from(&config.renames);
        data
    }

    /// An empty one with the same settings.
    pub fn fresh(&self) -> Self {
        let mut fresh =
            Self::new(self.keyspace.databases().len(), self.replay.skips, self.keyspace.now);
        fresh.replay.listed = self.replay.listed.as_ref().map(|_| Vec::new());
        fresh.replay.renames.clone_from(&self.replay.renames);
        fresh
    }

    /// Leaves `input` just past the snapshot. Returns where in a stream it says it was taken.
    pub fn read_snapshot(&mut self, input: impl BufRead) -> Result<Option<StreamPoint>, Fault> {
        let (mut reader, mut notes) = (Reader::new(input)?, BTreeMap::new());
        while let Some(item) = reader.next()? {
            match item {
                Item::Note { name, value } => match str::from_utf8(&name).unwrap_or_default() {
                    note::BOARDS => {
                        self.keyspace.set_boards(Boards::new(definitions::decode(&value)?));
                        reader.keeps_tie_order = true;
                    }
                    note::STREAM_DATABASE => self.replay.database = self.select_named(&value)?,
                    note::MISSING => self.read_missing(&value)?,
                    name @ (note::VERSION
                    | note::THROUGH_REDIS
                    | note::STREAM_ID
                    | note::STREAM_OFFSET) => {
                        notes.insert(name.to_owned(), String::from_utf8_lossy(&value).into_owned());
                    }
                    _ => {}
                },
                Item::Key { database, key, value, deadline } => {
                    self.select(database)?;
                    let value = self.keyspace.boards().fit(&key, value, Source::default())?;
                    self.keyspace.store(&key, value, deadline);
                }
                Item::Foreign { database, key, kind } => {
                    self.select(database)?;
                    let what = format!("the type \"{kind}\"");
                    self.replay.leave_out(&mut self.keyspace, &key, kind, what)?;
                }
                Item::ModuleState => warn!("passed over a module's own state, which is in no key"),
            }
        }
        self.keyspace.clear_feed();
        self.replay.is_from_redis = !notes.contains_key(note::VERSION);
        Ok(self.point_in(&notes))
    }

    fn point_in(&self, notes: &BTreeMap<String, String>) -> Option<StreamPoint> {
        let point = StreamPoint {
            id: notes.get(note::STREAM_ID)?.clone(),
            offset: notes.get(note::STREAM_OFFSET)?.parse().ok()?,
            database: self.replay.database,
            came_through_redis: self.replay.is_from_redis
                || notes.contains_key(note::THROUGH_REDIS),
        };
        point.checked()
    }

    fn read_missing(&mut self, mut listed: &[u8]) -> Result<(), ReplayError> {
        while let Some(&[database, key, kind]) = decode_request(&mut listed).as_deref() {
            self.select_named(database)?;
            let what = "what the server that wrote the snapshot has left out".to_owned();
            self.replay.leave_out(&mut self.keyspace, key, &String::from_utf8_lossy(kind), what)?;
        }
        Ok(())
    }

    fn select_named(&mut self, digits: &[u8]) -> Result<usize, ReplayError> {
        self.select(parse_integer(digits).map_or(0, |index| index.max(0) as usize))
    }

    fn select(&mut self, database: usize) -> Result<usize, ReplayError> {
        self.keyspace.databases().get(database).ok_or(ReplayError::Database)?;
        self.keyspace.selected = database;
        Ok(database)
    }
}
