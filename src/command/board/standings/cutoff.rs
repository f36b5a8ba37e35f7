//! CUTOFF: the worst score that counts.

use crate::collections::{Direction, ScoreBuffer, SortedSet};
use crate::command::board::score_text::read_score;
use crate::command::sorted_set::{By, Span};
use crate::command::{Arg, Error, Result};
use crate::keyspace::{Board, Keyspace};

pub enum Cutoff<'a> {
    /// One number tests the first field alone, as a range does.
    Range(Span<'a>),
    Fields {
        worst: ScoreBuffer,
        is_inclusive: bool,
    },
}

impl<'a> Cutoff<'a> {
    pub fn parse(
        text: Arg<'a>,
        keyspace: &mut Keyspace,
        key: Arg,
        best_first: Direction,
    ) -> Result<Self> {
        let kind = Board::kind(keyspace.boards().of(key));
        if kind.is_exact() && text.contains(&b'#') {
            let exclusive = text.strip_prefix(b"(");
            let worst = read_score(exclusive.unwrap_or(text), kind)?;
            return Ok(Self::Fields { worst, is_inclusive: exclusive.is_none() });
        }
        let ends: [Arg; 2] = match best_first {
            Direction::Ascending => [b"-inf", text],
            Direction::Descending => [text, b"+inf"],
        };
        let span = Span::parse(By::Score, Direction::Ascending, ends[0], ends[1]);
        span.and_then(|it| it.on(keyspace, key, ends))
            .map(Self::Range)
            .map_err(|_| Error::InvalidCutoff)
    }

    /// How many members pass it.
    pub fn count(&self, set: &SortedSet, best_first: Direction) -> usize {
        match (self, best_first) {
            (Self::Range(span), _) => span.ranks(set, Direction::Ascending).len(),
            (Self::Fields { worst, is_inclusive }, Direction::Ascending) => {
                set.count_below_score(worst.score(), *is_inclusive)
            }
            (Self::Fields { worst, is_inclusive }, Direction::Descending) => {
                set.len() - set.count_below_score(worst.score(), !is_inclusive)
            }
        }
    }
}
