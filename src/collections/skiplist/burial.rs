//! Removing a long range by unlinking its blocks.
//!
//! A buried block's id stays taken, and stands for an empty block, so the index slots that still
//! point to it find nothing. Tidying removes those slots later, and only then frees the id.

use std::ops::Range;

use super::{BlockId, SkipList, Tally};

impl SkipList {
    /// Takes time for each block in the range, and none for its members. Some entry must stay.
    pub fn bury_range(&mut self, ranks: Range<usize>) {
        let (first, last) = (self.select(ranks.start).block, self.select(ranks.end - 1).block);
        let between = |list: &Self| list.bottom[last].previous().filter(|&it| it != first);
        let (len, steps) = (self.len(), self.steps_into(last));
        while first != last
            && let Some(block) = between(self)
        {
            self.bury(block);
        }
        let steps = self.steps_into(last) - steps;
        self.add_to_counts(last, Tally { members: 0, steps });
        self.remove_range(ranks.start..ranks.end - (len - self.len()));
    }

    /// 1 if the block starts with another score than the one before it ends with.
    fn steps_into(&self, block: BlockId) -> i32 {
        self.tally_rows(block, 0..1).steps
    }

    fn bury(&mut self, id: BlockId) {
        let above = self.bottom[id].above;
        let slot = above.slot as usize;
        self.add_to_counts(id, -self.express[0][above.block].block.tally(slot..slot + 1));
        self.block_bytes -= self.bottom[id].block.heap_bytes();
        self.bottom.bury(id);
        self.demote(0, above);
    }

    #[inline]
    pub fn is_tidy(&self) -> bool {
        self.bottom.buried().is_empty()
    }

    /// Frees up to this many buried blocks.
    pub fn tidy(&mut self, blocks: usize) {
        for _ in 0..blocks {
            let Some((id, block)) = self.bottom.exhume() else { return };
            for hash in self.index.prepare(block.view(), 0..block.len()) {
                self.index.remove(hash, id);
            }
        }
    }
}
