//! Members, borrowed from a request or from inside a block, and their order.

use std::cmp::Ordering;

use ordered_float::OrderedFloat;

use super::Hash;
use crate::integer::parse_integer;

/// A byte string in the form in which it was found. Equality and order go by its bytes.
#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    /// The decimal digits of this integer.
    Integer(i64),
    /// Two pieces, since a block stores the prefix that its members share only once.
    Text { head: &'a [u8], tail: &'a [u8] },
}

impl<'a> Member<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        parse_integer(bytes).map_or(Self::text(bytes), Self::Integer)
    }

    #[inline]
    pub fn text(tail: &'a [u8]) -> Self {
        Self::Text { head: &[], tail }
    }

    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Integer(integer) => itoa::Buffer::new().format(integer).len(),
            Self::Text { head, tail } => head.len() + tail.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Calls `read` with the member in one piece.
    #[inline]
    pub fn with_bytes<R>(self, read: impl FnOnce(&[u8]) -> R) -> R {
        let (mut digits, mut short, long);
        read(match self {
            Self::Integer(integer) => {
                digits = itoa::Buffer::new();
                digits.format(integer).as_bytes()
            }
            Self::Text { head: [], tail } => tail,
            Self::Text { head, tail } if head.len() + tail.len() <= 64 => {
                short = [0; 64];
                short[..head.len()].copy_from_slice(head);
                short[head.len()..][..tail.len()].copy_from_slice(tail);
                &short[..head.len() + tail.len()]
            }
            Self::Text { head, tail } => {
                long = [head, tail].concat();
                &long
            }
        })
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.with_bytes(<[u8]>::to_vec)
    }

    /// The integer that the member spells, in whichever form it was found.
    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Text { head, tail } => match head.first().or(tail.first()) {
                Some(b'-' | b'0'..=b'9') if self.len() <= 20 => self.with_bytes(parse_integer),
                _ => None,
            },
        }
    }

    /// How many leading bytes the two have in common.
    pub fn common_prefix_len(self, other: &[u8]) -> usize {
        self.with_bytes(|bytes| bytes.iter().zip(other).take_while(|(a, b)| a == b).count())
    }
}

impl Ord for Member<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Integer(a @ 1..), Self::Integer(b @ 1..)) if a.ilog10() == b.ilog10() => {
                a.cmp(&b)
            }
            (Self::Text { head, tail }, Self::Text { head: [], tail: whole }) => {
                let (front, back) = whole.split_at(head.len().min(whole.len()));
                head.cmp(front).then_with(|| tail.cmp(back))
            }
            (a, b) => a.with_bytes(|a| b.with_bytes(|b| a.cmp(b))),
        }
    }
}

impl PartialOrd for Member<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Member<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a == b,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Member<'_> {}

/// A member prepared for lookups: hashed once, and an `Integer` if it spells one.
#[derive(Clone, Copy, Debug)]
pub struct Probe<'a> {
    member: Member<'a>,
    hash: Hash,
}

impl<'a> Probe<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Member::text(bytes).into()
    }

    #[inline]
    pub fn member(&self) -> Member<'a> {
        self.member
    }

    #[inline]
    pub fn hash(&self) -> Hash {
        self.hash
    }
}

impl<'a> From<Member<'a>> for Probe<'a> {
    #[inline]
    fn from(member: Member<'a>) -> Self {
        match member.as_integer() {
            Some(integer) => {
                Self { member: Member::Integer(integer), hash: Hash::of_integer(integer) }
            }
            None => Self { member, hash: member.with_bytes(Hash::of) },
        }
    }
}

/// A member and its score, which is never NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub score: f64,
    pub member: Member<'a>,
}

impl Entry<'_> {
    /// By score, then by member.
    pub fn order(&self, other: &Self) -> Ordering {
        (OrderedFloat(self.score), self.member).cmp(&(OrderedFloat(other.score), other.member))
    }
}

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

impl Cut<'_> {
    /// How many of `len` ascending entries lie before the cut. Members are read only on a tie.
    #[inline]
    pub fn locate<'m>(
        &self,
        len: usize,
        score_at: impl Fn(usize) -> f64,
        member_at: impl Fn(usize) -> Member<'m>,
    ) -> usize {
        let (member, takes_equal) = match self.among_equals {
            AmongEquals::BeforeAll => return partition_point(len, |at| score_at(at) < self.score),
            AmongEquals::AfterAll => return partition_point(len, |at| score_at(at) <= self.score),
            AmongEquals::Before(member) => (member, false),
            AmongEquals::After(member) => (member, true),
        };
        let lower = partition_point(len, |at| score_at(at) < self.score);
        if lower == len || score_at(lower) != self.score {
            return lower;
        }
        lower
            + partition_point(len - lower, |at| {
                score_at(lower + at) == self.score
                    && match member_at(lower + at).cmp(&member) {
                        Ordering::Equal => takes_equal,
                        order => order.is_lt(),
                    }
            })
    }
}

/// The first index in `0..len` for which `is_before` is false. It halves without branching,
/// because no processor can predict where a score falls.
#[inline]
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
