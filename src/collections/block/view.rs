//! Reading a block.

use std::ops::Range;

use wide::u8x16;

use super::TAG_GROUP;
use super::layout::{Layout, Shape};
use crate::collections::member::{Cut, partition_point};
use crate::collections::memory::prefetch;
use crate::collections::{Entry, Hash, Member, Probe};
use crate::short;

/// A block's columns, located once for many reads.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) layout: &'a Layout,
    pub(super) prefix: &'a [u8],
    /// The tags, and whatever follows them.
    pub(super) from_tags: &'a [u8],
    pub(super) len: usize,
    pub(super) ends: &'a [[u8; 2]],
    pub(super) rows: &'a [u8],
}

impl<'a> View<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn tags(&self) -> &'a [u8] {
        &self.from_tags[..self.len]
    }

    /// Where `row` starts. For one past the last row, where the rows end.
    #[inline(always)]
    pub(super) fn offset(&self, row: usize) -> usize {
        match (self.layout.shape, row) {
            (Shape::Varied, 1..) => u16::from_le_bytes(self.ends[row - 1]).into(),
            _ => row * self.layout.stride(),
        }
    }

    #[inline(always)]
    pub fn score(&self, row: usize) -> f64 {
        self.layout.score(self.rows, self.offset(row))
    }

    #[inline(always)]
    pub fn member(&self, row: usize) -> Member<'a> {
        match self.layout.shape {
            Shape::Integers => Member::Integer(self.integer(row)),
            _ => Member::Text { head: self.prefix, tail: self.tail(row) },
        }
    }

    #[inline(always)]
    fn integer(&self, row: usize) -> i64 {
        self.layout
            .integers
            .decode(self.rows, row * self.layout.stride() + self.layout.score_width())
    }

    #[inline(always)]
    fn tail(&self, row: usize) -> &'a [u8] {
        &self.rows[self.offset(row) + self.layout.score_width()..self.offset(row + 1)]
    }

    #[inline(always)]
    pub fn entry(&self, row: usize) -> Entry<'a> {
        Entry { score: self.score(row), member: self.member(row) }
    }

    pub fn entries(self, rows: Range<usize>) -> impl ExactSizeIterator<Item = Entry<'a>> {
        rows.map(move |row| self.entry(row))
    }

    pub fn all(self) -> impl ExactSizeIterator<Item = Entry<'a>> {
        self.entries(0..self.len())
    }

    /// Shows `visit` these rows. It decides once how to read them.
    #[inline(always)]
    pub fn visit(&self, rows: impl Iterator<Item = usize>, mut visit: impl FnMut(Entry<'a>)) {
        let (layout, head) = (*self.layout, self.prefix);
        let score = layout.scores(self.rows);
        match layout.shape {
            Shape::Integers => {
                let member = layout.members(self.rows);
                for row in rows {
                    visit(Entry { score: score(row), member: Member::Integer(member(row)) });
                }
            }
            Shape::Uniform => {
                let (stride, skipped) = (layout.stride(), layout.score_width());
                for row in rows {
                    let tail = &self.rows[row * stride + skipped..][..stride - skipped];
                    visit(Entry { score: score(row), member: Member::Text { head, tail } });
                }
            }
            Shape::Varied => {
                for row in rows {
                    let member = Member::Text { head, tail: self.tail(row) };
                    visit(Entry { score: self.score(row), member });
                }
            }
        }
    }

    /// Offers `accept` each row with this tag, until it takes one.
    #[inline(always)]
    pub fn find_tagged(&self, tag: u8, mut accept: impl FnMut(usize) -> bool) -> Option<usize> {
        let (groups, wanted) = (self.from_tags.as_chunks::<TAG_GROUP>().0, u8x16::splat(tag));
        for (group, &tags) in groups[..self.len.div_ceil(TAG_GROUP)].iter().enumerate() {
            let mut matches = u8x16::from_array(tags).simd_eq(wanted).to_bitmask();
            while matches != 0 {
                let row = group * TAG_GROUP + matches.trailing_zeros() as usize;
                if row < self.len && accept(row) {
                    return Some(row);
                }
                matches &= matches - 1;
            }
        }
        None
    }

    /// What a row would hold of `member`, if that is plain to see.
    #[inline(always)]
    fn tail_of<'m>(&self, member: Member<'m>) -> Option<&'m [u8]> {
        let (head, tail) = match member {
            Member::Text { head: [], tail } => tail.split_at_checked(self.prefix.len())?,
            Member::Text { head, tail } => (head, tail),
            Member::Integer(_) => return None,
        };
        (self.layout.shape != Shape::Integers && short::equal(head, self.prefix)).then_some(tail)
    }

    #[inline(always)]
    pub fn find(&self, probe: &Probe) -> Option<usize> {
        let (tag, member) = (probe.hash().tag(), probe.member());
        if let (Shape::Integers, Member::Integer(integer)) = (self.layout.shape, member) {
            return self.find_tagged(tag, |row| self.integer(row) == integer);
        }
        match self.tail_of(member) {
            Some(tail) => self.find_tagged(
                tag,
                #[inline(always)]
                |row| short::equal(self.tail(row), tail),
            ),
            None => self.find_slowly(tag, member),
        }
    }

    #[inline(never)]
    fn find_slowly(self, tag: u8, member: Member) -> Option<usize> {
        self.find_tagged(tag, |row| self.member(row) == member)
    }

    /// Starts loading the rows that may hold a member.
    #[inline]
    pub fn prefetch_rows(&self, hash: Hash) {
        self.find_tagged(hash.tag(), |row| {
            let start = self.rows.as_ptr().wrapping_add(self.offset(row));
            prefetch(start);
            prefetch(start.wrapping_add(24));
            false
        });
    }

    /// The hashes of the members in these rows.
    pub fn hash_rows(&self, rows: Range<usize>, hashes: &mut Vec<Hash>) {
        hashes.clear();
        let (layout, tail) = (self.layout, |row| self.tail(row));
        if layout.shape == Shape::Integers {
            hashes.extend(rows.map(layout.members(self.rows)).map(Hash::of_integers()));
        } else if self.prefix.is_empty() {
            hashes.extend(rows.map(|row| Probe::new(tail(row)).hash()));
        } else {
            // Reading a member right after joining it would wait for the stores, so all go first.
            let len = |row| self.prefix.len() + tail(row).len();
            let stored = self.offset(rows.end) - self.offset(rows.start);
            let mut joined = vec![0; stored + rows.len() * self.prefix.len()];
            rows.clone().fold(&mut joined[..], |rest, row| {
                short::copy(tail(row), short::copy(self.prefix, rest))
            });
            let mut rest = &joined[..];
            let mut take = |row| rest.split_off(..len(row)).expect("it was joined");
            hashes.extend(rows.map(|row| Probe::new(take(row)).hash()));
        }
    }

    /// How many rows lie before `cut`.
    #[inline(always)]
    pub fn locate(&self, cut: &Cut) -> usize {
        let tied = cut.narrow(
            self.len,
            |row| self.score(row),
            #[inline(always)]
            |limit| self.count_below(limit),
        );
        if tied.is_empty() { tied.start } else { self.break_tie(cut, tied) }
    }

    #[inline(always)]
    fn count_below(&self, limit: f64) -> usize {
        match self.layout.shape {
            Shape::Varied => partition_point(
                self.len,
                #[inline(always)]
                |row| self.score(row) < limit,
            ),
            _ => {
                let score = self.layout.scores(self.rows);
                partition_point(
                    self.len,
                    #[inline(always)]
                    |row| score(row) < limit,
                )
            }
        }
    }

    #[inline(never)]
    fn break_tie(self, cut: &Cut, tied: Range<usize>) -> usize {
        cut.break_tie(tied, |member| {
            let tail = self.tail_of(member);
            #[inline(always)]
            move |row| match tail {
                Some(tail) => short::compare(self.tail(row), tail),
                None => self.member(row).cmp(&member),
            }
        })
    }
}
