//! Giving a set's scores another kind, without changing what they are.

use super::{Builder, SortedSet};
use crate::collections::{Entry, Inexact, ScoreKind, Ties};

/// A member whose score a kind can't hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfit {
    pub member: Vec<u8>,
    pub cause: Inexact,
}

impl SortedSet {
    /// Whether any score has a rest. If only some do, those are the ones farthest from 0.
    pub fn has_rests(&self) -> bool {
        let has_rest = |rank| !self.at(rank).score.rest.is_empty();
        self.len().checked_sub(1).is_some_and(|last| has_rest(0) || has_rest(last))
    }

    /// Whether this kind stores any of its scores in another way. It must hold them all.
    pub fn differs_from(&self, kind: ScoreKind) -> Result<bool, Unfit> {
        if !kind.is_exact() && !self.has_rests() {
            return Ok(false);
        }
        self.iter().try_fold(false, |differs, Entry { score, member }| match kind.adopt(score) {
            Ok(adopted) => Ok(differs || adopted.score() != score),
            Err(cause) => Err(Unfit { member: member.to_vec(), cause }),
        })
    }

    /// The set with scores of a kind that holds them. Ties keep their order, or go by member.
    pub fn rebuilt(&self, kind: ScoreKind, are_ties_by_member: bool) -> Self {
        let mut builder =
            Builder::new(if are_ties_by_member { Ties::ByMember } else { Ties::NewestLast });
        for Entry { score, member } in self.iter() {
            builder
                .push(Entry { score: kind.adopt(score).expect("it holds them").score(), member });
        }
        builder.finish().expect("a set's members are distinct")
    }
}
