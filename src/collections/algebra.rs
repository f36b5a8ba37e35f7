//! Union, intersection and difference. Results borrow their members from the inputs.

use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry as Slot;
use itertools::Itertools;
use ordered_float::OrderedFloat;

use super::{Probe, Set, SortedSet};

pub type Scored<'a> = (Probe<'a>, f64);

/// How many members are looked up in the other inputs at a time.
const BATCH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Union,
    Intersection,
    Difference,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aggregate {
    #[default]
    Sum,
    Min,
    Max,
    /// Sums the weights of the inputs that hold the member.
    Count,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub set: &'a SortedSet,
    pub weight: f64,
}

/// Infinity times zero, and infinity minus itself, count as zero.
fn nan_as_zero(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score }
}

impl Aggregate {
    fn weigh(self, score: f64, weight: f64) -> f64 {
        if self == Self::Count { weight } else { score * weight }
    }

    fn combine(self, total: f64, score: f64) -> f64 {
        match self {
            Self::Sum | Self::Count => nan_as_zero(total + score),
            Self::Min => total.min(score),
            Self::Max => total.max(score),
        }
    }
}

impl<'a> Input<'a> {
    fn weighted(self, aggregate: Aggregate) -> impl Iterator<Item = Scored<'a>> {
        self.set.iter().map(move |entry| {
            (entry.member.into(), nan_as_zero(aggregate.weigh(entry.score, self.weight)))
        })
    }
}

/// The members of the result with their scores, in no particular order. It may stop early once it
/// has `enough`. There is at least one input.
pub fn combine<'a>(
    operation: Operation,
    mut inputs: Vec<Input<'a>>,
    aggregate: Aggregate,
    enough: usize,
) -> Vec<Scored<'a>> {
    // Redis adds scores from the smallest input up, and with doubles the order shows.
    if operation != Operation::Difference {
        inputs.sort_by_key(|input| input.set.len());
    }
    match operation {
        Operation::Union => union(&inputs, aggregate),
        Operation::Intersection => {
            filter_first(&inputs, aggregate, enough, |total, found, weight| {
                found.map(|score| aggregate.combine(total, aggregate.weigh(score, weight)))
            })
        }
        Operation::Difference => difference(&inputs),
    }
}

fn difference<'a>(inputs: &[Input<'a>]) -> Vec<Scored<'a>> {
    let (first, others) = (inputs[0], &inputs[1..]);
    let lookups = first.set.len().saturating_mul(others.len());
    if lookups / 4 <= first.set.len() + others.iter().map(|other| other.set.len()).sum::<usize>() {
        let keep = |total, found: Option<f64>, _| found.is_none().then_some(total);
        return filter_first(inputs, Aggregate::Sum, usize::MAX, keep);
    }
    // Many small sets are quicker to subtract as one.
    let excluded = Set::from_distinct(union(others, Aggregate::Sum).into_iter().map(|(it, _)| it));
    first.weighted(Aggregate::Sum).filter(|(probe, _)| !excluded.contains(probe)).collect()
}

fn union<'a>(inputs: &[Input<'a>], aggregate: Aggregate) -> Vec<Scored<'a>> {
    let largest = inputs.last().map_or(0, |input| input.set.len());
    let expected = inputs.iter().map(|input| input.set.len()).sum::<usize>().min(2 * largest);
    merge(inputs.iter().flat_map(|input| input.weighted(aggregate)), aggregate, expected)
}

/// Each member once, with the aggregate of all its scores. About `expected` of them are different.
pub fn merge<'a>(
    scored: impl Iterator<Item = Scored<'a>>,
    aggregate: Aggregate,
    expected: usize,
) -> Vec<Scored<'a>> {
    let mut result: Vec<Scored> = Vec::with_capacity(expected);
    let mut places: HashTable<u32> = HashTable::with_capacity(expected);
    scored.for_each(|(probe, score)| {
        let is_same = |&at: &u32| result[at as usize].0.member() == probe.member();
        let rehash = |&at: &u32| result[at as usize].0.hash().widened();
        match places.entry(probe.hash().widened(), is_same, rehash) {
            Slot::Occupied(slot) => {
                let total = &mut result[*slot.get() as usize].1;
                *total = aggregate.combine(*total, score);
            }
            Slot::Vacant(slot) => {
                slot.insert(result.len() as u32);
                result.push((probe, score));
            }
        }
    });
    result
}

/// Passes the first input's members through each other input. `keep` gets the total so far, the
/// member's score in that input and the input's weight, and returns the new total or drops it.
fn filter_first<'a>(
    inputs: &[Input<'a>],
    aggregate: Aggregate,
    enough: usize,
    keep: impl Fn(f64, Option<f64>, f64) -> Option<f64>,
) -> Vec<Scored<'a>> {
    let mut result = Vec::new();
    let mut candidates = inputs[0].weighted(aggregate).peekable();
    let (mut batch, mut kept) = (Vec::new(), Vec::new());
    while candidates.peek().is_some() && result.len() < enough {
        batch.extend(candidates.by_ref().take(BATCH));
        for input in &inputs[1..] {
            input.set.looking_ahead(
                &batch,
                |(probe, _)| probe.hash(),
                |&(probe, total)| {
                    let total = keep(total, input.set.score(&probe), input.weight);
                    kept.extend(total.map(|total| (probe, total)));
                },
            );
            batch.clear();
            std::mem::swap(&mut batch, &mut kept);
        }
        result.append(&mut batch);
    }
    result
}

/// Narrows a result to those with these ascending ranks, without sorting it.
pub fn keep_ranks(result: &mut Vec<Scored>, ranks: Range<usize>) {
    let order = |a: &Scored, b: &Scored| {
        OrderedFloat(a.1).cmp(&OrderedFloat(b.1)).then_with(|| a.0.member().cmp(&b.0.member()))
    };
    let len = result.len();
    if ranks.len() == len {
        return;
    }
    let (from_top, from_bottom) = (len - ranks.start, ranks.end);
    *result = match from_top < from_bottom {
        true => {
            result.drain(..).k_largest_relaxed_by(from_top, order).skip(len - ranks.end).collect()
        }
        false => {
            result.drain(..).k_smallest_relaxed_by(from_bottom, order).skip(ranks.start).collect()
        }
    };
}

/// The result by score, then by member.
pub fn in_order<'r, 'a>(
    result: &'r [Scored<'a>],
) -> impl DoubleEndedIterator<Item = Scored<'a>> + ExactSizeIterator + use<'r, 'a> {
    // Sorting small integer keys is several times quicker than moving the entries around.
    let sort_key = |score: f64| {
        let bits = (score + 0.0).to_bits() as i64;
        bits ^ ((bits >> 63) as u64 >> 1) as i64
    };
    let mut order: Vec<(i64, usize)> =
        result.iter().map(|&(_, score)| sort_key(score)).zip(0..).collect();
    order.sort_unstable_by_key(|&(key, _)| key);
    for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
        tied.sort_unstable_by_key(|&(_, at)| result[at].0.member());
    }
    order.into_iter().map(|(_, at)| result[at])
}
