//! Merging runs of blocks, each of which is freed once it has been read.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::vec;

use crate::collections::block::Block;
use crate::collections::{Entry, Ties};

/// Unless ties go by member, they stay in the order in which they come.
pub(super) fn order(ties: Ties, a: &Entry, b: &Entry) -> Ordering {
    match ties {
        Ties::ByMember => a.order(b),
        Ties::NewestLast | Ties::NewestFirst => a.score.cmp(&b.score),
    }
}

/// The first entry of a run that has not been read. The greatest is the one to read next.
struct Head {
    block: Block,
    row: usize,
    rest: vec::IntoIter<Block>,
    run: usize,
    ties: Ties,
}

impl Head {
    fn entry(&self) -> Entry<'_> {
        self.block.view().entry(self.row)
    }
}

impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        order(self.ties, &other.entry(), &self.entry()).then(other.run.cmp(&self.run))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}

/// Each run is in order, and no block is empty.
pub(super) fn merge(runs: Vec<Vec<Block>>, ties: Ties, mut visit: impl FnMut(Entry)) {
    let heads = runs.into_iter().enumerate().filter_map(|(run, blocks)| {
        let mut rest = blocks.into_iter();
        Some(Head { block: rest.next()?, row: 0, rest, run, ties })
    });
    let mut heads: BinaryHeap<Head> = heads.collect();
    while let Some(mut head) = heads.peek_mut() {
        visit(head.entry());
        head.row += 1;
        if head.row == head.block.len() {
            match head.rest.next() {
                Some(block) => (head.block, head.row) = (block, 0),
                None => drop(PeekMut::pop(head)),
            }
        }
    }
}
