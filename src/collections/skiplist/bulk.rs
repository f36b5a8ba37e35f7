//! Building a skiplist from whole blocks.

use super::express::Boundary;
use super::reshape::{self, fitting_len};
use super::{BlockId, SkipList, Tally, tally};
use crate::collections::block::{BULK_LEN, Block};
use crate::collections::{Duplicate, Entry, Hash, Member};

/// Adds absent members that are in order and belong after all the present ones.
pub fn append(list: &mut SkipList, mut entries: &[Entry], mut hashes: &[Hash]) {
    while !entries.is_empty() {
        let len = fitting_len(entries, BULK_LEN);
        let (run, run_hashes) = (&entries[..len], &hashes[..len]);
        run_hashes.iter().for_each(|&hash| list.index.0.prefetch(hash));
        let tags: Vec<u8> = run_hashes.iter().map(|hash| hash.tag()).collect();
        let block = link_last(list, Block::pack(run, &tags));
        run_hashes.iter().for_each(|&hash| list.index.0.insert(hash, block));
        (entries, hashes) = (&entries[len..], &hashes[len..]);
    }
}

/// Links and indexes blocks that are in order. None of them is empty.
pub fn from_blocks(blocks: Vec<Block>) -> Result<SkipList, Duplicate> {
    let mut list = SkipList::with_capacity(blocks.iter().map(Block::len).sum());
    for packed in blocks {
        let hashes = list.index.prepare(packed.view(), 0..packed.len());
        let block = link_last(&mut list, packed);
        for (row, hash) in hashes.into_iter().enumerate() {
            let is_twin = |&other: &BlockId| {
                let earlier = if other == block { row } else { usize::MAX };
                holds_before(&list, other, earlier, list.view(block).member(row))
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
fn holds_before(list: &SkipList, block: BlockId, row: usize, member: Member) -> bool {
    list.view(block).find(&member.into()).is_some_and(|found| found < row)
}

/// Links a block after all the others, and leaves it to the caller to index its members.
fn link_last(list: &mut SkipList, packed: Block) -> BlockId {
    let (last, new) = (list.bottom.last(), packed.view());
    let before = tally::score_before(list, last, list.view(last).len());
    let tally = Tally::of(before, (0..new.len()).map(|row| new.score(row)));
    tally::add_to_counts(list, last, tally);
    let view = list.view(last);
    let Some(row) = view.len().checked_sub(1) else {
        list.edit(last, |block| *block = packed);
        return last;
    };
    let boundary = Boundary::between(view.entry(row), packed.view().entry(0));
    reshape::link_after(list, last, boundary, packed, tally)
}
