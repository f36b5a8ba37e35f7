//! Loading what several operations will read, before the first one runs.
//!
//! Each step of a search needs the memory that the step before has found. So a search asks for that
//! memory, and takes its next step only after a few other searches have taken theirs.

use std::cell::OnceCell;

use super::lane::Node;
use super::{BlockId, Position, SkipList, trail};
use crate::collections::block::Block;
use crate::collections::cut::Cut;
use crate::collections::memory::prefetch_all;
use crate::collections::{Entry, Exact, Hash, Probe, Score, ScoreBuffer, Ties};

/// How many other searches take a step between two steps of one.
const LAG: usize = 6;

/// What is about to be done to a sorted set.
#[derive(Clone, Copy)]
pub enum Errand<'a> {
    Score(Hash),
    Rank(Hash),
    Remove(Hash),
    Set(Probe<'a>, f64, Ties),
    Increase(Probe<'a>, f64, Ties),
    /// Either of those two, where later fields say which block of a long tie it goes to.
    Fields(Probe<'a>, &'a FieldWrite, Ties),
    CountBelow(f64),
}

pub struct FieldWrite {
    given: Exact,
    is_increase: bool,
    outcome: OnceCell<ScoreBuffer>,
}

impl FieldWrite {
    pub fn new(given: Exact, is_increase: bool) -> Self {
        Self { given, is_increase, outcome: OnceCell::new() }
    }

    #[inline(never)]
    fn outcome<'s>(&self, old: impl FnOnce() -> Option<Score<'s>>) -> Score<'_> {
        let sum = || self.given.plus(&Exact::of(old()?).ok()?);
        let outcome = || self.is_increase.then(sum).flatten().unwrap_or(self.given).encode();
        self.outcome.get_or_init(outcome).score()
    }
}

/// A search by member.
struct Lookup<'a> {
    list: &'a SkipList,
    hash: Hash,
    errand: Errand<'a>,
    node: Option<(BlockId, &'a Node<Block>)>,
}

/// A search by score, and the block that it has reached.
struct Descent<'a> {
    list: &'a SkipList,
    cut: Cut<'a>,
    block: BlockId,
}

#[derive(Default)]
pub struct Scouts<'a> {
    lookups: Vec<Lookup<'a>>,
    descents: Vec<Descent<'a>>,
}

impl<'a> Scouts<'a> {
    /// Enough at once to hide the wait for memory, and few enough for the cache to keep their finds.
    pub const GROUP: usize = 32;

    #[inline(always)]
    pub(in crate::collections) fn send(&mut self, list: &'a SkipList, errand: Errand<'a>) {
        let hash = match errand {
            Errand::CountBelow(score) => {
                return self.descend(list, Cut::beside(score.into(), false));
            }
            Errand::Score(hash) | Errand::Rank(hash) | Errand::Remove(hash) => hash,
            Errand::Set(probe, ..) | Errand::Increase(probe, ..) | Errand::Fields(probe, ..) => {
                probe.hash()
            }
        };
        list.index.0.prefetch(hash);
        enlist(&mut self.lookups, Lookup { list, hash, errand, node: None });
    }

    /// The lanes above the lowest express lane are small, and stay in the cache.
    fn descend(&mut self, list: &'a SkipList, cut: Cut<'a>) {
        let block = list.descend(&cut, 1);
        prefetch_all(&list.express[0][block]);
        enlist(&mut self.descents, Descent { list, cut, block });
    }

    /// Takes the remaining steps of all that were sent.
    pub fn run(mut self) {
        for at in 0..self.lookups.len() + 2 * LAG {
            behind(&mut self.lookups, at, 0).into_iter().for_each(Lookup::read_slot);
            behind(&mut self.lookups, at, 1).into_iter().for_each(|it| it.read_node());
            if let Some(lookup) = behind(&mut self.lookups, at, 2)
                && let (list, Some(destination)) = (lookup.list, lookup.read_block())
            {
                self.descend(list, destination);
            }
        }
        if self.descents.is_empty() {
            return;
        }
        for at in 0..self.descents.len() + 2 * LAG {
            if let Some(Descent { list, block, .. }) = behind(&mut self.descents, at, 0) {
                list.express[0][*block].block.prefetch_search();
            }
            behind(&mut self.descents, at, 1).into_iter().for_each(Descent::read_express);
            behind(&mut self.descents, at, 2).into_iter().for_each(|it| it.list.prefetch(it.block));
        }
    }
}

/// Many batches send none, and so allocate nothing.
#[inline(always)]
fn enlist<T>(searches: &mut Vec<T>, search: T) {
    if searches.len() == searches.capacity() {
        searches.reserve(Scouts::GROUP);
    }
    searches.push(search);
}

/// The search whose turn it is to take `step`, while the one `at` takes its first.
#[inline(always)]
fn behind<T>(searches: &mut [T], at: usize, step: usize) -> Option<&mut T> {
    searches.get_mut(at.wrapping_sub(step * LAG))
}

impl Descent<'_> {
    #[inline]
    fn read_express(&mut self) {
        let express = &self.list.express[0][self.block].block;
        let slot = express.locate(&self.cut);
        express.prefetch_counts(slot);
        self.block = express.below[slot];
        prefetch_all(&self.list.bottom[self.block]);
        trail::leave(self.list, self.cut.double.to_bits(), Position { block: self.block, row: 0 });
    }
}

impl<'a> Lookup<'a> {
    #[inline]
    fn read_slot(&mut self) {
        self.node = first_node_for(self.list, self.hash);
    }

    #[inline]
    fn read_node(&self) {
        let Some((_, node)) = self.node else { return };
        match self.errand {
            Errand::Score(_) => return node.block.prefetch_tags(),
            Errand::Rank(_) => node.block.prefetch_tags(),
            _ => node.block.prefetch(),
        }
        prefetch_all(&self.list.express[0][node.above.block]);
    }

    /// Returns where the member will go, if anywhere.
    #[inline]
    fn read_block(&self) -> Option<Cut<'a>> {
        let mut old_score = 0.0;
        if let Some((id, Node { block, above, .. })) = self.node {
            let view = block.view();
            let row = match self.errand {
                Errand::Score(hash) | Errand::Rank(hash) => view.prefetch_rows(hash),
                Errand::Increase(probe, ..) => {
                    view.find(&probe).inspect(|&row| old_score = view.double(row))?
                }
                _ => 0,
            };
            trail::leave(self.list, self.hash.bits(), Position { block: id, row });
            if !matches!(self.errand, Errand::Score(_)) {
                self.list.express[0][above.block].block.prefetch_counts(above.slot as usize);
            }
        }
        let (probe, score, ties) = match self.errand {
            Errand::Set(probe, score, ties) | Errand::Increase(probe, score, ties) => {
                (probe, (old_score + score).into(), ties)
            }
            Errand::Fields(probe, write, ties) => {
                let view = self.node.map(|(_, node)| node.block.view());
                (probe, write.outcome(|| Some(view?.score(view?.find(&probe)?))), ties)
            }
            _ => return None,
        };
        Some(ties.cut_for(Entry { score, member: probe.member() }))
    }
}

/// Shows `visit` each item with its member's score. The lookups overlap as those of scouts do.
#[inline]
pub fn each_score<'s, 'i, T>(
    list: &'s SkipList,
    items: &'i [T],
    probe_of: impl Fn(&'i T) -> &'i Probe<'i>,
    mut visit: impl FnMut(&'i T, Option<Score<'s>>),
) {
    const RING: usize = (3 * LAG + 1).next_power_of_two();
    let mut nodes: [Option<&Node<Block>>; RING] = [None; RING];
    for tick in 0..items.len() + 4 * LAG {
        let turn = |step: usize| {
            let at = tick.wrapping_sub(step * LAG);
            items.get(at).map(|item| (at % RING, item, probe_of(item)))
        };
        if let Some((.., probe)) = turn(0) {
            list.index.0.prefetch(probe.hash());
        }
        if let Some((at, _, probe)) = turn(1) {
            nodes[at] = first_node_for(list, probe.hash()).map(|(_, node)| node);
        }
        if let Some(node) = turn(2).and_then(|(at, ..)| nodes[at]) {
            node.block.prefetch_tags();
        }
        if let Some((at, _, probe)) = turn(3)
            && let Some(node) = nodes[at]
        {
            node.block.view().prefetch_rows(probe.hash());
        }
        if let Some((at, item, probe)) = turn(4) {
            let score = nodes[at].map(|node| node.block.view()).and_then(|view| {
                let there = view.find(probe).map(|row| view.score(row));
                there.or_else(|| Some(list.find(probe)?.1))
            });
            visit(item, score);
        }
    }
}

/// Where a member with this hash is, unless another has the same. It starts loading the node.
#[inline(always)]
fn first_node_for(list: &SkipList, hash: Hash) -> Option<(BlockId, &Node<Block>)> {
    let block = list.index.0.find_map(hash, |_, &block| Some(block))?;
    prefetch_all(&list.bottom[block]);
    Some((block, &list.bottom[block]))
}
