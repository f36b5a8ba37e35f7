//! The spelling of integers, on which requests and packed members must agree.

/// Reads an integer in its one canonical spelling: no `+`, no leading zero, no `-0`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    match text {
        b"0" => Some(0),
        [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => {
            atoi_simd::parse::<_, false, false>(text).ok()
        }
        _ => None,
    }
}
