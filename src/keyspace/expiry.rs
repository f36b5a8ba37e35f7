//! Removing what has expired: when its key is next used, or else in the background.

use std::convert::Infallible;
use std::mem;

use super::aging::{Visitor, age};
use super::records::Spot;
use super::{Database, Event, Keyspace, Loss, Millis, Reason, Record};

/// About half a millisecond of looking for expired keys, in records examined.
const SWEEP_EFFORT: usize = 40_000;
/// About as long again, in members removed.
const SWEEP_MEMBERS: usize = 1_000;

/// What becomes of data whose deadline has passed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Expiry {
    #[default]
    Removes,
    /// While writes are replayed, which say themselves what expired when.
    Waits,
    /// On a replica, whose primary removes it, and while the last dump is written.
    Hides,
}

impl Keyspace {
    /// Returns what it was.
    pub fn set_expiry(&mut self, expiry: Expiry) -> Expiry {
        if expiry != self.expiry && !self.views.is_empty() {
            self.views.clear();
        }
        mem::replace(&mut self.expiry, expiry)
    }

    pub fn is_replaying(&self) -> bool {
        self.expiry == Expiry::Waits
    }

    /// Deadlines before this have passed.
    #[inline]
    pub(super) fn horizon(&self) -> Millis {
        if self.expiry == Expiry::Waits { 0 } else { self.now }
    }

    /// Whether a deadline that is being set means "at once".
    pub fn has_come(&self, deadline: Millis) -> bool {
        deadline <= self.horizon()
    }

    /// A deadline that has come deletes the key.
    pub fn set_deadline(&mut self, key: &[u8], deadline: Option<Millis>) {
        let Some(Spot { place, .. }) = self.find(key) else {
            return;
        };
        if deadline.is_some_and(|deadline| self.has_come(deadline)) {
            self.note_change(key, Event::DELETE);
            return self.discard(place);
        }
        self.note_change(key, if deadline.is_some() { Event::EXPIRE } else { Event::PERSIST });
        self.touch(place, true);
        self.database_mut().set_deadline(place, deadline);
    }

    /// Finds a key, after removing whatever of it has expired.
    #[inline(always)]
    pub(super) fn find(&mut self, key: &[u8]) -> Option<Spot> {
        self.find_as(key, None)
    }

    /// Only a read lets a window age, since the journal puts that before the command's writes.
    #[inline(always)]
    pub(super) fn find_as(&mut self, key: &[u8], visitor: Option<Visitor>) -> Option<Spot> {
        let horizon = self.horizon();
        let (spot, record) = self.database_mut().spot(key)?;
        if record.next_chore() < horizon { self.catch_up(spot, key, visitor) } else { Some(spot) }
    }

    #[cold]
    fn catch_up(&mut self, mut spot: Spot, key: &[u8], visitor: Option<Visitor>) -> Option<Spot> {
        let record = self.database().records().at_spot(spot);
        let is_spared = visitor == Some(Visitor::Glancer)
            && !record.has_expired(self.now)
            && (self.expiry == Expiry::Hides
                || record.timed().is_some_and(|it| it.has_backlog(self.now)));
        if is_spared {
            return Some(spot);
        }
        if record.next_deadline() < self.now {
            spot = match self.expiry {
                Expiry::Hides => self.hide(spot, key),
                _ => self.expire(spot, key, &mut { usize::MAX }),
            }?;
        }
        // A replica leaves it to its primary.
        let Some(visitor) = visitor.filter(|_| self.expiry == Expiry::Removes) else {
            return Some(spot);
        };
        age(self, spot, key, visitor, &mut { SWEEP_MEMBERS });
        self.database_mut().spot(key).map(|(spot, _)| spot)
    }

    /// What a read sees of the record that [`Self::find`] has found.
    #[inline(always)]
    pub(super) fn visible<'a>(&'a self, record: Record<'a>) -> Option<Record<'a>> {
        let is_whole = self.expiry != Expiry::Hides || record.next_deadline() >= self.now;
        if is_whole { Some(record) } else { self.view_of(record) }
    }

    #[cold]
    fn view_of(&self, record: Record) -> Option<Record<'_>> {
        let view = self.views.get(&(self.selected, record.key().into()));
        view.filter(|_| !record.has_expired(self.now)).map(Record::Whole)
    }

    /// Like [`Self::expire`], but takes the expired members out of a copy.
    #[cold]
    fn hide(&mut self, spot: Spot, key: &[u8]) -> Option<Spot> {
        let record = self.databases[self.selected].records().at_spot(spot);
        if record.has_expired(self.now) {
            return None;
        }
        let view =
            self.views.entry((self.selected, key.into())).or_insert_with(|| record.to_whole());
        view.value.take_expired(self.now, usize::MAX);
        Some(spot)
    }

    /// Returns the spot if the key is still there.
    #[cold]
    fn expire(&mut self, spot: Spot, key: &[u8], members_left: &mut usize) -> Option<Spot> {
        let (now, mut members) = (self.now, Vec::new());
        let record = self.database().records().at_spot(spot);
        let is_whole = record.has_expired(now);
        if is_whole {
            self.discard(spot.place);
            self.counters.expired += 1;
        } else if *members_left > 0 && record.next_deadline() < now {
            let Ok(_) = self.database_mut().edit(spot, key, |value| {
                members = value.take_expired(now, *members_left);
                Ok::<_, Infallible>(true)
            });
            *members_left -= members.len();
            self.counters.expired_members += members.len() as u64;
        }
        if is_whole || !members.is_empty() {
            let loss = if is_whole { Loss::Key } else { Loss::of_members(members) };
            self.feed.note_loss(self.selected, key, loss, Reason::Expiry);
        }
        // The edit may have moved the record.
        self.database_mut().spot(key).map(|(spot, _)| spot)
    }

    pub(super) fn expire_slice(&mut self, key: &[u8]) {
        if let Some((spot, _)) = self.database_mut().spot(key) {
            self.expire(spot, key, &mut { SWEEP_MEMBERS });
        }
    }

    /// Frees a slice of what has expired or was cut out. Returns whether more may be due.
    pub fn sweep(&mut self) -> bool {
        let has_tidied = self.databases[..self.in_use].iter_mut().any(Database::tidy);
        if self.expiry != Expiry::Removes {
            return has_tidied;
        }
        let (mut effort, mut members_left) = (SWEEP_EFFORT, SWEEP_MEMBERS);
        for database in 0..self.in_use {
            for key in self.databases[database].due_keys(self.now, &mut effort) {
                let (spot, _) = self.databases[database].spot(&key).expect("it was just listed");
                self.within(database, |it| match it.expire(spot, &key, &mut members_left) {
                    Some(spot) => age(it, spot, &key, Visitor::Sweep, &mut members_left),
                    None => it.counters.swept += 1,
                });
            }
        }
        has_tidied || effort == 0 || members_left == 0
    }
}
