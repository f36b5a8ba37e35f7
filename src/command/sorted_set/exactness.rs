//! What set algebra must do when an exact board gives or takes its scores.

use std::borrow::Cow;

use super::amount::exact_integer;
use crate::collections::algebra::Input;
use crate::collections::{Entry, ScoreKind, SortedSet};
use crate::command::{Arg, Error, Result};
use crate::keyspace::{Board, Boards, Value};
use crate::resp::number::as_plain_integer;

/// Doubles add integers exactly up to twice this, which leaves room for rounding in the estimate.
const SAFE_TOTAL: f64 = (1_u64 << 52) as f64;

pub struct Exactness {
    /// That of the result: the one among the inputs with the most fields.
    pub kind: ScoreKind,
    /// For each input whose scores count, whether it is an exact board.
    are_exact: Vec<bool>,
}

impl Exactness {
    /// `None` if all of these keys have plain scores.
    pub fn of(boards: &Boards, scoring: &[Arg], destination: Option<Arg>) -> Result<Option<Self>> {
        let kinds: Vec<_> = scoring.iter().map(|key| Board::kind(boards.of(key))).collect();
        let are_exact: Vec<_> = kinds.iter().map(|kind| kind.is_exact()).collect();
        if !are_exact.contains(&true) && !destination.is_some_and(|key| boards.is_exact(key)) {
            return Ok(None);
        }
        let kind = kinds.into_iter().try_fold(ScoreKind::EXACT, |widest, kind| match kind {
            _ if widest.extends(kind) => Ok(widest),
            _ if kind.extends(widest) => Ok(kind),
            _ => Err(Error::UnlikeFields),
        })?;
        Ok(Some(Self { kind, are_exact }))
    }

    /// The inputs with whole weights, or `None` if doubles are sure to give the exact result.
    pub fn inputs<'a>(
        &self,
        inputs: &[Input<'a>],
        values: &[Option<Cow<Value>>],
        weights: &[Arg],
    ) -> Result<Option<Vec<(&'a SortedSet, i64)>>> {
        let weights =
            weights.iter().map(|weight| exact_integer(weight).map_err(|_| Error::InexactWeight));
        let weights: Vec<_> = weights.collect::<Result<_>>()?;
        let is_whole = |entry: Entry| as_plain_integer(entry.score.double).is_some();
        let scoring = self.are_exact.iter().zip(inputs).zip(values);
        let largest_terms = scoring.map(|((&is_exact, Input { set, weight }), value)| {
            let size_at = |rank| set.at(rank).score.double.abs();
            match value.as_deref() {
                None | Some(Value::Set(_)) if weight.is_sign_positive() => *weight,
                // A double's product may be -0.
                _ if *weight <= 0.0 => f64::INFINITY,
                _ if is_exact || set.iter().all(is_whole) => {
                    weight * size_at(0).max(size_at(set.len() - 1)).max(1.0)
                }
                _ => f64::INFINITY,
            }
        });
        if self.kind.fields() == 1 && largest_terms.sum::<f64>() < SAFE_TOTAL {
            return Ok(None);
        }
        let weights = weights.into_iter().chain(std::iter::repeat(1));
        Ok(Some(inputs.iter().map(|input| input.set).zip(weights).collect()))
    }
}
