//! Reading a block.

use std::ops::Range;

use super::layout::{Layout, Shape};
use crate::collections::member::Cut;
use crate::collections::{Entry, Member, Probe};

/// A block's columns, located once for many reads.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) layout: &'a Layout,
    pub(super) prefix: &'a [u8],
    pub tags: &'a [u8],
    pub(super) ends: &'a [[u8; 2]],
    pub(super) rows: &'a [u8],
}

impl<'a> View<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    /// Where `row` starts. For one past the last row, where the rows end.
    #[inline]
    pub(super) fn offset(&self, row: usize) -> usize {
        match (self.layout.shape, row) {
            (Shape::Varied, 1..) => u16::from_le_bytes(self.ends[row - 1]).into(),
            _ => row * self.layout.stride(),
        }
    }

    #[inline]
    pub fn score(&self, row: usize) -> f64 {
        self.layout.score(self.rows, self.offset(row))
    }

    #[inline]
    pub fn member(&self, row: usize) -> Member<'a> {
        let start = self.offset(row) + self.layout.score_width();
        match self.layout.shape {
            Shape::Integers => Member::Integer(self.layout.integers.decode(self.rows, start)),
            _ => Member::Text { head: self.prefix, tail: &self.rows[start..self.offset(row + 1)] },
        }
    }

    #[inline]
    pub fn entry(&self, row: usize) -> Entry<'a> {
        Entry { score: self.score(row), member: self.member(row) }
    }

    pub fn entries(self, rows: Range<usize>) -> impl ExactSizeIterator<Item = Entry<'a>> {
        rows.map(move |row| self.entry(row))
    }

    pub fn all(self) -> impl ExactSizeIterator<Item = Entry<'a>> {
        self.entries(0..self.len())
    }

    #[inline]
    pub fn rows_tagged(&self, tag: u8) -> impl Iterator<Item = usize> + use<'a> {
        memchr::memchr_iter(tag, self.tags)
    }

    #[inline]
    pub fn find(&self, probe: &Probe) -> Option<usize> {
        self.rows_tagged(probe.hash().tag()).find(|&row| self.member(row) == probe.member())
    }

    /// How many rows lie before `cut`.
    #[inline]
    pub fn locate(&self, cut: &Cut) -> usize {
        cut.locate(self.len(), |row| self.score(row), |row| self.member(row))
    }
}
