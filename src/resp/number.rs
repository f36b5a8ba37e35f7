//! Numbers as Redis reads and prints them.

mod floor;
mod long_double;

use std::str;

pub use floor::Floor;
use lexical_write_integer::ToLexical;
pub use long_double::LongDouble;

pub use crate::integer::parse_integer;
use crate::short;

/// Whole scores up to this size print as plain integers.
const PLAIN_INTEGER_LIMIT: f64 = (1u64 << 62) as f64;

/// Reads a score. NaN is refused, as is a number that overflows or underflows a double.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    parse_integer(text).map(|integer| integer as f64).or_else(|| parse_fraction(text))
}

#[inline(never)]
fn parse_fraction(text: &[u8]) -> Option<f64> {
    let value = parse_saturating(text)?;
    let overflowed = value.is_infinite() && text.iter().any(u8::is_ascii_digit);
    let mut mantissa = text.iter().take_while(|byte| !b"eEpP".contains(byte));
    let underflowed = value == 0.0 && mantissa.any(|byte| matches!(byte, b'1'..=b'9'));
    (!overflowed && !underflowed).then_some(value)
}

/// Reads one end of a score range. Unlike a score, it may be blank, indented or out of range.
#[inline]
pub fn parse_bound(text: &[u8]) -> Option<f64> {
    match parse_integer(text) {
        Some(integer) => Some(integer as f64),
        None if text.is_empty() => Some(0.0),
        None if text == b"-inf" => Some(f64::NEG_INFINITY),
        None if text == b"+inf" => Some(f64::INFINITY),
        None => parse_saturating(text.trim_ascii_start()),
    }
}

/// Whether every Redis and Valkey reads this score or bound as we do. They differ on hexadecimal
/// digits, blanks, long words for infinity, and numbers at the limits of a double.
#[inline]
pub fn is_portable(text: &[u8]) -> bool {
    let is_decimal = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'-');
    let is_short_decimal = (1..=32).contains(&text.len()) && text.iter().all(is_decimal);
    is_short_decimal || matches!(text, b"inf" | b"+inf" | b"-inf")
}

fn parse_saturating(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    let value = text.parse::<f64>().ok().or_else(|| {
        let exponent = if text.contains(['p', 'P']) { "" } else { "p0" };
        hexf_parse::parse_hexf64(&format!("{text}{exponent}"), false).ok()
    })?;
    (!value.is_nan()).then_some(value)
}

/// The nearest integer, also as a double, if it lies from 0 to below 2^52. From there on a double's
/// lowest bit is a unit, so one addition does the work of two casts and their checks.
#[inline(always)]
fn rounded(value: f64) -> Option<(u64, f64)> {
    const UNITS: f64 = (1u64 << 52) as f64;
    let sum = value + UNITS;
    let integer = sum.to_bits().wrapping_sub(UNITS.to_bits());
    (integer < 1 << 52).then_some((integer, sum - UNITS))
}

/// The integer that `value` prints as, if it prints as one.
#[inline(always)]
pub fn as_plain_integer(value: f64) -> Option<i64> {
    let (integer, double) = match rounded(value) {
        Some((integer, double)) => (integer as i64, double),
        None if value.abs() <= PLAIN_INTEGER_LIMIT => (value as i64, value as i64 as f64),
        None => return None,
    };
    (double.to_bits() == value.to_bits()).then_some(integer)
}

/// Puts the bytes of a [`DoubleText`] at the start of `room`, and returns their number.
#[inline(always)]
pub fn write_double(value: f64, room: &mut [u8; 32]) -> usize {
    write_short_decimal(value, room).unwrap_or_else(|| {
        let text = DoubleText::of_any(value);
        *room = text.bytes;
        text.len
    })
}

/// For a fraction above 1 with a few decimals. No shorter text has the same double, since this has
/// at most 15 digits. Finding that out takes three times as long.
#[inline(always)]
fn write_short_decimal(value: f64, room: &mut [u8; 32]) -> Option<usize> {
    #[inline(always)]
    fn split<const SCALE: u64>(value: f64) -> Option<(u64, u64)> {
        let (scaled, double) = rounded(value * SCALE as f64)?;
        // A leading 1 keeps the fraction's zeros, and the point takes its place.
        (scaled < 10u64.pow(15) && double / SCALE as f64 == value)
            .then_some((scaled / SCALE, SCALE + scaled % SCALE))
    }
    if value < 1.0 || rounded(value)?.1 == value {
        return None;
    }
    let (whole, fraction) = split::<1_000>(value).or_else(|| split::<1_000_000>(value))?;
    let point = whole.to_lexical(room).len();
    let len = point + (fraction as u32).to_lexical(&mut room[point..]).len();
    room[point] = b'.';
    room[..len].iter().rposition(|&digit| digit != b'0').map(|last| last + 1)
}

/// The shortest text that reads back as the same double, laid out as Redis does.
pub struct DoubleText {
    bytes: [u8; 32],
    len: usize,
}

impl DoubleText {
    pub fn new(value: f64) -> Self {
        let mut bytes = [0; 32];
        let len = write_double(value, &mut bytes);
        Self { bytes, len }
    }

    #[inline(never)]
    fn of_any(value: f64) -> Self {
        let mut text = Self { bytes: [0; 32], len: 0 };
        if let Some(integer) = as_plain_integer(value) {
            text.push(itoa::Buffer::new().format(integer).as_bytes());
            return text;
        }
        if value.is_sign_negative() {
            text.push(b"-");
        }
        match value.abs() {
            0.0 => text.push(b"0"),
            f64::INFINITY => text.push(b"inf"),
            nan if nan.is_nan() => text.push(b"nan"),
            size => {
                let mut buffer = ryu::Buffer::new();
                let shortest = buffer.format_finite(size);
                // In these cases the two layouts agree.
                let decimals = || shortest.bytes().rev().take_while(u8::is_ascii_digit).count();
                if (0.001..1e4).contains(&size) || ((1e4..1e15).contains(&size) && decimals() < 7) {
                    text.push(shortest.as_bytes());
                } else {
                    text.push_in_redis_layout(shortest);
                }
            }
        }
        text
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    fn push(&mut self, bytes: &[u8]) {
        short::copy(bytes, &mut self.bytes[self.len..]);
        self.len += bytes.len();
    }

    /// Redis picks plain or scientific notation by the number of zeros and decimals needed.
    fn push_in_redis_layout(&mut self, shortest: &str) {
        const ZEROS: &[u8] = b"0000000";
        let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut joined = [0; 32];
        short::copy(fraction.as_bytes(), short::copy(whole.as_bytes(), &mut joined));
        let padded = &joined[..whole.len() + fraction.len()];
        let is_significant = |&digit: &u8| digit != b'0';
        let significant = &padded[padded.iter().position(is_significant).unwrap_or(0)..];
        let digits = &significant[..=significant.iter().rposition(is_significant).unwrap_or(0)];
        // The value is 0.digits times ten to the power of `point`.
        let point = exponent.parse::<isize>().unwrap_or(0) + significant.len() as isize
            - fraction.len() as isize;
        let decimals = digits.len() as isize - point;

        if (-7..=0).contains(&decimals) {
            self.push(digits);
            self.push(&ZEROS[..decimals.unsigned_abs()]);
        } else if decimals > 0 && (decimals < 7 || (point - 1).abs() < 4) {
            let (whole, fraction) = digits.split_at(point.max(0).unsigned_abs());
            self.push(if whole.is_empty() { b"0" } else { whole });
            self.push(b".");
            self.push(&ZEROS[..point.min(0).unsigned_abs()]);
            self.push(fraction);
        } else {
            self.push(&digits[..1]);
            if digits.len() > 1 {
                self.push(b".");
                self.push(&digits[1..]);
            }
            self.push(if point > 0 { b"e+" } else { b"e" });
            self.push(itoa::Buffer::new().format(point - 1).as_bytes());
        }
    }
}

#[cfg(test)]
mod tests;
