//! The hash map half of a sorted set: from a member's hash to the block that holds it.
//!
//! It stores no member bytes and no rows, so it changes only when a member changes blocks.

use super::lane::BlockId;
use crate::collections::{Entry, Hash, Place, Probe, Table};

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

    /// Hashes the entries and starts loading their slots, so that the cache misses overlap.
    pub fn prepare<'a>(&self, entries: impl Iterator<Item = Entry<'a>>) -> Vec<Hash> {
        let hashes = entries.map(|entry| Probe::from(entry.member).hash());
        hashes.inspect(|&hash| self.0.prefetch(hash)).collect()
    }

    pub fn relocate_all<'a>(
        &mut self,
        entries: impl Iterator<Item = Entry<'a>>,
        from: BlockId,
        to: BlockId,
    ) {
        for hash in self.prepare(entries) {
            self.relocate(hash, from, to);
        }
    }
}
