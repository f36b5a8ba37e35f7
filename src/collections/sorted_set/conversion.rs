//! Giving a set's scores another kind, or its ties another order, without changing what they are.

use super::{Builder, Direction, SortedSet};
use crate::collections::{Entry, Inexact, Probe, ScoreKind, Ties};

/// A member whose score a kind can't hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfit {
    pub member: Vec<u8>,
    pub cause: Inexact,
}

/// Whether any score has a rest. If only some do, those are the ones farthest from 0.
pub fn has_rests(set: &SortedSet) -> bool {
    let has_rest = |rank| !set.at(rank).score.rest.is_empty();
    set.len().checked_sub(1).is_some_and(|last| has_rest(0) || has_rest(last))
}

/// Whether this kind stores any of its scores in another way. It must hold them all.
pub fn differs_from(set: &SortedSet, kind: ScoreKind) -> Result<bool, Unfit> {
    if !kind.is_exact() && !has_rests(set) {
        return Ok(false);
    }
    set.iter().try_fold(false, |differs, Entry { score, member }| match kind.adopt(score) {
        Ok(adopted) => Ok(differs || adopted.score() != score),
        Err(cause) => Err(Unfit { member: member.to_vec(), cause }),
    })
}

/// The set with scores of a kind that holds them. Ties keep their order, or go by member.
/// Even if no member moves, a clone won't do: a board's lanes don't tell ties apart by member.
pub fn rebuilt(set: &SortedSet, kind: ScoreKind, are_ties_by_member: bool) -> SortedSet {
    let mut builder =
        Builder::new(if are_ties_by_member { Ties::ByMember } else { Ties::NewestLast });
    for Entry { score, member } in set.iter() {
        builder.push(Entry { score: kind.adopt(score).expect("it holds them").score(), member });
    }
    builder.finish().expect("a set's members are distinct")
}

/// The set with its ties in the order that they have in `model`. Those that it lacks are the
/// worst of their score.
pub fn with_ties_of(set: &SortedSet, model: &SortedSet, best_first: Direction) -> SortedSet {
    let mut scored: Vec<_> = set.iter().map(|it| (Probe::from(it.member), it.score)).collect();
    let of_absent = if best_first == Direction::Ascending { usize::MAX } else { 0 };
    for tied in scored.chunk_by_mut(|a, b| a.1 == b.1).filter(|tied| tied.len() > 1) {
        tied.sort_by_cached_key(|(probe, _)| model.rank(probe).map_or(of_absent, |it| it.0 + 1));
    }
    SortedSet::from_ordered(scored.into_iter())
}
