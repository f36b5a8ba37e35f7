//! Where an entry goes: the rule for equal scores, and the search for a point among entries.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Entry, Member};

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
    pub score: f64,
    pub among_equals: AmongEquals<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum AmongEquals<'a> {
    BeforeAll,
    Before(Member<'a>),
    After(Member<'a>),
    AfterAll,
}

impl Ties {
    /// The one rule that places an entry.
    #[inline]
    pub(super) fn cut_for(self, entry: Entry<'_>) -> Cut<'_> {
        let among_equals = match self {
            Self::ByMember => AmongEquals::After(entry.member),
            Self::NewestLast => AmongEquals::AfterAll,
            Self::NewestFirst => AmongEquals::BeforeAll,
        };
        Cut { score: entry.score, among_equals }
    }
}

impl<'a> Cut<'a> {
    /// Places the cut among entries that have its score. `compare_to` prepares for comparing each
    /// of them to a member.
    #[inline(always)]
    pub fn break_tie<C: Fn(usize) -> Ordering>(
        &self,
        tied: Range<usize>,
        compare_to: impl FnOnce(Member<'a>) -> C,
    ) -> usize {
        let (member, highest_before) = match self.among_equals {
            AmongEquals::After(member) => (member, Ordering::Equal),
            AmongEquals::Before(member) => (member, Ordering::Less),
            AmongEquals::BeforeAll => return tied.start,
            AmongEquals::AfterAll => return tied.end,
        };
        let compare = compare_to(member);
        tied.start
            + partition_point(
                tied.len(),
                #[inline(always)]
                |at| compare(tied.start + at) <= highest_before,
            )
    }

    /// Where the scores alone put the cut: among these entries, or at the start if there are none.
    #[inline(always)]
    pub fn narrow(
        &self,
        len: usize,
        score_at: impl Fn(usize) -> f64,
        count_below: impl Fn(f64) -> usize,
    ) -> Range<usize> {
        // No score lies between this one and the next, so one comparison serves both kinds of cut.
        let limit = match self.among_equals {
            AmongEquals::AfterAll if self.score == f64::INFINITY => return len..len,
            AmongEquals::AfterAll => self.score.next_up(),
            _ => self.score,
        };
        let start = count_below(limit);
        let has_member =
            matches!(self.among_equals, AmongEquals::Before(_) | AmongEquals::After(_));
        if !has_member || start == len || score_at(start) != limit {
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
