//! Finding a row in a block, by its member or by its place in the order.

use std::ops::Range;

use wide::u8x16;

use super::layout::Shape;
use super::{TAG_GROUP, View};
use crate::collections::cut::{Cut, partition_point};
use crate::collections::hex_id::MAX_BYTES;
use crate::collections::memory::prefetch;
use crate::collections::{Hash, Member, Probe};
use crate::short;

impl View<'_> {
    /// Offers `accept` each row with this tag, until it takes one.
    #[inline(always)]
    pub fn find_tagged(&self, tag: u8, accept: impl FnMut(usize) -> bool) -> Option<usize> {
        self.find_tagged_from(0, tag, accept)
    }

    /// The same, from the group of tags that `first_row` is in.
    #[inline(always)]
    fn find_tagged_from(
        &self,
        first_row: usize,
        tag: u8,
        mut accept: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        let (groups, wanted) = (self.from_tags.as_chunks::<TAG_GROUP>().0, u8x16::splat(tag));
        let groups = groups[..self.len.div_ceil(TAG_GROUP)].iter().enumerate();
        for (group, &tags) in groups.skip(first_row / TAG_GROUP) {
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
    fn tail_of<'m>(&self, member: Member<'m>, id: &'m mut [u8; MAX_BYTES]) -> Option<&'m [u8]> {
        let (head, tail) = match (self.layout.shape, member) {
            (Shape::Ids(spelling), _) => return member.as_id(spelling, id),
            (Shape::Integers, _) | (_, Member::Integer(_) | Member::Id(..)) => return None,
            (_, Member::Text { head: [], tail }) => tail.split_at_checked(self.prefix.len())?,
            (_, Member::Text { head, tail }) => (head, tail),
        };
        short::equal(head, self.prefix).then_some(tail)
    }

    #[inline(always)]
    pub fn find(&self, probe: &Probe) -> Option<usize> {
        self.find_from(0, probe)
    }

    /// It may miss a member that lies before `first_row`.
    #[inline(always)]
    pub fn find_from(&self, first_row: usize, probe: &Probe) -> Option<usize> {
        let (tag, member) = (probe.hash().tag(), probe.member());
        if let (Shape::Integers, Member::Integer(integer)) = (self.layout.shape, member) {
            let high_bytes = self.layout.high_bytes(self.rows);
            return self.find_tagged_from(first_row, tag, |row| high_bytes(row) == integer >> 8);
        }
        match self.tail_of(member, &mut [0; _]) {
            Some(tail) => self.find_tagged_from(
                first_row,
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

    /// Starts loading the rows that may hold a member. Returns the first of them.
    #[inline]
    pub fn prefetch_rows(&self, hash: Hash) -> usize {
        let mut first = self.len;
        self.find_tagged(hash.tag(), |row| {
            first = first.min(row);
            let start = self.rows.as_ptr().wrapping_add(self.offset(row));
            prefetch(start);
            prefetch(start.wrapping_add(24));
            false
        });
        first
    }

    /// How many rows lie before `cut`.
    #[inline(always)]
    pub fn locate(&self, cut: &Cut) -> usize {
        let tied = cut.narrow(
            self.len,
            |row| self.double(row),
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
                |row| self.double(row) < limit,
            ),
            _ => {
                let double = self.layout.doubles(self.rows);
                partition_point(
                    self.len,
                    #[inline(always)]
                    |row| double(row) < limit,
                )
            }
        }
    }

    #[inline(never)]
    fn break_tie(self, cut: &Cut, tied: Range<usize>) -> usize {
        let (id, rest_at) = (&mut [0; _], |row| self.layout.rest(self.rows, self.offset(row)));
        cut.break_tie(tied, rest_at, |member| {
            let tail = self.tail_of(member, id);
            #[inline(always)]
            move |row| match tail {
                Some(tail) => short::compare(self.tail(row), tail),
                None => self.member(row).cmp(&member),
            }
        })
    }
}
