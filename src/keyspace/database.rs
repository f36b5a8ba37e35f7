//! One numbered database: its records, which of them are packed, and the totals of their deadlines.

use std::collections::HashSet;
use std::mem;

use super::record::{Whole, packed_type};
use super::records::{Records, Spot};
use super::warm::Warm;
use super::{Collection, LastUse, Millis, Record, Timed, Value};
use crate::collections::{Place, SmallBytes, SortedSet};

/// About half a millisecond of tidying, in members.
const TIDY_EFFORT: usize = 10_000;

#[derive(Clone, Default)]
pub struct Database {
    records: Records,
    warm: Warm,
    /// How many records have a deadline, and the sum of those deadlines.
    expiring: usize,
    deadline_sum: i128,
    /// Where the sweep has come to.
    next_page: usize,
    pub(super) has_had_timed: bool,
    /// Whether a sorted set has had so many deadlines that they may pass faster than they are met.
    pub may_have_backlog: bool,
    /// Keys whose sorted sets may hold the memory of members that were cut out.
    untidy: HashSet<Box<[u8]>>,
}

/// What an edit has done to a value.
#[derive(Clone, Copy)]
pub(super) struct Edited {
    pub has_changed: bool,
    /// The key is gone, since no key holds an empty collection.
    pub is_emptied: bool,
}

impl Database {
    #[inline(always)]
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// Lets go of the memory bit by bit, so that writes to the original stop having to copy it.
    pub fn into_wholes(self) -> impl Iterator<Item = Whole> {
        self.records.shelves.into_wholes()
    }

    pub fn expiring(&self) -> usize {
        self.expiring
    }

    pub fn mean_deadline(&self) -> Option<Millis> {
        self.deadline_sum.checked_div(self.expiring as i128).map(|mean| mean as Millis)
    }

    #[inline(always)]
    pub(super) fn spot(&mut self, key: &[u8]) -> Option<(Spot, Record<'_>)> {
        self.records.spot(key)
    }

    /// After a command has spent time on unpacking or packing the value.
    #[inline]
    pub(super) fn note_use(&mut self, place: Place) {
        self.warm.note_use(&mut self.records, place);
    }

    /// `edit` says whether it changed anything, and must change nothing if it fails.
    #[inline(always)]
    pub(super) fn edit<E>(
        &mut self,
        spot: Spot,
        key: &[u8],
        edit: impl FnOnce(&mut Value) -> Result<bool, E>,
    ) -> Result<Edited, E> {
        let (place, mut unpacked) = (spot.place, None);
        let (edited, is_timed, is_small) = self.records.edit(
            spot,
            &mut unpacked,
            #[inline(always)]
            |value| {
                let edited =
                    Edited { has_changed: edit(value)?, is_emptied: value.is_empty_collection() };
                Ok((edited, value.as_timed().is_some(), packed_type(value).is_some()))
            },
        )?;
        self.has_had_timed |= is_timed;
        match unpacked {
            _ if edited.is_emptied => drop(self.remove(place)),
            Some(value) => self.put_back(place, key, edited.has_changed.then_some(value)),
            None if is_timed => self.heed_timers(place),
            None if is_small && edited.has_changed => self.warm.admit(&mut self.records, place),
            None => {}
        }
        Ok(edited)
    }

    fn heed_timers(&mut self, place: Place) {
        self.records.heed_deadline(place);
        self.may_have_backlog |= self.records.at(place).timed().is_some_and(Timed::may_get_backlog);
    }

    fn note_arrival(&mut self, key: &[u8], value: &Value) {
        if let Some(timed) = value.as_timed() {
            self.has_had_timed = true;
            self.may_have_backlog |= timed.may_get_backlog();
        }
        if SortedSet::of(value).is_ok_and(|set| !set.is_tidy()) {
            self.note_untidy(key);
        }
    }

    #[cold]
    pub(super) fn note_untidy(&mut self, key: &[u8]) {
        if !self.untidy.contains(key) {
            self.untidy.insert(key.into());
        }
    }

    /// Does a slice of the tidying, unless clones are in the way. Returns whether it did.
    pub(super) fn tidy(&mut self) -> bool {
        let (mut untidy, mut has_tidied) = (mem::take(&mut self.untidy), false);
        untidy.retain(|key| {
            let Some((spot, record)) = self.spot(key) else { return false };
            let set = record.whole_value().and_then(|value| SortedSet::of(value).ok());
            let is_untidy = set.is_some_and(|set| !set.is_tidy());
            if is_untidy && !has_tidied {
                _ = self.edit(spot, key, |value| {
                    value.edit_sorted(|set, _| has_tidied = set.tidy(TIDY_EFFORT)).map(|()| false)
                });
            }
            is_untidy
        });
        self.untidy = untidy;
        has_tidied
    }

    #[inline(never)]
    fn put_back(&mut self, place: Place, key: &[u8], changed: Option<Value>) {
        if let Some(value) = changed {
            self.records.replace(place, key, value, self.records.at(place).deadline());
        }
        self.note_use(place);
    }

    /// Adds a key that is absent.
    pub(super) fn insert(
        &mut self,
        key: &[u8],
        value: Value,
        deadline: Option<Millis>,
        last_use: LastUse,
    ) {
        self.note_arrival(key, &value);
        let deadline = self.schedule(deadline);
        self.records.insert(key, value, deadline, last_use);
    }

    /// Returns the former value, unless it was packed.
    pub(super) fn replace(
        &mut self,
        place: Place,
        key: &[u8],
        value: Value,
        deadline: Option<Millis>,
    ) -> Option<Value> {
        self.note_arrival(key, &value);
        self.unschedule(place);
        let deadline = self.schedule(deadline);
        self.records.replace(place, key, value, deadline)
    }

    /// Returns the value, unless it was packed.
    pub(super) fn remove(&mut self, place: Place) -> Option<Value> {
        self.unschedule(place);
        self.records.remove(place)
    }

    pub(super) fn set_deadline(&mut self, place: Place, deadline: Option<Millis>) {
        self.unschedule(place);
        let deadline = self.schedule(deadline);
        self.records.set_deadline(place, deadline);
    }

    fn schedule(&mut self, deadline: Option<Millis>) -> Option<Millis> {
        let deadline = deadline?.max(1);
        self.expiring += 1;
        self.deadline_sum += i128::from(deadline);
        Some(deadline)
    }

    fn unschedule(&mut self, place: Place) {
        if let Some(deadline) = self.records.at(place).deadline() {
            self.expiring -= 1;
            self.deadline_sum -= i128::from(deadline);
        }
    }

    /// Shows `visit` a few records that the latest calls have not, or only ones with deadlines.
    /// `hand` keeps the place.
    pub fn sample(
        &mut self,
        hand: &mut u32,
        count: usize,
        needs_deadline: bool,
        mut visit: impl FnMut(Record, &LastUse),
    ) {
        /// Steps of the golden ratio spread evenly, however many there are.
        const STEP: u32 = 0x9e37_79b9;
        if !needs_deadline {
            let mut around = self.records.iter_from(*hand).chain(self.records.iter_from(0));
            let sampled = around.by_ref().take(count.min(self.records.len()));
            sampled.for_each(|(_, record, last_use)| visit(record, last_use));
            *hand = around.next().map_or(0, |(cursor, ..)| cursor);
            return;
        }
        for _ in 0..count.min(self.expiring) {
            *hand = hand.wrapping_add(STEP);
            let record = self.records.shelves.expiring_near(*hand);
            let key = SmallBytes::new(record.key());
            let place = self.records.find(&key).expect("each record is indexed");
            visit(self.records.at(place), self.records.last_use_at(place));
        }
    }

    /// Collects the keys that have something expired, until `effort` is spent. The caller must
    /// remove those that have expired as a whole.
    pub(super) fn due_keys(&mut self, now: Millis, effort: &mut usize) -> Vec<SmallBytes> {
        let mut due = Vec::new();
        let collect = |record: Record| due.push(SmallBytes::new(record.key()));
        self.records.shelves.visit_due(now, &mut self.next_page, effort, collect);
        due
    }
}
