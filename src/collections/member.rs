//! Members, borrowed from a request or from inside a block, and their order.

use std::cmp::Ordering;

use super::hex_id::{self, Spelling};
use super::memory::prefetch;
use super::{Hash, Score};
use crate::integer::parse_integer;
use crate::short;

/// A byte string in the form in which it was found. Equality and order go by its bytes.
#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    /// The decimal digits of this integer.
    Integer(i64),
    /// Two pieces, since a block stores the prefix that its members share only once.
    Text { head: &'a [u8], tail: &'a [u8] },
    /// The hexadecimal digits of these bytes.
    Id(Spelling, &'a [u8]),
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
            Self::Id(spelling, _) => spelling.text_len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Calls `read` with the member in one piece.
    #[inline]
    pub fn with_bytes<R>(self, read: impl FnOnce(&[u8]) -> R) -> R {
        let (mut digits, mut joined, long, mut id);
        read(match self {
            Self::Integer(integer) => {
                digits = itoa::Buffer::new();
                digits.format(integer).as_bytes()
            }
            Self::Text { head: [], tail } => tail,
            Self::Text { head, tail } if head.len() + tail.len() <= 64 => {
                joined = [0; 64];
                short::copy(tail, short::copy(head, &mut joined));
                &joined[..head.len() + tail.len()]
            }
            Self::Text { head, tail } => {
                long = [head, tail].concat();
                &long
            }
            Self::Id(spelling, bytes) => {
                id = [0; _];
                spelling.write(bytes, &mut id)
            }
        })
    }

    /// Starts loading its bytes.
    #[inline]
    pub fn prefetch(self) {
        match self {
            Self::Text { head, tail } => [head, tail].iter().for_each(|it| prefetch(it.as_ptr())),
            Self::Id(_, bytes) => prefetch(bytes.as_ptr()),
            Self::Integer(_) => {}
        }
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.with_bytes(<[u8]>::to_vec)
    }

    /// The integer that the member spells, in whichever form it was found.
    #[inline(always)]
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Text { head: [], tail } if tail.len() <= 20 => parse_integer(tail),
            Self::Text { head: [b'-' | b'0'..=b'9', ..], .. } if self.len() <= 20 => {
                self.with_bytes(parse_integer)
            }
            Self::Text { .. } | Self::Id(..) => None,
        }
    }

    /// The bytes of the id that the member spells, in whichever form it was found.
    #[inline]
    pub(super) fn as_id<'b>(
        self,
        spelling: Spelling,
        buffer: &'b mut [u8; hex_id::MAX_BYTES],
    ) -> Option<&'b [u8]>
    where
        'a: 'b,
    {
        match self {
            Self::Id(own, bytes) if own == spelling => Some(bytes),
            Self::Integer(_) => None,
            _ if self.len() != spelling.text_len() => None,
            _ => self.with_bytes(|text| spelling.read(text, buffer)),
        }
    }

    /// How many leading bytes the two have in common.
    #[inline]
    pub fn common_prefix_len(self, other: &[u8]) -> usize {
        let common = |a: &[u8], b: &[u8]| a.iter().zip(b).take_while(|(a, b)| a == b).count();
        match self {
            Self::Text { head, .. } if short::equal(head, other) => head.len(),
            _ => self.with_bytes(|bytes| common(bytes, other)),
        }
    }

    /// Both as text, cut at the same place, unless that takes a copy.
    #[inline(always)]
    fn aligned(self, other: Self) -> Option<[[&'a [u8]; 2]; 2]> {
        let (Self::Text { head: a, tail: a_tail }, Self::Text { head: b, tail: b_tail }) =
            (self, other)
        else {
            return None;
        };
        let cut = |whole: &'a [u8], at: usize| whole.split_at(at.min(whole.len())).into();
        match (a.len(), b.len()) {
            (at, other) if at == other => Some([[a, a_tail], [b, b_tail]]),
            (at, 0) => Some([[a, a_tail], cut(b_tail, at)]),
            (0, at) => Some([cut(a_tail, at), [b, b_tail]]),
            _ => None,
        }
    }

    #[inline(never)]
    fn compare_bytes(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Id(own, a), Self::Id(spelling, b)) if own == spelling => short::compare(a, b),
            _ => self.with_bytes(|a| other.with_bytes(|b| short::compare(a, b))),
        }
    }
}

impl Ord for Member<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other, self.aligned(*other)) {
            (.., Some([a, b])) => {
                short::compare(a[0], b[0]).then_with(|| short::compare(a[1], b[1]))
            }
            (Self::Integer(a @ 1..), Self::Integer(b @ 1..), _) if a.ilog10() == b.ilog10() => {
                a.cmp(&b)
            }
            (a, b, _) => a.compare_bytes(b),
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
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other, self.aligned(*other)) {
            (Self::Integer(a), Self::Integer(b), _) => a == b,
            (.., Some([a, b])) => short::equal(a[1], b[1]) && short::equal(a[0], b[0]),
            (a, b, _) => a.compare_bytes(b).is_eq(),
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
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Member::text(bytes).into()
    }

    /// For a member whose hash is known.
    #[inline(always)]
    pub(super) fn hashed(member: Member<'a>, hash: Hash) -> Self {
        Self { member: member.as_integer().map_or(member, Member::Integer), hash }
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
    #[inline(always)]
    fn from(member: Member<'a>) -> Self {
        match member.as_integer() {
            Some(integer) => {
                Self { member: Member::Integer(integer), hash: Hash::of_integer(integer) }
            }
            None if let Member::Text { head: [], tail } = member => {
                Self { member, hash: Hash::of(tail) }
            }
            None => Self { member, hash: member.with_bytes(Hash::of) },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub score: Score<'a>,
    pub member: Member<'a>,
}

impl Entry<'_> {
    /// By score, then by member.
    #[inline]
    pub fn order(&self, other: &Self) -> Ordering {
        (self.score, self.member).cmp(&(other.score, other.member))
    }
}
