//! Any bytes as text that shows them all, and back.

use std::fmt::Write;

/// A longer name is cut short, and then stands for nothing.
const MAX_SHOWN_BYTES: usize = 1024;

/// It would be invisible, or turn the text around it.
fn misleads(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// What is no printable text becomes `\xNN`, and a backslash is doubled.
pub fn text_of(bytes: &[u8]) -> String {
    let mut text = String::new();
    let escape = |text: &mut String, bytes: &[u8]| {
        bytes
            .iter()
            .for_each(|byte| write!(text, "\\x{byte:02x}").expect("a string takes any text"));
    };
    for chunk in bytes[..bytes.len().min(MAX_SHOWN_BYTES)].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\\' => text.push_str(r"\\"),
                _ if misleads(character) => {
                    escape(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes())
                }
                _ => text.push(character),
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text + if bytes.len() > MAX_SHOWN_BYTES { "…" } else { "" }
}

/// A backslash that starts no escape stands for itself.
pub fn bytes_of(text: &str) -> Vec<u8> {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    loop {
        let (byte, after) = match rest {
            [] => return bytes,
            [b'\\', b'x', high, low, after @ ..]
                if let Ok([byte]) = const_hex::decode_to_array([*high, *low]) =>
            {
                (byte, after)
            }
            [b'\\', byte @ b'\\', after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_read_back_from_their_text() {
        let (mut rng, alphabet) = (fastrand::Rng::with_seed(1), "\\x41\n密\u{202e}é".as_bytes());
        for _ in 0..20_000 {
            let bytes: Vec<u8> = (0..8).map(|_| *rng.choice(alphabet).unwrap()).collect();
            assert_eq!(bytes_of(&text_of(&bytes)), bytes);
        }
        assert_eq!(text_of("Zoë\n\u{202e}".as_bytes()), r"Zoë\x0a\xe2\x80\xae");
    }
}
