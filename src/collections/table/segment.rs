//! One segment of a table: linear probing, with the items kept in cursor order.

use std::num::NonZeroU32;
use std::{iter, mem};

use triomphe::Arc;

use crate::collections::memory::{allocation_size, prefetch, unshared};

#[derive(Clone)]
pub struct Slot<T, N> {
    pub cursor: NonZeroU32,
    pub note: N,
    pub item: T,
}

/// Each item lies at or after its home slot, with no gap between the two. Probing never wraps:
/// the last few slots are nobody's home and take the overflow.
#[derive(Clone)]
pub struct Segment<T, N> {
    slots: Arc<[Option<Slot<T, N>>]>,
    homes: u32,
    len: u32,
    /// How many top bits the cursors in this segment share.
    depth: u32,
}

#[inline]
fn home(cursor: u32, depth: u32, homes: u32) -> usize {
    ((u64::from(cursor << depth) * u64::from(homes)) >> 32) as usize
}

impl<T: Clone, N: Clone> Segment<T, N> {
    pub const SLOT_SIZE: usize = size_of::<Option<Slot<T, N>>>();
    /// Keeps a segment near 32 KiB, so that rebuilding one takes microseconds.
    pub const SPLIT_LEN: usize = 24 * 1024 / Self::SLOT_SIZE;
    const MAX_DEPTH: u32 = 24;

    pub fn with_capacity(items: usize, depth: u32) -> Self {
        Self::with_overflow(items, depth, 2 + items.min(800) / 32)
    }

    fn with_overflow(items: usize, depth: u32, overflow: usize) -> Self {
        let count_size = size_of::<usize>();
        let wanted = items * 4 / 3 + 1 + overflow;
        let count =
            (allocation_size(count_size + wanted * Self::SLOT_SIZE) - count_size) / Self::SLOT_SIZE;
        Self {
            slots: iter::repeat_n(None, count).collect(),
            homes: (count - overflow) as u32,
            len: 0,
            depth,
        }
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    fn home(&self, cursor: u32) -> usize {
        home(cursor, self.depth, self.homes)
    }

    #[inline]
    fn is_crowded(&self) -> bool {
        self.len * 100 >= self.homes * 85
    }

    #[inline]
    pub fn wants_split(&self) -> bool {
        self.is_crowded() && self.len as usize >= Self::SPLIT_LEN && self.depth < Self::MAX_DEPTH
    }

    #[inline]
    fn slots_mut(&mut self) -> &mut [Option<Slot<T, N>>] {
        unshared(&mut self.slots)
    }

    #[inline]
    pub fn prefetch(&self, cursor: u32) {
        let home = self.slots[..].as_ptr().wrapping_add(self.home(cursor));
        prefetch(home);
        prefetch(home.wrapping_byte_add(63));
    }

    /// A slot from which to look for `cursor`, which is mostly its own. Where slots are small it
    /// counts the lower cursors without branching, since no processor can predict their number.
    #[inline(always)]
    fn start_for(&self, cursor: u32) -> usize {
        let home = self.home(cursor);
        let window = self.slots[home..].first_chunk::<8>().filter(|_| Self::SLOT_SIZE <= 8);
        let is_lower = |slot: &Option<Slot<T, N>>| {
            slot.as_ref().map_or(0, |slot| slot.cursor.get()).wrapping_sub(1) < cursor - 1
        };
        home + window.map_or(0, |window| window.iter().map(|it| usize::from(is_lower(it))).sum())
    }

    /// One for each slot: 0 if it is free.
    pub fn cursors(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().map(|slot| slot.as_ref().map_or(0, |slot| slot.cursor.get()))
    }

    #[inline(always)]
    pub fn find_map<'s, R>(
        &'s self,
        cursor: u32,
        mut accept: impl FnMut(usize, &'s T) -> Option<R>,
    ) -> Option<R> {
        let mut at = self.start_for(cursor);
        while let Some(Some(slot)) = self.slots.get(at)
            && slot.cursor.get() <= cursor
        {
            if slot.cursor.get() == cursor
                && let Some(found) = accept(at, &slot.item)
            {
                return Some(found);
            }
            at += 1;
        }
        None
    }

    #[inline]
    pub fn get(&self, at: usize) -> Option<&T> {
        self.slots.get(at)?.as_ref().map(|slot| &slot.item)
    }

    #[inline]
    pub fn note(&self, at: usize) -> &N {
        &self.slots[at].as_ref().expect("a place holds an item").note
    }

    #[inline]
    pub fn get_mut(&mut self, at: usize) -> &mut T {
        &mut self.slots_mut()[at].as_mut().expect("a place holds an item").item
    }

    /// The occupied slots whose cursor is at least `cursor`.
    pub fn slots_from(&self, cursor: u32) -> impl Iterator<Item = &Slot<T, N>> {
        let slots = self.slots[self.home(cursor)..].iter().flatten();
        slots.skip_while(move |slot| slot.cursor.get() < cursor)
    }

    #[inline]
    pub fn insert(&mut self, new: Slot<T, N>) {
        if self.is_crowded() || self.slots.last().is_some_and(Option::is_some) {
            self.rebuild();
        }
        let start = self.start_for(new.cursor.get());
        let cluster = &mut self.slots_mut()[start..];
        let is_after =
            |slot: &Option<Slot<T, N>>| slot.as_ref().is_none_or(|slot| slot.cursor > new.cursor);
        let at = cluster.iter().position(is_after).expect("the last slot is free");
        let mut carried = Some(new);
        for slot in &mut cluster[at..] {
            carried = mem::replace(slot, carried);
            if carried.is_none() {
                break;
            }
        }
        self.len += 1;
    }

    #[inline]
    pub fn remove(&mut self, at: usize) -> T {
        let mut end = at + 1;
        while let Some(Some(slot)) = self.slots.get(end)
            && self.home(slot.cursor.get()) < end
        {
            end += 1;
        }
        let displaced = self.slots_mut()[at..end].iter_mut().rev();
        let removed = displaced.fold(None, |carried, slot| mem::replace(slot, carried));
        self.len -= 1;
        if self.homes > 16 && self.len * 3 < self.homes {
            self.rebuild();
        }
        removed.expect("a place holds an item").item
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Slot<T, N>> {
        self.len = 0;
        self.slots_mut().iter_mut().filter_map(Option::take)
    }

    /// Moves the upper half of the cursors to a new segment.
    pub fn split_off(&mut self) -> Self {
        let depth = self.depth;
        let slots = self.slots_mut();
        let is_upper = |slot: &Slot<T, N>| (slot.cursor.get() << depth) >> 31 == 1;
        let middle = slots.iter().position(|slot| slot.as_ref().is_some_and(is_upper));
        let (lower, upper) = slots.split_at_mut(middle.unwrap_or(slots.len()));
        let upper = Self::taking(upper, depth + 1);
        *self = Self::taking(lower, depth + 1);
        upper
    }

    #[cold]
    fn rebuild(&mut self) {
        let depth = self.depth;
        *self = Self::taking(self.slots_mut(), depth);
    }

    /// A segment of the right size that takes the items out of `old`. Its last slot is free.
    fn taking(old: &mut [Option<Slot<T, N>>], depth: u32) -> Self {
        let len = old.iter().flatten().count();
        let mut new = Self::with_capacity(len, depth);
        let place =
            |new: &Self, next: usize, slot: &Slot<T, N>| next.max(new.home(slot.cursor.get()));
        while old.iter().flatten().fold(0, |next, slot| place(&new, next, slot) + 1)
            >= new.slots.len()
        {
            new = Self::with_overflow(len, depth, 2 * (new.slots.len() - new.homes as usize));
        }
        let (mut next, homes) = (0, new.homes);
        let slots = new.slots_mut();
        for slot in old.iter_mut().filter_map(Option::take) {
            let at = next.max(home(slot.cursor.get(), depth, homes));
            slots[at] = Some(slot);
            next = at + 1;
        }
        new.len = len as u32;
        new
    }
}
