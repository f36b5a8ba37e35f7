//! The bytes that a connection has yet to send.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::server::listen::Stream;

const CHUNK: usize = 64 * 1024;

#[derive(Default)]
pub struct Outbox {
    chunks: VecDeque<Vec<u8>>,
    /// How much of the first chunk has gone.
    sent: usize,
    len: usize,
    /// TLS takes more than the socket does, and keeps the rest until it is flushed.
    is_unflushed: bool,
}

impl Outbox {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0 && !self.is_unflushed
    }

    /// Small pieces are joined, so that each doesn't keep its own spare capacity.
    pub fn push(&mut self, bytes: Vec<u8>) {
        self.len += bytes.len();
        match self.chunks.back_mut() {
            _ if bytes.is_empty() => {}
            Some(last) if last.len() + bytes.len() <= CHUNK => last.extend_from_slice(&bytes),
            _ => self.chunks.push_back(bytes),
        }
    }

    /// Writes what the socket takes now. Returns whether it took anything.
    pub fn send(&mut self, socket: &mut dyn Stream, context: &mut Context) -> io::Result<bool> {
        let before = self.len;
        while let Some(chunk) = self.chunks.front()
            && let Poll::Ready(written) =
                Pin::new(&mut *socket).poll_write(context, &chunk[self.sent..])?
        {
            self.sent += written;
            self.len -= written;
            if self.sent == chunk.len() {
                self.chunks.pop_front();
                self.sent = 0;
            }
        }
        if self.len < before || self.is_unflushed {
            self.is_unflushed = Pin::new(socket).poll_flush(context)?.is_pending();
        }
        Ok(self.len < before)
    }
}
