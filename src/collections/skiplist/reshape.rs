//! Splitting and merging blocks.

use std::mem;
use std::ops::Range;

use super::express::{Boundary, Express, MAX_SLOTS, Slot};
use super::lane::{Above, BlockId, Lane};
use super::{Position, SkipList, Tally};
use crate::collections::Entry;
use crate::collections::block::{Block, MAX_LEN, MAX_MEMBER_BYTES};

/// How many of the first `wanted` entries go into one block.
pub(super) fn fitting_len(entries: &[Entry], wanted: usize) -> usize {
    let mut len = wanted.min(entries.len());
    while !Block::can_hold(&entries[..len]) {
        len /= 2;
    }
    len
}

/// Blocks merge when one is a quarter full and the result leaves a quarter free, so that no
/// pattern of writes splits and merges the same block over and over.
fn is_sparse(len: usize, max: usize) -> bool {
    len <= max / 4
}

fn leaves_room(merged: usize, max: usize) -> bool {
    merged <= max * 3 / 4
}

impl SkipList {
    /// Spreads a full block and one more entry, which is already counted, over several blocks.
    /// Returns the one that got the entry.
    #[cold]
    pub(super) fn split_to_insert(&mut self, position: Position, entry: Entry, tag: u8) -> BlockId {
        let Position { block: origin, row } = position;
        // So that buried blocks can't pile up where nobody tidies, as while a log is loaded.
        self.tidy(2);
        let full = self.edit(origin, mem::take);
        let (entries, tags) = full.unpack_with(row, entry, tag);
        // Timestamps only ever arrive at the end, and would leave every block half empty.
        let appended = origin == self.bottom.last() && row == full.len();
        let mut start = fitting_len(&entries, if appended { row } else { entries.len() / 2 });
        // A huge member has a block to itself, which need not be copied.
        let old_rows = if row == 0 { 1..entries.len() } else { 0..full.len() };
        let pack = |run: Range<usize>| match run == old_rows && !run.contains(&row) {
            true => full.clone(),
            false => Block::pack(&entries[run.clone()], &tags[run]),
        };
        self.edit(origin, |block| *block = pack(0..start));

        let (mut last, mut holder) = (origin, origin);
        while start < entries.len() {
            let run = start..start + fitting_len(&entries[start..], MAX_LEN);
            let boundary = Boundary::between(entries[start - 1], entries[start]);
            let scores = entries[start..].iter().map(|entry| entry.score);
            let rest = Tally::of(Some(entries[start - 1].score), scores);
            last = self.link_after(last, boundary, pack(run.clone()), rest);
            let [from, to] = [run.start, run.end].map(|at| at - usize::from(at > row));
            self.index.relocate_all(full.view(), from..to, origin, last);
            if run.contains(&row) {
                holder = last;
            }
            start = run.end;
        }
        holder
    }

    /// Links a new bottom block, which takes over `tally` from that of `left`.
    pub(super) fn link_after(
        &mut self,
        left: BlockId,
        boundary: Boundary,
        block: Block,
        tally: Tally,
    ) -> BlockId {
        self.block_bytes += block.heap_bytes();
        let below = self.bottom.insert_after(left, block);
        self.promote(0, self.bottom[left].above, Slot { boundary, tally, below });
        below
    }

    /// Enters `slot` in an express lane, right of the slot that it split from.
    fn promote(&mut self, level: usize, left: Above, slot: Slot) {
        let express = &mut self.express[level][left.block].block;
        let at = left.slot as usize + 1;
        express.add(at - 1, -slot.tally);
        express.insert(at, slot);
        let (is_full, whole) = (express.len() >= MAX_SLOTS, express.tally(0..express.len()));
        self.adopt(level, left.block, at);
        if !is_full {
            return;
        }

        if level + 1 == self.express.len() {
            let top = Lane::new(Express::over(left.block, whole));
            self.express[level][left.block].above = Above { block: top.first(), slot: 0 };
            self.express.push(top);
        }
        let lane = &mut self.express[level];
        let right = lane[left.block].block.split_off(MAX_SLOTS / 2);
        let (boundary, tally) = (right.boundary(0), right.tally(0..right.len()));
        let below = lane.insert_after(left.block, right);
        let above = lane[left.block].above;
        self.adopt(level, below, 0);
        self.promote(level + 1, above, Slot { boundary, tally, below });
    }

    /// Tells the blocks under an express block's slots, from `first_slot` on, where they now hang.
    fn adopt(&mut self, level: usize, block: BlockId, first_slot: usize) {
        let (lower_lanes, lanes) = self.express.split_at_mut(level);
        for (slot, &below) in lanes[0][block].block.below.iter().enumerate().skip(first_slot) {
            let above = Above { block, slot: slot as u32 };
            match lower_lanes.last_mut() {
                Some(lane) => lane[below].above = above,
                None => self.bottom[below].above = above,
            }
        }
    }

    #[inline]
    pub(super) fn merge_if_sparse(&mut self, block: BlockId) {
        if is_sparse(self.bottom[block].block.len(), MAX_LEN) && self.bottom.len() > 1 {
            self.merge_bottom(block);
        }
    }

    fn merge_bottom(&mut self, block: BlockId) {
        if self.bottom[block].block.len() == 0 {
            let removed = self.bottom.remove(block);
            self.block_bytes -= removed.block.heap_bytes();
            return self.demote(0, removed.above);
        }
        let can_merge = |left: &Block, right: &Block| {
            leaves_room(left.len() + right.len(), MAX_LEN)
                && leaves_room(
                    left.member_bytes_bound() + right.member_bytes_bound(),
                    MAX_MEMBER_BYTES,
                )
        };
        let Some((left, right)) = self.bottom.mergeable_pair(block, can_merge) else {
            return;
        };
        let removed = self.bottom.remove(right);
        let (front, back) = (self.view(left), removed.block.view());
        let entries: Vec<Entry> = front.all().chain(back.all()).collect();
        let merged = Block::pack(&entries, &[front.tags(), back.tags()].concat());
        self.edit(left, |block| *block = merged);
        self.block_bytes -= removed.block.heap_bytes();
        self.index.relocate_all(back, 0..back.len(), right, left);
        self.demote(0, removed.above);
    }

    /// Removes the slot of a block that is gone. Its members, if any, went to the block on its left.
    pub(super) fn demote(&mut self, level: usize, above: Above) {
        let lane = &mut self.express[level];
        let express = &mut lane[above.block].block;
        let at = above.slot as usize;
        let tally = express.remove(at).tally;
        if tally.members > 0 {
            express.add(at - 1, tally);
        }
        let len = express.len();
        if len == 0 {
            let above = lane.remove(above.block).above;
            return self.demote(level + 1, above);
        }
        self.adopt(level, above.block, at);
        if is_sparse(len, MAX_SLOTS) {
            self.merge_express(level, above.block);
        }
        while let [.., under_top, _] = &self.express[..]
            && under_top.len() == 1
        {
            self.express.pop();
        }
    }

    fn merge_express(&mut self, level: usize, block: BlockId) {
        let can_merge =
            |left: &Express, right: &Express| leaves_room(left.len() + right.len(), MAX_SLOTS);
        let Some((left, right)) = self.express[level].mergeable_pair(block, can_merge) else {
            return;
        };
        let removed = self.express[level].remove(right);
        let boundary = self.express[level + 1][removed.above.block]
            .block
            .boundary(removed.above.slot as usize);
        self.express[level][left].block.append(boundary, removed.block);
        self.adopt(level, left, 0);
        self.demote(level + 1, removed.above);
    }
}
