//! A score of any kind, from text and as text.

use crate::collections::{Exact, Score, ScoreBuffer, ScoreKind};
use crate::command::sorted_set::Amount;
use crate::command::{Arg, Result};
use crate::resp::number::DoubleText;

#[inline]
pub fn read_score(text: Arg, kind: ScoreKind) -> Result<ScoreBuffer> {
    match kind.is_exact() {
        true => Exact::read(text, kind).map(Exact::stored),
        false => f64::read(text, kind).map(ScoreBuffer::from),
    }
}

/// With all its fields, as [`read_score`] takes it.
pub fn with_whole_text<R>(score: Score, read: impl FnOnce(&[u8]) -> R) -> R {
    match Exact::of(score) {
        Ok(exact) if !score.rest.is_empty() => read(exact.text(&mut [0; _])),
        _ => with_first_text(score, read),
    }
}

/// As Redis takes it.
pub fn with_first_text<R>(score: Score, read: impl FnOnce(&[u8]) -> R) -> R {
    match score.long_field() {
        Some(first) => read(itoa::Buffer::new().format(first).as_bytes()),
        None => read(DoubleText::new(score.double).as_bytes()),
    }
}
