//! Exact scores, of one or more 64-bit fields, and how they map in order onto a [`Score`].
//!
//! The double is the one nearest to the first field. If that may have rounded, the rest starts with
//! two bytes for the difference. Each later field follows as a header and its significant bytes.

use super::Score;
use crate::short;

pub const MAX_FIELDS: usize = 8;

/// Below this size, each integer has a double to itself.
const SAFE_LIMIT: f64 = (1_u64 << 53) as f64;
/// Makes the difference, which is at most 512 either way, order as its bytes do.
const DIFFERENCE_BIAS: i128 = 1 << 14;
/// The header of a field that is 0. Each further byte moves it by one, up or down with the sign.
const ZERO_HEADER: u8 = 0x20;
const INVERTED: u8 = 0x40;
const MAX_TEXT_LEN: usize = MAX_FIELDS * "-9223372036854775808#".len();
const MAX_REST_LEN: usize = 2 + (MAX_FIELDS - 1) * 9;

/// What a set's scores are. The default is Redis's double.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScoreKind {
    /// 0 for a double.
    fields: u8,
    /// A bit for each field in which a higher number ranks lower.
    inverted: u8,
}

/// Why a score doesn't fit a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Inexact {
    #[error("is a fraction, but exact scores are whole numbers")]
    Fraction,
    #[error("is infinite, but exact scores are finite")]
    Infinite,
    #[error("would overflow: exact scores are signed 64-bit integers")]
    Overflow,
    #[error("has more fields than the key's scores have")]
    Fields,
    #[error("has more digits than a double holds, and the key is no EXACT board")]
    Digits,
}

impl ScoreKind {
    pub const DOUBLE: Self = Self { fields: 0, inverted: 0 };
    pub const EXACT: Self = Self { fields: 1, inverted: 0 };

    /// An exact kind with one more field, unless that makes too many.
    pub fn then(self, is_inverted: bool) -> Option<Self> {
        let at = Some(self.fields.max(1)).filter(|&at| usize::from(at) < MAX_FIELDS)?;
        Some(Self { fields: at + 1, inverted: self.inverted | u8::from(is_inverted) << at })
    }

    #[inline]
    pub fn is_exact(self) -> bool {
        self.fields > 0
    }

    #[inline]
    pub fn fields(self) -> usize {
        self.fields.max(1).into()
    }

    #[inline]
    pub fn is_inverted(self, field: usize) -> bool {
        self.inverted >> field & 1 == 1
    }

    /// Whether it is `other`, perhaps with more fields.
    pub fn extends(self, other: Self) -> bool {
        self.fields >= other.fields
            && (1..other.fields()).all(|at| self.is_inverted(at) == other.is_inverted(at))
    }

    /// The same number as a score of this kind.
    pub fn adopt(self, score: Score) -> Result<ScoreBuffer, Inexact> {
        if !self.is_exact() && score.rest.is_empty() {
            return Ok(score.double.into());
        }
        let exact = Exact::of(score)?.with_kind(self)?;
        match self.is_exact() {
            true => Ok(exact.encode()),
            false if score.double as i128 == exact.first().into() => Ok(score.double.into()),
            false => Err(Inexact::Digits),
        }
    }
}

/// A score that owns its rest.
#[derive(Clone, Copy)]
pub struct ScoreBuffer {
    double: f64,
    len: usize,
    /// With room to write whole words.
    rest: [u8; MAX_REST_LEN + 7],
}

impl From<f64> for ScoreBuffer {
    #[inline]
    fn from(double: f64) -> Self {
        Self { double, len: 0, rest: [0; _] }
    }
}

impl From<Score<'_>> for ScoreBuffer {
    #[inline]
    fn from(Score { double, rest }: Score) -> Self {
        let mut buffer = Self { len: rest.len(), ..double.into() };
        buffer.rest[..rest.len()].copy_from_slice(rest);
        buffer
    }
}

impl ScoreBuffer {
    #[inline]
    pub fn score(&self) -> Score<'_> {
        Score { double: self.double, rest: &self.rest[..self.len] }
    }

    /// Appends the lowest bytes of `word`, the highest of them first.
    #[inline]
    fn push(&mut self, word: u64, len: u32) {
        let aligned = word.unbounded_shl(64 - 8 * len);
        self.rest[self.len..][..8].copy_from_slice(&aligned.to_be_bytes());
        self.len += len as usize;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exact {
    kind: ScoreKind,
    /// Those that the kind lacks are 0.
    fields: [i64; MAX_FIELDS],
}

impl From<i64> for Exact {
    #[inline]
    fn from(first: i64) -> Self {
        let mut fields = [0; MAX_FIELDS];
        fields[0] = first;
        Self { kind: ScoreKind::EXACT, fields }
    }
}

impl Exact {
    /// The fields that are left out are 0.
    #[inline]
    pub fn new<E: From<Inexact>>(
        kind: ScoreKind,
        given: impl IntoIterator<Item = Result<i64, E>>,
    ) -> Result<Self, E> {
        let mut fields = [0; MAX_FIELDS];
        for (at, field) in given.into_iter().enumerate() {
            *fields[..kind.fields()].get_mut(at).ok_or(Inexact::Fields)? = field?;
        }
        Ok(Self { kind, fields })
    }

    /// A score says itself what its fields are. A plain one must be whole.
    #[inline]
    pub fn of(score: Score) -> Result<Self, Inexact> {
        let (first, mut rest) = split_first(score)?;
        let mut exact = Self::from(first);
        while let Some((&header @ 1.., bytes)) = rest.split_first() {
            let (is_inverted, header) = (header & INVERTED != 0, header & !INVERTED);
            let is_negative = header < ZERO_HEADER;
            let len = if is_negative { ZERO_HEADER - 1 - header } else { header - ZERO_HEADER };
            let own;
            (own, rest) = bytes.split_at(len.into());
            let ordered =
                own.iter().fold(-i64::from(is_negative), |high, &low| high << 8 | i64::from(low));
            let at = exact.kind.fields();
            exact.kind = exact.kind.then(is_inverted).ok_or(Inexact::Fields)?;
            exact.fields[at] = if is_inverted { !ordered } else { ordered };
        }
        Ok(exact)
    }

    #[inline]
    pub fn encode(&self) -> ScoreBuffer {
        let mut buffer = ScoreBuffer::from(self.first() as f64);
        if buffer.double.abs() >= SAFE_LIMIT {
            let difference = i128::from(self.first()) - as_wide(buffer.double);
            buffer.push((difference + DIFFERENCE_BIAS) as u64, 2);
        }
        for (at, &field) in self.fields().iter().enumerate().skip(1) {
            let is_inverted = self.kind.is_inverted(at);
            let ordered = if is_inverted { !field } else { field };
            let len = (64 - (ordered ^ ordered >> 63).leading_zeros()).div_ceil(8);
            let header =
                if ordered < 0 { ZERO_HEADER - 1 - len as u8 } else { ZERO_HEADER + len as u8 };
            buffer.push((header | if is_inverted { INVERTED } else { 0 }).into(), 1);
            buffer.push(ordered as u64, len);
        }
        buffer
    }

    #[inline]
    pub fn kind(&self) -> ScoreKind {
        self.kind
    }

    #[inline]
    pub fn first(&self) -> i64 {
        self.fields[0]
    }

    #[inline]
    pub fn fields(&self) -> &[i64] {
        &self.fields[..self.kind.fields()]
    }

    /// All its fields, with `#` between them.
    #[inline]
    pub fn text<'t>(&self, text: &'t mut [u8; MAX_TEXT_LEN]) -> &'t [u8] {
        let unused = self.fields().iter().fold(&mut text[..], |rest, &field| {
            short::copy(b"#", short::copy(itoa::Buffer::new().format(field).as_bytes(), rest))
        });
        let len = MAX_TEXT_LEN - unused.len() - 1;
        &text[..len]
    }

    /// Only a field that is 0 can be dropped.
    pub fn with_kind(self, kind: ScoreKind) -> Result<Self, Inexact> {
        let is_kept = self.fields[kind.fields()..].iter().all(|&field| field == 0);
        is_kept.then_some(Self { kind, ..self }).ok_or(Inexact::Fields)
    }

    /// Adds field by field, unless one overflows.
    #[inline]
    pub fn plus(mut self, other: &Self) -> Option<Self> {
        for (own, &added) in self.fields.iter_mut().zip(other.fields()) {
            *own = own.checked_add(added)?;
        }
        Some(self)
    }
}

/// For a whole double of up to 2^63. It spares the library call that a cast to 128 bits is.
#[inline]
fn as_wide(double: f64) -> i128 {
    if double < 0.0 { (double as i64).into() } else { (double as u64).into() }
}

/// The first field, and the bytes of the others.
#[inline(always)]
fn split_first(Score { double, rest }: Score<'_>) -> Result<(i64, &[u8]), Inexact> {
    if double.abs() < SAFE_LIMIT {
        let first = double as i64;
        return if first as f64 == double { Ok((first, rest)) } else { Err(Inexact::Fraction) };
    }
    match rest.split_first_chunk() {
        Some((&biased, rest)) => {
            let difference = i128::from(u16::from_be_bytes(biased)) - DIFFERENCE_BIAS;
            Ok(((as_wide(double) + difference) as i64, rest))
        }
        _ if double.is_infinite() => Err(Inexact::Infinite),
        _ => Ok((i64::try_from(double as i128).map_err(|_| Inexact::Overflow)?, &[])),
    }
}

impl Score<'_> {
    /// The first field, which a plain score has if it is whole.
    #[inline(always)]
    pub fn first_field(self) -> Result<i64, Inexact> {
        split_first(self).map(|(first, _)| first)
    }

    /// The first field of an exact score, if its double may not have all the digits.
    #[inline(always)]
    pub fn long_field(self) -> Option<i64> {
        let is_long = !self.rest.is_empty() && self.double.abs() >= SAFE_LIMIT;
        is_long.then(|| self.first_field().ok())?
    }

    /// Whether its double is all of it, and no other integer has that double.
    #[inline]
    pub fn is_short(self) -> bool {
        self.rest.is_empty() && self.double.abs() < SAFE_LIMIT
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn near_an_edge(rng: &mut Rng) -> i64 {
        let edge = 1_i64.wrapping_shl([0, 8, 16, 53, 54, 62, 63][rng.usize(..7)]);
        let edge = if rng.bool() { edge } else { edge.wrapping_neg() };
        edge.wrapping_add(rng.i64(-600..600) >> rng.u32(..11))
    }

    #[test]
    fn scores_read_back_and_order_as_their_fields_do() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..100_000 {
            let later = 0..rng.usize(..MAX_FIELDS);
            let kind = later.fold(ScoreKind::EXACT, |kind, _| kind.then(rng.bool()).unwrap());
            let mut fields: Vec<_> = (0..kind.fields()).map(|_| near_an_edge(&mut rng)).collect();
            let exact =
                |fields: &[i64]| Exact::new::<Inexact>(kind, fields.iter().map(|&it| Ok(it)));
            let a = exact(&fields).unwrap();
            fields[rng.usize(..kind.fields())] = near_an_edge(&mut rng);
            let b = exact(&fields).unwrap();

            let key = |exact: &Exact| -> Vec<i128> {
                let sign = |at| if kind.is_inverted(at) { -1 } else { 1 };
                exact.fields().iter().zip(0..).map(|(&it, at)| i128::from(it) * sign(at)).collect()
            };
            let (encoded, other) = (a.encode(), b.encode());
            let padded = [encoded.score().rest, &[0; 3][..rng.usize(..4)]].concat();
            let score = Score { rest: &padded, ..encoded.score() };
            assert_eq!(Exact::of(score), Ok(a));
            assert_eq!(score.cmp(&other.score()), key(&a).cmp(&key(&b)), "{a:?} {b:?}");
            assert_eq!(score == other.score(), a == b);
        }
    }

    #[test]
    fn a_kind_adopts_only_what_it_holds_whole() {
        let adopted = |kind: ScoreKind, score: Score| {
            kind.adopt(score).map(|it| {
                Exact::of(it.score()).unwrap().text(&mut [0; _]).escape_ascii().to_string()
            })
        };
        let two = ScoreKind::EXACT.then(true).unwrap();
        let pair = |fields: [i64; 2]| Exact::new::<Inexact>(two, fields.map(Ok)).unwrap().encode();
        let long = |first: i64| Exact::from(first).encode();
        assert_eq!(adopted(two, 7.0.into()), Ok("7#0".into()));
        assert_eq!(adopted(two, (i64::MIN as f64).into()), Ok(format!("{}#0", i64::MIN)));
        assert_eq!(adopted(two, (i64::MAX as f64).into()), Err(Inexact::Overflow));
        assert_eq!(adopted(two, 0.5.into()), Err(Inexact::Fraction));
        assert_eq!(adopted(two, f64::INFINITY.into()), Err(Inexact::Infinite));
        assert_eq!(adopted(ScoreKind::DOUBLE, pair([7, 0]).score()), Ok("7".into()));
        assert_eq!(adopted(ScoreKind::EXACT, pair([7, 1]).score()), Err(Inexact::Fields));
        assert_eq!(
            adopted(ScoreKind::DOUBLE, long(1 << 60).score()),
            Ok((1_i64 << 60).to_string())
        );
        assert_eq!(adopted(ScoreKind::DOUBLE, long(i64::MAX).score()), Err(Inexact::Digits));
    }
}
