//! The commands between MULTI and EXEC.

use crate::command::{Arg, Flags};
use crate::resp::{decode_request, encode_request};

/// Requests are queued unparsed, since Redis reports bad options only at EXEC.
#[derive(Default)]
pub struct Transaction {
    requests: Vec<u8>,
    pub len: usize,
    /// A request was refused, so EXEC will be too.
    pub is_spoiled: bool,
    /// In a cluster: the slot of its first key, and whether any other differs.
    pub slot: Option<u16>,
    pub crosses_slots: bool,
    /// Those of all its commands.
    flags: Flags,
    /// A command such as SELECT does something that no undoing takes back.
    has_lasting_command: bool,
}

impl Transaction {
    pub fn push(&mut self, words: &[Arg], flags: Flags) {
        encode_request(words, &mut self.requests);
        self.len += 1;
        let may_act = self.flags.may_act() || flags.may_act();
        self.flags |= flags;
        if may_act {
            self.flags -= Flags::READONLY;
        }
        self.has_lasting_command |= !flags.intersects(Flags::USES_DATA);
    }

    pub fn commands(&self) -> impl Iterator<Item = Vec<Arg<'_>>> {
        let mut requests = &self.requests[..];
        std::iter::from_fn(move || decode_request(&mut requests))
    }

    pub fn bytes(&self) -> usize {
        self.requests.len()
    }

    /// The flags that its EXEC takes on.
    pub fn needs(&self) -> Flags {
        self.flags & (Flags::USES_DATA | Flags::DENYOOM | Flags::ADMIN)
    }

    /// `start` is where EXEC's reply starts.
    pub fn into_queue(self, start: usize) -> Queue {
        let fails_whole = self.flags.intersects(Flags::ACTS) && !self.has_lasting_command;
        Queue {
            requests: self.requests,
            whole_reply: fails_whole.then_some(start),
            ..Queue::default()
        }
    }
}

/// A transaction that is running.
#[derive(Default)]
pub struct Queue {
    pub requests: Vec<u8>,
    /// How many of those bytes have run.
    pub done: usize,
    /// Where its reply starts, if an undoing makes one error of it all.
    pub whole_reply: Option<usize>,
    pub budget: ReplyBudget,
}

/// Bounds a transaction's reply, which is built whole before the client can read any of it.
#[derive(Default)]
pub struct ReplyBudget {
    pub spent: usize,
    /// A write has followed a deferred reply, so each value that is lent from now on may be one
    /// more version of it, which only the reply keeps alive.
    pub counts_lent_values: bool,
}

impl ReplyBudget {
    /// Past this, reads get an error for a reply.
    const READS_MIB: usize = 40;
    /// A pop's reply is the only copy of what it took, so writes keep their replies for longer.
    const WRITES_MIB: usize = 512;
    /// A reply of this size is hardly larger than the error, so it is always given.
    const SMALL_REPLY: usize = 255;

    /// The limit in MiB, if a reply of this length is to be left out because of it.
    pub fn limit_passed(&self, len: usize, has_written: bool) -> Option<usize> {
        let limit = if has_written { Self::WRITES_MIB } else { Self::READS_MIB };
        (self.spent > limit << 20 && len > Self::SMALL_REPLY).then_some(limit)
    }
}
