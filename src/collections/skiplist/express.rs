//! A block of an express lane. Each of its slots stands for one block of the lane below.

use std::ops::Range;

use triomphe::Arc;

use super::Tally;
use super::lane::BlockId;
use crate::collections::cut::Cut;
use crate::collections::memory::{prefetch, prefetch_all};
use crate::collections::{Entry, Member, SmallBytes};
use crate::short;

/// Tests use narrow blocks, to reach several lanes with few members.
pub const MAX_SLOTS: usize = if cfg!(test) { 8 } else { 64 };

/// A key that no entry of the blocks to its left exceeds, and no entry to its right is below.
#[derive(Clone)]
pub struct Boundary {
    pub double: f64,
    /// The score's rest if it has one, or else the start of a member.
    pub tie: SmallBytes,
}

impl Boundary {
    pub fn lowest() -> Self {
        Self { double: f64::NEG_INFINITY, tie: SmallBytes::new(&[]) }
    }

    /// Keeps only as much of the member as it takes to tell the two entries apart.
    pub fn between(left: Entry, right: Entry) -> Self {
        let tie = match right.score.rest {
            [] if left.score == right.score => right.member.with_bytes(|bytes| {
                SmallBytes::new(&bytes[..bytes.len().min(left.member.common_prefix_len(bytes) + 1)])
            }),
            rest => SmallBytes::new(rest),
        };
        Self { double: right.score.double, tie }
    }
}

pub struct Slot {
    pub boundary: Boundary,
    pub tally: Tally,
    pub below: BlockId,
}

/// Slots in columns, so that searches and sums run over dense arrays. The first slot's boundary
/// is never read: the lane above holds the real one.
#[derive(Clone, Default)]
pub struct Express {
    doubles: Vec<f64>,
    /// Shared, since it is most of what a clone of the lanes would copy, and seldom changes.
    ties: Arc<Vec<SmallBytes>>,
    pub counts: Vec<u32>,
    steps: Vec<i32>,
    pub below: Vec<BlockId>,
}

impl Express {
    /// With the spare room of its columns, and its share of the lanes further up.
    pub const BYTES_PER_SLOT: usize = size_of::<Slot>() * 3 / 2;

    pub fn over(below: BlockId, tally: Tally) -> Self {
        let mut express = Self::default();
        express.insert(0, Slot { boundary: Boundary::lowest(), tally, below });
        express
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.below.len()
    }

    /// The slot under which `cut` lies.
    #[inline(always)]
    pub fn locate(&self, cut: &Cut) -> usize {
        let doubles = &self.doubles[1..];
        let tied = cut.narrow(
            doubles.len(),
            |at| doubles[at],
            |limit| doubles.partition_point(|&it| it < limit),
        );
        if tied.is_empty() { tied.start } else { self.break_tie(cut, tied) }
    }

    #[inline(never)]
    fn break_tie(&self, cut: &Cut, tied: Range<usize>) -> usize {
        let ties = &self.ties[1..];
        prefetch_all(&ties[tied.clone()]);
        let rest_at = |at: usize| &ties[at][..];
        cut.break_tie(tied, rest_at, |member| {
            #[inline(always)]
            move |at: usize| match member {
                Member::Text { head: [], tail } => short::compare(&ties[at], tail),
                _ => Member::text(&ties[at]).cmp(&member),
            }
        })
    }

    #[inline]
    pub fn prefetch_search(&self) {
        prefetch_all(&self.doubles[..]);
        prefetch_all(&self.below[..]);
    }

    /// Starts loading what a rank under `slot` is summed from, and what a write there changes.
    #[inline]
    pub fn prefetch_counts(&self, slot: usize) {
        // A buried block's slot is gone.
        prefetch_all(self.counts.get(..=slot).unwrap_or_default());
        prefetch(self.steps.as_ptr().wrapping_add(slot));
    }

    #[inline]
    pub fn count_before(&self, slot: usize) -> u32 {
        self.counts[..slot].iter().sum()
    }

    pub fn tally(&self, slots: Range<usize>) -> Tally {
        let members = self.counts[slots.clone()].iter().sum::<u32>() as i32;
        Tally { members, steps: self.steps[slots].iter().sum() }
    }

    #[inline]
    pub fn add(&mut self, slot: usize, change: Tally) {
        self.counts[slot] = self.counts[slot].wrapping_add_signed(change.members);
        self.steps[slot] += change.steps;
    }

    /// The slot that holds `rank` of `total` members, and the rank within that slot.
    #[inline]
    pub fn select(&self, rank: u32, total: u32) -> (usize, u32) {
        let (mut slot, mut start);
        if rank < total / 2 {
            (slot, start) = (0, 0);
            while start + self.counts[slot] <= rank {
                start += self.counts[slot];
                slot += 1;
            }
        } else {
            (slot, start) = (self.len(), total);
            while start > rank {
                slot -= 1;
                start -= self.counts[slot];
            }
        }
        (slot, rank - start)
    }

    pub fn boundary(&self, slot: usize) -> Boundary {
        Boundary { double: self.doubles[slot], tie: self.ties[slot].clone() }
    }

    pub fn insert(&mut self, at: usize, slot: Slot) {
        self.doubles.insert(at, slot.boundary.double);
        Arc::make_mut(&mut self.ties).insert(at, slot.boundary.tie);
        self.counts.insert(at, slot.tally.members as u32);
        self.steps.insert(at, slot.tally.steps);
        self.below.insert(at, slot.below);
    }

    pub fn remove(&mut self, at: usize) -> Slot {
        Slot {
            boundary: Boundary {
                double: self.doubles.remove(at),
                tie: Arc::make_mut(&mut self.ties).remove(at),
            },
            tally: Tally { members: self.counts.remove(at) as i32, steps: self.steps.remove(at) },
            below: self.below.remove(at),
        }
    }

    pub fn split_off(&mut self, at: usize) -> Self {
        Self {
            doubles: self.doubles.split_off(at),
            ties: Arc::new(Arc::make_mut(&mut self.ties).split_off(at)),
            counts: self.counts.split_off(at),
            steps: self.steps.split_off(at),
            below: self.below.split_off(at),
        }
    }

    /// Takes over the slots of the block to the right, which began at `boundary`.
    pub fn append(&mut self, boundary: Boundary, mut right: Self) {
        let right_ties = Arc::make_mut(&mut right.ties);
        (right.doubles[0], right_ties[0]) = (boundary.double, boundary.tie);
        self.doubles.append(&mut right.doubles);
        Arc::make_mut(&mut self.ties).append(right_ties);
        self.counts.append(&mut right.counts);
        self.steps.append(&mut right.steps);
        self.below.append(&mut right.below);
    }
}
