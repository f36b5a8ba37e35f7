//! What strings and hashes share: writing stored strings of any size into replies.

use std::ops::Range;

use crate::collections::ByteString;
use crate::resp::Reply;

/// The absent string is a null.
#[inline]
pub fn write_string(reply: &mut Reply, string: &ByteString) {
    match string.present() {
        Some(bytes) if !reply.has_room_for(bytes.len()) => {
            write_substring(reply, string, 0..bytes.len())
        }
        bytes => reply.optional(bytes, Reply::bulk),
    }
}

pub fn write_substring(reply: &mut Reply, string: &ByteString, range: Range<usize>) {
    reply.stream_bulk(b"", string, ByteString::heap_bytes, move |string| &string[range.clone()]);
}

/// Writes the items of a list while they fit, and defers the rest.
pub struct StringList<'r> {
    reply: &'r mut Reply,
    until: usize,
    rest: Vec<ByteString>,
}

impl<'r> StringList<'r> {
    #[inline]
    pub fn new(reply: &'r mut Reply) -> Self {
        Self { until: reply.direct_limit(), reply, rest: Vec::new() }
    }

    /// `share` gives the same bytes in a form that can be kept.
    #[inline]
    pub fn push(&mut self, bytes: Option<&[u8]>, share: impl FnOnce() -> ByteString) {
        if self.rest.is_empty() && self.reply.len() + bytes.map_or(0, <[u8]>::len) <= self.until {
            self.reply.optional(bytes, Reply::bulk);
        } else {
            self.rest.push(share());
        }
    }

    #[inline]
    pub fn finish(self) {
        if !self.rest.is_empty() {
            defer_strings(self.reply, self.rest);
        }
    }
}

#[cold]
fn defer_strings(reply: &mut Reply, strings: Vec<ByteString>) {
    let (size, listed) = (strings.iter().map(ByteString::heap_bytes).sum(), size_of_val(&*strings));
    let mut strings = strings.into_iter();
    reply.defer(size, listed, move |reply, until| {
        while reply.len() < until
            && let Some(string) = strings.next()
        {
            write_string(reply, &string);
        }
        strings.len() == 0
    });
}
