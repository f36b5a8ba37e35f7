//! Writes the pieces of RESP, and whole requests: for a transaction's queue, and for whoever
//! replays our writes.

use lexical_write_integer::ToLexical;

use super::{Limits, Scanned, Scanner};
use crate::short;

/// Room for most items, which is made in one step and then cut to size.
const ROOM: usize = 64;
const CRLF: &[u8; 2] = b"\r\n";

/// Lets `write` fill the start of some new room. It returns how much it has used.
#[inline(always)]
fn put_short(into: &mut Vec<u8>, write: impl FnOnce(&mut [u8; ROOM]) -> usize) {
    let start = into.len();
    into.extend_from_slice(&[0; ROOM]);
    let used = write(into.last_chunk_mut().expect("the room was just made"));
    into.truncate(start + used);
}

/// Returns the header's own length. `len` is below 100.
#[inline(always)]
fn short_header(kind: u8, len: u8, room: &mut [u8; ROOM]) -> usize {
    if len < 10 {
        room[..4].copy_from_slice(&[kind, b'0' + len, b'\r', b'\n']);
        return 4;
    }
    room[..5].copy_from_slice(&[kind, b'0' + len / 10, b'0' + len % 10, b'\r', b'\n']);
    5
}

#[inline(always)]
fn end_line(room: &mut [u8; ROOM], at: usize) -> usize {
    room[at..at + 2].copy_from_slice(CRLF);
    at + 2
}

#[inline(always)]
pub fn put_header(into: &mut Vec<u8>, kind: u8, len: usize) {
    match len {
        ..100 => put_short(into, |room| short_header(kind, len as u8, room)),
        _ => put_integer(into, kind, len as i64),
    }
}

pub fn put_integer(into: &mut Vec<u8>, kind: u8, value: i64) {
    put_short(into, |room| {
        room[0] = kind;
        let len = value.to_lexical(&mut room[1..]).len();
        end_line(room, 1 + len)
    });
}

pub fn put_line(into: &mut Vec<u8>, kind: u8, text: &[u8]) {
    into.push(kind);
    into.extend_from_slice(text);
    into.extend_from_slice(CRLF);
}

/// The digits are written in their place, which is known once it is known whether there are ten.
#[inline(always)]
pub fn put_bulk_integer(into: &mut Vec<u8>, value: i64) {
    put_short(
        into,
        #[inline(always)]
        |room| {
            let len = match value {
                0..1_000_000_000 => (value as u32).to_lexical(&mut room[4..]).len(),
                -99_999_999..0 => value.to_lexical(&mut room[4..]).len(),
                _ => value.to_lexical(&mut room[5..]).len(),
            };
            let start = short_header(b'$', len as u8, room);
            end_line(room, start + len)
        },
    );
}

/// `write` fills the start of its room and returns the length. A copy from a buffer of its own would
/// have to wait for its small stores.
#[inline(always)]
pub fn put_bulk_with<const MAX: usize>(
    into: &mut Vec<u8>,
    write: impl FnOnce(&mut [u8; MAX]) -> usize,
) {
    const { assert!(MAX <= ROOM - "$99\r\n\r\n".len()) };
    put_short(
        into,
        #[inline(always)]
        |room| {
            let len = write(room[5..].first_chunk_mut().expect("it fits"));
            if len < 10 {
                room.copy_within(5..14, 4);
            }
            let start = short_header(b'$', len as u8, room);
            end_line(room, start + len)
        },
    );
}

/// One bulk string from two pieces.
#[inline(always)]
pub fn put_bulk(into: &mut Vec<u8>, head: &[u8], tail: &[u8]) {
    let len = head.len() + tail.len();
    if len > ROOM - "$99\r\n\r\n".len() {
        return put_long_bulk(into, head, tail);
    }
    put_short(
        into,
        #[inline(always)]
        |room| {
            let start = short_header(b'$', len as u8, room);
            short::copy(tail, short::copy(head, &mut room[start..]));
            end_line(room, start + len)
        },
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
