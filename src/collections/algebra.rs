//! Union, intersection and difference. Results borrow their members from the inputs.

use std::ops::Range;

use itertools::Itertools;

use super::memory::prefetch_all;
use super::totals::Totals;
use super::{Entry, Probe, Set, Sieve, SortedSet};

pub type Scored<'a> = (Probe<'a>, f64);

/// From here on a radix sort beats comparing.
const RADIX_SORT_LEN: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Union,
    Intersection,
    Difference,
}

impl Operation {
    /// How many of the inputs, from the first on, give the result its scores.
    pub fn scoring_inputs(self, inputs: usize) -> usize {
        if self == Self::Difference { 1 } else { inputs }
    }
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
    pub(super) fn weigh(self, score: f64, weight: f64) -> f64 {
        if self == Self::Count { weight } else { score * weight }
    }

    pub(super) fn combine(self, total: f64, score: f64) -> f64 {
        match self {
            Self::Sum | Self::Count => nan_as_zero(total + score),
            Self::Min => total.min(score),
            Self::Max => total.max(score),
        }
    }
}

impl<'a> Input<'a> {
    /// Shows `visit` the weighted members a run at a time, while it returns true. Members that
    /// `sieve` lacks may be left out.
    fn each_run(
        self,
        aggregate: Aggregate,
        sieve: Option<&Sieve>,
        mut visit: impl FnMut(&mut Vec<Scored<'a>>) -> bool,
    ) {
        let (mut runs, mut run) = (self.set.runs(0..self.set.len()), Vec::with_capacity(128));
        while runs.read(sieve, &mut run) {
            for (_, score) in &mut run {
                *score = nan_as_zero(aggregate.weigh(*score, self.weight));
            }
            if !visit(&mut run) {
                return;
            }
            run.clear();
        }
    }
}

/// Redis adds scores from the smallest input up, and with doubles the order shows.
pub fn put_in_order(operation: Operation, inputs: &mut [Input]) {
    if operation != Operation::Difference {
        inputs.sort_by_key(|input| input.set.len());
    }
}

/// The members of the result with their scores, in no particular order. There is at least one input.
pub fn combine<'a>(
    operation: Operation,
    mut inputs: Vec<Input<'a>>,
    aggregate: Aggregate,
) -> Vec<Scored<'a>> {
    put_in_order(operation, &mut inputs);
    match operation {
        Operation::Union => union(&inputs, aggregate),
        Operation::Intersection => {
            let mut result = Vec::with_capacity(128);
            intersect(&inputs, aggregate, usize::MAX, |run| result.append(run));
            result
        }
        Operation::Difference => difference(&inputs),
    }
}

/// How many members all inputs have, up to `most`.
pub fn count_common(mut inputs: Vec<Input>, most: usize) -> usize {
    put_in_order(Operation::Intersection, &mut inputs);
    intersect(&inputs, Aggregate::Sum, most, |_| ()).min(most)
}

fn intersect<'a>(
    inputs: &[Input<'a>],
    aggregate: Aggregate,
    enough: usize,
    take: impl FnMut(&mut Vec<Scored<'a>>),
) -> usize {
    let sieve = inputs.get(1).and_then(|it| it.set.sieve_for(inputs[0].set.len().min(enough)));
    let keep = |total, found: Option<f64>, weight| {
        found.map(|score| aggregate.combine(total, aggregate.weigh(score, weight)))
    };
    filter_first(inputs, aggregate, sieve.as_ref(), enough, keep, take)
}

fn difference<'a>(inputs: &[Input<'a>]) -> Vec<Scored<'a>> {
    let (first, others) = (inputs[0], &inputs[1..]);
    let lookups = first.set.len().saturating_mul(others.len());
    if lookups / 4 <= first.set.len() + others.iter().map(|other| other.set.len()).sum::<usize>() {
        let keep = |total, found: Option<f64>, _| found.is_none().then_some(total);
        let mut result = Vec::with_capacity(128);
        filter_first(inputs, Aggregate::Sum, None, usize::MAX, keep, |run| result.append(run));
        return result;
    }
    // Many small sets are quicker to subtract as one.
    let excluded = Set::from_distinct(union(others, Aggregate::Sum).into_iter().map(|(it, _)| it));
    let mut result = first.set.runs(0..first.set.len()).into_vec();
    result.retain(|(probe, _)| !excluded.contains(probe));
    result
}

fn union<'a>(inputs: &[Input<'a>], aggregate: Aggregate) -> Vec<Scored<'a>> {
    let largest = inputs.iter().map(|input| input.set.len()).max().unwrap_or(0);
    let expected = inputs.iter().map(|input| input.set.len()).sum::<usize>().min(2 * largest);
    let mut totals = Totals::with_capacity(expected);
    for input in inputs {
        input.each_run(aggregate, None, |run| {
            totals.add(run, |total, score| aggregate.combine(total, score));
            true
        });
    }
    totals.into_vec()
}

/// Passes the first input's members through each other input. `keep` gets the total so far, the
/// member's score in that input and the input's weight, and returns the new total or drops it.
/// `take` gets those that stay, a run at a time, until there are `enough`. Returns how many it got.
fn filter_first<'a>(
    inputs: &[Input<'a>],
    aggregate: Aggregate,
    sieve: Option<&Sieve>,
    enough: usize,
    keep: impl Fn(f64, Option<f64>, f64) -> Option<f64>,
    mut take: impl FnMut(&mut Vec<Scored<'a>>),
) -> usize {
    let (mut count, mut kept) = (0, Vec::with_capacity(128));
    inputs[0].each_run(aggregate, sieve, |run| {
        for input in &inputs[1..] {
            input.set.each_score(
                run,
                |(probe, _)| probe,
                |&(probe, total), found| {
                    kept.extend(
                        keep(total, found.map(|it| it.double), input.weight)
                            .map(|total| (probe, total)),
                    );
                },
            );
            run.clear();
            std::mem::swap(run, &mut kept);
        }
        count += run.len();
        take(run);
        count < enough
    });
    count
}

/// Narrows a result to those with these ascending ranks, without sorting it.
pub fn keep_ranks<'a>(result: &mut Vec<Scored<'a>>, ranks: Range<usize>) {
    let entry =
        |&(probe, score): &Scored<'a>| Entry { score: score.into(), member: probe.member() };
    let order = |a: &Scored<'a>, b: &Scored<'a>| entry(a).order(&entry(b));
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
    match order.len() {
        ..RADIX_SORT_LEN => order.sort_unstable_by_key(|&(key, _)| key),
        _ => radsort::sort_by_key(&mut order, |&(key, _)| key),
    }
    for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
        tied.sort_unstable_by_key(|&(_, at)| result[at].0.member());
    }
    (0..order.len()).map(move |rank| {
        order.get(rank + 16).inspect(|&&(_, later)| prefetch_all(&result[later]));
        result[order[rank].1]
    })
}
