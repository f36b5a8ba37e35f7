//! The databases. Every read and write of a key passes through here, so that commands need not
//! think of expiry, of types, of watchers, or of deleting a collection that they emptied.

mod database;
mod observers;
mod value;

use std::mem;

pub use database::{Database, Record};
pub use observers::FullKey;
use observers::Observers;
pub use value::{Collection, Value, WrongType};

use crate::collections::Place;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const DATABASES: usize = 16;

/// About half a millisecond of looking for expired keys, in records examined.
const SWEEP_EFFORT: usize = 40_000;

/// Data that is no longer reachable, for another thread to free.
pub type Garbage = Box<dyn Send>;

#[derive(Default)]
pub struct Counters {
    pub hits: u64,
    pub misses: u64,
    pub expired: u64,
}

/// What becomes of data whose deadline has passed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Expiry {
    #[default]
    Removes,
    /// While writes are replayed, which say themselves what expired when.
    Waits,
}

/// Data that was removed although no command said so.
pub struct Removal {
    pub database: usize,
    pub key: Box<[u8]>,
}

/// Its methods work on the selected database, at the time last set.
#[derive(Default)]
pub struct Keyspace {
    databases: [Database; DATABASES],
    pub selected: usize,
    pub now: Millis,
    pub expiry: Expiry,
    /// Collected only if there is a list.
    pub removals: Option<Vec<Removal>>,
    pub rng: fastrand::Rng,
    pub observers: Observers,
    pub counters: Counters,
    /// How many changes commands have made. Expiry is not one.
    changes: u64,
    garbage: Vec<Garbage>,
}

impl Keyspace {
    pub fn databases(&self) -> &[Database] {
        &self.databases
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
        self.databases.iter().map(|database| database.records().len()).sum()
    }

    pub fn heap_bytes(&self) -> usize {
        self.databases.iter().map(Database::heap_bytes).sum()
    }

    /// A copy that shares its memory with the original until either is changed.
    pub fn snapshot(&self) -> Vec<Database> {
        self.databases.to_vec()
    }

    /// Replaces all data by that of another keyspace.
    pub fn adopt(&mut self, mut other: Self) {
        for database in 0..DATABASES {
            self.flush(database);
            self.databases[database] = mem::take(&mut other.databases[database]);
            self.observers.touch_all(database, |key| self.databases[database].peek(key).is_some());
        }
        self.changes += 1;
    }

    /// Deadlines before this have passed.
    #[inline]
    fn horizon(&self) -> Millis {
        if self.expiry == Expiry::Waits { 0 } else { self.now }
    }

    #[inline]
    fn note_change(&mut self, key: &[u8]) {
        self.changes += 1;
        self.observers.touch(self.selected, key);
    }

    /// Runs `action` with another database selected.
    pub fn within<R>(&mut self, database: usize, action: impl FnOnce(&mut Self) -> R) -> R {
        let selected = mem::replace(&mut self.selected, database);
        let result = action(self);
        self.selected = selected;
        result
    }

    /// Finds a key, and removes it instead if it has expired.
    #[inline]
    fn find(&mut self, key: &[u8]) -> Option<Place> {
        let place = self.database().find(key)?;
        if self.database().records().get(place).has_expired(self.horizon()) {
            self.expire(place, key);
            return None;
        }
        Some(place)
    }

    #[cold]
    fn expire(&mut self, place: Place, key: &[u8]) {
        self.discard(place);
        self.counters.expired += 1;
        if let Some(removals) = &mut self.removals {
            removals.push(Removal { database: self.selected, key: key.into() });
        }
        self.observers.touch(self.selected, key);
    }

    /// The key's record as it is stored, even if it has expired.
    pub fn peek(&self, key: &[u8]) -> Option<&Record> {
        self.database().find(key).map(|place| self.database().records().get(place))
    }

    /// Removes the key now if it has expired.
    pub fn settle(&mut self, (database, key): &FullKey) -> Option<&Value> {
        let place = self.within(*database, |keyspace| keyspace.find(key))?;
        Some(&self.databases[*database].records().get(place).value)
    }

    #[inline]
    pub fn record(&mut self, key: &[u8]) -> Option<&Record> {
        let place = self.find(key);
        *if place.is_some() { &mut self.counters.hits } else { &mut self.counters.misses } += 1;
        place.map(|place| self.database().records().get(place))
    }

    /// The collection at `key`, which is empty if the key is missing.
    #[inline]
    pub fn read<T: Collection>(&mut self, key: &[u8]) -> Result<&T, WrongType> {
        self.record(key).map_or_else(|| Ok(T::empty()), |record| T::of(&record.value))
    }

    /// The values of several keys at once.
    pub fn values(&mut self, keys: &[&[u8]]) -> impl Iterator<Item = Option<&Value>> {
        for key in keys {
            self.record(key);
        }
        let database = self.database();
        keys.iter().map(|key| database.peek(key))
    }

    /// Lets `edit` change the collection at `key`, which is empty if the key is missing. `edit`
    /// says whether it changed anything, and must change nothing if it fails.
    #[inline]
    pub fn update<T: Collection, E: From<WrongType>>(
        &mut self,
        key: &[u8],
        edit: impl FnOnce(&mut T) -> Result<bool, E>,
    ) -> Result<(), E> {
        let Some(place) = self.find(key) else {
            let mut collection = T::default();
            if edit(&mut collection)? {
                self.store(key, collection.into(), None);
            }
            return Ok(());
        };
        let (changed, emptied) = self.database_mut().edit(place, |value| {
            Ok::<_, E>((edit(T::of_mut(value)?)?, value.is_empty_collection()))
        })?;
        if changed {
            self.note_change(key);
        }
        if emptied {
            self.discard(place);
        }
        Ok(())
    }

    /// Replaces whatever `key` holds. An empty collection only deletes it.
    pub fn store(&mut self, key: &[u8], value: Value, deadline: Option<Millis>) {
        self.remove(key);
        if !value.is_empty_collection() {
            self.database_mut().insert(key, value, deadline);
            self.note_change(key);
        }
    }

    /// Returns whether the key existed.
    pub fn remove(&mut self, key: &[u8]) -> bool {
        self.take(key).map(|record| self.free(record.value)).is_some()
    }

    /// Removes a key and hands over its record.
    pub fn take(&mut self, key: &[u8]) -> Option<Record> {
        let place = self.find(key)?;
        self.note_change(key);
        Some(self.database_mut().remove(place))
    }

    fn discard(&mut self, place: Place) {
        let record = self.database_mut().remove(place);
        self.free(record.value);
    }

    fn free(&mut self, value: Value) {
        if value.is_slow_to_free() {
            self.garbage.push(Box::new(value));
        }
    }

    /// A deadline that has come deletes the key.
    pub fn set_deadline(&mut self, key: &[u8], deadline: Option<Millis>) {
        let Some(place) = self.find(key) else {
            return;
        };
        self.note_change(key);
        if deadline.is_some_and(|deadline| deadline <= self.horizon()) {
            self.discard(place);
        } else {
            self.database_mut().set_deadline(place, key, deadline);
        }
    }

    pub fn flush(&mut self, database: usize) {
        let flushed = mem::take(&mut self.databases[database]);
        self.observers.touch_all(database, |key| flushed.peek(key).is_some());
        if !flushed.records().is_empty() {
            self.changes += flushed.records().len() as u64;
            self.garbage.push(Box::new(flushed));
        }
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        if first == second {
            return;
        }
        self.databases.swap(first, second);
        self.changes += 1;
        let is_in_either =
            |key: &[u8]| [first, second].iter().any(|&at| self.databases[at].peek(key).is_some());
        self.observers.touch_all(first, is_in_either);
        self.observers.touch_all(second, is_in_either);
    }

    /// The live records of the selected database.
    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.database().records().iter().filter(|record| !record.has_expired(self.now))
    }

    /// Visits about `count` live records. Returns the cursor to go on from, which is 0 at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, mut visit: impl FnMut(&'a Record)) -> u32 {
        self.database().records().scan(cursor, count, |_, record| {
            if !record.has_expired(self.now) {
                visit(record);
            }
        })
    }

    pub fn random(&mut self) -> Option<&Record> {
        const TRIES: usize = 100;
        let records = self.databases[self.selected].records();
        let picks = (0..TRIES).map_while(|_| records.random(&mut self.rng));
        let live =
            picks.map(|place| records.get(place)).find(|record| !record.has_expired(self.now));
        live.or_else(|| self.iter().next())
    }

    /// Frees a slice of the keys that have expired. Returns whether more may be due.
    pub fn sweep(&mut self) -> bool {
        if self.expiry != Expiry::Removes {
            return false;
        }
        let mut effort = SWEEP_EFFORT;
        for database in 0..DATABASES {
            for key in self.databases[database].due_keys(self.now, &mut effort) {
                self.within(database, |keyspace| keyspace.find(&key));
            }
        }
        effort == 0
    }

    pub fn take_garbage(&mut self) -> Vec<Garbage> {
        mem::take(&mut self.garbage)
    }
}
