//! Clients coming and going, and the bounds on what they may hold.

use std::rc::Rc;

use tracing::warn;

use super::client::{Client, Life};
use super::{Buffers, ClientId, Engine, Error, Link, Peer};
use crate::keyspace::Millis;

const INPUT_LIMIT: usize = 1 << 30;
const INPUT_LIMIT_BEFORE_AUTH: usize = 1 << 20;
const PUSH_LIMIT: usize = 32 << 20;

impl Engine {
    /// The client's first turn should follow at once, since it may be refused.
    pub fn connect(&mut self, peer: Peer, link: Rc<dyn Link>) -> ClientId {
        let now = self.read_clock();
        self.last_serial += 1;
        self.current = self.clients.insert(Client {
            serial: self.last_serial,
            peer,
            link: Some(link),
            authenticated: self.config.requirepass.is_empty(),
            connected_at: now,
            active_at: now,
            ..Client::default()
        });
        if self.clients.len() > self.config.maxclients {
            self.stats.rejected_connections += 1;
            self.close_with(&Error::TooManyClients);
        } else {
            self.stats.connections += 1;
        }
        self.current
    }

    pub fn disconnect(&mut self, id: ClientId) {
        self.busy.take_if(|script| script.owner == id);
        self.release(id);
        self.clients.remove(id);
    }

    /// Gives every connection a turn.
    pub fn wake_all(&self) {
        self.clients.iter().for_each(|(_, client)| client.wake());
    }

    /// The reply bytes that the client has earned since the last call.
    pub fn take_output(&mut self, id: ClientId) -> Vec<u8> {
        let output = self.clients[id].reply.take();
        self.stats.output_bytes += output.len() as u64;
        output
    }

    /// Records what the connection holds. Returns whether it may stay open.
    #[inline]
    pub fn check_in(&mut self, id: ClientId, buffers: Buffers) -> bool {
        let client = &mut self.clients[id];
        client.buffers = buffers;
        let limit = if client.authenticated { INPUT_LIMIT } else { INPUT_LIMIT_BEFORE_AUTH };
        if buffers.input + client.queued_bytes() > limit && client.life != Life::Dropped {
            warn!("dropped {}: over {limit} bytes of pending input", client.peer.address);
            self.stats.input_limit_drops += 1;
            self.drop_client(id);
        }
        self.clients[id].life != Life::Dropped
    }

    /// Sends a message that the client didn't ask for, and drops a client that is too far behind.
    pub(super) fn deliver(&mut self, id: ClientId, message: &[u8]) {
        let client = &mut self.clients[id];
        if client.life == Life::Dropped {
            return;
        }
        if client.unsent_bytes() + message.len() > PUSH_LIMIT {
            warn!("dropped {}: over {PUSH_LIMIT} bytes of unread messages", client.peer.address);
            self.stats.output_limit_drops += 1;
            self.drop_client(id);
        } else if id == self.current {
            client.postponed.extend_from_slice(message);
        } else {
            client.reply.raw(message);
            client.wake();
        }
    }

    /// Makes an error the current client's last reply.
    pub(super) fn close_with(&mut self, error: &impl std::fmt::Display) {
        self.reply().error(error);
        self.close();
    }

    pub(super) fn close(&mut self) {
        let client = self.client();
        if client.life == Life::Open {
            client.life = Life::Closing;
        }
    }

    /// From here on the client takes part in nothing, and its connection should close.
    pub fn drop_client(&mut self, id: ClientId) {
        self.release(id);
        self.clients[id].life = Life::Dropped;
        self.clients[id].wake();
    }

    /// Ends all that the client has signed up for.
    pub(super) fn release(&mut self, id: ClientId) {
        self.stop_waiting(id);
        self.unwatch(id);
        self.unsubscribe_from_all(id);
        self.monitors.remove(&id);
        self.clients[id].is_monitor = false;
    }

    pub(super) fn drop_idle_clients(&mut self, now: Millis) {
        if self.config.timeout == 0 || self.busy.is_some() {
            return;
        }
        let is_idle = |client: &Client| {
            let listens = client.is_monitor || client.subscriptions.count() > 0;
            let idle_for = now - client.active_at;
            !listens
                && client.waiting.is_none()
                && idle_for > Millis::from(self.config.timeout) * 1000
        };
        let idle: Vec<_> =
            self.clients.iter().filter(|(_, client)| is_idle(client)).map(|(id, _)| id).collect();
        idle.into_iter().for_each(|id| self.drop_client(id));
    }
}
