//! The first few of a union, an intersection or a difference, without computing the rest.
//!
//! It reads all inputs from their best ends in turn, and looks each member up in the others. The
//! latest scores that it has read bound those of all unread members, so it knows when to stop.
//! This is Fagin's threshold algorithm.

use super::algebra::{Aggregate, Input, Operation, Scored};
use super::{Direction, Entry, Probe};

/// Members read from one input at a time, so that their lookups overlap.
const BATCH: usize = 64;

pub struct Search<'a, 'i> {
    pub operation: Operation,
    /// In the order in which their scores are combined.
    pub inputs: &'i [Input<'a>],
    pub aggregate: Aggregate,
    pub best_first: Direction,
}

impl<'a> Search<'a, '_> {
    /// The first `count` of the result, best first. `None` if it is quicker to compute all of it.
    pub fn run(&self, count: usize) -> Option<Vec<Scored<'a>>> {
        let entries: usize = self.inputs.iter().map(|input| input.set.len()).sum();
        // Other weights can make NaN of a score, which no bound covers.
        if count > entries / 16 || !self.inputs.iter().all(|input| input.weight.is_normal()) {
            return None;
        }
        let mut lookups_left = if self.inputs.len() <= 2 { usize::MAX } else { entries / 16 };
        let scoring = &self.inputs[..self.operation.scoring_inputs(self.inputs.len())];
        let mut walks: Vec<_> = scoring.iter().map(|input| self.walk(input)).collect();
        let (mut leaders, mut batch, mut latest) = (Vec::new(), Vec::new(), Vec::new());
        // The last of the leaders, once there are enough.
        let mut bar = None;
        loop {
            latest.clear();
            for (at, walk) in walks.iter_mut().enumerate() {
                batch.clear();
                batch.extend(walk.by_ref().take(BATCH));
                latest.push(batch.last().filter(|_| batch.len() == BATCH).map(|it| it.1));
                lookups_left = lookups_left.checked_sub(batch.len() * (self.inputs.len() - 1))?;
                let totals = self.totals(&batch, at);
                leaders.extend(totals.filter(|it| bar.is_none_or(|bar| self.beats(it, &bar))));
            }
            let ceiling = self.ceiling(&latest);
            if ceiling.is_none() || leaders.len() >= 2 * count || count <= BATCH {
                self.keep_best(&mut leaders, count);
                bar = leaders.last().copied().filter(|_| leaders.len() == count);
            }
            let is_safe = |ceiling| count == 0 || bar.is_some_and(|it| self.merit(it.1) > ceiling);
            if ceiling.is_none_or(is_safe) {
                self.keep_best(&mut leaders, count);
                return Some(leaders);
            }
        }
    }

    /// Higher is better.
    fn merit(&self, score: f64) -> f64 {
        if self.best_first == Direction::Descending { score } else { -score }
    }

    fn order(&self, a: &Scored, b: &Scored) -> std::cmp::Ordering {
        let [a, b] = [a, b].map(|it| Entry { score: it.1.into(), member: it.0.member() });
        if self.best_first == Direction::Descending { b.order(&a) } else { a.order(&b) }
    }

    fn beats(&self, a: &Scored, b: &Scored) -> bool {
        self.order(a, b).is_lt()
    }

    fn keep_best(&self, leaders: &mut Vec<Scored>, count: usize) {
        leaders.sort_by(|a, b| self.order(a, b));
        leaders.dedup_by(|a, b| a.0.member() == b.0.member());
        leaders.truncate(count);
    }

    /// An input's members with their weighted scores, from the best on.
    fn walk(&self, &Input { set, weight }: &Input<'a>) -> impl Iterator<Item = Scored<'a>> {
        let (aggregate, is_high_best) = (self.aggregate, self.merit(weight) > 0.0);
        let direction = if is_high_best { Direction::Descending } else { Direction::Ascending };
        let entries = set.range(0..set.len(), direction);
        entries.map(move |it| (Probe::from(it.member), aggregate.weigh(it.score.double, weight)))
    }

    /// Those members of the input at `source` that are in the result, with their scores there.
    fn totals(&self, batch: &[Scored<'a>], source: usize) -> impl Iterator<Item = Scored<'a>> {
        let mut states = vec![(None::<f64>, true); batch.len()];
        for (at, input) in self.inputs.iter().enumerate() {
            let mut states = states.iter_mut();
            let mut note = |score: Option<f64>| {
                let (total, is_kept) = states.next().expect("each member has one");
                *is_kept &= match self.operation {
                    Operation::Union => true,
                    Operation::Intersection => score.is_some(),
                    Operation::Difference => score.is_some() == (at == 0),
                };
                if let Some(score) = score {
                    *total = Some(total.map_or(score, |it| self.aggregate.combine(it, score)));
                }
            };
            let weigh = |score| self.aggregate.weigh(score, input.weight);
            match at == source {
                true => batch.iter().for_each(|it| note(Some(it.1))),
                false => input.set.each_score(
                    batch,
                    |it| &it.0,
                    |_, it| note(it.map(|it| weigh(it.double))),
                ),
            }
        }
        let kept = states.into_iter().map(|(total, is_kept)| total.filter(|_| is_kept));
        batch.iter().zip(kept).filter_map(|(it, total)| Some((it.0, total?)))
    }

    /// The most merit that an unread member can have, given each input's latest score unless it has
    /// ended. `None` if no unread member is in the result.
    fn ceiling(&self, latest: &[Option<f64>]) -> Option<f64> {
        let merits = latest.iter().flatten().map(|&score| self.merit(score));
        let best = merits.clone().reduce(f64::max)?;
        match (self.operation, self.aggregate) {
            (Operation::Intersection, _) if latest.contains(&None) => None,
            // An unread member may lack any input that would lower its sum.
            (_, Aggregate::Sum | Aggregate::Count) if best > 0.0 => {
                Some(merits.map(|merit| merit.max(0.0)).sum())
            }
            _ => Some(best),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::collections::algebra::{combine, in_order, put_in_order};
    use crate::collections::{SortedSet, Ties};

    fn random_set(rng: &mut Rng) -> SortedSet {
        let (mut set, spread, shift) = (SortedSet::default(), 1 << rng.u8(..20), rng.i32(-2..2));
        let has_infinities = rng.u8(..4) == 0;
        for _ in 0..rng.usize(..1_500) {
            let score = match rng.u8(..100) {
                0 if has_infinities => f64::INFINITY,
                1 if has_infinities => f64::NEG_INFINITY,
                _ => f64::from(rng.i32(0..spread) + shift * spread / 2) / 10.0,
            };
            let name = format!("m{}", rng.u32(..2_000));
            set.update(&Probe::new(name.as_bytes()), Ties::NewestFirst, |_| Some(score.into()));
        }
        set
    }

    #[test]
    fn the_leaders_are_the_first_of_the_whole_result() {
        let (mut rng, mut searched) = (Rng::with_seed(1), 0);
        let sets: Vec<_> = (0..30).map(|_| random_set(&mut rng)).collect();
        for _ in 0..3_000 {
            let operations = [Operation::Union, Operation::Intersection, Operation::Difference];
            let operation = operations[rng.usize(..3)];
            let ways = if operation == Operation::Difference { 1 } else { 4 };
            let aggregates = [Aggregate::Sum, Aggregate::Min, Aggregate::Max, Aggregate::Count];
            let aggregate = aggregates[rng.usize(..ways)];
            let mut inputs: Vec<_> = (0..rng.usize(1..=2))
                .map(|_| Input {
                    set: &sets[rng.usize(..30)],
                    weight: [1.0, -1.0, 0.3, 1e308][rng.usize(..ways)],
                })
                .collect();
            put_in_order(operation, &mut inputs);
            let best_first = if rng.bool() { Direction::Ascending } else { Direction::Descending };
            let (search, count) =
                (Search { operation, inputs: &inputs, aggregate, best_first }, rng.usize(..100));
            let Some(leaders) = search.run(count) else { continue };
            let whole = combine(operation, inputs.clone(), aggregate);
            let mut expected: Vec<_> = in_order(&whole).map(|it| (it.0.member(), it.1)).collect();
            if best_first == Direction::Descending {
                expected.reverse();
            }
            expected.truncate(count);
            assert!(leaders.iter().map(|it| (it.0.member(), it.1)).eq(expected));
            searched += 1;
        }
        assert!(searched > 1_000);
    }
}
