//! The 80-bit floats in which Redis adds for INCRBYFLOAT, and in which 0.1 + 0.2 prints as 0.3.

use std::{fmt, str};

use rustc_apfloat::ieee::X87DoubleExtended as Extended;
use rustc_apfloat::{Float, Round, Status};

/// Redis reads no longer number. Every number that is printed fits.
pub(super) const MAX_TEXT_LEN: usize = 5 * 1024 - 1;
const DECIMALS: usize = 17;
const SCALE: u128 = 10u128.pow(DECIMALS as u32);

/// Never NaN.
#[derive(Clone, Copy)]
pub struct LongDouble(Extended);

impl LongDouble {
    pub const ZERO: Self = Self(Extended::ZERO);

    /// NaN is refused, as is a number that overflows or underflows.
    pub fn parse(text: &[u8]) -> Option<Self> {
        if text.len() > MAX_TEXT_LEN {
            return None;
        }
        let mut text = str::from_utf8(text).ok()?.to_ascii_lowercase();
        match text.strip_prefix(['+', '-']).unwrap_or(&text) {
            "inf" | "infinity" if text.starts_with('-') => return Some(Self(-Extended::INFINITY)),
            "inf" | "infinity" => return Some(Self(Extended::INFINITY)),
            hex if hex.starts_with("0x") => {
                if !hex.contains('p') {
                    text += "p0";
                }
            }
            _ => _ = text.parse::<f64>().ok()?,
        }
        let parsed = Extended::from_str_r(&text, Round::NearestTiesToEven).ok()?;
        let vanished = parsed.value.is_zero() && parsed.status != Status::OK;
        let refused = vanished || parsed.status.contains(Status::OVERFLOW) || parsed.value.is_nan();
        (!refused).then_some(Self(parsed.value))
    }

    pub fn is_finite(self) -> bool {
        self.0.is_finite()
    }

    /// The sum, if it is finite.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self((self.0 + other.0).value)).filter(|sum| sum.is_finite())
    }
}

/// Rounds to 17 decimals and drops the zeros that trail. There is never an exponent.
impl fmt::Display for LongDouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let size = self.0.abs();
        if size.is_zero() {
            return out.write_str("0");
        }
        // The size is a whole significand, halved this many times.
        let halvings = Extended::PRECISION as i32 - 1 - size.ilogb();
        if halvings <= 0 {
            return write!(out, "{:MAX_TEXT_LEN$.MAX_TEXT_LEN$}", self.0);
        }
        let exact = size.scalbn(halvings).to_u128(128).value * SCALE;
        let halvings = halvings.min(127);
        let is_odd = exact >> halvings & 1;
        let rounded = (exact + (1 << (halvings - 1)) - 1 + is_odd) >> halvings;
        let sign = if self.0.is_negative() && rounded > 0 { "-" } else { "" };
        let text = format!("{sign}{}.{:0DECIMALS$}", rounded / SCALE, rounded % SCALE);
        out.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}
