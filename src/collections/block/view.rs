//! Reading a block.

use std::ops::Range;

use super::layout::{Layout, Shape};
use crate::collections::{Entry, Hash, Member, Probe, Score};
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
    pub fn double(&self, row: usize) -> f64 {
        self.layout.double(self.rows, self.offset(row))
    }

    #[inline(always)]
    pub fn score(&self, row: usize) -> Score<'a> {
        let at = self.offset(row);
        Score { double: self.layout.double(self.rows, at), rest: self.layout.rest(self.rows, at) }
    }

    #[inline(always)]
    pub fn member(&self, row: usize) -> Member<'a> {
        match self.layout.shape {
            Shape::Integers => Member::Integer(self.integer(row)),
            Shape::Ids(spelling) => Member::Id(spelling, self.tail(row)),
            _ => Member::Text { head: self.prefix, tail: self.tail(row) },
        }
    }

    #[inline(always)]
    fn integer(&self, row: usize) -> i64 {
        Hash::integer_from(self.layout.high_bytes(self.rows)(row), self.from_tags[row])
    }

    #[inline(always)]
    pub(super) fn tail(&self, row: usize) -> &'a [u8] {
        &self.rows[self.offset(row) + self.layout.score_width()..self.offset(row + 1)]
    }

    #[inline(always)]
    pub fn entry(&self, row: usize) -> Entry<'a> {
        Entry { score: self.score(row), member: self.member(row) }
    }

    /// At least the bytes of the members in these rows.
    #[inline]
    pub fn member_bytes_bound(&self, rows: Range<usize>) -> usize {
        let unstored = match self.layout.shape {
            Shape::Integers => "-9223372036854775808".len(),
            Shape::Ids(spelling) => spelling.text_len() - spelling.bytes(),
            Shape::Uniform | Shape::Varied => self.prefix.len(),
        };
        let stored = self.offset(rows.end) - self.offset(rows.start);
        stored - rows.len() * self.layout.score_width() + rows.len() * unstored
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
        let double = layout.doubles(self.rows);
        let score = |row| double(row).into();
        match layout.shape {
            Shape::Integers if !layout.has_rests() => {
                let high_bytes = layout.high_bytes(self.rows);
                let member = |row| Hash::integer_from(high_bytes(row), self.from_tags[row]);
                for row in rows {
                    visit(Entry { score: score(row), member: Member::Integer(member(row)) });
                }
            }
            Shape::Uniform if !layout.has_rests() => {
                let (stride, skipped) = (layout.stride(), layout.score_width());
                for row in rows {
                    let tail = &self.rows[row * stride + skipped..][..stride - skipped];
                    visit(Entry { score: score(row), member: Member::Text { head, tail } });
                }
            }
            _ => {
                for row in rows {
                    visit(self.entry(row));
                }
            }
        }
    }

    /// The hashes of the members in these rows.
    pub fn hash_rows(&self, rows: Range<usize>, hashes: &mut Vec<Hash>) {
        hashes.clear();
        let (layout, tail) = (self.layout, |row| self.tail(row));
        if layout.shape == Shape::Integers {
            let (high_bytes, hash) = (layout.high_bytes(self.rows), Hash::of_integers());
            let tags = &self.from_tags[rows.clone()];
            hashes.extend(rows.zip(tags).map(|(row, &tag)| hash(high_bytes(row), tag)));
        } else if let Shape::Ids(spelling) = layout.shape {
            hashes.extend(rows.map(|row| Hash::of(spelling.write(tail(row), &mut [0; _]))));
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
}
