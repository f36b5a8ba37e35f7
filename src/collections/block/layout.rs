//! How one block encodes its rows. Each block picks the narrowest layout that holds its entries.

use super::MAX_MEMBER_BYTES;
use crate::collections::hex_id::Spelling;
use crate::collections::{Entry, Member, Score};
use crate::short;

/// Where a layout puts the range of scores that it has left over.
#[derive(Clone, Copy)]
pub enum Spare {
    Around,
    /// For timestamps, which then outgrow it half as often.
    Above,
}

/// Integers that lie close together, stored as little-endian distances from a base.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
pub struct Deltas {
    base: i64,
    width: u8,
}

impl Deltas {
    /// The narrowest encoding for `values`, each of which must be there.
    #[inline(always)]
    fn covering(mut values: impl Iterator<Item = Option<i64>>, spare: Spare) -> Option<Self> {
        let (min, max) = values.try_fold((i64::MAX, i64::MIN), |(min, max), value| {
            value.map(|value| (min.min(value), max.max(value)))
        })?;
        let spread = max.wrapping_sub(min) as u64;
        let width = (u64::BITS - spread.leading_zeros()).div_ceil(8) as u8;
        let below = match spare {
            Spare::Around => (Self { base: min, width }.max_delta() - spread) / 2,
            Spare::Above => 0,
        };
        Some(Self { base: min.wrapping_sub(below as i64), width })
    }

    #[inline]
    pub fn width(self) -> usize {
        self.width.into()
    }

    #[inline]
    fn max_delta(self) -> u64 {
        !u64::MAX.unbounded_shl(8 * u32::from(self.width))
    }

    #[inline]
    fn encode(self, value: i64) -> Option<[u8; 8]> {
        let delta = value.wrapping_sub(self.base) as u64;
        (delta <= self.max_delta()).then_some(delta.to_le_bytes())
    }

    #[inline(always)]
    fn reader(self, rows: &[u8], first: usize, stride: usize) -> impl Fn(usize) -> i64 {
        let (base, mask, rows) = (self.base, self.max_delta(), &rows[first..]);
        move |row| {
            // Narrow factors spare the check for an overflow.
            let at = row as u32 as usize * stride as u32 as usize;
            let word = rows[at..at + 8].try_into().expect("eight bytes");
            base.wrapping_add((u64::from_le_bytes(word) & mask) as i64)
        }
    }

    /// Reads eight bytes whatever the width, so rows are followed by padding.
    #[inline(always)]
    pub fn decode(self, rows: &[u8], at: usize) -> i64 {
        self.reader(rows, 0, 1)(at)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    /// Every member spells an integer.
    #[default]
    Integers,
    /// Text members of one length, so that rows have one length too.
    Uniform,
    /// Text members of several lengths. A column says where each row ends.
    Varied,
    Ids(Spelling),
}

/// A row is a score's double, its rest, and a member without the prefix that all members share.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
pub struct Layout {
    scores: Deltas,
    /// The bytes of the double and the rest together.
    score_width: u8,
    /// Whether `scores` encodes the scores' values, rather than their bits.
    whole_scores: bool,
    integers: Deltas,
    pub shape: Shape,
    pub prefix_len: u8,
    /// The length of every row, unless the shape is `Varied`.
    stride: u32,
}

#[inline]
fn as_whole(score: f64) -> Option<i64> {
    let whole = score as i64;
    (whole as f64 == score).then_some(whole)
}

/// What a row holds of an integer.
#[inline(always)]
fn high_bytes(member: Member) -> Option<i64> {
    member.as_integer().map(|integer| integer >> 8)
}

impl Layout {
    /// The layout for `entries`, of which there is at least one.
    pub fn for_entries(entries: &[Entry], spare: Spare) -> Self {
        let doubles = || entries.iter().map(|entry| entry.score.double);
        let wholes = Deltas::covering(doubles().map(as_whole), spare);
        let bits =
            || Deltas::covering(doubles().map(|double| Some(double.to_bits() as i64)), spare);
        let scores = wholes.or_else(bits).unwrap_or_default();
        let mut layout = Self { whole_scores: wholes.is_some(), scores, ..Self::default() };
        let rest_width = entries.iter().map(|entry| entry.score.rest.len()).max().unwrap_or(0);
        layout.score_width = (layout.scores.width() + rest_width) as u8;
        layout.stride = (layout.score_width() + layout.choose_shape(entries)) as u32;
        layout
    }

    /// Returns the bytes that the first member takes.
    fn choose_shape(&mut self, entries: &[Entry]) -> usize {
        let (first, members) = (entries[0].member, || entries.iter().map(|entry| entry.member));
        if let Some(integers) = Deltas::covering(members().map(high_bytes), Spare::Around) {
            self.integers = integers;
            return integers.width();
        }
        let first_len = first.len();
        let prefix_len = first.with_bytes(|first| {
            // A huge member stays in one piece, or every look at it would copy it.
            let longest = if first_len > MAX_MEMBER_BYTES { 0 } else { first_len.min(255) };
            let shorten = |len, member: Member| match len {
                0 => 0,
                len => member.common_prefix_len(&first[..len]),
            };
            members().fold(longest, shorten)
        });
        // A lone member is all prefix, which saves nothing.
        let text_bytes = prefix_len + (first_len - prefix_len) * entries.len();
        let suits = |&spelling: &Spelling| {
            spelling.text_len() == first_len
                && spelling.bytes() * entries.len() < text_bytes
                && members().all(|member| member.as_id(spelling, &mut [0; _]).is_some())
        };
        if let Some(spelling) = Spelling::ALL.into_iter().find(suits) {
            self.shape = Shape::Ids(spelling);
            return spelling.bytes();
        }
        let is_uniform = members().all(|member| member.len() == first_len);
        self.shape = if is_uniform { Shape::Uniform } else { Shape::Varied };
        self.prefix_len = prefix_len as u8;
        first_len - prefix_len
    }

    #[inline]
    pub fn score_width(&self) -> usize {
        self.score_width.into()
    }

    #[inline]
    fn rest_width(&self) -> usize {
        self.score_width() - self.scores.width()
    }

    #[inline]
    pub fn has_rests(&self) -> bool {
        self.score_width != self.scores.width
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride as usize
    }

    /// The bytes that each row takes in the column of row ends.
    #[inline]
    pub fn end_width(&self) -> usize {
        if self.shape == Shape::Varied { 2 } else { 0 }
    }

    #[inline]
    pub fn row_len(&self, member: Member) -> usize {
        match self.shape {
            Shape::Varied => self.score_width() + member.len() - usize::from(self.prefix_len),
            _ => self.stride(),
        }
    }

    #[inline]
    fn ordinal(&self, score: f64) -> Option<i64> {
        if self.whole_scores { as_whole(score) } else { Some(score.to_bits() as i64) }
    }

    /// Reads the doubles of rows that all have one length, with what is the same for all worked out.
    #[inline(always)]
    pub fn doubles(&self, rows: &[u8]) -> impl Fn(usize) -> f64 {
        let (read, is_whole) = (self.scores.reader(rows, 0, self.stride()), self.whole_scores);
        move |row| if is_whole { read(row) as f64 } else { f64::from_bits(read(row) as u64) }
    }

    /// Likewise the members of a block of integers, without their lowest bytes.
    #[inline(always)]
    pub fn high_bytes(&self, rows: &[u8]) -> impl Fn(usize) -> i64 {
        self.integers.reader(rows, self.score_width(), self.stride())
    }

    #[inline(always)]
    pub fn double(&self, rows: &[u8], at: usize) -> f64 {
        let ordinal = self.scores.decode(rows, at);
        if self.whole_scores { ordinal as f64 } else { f64::from_bits(ordinal as u64) }
    }

    #[inline(always)]
    pub fn rest<'a>(&self, rows: &'a [u8], at: usize) -> &'a [u8] {
        let padded = || &rows[at + self.scores.width()..at + self.score_width()];
        // No rest starts with a zero.
        if self.has_rests() && padded()[0] != 0 { padded() } else { &[] }
    }

    #[inline]
    fn encode_double(&self, score: Score) -> Option<[u8; 8]> {
        self.scores.encode(self.ordinal(score.double)?)
    }

    #[inline]
    fn encode_integer(&self, member: Member) -> Option<[u8; 8]> {
        self.integers.encode(high_bytes(member)?)
    }

    #[inline]
    pub fn can_encode(&self, entry: Entry, prefix: &[u8]) -> bool {
        self.encode_double(entry.score).is_some()
            && entry.score.rest.len() <= self.rest_width()
            && match self.shape {
                Shape::Integers => self.encode_integer(entry.member).is_some(),
                Shape::Ids(spelling) => entry.member.as_id(spelling, &mut [0; _]).is_some(),
                shape => entry.member.with_bytes(|bytes| {
                    bytes.split_at_checked(prefix.len()).is_some_and(|(front, suffix)| {
                        let fits = self.score_width() + suffix.len() == self.stride();
                        short::equal(front, prefix) && (shape == Shape::Varied || fits)
                    })
                }),
            }
    }

    /// Writes an entry that the layout can encode to the start of `rows`, which ends in padding.
    #[inline(always)]
    pub fn write_row(&self, entry: &Entry, rows: &mut [u8]) {
        write_narrow(rows, self.encode_double(entry.score), self.scores.width());
        if self.has_rests() {
            let rest = &mut rows[self.scores.width()..self.score_width()];
            short::copy(entry.score.rest, rest).fill(0);
        }
        let (room, skipped) = (&mut rows[self.score_width()..], usize::from(self.prefix_len));
        match (self.shape, entry.member) {
            (Shape::Integers, member) => {
                write_narrow(room, self.encode_integer(member), self.integers.width());
            }
            (Shape::Ids(spelling), member) => {
                short::copy(member.as_id(spelling, &mut [0; _]).expect("it can be encoded"), room);
            }
            (_, Member::Text { head, tail }) if skipped >= head.len() => {
                short::copy(&tail[skipped - head.len()..], room);
            }
            (_, member) => member.with_bytes(|bytes| _ = short::copy(&bytes[skipped..], room)),
        }
    }
}

/// Overwrites `width` bytes by way of one whole word, which is quicker than a short copy.
#[inline]
fn write_narrow(rows: &mut [u8], delta: Option<[u8; 8]>, width: usize) {
    let delta = u64::from_le_bytes(delta.expect("the layout can encode the entry"));
    let word = rows.first_chunk_mut().expect("rows end in padding");
    let kept = u64::from_le_bytes(*word) & u64::MAX.unbounded_shl(8 * width as u32);
    *word = (kept | delta).to_le_bytes();
}
