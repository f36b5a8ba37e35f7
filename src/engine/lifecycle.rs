//! Clients coming and going, and the bounds on what they may hold.

use std::rc::Rc;

use tracing::warn;

use super::client::{Client, Life};
use super::{Buffers, ClientId, Engine, Error, Link, Peer};
use crate::keyspace::Millis;

const INPUT_LIMIT_BEFORE_AUTH: usize = 1 << 20;

impl Engine {
    /// The client's first turn should follow at once, since it may be refused.
    pub fn connect(&mut self, peer: Peer, link: Rc<dyn Link>) -> ClientId {
        self.current = self.register(peer, link);
        let is_protected = self.config.protected_mode && self.config.requirepass.is_empty();
        let refusal = if self.clients.len() > self.config.maxclients {
            Some(Error::TooManyClients)
        } else {
            (is_protected && self.client().peer.is_remote).then_some(Error::ProtectedMode)
        };
        self.stats.rejected_connections += u64::from(refusal.is_some());
        self.stats.connections += u64::from(refusal.is_none());
        refusal.inspect(|error| self.close_with(error));
        self.current
    }

    pub(super) fn register(&mut self, peer: Peer, link: Rc<dyn Link>) -> ClientId {
        let now = self.read_clock();
        self.last_serial += 1;
        self.clients.insert(Client {
            serial: self.last_serial,
            peer,
            link: Some(link),
            authenticated: self.config.requirepass.is_empty(),
            connected_at: now,
            active_at: now,
            ..Client::default()
        })
    }

    pub fn disconnect(&mut self, id: ClientId) {
        // That happens only when the server stops, and half of the script's work must not be kept.
        if self.busy.take_if(|script| script.owner == id).is_some() {
            self.abandon_unit();
            self.persistence.save_on_stop = Some(false);
        }
        self.release(id);
        self.clients.remove(id);
    }

    /// Gives every connection a turn.
    pub fn wake_all(&self) {
        self.clients.iter().for_each(|(_, client)| client.wake());
    }

    /// The next of the reply bytes that the client has earned. A large reply takes many turns.
    pub fn take_output(&mut self, id: ClientId) -> Vec<u8> {
        // A slow script gets its turns even if its client doesn't read.
        if self.clients[id].reply.is_deferred()
            && self.busy.as_ref().is_some_and(|script| script.owner == id)
        {
            return Vec::new();
        }
        self.feed_replica(id);
        let output = self.clients[id].reply.take();
        self.stats.output_bytes += output.len() as u64;
        output
    }

    /// Records what the connection holds. Returns whether it may stay open.
    #[inline]
    pub fn check_in(&mut self, id: ClientId, buffers: Buffers) -> bool {
        let client = &mut self.clients[id];
        if buffers.output < client.buffers.output || buffers.input > client.buffers.input {
            client.active_at = self.keyspace.now;
        }
        client.buffers = buffers;
        if client.life != Life::Open {
            return client.life == Life::Closing;
        }
        let limit = match client.authenticated {
            true => self.config.client_query_buffer_limit,
            false => INPUT_LIMIT_BEFORE_AUTH,
        };
        if buffers.input + client.queued_bytes() > limit {
            warn!("closing {}: over {limit} bytes of pending input", client.peer.address);
            self.stats.input_limit_drops += 1;
            client.reply.error(&Error::TooMuchInput(limit));
            client.life = Life::Closing;
            client.transaction = None;
            self.release(id);
            self.clients[id].wake();
        } else if (1..buffers.output).contains(&self.config.output_limits.normal)
            && !client.is_replica()
        {
            self.drop_slow_reader(id);
        }
        self.clients[id].life != Life::Dropped
    }

    /// Sends a message that the client didn't ask for, and drops a client that is too far behind.
    pub(super) fn deliver(&mut self, id: ClientId, message: &[u8]) {
        let client = &mut self.clients[id];
        if client.life == Life::Dropped {
            return;
        }
        if (1..client.unsent_bytes() + message.len())
            .contains(&self.config.output_limits.subscriber)
        {
            self.drop_slow_reader(id);
        } else if id == self.current {
            client.postponed.extend_from_slice(message);
        } else {
            client.reply.raw(message);
            client.wake();
        }
    }

    pub(super) fn drop_slow_reader(&mut self, id: ClientId) {
        warn!("dropped {}: over its client-output-buffer-limit", self.clients[id].peer.address);
        self.stats.output_limit_drops += 1;
        self.drop_client(id);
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
        self.detach_replica(id);
        self.monitors.remove(&id);
        self.clients[id].is_monitor = false;
    }

    pub(super) fn drop_idle_clients(&mut self, now: Millis) {
        if self.config.timeout == 0 || self.busy.is_some() {
            return;
        }
        let is_idle = |client: &Client| {
            let listens = client.is_monitor || client.subscriptions.count() > 0;
            let replicates = client.is_primary || client.is_replica();
            let idle_for = now - client.active_at;
            !listens
                && !replicates
                && client.waiting.is_none()
                && idle_for > Millis::from(self.config.timeout) * 1000
        };
        let idle: Vec<_> =
            self.clients.iter().filter(|(_, client)| is_idle(client)).map(|(id, _)| id).collect();
        idle.into_iter().for_each(|id| self.drop_client(id));
    }
}
