//! What one member has submitted to a window, as a row of shares:
//!
//! ```text
//! deadline | length of the fields, or 0 for a double | the fields, or the double
//! ```
//!
//! Integers are zigzag varints. A share doesn't depend on its board's kind of score or directions.

use std::iter;

use super::{Board, Millis, Rule, Timed};
use crate::collections::{Exact, Inexact, Score, ScoreBuffer, ScoreKind};
use crate::varint::{put_varint, take_varint};

/// The submissions that stop counting together, as one score.
#[derive(Clone, Copy)]
struct Share<'a> {
    deadline: Millis,
    /// All but the deadline.
    amount: &'a [u8],
}

impl<'a> Share<'a> {
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let deadline = take_varint::<i64>(bytes)?;
        let len = Some(usize::from(*bytes.first()?)).filter(|&len| len > 0).unwrap_or(8);
        Some(Self { deadline, amount: bytes.split_off(..1 + len)? })
    }

    fn put(self, bytes: &mut Vec<u8>) {
        put_varint(bytes, self.deadline);
        bytes.extend_from_slice(self.amount);
    }

    fn double(self) -> Option<f64> {
        self.amount.strip_prefix(&[0])?.try_into().ok().map(f64::from_le_bytes)
    }

    fn score(self, kind: ScoreKind) -> Result<ScoreBuffer, Inexact> {
        if let Some(double) = self.double() {
            return kind.adopt(double.into());
        }
        let mut bytes = &self.amount[1..];
        let fields = iter::from_fn(|| take_varint::<i64>(&mut bytes)).map(Ok::<_, Inexact>);
        match kind.is_exact() {
            true => Ok(Exact::new(kind, fields)?.encode()),
            false => kind.adopt(Exact::new(ScoreKind::EXACT, fields)?.encode().score()),
        }
    }
}

fn put_share(bytes: &mut Vec<u8>, deadline: Millis, score: Score) {
    put_varint(bytes, deadline);
    bytes.push(0);
    let start = bytes.len();
    let Ok(exact) = Exact::of(score) else { return bytes.extend(score.double.to_le_bytes()) };
    let last = exact.fields().iter().rposition(|&field| field != 0).unwrap_or(0);
    exact.fields()[..=last].iter().for_each(|&field| put_varint(bytes, field));
    bytes[start - 1] = (bytes.len() - start) as u8;
}

/// Its shares are in the order in which the rule applies to them.
#[derive(Clone, Copy)]
pub(super) struct History<'a>(pub &'a [u8]);

impl<'a> History<'a> {
    fn shares(self) -> impl Iterator<Item = Share<'a>> {
        let mut bytes = self.0;
        iter::from_fn(move || Share::take(&mut bytes))
    }

    /// For bytes from a file.
    pub fn is_sound(self) -> bool {
        let mut bytes = self.0;
        while let Some(share) = Share::take(&mut bytes)
            && (1..=Timed::MAX_DEADLINE).contains(&share.deadline)
            && !share.double().is_some_and(f64::is_nan)
        {
            if bytes.is_empty() {
                return true;
            }
        }
        false
    }

    pub fn check(self, kind: ScoreKind) -> Result<(), Inexact> {
        self.shares().try_for_each(|share| share.score(kind).map(drop))
    }

    pub fn earliest(self) -> Option<Millis> {
        self.shares().map(|share| share.deadline).min()
    }

    /// Without the shares whose deadlines are before `now`.
    pub fn aged(self, now: Millis) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.0.len());
        self.shares().filter(|it| it.deadline >= now).for_each(|it| it.put(&mut bytes));
        bytes
    }

    /// The same, and with one more submission.
    pub fn with(
        self,
        board: Board,
        now: Millis,
        (deadline, given): (Millis, Score),
    ) -> Result<Vec<u8>, Inexact> {
        let (mut bytes, mut is_added) = (Vec::with_capacity(self.0.len() + 16), false);
        for share in self.shares().filter(|share| share.deadline >= now) {
            match board.rule {
                // It will never be the last again.
                Rule::Last if share.deadline <= deadline => continue,
                Rule::Sum | Rule::Best if !is_added && share.deadline == deadline => {
                    let joined = board.apply(share.score(board.kind)?.score(), given)?;
                    put_share(&mut bytes, deadline, joined.score());
                    is_added = true;
                    continue;
                }
                Rule::Sum | Rule::Best if !is_added && share.deadline > deadline => {
                    put_share(&mut bytes, deadline, given);
                    is_added = true;
                }
                _ => {}
            }
            share.put(&mut bytes);
        }
        if !is_added {
            put_share(&mut bytes, deadline, given);
        }
        Ok(bytes)
    }

    /// Worked out afresh, since subtracting a fraction would leave a residue.
    pub fn total(self, board: Board) -> Result<ScoreBuffer, Inexact> {
        match board.kind.is_exact() && board.rule == Rule::Sum {
            // This order passes through each total that is yet to come, so none can overflow later.
            true => fold(board, self.shares().collect::<Vec<_>>().into_iter().rev()),
            false => fold(board, self.shares()),
        }
    }
}

fn fold<'a>(board: Board, shares: impl Iterator<Item = Share<'a>>) -> Result<ScoreBuffer, Inexact> {
    let mut scores = shares.map(|share| share.score(board.kind));
    let first = scores.next().unwrap_or_else(|| board.kind.adopt(0.0.into()))?;
    scores.try_fold(first, |total, next| board.apply(total.score(), next?.score()))
}
