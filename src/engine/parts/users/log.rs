//! ACL LOG: the latest denials.

use std::collections::VecDeque;

use super::Denial;
use crate::keyspace::Millis;

/// An attempt counts towards an entry for the same that is among the latest, and recent.
const GROUPED_ENTRIES: usize = 10;
const GROUPED_MILLIS: Millis = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    TopLevel,
    Transaction,
    Script,
}

#[derive(PartialEq, Eq)]
pub struct Attempt {
    pub denial: Denial,
    pub place: Place,
    pub user: Box<str>,
}

pub struct Entry {
    pub id: usize,
    pub attempt: Attempt,
    pub count: usize,
    /// The latest to try, as CLIENT LIST has it.
    pub client: String,
    pub created_at: Millis,
    pub updated_at: Millis,
}

#[derive(Default)]
pub struct AccessLog {
    newest_first: VecDeque<Entry>,
    next_id: usize,
}

impl AccessLog {
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.newest_first.iter()
    }

    pub fn truncate(&mut self, len: usize) {
        self.newest_first.truncate(len);
    }

    pub fn add(&mut self, attempt: Attempt, client: String, now: Millis) {
        let is_same =
            |old: &Entry| old.attempt == attempt && now - old.updated_at <= GROUPED_MILLIS;
        let same = self.newest_first.iter().take(GROUPED_ENTRIES).position(is_same);
        let entry = match same.and_then(|at| self.newest_first.remove(at)) {
            Some(old) => Entry { count: old.count + 1, client, updated_at: now, ..old },
            None => {
                self.next_id += 1;
                Entry {
                    id: self.next_id - 1,
                    attempt,
                    count: 1,
                    client,
                    created_at: now,
                    updated_at: now,
                }
            }
        };
        self.newest_first.push_front(entry);
    }
}
