//! The hash map half of a sorted set: from a member's hash to the block that holds it.
//!
//! It stores no member bytes and no rows, so it changes only when a member changes blocks.

use std::ops::Range;

use super::lane::BlockId;
use crate::collections::block::View;
use crate::collections::{Hash, Place, Table};

#[derive(Clone)]
pub struct MemberIndex(pub Table<BlockId>);

impl MemberIndex {
    /// Members with one hash in one block are interchangeable, so any match will do.
    #[inline]
    fn place(&self, hash: Hash, block: BlockId) -> Place {
        self.0.find(hash, |&found| found == block).expect("every member is indexed")
    }

    #[inline]
    pub fn remove(&mut self, hash: Hash, block: BlockId) {
        self.0.remove(self.place(hash, block));
    }

    #[inline]
    pub fn relocate(&mut self, hash: Hash, from: BlockId, to: BlockId) {
        if from != to {
            *self.0.get_mut(self.place(hash, from)) = to;
        }
    }

    /// Hashes the rows and starts loading their slots, so that the cache misses overlap.
    pub fn prepare(&self, view: View, rows: Range<usize>) -> Vec<Hash> {
        let mut hashes = Vec::new();
        view.hash_rows(rows, &mut hashes);
        hashes.iter().for_each(|&hash| self.0.prefetch(hash));
        hashes
    }

    pub fn relocate_all(&mut self, view: View, rows: Range<usize>, from: BlockId, to: BlockId) {
        for hash in self.prepare(view, rows) {
            self.relocate(hash, from, to);
        }
    }
}
