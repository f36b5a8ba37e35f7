//! A score as ZADD reads, adds and stores it: a double, or the fields of an exact one.

use crate::collections::{Exact, Inexact, Score, ScoreBuffer, ScoreKind};
use crate::command::args::double;
use crate::command::{Arg, Error, Result};
use crate::resp::number::{Floor, parse_integer};

pub trait Amount: Copy {
    type Stored: Copy;
    /// Why an addition fails.
    const NO_SUM: Error;

    fn read(text: Arg, kind: ScoreKind) -> Result<Self>;
    fn added_to(self, old: Score) -> Option<Self>;
    fn stored(self) -> Self::Stored;
    fn score(stored: &Self::Stored) -> Score<'_>;
}

impl Amount for f64 {
    type Stored = Self;
    const NO_SUM: Error = Error::NanScore;

    #[inline(always)]
    fn read(text: Arg, _: ScoreKind) -> Result<Self> {
        double(text)
    }

    #[inline(always)]
    fn added_to(self, old: Score) -> Option<Self> {
        Some(old.double + self).filter(|sum| !sum.is_nan())
    }

    #[inline(always)]
    fn stored(self) -> Self {
        self
    }

    #[inline(always)]
    fn score(stored: &Self) -> Score<'_> {
        (*stored).into()
    }
}

impl Amount for Exact {
    type Stored = ScoreBuffer;
    const NO_SUM: Error = Error::Inexact(Inexact::Overflow);

    #[inline]
    fn read(text: Arg, kind: ScoreKind) -> Result<Self> {
        match parse_integer(text) {
            Some(first) => Self::new(kind, [Ok(first)]),
            None => Self::new(kind, text.split(|&byte| byte == b'#').map(exact_integer)),
        }
    }

    #[inline]
    fn added_to(self, old: Score) -> Option<Self> {
        self.plus(&Self::of(old).ok()?)
    }

    #[inline]
    fn stored(self) -> ScoreBuffer {
        self.encode()
    }

    #[inline]
    fn score(stored: &ScoreBuffer) -> Score<'_> {
        stored.score()
    }
}

/// In any spelling that a score may have, such as Java's `1.0E10`.
pub fn exact_integer(text: Arg) -> Result<i64> {
    if let Some(integer) = parse_integer(text) {
        return Ok(integer);
    }
    let double = double(text)?;
    match Floor::of(text, double).ok_or(Error::NotAFloat)? {
        _ if double.is_infinite() => Err(Inexact::Infinite.into()),
        Floor { value, is_whole: true } => value.try_into().map_err(|_| Inexact::Overflow.into()),
        Floor { is_whole: false, .. } => Err(Inexact::Fraction.into()),
    }
}
