//! A score: a double, and for an exact one whatever that double can't say.

use std::cmp::Ordering;

use crate::short;

/// Scores order by their doubles, and then by their rests. So a set whose scores need no rest pays
/// nothing for them, and the doubles alone are what Redis can be shown.
#[derive(Clone, Copy, Debug)]
pub struct Score<'a> {
    /// Never NaN.
    pub double: f64,
    /// As [`Exact`](super::Exact) writes it. Zeros at its end count for nothing, so blocks pad it.
    pub rest: &'a [u8],
}

impl From<f64> for Score<'_> {
    #[inline(always)]
    fn from(double: f64) -> Self {
        Self { double, rest: &[] }
    }
}

impl Score<'_> {
    /// The same, but 0 for -0.
    #[inline(always)]
    pub(super) fn normal(self) -> Self {
        Self { double: self.double + 0.0, ..self }
    }
}

#[inline(never)]
pub(super) fn compare_rests(a: &[u8], b: &[u8]) -> Ordering {
    let len = a.len().min(b.len());
    let goes_on = |rest: &[u8]| rest[len..].iter().any(|&byte| byte != 0);
    short::compare(&a[..len], &b[..len]).then_with(|| goes_on(a).cmp(&goes_on(b)))
}

impl Ord for Score<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match self.double.partial_cmp(&other.double).unwrap_or(Ordering::Equal) {
            Ordering::Equal if !self.rest.is_empty() || !other.rest.is_empty() => {
                compare_rests(self.rest, other.rest)
            }
            order => order,
        }
    }
}

impl PartialOrd for Score<'_> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Score<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.double == other.double
            && ((self.rest.is_empty() && other.rest.is_empty())
                || compare_rests(self.rest, other.rest).is_eq())
    }
}

impl Eq for Score<'_> {}
