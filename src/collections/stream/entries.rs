//! A stream's entries, and what it remembers of those that have gone.

use std::ops::RangeInclusive;

use super::Id;
use super::block::{Block, Entry};
use crate::collections::chain::{Chain, Link};

/// What a trim keeps.
#[derive(Clone, Copy)]
pub enum Keep {
    Newest(usize),
    From(Id),
}

#[derive(Clone, Default)]
pub struct Entries {
    blocks: Chain<Block>,
    pub last_id: Id,
    /// Trimming doesn't count.
    pub highest_deleted: Id,
    /// How many it has ever had.
    pub added: u64,
}

impl Entries {
    #[inline]
    pub fn len(&self) -> usize {
        self.blocks.items()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.blocks.heap_bytes()
    }

    /// In runs of up to a hundred.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = impl Iterator<Item = Entry<'_>> + Clone> {
        self.blocks.iter().map(Block::entries)
    }

    /// `id` is higher than `last_id`.
    #[inline]
    pub fn push(&mut self, id: Id, fields: &[[&[u8]; 2]]) {
        (self.last_id, self.added) = (id, self.added.saturating_add(1));
        if let Some(last) = self.blocks.len().checked_sub(1) {
            if self.blocks[last].has_room_for(fields) && self.blocks[last].last < id {
                return self.blocks.edit(last, |block| block.push(id, fields));
            }
            self.blocks.edit(last, |block| {
                block.seal();
                // The last id may have been set back, below entries that were deleted.
                block.last = block.last.min(id.previous().unwrap_or(id));
            });
        }
        self.blocks.append(Block::of(id, fields));
    }

    /// The first block that may have this id or a higher one.
    #[inline]
    fn block_from(&self, id: Id) -> usize {
        self.blocks.partition_point(|block| block.last < id)
    }

    #[inline]
    pub fn range(&self, ids: RangeInclusive<Id>) -> impl Iterator<Item = Entry<'_>> + Clone {
        let (first, last) = ids.into_inner();
        let entries = self.blocks.range(self.block_from(first)..).flat_map(Block::entries);
        entries.skip_while(move |it| it.id < first).take_while(move |it| it.id <= last)
    }

    pub fn range_backwards(&self, ids: RangeInclusive<Id>) -> impl Iterator<Item = Entry<'_>> {
        let (first, last) = ids.into_inner();
        let blocks = self.blocks.range(..self.blocks.len().min(self.block_from(last) + 1)).rev();
        let entries =
            blocks.flat_map(|block| block.entries().collect::<Vec<_>>().into_iter().rev());
        entries.skip_while(move |it| it.id > last).take_while(move |it| it.id >= first)
    }

    pub fn get(&self, id: Id) -> Option<Entry<'_>> {
        self.range(id..=id).next()
    }

    /// 0-0 if there is none.
    #[inline]
    pub fn first_id(&self) -> Id {
        self.blocks.front().and_then(|block| block.entries().next()).map_or(Id::MIN, |it| it.id)
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, id: Id) -> bool {
        let at = self.block_from(id);
        let found = self.blocks.get(at).and_then(|it| it.entries().position(|it| it.id == id));
        let Some(inside) = found else { return false };
        self.remove_from_block(at, inside, 1);
        self.highest_deleted = self.highest_deleted.max(id);
        true
    }

    fn remove_from_block(&mut self, at: usize, skipped: usize, count: usize) {
        match count < self.blocks[at].len() {
            true => self.blocks.edit(at, |block| block.remove(skipped, count)),
            false => self.blocks.remove(at..at + 1),
        }
    }

    /// Removes the oldest, and returns how many. With a limit it removes only whole blocks, and no
    /// more entries than that.
    pub fn trim(&mut self, keep: Keep, limit: Option<usize>) -> usize {
        let former_len = self.len();
        while let Some(block) = self.blocks.front() {
            let (len, excess) = (
                block.len(),
                match keep {
                    Keep::Newest(count) => block.len().min(self.len().saturating_sub(count)),
                    Keep::From(id) if block.last < id => block.len(),
                    Keep::From(id) => block.entries().take_while(|it| it.id < id).count(),
                },
            );
            let is_allowed =
                limit.is_none_or(|it| excess == len && former_len - self.len() + len <= it);
            if excess == 0 || !is_allowed {
                break;
            }
            self.remove_from_block(0, 0, excess);
        }
        former_len - self.len()
    }

    /// Whether an entry from this id on was deleted.
    #[inline]
    pub fn has_gap_from(&self, id: Id) -> bool {
        !self.is_empty() && self.highest_deleted != Id::MIN && id <= self.highest_deleted
    }

    /// How many entries were ever added up to this id, if that can be told.
    pub fn added_up_to(&self, id: Id) -> Option<u64> {
        let (first, gone) = (self.first_id(), self.added.saturating_sub(self.len() as u64));
        match id {
            _ if self.added == 0 || (self.is_empty() && id <= self.last_id) => Some(self.added),
            _ if id != Id::MIN && id < self.highest_deleted => None,
            _ if id == self.last_id => Some(self.added),
            _ if id > self.last_id || id > first => None,
            _ if self.highest_deleted != Id::MIN && self.highest_deleted >= first => None,
            _ => Some(gone + u64::from(id == first)),
        }
    }
}
