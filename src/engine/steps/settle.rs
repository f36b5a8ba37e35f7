//! What follows a whole command, transaction or script.

use super::announce::{announce, seal};
use super::departure::release_departed;
use super::perform::{claim, execute, track_reads};
use super::situation::{self, Sender, admit, explain};
use super::{access, answer};
use crate::admission::{Origin, Situation};
use crate::engine::ClientId;
use crate::engine::parts::Parts;
use crate::engine::parts::tracking::Post;
use crate::engine::parts::waits::Cause;
use crate::engine::registry::{Handler, REGISTRY};
use crate::keyspace::{FullKey, Record};
use crate::resp::decode_request;

#[inline(always)]
pub fn settle(parts: &mut Parts, author: Option<ClientId>) {
    release_departed(parts);
    if parts.scripting.is_busy() {
        return;
    }
    seal(parts, author);
    if parts.waits.has_ready_keys() {
        serve_waiters(parts);
    }
    if parts.tracking.has_broadcast() {
        let Parts { tracking, users, clients, channels, config, .. } = parts;
        tracking.broadcast(users, &mut Post { clients, channels, config });
    }
}

/// The same, and then what need only be done before the server has its say again.
#[inline]
pub fn conclude(parts: &mut Parts) {
    settle(parts, None);
    if !parts.scripting.is_busy() {
        parts.pause.take_hold();
    }
    parts.replicas.offer(&mut parts.stream.history, &mut parts.clients, &parts.config);
    release_departed(parts);
}

fn serve_waiters(parts: &mut Parts) {
    if situation::of_server(parts).intersects(Situation::PASSING | Situation::WRITES_PAUSED) {
        return;
    }
    while let Some(key) = parts.waits.next_ready_key() {
        let mut ticket = 0;
        while let Some((next, id)) = parts.waits.next_for(&key, ticket)
            && let value_type = type_at(parts, &key)
            && (value_type.is_some() || parts.waits.heeds_absence(&key))
        {
            ticket = next;
            retry(parts, id, value_type);
        }
    }
}

fn type_at(parts: &mut Parts, key: &FullKey) -> Option<&'static str> {
    let value_type = parts.keyspace.settle(key.0, &key.1).map(Record::type_name);
    announce(parts, None);
    seal(parts, None);
    value_type
}

/// Runs a waiting client's command again. If that would still block, the client keeps its place.
fn retry(parts: &mut Parts, id: ClientId, value_type: Option<&str>) {
    let request = match parts.waits.of(id).map(|wait| &wait.cause) {
        Some(Cause::Keys(blocked))
            if blocked.on.value_type.is_none_or(|own| Some(own) == value_type) =>
        {
            blocked.request.clone()
        }
        _ => return,
    };
    // What it took would be lost.
    if parts.clients.get(id).is_none_or(|client| client.has_hung_up()) {
        parts.clients.drop_client(id);
        return release_departed(parts);
    }
    let words = decode_request(&mut &request[..]).expect("we encoded it");
    let call = REGISTRY.resolve(&words).expect("it has run before");
    let Handler::Data(parse) = call.entry.handler else { unreachable!("only data commands block") };
    let (sender, start) = (Sender::of(parts, id), parts.clients[id].reply.len());
    let result = match admit(parts, call.entry.spec.flags, Origin::Client, sender.situation) {
        Ok(()) => access::require(parts, &sender, call, Origin::Client)
            .and_then(|()| execute(parts, id, call, parse)),
        Err(refusal) => {
            Err(explain(parts, refusal, call.entry.spec.name).expect("nothing is passing"))
        }
    };
    match result {
        Ok(Some(_)) => parts.clients[id].reply.truncate(start),
        Ok(None) => {
            parts.waits.end(id);
            track_reads(parts, &sender, call);
            parts.clients[id].wake();
        }
        Err(error) => {
            parts.stats.commands[call.entry.index].failed += 1;
            answer::end_wait(parts, id, Some(&error));
        }
    }
    if sender.is_logged {
        claim(parts, id, call, start);
    }
    parts.clients[id].hush(start);
    seal(parts, Some(id));
}
