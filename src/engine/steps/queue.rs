//! Runs the commands of a transaction.

use super::perform::{claim, perform};
use super::situation::{Sender, require};
use super::{access, answer, script};
use crate::admission::Origin;
use crate::command;
use crate::engine::control::Nested;
use crate::engine::parts::Parts;
use crate::engine::parts::transaction::{Queue, ReplyBudget, Transaction};
use crate::engine::registry::{Call, REGISTRY};
use crate::engine::{Error, Result};
use crate::resp::decode_request;

pub fn start(parts: &mut Parts, sender: &mut Sender, transaction: Transaction) -> Result {
    let is_overtaken = parts.watchers.forget(sender.id);
    *sender = Sender::of(parts, sender.id);
    let reply = &mut parts.clients[sender.id].reply;
    if transaction.is_spoiled {
        return Err(Error::SpoiledTransaction);
    } else if is_overtaken {
        reply.null_array();
    } else {
        let start = reply.len();
        reply.array(transaction.len);
        run(parts, sender, transaction.into_queue(start));
    }
    Ok(())
}

/// A script that turns out slow takes the rest of the queue with it.
pub fn run(parts: &mut Parts, sender: &mut Sender, mut queue: Queue) {
    let mut rest = &queue.requests[queue.done..];
    while let Some(words) = decode_request(&mut rest) {
        let call = REGISTRY.resolve(&words).expect("it was resolved when it was queued");
        let start = parts.clients[sender.id].reply.len();
        let permitted = access::require(parts, sender, call, Origin::Transaction);
        match permitted.and_then(|()| {
            require(parts, call.entry.spec.flags, Origin::Transaction, sender.situation)
        }) {
            Ok(()) => perform_within(parts, sender, call, &mut queue.budget),
            Err(error) => answer::error(parts, sender.id, &error),
        }
        if let Some(script) = &mut parts.scripting.busy {
            queue.done = queue.requests.len() - rest.len();
            script.then = Some(queue);
            return;
        }
        if sender.is_logged && queue.whole_reply.is_none() {
            claim(parts, sender.id, call, start);
        }
    }
    if let Some(start) = queue.whole_reply.filter(|_| sender.is_logged) {
        let client = &mut parts.clients[sender.id];
        client.claims.add_write(start..client.reply.len());
    }
}

/// The command takes effect whatever becomes of its reply.
fn perform_within(parts: &mut Parts, sender: &mut Sender, call: Call, budget: &mut ReplyBudget) {
    let (id, changes) = (sender.id, parts.keyspace.changes());
    let (len, lent) = (parts.clients[id].reply.len(), parts.clients[id].reply.lent_bytes());
    perform(parts, sender, call, Origin::Transaction, |parts, sender, nested| match nested {
        Nested::Script(script) => script::start(parts, sender, script),
        Nested::Transaction(_) => Err(Error::NotInTransaction),
    });
    let (has_written, reply) = (parts.keyspace.changes() != changes, &mut parts.clients[id].reply);
    if let Some(limit) = budget.limit_passed(reply.len() - len, has_written) {
        reply.truncate(len);
        answer::error(parts, id, &command::Error::TransactionReplyTooLarge(limit).into());
    } else if budget.counts_lent_values {
        budget.spent += reply.lent_bytes().wrapping_sub(lent);
    }
    let reply = &parts.clients[id].reply;
    budget.spent += reply.len() - len;
    budget.counts_lent_values |= has_written && reply.is_deferred();
}
