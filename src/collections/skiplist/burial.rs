//! Removing a long range by unlinking its blocks.
//!
//! A buried block's id stays taken, and stands for an empty block, so the index slots that still
//! point to it find nothing. Tidying removes those slots later, and only then frees the id.

use std::ops::Range;

use super::{BlockId, SkipList, Tally, reshape, tally};

/// Takes time for each block in the range, and none for its members. Some entry must stay.
pub fn bury_range(list: &mut SkipList, ranks: Range<usize>) {
    let (first, last) = (list.select(ranks.start).block, list.select(ranks.end - 1).block);
    let between = |list: &SkipList| list.bottom[last].previous().filter(|&it| it != first);
    let (len, steps) = (list.len(), steps_into(list, last));
    while first != last
        && let Some(block) = between(list)
    {
        bury(list, block);
    }
    let steps = steps_into(list, last) - steps;
    tally::add_to_counts(list, last, Tally { members: 0, steps });
    list.remove_range(ranks.start..ranks.end - (len - list.len()));
}

/// 1 if the block starts with another score than the one before it ends with.
fn steps_into(list: &SkipList, block: BlockId) -> i32 {
    tally::tally_rows(list, block, 0..1).steps
}

fn bury(list: &mut SkipList, id: BlockId) {
    let above = list.bottom[id].above;
    let slot = above.slot as usize;
    tally::add_to_counts(list, id, -list.express[0][above.block].block.tally(slot..slot + 1));
    list.block_bytes -= list.bottom[id].block.heap_bytes();
    list.bottom.bury(id);
    reshape::demote(list, 0, above);
}

#[inline]
pub fn is_tidy(list: &SkipList) -> bool {
    list.bottom.buried().is_empty()
}

/// Frees up to this many buried blocks.
pub fn tidy(list: &mut SkipList, blocks: usize) {
    for _ in 0..blocks {
        let Some((id, block)) = list.bottom.exhume() else { return };
        for hash in list.index.prepare(block.view(), 0..block.len()) {
            list.index.remove(hash, id);
        }
    }
}
