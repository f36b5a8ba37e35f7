//! Whether Redis's log ever held just what its dump holds. Nothing else hints at which is the
//! newer: Redis's files don't name each other, and copies change times.

use crate::command::Write;
use crate::keyspace::{FullKey, Keyspace, Millis};
use crate::replay::Target;

/// The items that may be compared for each command of the log, and for each byte of the dump.
const EFFORT: u64 = 32;

pub struct Comparison {
    dump: Keyspace,
    /// Keys that had expired by then don't count: Redis may drop them without logging it.
    taken_at: Millis,
    state: State,
    effort: u64,
    budget: u64,
}

pub enum Likeness {
    Same,
    /// The log went on from the dump's data, unless Redis left it and then came back to that data.
    WasSame,
    Unlike,
}

enum State {
    Unknown,
    /// While this key differs, no other need be looked at.
    Differs(FullKey),
    HasMatched,
}

impl Comparison {
    pub fn new(dump: Keyspace, taken_at: Millis, size: u64) -> Self {
        Self { dump, taken_at, state: State::Unknown, effort: 0, budget: EFFORT * size }
    }

    /// `log` is the data at the log's end.
    pub fn conclude(mut self, log: &Keyspace) -> Likeness {
        let had_matched = self.has_matched();
        self.state = State::Unknown;
        self.search(log);
        match had_matched {
            _ if self.has_matched() => Likeness::Same,
            true => Likeness::WasSame,
            false => Likeness::Unlike,
        }
    }

    fn has_matched(&self) -> bool {
        matches!(self.state, State::HasMatched)
    }

    /// Compares all keys, until one differs.
    pub fn search(&mut self, log: &Keyspace) {
        if self.has_matched() {
            return;
        }
        let (dump, mut effort) = (&self.dump, self.effort);
        let mut keys = [dump, log].into_iter().flat_map(|side| {
            (0..side.databases_in_use().len()).flat_map(move |at| {
                side.databases()[at].records().iter().map(move |record| (at, record.key()))
            })
        });
        let differing = keys.find(|&(database, key)| self.differs(log, database, key, &mut effort));
        let state =
            differing.map_or(State::HasMatched, |(at, key)| State::Differs((at, key.into())));
        drop(keys);
        (self.state, self.effort) = (state, effort);
    }

    fn follow(&mut self, log: &Keyspace) {
        self.budget += EFFORT;
        if let State::Differs((database, key)) = &self.state {
            let mut effort = self.effort;
            let is_touched = log.feed.changes().iter().any(|it| it.affects(*database, key, log));
            if is_touched
                && (effort > self.budget || !self.differs(log, *database, key, &mut effort))
            {
                self.state = State::Unknown;
            }
            self.effort = effort;
        }
        if matches!(self.state, State::Unknown) && self.effort <= self.budget {
            self.search(log);
        }
    }

    fn differs(&self, log: &Keyspace, database: usize, key: &[u8], effort: &mut u64) -> bool {
        *effort += 1;
        let [ours, theirs] = [&self.dump, log].map(|side| {
            side.databases()[database]
                .records()
                .get(key)
                .filter(|record| !record.has_expired(self.taken_at))
        });
        match (ours, theirs) {
            (Some(a), Some(b)) => {
                a.deadline() != b.deadline() || !a.value().has_contents_of(&b.value(), effort)
            }
            (a, b) => a.is_some() || b.is_some(),
        }
    }
}

/// A keyspace that is compared after each command.
pub struct Compared<'a> {
    pub keyspace: &'a mut Keyspace,
    pub comparison: &'a mut Comparison,
}

impl Target for Compared<'_> {
    fn keyspace(&mut self) -> &mut Keyspace {
        self.keyspace.feed.interest.keys = true;
        self.keyspace
    }

    fn announce(&mut self, write: Option<Write>) {
        self.comparison.follow(self.keyspace);
        self.keyspace.announce(write);
    }
}
