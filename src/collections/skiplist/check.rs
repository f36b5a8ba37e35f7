//! The skiplist's invariants, for tests.

use super::lane::{Above, BlockId, Lane};
use super::{Entry, Probe, SkipList, Tally, Ties};
use crate::collections::{Member, Score};

fn check_links<B: Default>(lane: &Lane<B>) -> Vec<BlockId> {
    let ids: Vec<_> = lane.ids().collect();
    assert_eq!((ids.len(), ids.last()), (lane.len(), Some(&lane.last())));
    assert_eq!(lane[ids[0]].previous(), None);
    assert!(ids.windows(2).all(|pair| lane[pair[1]].previous() == Some(pair[0])));
    ids
}

impl SkipList {
    pub fn lanes(&self) -> usize {
        self.express.len() + 1
    }

    pub fn check(&self, ties: Ties) {
        let mut lower = check_links(&self.bottom);
        let block_bytes = lower.iter().map(|&id| self.bottom[id].block.heap_bytes());
        assert_eq!(self.block_bytes, block_bytes.sum::<usize>());
        for lane in &self.express {
            let ids = check_links(lane);
            let covered: Vec<_> = ids.iter().flat_map(|&id| lane[id].block.below.clone()).collect();
            assert_eq!(covered, lower, "a lane covers the one below, in order");
            lower = ids;
        }
        assert_eq!(lower.len(), 1, "the top lane has one block");
        let entries = self.check_express(self.express.len() - 1, self.top(), ties);
        let buried: usize = self.bottom.buried().iter().map(|(_, block)| block.len()).sum();
        assert_eq!((entries.len(), self.index.0.len()), (self.len(), self.len() + buried));
    }

    fn check_express(&self, level: usize, block: BlockId, ties: Ties) -> Vec<Entry<'_>> {
        let express = &self.express[level][block].block;
        let mut entries: Vec<Entry> = Vec::new();
        for (slot, &below) in express.below.iter().enumerate() {
            let (above, under) = match level {
                0 => (self.bottom[below].above, self.check_bottom(below)),
                _ => (
                    self.express[level - 1][below].above,
                    self.check_express(level - 1, below, ties),
                ),
            };
            assert_eq!(above, Above { block, slot: slot as u32 });
            let (first, _) = self.find(&under[0].member.into()).expect("indexed");
            let scores = under.iter().map(|entry| entry.score);
            let tally = Tally::of(super::tally::score_before(self, first.block, 0), scores);
            assert_eq!(express.tally(slot..slot + 1), tally);
            if let Some(left) = entries.last() {
                let boundary = express.boundary(slot);
                let has_rest = [left.score, under[0].score]
                    .iter()
                    .any(|it| it.double == boundary.double && !it.rest.is_empty());
                let score = Score {
                    double: boundary.double,
                    rest: if has_rest { &boundary.tie } else { &[] },
                };
                let boundary = Entry { score, member: Member::text(&boundary.tie) };
                assert!(left.score <= boundary.score && boundary.score <= under[0].score);
                if ties == Ties::ByMember {
                    assert!(left.order(&boundary).is_lt() && boundary.order(&under[0]).is_le());
                }
            }
            entries.extend(under);
        }
        entries
    }

    fn check_bottom(&self, block: BlockId) -> Vec<Entry<'_>> {
        let entries: Vec<_> = self.view(block).all().collect();
        assert!(!entries.is_empty(), "empty blocks are unlinked");
        for (row, entry) in entries.iter().enumerate() {
            let (found, _) = self.find(&Probe::from(entry.member)).expect("indexed and tagged");
            assert_eq!((found.block, found.row), (block, row));
        }
        entries
    }
}
