//! What has gone from a key although no command named it, in terms that a replay can follow.

use std::ops::Range;

use crate::collections::{Direction, ScoreBuffer, SortedSet};

/// Longer ranges are told by their scores.
const MAX_NAMED: usize = 1_000;

pub enum Loss {
    Key,
    /// These members, and all whose first fields lie between those of two scores.
    Members {
        names: Vec<Vec<u8>>,
        between: Option<Box<[ScoreBuffer; 2]>>,
    },
    /// So many that it is shorter to say what is left.
    Most,
}

impl Loss {
    pub fn of_members(names: Vec<Vec<u8>>) -> Self {
        Self::Members { names, between: None }
    }

    /// Ranks won't do, since Redis has other members at a board's. But both agree on which members
    /// have a double, so only those that tie with some that stay need their names.
    pub(super) fn of_ranks(set: &SortedSet, ranks: Range<usize>) -> Self {
        let whole_ties = match ranks.len() {
            ..=MAX_NAMED => ranks.end..ranks.end,
            _ => whole_ties_in(set, ranks.clone()),
        };
        if ranks.len() - whole_ties.len() > MAX_NAMED.max(set.len() - ranks.len()) {
            return Self::Most;
        }
        let edges = [ranks.start..whole_ties.start, whole_ties.end..ranks.end];
        let named = edges.into_iter().flat_map(|edge| set.range(edge, Direction::Ascending));
        let ends = || [whole_ties.start, whole_ties.end - 1].map(|rank| set.at(rank).score.into());
        Self::Members {
            names: named.map(|entry| entry.member.to_vec()).collect(),
            between: (!whole_ties.is_empty()).then(|| ends().into()),
        }
    }
}

/// The part of `ranks` whose doubles no member outside them has.
fn whole_ties_in(set: &SortedSet, ranks: Range<usize>) -> Range<usize> {
    let edge_of_tie =
        |rank, is_end| set.count_below_score(set.at(rank).score.double.into(), is_end);
    let start = ranks.start.checked_sub(1).map_or(0, |before| edge_of_tie(before, true));
    let end = if ranks.end < set.len() { edge_of_tie(ranks.end, false) } else { ranks.end };
    if start < end { start..end } else { ranks.end..ranks.end }
}
