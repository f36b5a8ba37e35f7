//! Numbers as they are written, for exact scores, which no double may round on the way.

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round, Status};

use super::long_double::MAX_TEXT_LEN;
use super::parse_integer;

/// Well beyond 64 bits. Any larger number is as good as infinite.
const FAR: f64 = 1e20;
/// No two numbers of this many digits have the same double.
const SAFE_DIGITS: usize = 15;

/// The greatest integer that a number is not below.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Floor {
    pub value: i128,
    /// Whether it is the number itself.
    pub is_whole: bool,
}

impl Floor {
    /// `double` is what the text reads as. `None` if it is too long to make out.
    pub fn of(text: &[u8], double: f64) -> Option<Self> {
        if let Some(integer) = parse_integer(text) {
            return Some(Self { value: integer.into(), is_whole: true });
        }
        let floor = double.clamp(-FAR, FAR).floor();
        let mantissa = text.iter().take_while(|byte| !b"eE".contains(byte));
        let digits =
            mantissa.filter(|byte| byte.is_ascii_digit()).skip_while(|&&it| it == b'0').count();
        let is_short =
            digits == 0 || (digits <= SAFE_DIGITS && (1.0..1e15).contains(&double.abs()));
        // Only an exact hexadecimal number reads as a double at all.
        if floor != double || is_short || text.iter().any(|byte| b"xX".contains(byte)) {
            return Some(Self {
                value: floor as i128,
                is_whole: floor == double || floor.abs() == FAR,
            });
        }
        let text =
            str::from_utf8(text.trim_ascii_start()).ok().filter(|it| it.len() <= MAX_TEXT_LEN)?;
        let (below, mut is_whole) = (Quad::from_str_r(text, Round::TowardNegative).ok()?, false);
        let value = below.value.to_i128_r(128, Round::TowardNegative, &mut is_whole).value;
        Some(Self { value, is_whole: is_whole && below.status == Status::OK })
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse_bound;
    use super::*;

    #[test]
    fn no_digit_is_lost() {
        for (text, value, is_whole) in [
            ("9007199254740993", 9_007_199_254_740_993, true),
            ("9007199254740993.000", 9_007_199_254_740_993, true),
            ("9.007199254740993E15", 9_007_199_254_740_993, true),
            ("9007199254740993.5", 9_007_199_254_740_993, false),
            ("-9007199254740993.5", -9_007_199_254_740_994, false),
            ("+09223372036854775808", 1 << 63, true),
            ("1.23456789012345e18", 1_234_567_890_123_450_000, true),
            ("5.00000000000000000000000000000000000000000000001", 5, false),
            ("4.99999999999999999999999999999999999999999999999", 4, false),
            ("1.0E10", 10_000_000_000, true),
            ("-0.0", 0, true),
            ("", 0, true),
            (" 5.", 5, true),
            ("-2.5", -3, false),
            ("1e-400", 0, false),
            ("-1e-99999999999", -1, false),
            ("0x10", 16, true),
            ("-inf", -FAR as i128, true),
            ("1e999", FAR as i128, true),
        ] {
            let floor = Floor::of(text.as_bytes(), parse_bound(text.as_bytes()).unwrap());
            assert_eq!(floor, Some(Floor { value, is_whole }), "{text}");
        }
    }
}
