//! Walking a range of a sorted set.

use std::ops::Range;

use super::{Form, SortedSet};
use crate::collections::block::{Block, View};
use crate::collections::skiplist::{BlockId, SkipList};
use crate::collections::{Entry, Member};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Ascending,
    Descending,
}

impl Direction {
    /// Turns an ascending rank into one counted in this direction, or back, in a set of `len`.
    #[inline]
    pub fn rank(self, rank: usize, len: usize) -> usize {
        self.ascending_ranks(rank..rank + 1, len).start
    }

    /// Turns ranks counted in this direction into ascending ones, in a set of `len`.
    #[inline]
    pub fn ascending_ranks(self, ranks: Range<usize>, len: usize) -> Range<usize> {
        match self {
            Self::Ascending => ranks,
            Self::Descending => len - ranks.end..len - ranks.start,
        }
    }
}

#[derive(Clone)]
pub struct Entries<'a> {
    view: View<'a>,
    /// The list and the block that `view` shows, unless the set is compact.
    list: Option<(&'a SkipList, BlockId)>,
    /// Outside the view's rows once the block is used up.
    row: usize,
    left: usize,
    direction: Direction,
}

/// Entries that lie in one block. It is never empty.
pub struct Run<'a> {
    pub(super) view: View<'a>,
    pub(super) rows: Range<usize>,
    direction: Direction,
}

impl<'a> Run<'a> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn only_entry(&self) -> Option<Entry<'a>> {
        (self.len() == 1).then(|| self.view.entry(self.rows.start))
    }

    #[inline(always)]
    pub fn for_each(self, visit: impl FnMut(Entry<'a>)) {
        let (first, step) = match self.direction {
            Direction::Ascending => (self.rows.start, 1),
            Direction::Descending => (self.rows.end - 1, usize::MAX),
        };
        self.view.visit((0..self.len()).map(|at| first.wrapping_add(at.wrapping_mul(step))), visit);
    }
}

impl SortedSet {
    /// The entries with these ascending ranks, walked in `direction`.
    #[inline]
    pub fn range(&self, ranks: Range<usize>, direction: Direction) -> Entries<'_> {
        let first = match direction {
            Direction::Ascending if !ranks.is_empty() => ranks.start,
            _ => ranks.end.saturating_sub(1),
        };
        let (view, list, row) = match &self.form {
            Form::Compact(block) => (block.view(), None, first),
            Form::Large(list) => {
                let position = list.select(first);
                (list.view(position.block), Some((&**list, position.block)), position.row)
            }
        };
        let entries = Entries { view, list, row, left: ranks.len(), direction };
        entries.prefetch();
        entries
    }

    pub fn iter(&self) -> Entries<'_> {
        self.range(0..self.len(), Direction::Ascending)
    }

    /// Visits every entry in ascending order. Lets go of the index at once and of each block once
    /// it is visited, so that a clone that is being saved keeps less and less alive.
    pub fn consume<E>(self, mut visit: impl FnMut(Entry) -> Result<(), E>) -> Result<(), E> {
        let mut visit_block = |block: Block| block.view().all().try_for_each(&mut visit);
        match self.form {
            Form::Compact(block) => visit_block(block),
            Form::Large(list) => {
                let blocks: Vec<Block> = list.blocks().cloned().collect();
                drop(list);
                blocks.into_iter().try_for_each(visit_block)
            }
        }
    }

    /// The entry with this rank, which must exist.
    pub fn at(&self, rank: usize) -> Entry<'_> {
        self.range(rank..rank + 1, Direction::Ascending).next().expect("the rank exists")
    }

    pub fn random(&self, rng: &mut fastrand::Rng) -> Option<Member<'_>> {
        (!self.is_empty()).then(|| self.at(rng.usize(..self.len())).member)
    }
}

impl<'a> Entries<'a> {
    /// The entries that are left of the current block.
    #[inline]
    pub fn next_run(&mut self) -> Option<Run<'a>> {
        if self.left > 0 && self.row >= self.view.len() {
            self.enter_next_block()?;
        }
        let rows = match self.direction {
            _ if self.left == 0 => return None,
            Direction::Ascending => self.row..self.view.len().min(self.row + self.left),
            Direction::Descending => (self.row + 1).saturating_sub(self.left)..self.row + 1,
        };
        (self.row, self.left) = (usize::MAX, self.left - rows.len());
        Some(Run { view: self.view, rows, direction: self.direction })
    }

    /// Starts loading this block and the next, for a walk that is long enough to gain by it.
    #[inline]
    fn prefetch(&self) {
        if let Some((list, block)) = self.list.filter(|_| self.left > 16) {
            list.prefetch(block);
            list.step(block, self.direction).into_iter().for_each(|next| list.prefetch(next));
        }
    }

    #[inline(never)]
    fn enter_next_block(&mut self) -> Option<()> {
        let (list, block) = self.list.as_mut()?;
        *block = list.step(*block, self.direction)?;
        self.view = list.view(*block);
        self.row = match self.direction {
            Direction::Ascending => 0,
            Direction::Descending => self.view.len() - 1,
        };
        self.prefetch();
        Some(())
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        self.left = self.left.checked_sub(1)?;
        if self.row >= self.view.len() {
            self.enter_next_block()?;
        }
        let entry = self.view.entry(self.row);
        self.row = match self.direction {
            Direction::Ascending => self.row + 1,
            Direction::Descending => self.row.wrapping_sub(1),
        };
        Some(entry)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Entries<'_> {}
