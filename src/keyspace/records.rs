//! A database's records by their keys: a hash table of addresses on the shelves.

use super::record::{Packer, Record, Whole, unpack};
use super::shelves::{Address, Shelves};
use super::{LastUse, Millis, Value};
use crate::collections::{Hash, Place, Table};
use crate::short;

/// A key that was just found. Any change to the records outdates it, except for its place.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub place: Place,
    address: Address,
}

/// A place is valid until the next insertion or removal. Packing and unpacking don't change it.
#[derive(Clone, Default)]
pub struct Records {
    index: Table<Address, LastUse>,
    pub(super) shelves: Shelves,
    packer: Packer,
    /// Where the last key was found. The next is often the same.
    latest: Option<Spot>,
    /// The sum of the records' sizes.
    bytes: usize,
}

impl Records {
    #[inline]
    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    pub fn index_bytes(&self) -> usize {
        self.index.heap_bytes()
    }

    /// Without the free end of each shelf, so that each removal shows.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.index.heap_bytes() + self.bytes
    }

    #[inline(never)]
    fn search(&self, key: &[u8]) -> Option<Spot> {
        self.index.find_map(Hash::of(key), |place, &address| {
            short::equal(self.shelves.get(address).key(), key).then_some(Spot { place, address })
        })
    }

    pub(super) fn find(&self, key: &[u8]) -> Option<Place> {
        self.search(key).map(|spot| spot.place)
    }

    /// For the key of a command.
    #[inline(always)]
    pub(super) fn spot(&mut self, key: &[u8]) -> Option<(Spot, Record<'_>)> {
        if let Some(spot) = self.latest
            && let record = self.shelves.get(spot.address)
            && short::equal(record.key(), key)
        {
            return Some((spot, record));
        }
        self.latest = self.search(key);
        self.latest.map(|spot| (spot, self.shelves.get(spot.address)))
    }

    #[inline(always)]
    pub(super) fn at_spot(&self, spot: Spot) -> Record<'_> {
        self.shelves.get(spot.address)
    }

    /// The place of some key with this hash.
    pub(super) fn find_any(&self, hash: Hash) -> Option<Place> {
        self.index.find(hash, |_| true)
    }

    /// The first of two steps that load what finding a key will read.
    #[inline]
    pub fn prefetch_slot(&self, key: Hash) {
        self.index.prefetch(key);
    }

    #[inline]
    pub fn prefetch_record(&self, key: Hash) {
        self.index.find_map(key, |_, &at| Some(at)).inspect(|&at| self.shelves.prefetch(at));
    }

    /// Finds several keys, so that the waits for their memory overlap.
    #[inline]
    pub(super) fn find_each<'a>(
        &'a self,
        keys: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> impl Iterator<Item = Option<(Place, Record<'a>)>> {
        let hashes: Vec<_> = keys.clone().map(Hash::of).collect();
        hashes.iter().for_each(|&hash| self.index.prefetch(hash));
        let guess =
            |hash| self.index.find_map(hash, |place, &address| Some(Spot { place, address }));
        let guesses: Vec<_> = hashes.into_iter().map(guess).collect();
        guesses.iter().flatten().for_each(|spot| self.shelves.prefetch(spot.address));
        keys.zip(guesses).map(
            #[inline(always)]
            |(key, guess)| match guess.map(|spot| (spot.place, self.at_spot(spot)))? {
                (place, record) if short::equal(record.key(), key) => Some((place, record)),
                _ => self.search(key).map(|spot| (spot.place, self.at_spot(spot))),
            },
        )
    }

    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> Record<'_> {
        self.shelves.get(*self.index.get(place))
    }

    #[inline(always)]
    pub(super) fn last_use_at(&self, place: Place) -> &LastUse {
        self.index.note(place)
    }

    /// The key's record, even if it has expired.
    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<Record<'_>> {
        self.search(key).map(|spot| self.at_spot(spot))
    }

    pub fn last_use(&self, key: &[u8]) -> Option<&LastUse> {
        self.find(key).map(|place| self.last_use_at(place))
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.shelves.iter()
    }

    /// Visits about `count` records. Returns the cursor to go on from, which is 0 at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, mut visit: impl FnMut(Record<'a>)) -> u32 {
        self.index.scan(cursor, count, |_, &at| visit(self.shelves.get(at)))
    }

    /// The records in scan order from `cursor` on, each with its own.
    pub(super) fn iter_from(
        &self,
        cursor: u32,
    ) -> impl Iterator<Item = (u32, Record<'_>, &LastUse)> {
        let slots = self.index.iter_noted_from(cursor);
        slots.map(|(cursor, &at, last_use)| (cursor, self.shelves.get(at), last_use))
    }

    pub(super) fn random(&self, rng: &mut fastrand::Rng) -> Option<Record<'_>> {
        self.index.random(rng).map(|place| self.at(place))
    }

    /// Adds a key that is absent.
    pub(super) fn insert(
        &mut self,
        key: &[u8],
        value: Value,
        deadline: Option<Millis>,
        last_use: LastUse,
    ) {
        let address = match self.packer.pack(key, &value, deadline) {
            Some(cell) => self.shelves.add_packed(cell),
            None => self.shelves.add_whole(Whole::new(key, value, deadline)),
        };
        self.bytes += self.shelves.get(address).size();
        self.latest = None;
        self.index.insert_noted(Hash::of(key), address, last_use);
    }

    /// Returns the value, unless it was packed.
    pub(super) fn remove(&mut self, place: Place) -> Option<Value> {
        let address = self.index.remove(place);
        self.vacate(address)
    }

    fn vacate(&mut self, address: Address) -> Option<Value> {
        self.bytes -= self.shelves.get(address).size();
        self.latest = None;
        let removal = self.shelves.remove(address);
        if let Some(former) = removal.moved_from {
            let moved = Hash::of(self.shelves.get(address).key());
            let place = self.index.find(moved, |&at| at == former).expect("each record is indexed");
            *self.index.get_mut(place) = address;
        }
        removal.whole.map(|whole| whole.value)
    }

    /// Makes a key's slot point to its new record, and removes the old one.
    fn relocate(&mut self, place: Place, address: Address) -> Option<Value> {
        self.bytes += self.shelves.get(address).size();
        let former = std::mem::replace(self.index.get_mut(place), address);
        self.vacate(former)
    }

    /// Gives the key at `place` another record, packed if it fits. Returns the former value, unless
    /// that was packed.
    pub(super) fn replace(
        &mut self,
        place: Place,
        key: &[u8],
        value: Value,
        deadline: Option<Millis>,
    ) -> Option<Value> {
        let address = match self.packer.pack(key, &value, deadline) {
            Some(cell) if self.shelves.overwrite(*self.index.get(place), cell) => return None,
            Some(cell) => self.shelves.add_packed(cell),
            None => self.shelves.add_whole(Whole::new(key, value, deadline)),
        };
        self.relocate(place, address)
    }

    /// Lets `edit` change a whole record's value, or else the `unpacked` copy of a packed one's.
    #[inline(always)]
    pub(super) fn edit<R>(
        &mut self,
        Spot { address, .. }: Spot,
        unpacked: &mut Option<Value>,
        edit: impl FnOnce(&mut Value) -> R,
    ) -> R {
        if let Record::Packed(cell) = self.shelves.get(address) {
            *unpacked = Some(unpack(cell));
        }
        let is_counted = unpacked.is_none();
        let value = match unpacked {
            Some(value) => value,
            None => &mut self.shelves.whole_mut(address).expect("it is not packed").value,
        };
        let former_bytes = value.heap_bytes();
        let result = edit(value);
        if is_counted {
            self.bytes = self.bytes - former_bytes + value.heap_bytes();
        }
        result
    }

    /// After an edit that may have given a member an earlier deadline.
    pub(super) fn heed_deadline(&mut self, place: Place) {
        self.shelves.heed_deadline(*self.index.get(place));
    }

    pub(super) fn set_deadline(&mut self, place: Place, deadline: Option<Millis>) {
        let address = *self.index.get(place);
        if let Record::Packed(cell) = self.shelves.get(address) {
            match self.packer.repack(cell, deadline) {
                Some(cell) if self.shelves.overwrite(address, cell) => return,
                Some(cell) => {
                    let address = self.shelves.add_packed(cell);
                    return drop(self.relocate(place, address));
                }
                None => self.unpack(place),
            }
        }
        let whole = self.shelves.whole_mut(*self.index.get(place)).expect("it is not packed");
        whole.set_deadline(deadline);
        self.heed_deadline(place);
    }

    pub(super) fn unpack(&mut self, place: Place) {
        if let record @ Record::Packed(_) = self.at(place) {
            let address = self.shelves.add_whole(record.to_whole());
            self.relocate(place, address);
        }
    }

    /// Packs a whole record, if it fits.
    pub(super) fn pack(&mut self, place: Place) {
        if let Record::Whole(whole) = self.shelves.get(*self.index.get(place))
            && let Some(cell) = self.packer.pack(&whole.key, &whole.value, whole.deadline())
        {
            let address = self.shelves.add_packed(cell);
            self.relocate(place, address);
        }
    }
}
