//! Building a skiplist from whole blocks.

use super::express::Boundary;
use super::reshape::fitting_len;
use super::{BlockId, SkipList, Tally};
use crate::collections::block::{BULK_LEN, Block};
use crate::collections::{Duplicate, Entry, Hash, Member};

impl SkipList {
    /// Adds absent members that are in order and belong after all the present ones.
    pub fn append(&mut self, mut entries: &[Entry], mut hashes: &[Hash]) {
        while !entries.is_empty() {
            let len = fitting_len(entries, BULK_LEN);
            let (run, run_hashes) = (&entries[..len], &hashes[..len]);
            run_hashes.iter().for_each(|&hash| self.index.0.prefetch(hash));
            let tags: Vec<u8> = run_hashes.iter().map(|hash| hash.tag()).collect();
            let block = self.link_last(Block::pack(run, &tags));
            run_hashes.iter().for_each(|&hash| self.index.0.insert(hash, block));
            (entries, hashes) = (&entries[len..], &hashes[len..]);
        }
    }

    /// Links and indexes blocks that are in order. None of them is empty.
    pub fn from_blocks(blocks: Vec<Block>) -> Result<Self, Duplicate> {
        let mut list = Self::with_capacity(blocks.iter().map(Block::len).sum());
        for packed in blocks {
            let hashes = list.index.prepare(packed.view(), 0..packed.len());
            let block = list.link_last(packed);
            for (row, hash) in hashes.into_iter().enumerate() {
                let is_twin = |&other: &BlockId| {
                    let earlier = if other == block { row } else { usize::MAX };
                    list.holds_before(other, earlier, list.view(block).member(row))
                };
                if list.index.0.find(hash, is_twin).is_some() {
                    return Err(Duplicate);
                }
                list.index.0.insert(hash, block);
            }
        }
        Ok(list)
    }

    #[cold]
    fn holds_before(&self, block: BlockId, row: usize, member: Member) -> bool {
        self.view(block).find(&member.into()).is_some_and(|found| found < row)
    }

    /// Links a block after all the others, and leaves it to the caller to index its members.
    fn link_last(&mut self, packed: Block) -> BlockId {
        let (last, new) = (self.bottom.last(), packed.view());
        let before = self.score_before(last, self.view(last).len());
        let tally = Tally::of(before, (0..new.len()).map(|row| new.score(row)));
        self.add_to_counts(last, tally);
        let view = self.view(last);
        let Some(row) = view.len().checked_sub(1) else {
            self.edit(last, |block| *block = packed);
            return last;
        };
        let boundary = Boundary::between(view.entry(row), packed.view().entry(0));
        self.link_after(last, boundary, packed, tally)
    }
}
