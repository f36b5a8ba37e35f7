//! Writes requests: for a transaction's queue, and for whoever replays our writes.

use super::{Limits, Scanned, Scanner};

pub fn encode_request(words: &[impl AsRef<[u8]>], into: &mut Vec<u8>) {
    let header = |into: &mut Vec<u8>, kind, len: usize| {
        into.push(kind);
        into.extend_from_slice(itoa::Buffer::new().format(len).as_bytes());
        into.extend_from_slice(b"\r\n");
    };
    header(into, b'*', words.len());
    for word in words.iter().map(AsRef::as_ref) {
        header(into, b'$', word.len());
        into.extend_from_slice(word);
        into.extend_from_slice(b"\r\n");
    }
}

/// Takes the first request off `encoded`, if a whole one with at least one word is there.
pub fn decode_request<'a>(encoded: &mut &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let mut words = Vec::new();
    let Ok(Scanned::Frame { len }) = Scanner::default().scan(encoded, &Limits::NONE, &mut words)
    else {
        return None;
    };
    *encoded = &encoded[len..];
    (!words.is_empty()).then_some(words)
}
