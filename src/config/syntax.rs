//! The lines and words of a config file.

use super::Cause;
use crate::resp::inline::split_words;

pub const INCLUDE: &str = "include";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Its three parts together are the line's bytes. A comment may be in any encoding.
pub struct Line<'a> {
    pub indent: &'a [u8],
    pub text: &'a [u8],
    /// LF, CRLF or CR, or nothing at the end of the file.
    pub ending: &'a [u8],
}

pub fn lines(mut rest: &[u8]) -> impl Iterator<Item = Line<'_>> {
    std::iter::from_fn(move || {
        let len = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let whole = rest.split_off(..len)?;
        let ending_len = if rest.starts_with(b"\r\n") { 2 } else { rest.len().min(1) };
        let ending = rest.split_off(..ending_len)?;
        let text = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole).trim_ascii_start();
        let indent = &whole[..len - text.len()];
        (len + ending_len > 0).then_some(Line { indent, text, ending })
    })
}

impl Line<'_> {
    /// The setting's name, then its value. A comment has no words.
    pub fn words(&self) -> Result<Vec<String>, Cause> {
        if self.text.contains(&0) {
            Err(Cause::NotText)
        } else if self.text.starts_with(b"#") {
            Ok(Vec::new())
        } else {
            split(self.text)
        }
    }
}

pub fn split(text: &[u8]) -> Result<Vec<String>, Cause> {
    let words = split_words(text).map_err(|_| Cause::UnbalancedQuotes)?;
    words.into_iter().map(|word| String::from_utf8(word).map_err(|_| Cause::NotText)).collect()
}

/// The reverse of `split`.
pub fn join(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Like `join`, but `""` for no words, since a line needs a value.
pub fn spell(words: &[String]) -> String {
    if words.is_empty() { quote("") } else { join(words) }
}

fn quote(word: &str) -> String {
    let is_plain = |c: char| !c.is_whitespace() && !c.is_control() && !"\"'\\#".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", c as u8),
        _ => c.to_string(),
    };
    format!("\"{}\"", word.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_words_read_back_the_same() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "ax4 \t\r\n\0\x7f\"'\\#é密\u{a0}\u{feff}".chars().collect();
        for _ in 0..2_000 {
            let mut word = |len| (0..len).filter_map(|_| random.choice(&alphabet)).collect();
            let words: Vec<String> = vec!["name".to_owned(), word(0), word(1), word(6)];
            let text = join(&words);
            let read: Vec<_> = lines(text.as_bytes()).map(|line| line.words().unwrap()).collect();
            assert_eq!(read, [words], "{text}");
        }
    }
}
