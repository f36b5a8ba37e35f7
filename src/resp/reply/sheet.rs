//! Many items in a row, written into room that is made once for all of them.

use std::mem;

use super::Protocol;
use crate::resp::room::{self, Room};
use crate::short;

/// The methods write what those of a [`super::Reply`] do.
pub struct Sheet<'r> {
    pub(super) rest: &'r mut [u8],
    pub(super) protocol: Protocol,
}

impl Sheet<'_> {
    /// The room that a string needs besides its bytes.
    pub const PER_STRING: usize = "$4294967295\r\n\r\n".len();
    /// The room for a double, and for the start of its pair.
    pub const PER_DOUBLE: usize = "*2\r\n$32\r\n\r\n".len() + 32;

    #[inline(always)]
    fn put(&mut self, write: impl FnOnce(&mut Room) -> usize) {
        let rest = mem::take(&mut self.rest);
        let used = write(rest.first_chunk_mut().expect("the sheet is large enough"));
        self.rest = &mut rest[used..];
    }

    #[inline(always)]
    pub fn pair(&mut self) {
        if self.protocol == Protocol::Resp3 {
            self.put(|room| room::header(room, b'*', 2));
        }
    }

    #[inline(always)]
    pub fn bulk_joined(&mut self, head: &[u8], tail: &[u8]) {
        let len = head.len() + tail.len();
        if len <= room::MAX_BULK {
            return self.put(
                #[inline(always)]
                |room| room::bulk(room, head, tail),
            );
        }
        self.put(|room| room::header(room, b'$', len));
        self.rest = short::copy(tail, short::copy(head, mem::take(&mut self.rest)));
        self.put(|room| room::end_line(room, 0));
    }

    #[inline(always)]
    pub fn bulk_integer(&mut self, value: i64) {
        self.put(
            #[inline(always)]
            |room| room::bulk_integer(room, value),
        );
    }

    #[inline(always)]
    pub fn bulk_with<const MAX: usize>(&mut self, write: impl FnOnce(&mut [u8; MAX]) -> usize) {
        self.put(
            #[inline(always)]
            |room| room::bulk_with(room, write),
        );
    }

    #[inline(always)]
    pub fn double(&mut self, value: f64) {
        let protocol = self.protocol;
        self.put(
            #[inline(always)]
            |room| protocol.double(room, value),
        );
    }

    #[inline(always)]
    pub fn whole_double(&mut self, value: i64) {
        let protocol = self.protocol;
        self.put(|room| protocol.whole_double(room, value));
    }
}
