//! Replies that no command writes: errors, and the ends of waits.

use crate::engine::parts::Parts;
use crate::engine::parts::waits::Cause;
use crate::engine::{ClientId, Error};

#[cold]
pub fn error(parts: &mut Parts, id: ClientId, error: &Error) {
    if matches!(error, Error::OutOfMemory) {
        parts.stats.troubles.note_memory_refusal(parts.config.maxmemory, parts.keyspace.now);
    }
    let text = error.to_string();
    parts.stats.count_error(&text);
    parts.clients[id].reply.error(&text);
}

/// Ends a wait with an error, or else with the reply that its cause has for that.
pub fn end_wait(parts: &mut Parts, id: ClientId, failure: Option<&Error>) {
    let Some(cause) = parts.waits.end(id) else { return };
    let client = &mut parts.clients[id];
    let start = client.reply.len();
    client.wake();
    match (failure, cause) {
        (None, Cause::Keys(_)) => client.reply.null_array(),
        (None, Cause::Acks { offset, .. }) => client.reply.count(parts.replicas.count_at(offset)),
        (None, Cause::Log { is_answered: true } | Cause::Stop) => {}
        (None, Cause::Log { .. } | Cause::Dump) => client.reply.ok(),
        // The OK that it holds is not true.
        (Some(_), Cause::Log { is_answered: true }) => parts.clients.drop_client(id),
        (Some(failure), _) => error(parts, id, failure),
    }
    parts.clients[id].hush(start);
}

/// The same for all who wait for some one thing other than keys.
pub fn end_waits(parts: &mut Parts, test: fn(&Cause) -> bool, failure: Option<&Error>) {
    parts.waits.others(test).into_iter().for_each(|id| end_wait(parts, id, failure));
}
