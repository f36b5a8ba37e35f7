//! Building a sorted set from a stream of entries that nobody has checked.
//!
//! Entries are packed into blocks as they come. If they came in ascending or descending order,
//! those blocks are the set's own. Any other order costs a merge sort, in next to no other memory.

use std::mem;
use std::ops::Range;

use itertools::Itertools;
use triomphe::Arc;

use super::merge::{merge, order};
use super::{Form, SortedSet};
use crate::collections::block::{BULK_LEN, Block, MAX_LEN, MAX_MEMBER_BYTES};
use crate::collections::skiplist::bulk;
use crate::collections::{Entry, Member, Score, Ties};

/// The blocks that are sorted at once.
const RUN_BLOCKS: usize = if cfg!(test) { 3 } else { 512 };

/// A member came twice.
#[derive(Debug)]
pub struct Duplicate;

pub struct Builder {
    ties: Ties,
    /// Each is in order within itself.
    blocks: Vec<Block>,
    /// The entries of the next block, and the bytes of their rests and members.
    waiting: Vec<(f64, Range<usize>, Waiting)>,
    text: Vec<u8>,
    member_bytes: usize,
}

enum Waiting {
    Integer(i64),
    Text(Range<usize>),
}

impl Builder {
    pub fn new(ties: Ties) -> Self {
        Self { ties, blocks: Vec::new(), waiting: Vec::new(), text: Vec::new(), member_bytes: 0 }
    }

    #[inline]
    pub fn push(&mut self, Entry { score, member }: Entry) {
        let len = member.len();
        if self.waiting.len() == BULK_LEN || self.member_bytes + len > MAX_MEMBER_BYTES {
            self.pack();
        }
        self.member_bytes += len;
        let rest = self.text.len()..self.text.len() + score.rest.len();
        self.text.extend_from_slice(score.rest);
        let member = member.as_integer().map(Waiting::Integer).unwrap_or_else(|| {
            member.with_bytes(|bytes| self.text.extend_from_slice(bytes));
            Waiting::Text(self.text.len() - len..self.text.len())
        });
        self.waiting.push((score.normal().double, rest, member));
    }

    fn pack(&mut self) {
        let entry = |(double, rest, member): (_, Range<usize>, _)| Entry {
            score: Score { double, rest: &self.text[rest] },
            member: match member {
                Waiting::Integer(integer) => Member::Integer(integer),
                Waiting::Text(span) => Member::text(&self.text[span]),
            },
        };
        let mut entries: Vec<Entry> = self.waiting.drain(..).map(entry).collect();
        if !entries.is_empty() {
            entries.sort_by(|a, b| order(self.ties, a, b));
            self.blocks.push(Block::pack_untagged(&entries));
        }
        self.text.clear();
        self.member_bytes = 0;
    }

    /// Packs what is waiting, and returns all blocks with their entries in order.
    fn ordered_blocks(&mut self) -> Vec<Block> {
        let (mut blocks, ties) = (self.take_blocks(), self.ties);
        let seam = |left: &Block, right: &Block| {
            order(ties, &left.view().entry(left.len() - 1), &right.view().entry(0))
        };
        if blocks.is_sorted_by(|a, b| seam(a, b).is_le()) {
            return blocks;
        }
        if blocks.is_sorted_by(|a, b| seam(b, a).is_lt()) {
            blocks.reverse();
            return blocks;
        }
        let chunks = blocks.into_iter().chunks(RUN_BLOCKS);
        let runs = chunks.into_iter().map(|chunk| self.sorted(&chunk.collect_vec())).collect();
        merge(runs, ties, |entry| self.push(entry));
        self.take_blocks()
    }

    fn sorted(&mut self, blocks: &[Block]) -> Vec<Block> {
        let mut entries = entries_of(blocks);
        entries.sort_by(|a, b| order(self.ties, a, b));
        entries.into_iter().for_each(|entry| self.push(entry));
        self.take_blocks()
    }

    fn take_blocks(&mut self) -> Vec<Block> {
        self.pack();
        mem::take(&mut self.blocks)
    }

    pub fn finish(mut self) -> Result<SortedSet, Duplicate> {
        let mut blocks = self.ordered_blocks();
        if blocks.len() > 1 && blocks.iter().map(Block::len).sum::<usize>() <= MAX_LEN {
            let entries = entries_of(&blocks);
            if Block::can_hold(&entries) {
                blocks = vec![Block::pack_untagged(&entries)];
            }
        }
        if blocks.len() > 1 {
            return Ok(SortedSet { form: Form::Large(Arc::new(bulk::from_blocks(blocks)?)) });
        }
        let block = blocks.pop().unwrap_or_default();
        let view = block.view();
        if (0..view.len()).any(|row| view.find(&view.member(row).into()) != Some(row)) {
            return Err(Duplicate);
        }
        Ok(SortedSet { form: Form::Compact(block) })
    }
}

fn entries_of(blocks: &[Block]) -> Vec<Entry<'_>> {
    blocks.iter().flat_map(|block| block.view().all()).collect()
}
