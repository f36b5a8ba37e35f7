//! What ties a client's replies to the log: they leave once it has their writes, or become errors.

use std::mem;

use redis_protocol::{resp2, resp3};

use super::{ClientId, Engine, Error, Mark};
use crate::resp::{Protocol, Reply};

/// What a client's replies depend on. They may leave once the log has it.
#[derive(Clone, Copy)]
pub struct Receipt {
    /// The end of all effects so far, any of which it may have seen.
    pub seen: Mark,
    /// The end of its own latest write, if it has made one since the last receipt.
    pub written: Option<Mark>,
}

impl Engine {
    #[inline]
    pub fn take_receipt(&mut self, id: ClientId) -> Receipt {
        let client = &mut self.clients[id];
        let has_written = mem::take(&mut client.has_written);
        Receipt { seen: self.journal.mark(), written: has_written.then_some(client.written) }
    }

    /// Turns replies whose writes could not be logged into as many errors. If they can't be told
    /// apart, the client gets one and is closed.
    pub fn retract(&mut self, id: ClientId, mut replies: &[u8], cause: Box<str>) -> Vec<u8> {
        let (mut errors, error) = (Reply::default(), Error::LogFailure(cause));
        self.current = id;
        while !replies.is_empty() {
            let len = match self.client().protocol() {
                Protocol::Resp2 => resp2::decode::decode_range(replies).map(|it| it.map(|it| it.1)),
                Protocol::Resp3 => {
                    resp3::decode::complete::decode_range(replies).map(|it| it.map(|it| it.1))
                }
            };
            let Some(reply) = len.ok().flatten().and_then(|len| replies.split_off(..len)) else {
                errors.error(&error);
                *self.reply() = Reply::default();
                self.close();
                self.client().wake();
                break;
            };
            if reply[0] == b'>' { errors.raw(reply) } else { errors.error(&error) }
        }
        if let Some(transaction) = &mut self.client().transaction {
            transaction.spoiled = true;
        }
        errors.take()
    }
}
