//! The clients' state and the gate that every command passes. Request bytes and the time go in,
//! and reply bytes come out: the engine does no I/O and reads no clock.

mod client;
mod control;
mod gate;
mod manual;
mod pipeline;
mod registry;
mod syntax;

use std::ops::{Index, IndexMut};

use client::Client;
pub use client::ClientId;
pub use manual::command_list;
pub use pipeline::Next;
use slab::Slab;

use crate::config::Config;
use crate::keyspace::{Garbage, Keyspace, Millis};
use crate::resp::Reply;

/// The Redis version that clients are told, since they choose their commands by it. Later ones
/// imply hash-field expiry.
const REDIS_VERSION: &str = "7.2.4";

#[derive(Default)]
struct Clients(Slab<Client>);

impl Index<ClientId> for Clients {
    type Output = Client;

    #[inline]
    fn index(&self, id: ClientId) -> &Client {
        &self.0[id.0]
    }
}

impl IndexMut<ClientId> for Clients {
    #[inline]
    fn index_mut(&mut self, id: ClientId) -> &mut Client {
        &mut self.0[id.0]
    }
}

pub struct Engine {
    config: Config,
    keyspace: Keyspace,
    clients: Clients,
    /// The client whose command is running.
    current: ClientId,
    connections_received: u64,
    started: Millis,
}

impl Engine {
    pub fn new(config: Config, now: Millis) -> Self {
        Self {
            config,
            keyspace: Keyspace::default(),
            clients: Clients::default(),
            current: ClientId::default(),
            connections_received: 0,
            started: now,
        }
    }

    pub fn connect(&mut self) -> ClientId {
        self.connections_received += 1;
        let client = Client {
            serial: self.connections_received,
            authenticated: self.config.requirepass.is_empty(),
            ..Client::default()
        };
        ClientId(self.clients.0.insert(client))
    }

    pub fn disconnect(&mut self, id: ClientId) {
        self.clients.0.remove(id.0);
    }

    /// The reply bytes that the client has earned since the last call.
    pub fn take_output(&mut self, id: ClientId) -> Vec<u8> {
        self.clients[id].reply.take()
    }

    /// Does a slice of the work that no command asks for. Returns whether more is waiting.
    pub fn maintain(&mut self, now: Millis) -> bool {
        self.keyspace.now = now;
        self.keyspace.sweep()
    }

    pub fn take_garbage(&mut self) -> Vec<Garbage> {
        self.keyspace.take_garbage()
    }

    #[inline]
    fn client(&mut self) -> &mut Client {
        &mut self.clients[self.current]
    }

    #[inline]
    fn reply(&mut self) -> &mut Reply {
        &mut self.client().reply
    }
}
