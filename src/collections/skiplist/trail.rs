//! Where scouts have ended up, so that the commands behind them need not search again.
//!
//! A mark is a guess. It may be stale or another list's, so whoever follows it checks what is there.

use std::cell::Cell;
use std::ptr;

use super::{BlockId, Position, SkipList};

/// Enough that the marks of one batch seldom overwrite each other.
const SLOTS: usize = 512;

#[derive(Clone, Copy)]
struct Mark {
    check: u16,
    row: u8,
    block: BlockId,
}

thread_local! {
    // Not in the list, which scouts only read, and which would pay for it in memory.
    static MARKS: [Cell<Mark>; SLOTS] =
        const { [const { Cell::new(Mark { check: 0, row: 0, block: 0 }) }; SLOTS] };
}

/// The slot and the check for a member's hash, or for the bits of a score.
#[inline(always)]
fn place_of(list: &SkipList, sought: u64) -> (usize, u16) {
    let key = sought ^ sought >> 32 ^ ptr::from_ref(list).addr() as u64;
    let mixed = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed >> 48) as usize % SLOTS, (mixed >> 32) as u16)
}

#[inline(always)]
pub fn leave(list: &SkipList, sought: u64, Position { block, row }: Position) {
    let (slot, check) = place_of(list, sought);
    MARKS.with(|marks| marks[slot].set(Mark { check, row: row as u8, block }));
}

/// The block is one of the list's, or else it is empty.
#[inline(always)]
pub fn follow(list: &SkipList, sought: u64) -> Option<Position> {
    let (slot, check) = place_of(list, sought);
    let mark = MARKS.with(|marks| marks[slot].get());
    (mark.check == check && list.bottom.has(mark.block))
        .then_some(Position { block: mark.block, row: mark.row.into() })
}
