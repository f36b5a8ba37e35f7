//! The spelling of integers, on which requests and packed members must agree.

use lexical_parse_integer::{FromLexicalWithOptions, Options, format};

/// Reads an integer in its one canonical spelling: no `+`, no leading zero, no `-0`.
#[inline(always)]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    match *text {
        [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => parse_digits(text),
        _ => None,
    }
}

#[inline(never)]
fn parse_digits(text: &[u8]) -> Option<i64> {
    const EIGHT_AT_A_TIME: Options = Options::builder().no_multi_digit(false).build_strict();
    i64::from_lexical_with_options::<{ format::STANDARD }>(text, &EIGHT_AT_A_TIME).ok()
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
