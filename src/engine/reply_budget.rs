//! Bounds a transaction's reply, which is built whole before the client can read any of it.

use super::Engine;
use super::gate::Origin;
use super::registry::Call;
use crate::command::{Error, Flags};

/// Past this, reads get an error for a reply.
const READS_MIB: usize = 40;
/// A pop's reply is the only copy of what it took, so writes keep their replies for longer.
const WRITES_MIB: usize = 512;
/// A reply of this size is hardly larger than the error, so it is always given.
const SMALL_REPLY: usize = 255;

#[derive(Default)]
pub struct ReplyBudget {
    spent: usize,
    /// A write has followed a deferred reply, so each value that is lent from now on may be one
    /// more version of it, which only the reply keeps alive.
    counts_lent_values: bool,
}

impl Engine {
    /// Runs a queued command. It takes effect whatever becomes of its reply.
    pub(super) fn perform_within(&mut self, call: Call, budget: &mut ReplyBudget) {
        // An earlier command of the same transaction may have made this a replica.
        if self.is_replica() && call.has(Flags::WRITE) {
            return self.answer_error(&super::Error::ReadOnly);
        }
        let changes = self.keyspace.changes();
        let (len, lent) = (self.reply().len(), self.reply().lent_bytes());
        self.perform(call, Origin::Transaction);
        let has_written = self.keyspace.changes() != changes;
        let limit = if has_written { WRITES_MIB } else { READS_MIB };
        if budget.spent > limit << 20 && self.reply().len() - len > SMALL_REPLY {
            self.reply().truncate(len);
            self.answer_error(&Error::TransactionReplyTooLarge(limit).into());
        } else if budget.counts_lent_values {
            budget.spent += self.reply().lent_bytes().wrapping_sub(lent);
        }
        budget.spent += self.reply().len() - len;
        budget.counts_lent_values |= has_written && self.reply().is_deferred();
    }
}
