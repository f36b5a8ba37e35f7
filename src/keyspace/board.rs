//! How a board ranks its members, and what it makes of a submission.

use crate::collections::{Direction, Exact, Inexact, Score, ScoreBuffer, ScoreKind, Ties};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rule {
    #[default]
    Sum,
    Best,
    Last,
}

impl Rule {
    pub const NAMED: [(&str, Self); 3] =
        [("SUM", Self::Sum), ("BEST", Self::Best), ("LAST", Self::Last)];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    /// The direction in which the best member comes first.
    pub best_first: Direction,
    pub kind: ScoreKind,
    pub cap: Option<usize>,
    pub rule: Rule,
    /// Whether what is stored in it has its ties as the command's first input has them.
    pub keeps_ties: bool,
}

impl Board {
    pub const DIRECTIONS: [(&str, Direction); 2] =
        [("HIGH", Direction::Descending), ("LOW", Direction::Ascending)];

    pub(super) fn new(best_first: Direction) -> Self {
        Self { best_first, kind: ScoreKind::DOUBLE, cap: None, rule: Rule::Sum, keeps_ties: false }
    }

    /// HIGH or LOW, for each field of a score.
    pub fn direction_names(self) -> impl ExactSizeIterator<Item = &'static str> {
        let is_low = self.best_first == Direction::Ascending;
        (0..self.kind.fields()).map(move |field| {
            Self::DIRECTIONS[usize::from(is_low != self.kind.is_inverted(field))].0
        })
    }

    pub fn direction_name(self) -> &'static str {
        self.direction_names().next().expect("a score has a field")
    }

    /// On a board, the newest is the worst of its score.
    #[inline]
    pub fn ties(board: Option<Self>) -> Ties {
        match board.map(|board| board.best_first) {
            None => Ties::ByMember,
            Some(Direction::Ascending) => Ties::NewestLast,
            Some(Direction::Descending) => Ties::NewestFirst,
        }
    }

    #[inline]
    pub fn kind(board: Option<Self>) -> ScoreKind {
        board.map_or(ScoreKind::DOUBLE, |board| board.kind)
    }

    /// What a submission makes of a score. Infinities of both signs have no sum.
    #[inline]
    pub fn apply(self, old: Score, given: Score) -> Result<ScoreBuffer, Inexact> {
        match (self.rule, self.best_first) {
            (Rule::Last, _) => Ok(given.into()),
            (Rule::Best, Direction::Descending) => Ok(old.max(given).into()),
            (Rule::Best, Direction::Ascending) => Ok(old.min(given).into()),
            (Rule::Sum, _) if self.kind.is_exact() => {
                Ok(Exact::of(old)?.plus(&Exact::of(given)?).ok_or(Inexact::Overflow)?.encode())
            }
            (Rule::Sum, _) => match old.double + given.double {
                sum if sum.is_nan() => Err(Inexact::Infinite),
                sum => Ok(sum.into()),
            },
        }
    }
}
