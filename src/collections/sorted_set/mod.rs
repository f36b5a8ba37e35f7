//! The sorted set: one block while it is small, and a skiplist with a member index after that.

mod builder;
pub mod conversion;
mod entries;
mod merge;
mod removal;
mod runs;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use builder::{Builder, Duplicate};
pub use conversion::Unfit;
use entries::Entries;
pub use entries::{Direction, Run};
use runs::Runs;
use triomphe::Arc;

use super::block::{Block, MAX_LEN};
use super::cut::{AmongEquals, Cut, partition_point};
use super::skiplist::{Errand, Position, Scouts, SkipList, bulk, each_score, steps_before};
use super::{Entry, Hash, Member, Probe, Score, Sieve, Ties};

/// Well below the size at which a set turns large, so that it doesn't change back and forth.
const COMPACT_AGAIN_LEN: usize = MAX_LEN / 2;

/// Up to this size a set stays in the processor's cache, and prefetching only costs.
const CACHED_LEN: usize = 20_000;

/// Ranks count from 0 in ascending order. Scores are never NaN, and -0 is stored as 0.
///
/// A clone takes constant time. The first write after it copies the lanes, but not their blocks.
#[derive(Clone)]
pub struct SortedSet {
    form: Form,
}

#[derive(Clone)]
enum Form {
    Compact(Block),
    /// Never empty.
    Large(Arc<SkipList>),
}

impl Default for SortedSet {
    fn default() -> Self {
        Self { form: Form::Compact(Block::default()) }
    }
}

impl SortedSet {
    /// Builds a set, block by block, from distinct members that are already in order.
    pub fn from_ordered<'a>(
        mut scored: impl ExactSizeIterator<Item = (Probe<'a>, impl Into<Score<'a>>)>,
    ) -> Self {
        const BATCH: usize = 7 * MAX_LEN;
        let total = scored.len();
        let (mut entries, mut hashes) =
            (Vec::with_capacity(total.min(BATCH)), Vec::with_capacity(total.min(BATCH)));
        let mut next_batch = |entries: &mut Vec<Entry<'a>>, hashes: &mut Vec<Hash>| {
            entries.clear();
            hashes.clear();
            for (probe, score) in scored.by_ref().take(BATCH) {
                probe.member().prefetch();
                entries.push(Entry { score: score.into().normal(), member: probe.member() });
                hashes.push(probe.hash());
            }
        };
        next_batch(&mut entries, &mut hashes);
        if Block::can_hold(&entries) {
            let tags: Vec<u8> = hashes.iter().map(|hash| hash.tag()).collect();
            return Self { form: Form::Compact(Block::pack(&entries, &tags)) };
        }
        let mut list = SkipList::with_capacity(total);
        while !entries.is_empty() {
            bulk::append(&mut list, &entries, &hashes);
            next_batch(&mut entries, &mut hashes);
        }
        Self { form: Form::Large(Arc::new(list)) }
    }

    /// From entries that are in order, and that a block can hold.
    pub(super) fn of_one_block(entries: &[Entry]) -> Self {
        Self { form: Form::Compact(Block::pack_untagged(entries)) }
    }

    /// A set of the entries with these ranks, in the order that they have here.
    pub fn excerpt(&self, ranks: Range<usize>) -> Self {
        let entries = self.range(ranks, Direction::Ascending);
        Self::from_ordered(entries.map(|entry| (entry.member.into(), entry.score)))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.form {
            Form::Compact(block) => block.len(),
            Form::Large(list) => list.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.form {
            Form::Compact(block) => block.heap_bytes(),
            Form::Large(list) => list.heap_bytes(),
        }
    }

    pub fn is_compact(&self) -> bool {
        matches!(self.form, Form::Compact(_))
    }

    #[inline]
    fn find(&self, probe: &Probe) -> Option<(Position, Score<'_>)> {
        match &self.form {
            Form::Compact(block) => {
                let view = block.view();
                view.find(probe).map(|row| (Position { block: 0, row }, view.score(row)))
            }
            Form::Large(list) => list.find(probe),
        }
    }

    #[inline]
    pub fn score(&self, probe: &Probe) -> Option<Score<'_>> {
        self.find(probe).map(|(_, score)| score)
    }

    pub fn prefetch_if_compact(&self) {
        if let Form::Compact(block) = &self.form {
            block.prefetch();
        }
    }

    /// Has `scouts` load what an errand will read, unless the set is compact.
    #[inline(always)]
    pub fn scout<'a>(&'a self, scouts: &mut Scouts<'a>, errand: Errand<'a>) {
        if let Form::Large(list) = &self.form {
            scouts.send(list, errand);
        }
    }

    /// Loads what a group of errands will read, if the set outgrows the cache.
    #[inline]
    pub fn look_ahead<'a>(&'a self, errands: impl Iterator<Item = Errand<'a>>) {
        if self.len() > CACHED_LEN {
            let mut scouts = Scouts::default();
            errands.for_each(|errand| self.scout(&mut scouts, errand));
            scouts.run();
        }
    }

    /// Shows `visit` each item with its member's score, faster than one lookup at a time.
    #[inline]
    pub fn each_score<'s, 'i, T>(
        &'s self,
        items: &'i [T],
        probe_of: impl Fn(&'i T) -> &'i Probe<'i>,
        mut visit: impl FnMut(&'i T, Option<Score<'s>>),
    ) {
        match &self.form {
            Form::Large(list) if list.len() > CACHED_LEN => {
                each_score(list, items, probe_of, visit)
            }
            _ => items.iter().for_each(|item| visit(item, self.score(probe_of(item)))),
        }
    }

    /// The member's rank and score.
    #[inline]
    pub fn rank(&self, probe: &Probe) -> Option<(usize, Score<'_>)> {
        let (position, score) = self.find(probe)?;
        Some(match &self.form {
            Form::Compact(_) => (position.row, score),
            Form::Large(list) => (list.rank(position), score),
        })
    }

    /// The entries with these ascending ranks, walked in `direction`.
    #[inline]
    pub fn range(&self, ranks: Range<usize>, direction: Direction) -> Entries<'_> {
        Entries::of(self, ranks, direction)
    }

    pub fn iter(&self) -> Entries<'_> {
        self.range(0..self.len(), Direction::Ascending)
    }

    /// Visits every entry in ascending order. Lets go of the index at once and of each block once
    /// it is visited, so that a clone that is being saved keeps less and less alive.
    pub fn consume<E>(self, mut visit: impl FnMut(Entry) -> Result<(), E>) -> Result<(), E> {
        let mut visit_block = |block: Block| block.view().all().try_for_each(&mut visit);
        match self.form {
            Form::Compact(block) => visit_block(block),
            Form::Large(list) => {
                let blocks: Vec<Block> = list.blocks().cloned().collect();
                drop(list);
                blocks.into_iter().try_for_each(visit_block)
            }
        }
    }

    /// The entry with this rank, which must exist.
    pub fn at(&self, rank: usize) -> Entry<'_> {
        self.range(rank..rank + 1, Direction::Ascending).next().expect("the rank exists")
    }

    pub fn random(&self, rng: &mut fastrand::Rng) -> Option<Member<'_>> {
        (!self.is_empty()).then(|| self.at(rng.usize(..self.len())).member)
    }

    /// Unless the set is too large for that to pay off in this many lookups.
    pub fn sieve_for(&self, lookups: usize) -> Option<Sieve> {
        let Form::Large(list) = &self.form else { return None };
        (list.len() / 8 <= lookups).then(|| list.sieve())
    }

    /// The entries with these ranks, in ascending order.
    pub fn runs(&self, ranks: Range<usize>) -> Runs<'_> {
        Runs::of(self.range(ranks, Direction::Ascending))
    }

    #[inline]
    fn count_before(&self, cut: &Cut) -> usize {
        match &self.form {
            Form::Compact(block) => block.view().locate(cut),
            Form::Large(list) => list.rank(list.locate(cut)),
        }
    }

    /// How many members score less than `score`, or also the same. One without a rest is the same
    /// as all that have its double.
    #[inline]
    pub fn count_below_score(&self, score: Score, or_equal: bool) -> usize {
        if score.double == f64::NEG_INFINITY && !or_equal {
            return 0;
        }
        self.count_before(&Cut::beside(score, or_equal))
    }

    /// How many entries sort before this one, or also equal it, where ties go by member.
    pub fn count_below_entry(&self, Entry { score, member }: Entry, or_equal: bool) -> usize {
        let among_equals =
            if or_equal { AmongEquals::After(member) } else { AmongEquals::Before(member) };
        self.count_before(&Cut { double: score.double, among_equals })
    }

    /// How many different scores the members up to this rank have, itself included.
    pub fn count_scores_through(&self, rank: usize) -> usize {
        match &self.form {
            Form::Compact(block) => {
                let view = block.view();
                1 + (0..rank).filter(|&row| view.score(row) != view.score(row + 1)).count()
            }
            Form::Large(list) => {
                let Position { block, row } = list.select(rank);
                steps_before(list, Position { block, row: row + 1 })
            }
        }
    }

    /// How many members sort before `bytes`, or also equal it. As in Redis, that has a meaning only
    /// while the members are in byte order, which equal scores ensure.
    pub fn count_below_member(&self, bytes: &[u8], or_equal: bool) -> usize {
        let Some(last) = self.len().checked_sub(1) else {
            return 0;
        };
        let (member, double) = (Member::text(bytes), self.at(0).score.double);
        if double == self.at(last).score.double {
            return self.count_below_entry(Entry { score: double.into(), member }, or_equal);
        }
        partition_point(self.len(), |rank| {
            let order = self.at(rank).member.cmp(&member);
            order.is_lt() || (or_equal && order.is_eq())
        })
    }

    /// Shows `decide` the member's score, if it has one, and stores the score that it returns.
    #[inline]
    pub fn update<'s>(
        &mut self,
        probe: &Probe,
        ties: Ties,
        decide: impl FnOnce(Option<Score>) -> Option<Score<'s>>,
    ) {
        let found = self.find(probe);
        let old = found.map(|(_, score)| score);
        let Some(score) = decide(old).filter(|&score| Some(score) != old) else {
            return;
        };
        let (score, position) = (score.normal(), found.map(|(position, _)| position));
        match (&mut self.form, position) {
            (Form::Large(list), Some(position)) => {
                Arc::make_mut(list).rescore(position, probe, score, ties)
            }
            (Form::Large(list), None) => Arc::make_mut(list).insert(probe, score, ties),
            (Form::Compact(block), _) => {
                if let Some(Position { row, .. }) = position {
                    block.remove(row..row + 1);
                }
                let entry = Entry { score, member: probe.member() };
                let row = block.view().locate(&ties.cut_for(entry));
                if !block.insert(row, entry, probe.hash().tag()) {
                    self.form = Form::Large(Self::enlarge(block, probe, score, ties));
                }
            }
        }
    }

    #[cold]
    fn enlarge(block: &Block, probe: &Probe, score: Score, ties: Ties) -> Arc<SkipList> {
        let entries: Vec<Entry> = block.view().all().collect();
        let hashes: Vec<Hash> =
            entries.iter().map(|entry| Probe::from(entry.member).hash()).collect();
        let mut list = SkipList::with_capacity(entries.len());
        bulk::append(&mut list, &entries, &hashes);
        list.insert(probe, score, ties);
        Arc::new(list)
    }

    /// Returns whether the member was there.
    #[inline]
    pub fn remove(&mut self, probe: &Probe) -> bool {
        let Some((position, _)) = self.find(probe) else {
            return false;
        };
        match &mut self.form {
            Form::Compact(block) => block.remove(position.row..position.row + 1),
            Form::Large(list) => Arc::make_mut(list).remove(position, probe.hash()),
        }
        self.compact_if_small();
        true
    }

    #[inline]
    fn compact_if_small(&mut self) {
        if matches!(&self.form, Form::Large(list) if list.len() <= COMPACT_AGAIN_LEN) {
            let entries: Vec<Entry> = self.iter().collect();
            if Block::can_hold(&entries) {
                *self = self.excerpt(0..self.len());
            }
        }
    }

    /// Visits about `count` entries, or all of a compact set. Returns the cursor to go on from,
    /// which is 0 at the end. A member that is there throughout is visited at least once.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, visit: impl FnMut(Entry<'a>)) -> u32 {
        match &self.form {
            Form::Compact(block) => {
                block.view().all().for_each(visit);
                0
            }
            Form::Large(list) => list.scan(cursor, count, visit),
        }
    }
}
