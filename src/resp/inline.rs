//! Splits a line into words, with the quoting that inline requests and config files share.

/// A quote was left open, or text follows a closing quote without a space.
#[derive(Debug, PartialEq, Eq)]
pub struct UnbalancedQuotes;

pub fn split_words(line: &[u8]) -> Result<Vec<Vec<u8>>, UnbalancedQuotes> {
    let mut words = Vec::new();
    let mut rest = line.trim_ascii_start();
    while !rest.is_empty() {
        let ends_bare_text = |byte: &u8| byte.is_ascii_whitespace() || b"\"'".contains(byte);
        let bare_len = rest.iter().position(ends_bare_text).unwrap_or(rest.len());
        let mut word = rest[..bare_len].to_vec();
        rest = &rest[bare_len..];
        if let [quote @ (b'"' | b'\''), quoted @ ..] = rest {
            rest = unquote(*quote, quoted, &mut word)?;
        }
        words.push(word);
        rest = rest.trim_ascii_start();
    }
    Ok(words)
}

/// Appends the text up to the closing `quote` to `word`, and returns what follows it.
fn unquote<'a>(
    quote: u8,
    mut rest: &'a [u8],
    word: &mut Vec<u8>,
) -> Result<&'a [u8], UnbalancedQuotes> {
    loop {
        let (byte, len) = match (quote, rest) {
            (_, []) => return Err(UnbalancedQuotes),
            (b'"', [b'\\', b'x', high, low, ..]) if let Some(byte) = hex_byte(*high, *low) => {
                (byte, 4)
            }
            (b'"', [b'\\', escaped, ..]) => (unescape(*escaped), 2),
            (b'\'', [b'\\', b'\'', ..]) => (b'\'', 2),
            (_, [byte, after @ ..]) if *byte == quote => {
                let ends_word = after.first().is_none_or(u8::is_ascii_whitespace);
                return ends_word.then_some(after).ok_or(UnbalancedQuotes);
            }
            (_, [byte, ..]) => (*byte, 1),
        };
        word.push(byte);
        rest = &rest[len..];
    }
}

fn hex_byte(high: u8, low: u8) -> Option<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}

fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 0x08,
        b'a' => 0x07,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_escapes() {
        let words = split_words(br#"  a "b c\n\x41\xZ" 'd\'\n' e"f g" """#).unwrap();
        assert_eq!(words, [&b"a"[..], b"b c\nAxZ", br"d'\n", b"ef g", b""]);
    }

    #[test]
    fn unbalanced_quotes() {
        for line in [r#""a"#, r#""a"b"#, "'a", r#""a\""#] {
            assert_eq!(split_words(line.as_bytes()), Err(UnbalancedQuotes), "{line}");
        }
    }
}
