//! Finding sorted sets by a pattern, a short step at a time.

use serde_json::{Value as Json, json};

use super::{Obstacle, Result, View};
use crate::collections::SortedSet;
use crate::keyspace::{Collection, Record};
use crate::{glob, legible};

const PAGE: usize = 100;
const KEYS_BETWEEN_CLOCKS: usize = 32;
const STEP_NANOS: u64 = 250_000;

pub struct Search {
    database: usize,
    pattern: Vec<u8>,
    cursor: u32,
    found: Vec<Json>,
}

impl Search {
    pub fn new(database: usize, pattern: Vec<u8>, cursor: u32) -> Result<Self> {
        glob::checked(&pattern).map_err(|error| Obstacle::Invalid(error.to_string()))?;
        Ok(Self { database, pattern, cursor, found: Vec::new() })
    }

    pub(super) fn step(&mut self, view: &View) -> Result<bool> {
        view.require(&[b"SCAN", b"0"])?;
        let (records, host) = (view.database(self.database)?.records(), &view.parts.host);
        let until = host.stopwatch() + STEP_NANOS;
        loop {
            self.cursor = records.scan(self.cursor, KEYS_BETWEEN_CLOCKS, |record| {
                self.found.extend(self.describe(view, record));
            });
            let is_done = self.cursor == 0 || self.found.len() >= PAGE;
            if is_done || host.stopwatch() >= until {
                return Ok(is_done);
            }
        }
    }

    /// A board's periods are listed only for a pattern with an `@`, and its tokens never.
    fn describe(&self, view: &View, record: Record) -> Option<Json> {
        let (key, keyspace) = (record.key(), &view.parts.keyspace);
        let is_wanted = record.type_name() == "zset"
            && !record.has_expired(keyspace.now)
            && glob::matches(&self.pattern, key)
            && !keyspace.boards().holds_tokens(key)
            && (!keyspace.boards().is_period(key) || self.pattern.contains(&b'@'));
        is_wanted.then(|| view.require_reading(key).ok()).flatten()?;
        let size = SortedSet::of(&record.value()).ok()?.len();
        Some(
            json!({ "key": legible::text_of(key), "size": size, "definition": view.definition_of(key) }),
        )
    }

    pub(super) fn findings(self, view: &View) -> Json {
        let databases = view.parts.keyspace.databases_in_use().iter().enumerate();
        let databases: Vec<_> =
            databases.filter(|it| !it.1.records().is_empty()).map(|it| it.0).collect();
        json!({ "sets": self.found, "cursor": self.cursor, "databases": databases })
    }
}
