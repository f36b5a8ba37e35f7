//! One numbered database: its records, and where to look for expired ones.

use std::num::NonZeroI64;

use super::{LastUse, Millis, Timed, Value};
use crate::collections::{Hash, Place, SmallBytes, Table};
use crate::short;

/// The table's cursors are cut into this many zones, each with its earliest deadline. That finds
/// expired keys without a timer for each, and makes renewing a deadline free.
const ZONES: usize = 1 << 12;
const ZONE_SHIFT: u32 = 32 - ZONES.ilog2();
/// A zone that has a deadline is told from one that has none, however late that is.
const LATEST: Millis = Millis::MAX - 1;

#[derive(Clone)]
pub struct Record {
    pub key: SmallBytes,
    pub value: Value,
    deadline: Option<NonZeroI64>,
}

impl Record {
    /// The last moment at which the key exists.
    #[inline]
    pub fn deadline(&self) -> Option<Millis> {
        self.deadline.map(NonZeroI64::get)
    }

    /// Whether its own deadline has passed, or those of all its members.
    #[inline]
    pub fn has_expired(&self, now: Millis) -> bool {
        self.deadline().is_some_and(|deadline| deadline < now)
            || self.value.as_timed().is_some_and(|timed| timed.latest() < now)
    }

    /// The earliest deadline of the key or of a member.
    #[inline]
    pub(super) fn next_deadline(&self) -> Millis {
        let of_members = self.value.as_timed().map_or(Millis::MAX, Timed::earliest);
        self.deadline().unwrap_or(Millis::MAX).min(of_members)
    }

    pub fn heap_bytes(&self) -> usize {
        self.key.heap_bytes() + self.value.heap_bytes()
    }
}

#[derive(Clone, Default)]
pub struct Database {
    records: Table<Record, LastUse>,
    /// What the records point to.
    record_bytes: usize,
    /// How many records have a deadline, and the sum of those deadlines.
    expiring: usize,
    deadline_sum: i128,
    /// No deadline in a zone is earlier than this. Empty until there is a first deadline.
    earliest: Vec<Millis>,
    next_zone: usize,
    pub(super) has_had_timed: bool,
}

impl Database {
    pub fn records(&self) -> &Table<Record, LastUse> {
        &self.records
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.records.heap_bytes() + self.record_bytes + size_of_val(&self.earliest[..])
    }

    /// Lets go of the memory bit by bit, so that writes to the original stop having to copy it.
    pub fn into_records(self) -> impl Iterator<Item = Record> {
        self.records.into_items()
    }

    pub fn expiring(&self) -> usize {
        self.expiring
    }

    pub fn mean_deadline(&self) -> Option<Millis> {
        self.deadline_sum.checked_div(self.expiring as i128).map(|mean| mean as Millis)
    }

    #[inline(never)]
    pub(super) fn find(&self, key: &[u8]) -> Option<Place> {
        self.records.find(Hash::of(key), |record| short::equal(&record.key, key))
    }

    /// The key's record, even if it has expired.
    #[inline]
    pub fn record(&self, key: &[u8]) -> Option<&Record> {
        self.find(key).map(|place| self.records.get(place))
    }

    pub fn noted_record(&self, key: &[u8]) -> Option<(&Record, &LastUse)> {
        self.find(key).map(|place| (self.records.get(place), self.records.note(place)))
    }

    /// The key's value, even if it has expired.
    #[inline]
    pub fn peek(&self, key: &[u8]) -> Option<&Value> {
        self.record(key).map(|record| &record.value)
    }

    #[inline]
    pub(super) fn edit<R>(&mut self, place: Place, edit: impl FnOnce(&mut Value) -> R) -> R {
        let value = &mut self.records.get_mut(place).value;
        self.record_bytes -= value.heap_bytes();
        let result = edit(value);
        self.record_bytes += value.heap_bytes();
        if let Some(earliest) = value.as_timed().map(Timed::earliest) {
            self.has_had_timed = true;
            self.look_again_by(Hash::of(&self.records.get(place).key), earliest);
        }
        result
    }

    /// Adds a key that is absent.
    pub(super) fn insert(
        &mut self,
        key: &[u8],
        value: Value,
        deadline: Option<Millis>,
        last_use: LastUse,
    ) {
        if let Some(timed) = value.as_timed() {
            self.has_had_timed = true;
            self.look_again_by(Hash::of(key), timed.earliest());
        }
        let deadline = self.schedule(key, deadline);
        let record = Record { key: SmallBytes::new(key), value, deadline };
        self.record_bytes += record.heap_bytes();
        self.records.insert_noted(Hash::of(key), record, last_use);
    }

    pub(super) fn remove(&mut self, place: Place) -> Record {
        self.unschedule(place);
        let record = self.records.remove(place);
        self.record_bytes -= record.heap_bytes();
        record
    }

    pub(super) fn set_deadline(&mut self, place: Place, key: &[u8], deadline: Option<Millis>) {
        self.unschedule(place);
        self.records.get_mut(place).deadline = self.schedule(key, deadline);
    }

    fn schedule(&mut self, key: &[u8], deadline: Option<Millis>) -> Option<NonZeroI64> {
        let deadline = deadline?.max(1);
        self.expiring += 1;
        self.deadline_sum += i128::from(deadline);
        self.look_again_by(Hash::of(key), deadline);
        NonZeroI64::new(deadline)
    }

    fn look_again_by(&mut self, key: Hash, deadline: Millis) {
        self.earliest.resize(ZONES, Millis::MAX);
        let earliest = &mut self.earliest[(self.records.cursor_of(key) >> ZONE_SHIFT) as usize];
        *earliest = deadline.min(*earliest).min(LATEST);
    }

    fn unschedule(&mut self, place: Place) {
        if let Some(deadline) = self.records.get(place).deadline() {
            self.expiring -= 1;
            self.deadline_sum -= i128::from(deadline);
        }
    }

    /// Shows `visit` the next few records after those of the last call, or only those with deadlines.
    /// `hand` keeps the place.
    pub fn sample(
        &mut self,
        hand: &mut u32,
        count: usize,
        needs_deadline: bool,
        mut visit: impl FnMut(&Record, &LastUse),
    ) {
        let mut wanted = count.min(if needs_deadline { self.expiring } else { self.records.len() });
        while wanted > 0 {
            let (zone, start) = ((*hand >> ZONE_SHIFT) as usize, *hand);
            if needs_deadline && self.earliest[zone] == Millis::MAX {
                *hand = (((zone + 1) % ZONES) as u32) << ZONE_SHIFT;
                continue;
            }
            *hand = 0;
            // A zone that has lost all its deadlines must not be searched again and again.
            let mut is_bare = needs_deadline && start == (zone as u32) << ZONE_SHIFT;
            for (cursor, record, last_use) in self.records.iter_noted_from(start) {
                if wanted == 0 || (needs_deadline && (cursor >> ZONE_SHIFT) as usize != zone) {
                    // The next zone is taken from its start, so that it can be found bare.
                    *hand = if wanted == 0 { cursor } else { (cursor >> ZONE_SHIFT) << ZONE_SHIFT };
                    break;
                }
                is_bare &= record.deadline.is_none() && record.value.as_timed().is_none();
                if !needs_deadline || record.deadline.is_some() {
                    visit(record, last_use);
                    wanted -= 1;
                }
            }
            if is_bare {
                self.earliest[zone] = Millis::MAX;
            }
        }
    }

    /// Collects the keys that have something expired, until `effort` is spent. The caller must
    /// remove those that have expired as a whole.
    pub(super) fn due_keys(&mut self, now: Millis, effort: &mut usize) -> Vec<SmallBytes> {
        const EFFORT_TO_REMOVE: usize = 20;
        let mut due = Vec::new();
        for _ in 0..self.earliest.len() {
            if *effort == 0 {
                break;
            }
            let zone = self.next_zone;
            self.next_zone = (zone + 1) % ZONES;
            if self.earliest[zone] >= now {
                continue;
            }
            self.earliest[zone] = Millis::MAX;
            let records = self.records.iter_from((zone as u32) << ZONE_SHIFT);
            for (_, record) in
                records.take_while(|(cursor, _)| (cursor >> ZONE_SHIFT) as usize == zone)
            {
                let is_due = record.next_deadline() < now;
                due.extend(is_due.then(|| record.key.clone()));
                *effort = effort.saturating_sub(if is_due { EFFORT_TO_REMOVE } else { 1 });
                if !record.has_expired(now) {
                    let own = record.next_deadline();
                    let own = if record.deadline.is_some() { own.min(LATEST) } else { own };
                    self.earliest[zone] = self.earliest[zone].min(own);
                }
            }
        }
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::collections::ByteString;

    #[test]
    fn sampling_forgets_the_zones_that_have_lost_their_deadlines() {
        let mut database = Database::default();
        let keys: Vec<_> = (0..3000).map(|number| format!("k{number}").into_bytes()).collect();
        for key in &keys {
            database.insert(key, ByteString::new(b"").into(), Some(9), LastUse::at(0));
        }
        for key in &keys[1..] {
            database.set_deadline(database.find(key).unwrap(), key, None);
        }
        let mut hand = 0;
        for _ in 0..3 {
            let mut seen = Vec::new();
            database.sample(&mut hand, 5, true, |record, _| seen.push(record.key.to_vec()));
            assert_eq!(seen, keys[..1]);
        }
        // The hand may have stopped inside the zone after that of the key.
        assert!(database.earliest.iter().filter(|&&it| it != Millis::MAX).count() <= 2);
    }
}
