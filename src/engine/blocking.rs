//! Clients that wait: for a sorted set to be filled, for replicas, or for work in the background.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use super::client::Client;
use super::gate::Origin;
use super::registry::{Call, Handler, REGISTRY};
use super::replication::Offset;
use super::{ClientId, Engine, Error, Result};
use crate::command::Flags;
use crate::keyspace::{FullKey, Millis, Value};
use crate::resp::number::parse_double;
use crate::resp::{decode_request, encode_request};

pub struct Waiting {
    cause: Cause,
    pub deadline: Option<Millis>,
}

pub enum Cause {
    Keys { request: Vec<u8>, keys: Vec<FullKey>, ticket: u64 },
    Save { then_stop: bool },
    Acks { offset: Offset, wanted: usize },
}

/// For each key, who waits for it, by ticket: in order of arrival.
#[derive(Default)]
pub struct Waiters {
    queues: HashMap<FullKey, BTreeMap<u64, ClientId>>,
    last_ticket: u64,
}

impl Waiters {
    pub fn keys(&self) -> usize {
        self.queues.len()
    }
}

/// The timeout is the first argument if the keys are counted, and otherwise the last.
fn deadline_of(call: Call, now: Millis) -> Result<Option<Millis>> {
    let at = if call.entry.spec.keys.counted_at.is_some() { 1 } else { call.words.len() - 1 };
    let seconds = parse_double(call.words[at]).ok_or(Error::InvalidTimeout)?;
    deadline_after((seconds * 1000.0).ceil() as Millis, now)
}

/// A timeout of 0 is none.
pub fn deadline_after(timeout: Millis, now: Millis) -> Result<Option<Millis>> {
    match timeout {
        ..0 => Err(Error::NegativeTimeout),
        0 => Ok(None),
        millis => now.checked_add(millis).map(Some).ok_or(Error::TimeoutOutOfRange),
    }
}

impl Engine {
    /// A blocking command that changes nothing has found nothing. Only a client can wait for more.
    pub(super) fn execute_or_wait(&mut self, call: Call, origin: Origin) -> Result {
        let Handler::Data(parse) = call.entry.handler else {
            self.execute(call)?;
            if origin != Origin::Client {
                self.give_up_waiting(self.current, None);
            }
            return Ok(());
        };
        parse(call.args())?;
        let deadline = deadline_of(call, self.keyspace.now)?;
        let (changes, reply_len) = (self.keyspace.changes(), self.reply().len());
        self.execute(call)?;
        if origin == Origin::Client && self.keyspace.changes() == changes {
            self.reply().truncate(reply_len);
            self.start_waiting(call, deadline);
        }
        Ok(())
    }

    fn start_waiting(&mut self, call: Call, deadline: Option<Millis>) {
        self.waiters.last_ticket += 1;
        let ticket = self.waiters.last_ticket;
        let (mut request, mut keys) = (Vec::new(), Vec::new());
        encode_request(call.words, &mut request);
        for key in call.keys().unwrap_or_default() {
            let key: FullKey = (self.client().database, key.into());
            let queue = self.waiters.queues.entry(key.clone()).or_default();
            if queue.insert(ticket, self.current).is_none() {
                self.keyspace.observers.observe(&key);
                keys.push(key);
            }
        }
        self.wait_for(Cause::Keys { request, keys, ticket }, deadline);
    }

    pub(super) fn wait_for(&mut self, cause: Cause, deadline: Option<Millis>) {
        self.client().waiting = Some(Box::new(Waiting { cause, deadline }));
    }

    pub(super) fn waiting_clients(&self, for_what: impl Fn(&Cause) -> bool) -> Vec<ClientId> {
        let waits = |client: &Client| client.waiting.as_ref().is_some_and(|it| for_what(&it.cause));
        self.clients.iter().filter(|(_, client)| waits(client)).map(|(id, _)| id).collect()
    }

    /// Returns what the client was waiting for. The caller answers it.
    pub(super) fn stop_waiting(&mut self, id: ClientId) -> Option<Cause> {
        let cause = self.clients[id].waiting.take()?.cause;
        if let Cause::Keys { keys, ticket, .. } = &cause {
            for key in keys {
                self.keyspace.observers.forget(key);
                let queue = self.waiters.queues.get_mut(key).expect("a waiter is in its queues");
                queue.remove(ticket);
                if queue.is_empty() {
                    self.waiters.queues.remove(key);
                }
            }
        }
        self.clients[id].wake();
        Some(cause)
    }

    /// Ends a wait with an error, or else as a timeout does. Returns whether there was one.
    pub(super) fn give_up_waiting(&mut self, id: ClientId, error: Option<Error>) -> bool {
        let Some(cause) = self.stop_waiting(id) else {
            return false;
        };
        match (error, cause) {
            (None, Cause::Keys { .. }) => self.clients[id].reply.null_array(),
            (None, Cause::Acks { offset, .. }) => {
                let count = self.replicas_at(offset);
                self.clients[id].reply.count(count);
            }
            (error, _) => self.clients[id].reply.error(&error.unwrap_or(Error::Unblocked)),
        }
        true
    }

    pub(super) fn serve_waiters(&mut self, key: &FullKey) {
        while let Some(&id) = self.waiters.queues.get(key).and_then(|queue| queue.values().next())
            && let Some(Value::SortedSet(_) | Value::Timed(_)) = self.keyspace.settle(key)
        {
            if self.clients[id].link.as_ref().is_some_and(|link| link.has_hung_up()) {
                self.drop_client(id);
                continue;
            }
            let Some(Cause::Keys { request, .. }) = self.stop_waiting(id) else {
                unreachable!("a queued client waits for keys");
            };
            let words = decode_request(&mut &request[..]).expect("we encoded it");
            let filler = mem::replace(&mut self.current, id);
            let call = self.admit_write(Flags::WRITE).and_then(|()| REGISTRY.resolve(&words));
            if let Err(error) = call.and_then(|call| self.execute(call)) {
                self.answer_error(&error);
            }
            self.seal();
            self.current = filler;
        }
    }
}
