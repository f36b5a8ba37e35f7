//! Walking a range of a sorted set.

use std::ops::Range;

use super::{Form, SortedSet};
use crate::collections::Entry;
use crate::collections::block::View;
use crate::collections::skiplist::{BlockId, SkipList};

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
    pub fn member_bytes_bound(&self) -> usize {
        self.view.member_bytes_bound(self.rows.clone())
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

impl<'a> Entries<'a> {
    #[inline]
    pub(super) fn of(set: &'a SortedSet, ranks: Range<usize>, direction: Direction) -> Self {
        let first = match direction {
            Direction::Ascending if !ranks.is_empty() => ranks.start,
            _ => ranks.end.saturating_sub(1),
        };
        let (view, list, row) = match &set.form {
            Form::Compact(block) => (block.view(), None, first),
            Form::Large(list) => {
                let position = list.select(first);
                (list.view(position.block), Some((&**list, position.block)), position.row)
            }
        };
        let entries = Self { view, list, row, left: ranks.len(), direction };
        entries.prefetch();
        entries
    }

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
