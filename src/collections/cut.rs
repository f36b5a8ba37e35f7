//! Where an entry goes: the rule for equal scores, and the search for a point among entries.

use std::cmp::Ordering;
use std::ops::Range;

use super::score::compare_rests;
use super::{Entry, Member, Score};

/// Where an entry goes among those with the same score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    ByMember,
    NewestLast,
    NewestFirst,
}

/// A point between two entries, in ascending order.
#[derive(Clone, Copy, Debug)]
pub struct Cut<'a> {
    pub double: f64,
    pub among_equals: AmongEquals<'a>,
}

/// Where a cut lies among the entries with its double.
#[derive(Clone, Copy, Debug)]
pub enum AmongEquals<'a> {
    BeforeAll,
    Before(Member<'a>),
    After(Member<'a>),
    BeforeRest(&'a [u8]),
    AfterRest(&'a [u8]),
    AfterAll,
}

impl Ties {
    /// The one rule that places an entry. Scores have rests only where ties go by arrival.
    #[inline]
    pub(super) fn cut_for(self, Entry { score, member }: Entry<'_>) -> Cut<'_> {
        match self {
            Self::ByMember => {
                Cut { double: score.double, among_equals: AmongEquals::After(member) }
            }
            Self::NewestLast => Cut::beside(score, true),
            Self::NewestFirst => Cut::beside(score, false),
        }
    }
}

impl<'a> Cut<'a> {
    /// Before or after all entries with this score. Without a rest, that is all with its double.
    #[inline(always)]
    pub fn beside(Score { double, rest }: Score<'a>, is_after: bool) -> Self {
        let among_equals = match (rest, is_after) {
            ([], false) => AmongEquals::BeforeAll,
            ([], true) => AmongEquals::AfterAll,
            (rest, false) => AmongEquals::BeforeRest(rest),
            (rest, true) => AmongEquals::AfterRest(rest),
        };
        Self { double, among_equals }
    }

    /// Places the cut among entries that have its double. `compare_to` prepares for comparing each
    /// of them to a member.
    #[inline(always)]
    pub fn break_tie<'r, C: Fn(usize) -> Ordering>(
        &self,
        tied: Range<usize>,
        rest_at: impl Fn(usize) -> &'r [u8],
        compare_to: impl FnOnce(Member<'a>) -> C,
    ) -> usize {
        let is_after =
            matches!(self.among_equals, AmongEquals::After(_) | AmongEquals::AfterRest(_));
        let highest_before = if is_after { Ordering::Equal } else { Ordering::Less };
        let before = match self.among_equals {
            AmongEquals::BeforeAll => 0,
            AmongEquals::AfterAll => tied.len(),
            AmongEquals::BeforeRest(rest) | AmongEquals::AfterRest(rest) => {
                partition_point(tied.len(), |at| {
                    compare_rests(rest_at(tied.start + at), rest) <= highest_before
                })
            }
            AmongEquals::Before(member) | AmongEquals::After(member) => {
                let compare = compare_to(member);
                partition_point(
                    tied.len(),
                    #[inline(always)]
                    |at| compare(tied.start + at) <= highest_before,
                )
            }
        };
        tied.start + before
    }

    /// Where the doubles alone put the cut: among these entries, or at the start if there are none.
    #[inline(always)]
    pub fn narrow(
        &self,
        len: usize,
        double_at: impl Fn(usize) -> f64,
        count_below: impl Fn(f64) -> usize,
    ) -> Range<usize> {
        // No double lies between this one and the next, so one comparison serves both kinds of cut.
        let limit = match self.among_equals {
            AmongEquals::AfterAll if self.double == f64::INFINITY => return len..len,
            AmongEquals::AfterAll => self.double.next_up(),
            _ => self.double,
        };
        let start = count_below(limit);
        let is_settled =
            matches!(self.among_equals, AmongEquals::BeforeAll | AmongEquals::AfterAll);
        if is_settled || start == len || double_at(start) != limit {
            return start..start;
        }
        start..if limit == f64::INFINITY { len } else { count_below(limit.next_up()) }
    }
}

/// The first index in `0..len` for which `is_before` is false. It halves without branching,
/// because no processor can predict where a score falls.
#[inline(always)]
pub fn partition_point(len: usize, is_before: impl Fn(usize) -> bool) -> usize {
    if len == 0 {
        return 0;
    }
    let (mut base, mut size) = (0, len);
    while size > 1 {
        let half = size / 2;
        base = std::hint::select_unpredictable(is_before(base + half), base + half, base);
        size -= half;
    }
    base + usize::from(is_before(base))
}
