//! Writes one short piece of RESP at the start of a fixed room. Each function returns its length.

use lexical_write_integer::ToLexical;

use crate::short;

pub type Room = [u8; 64];

/// The longest string that fits.
pub const MAX_BULK: usize = size_of::<Room>() - "$99\r\n\r\n".len();

/// `len` is below 100. It writes no further than it says.
#[inline(always)]
fn short_header(room: &mut Room, kind: u8, len: usize) -> usize {
    // Whole words, or the compiler stores each byte alone.
    let digits = |high: usize, low: usize| u32::from(kind) | (high << 8 | low << 16) as u32;
    if len < 10 {
        let word = u32::from_le_bytes(*b"\x000\r\n") | digits(len, 0);
        room[..4].copy_from_slice(&word.to_le_bytes());
        return 4;
    }
    let word = u32::from_le_bytes(*b"\x0000\r") | digits(len / 10, len % 10);
    room[..4].copy_from_slice(&word.to_le_bytes());
    room[4] = b'\n';
    5
}

#[inline(always)]
pub fn end_line(room: &mut Room, at: usize) -> usize {
    room[at..at + 2].copy_from_slice(b"\r\n");
    at + 2
}

#[inline(always)]
pub fn header(room: &mut Room, kind: u8, len: usize) -> usize {
    if len < 100 { short_header(room, kind, len) } else { integer(room, kind, len as i64) }
}

pub fn integer(room: &mut Room, kind: u8, value: i64) -> usize {
    room[0] = kind;
    let len = value.to_lexical(&mut room[1..]).len();
    end_line(room, 1 + len)
}

/// The digits are written in their place, which is known once it is known whether there are ten.
#[inline(always)]
pub fn bulk_integer(room: &mut Room, value: i64) -> usize {
    let len = match value {
        0..1_000_000_000 => (value as u32).to_lexical(&mut room[4..]).len(),
        -99_999_999..0 => value.to_lexical(&mut room[4..]).len(),
        _ => value.to_lexical(&mut room[5..]).len(),
    };
    let start = short_header(room, b'$', len);
    end_line(room, start + len)
}

/// `write` fills the start of its own room and returns the length. A copy from a buffer of its own
/// would have to wait for its small stores.
#[inline(always)]
pub fn bulk_with<const MAX: usize>(
    room: &mut Room,
    write: impl FnOnce(&mut [u8; MAX]) -> usize,
) -> usize {
    const { assert!(MAX <= MAX_BULK) };
    let len = write(room[5..].first_chunk_mut().expect("it fits"));
    if len < 10 {
        room.copy_within(5..14, 4);
    }
    let start = short_header(room, b'$', len);
    end_line(room, start + len)
}

/// One bulk string from two pieces, of up to [`MAX_BULK`] bytes in all.
#[inline(always)]
pub fn bulk(room: &mut Room, head: &[u8], tail: &[u8]) -> usize {
    let len = head.len() + tail.len();
    let start = short_header(room, b'$', len);
    short::copy(tail, short::copy(head, &mut room[start..]));
    end_line(room, start + len)
}
