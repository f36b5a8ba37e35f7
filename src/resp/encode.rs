//! Writes the pieces of RESP, and whole requests: for a transaction's queue, and for whoever
//! replays our writes.

use super::room::{self, Room};
use super::{Limits, Scanned, Scanner};

const CRLF: &[u8; 2] = b"\r\n";

/// Lets `write` fill the start of some new room, which is made in one step and then cut to size.
#[inline(always)]
pub fn put_short(into: &mut Vec<u8>, write: impl FnOnce(&mut Room) -> usize) {
    let start = into.len();
    into.extend_from_slice(&[0; size_of::<Room>()]);
    let used = write(into.last_chunk_mut().expect("the room was just made"));
    into.truncate(start + used);
}

#[inline(always)]
pub fn put_header(into: &mut Vec<u8>, kind: u8, len: usize) {
    put_short(
        into,
        #[inline(always)]
        |room| room::header(room, kind, len),
    );
}

pub fn put_line(into: &mut Vec<u8>, kind: u8, text: &[u8]) {
    into.push(kind);
    into.extend_from_slice(text);
    into.extend_from_slice(CRLF);
}

/// One bulk string from two pieces.
#[inline(always)]
pub fn put_bulk(into: &mut Vec<u8>, head: &[u8], tail: &[u8]) {
    if head.len() + tail.len() > room::MAX_BULK {
        return put_long_bulk(into, head, tail);
    }
    put_short(
        into,
        #[inline(always)]
        |room| room::bulk(room, head, tail),
    );
}

#[inline(never)]
fn put_long_bulk(into: &mut Vec<u8>, head: &[u8], tail: &[u8]) {
    put_header(into, b'$', head.len() + tail.len());
    into.reserve(head.len() + tail.len() + 2);
    [head, tail, CRLF].iter().for_each(|piece| into.extend_from_slice(piece));
}

pub fn encode_request(words: &[impl AsRef<[u8]>], into: &mut Vec<u8>) {
    put_header(into, b'*', words.len());
    words.iter().for_each(|word| put_bulk(into, &[], word.as_ref()));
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
