//! Writes replies. This is the only code that knows how RESP2 and RESP3 differ.

mod deferred;
mod sheet;

use std::collections::VecDeque;
use std::fmt::Display;

use deferred::Deferred;
pub use sheet::Sheet;

use super::encode::{put_bulk, put_header, put_line, put_short};
use super::number::{as_plain_integer, write_double};
use super::room::{self, Room};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    #[default]
    Resp2 = 2,
    Resp3 = 3,
}

impl Protocol {
    #[inline(always)]
    fn double(self, room: &mut Room, value: f64) -> usize {
        match as_plain_integer(value) {
            Some(integer) => self.whole_double(room, integer),
            None => self.fraction(room, value),
        }
    }

    #[inline(always)]
    fn whole_double(self, room: &mut Room, value: i64) -> usize {
        match self {
            Self::Resp2 => room::bulk_integer(room, value),
            Self::Resp3 => room::integer(room, b',', value),
        }
    }

    #[inline(never)]
    fn fraction(self, room: &mut Room, value: f64) -> usize {
        if self == Self::Resp2 {
            return room::bulk_with(room, |text| write_double(value, text));
        }
        room[0] = b',';
        let len = write_double(value, room[1..].first_chunk_mut().expect("it fits"));
        room::end_line(room, 1 + len)
    }
}

/// Reply bytes on their way to one client. An aggregate is its header followed by its items.
#[derive(Default)]
pub struct Reply {
    /// What follows all that is deferred.
    bytes: Vec<u8>,
    deferred: VecDeque<Deferred>,
    deferred_len: usize,
    lent_bytes: usize,
    pub protocol: Protocol,
}

impl Reply {
    pub fn speaking(protocol: Protocol) -> Self {
        Self { protocol, ..Self::default() }
    }

    /// Writes into the room that an empty `buffer` has.
    pub fn in_buffer(buffer: Vec<u8>, protocol: Protocol) -> Self {
        Self { bytes: buffer, ..Self::speaking(protocol) }
    }

    /// The bytes that it holds, not those that it has yet to produce.
    #[inline]
    pub fn len(&self) -> usize {
        self.deferred_len + self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes);
    }

    /// Lets `write` add items that need no more than this much room.
    #[inline(always)]
    pub fn with_sheet(&mut self, bytes: usize, write: impl FnOnce(&mut Sheet)) {
        let start = self.bytes.len();
        self.bytes.resize(start + bytes + size_of::<Room>(), 0);
        let mut sheet = Sheet { rest: &mut self.bytes[start..], protocol: self.protocol };
        write(&mut sheet);
        let unused = sheet.rest.len();
        self.bytes.truncate(self.bytes.len() - unused);
    }

    /// Bytes that are already RESP.
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// A message that no command asked for.
    pub fn push(&mut self, len: usize) {
        self.header(self.either(b'*', b'>'), len);
    }

    pub fn ok(&mut self) {
        self.bytes.extend_from_slice(b"+OK\r\n");
    }

    pub fn status(&mut self, text: &str) {
        self.line(b'+', text.as_bytes());
    }

    /// Line breaks in `error` become spaces, since it may quote a client's own bytes.
    pub fn error(&mut self, error: &impl Display) {
        self.line(b'-', error.to_string().replace(['\r', '\n'], " ").as_bytes());
    }

    #[inline]
    pub fn integer(&mut self, value: i64) {
        put_short(&mut self.bytes, |room| room::integer(room, b':', value));
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.header(b':', count);
    }

    #[inline]
    pub fn bulk(&mut self, bytes: impl AsRef<[u8]>) {
        put_bulk(&mut self.bytes, &[], bytes.as_ref());
    }

    /// One bulk string from two pieces.
    #[inline(always)]
    pub fn bulk_joined(&mut self, head: &[u8], tail: &[u8]) {
        put_bulk(&mut self.bytes, head, tail);
    }

    #[inline(always)]
    pub fn bulk_integer(&mut self, value: i64) {
        put_short(
            &mut self.bytes,
            #[inline(always)]
            |room| room::bulk_integer(room, value),
        );
    }

    /// A short string that `write` puts in its place. It returns the length.
    #[inline(always)]
    pub fn bulk_with<const MAX: usize>(&mut self, write: impl FnOnce(&mut [u8; MAX]) -> usize) {
        put_short(
            &mut self.bytes,
            #[inline(always)]
            |room| room::bulk_with(room, write),
        );
    }

    /// A double as a string in both protocols.
    #[inline(always)]
    pub fn bulk_double(&mut self, value: f64) {
        self.bulk_with(|room| write_double(value, room));
    }

    #[inline(always)]
    pub fn double(&mut self, value: f64) {
        put_short(
            &mut self.bytes,
            #[inline(always)]
            |room| self.protocol.double(room, value),
        );
    }

    /// Typed as a double, but with every digit.
    pub fn whole_double(&mut self, value: i64) {
        put_short(&mut self.bytes, |room| self.protocol.whole_double(room, value));
    }

    /// Text for people to read, such as INFO's.
    pub fn text(&mut self, text: &str) {
        self.verbatim(*b"txt", text.as_bytes());
    }

    pub fn verbatim(&mut self, format: [u8; 3], text: &[u8]) {
        match self.protocol {
            Protocol::Resp2 => self.bulk(text),
            Protocol::Resp3 => {
                self.header(b'=', "txt:".len() + text.len());
                self.bytes.extend_from_slice(&format);
                self.line(b':', text);
            }
        }
    }

    pub fn boolean(&mut self, value: bool) {
        match self.protocol {
            Protocol::Resp2 => self.integer(value.into()),
            Protocol::Resp3 => self.line(b'#', if value { b"t" } else { b"f" }),
        }
    }

    pub fn big_number(&mut self, digits: &[u8]) {
        match self.protocol {
            Protocol::Resp2 => self.bulk(on_one_line(digits)),
            Protocol::Resp3 => self.line(b'(', &on_one_line(digits)),
        }
    }

    /// A status that a script chose, so it may hold any bytes.
    pub fn status_bytes(&mut self, text: &[u8]) {
        self.line(b'+', &on_one_line(text));
    }

    /// An error that a script chose, so it may hold any bytes.
    pub fn error_bytes(&mut self, text: &[u8]) {
        self.line(b'-', &on_one_line(text));
    }

    /// An absent string or number.
    pub fn null(&mut self) {
        let null = self.either(&b"$-1\r\n"[..], b"_\r\n");
        self.bytes.extend_from_slice(null);
    }

    /// An absent aggregate.
    pub fn null_array(&mut self) {
        let null = self.either(&b"*-1\r\n"[..], b"_\r\n");
        self.bytes.extend_from_slice(null);
    }

    /// Writes `value` with `write`, or a null.
    #[inline]
    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        match value {
            Some(value) => write(self, value),
            None => self.null(),
        }
    }

    #[inline]
    pub fn array(&mut self, len: usize) {
        self.header(b'*', len);
    }

    pub fn set(&mut self, len: usize) {
        self.header(self.either(b'*', b'~'), len);
    }

    pub fn map(&mut self, pairs: usize) {
        self.header(self.either(b'*', b'%'), self.either(2 * pairs, pairs));
    }

    /// Writes a map's key. Its value comes next.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.bulk(name);
        self
    }

    /// A list of pairs, flat in RESP2 and nested in RESP3. Start each one with [`Self::pair`].
    #[inline]
    pub fn pairs(&mut self, pairs: usize) {
        self.array(self.either(2 * pairs, pairs));
    }

    #[inline]
    pub fn pair(&mut self) {
        if self.protocol == Protocol::Resp3 {
            self.bytes.extend_from_slice(b"*2\r\n");
        }
    }

    #[inline]
    fn either<T>(&self, resp2: T, resp3: T) -> T {
        match self.protocol {
            Protocol::Resp2 => resp2,
            Protocol::Resp3 => resp3,
        }
    }

    #[inline]
    fn header(&mut self, kind: u8, len: usize) {
        put_header(&mut self.bytes, kind, len);
    }

    #[inline]
    fn line(&mut self, kind: u8, text: &[u8]) {
        put_line(&mut self.bytes, kind, text);
    }
}

fn on_one_line(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if matches!(byte, b'\r' | b'\n') { b' ' } else { byte }).collect()
}

#[cfg(test)]
mod tests {
    use redis_protocol::resp2::decode::decode;
    use redis_protocol::resp2::types::OwnedFrame;

    use super::*;

    #[test]
    fn another_decoder_reads_strings_and_integers_of_every_size() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut reply, mut expected) = (Reply::default(), Vec::new());
        reply.array(3 * 200);
        for len in 0..200 {
            let bytes: Vec<u8> = (0..len).map(|_| rng.u8(..)).collect();
            let integer = rng.i64(..) >> rng.u32(..64);
            let (head, tail) = bytes.split_at(rng.usize(..=len));
            reply.bulk_joined(head, tail);
            reply.integer(integer);
            reply.bulk_integer(integer);
            expected.extend([
                OwnedFrame::BulkString(bytes),
                OwnedFrame::Integer(integer),
                OwnedFrame::BulkString(integer.to_string().into()),
            ]);
        }
        let bytes = reply.take();
        assert_eq!(decode(&bytes).unwrap(), Some((OwnedFrame::Array(expected), bytes.len())));
    }

    #[test]
    fn a_sheet_holds_what_single_items_would_be() {
        let mut rng = fastrand::Rng::with_seed(4);
        for protocol in [Protocol::Resp2, Protocol::Resp3] {
            let (mut single, mut sheets) = (Reply::speaking(protocol), Reply::speaking(protocol));
            for len in 0..300 {
                let (text, double) = (vec![b'x'; len], f64::from_bits(rng.u64(..)));
                let (head, tail) = text.split_at(rng.usize(..=len));
                for _ in 0..100 {
                    single.pair();
                    single.bulk_joined(head, tail);
                    single.double(double);
                }
                sheets.with_sheet(100 * (len + Sheet::PER_STRING + Sheet::PER_DOUBLE), |sheet| {
                    for _ in 0..100 {
                        sheet.pair();
                        sheet.bulk_joined(head, tail);
                        sheet.double(double);
                    }
                });
            }
            assert!(single.take() == sheets.take());
        }
    }

    #[test]
    fn an_error_stays_on_one_line() {
        let mut reply = Reply::default();
        reply.error(&"ERR a\r\n+OK");
        assert_eq!(reply.take(), b"-ERR a  +OK\r\n");
    }
}
