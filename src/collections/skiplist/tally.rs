//! The counts in the express lanes, from which ranks and dense ranks are summed.

use std::ops::{Neg, Range};

use super::lane::Above;
use super::{BlockId, Position, SkipList};
use crate::collections::Score;
use crate::collections::block::View;

type Around<'a> = (Option<Score<'a>>, Option<(BlockId, Score<'a>)>);

/// What lies under a slot, or a change to that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub members: i32,
    /// The members whose score differs from the one before, which may be in an earlier block.
    pub steps: i32,
}

impl Tally {
    pub fn of<'a>(mut before: Option<Score<'a>>, scores: impl Iterator<Item = Score<'a>>) -> Self {
        scores.fold(Self::default(), |Self { members, steps }, score| Self {
            members: members + 1,
            steps: steps + i32::from(before.replace(score) != Some(score)),
        })
    }
}

impl Neg for Tally {
    type Output = Self;

    fn neg(self) -> Self {
        Self { members: -self.members, steps: -self.steps }
    }
}

/// For an entry in a block, which gets a `new` score before it.
#[inline(always)]
fn steps_gained(
    entry: Option<(BlockId, Score)>,
    old: Option<Score>,
    new: Option<Score>,
) -> Option<(BlockId, i32)> {
    let (block, score) = entry?;
    Some((block, i32::from(old == Some(score)) - i32::from(new == Some(score))))
}

/// How many different scores the entries before `position` have.
pub fn steps_before(list: &SkipList, Position { block, row }: Position) -> usize {
    let mut steps = tally_rows(list, block, 0..row).steps;
    let mut above = list.bottom[block].above;
    for lane in &list.express {
        let node = &lane[above.block];
        steps += node.block.tally(0..above.slot as usize).steps;
        above = node.above;
    }
    steps as usize
}

#[inline]
pub(super) fn tally_rows(list: &SkipList, block: BlockId, rows: Range<usize>) -> Tally {
    let view = list.view(block);
    Tally::of(score_before(list, block, rows.start), rows.map(|row| view.score(row)))
}

#[inline]
pub(super) fn score_before(list: &SkipList, block: BlockId, row: usize) -> Option<Score<'_>> {
    let view = list.view(if row > 0 { block } else { list.bottom[block].previous()? });
    Some(view.score(if row > 0 { row } else { view.len() } - 1))
}

/// The scores on both sides of some rows, and the block of the later one.
#[inline(always)]
fn around<'a>(
    list: &'a SkipList,
    block: BlockId,
    view: &View<'a>,
    rows: Range<usize>,
) -> Around<'a> {
    if rows.start > 0 && rows.end < view.len() {
        return (Some(view.score(rows.start - 1)), Some((block, view.score(rows.end))));
    }
    around_edge(list, block, rows)
}

#[inline(never)]
fn around_edge(list: &SkipList, block: BlockId, rows: Range<usize>) -> Around<'_> {
    let after = match rows.end < list.bottom[block].block.len() {
        true => Some((block, rows.end)),
        false => list.bottom[block].next().map(|next| (next, 0)),
    };
    let after = after.map(|(block, row)| (block, list.view(block).score(row)));
    (score_before(list, block, rows.start), after)
}

/// Counts an entry that is about to be inserted.
#[inline(always)]
pub(super) fn count_in(list: &mut SkipList, Position { block, row }: Position, score: Score) {
    let (before, after) = around(list, block, &list.view(block), row..row);
    let added = Tally::of(before, [score].into_iter());
    recount(list, block, added, steps_gained(after, before, Some(score)));
}

/// Discounts rows that are about to be removed.
#[inline(always)]
pub(super) fn count_out(list: &mut SkipList, block: BlockId, rows: Range<usize>) {
    let view = list.view(block);
    let (before, after) = around(list, block, &view, rows.clone());
    let removed = Tally::of(before, rows.clone().map(|row| view.score(row)));
    recount(list, block, -removed, steps_gained(after, Some(view.score(rows.end - 1)), before));
}

/// Adds `change` to a block, and some steps to the block of the entry that comes `after`.
#[inline(always)]
fn recount(list: &mut SkipList, block: BlockId, mut change: Tally, after: Option<(BlockId, i32)>) {
    if let Some((holder, steps)) = after {
        if holder == block {
            change.steps += steps;
        } else if steps != 0 {
            add_to_counts(list, holder, Tally { members: 0, steps });
        }
    }
    add_to_counts(list, block, change);
}

#[inline]
pub(super) fn add_to_counts(list: &mut SkipList, block: BlockId, change: Tally) {
    list.len = list.len.wrapping_add_signed(change.members);
    let mut above: Above = list.bottom[block].above;
    for lane in &mut list.express {
        let node = &mut lane[above.block];
        node.block.add(above.slot as usize, change);
        above = node.above;
    }
}
