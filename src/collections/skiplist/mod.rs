//! The packed skiplist with its member index: the large form of a sorted set.
//!
//! Every lane is a linked list of blocks. The bottom lane holds the entries. A slot of an express
//! lane holds the lower boundary and the member count of one block below it, so a rank is a sum of
//! counts. A block is promoted to the lane above when it splits off, not by chance.
//!
//! A member is found through the index and ranked by climbing, with no comparison of keys. So the
//! order of equal scores is decided by [`Ties`] on insertion, and nothing else depends on it.

pub mod bulk;
pub mod burial;
#[cfg(test)]
mod check;
mod express;
mod index;
mod lane;
mod reshape;
mod scout;
mod tally;
mod trail;

use std::ops::Range;

use express::Express;
use index::MemberIndex;
pub use lane::BlockId;
use lane::Lane;
pub use scout::{Errand, FieldWrite, Scouts, each_score};
use tally::Tally;
pub use tally::steps_before;

use super::block::{Block, View};
use super::cut::Cut;
use super::{Direction, Entry, Hash, Probe, Score, Sieve, Table, Ties};

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub block: BlockId,
    pub row: usize,
}

pub struct SkipList {
    bottom: Lane<Block>,
    /// From the lowest express lane to the top one, which has a single block.
    express: Vec<Lane<Express>>,
    index: MemberIndex,
    len: u32,
    /// The size of the bottom lane's blocks.
    block_bytes: usize,
}

impl Clone for SkipList {
    /// Clients wait for this, and most of it is one cache miss for each block's reference count.
    fn clone(&self) -> Self {
        let bottom = self.bottom.clone_looking_ahead(Block::prefetch_count);
        Self { bottom, express: self.express.clone(), index: self.index.clone(), ..*self }
    }
}

impl SkipList {
    pub fn with_capacity(members: usize) -> Self {
        let empty = Block::default();
        let (block_bytes, bottom) = (empty.heap_bytes(), Lane::new(empty));
        let express = vec![Lane::new(Express::over(bottom.first(), Tally::default()))];
        let index = MemberIndex(Table::with_capacity(members));
        Self { bottom, express, index, len: 0, block_bytes }
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        let express_bytes = self.bottom.len() * Express::BYTES_PER_SLOT;
        let lane_bytes = self.block_bytes + self.bottom.heap_bytes() + express_bytes;
        size_of::<Self>() + lane_bytes + self.index.0.heap_bytes()
    }

    /// The one way to change a bottom block, so that its size stays counted.
    #[inline]
    fn edit<R>(&mut self, block: BlockId, edit: impl FnOnce(&mut Block) -> R) -> R {
        let block = &mut self.bottom[block].block;
        self.block_bytes -= block.heap_bytes();
        let result = edit(block);
        self.block_bytes += block.heap_bytes();
        result
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn view(&self, block: BlockId) -> View<'_> {
        self.bottom[block].block.view()
    }

    /// In ascending order.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.bottom.ids().map(|id| &self.bottom[id].block)
    }

    /// The block that follows `block` when walking in `direction`.
    #[inline]
    pub fn step(&self, block: BlockId, direction: Direction) -> Option<BlockId> {
        match direction {
            Direction::Ascending => self.bottom[block].next(),
            Direction::Descending => self.bottom[block].previous(),
        }
    }

    #[inline]
    fn top(&self) -> BlockId {
        self.express[self.express.len() - 1].first()
    }

    /// The member's position and score.
    #[inline]
    pub fn find(&self, probe: &Probe) -> Option<(Position, Score<'_>)> {
        if let Some(Position { block, row }) = trail::follow(self, probe.hash().bits())
            && let view = self.view(block)
            && let Some(row) = view.find_from(row, probe)
        {
            return Some((Position { block, row }, view.score(row)));
        }
        self.index.0.find_map(
            probe.hash(),
            #[inline(always)]
            |_, &block| {
                self.bottom[block].block.prefetch_tags();
                let view = self.view(block);
                view.find(probe).map(|row| (Position { block, row }, view.score(row)))
            },
        )
    }

    pub fn sieve(&self) -> Sieve {
        self.index.0.sieve()
    }

    #[inline]
    pub fn prefetch(&self, block: BlockId) {
        self.bottom[block].block.prefetch();
    }

    #[inline]
    pub fn rank(&self, position: Position) -> usize {
        let mut above = self.bottom[position.block].above;
        let mut rank = position.row;
        for lane in &self.express {
            let node = &lane[above.block];
            rank += node.block.count_before(above.slot as usize) as usize;
            above = node.above;
        }
        rank
    }

    /// The position of the entry with this rank, which must exist.
    #[inline]
    pub fn select(&self, rank: usize) -> Position {
        let (mut block, mut rank, mut total) = (self.top(), rank as u32, self.len);
        for lane in self.express.iter().rev() {
            let express = &lane[block].block;
            let slot;
            (slot, rank) = express.select(rank, total);
            (block, total) = (express.below[slot], express.counts[slot]);
        }
        Position { block, row: rank as usize }
    }

    /// Where `cut` falls. The row may be one past its block's last.
    #[inline]
    pub fn locate(&self, cut: &Cut) -> Position {
        // A cut between two entries of a block, or after the last of all, can't be anywhere else.
        if let Some(Position { block, .. }) = trail::follow(self, cut.double.to_bits())
            && let view = self.view(block)
            && let row @ 1.. = view.locate(cut)
            && (row < view.len() || block == self.bottom.last())
        {
            return Position { block, row };
        }
        let block = self.descend(cut, 0);
        self.prefetch(block);
        Position { block, row: self.view(block).locate(cut) }
    }

    /// The block under which `cut` lies, in the lane that is `level` above the bottom one.
    #[inline]
    fn descend(&self, cut: &Cut, level: usize) -> BlockId {
        self.express[level..].iter().rev().fold(self.top(), |block, lane| {
            let express = &lane[block].block;
            express.below[express.locate(cut)]
        })
    }

    /// Adds a member that is absent.
    #[inline]
    pub fn insert(&mut self, probe: &Probe, score: Score, ties: Ties) {
        let block = self.place(probe, score, ties);
        self.index.0.insert(probe.hash(), block);
    }

    /// Gives the member at `position` another score.
    #[inline]
    pub fn rescore(&mut self, position: Position, probe: &Probe, score: Score, ties: Ties) {
        self.remove_rows(position.block, position.row..position.row + 1);
        let block = self.place(probe, score, ties);
        self.index.relocate(probe.hash(), position.block, block);
    }

    #[inline]
    pub fn remove(&mut self, position: Position, hash: Hash) {
        self.index.remove(hash, position.block);
        self.remove_rows(position.block, position.row..position.row + 1);
    }

    pub fn remove_range(&mut self, ranks: Range<usize>) {
        let mut left = ranks.len();
        while left > 0 {
            let Position { block, row } = self.select(ranks.start);
            let view = self.view(block);
            let rows = row..view.len().min(row + left);
            for hash in self.index.prepare(view, rows.clone()) {
                self.index.remove(hash, block);
            }
            left -= rows.len();
            self.remove_rows(block, rows);
        }
    }

    /// Visits about `count` entries in the index's order, which no change of score disturbs.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, mut visit: impl FnMut(Entry<'a>)) -> u32 {
        self.index.0.scan(cursor, count, |hash, &block| {
            let view = self.view(block);
            view.find_tagged(hash.tag(), |row| {
                Some(view.entry(row))
                    .filter(|it| Probe::from(it.member).hash() == hash)
                    .into_iter()
                    .for_each(&mut visit);
                false
            });
        })
    }

    /// Puts an entry into the bottom lane and returns its block, for the caller to index.
    #[inline]
    fn place(&mut self, probe: &Probe, score: Score, ties: Ties) -> BlockId {
        let entry = Entry { score, member: probe.member() };
        let position = self.locate(&ties.cut_for(entry));
        tally::count_in(self, position, score);
        let tag = probe.hash().tag();
        if self.edit(position.block, |block| block.insert(position.row, entry, tag)) {
            return position.block;
        }
        reshape::split_to_insert(self, position, entry, tag)
    }

    /// Takes rows out of the bottom lane, and leaves their index slots to the caller.
    #[inline]
    fn remove_rows(&mut self, block: BlockId, rows: Range<usize>) {
        tally::count_out(self, block, rows.clone());
        self.edit(block, |block| block.remove(rows));
        reshape::merge_if_sparse(self, block);
    }
}
