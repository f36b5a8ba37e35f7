//! Splitting and merging blocks.

use std::mem;
use std::ops::Range;

use super::express::{Boundary, Express, MAX_SLOTS, Slot};
use super::lane::{Above, BlockId, Lane};
use super::{Position, SkipList, Tally, burial};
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

/// Spreads a full block and one more entry, which is already counted, over several blocks.
/// Returns the one that got the entry.
#[cold]
pub(super) fn split_to_insert(
    list: &mut SkipList,
    position: Position,
    entry: Entry,
    tag: u8,
) -> BlockId {
    let Position { block: origin, row } = position;
    // So that buried blocks can't pile up where nobody tidies, as while a log is loaded.
    burial::tidy(list, 2);
    let full = list.edit(origin, mem::take);
    let (entries, tags) = full.unpack_with(row, entry, tag);
    // Timestamps only ever arrive at the end, and would leave every block half empty.
    let appended = origin == list.bottom.last() && row == full.len();
    let mut start = fitting_len(&entries, if appended { row } else { entries.len() / 2 });
    // A huge member has a block to itself, which need not be copied.
    let old_rows = if row == 0 { 1..entries.len() } else { 0..full.len() };
    let pack = |run: Range<usize>| match run == old_rows && !run.contains(&row) {
        true => full.clone(),
        false => Block::pack(&entries[run.clone()], &tags[run]),
    };
    list.edit(origin, |block| *block = pack(0..start));

    let (mut last, mut holder) = (origin, origin);
    while start < entries.len() {
        let run = start..start + fitting_len(&entries[start..], MAX_LEN);
        let boundary = Boundary::between(entries[start - 1], entries[start]);
        let scores = entries[start..].iter().map(|entry| entry.score);
        let rest = Tally::of(Some(entries[start - 1].score), scores);
        last = link_after(list, last, boundary, pack(run.clone()), rest);
        let [from, to] = [run.start, run.end].map(|at| at - usize::from(at > row));
        list.index.relocate_all(full.view(), from..to, origin, last);
        if run.contains(&row) {
            holder = last;
        }
        start = run.end;
    }
    holder
}

/// Links a new bottom block, which takes over `tally` from that of `left`.
pub(super) fn link_after(
    list: &mut SkipList,
    left: BlockId,
    boundary: Boundary,
    block: Block,
    tally: Tally,
) -> BlockId {
    list.block_bytes += block.heap_bytes();
    let below = list.bottom.insert_after(left, block);
    promote(list, 0, list.bottom[left].above, Slot { boundary, tally, below });
    below
}

/// Enters `slot` in an express lane, right of the slot that it split from.
fn promote(list: &mut SkipList, level: usize, left: Above, slot: Slot) {
    let express = &mut list.express[level][left.block].block;
    let at = left.slot as usize + 1;
    express.add(at - 1, -slot.tally);
    express.insert(at, slot);
    let (is_full, whole) = (express.len() >= MAX_SLOTS, express.tally(0..express.len()));
    adopt(list, level, left.block, at);
    if !is_full {
        return;
    }

    if level + 1 == list.express.len() {
        let top = Lane::new(Express::over(left.block, whole));
        list.express[level][left.block].above = Above { block: top.first(), slot: 0 };
        list.express.push(top);
    }
    let lane = &mut list.express[level];
    let right = lane[left.block].block.split_off(MAX_SLOTS / 2);
    let (boundary, tally) = (right.boundary(0), right.tally(0..right.len()));
    let below = lane.insert_after(left.block, right);
    let above = lane[left.block].above;
    adopt(list, level, below, 0);
    promote(list, level + 1, above, Slot { boundary, tally, below });
}

/// Tells the blocks under an express block's slots, from `first_slot` on, where they now hang.
fn adopt(list: &mut SkipList, level: usize, block: BlockId, first_slot: usize) {
    let (lower_lanes, lanes) = list.express.split_at_mut(level);
    for (slot, &below) in lanes[0][block].block.below.iter().enumerate().skip(first_slot) {
        let above = Above { block, slot: slot as u32 };
        match lower_lanes.last_mut() {
            Some(lane) => lane[below].above = above,
            None => list.bottom[below].above = above,
        }
    }
}

#[inline]
pub(super) fn merge_if_sparse(list: &mut SkipList, block: BlockId) {
    if is_sparse(list.bottom[block].block.len(), MAX_LEN) && list.bottom.len() > 1 {
        merge_bottom(list, block);
    }
}

fn merge_bottom(list: &mut SkipList, block: BlockId) {
    if list.bottom[block].block.len() == 0 {
        let removed = list.bottom.remove(block);
        list.block_bytes -= removed.block.heap_bytes();
        return demote(list, 0, removed.above);
    }
    let can_merge = |left: &Block, right: &Block| {
        leaves_room(left.len() + right.len(), MAX_LEN)
            && leaves_room(left.member_bytes_bound() + right.member_bytes_bound(), MAX_MEMBER_BYTES)
    };
    let Some((left, right)) = list.bottom.mergeable_pair(block, can_merge) else {
        return;
    };
    let removed = list.bottom.remove(right);
    let (front, back) = (list.view(left), removed.block.view());
    let entries: Vec<Entry> = front.all().chain(back.all()).collect();
    let merged = Block::pack(&entries, &[front.tags(), back.tags()].concat());
    list.edit(left, |block| *block = merged);
    list.block_bytes -= removed.block.heap_bytes();
    list.index.relocate_all(back, 0..back.len(), right, left);
    demote(list, 0, removed.above);
}

/// Removes the slot of a block that is gone. Its members, if any, went to the block on its left.
pub(super) fn demote(list: &mut SkipList, level: usize, above: Above) {
    let lane = &mut list.express[level];
    let express = &mut lane[above.block].block;
    let at = above.slot as usize;
    let tally = express.remove(at).tally;
    if tally.members > 0 {
        express.add(at - 1, tally);
    }
    let len = express.len();
    if len == 0 {
        let above = lane.remove(above.block).above;
        return demote(list, level + 1, above);
    }
    adopt(list, level, above.block, at);
    if is_sparse(len, MAX_SLOTS) {
        merge_express(list, level, above.block);
    }
    while let [.., under_top, _] = &list.express[..]
        && under_top.len() == 1
    {
        list.express.pop();
    }
}

fn merge_express(list: &mut SkipList, level: usize, block: BlockId) {
    let can_merge =
        |left: &Express, right: &Express| leaves_room(left.len() + right.len(), MAX_SLOTS);
    let Some((left, right)) = list.express[level].mergeable_pair(block, can_merge) else {
        return;
    };
    let removed = list.express[level].remove(right);
    let boundary =
        list.express[level + 1][removed.above.block].block.boundary(removed.above.slot as usize);
    list.express[level][left].block.append(boundary, removed.block);
    adopt(list, level, left, 0);
    demote(list, level + 1, removed.above);
}
