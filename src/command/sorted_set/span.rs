//! The two ends of a range, and the ranks between them.

use std::ops::Range;

use crate::collections::{Direction, Exact, SortedSet};
use crate::command::args::{integer, positions};
use crate::command::{Arg, Args, Error, Result};
use crate::keyspace::Keyspace;
use crate::resp::number::{DoubleText, Floor, is_portable, parse_bound};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Rank,
    Score,
    Lex,
}

#[derive(Clone, Copy)]
pub struct Bound<T> {
    value: T,
    inclusive: bool,
}

#[derive(Clone, Copy)]
pub enum LexBound<'a> {
    Lowest,
    Name(Bound<Arg<'a>>),
    Highest,
}

#[derive(Clone, Copy)]
pub enum Span<'a> {
    /// Inclusive, counted in the range's direction, and from its far end if negative.
    Ranks(i64, i64),
    Scores(Bound<f64>, Bound<f64>),
    /// The lowest and the highest first field, on an exact board.
    Fields(i64, i64),
    Names(LexBound<'a>, LexBound<'a>),
}

#[inline]
fn score_bound(arg: Arg) -> Result<Bound<f64>> {
    let exclusive = arg.strip_prefix(b"(");
    let Some(value) = parse_bound(exclusive.unwrap_or(arg)) else {
        return Err(Error::InvalidScoreBound);
    };
    Ok(Bound { value, inclusive: exclusive.is_none() })
}

impl Bound<f64> {
    /// The nearest integer that is inside the range. `text` is what the bound was read from.
    fn first_inside(self, text: Arg, is_upper: bool) -> Result<i128> {
        let floor = Floor::of(text.strip_prefix(b"(").unwrap_or(text), self.value);
        let Floor { value, is_whole } = floor.ok_or(Error::InvalidScoreBound)?;
        Ok(match is_upper {
            true => value - i128::from(is_whole && !self.inclusive),
            false => value + i128::from(!(is_whole && self.inclusive)),
        })
    }

    /// In its shortest decimal form.
    pub fn text(self) -> Vec<u8> {
        let bracket: Arg = if self.inclusive { b"" } else { b"(" };
        [bracket, DoubleText::new(self.value).as_bytes()].concat()
    }
}

/// Whether every Redis and Valkey reads these ends of a range of scores as we do.
pub fn are_portable(ends: &[Arg]) -> bool {
    ends.iter().all(|end| is_portable(end.strip_prefix(b"(").unwrap_or(end)))
}

impl<'a> LexBound<'a> {
    fn parse(arg: Arg<'a>) -> Result<Self> {
        match arg {
            b"-" => Ok(Self::Lowest),
            b"+" => Ok(Self::Highest),
            [bracket @ (b'[' | b'('), value @ ..] => {
                Ok(Self::Name(Bound { value, inclusive: *bracket == b'[' }))
            }
            _ => Err(Error::InvalidLexBound),
        }
    }

    fn rank(self, set: &SortedSet, is_upper: bool) -> usize {
        match self {
            Self::Lowest => 0,
            Self::Name(bound) => set.count_below_member(bound.value, bound.inclusive == is_upper),
            Self::Highest => set.len(),
        }
    }
}

impl<'a> Span<'a> {
    /// A descending range of scores or names gives its high end first.
    #[inline]
    pub fn parse(by: By, direction: Direction, from: Arg<'a>, to: Arg<'a>) -> Result<Self> {
        let (min, max) = if direction == Direction::Ascending { (from, to) } else { (to, from) };
        Ok(match by {
            By::Rank => Self::Ranks(integer(from)?, integer(to)?),
            By::Score => Self::Scores(score_bound(min)?, score_bound(max)?),
            By::Lex => Self::Names(LexBound::parse(min)?, LexBound::parse(max)?),
        })
    }

    /// What the span means for a key. `ends` are its lower and its upper end, as text.
    #[inline]
    pub fn on(self, keyspace: &mut Keyspace, key: Arg, ends: [Arg; 2]) -> Result<Self> {
        match self {
            Self::Scores(min, max) if keyspace.boards().is_exact(key) => {
                let lowest = min.first_inside(ends[0], false)?.max(i64::MIN.into());
                let highest = max.first_inside(ends[1], true)?.min(i64::MAX.into());
                let (lowest, highest) = if lowest <= highest { (lowest, highest) } else { (1, 0) };
                Ok(Self::Fields(lowest as i64, highest as i64))
            }
            // A range of names needs equal scores to be in byte order.
            Self::Names(..) if keyspace.boards().of(key).is_some() => {
                keyspace.read::<SortedSet>(key)?;
                Err(Error::LexOnBoard)
            }
            _ => Ok(self),
        }
    }

    /// The ascending ranks that the span covers.
    #[inline]
    pub fn ranks(self, set: &SortedSet, direction: Direction) -> Range<usize> {
        let (start, end) = match self {
            Self::Ranks(first, last) => {
                return direction.ascending_ranks(positions(first, last, set.len()), set.len());
            }
            Self::Scores(min, max) => (
                set.count_below_score(min.value.into(), !min.inclusive),
                set.count_below_score(max.value.into(), max.inclusive),
            ),
            Self::Fields(lowest, highest) => {
                let below =
                    |first| set.count_below_score(Exact::from(first).encode().score(), false);
                (below(lowest), highest.checked_add(1).map_or(set.len(), below))
            }
            Self::Names(min, max) => (min.rank(set, false), max.rank(set, true)),
        };
        start..end.max(start)
    }
}

/// `LIMIT offset count`. A negative offset selects nothing, and a negative count all the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    pub offset: i64,
    pub count: i64,
}

impl Limit {
    pub const NONE: Self = Self { offset: 0, count: -1 };

    pub fn parse(args: &mut Args) -> Result<Self> {
        Ok(Self { offset: args.integer()?, count: args.integer()? })
    }

    /// How many come before the end of what it takes. A negative offset or count has no end.
    pub fn end(self) -> usize {
        (self.offset as usize).saturating_add(self.count as usize)
    }

    /// Narrows ascending `ranks`, counting the offset in `direction`.
    #[inline]
    pub fn apply(self, ranks: Range<usize>, direction: Direction) -> Range<usize> {
        let skipped = (self.offset as usize).min(ranks.len());
        let taken = (self.count as usize).min(ranks.len() - skipped);
        let within = direction.ascending_ranks(skipped..skipped + taken, ranks.len());
        ranks.start + within.start..ranks.start + within.end
    }
}
