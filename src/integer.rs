//! The spelling of integers, on which requests and packed members must agree.

/// Reads an integer in its one canonical spelling: no `+`, no leading zero, no `-0`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    match text {
        b"0" => Some(0),
        [b'1'..=b'9', ..] => magnitude(text)?.try_into().ok(),
        [b'-', b'1'..=b'9', ..] => 0_i64.checked_sub_unsigned(magnitude(&text[1..])?),
        _ => None,
    }
}

/// The library's signed parser overflows on `i64::MIN` followed by a stray byte.
#[inline]
fn magnitude(digits: &[u8]) -> Option<u64> {
    atoi_simd::parse::<_, false, false>(digits).ok()
}

#[cfg(test)]
mod tests {
    use super::parse_integer;

    #[test]
    fn only_the_canonical_spelling_of_an_i64_is_read() {
        let edges = (0..70).map(|bits| 1_i128 << bits).chain((0..22).map(|n| 10_i128.pow(n)));
        for number in edges.flat_map(|edge| [edge - 1, edge, edge + 1]).flat_map(|n| [n, -n]) {
            assert_eq!(parse_integer(number.to_string().as_bytes()), number.try_into().ok());
            for text in [format!("{number}x"), format!("{number}.0"), format!("0{number}")] {
                assert_eq!(parse_integer(text.as_bytes()), None, "{text}");
            }
        }
    }
}
