//! Commands and replies as one line of text, from which their exact bytes can be read.

use zsetd::internal::split_words;

pub fn encode(command: &str) -> Vec<u8> {
    encode_words(&split_words(command.as_bytes()).unwrap())
}

pub fn encode_words(words: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", words.len()).into_bytes();
    for word in words.iter().map(AsRef::as_ref) {
        bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
    bytes
}

/// Strings are quoted, arrays are bracketed, and every other reply keeps its RESP type mark.
pub fn render(mut bytes: &[u8]) -> String {
    let mut replies = Vec::new();
    while !bytes.is_empty() {
        replies.push(render_next(&mut bytes));
    }
    replies.join(" ")
}

fn render_next(bytes: &mut &[u8]) -> String {
    let end = bytes.windows(2).position(|pair| pair == b"\r\n").unwrap();
    let line = String::from_utf8_lossy(&bytes.split_off(..end + 2).unwrap()[..end]).into_owned();
    let (kind, len) = line.split_at(1);
    let mark = kind.trim_matches(['$', '*']);
    match (kind, len.parse::<usize>()) {
        ("$" | "=", Ok(len)) => {
            let text = bytes.split_off(..len + 2).unwrap().strip_suffix(b"\r\n").unwrap();
            format!("{mark}\"{}\"", text.escape_ascii())
        }
        ("*" | "~" | ">" | "%", Ok(len)) => {
            let items = if kind == "%" { 2 * len } else { len };
            let items: Vec<_> = (0..items).map(|_| render_next(bytes)).collect();
            format!("{mark}[{}]", items.join(" "))
        }
        _ => line,
    }
}

/// The quoted strings of a rendered reply that has no quotes inside them.
pub fn strings(rendered: &str) -> Vec<String> {
    rendered.split('"').skip(1).step_by(2).map(str::to_owned).collect()
}
