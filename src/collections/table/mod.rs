//! The hash table behind keys and member indexes.
//!
//! Items lie in order of their hash, in segments that are chosen by the hash's top bits. So the
//! table grows one small segment at a time, and a hash serves as a scan cursor that no growth or
//! shrinking can invalidate. Clones share their segments until one of them writes.

mod segment;
mod sieve;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, Hasher};
use std::mem;
use std::num::NonZeroU32;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use segment::{Segment, Slot};
pub use sieve::Sieve;

static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// A hash that is seeded per process. It is always odd.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hash(NonZeroU32);

impl Hash {
    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        Self(NonZeroU32::MIN | bits)
    }

    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = SEED.build_hasher();
        hasher.write(bytes);
        Self::from_bits(hasher.finish() as u32)
    }

    #[inline]
    pub fn of_integer(integer: i64) -> Self {
        Self::of_integers()(integer >> 8, integer as u8 ^ scramble(integer >> 8))
    }

    /// For hashing many, with the seed at hand. Each is given by its high bytes and its tag.
    #[inline(always)]
    pub fn of_integers() -> impl Fn(i64, u8) -> Self {
        let hasher = SEED.build_hasher();
        move |high_bytes, tag| {
            let mut hasher = hasher.clone();
            hasher.write_i64(high_bytes << 8 | i64::from(tag));
            Self::from_bits(((hasher.finish() as u32) << 8 | u32::from(tag)) << 1)
        }
    }

    /// The integer with this tag, given all but its lowest byte.
    #[inline(always)]
    pub fn integer_from(high_bytes: i64, tag: u8) -> i64 {
        high_bytes << 8 | i64::from(tag ^ scramble(high_bytes))
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0.get().into()
    }

    /// One byte of the hash, for a quick search within a block.
    #[inline]
    pub fn tag(self) -> u8 {
        (self.0.get() >> 1) as u8
    }

    /// One of `len` places, for other tables.
    #[inline]
    pub fn scaled_to(self, len: usize) -> usize {
        ((u128::from(self.0.get()) * len as u128) >> 32) as usize
    }
}

/// Spreads the tags of integers that all end alike, as snowflake ids do.
#[inline(always)]
fn scramble(high_bytes: i64) -> u8 {
    ((high_bytes as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

/// Where an item is. Valid until the next insertion or removal.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    segment: usize,
    slot: usize,
}

/// Items that the caller hashes and compares. Equal items may be inserted twice. Each has a
/// note, which is free if it fits in the four bytes between a hash and an item of whole words.
#[derive(Clone)]
pub struct Table<T, N = ()> {
    segments: Vec<Segment<T, N>>,
    /// The segment for each value of the top `depth` bits.
    directory: Vec<u32>,
    depth: u32,
    /// An odd multiplier that gives each table its own order. Without it, copying one table into
    /// another would pile every item onto the end of one cluster.
    salt: u32,
    len: usize,
    /// How many slots the segments have in all.
    slots: usize,
}

impl<T: Clone, N: Clone> Default for Table<T, N> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T: Clone> Table<T> {
    #[inline]
    pub fn insert(&mut self, hash: Hash, item: T) {
        self.insert_noted(hash, item, ());
    }
}

impl<T: Clone, N: Clone> Table<T, N> {
    pub fn with_capacity(items: usize) -> Self {
        let count = items.div_ceil(Segment::<T, N>::SPLIT_LEN).next_power_of_two();
        let depth = count.ilog2();
        let segments: Vec<_> =
            (0..count).map(|_| Segment::with_capacity(items / count, depth)).collect();
        Self {
            slots: segments.iter().map(Segment::slot_count).sum(),
            segments,
            directory: (0..count as u32).collect(),
            depth,
            salt: fastrand::u32(..) | 1,
            len: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Without what the items themselves point to.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.slots * Segment::<T, N>::SLOT_SIZE
            + self.segments.capacity() * size_of::<Segment<T, N>>()
            + self.directory.capacity() * size_of::<u32>()
    }

    #[inline]
    fn resizing<R>(&mut self, segment: usize, edit: impl FnOnce(&mut Segment<T, N>) -> R) -> R {
        let segment = &mut self.segments[segment];
        self.slots -= segment.slot_count();
        let result = edit(segment);
        self.slots += segment.slot_count();
        result
    }

    /// The item's position in scan order.
    #[inline]
    pub fn cursor_of(&self, hash: Hash) -> u32 {
        hash.0.get().wrapping_mul(self.salt)
    }

    #[inline]
    fn segment_for(&self, cursor: u32) -> usize {
        self.directory[(u64::from(cursor) >> (32 - self.depth)) as usize] as usize
    }

    #[inline]
    pub fn prefetch(&self, hash: Hash) {
        let cursor = self.cursor_of(hash);
        self.segments[self.segment_for(cursor)].prefetch(cursor);
    }

    /// Offers each item with this hash to `accept`, until it returns something.
    #[inline(always)]
    pub fn find_map<'t, R>(
        &'t self,
        hash: Hash,
        mut accept: impl FnMut(Place, &'t T) -> Option<R>,
    ) -> Option<R> {
        let cursor = self.cursor_of(hash);
        let segment = self.segment_for(cursor);
        self.segments[segment].find_map(cursor, |slot, item| accept(Place { segment, slot }, item))
    }

    #[inline(always)]
    pub fn find(&self, hash: Hash, mut matches: impl FnMut(&T) -> bool) -> Option<Place> {
        self.find_map(hash, |place, item| matches(item).then_some(place))
    }

    #[inline]
    pub fn get(&self, place: Place) -> &T {
        self.segments[place.segment].get(place.slot).expect("a place holds an item")
    }

    #[inline]
    pub fn get_mut(&mut self, place: Place) -> &mut T {
        self.segments[place.segment].get_mut(place.slot)
    }

    #[inline]
    pub fn note(&self, place: Place) -> &N {
        self.segments[place.segment].note(place.slot)
    }

    #[inline]
    pub fn insert_noted(&mut self, hash: Hash, item: T, note: N) {
        let cursor = NonZeroU32::new(self.cursor_of(hash)).expect("a product of odd numbers");
        self.insert_slot(Slot { cursor, note, item });
    }

    #[inline]
    fn insert_slot(&mut self, slot: Slot<T, N>) {
        let cursor = slot.cursor.get();
        if self.segments[self.segment_for(cursor)].wants_split() {
            self.split(cursor);
        }
        self.resizing(self.segment_for(cursor), |segment| segment.insert(slot));
        self.len += 1;
    }

    #[cold]
    fn split(&mut self, cursor: u32) {
        let upper = self.resizing(self.segment_for(cursor), Segment::split_off);
        self.slots += upper.slot_count();
        if upper.depth() > self.depth {
            self.directory = self.directory.iter().flat_map(|&segment| [segment; 2]).collect();
            self.depth += 1;
        }
        let span = 1 << (self.depth - upper.depth());
        let first = (cursor >> (32 - upper.depth()) | 1) as usize * span;
        self.directory[first..first + span].fill(self.segments.len() as u32);
        self.segments.push(upper);
    }

    #[inline]
    pub fn remove(&mut self, place: Place) -> T {
        let item = self.resizing(place.segment, |segment| segment.remove(place.slot));
        self.len -= 1;
        if self.segments.len() > 1 && self.len < 2 * self.segments.len() {
            self.gather();
        }
        item
    }

    /// Replaces many nearly empty segments by few.
    #[cold]
    fn gather(&mut self) {
        let gathered = Self { salt: self.salt, ..Self::with_capacity(self.len) };
        for mut segment in mem::replace(self, gathered).segments {
            segment.drain().for_each(|slot| self.insert_slot(slot));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.segments.iter().flat_map(|segment| segment.slots_from(0)).map(|slot| &slot.item)
    }

    /// The items from `start` on in scan order, each with its cursor.
    pub fn iter_from(&self, start: u32) -> impl Iterator<Item = (u32, &T)> {
        self.iter_noted_from(start).map(|(cursor, item, _)| (cursor, item))
    }

    pub fn iter_noted_from(&self, start: u32) -> impl Iterator<Item = (u32, &T, &N)> {
        let next_segment = |&cursor: &u32| {
            let depth = self.segments[self.segment_for(cursor)].depth();
            (cursor | u32::MAX >> depth).checked_add(1)
        };
        std::iter::successors(Some(start), next_segment)
            .flat_map(|cursor| self.segments[self.segment_for(cursor)].slots_from(cursor))
            .map(|slot| (slot.cursor.get(), &slot.item, &slot.note))
    }

    /// Visits about `count` items from `start` on. Returns the next start, or 0 at the end.
    pub fn scan<'t>(&'t self, start: u32, count: usize, mut visit: impl FnMut(Hash, &'t T)) -> u32 {
        // Newton's method doubles the correct bits of the salt's inverse with each step.
        let step = |x: u32, _| x.wrapping_mul(2u32.wrapping_sub(self.salt.wrapping_mul(x)));
        let unsalt = (0..4).fold(self.salt, step);
        let mut previous = 0;
        for (visited, (cursor, item)) in self.iter_from(start).enumerate() {
            if visited >= count && cursor != previous {
                return cursor;
            }
            visit(Hash::from_bits(cursor.wrapping_mul(unsalt)), item);
            previous = cursor;
        }
        0
    }

    /// An item chosen with equal odds.
    pub fn random(&self, rng: &mut fastrand::Rng) -> Option<Place> {
        while !self.is_empty() {
            let segment = rng.usize(..self.segments.len());
            let slots = self.segments[segment].slot_count();
            let widest = if self.segments.len() == 1 {
                slots
            } else {
                slots.max(2 * Segment::<T, N>::SPLIT_LEN)
            };
            let slot = rng.usize(..widest);
            if self.segments[segment].get(slot).is_some() {
                return Some(Place { segment, slot });
            }
        }
        None
    }
}
