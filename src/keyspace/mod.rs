//! The databases. Every read and write of a key passes through here, so that commands need not
//! think of expiry, of types, of who is told, or of deleting a collection that they emptied.

mod aging;
mod backlog;
mod board;
mod board_error;
mod boards;
mod calendar;
mod database;
mod definition;
mod draft;
mod event;
mod expiry;
mod feed;
mod hashes;
mod history;
mod last_use;
mod ledger;
mod loss;
mod page;
mod record;
mod records;
mod redefinition;
mod schedule;
mod series;
mod shelves;
mod shortlist;
#[cfg(test)]
mod tests;
mod timed;
mod value;
mod warm;

use std::borrow::Cow;
use std::collections::HashMap;
use std::{iter, mem};

pub use aging::Recounted;
use aging::Visitor;
pub use backlog::{Glance, work_off_backlog};
pub use board::{Board, Rule};
pub use board_error::BoardError;
pub use boards::{Boards, Source};
pub use calendar::Unit;
pub use database::Database;
pub use definition::{Definition, Grammar};
pub use draft::{Draft, update_board, update_sorted};
pub use event::{Classes, Event};
pub use expiry::Expiry;
pub use feed::{Change, Feed, FullKey, Interest, Reason};
pub use hashes::read_hashes;
pub use last_use::{LastUse, Wear};
pub use ledger::{Ledger, Tally};
pub use loss::Loss;
pub use record::{Record, Whole};
use records::Spot;
pub use redefinition::{define_board, drop_board};
pub use schedule::{MAX_KEEP, Schedule, Window};
pub use series::{MAX_LEAD, Series};
pub use timed::{Timed, Timers};
pub use value::{Collection, Editable, Value, WrongType};

use crate::collections::{Fields, Place, SortedSet};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const MIN_DATABASES: usize = 16;
pub const MAX_DATABASES: usize = 1 << 14;

/// Data that is no longer reachable, for another thread to free.
pub type Garbage = Box<dyn Send>;

#[derive(Default)]
pub struct Counters {
    pub hits: u64,
    pub misses: u64,
    pub expired: u64,
    /// Those of them that no command came across.
    pub swept: u64,
    pub expired_members: u64,
    pub capped_members: u64,
    pub evicted: u64,
    pub freed_later: u64,
}

/// Its methods work on the selected database, at the time last set.
pub struct Keyspace {
    databases: Vec<Database>,
    /// Those from here on have never had a key.
    in_use: usize,
    boards: Boards,
    pub selected: usize,
    pub now: Millis,
    /// Whether using a key leaves the time of its last use as it is.
    pub spares_keys: bool,
    pub wear: Wear,
    expiry: Expiry,
    /// On a replica, sorted sets without their expired members. Any write makes them stale.
    views: HashMap<FullKey, Whole>,
    /// The latest packed value to have been read.
    unpacked: Option<Value>,
    pub feed: Feed,
    pub rng: fastrand::Rng,
    pub counters: Counters,
    /// How many changes commands have made. Expiry is not one.
    changes: u64,
    garbage: Vec<Garbage>,
}

impl Default for Keyspace {
    fn default() -> Self {
        Self::new(MIN_DATABASES)
    }
}

impl Keyspace {
    pub fn new(databases: usize) -> Self {
        Self {
            databases: iter::repeat_with(Database::default).take(databases).collect(),
            in_use: 0,
            boards: Boards::default(),
            selected: 0,
            now: 0,
            spares_keys: false,
            wear: Wear::default(),
            expiry: Expiry::default(),
            views: HashMap::new(),
            unpacked: None,
            feed: Feed::default(),
            rng: fastrand::Rng::new(),
            counters: Counters::default(),
            changes: 0,
            garbage: Vec::new(),
        }
    }

    /// Adds databases until there are this many.
    pub fn provide(&mut self, databases: usize) {
        self.databases.resize_with(databases.max(self.databases.len()), Database::default);
    }

    pub fn databases(&self) -> &[Database] {
        &self.databases
    }

    /// The first few, among which are all that have keys.
    pub fn databases_in_use(&self) -> &[Database] {
        &self.databases[..self.in_use]
    }

    pub fn databases_to_sample(&mut self) -> (&mut [Database], &Boards) {
        (&mut self.databases[..self.in_use], &self.boards)
    }

    #[inline]
    pub fn database(&self) -> &Database {
        &self.databases[self.selected]
    }

    #[inline]
    fn database_mut(&mut self) -> &mut Database {
        &mut self.databases[self.selected]
    }

    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// The keys in all databases.
    pub fn len(&self) -> usize {
        self.databases_in_use().iter().map(|database| database.records().len()).sum()
    }

    pub fn heap_bytes(&self) -> usize {
        self.databases_in_use().iter().map(|database| database.records().heap_bytes()).sum()
    }

    /// Whether it may have boards, or members with deadlines.
    pub fn may_differ_from_redis(&self) -> bool {
        !self.boards.definitions().is_empty()
            || self.databases_in_use().iter().any(|it| it.has_had_timed)
    }

    /// A copy that shares its memory with the original until either is changed.
    pub fn snapshot(&self) -> Vec<Database> {
        self.databases_in_use().to_vec()
    }

    /// Replaces all data by that of another keyspace. Each has the databases that the other uses.
    pub fn adopt(&mut self, mut other: Self) {
        self.in_use = self.in_use.max(other.in_use);
        for database in 0..self.in_use {
            self.replace(database, mem::take(&mut other.databases[database]));
        }
        self.views.clear();
        self.set_boards(other.boards);
    }

    #[inline]
    pub fn boards(&self) -> &Boards {
        &self.boards
    }

    /// The caller sees to it that the keys suit them.
    pub fn set_boards(&mut self, boards: Boards) {
        let former = Box::new(mem::replace(&mut self.boards, boards));
        self.feed.changes.push(Change::Redefined { former });
        self.changes += 1;
    }

    /// Forgets the changes that have been read.
    #[inline]
    pub fn clear_feed(&mut self) {
        while let Some(change) = self.feed.changes.pop() {
            if let Change::Replaced { former, .. } = change {
                self.garbage.push(former);
            }
        }
    }

    #[inline]
    fn note_change(&mut self, key: &[u8], event: Event) {
        self.changes += 1;
        self.feed.note_key(self.selected, key);
        self.tell(event, key);
    }

    /// Tells subscribers of more than the write itself.
    #[inline]
    pub fn tell(&mut self, event: Event, key: &[u8]) {
        self.feed.note_event(self.selected, key, event);
    }

    /// For a key that is about to be replaced by a whole other key, which Redis counts as new.
    pub fn tell_as_new(&mut self, key: &[u8]) {
        if self.feed.interest.events.contains(Classes::NEW) && self.find(key).is_some() {
            self.tell(Event::NEW, key);
        }
    }

    /// Runs `action` with another database selected.
    pub fn within<R>(&mut self, database: usize, action: impl FnOnce(&mut Self) -> R) -> R {
        let selected = mem::replace(&mut self.selected, database);
        let result = action(self);
        self.selected = selected;
        result
    }

    /// The key's record as it is stored, even if it has expired.
    pub fn peek(&self, key: &[u8]) -> Option<Record<'_>> {
        self.database().records().get(key)
    }

    /// For a key that the running command has read although no argument names it.
    #[inline]
    pub fn note_read(&mut self, key: &[u8]) {
        self.feed.note_read(key);
    }

    /// Removes the key now if it has expired.
    pub fn settle(&mut self, database: usize, key: &[u8]) -> Option<Record<'_>> {
        let spot = self.within(database, |keyspace| keyspace.find(key))?;
        Some(self.databases[database].records().at_spot(spot))
    }

    #[inline]
    pub fn record(&mut self, key: &[u8]) -> Option<Record<'_>> {
        self.find_to_read(key, Visitor::Reader)
            .and_then(|spot| self.visible(self.database().records().at_spot(spot)))
    }

    #[inline(always)]
    fn find_to_read(&mut self, key: &[u8], visitor: Visitor) -> Option<Spot> {
        let Some(spot) = self.find_as(key, Some(visitor)) else {
            self.counters.misses += 1;
            self.tell(Event(self.feed.event.0 & Classes::MISS, Event::MISS.1), key);
            return None;
        };
        self.counters.hits += 1;
        self.touch(spot.place, false);
        Some(spot)
    }

    #[inline(always)]
    fn touch(&mut self, place: Place, is_write: bool) {
        if !self.spares_keys {
            let last_use = self.databases[self.selected].records().last_use_at(place);
            last_use.note(self.now, is_write, &self.wear, &mut self.rng);
        }
    }

    /// When the key was last read or written.
    pub fn last_use(&self, key: &[u8]) -> Option<&LastUse> {
        self.database().records().last_use(key)
    }

    pub fn value(&mut self, key: &[u8]) -> Option<&Value> {
        self.find_to_read(key, Visitor::Reader).and_then(|spot| self.value_at(spot))
    }

    #[inline(always)]
    fn value_at(&mut self, spot: Spot) -> Option<&Value> {
        if self.database().records().at_spot(spot).whole_value().is_none() {
            return Some(self.unpack(spot));
        }
        self.visible(self.database().records().at_spot(spot))?.whole_value()
    }

    /// With any expired members that it has.
    #[inline(always)]
    fn stored_value_at(&mut self, spot: Spot) -> &Value {
        if self.database().records().at_spot(spot).whole_value().is_none() {
            return self.unpack(spot);
        }
        self.database().records().at_spot(spot).whole_value().expect("it is not packed")
    }

    #[inline(never)]
    fn unpack(&mut self, spot: Spot) -> &Value {
        let record = self.databases[self.selected].records().at_spot(spot);
        let is_slow = record.is_slow_to_unpack();
        let value = self.unpacked.insert(record.value().into_owned());
        if is_slow {
            self.databases[self.selected].note_use(spot.place);
        }
        value
    }

    /// The collection at `key`, which is empty if the key is missing.
    #[inline]
    pub fn read<T: Collection>(&mut self, key: &[u8]) -> Result<&T, WrongType> {
        self.value(key).map_or_else(|| Ok(T::empty()), T::of)
    }

    /// Like [`Self::read`] for a hash, but quicker where only some fields are looked up.
    #[inline]
    pub fn fields(&mut self, key: &[u8]) -> Result<Fields<'_>, WrongType> {
        self.record(key).map_or(Ok(Fields::NONE), Record::fields)
    }

    /// The values of several keys at once.
    pub fn values(&mut self, keys: &[&[u8]]) -> Vec<Option<Cow<'_, Value>>> {
        for key in keys {
            self.find_to_read(key, Visitor::Reader);
        }
        keys.iter().map(|key| self.value_again(key)).collect()
    }

    /// The value of a key that the same command has given to [`Self::record`].
    pub fn value_again(&self, key: &[u8]) -> Option<Cow<'_, Value>> {
        Some(self.visible(self.peek(key)?)?.value())
    }

    /// The collection at a key that the same command has read as one.
    #[inline]
    pub fn read_again<T: Collection>(&mut self, key: &[u8]) -> &T {
        let value = self.find(key).and_then(|spot| self.value_at(spot));
        value.and_then(|value| T::of(value).ok()).unwrap_or_else(|| T::empty())
    }

    /// Lets `edit` change the collection at `key`, which is empty if the key is missing. `edit`
    /// says whether it changed anything, and must change nothing if it fails.
    #[inline]
    pub fn update<T: Editable, E: From<WrongType>>(
        &mut self,
        key: &[u8],
        edit: impl FnOnce(&mut T) -> Result<bool, E>,
    ) -> Result<(), E> {
        self.update_value::<T, E>(key, |value| edit(T::of_mut(value)?))
    }

    #[inline]
    fn update_value<T: Collection, E>(
        &mut self,
        key: &[u8],
        edit: impl FnOnce(&mut Value) -> Result<bool, E>,
    ) -> Result<(), E> {
        let Some(spot) = self.find(key) else {
            let mut value = T::default().into();
            if edit(&mut value)? && !value.is_empty_collection() {
                self.tell(Event::NEW, key);
                self.insert(key, value, None);
            }
            return Ok(());
        };
        self.touch(spot.place, true);
        let edited = self.database_mut().edit(spot, key, edit)?;
        if edited.has_changed {
            self.note_change(key, self.feed.event);
        }
        if edited.is_emptied {
            self.tell(Event::DELETE, key);
        }
        Ok(())
    }

    /// Replaces whatever `key` holds. An empty collection only deletes it. A sorted set must
    /// [fit](Boards::fit) the key.
    pub fn store(&mut self, key: &[u8], mut value: Value, deadline: Option<Millis>) {
        // The journal would list these as removed before the command, from what the key held then.
        if value.as_timed().is_some_and(|timed| timed.earliest() < self.horizon()) {
            value.take_expired(self.now, usize::MAX);
        }
        if value.is_empty_collection() {
            self.remove(key);
            return;
        }
        let may_be_capped = SortedSet::of(&value).is_ok() && self.boards.of(key).is_some();
        if let Some(Spot { place, .. }) = self.find(key) {
            self.touch(place, true);
            let keeps_type = self.database().records().at(place).type_name() == value.type_name();
            self.tell(Event::OVERWRITTEN, key);
            self.tell(if keeps_type { Event::NONE } else { Event::TYPE_CHANGED }, key);
            let former = self.database_mut().replace(place, key, value, deadline);
            former.into_iter().for_each(|former| self.free(former));
            self.note_change(key, self.feed.event);
        } else {
            self.tell(Event::NEW, key);
            self.insert(key, value, deadline);
        }
        if may_be_capped {
            let event = mem::replace(&mut self.feed.event, Event::NONE);
            update_sorted::<WrongType>(self, key, |_| Ok(false)).expect("it is a sorted set");
            self.feed.event = event;
        }
    }

    /// For what a STORE command has made. A period keeps its deadline, and a window the submissions of
    /// the members that stay. Returns whether that applied, since Redis would drop them.
    pub fn store_result(&mut self, key: &[u8], mut value: Value) -> bool {
        let is_period = self.boards.is_period(key);
        let former = is_period.then(|| self.settle(self.selected, key)).flatten();
        let ledger = former.and_then(|record| record.whole_value()?.ledger());
        if let (Some(ledger), Value::SortedSet(members)) = (ledger, &mut value) {
            let timers = Timers {
                ledger: ledger.narrowed_to(members.iter().map(|it| it.member.into())),
                ..Timers::default()
            };
            value = Timed::value(mem::take(members), timers);
        }
        let deadline = former.and_then(Record::deadline);
        self.store(key, value, deadline);
        is_period
    }

    fn insert(&mut self, key: &[u8], value: Value, deadline: Option<Millis>) {
        self.in_use = self.in_use.max(self.selected + 1);
        self.databases[self.selected].insert(key, value, deadline, LastUse::at(self.now));
        self.note_change(key, self.feed.event);
    }

    /// Returns whether the key existed.
    pub fn remove(&mut self, key: &[u8]) -> bool {
        let Some(whole) = self.take(key, Event::DELETE) else { return false };
        whole.into_iter().for_each(|value| self.free(value));
        true
    }

    /// Removes a key, if it exists. Returns its value, unless that was packed.
    pub fn take(&mut self, key: &[u8], event: Event) -> Option<Option<Value>> {
        let place = self.find(key)?.place;
        self.note_change(key, event);
        Some(self.database_mut().remove(place))
    }

    /// Removes a key, if it is still there, to make room.
    pub fn evict(&mut self, (database, key): &FullKey) {
        let Some(place) = self.databases[*database].records().find(key) else { return };
        self.within(*database, |keyspace| keyspace.discard(place));
        (self.changes, self.counters.evicted) = (self.changes + 1, self.counters.evicted + 1);
        self.feed.note_loss(*database, key, Loss::Key, Reason::Eviction);
    }

    fn discard(&mut self, place: Place) {
        if let Some(value) = self.database_mut().remove(place) {
            self.free(value);
        }
    }

    fn free(&mut self, value: Value) {
        if value.is_slow_to_free() {
            self.free_later(Box::new(value));
        }
    }

    pub fn flush(&mut self, database: usize) {
        self.replace(database, Database::default());
    }

    fn replace(&mut self, database: usize, data: Database) {
        let former = Box::new(mem::replace(&mut self.databases[database], data));
        self.changes += former.records().len() as u64;
        if !former.records().is_empty() || !self.databases[database].records().is_empty() {
            self.feed.changes.push(Change::Replaced { database, former });
        }
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        if first == second {
            return;
        }
        self.databases.swap(first, second);
        self.in_use = self.in_use.max(first.max(second) + 1);
        self.changes += 1;
        self.feed.changes.push(Change::Swapped([first, second]));
    }

    /// The live records of the selected database.
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.database().records().iter().filter(|record| !record.has_expired(self.now))
    }

    /// Visits about `count` live records. Returns the cursor to go on from, which is 0 at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, mut visit: impl FnMut(Record<'a>)) -> u32 {
        self.database().records().scan(cursor, count, |record| {
            if !record.has_expired(self.now) {
                visit(record);
            }
        })
    }

    pub fn random(&mut self) -> Option<Record<'_>> {
        const TRIES: usize = 100;
        let records = self.databases[self.selected].records();
        let mut picks = (0..TRIES).map_while(|_| records.random(&mut self.rng));
        let live = picks.find(|record| !record.has_expired(self.now));
        live.or_else(|| self.iter().next())
    }

    pub fn free_later(&mut self, garbage: Garbage) {
        self.garbage.push(garbage);
    }

    pub fn pending_garbage(&self) -> usize {
        self.garbage.len()
    }

    pub fn take_garbage(&mut self) -> Vec<Garbage> {
        self.counters.freed_later += self.garbage.len() as u64;
        mem::take(&mut self.garbage)
    }
}
