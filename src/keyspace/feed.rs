//! The one way in which the keyspace tells others what has changed.

use super::{Boards, Classes, Database, Event, Keyspace, Loss, Millis, Recounted};
use crate::collections::SmallBytes;

/// A key, with its database.
pub type FullKey = (usize, Box<[u8]>);

pub enum Change {
    /// A command has written or deleted the key.
    Key {
        database: usize,
        key: SmallBytes,
    },
    /// Data has gone although no command named it.
    Removed {
        database: usize,
        key: SmallBytes,
        loss: Loss,
        reason: Reason,
    },
    /// Members of a window have lost the submissions whose deadlines were before `now`.
    Aged {
        database: usize,
        key: SmallBytes,
        now: Millis,
        members: Vec<Recounted>,
    },
    /// A period has another deadline, since its definition has changed.
    Retimed {
        database: usize,
        key: SmallBytes,
        deadline: Millis,
    },
    /// No change: a command has read a key that it doesn't name, and its client may cache the reply.
    Read(SmallBytes),
    /// For subscribers only. Any change that it tells of is also here in another form.
    Told {
        database: usize,
        key: SmallBytes,
        event: Event,
    },
    /// A database was emptied, or got other data.
    Replaced {
        database: usize,
        former: Box<Database>,
    },
    Swapped([usize; 2]),
    Redefined {
        former: Box<Boards>,
    },
}

/// In the order in which they happen around a command.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Expiry,
    /// All that the command did was to remove these from a board.
    Rank,
    Cap,
    Eviction,
}

impl Change {
    /// The key, if the change is to just one.
    #[inline]
    pub fn key(&self) -> Option<(usize, &[u8])> {
        match self {
            Self::Key { database, key }
            | Self::Removed { database, key, .. }
            | Self::Aged { database, key, .. }
            | Self::Retimed { database, key, .. } => Some((*database, key)),
            _ => None,
        }
    }

    /// Whether it may be to any number of keys.
    #[inline]
    pub fn is_sweeping(&self) -> bool {
        matches!(self, Self::Replaced { .. } | Self::Swapped(_) | Self::Redefined { .. })
    }

    /// `now` is the keyspace right after the change.
    pub fn affects(&self, at: usize, key: &[u8], now: &Keyspace) -> bool {
        let record_in = |database: usize| now.databases[database].records().get(key);
        match self {
            Self::Replaced { database, former } => {
                *database == at && former.records().get(key).or(record_in(at)).is_some()
            }
            Self::Swapped(pair) => {
                pair.contains(&at) && pair.iter().any(|&either| record_in(either).is_some())
            }
            Self::Redefined { former } => {
                record_in(at).is_some_and(|record| record.type_name() == "zset")
                    && former.of(key) != now.boards.of(key)
            }
            _ => self.key() == Some((at, key)),
        }
    }
}

/// The changes that are worth collecting. Those to whole databases and to definitions always are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Interest {
    pub keys: bool,
    pub removals: bool,
    pub events: Classes,
}

/// The changes since [`Keyspace::clear_feed`], oldest first.
#[derive(Default)]
pub struct Feed {
    pub interest: Interest,
    /// What the running command calls its writes, or `MISS` if it only reads.
    pub event: Event,
    /// Whether the running command's client may cache what it reads.
    pub is_reader_tracked: bool,
    pub(super) changes: Vec<Change>,
}

impl Feed {
    #[inline]
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    #[inline]
    pub(super) fn note_key(&mut self, database: usize, key: &[u8]) {
        if self.interest.keys {
            self.changes.push(Change::Key { database, key: SmallBytes::new(key) });
        }
    }

    /// Gives the running command's next writes another name.
    #[inline]
    pub fn name_event(&mut self, name: &'static str) {
        self.event.1 = name;
    }

    #[inline]
    pub(super) fn note_event(&mut self, database: usize, key: &[u8], event: Event) {
        if self.interest.events.intersects(event.0) {
            self.changes.push(Change::Told { database, key: SmallBytes::new(key), event });
        }
    }

    #[inline]
    pub(super) fn note_read(&mut self, key: &[u8]) {
        if self.is_reader_tracked {
            self.changes.push(Change::Read(SmallBytes::new(key)));
        }
    }

    pub(super) fn note_aging(
        &mut self,
        database: usize,
        key: &[u8],
        now: Millis,
        members: Vec<Recounted>,
    ) {
        if self.interest != Interest::default() {
            self.note_event(database, key, Event::MEMBERS_EXPIRED);
            self.changes.push(Change::Aged { database, key: SmallBytes::new(key), now, members });
        }
    }

    pub(super) fn note_retiming(&mut self, database: usize, key: &[u8], deadline: Millis) {
        self.note_event(database, key, Event::EXPIRE);
        self.changes.push(Change::Retimed { database, key: SmallBytes::new(key), deadline });
    }

    pub(super) fn note_loss(&mut self, database: usize, key: &[u8], loss: Loss, reason: Reason) {
        if self.interest != Interest::default() {
            self.note_event(
                database,
                key,
                match reason {
                    Reason::Expiry if matches!(loss, Loss::Key) => Event::EXPIRED,
                    Reason::Expiry => Event::MEMBERS_EXPIRED,
                    Reason::Rank => Event::NONE,
                    Reason::Cap => Event::CAPPED,
                    Reason::Eviction => Event::EVICTED,
                },
            );
            let key = SmallBytes::new(key);
            self.changes.push(Change::Removed { database, key, loss, reason });
        }
    }
}
