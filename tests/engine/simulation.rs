//! An engine with pretend clients and a clock that moves only when told to.

use std::collections::BTreeMap;

use zsetd::Config;
use zsetd::internal::{ClientId, Engine, Next};

use crate::notation::{encode, render};

/// 2030-01-01.
pub const START: i64 = 1_893_456_000_000;

struct Peer {
    id: ClientId,
    input: Vec<u8>,
    closed: bool,
}

pub struct Simulation {
    pub engine: Engine,
    pub now: i64,
    peers: BTreeMap<u32, Peer>,
}

impl Simulation {
    pub fn new() -> Self {
        Self::with(Config::ephemeral())
    }

    pub fn with(config: Config) -> Self {
        Self { engine: Engine::new(config, START), now: START, peers: BTreeMap::new() }
    }

    /// Client 1's reply to a command that is written as in redis-cli.
    pub fn ask(&mut self, command: &str) -> String {
        self.ask_as(1, command)
    }

    pub fn ask_as(&mut self, client: u32, command: &str) -> String {
        render(&self.send(client, &encode(command)))
    }

    /// Delivers bytes from a client, who connects if need be, and returns what it is sent.
    pub fn send(&mut self, client: u32, bytes: &[u8]) -> Vec<u8> {
        let connect = || Peer { id: self.engine.connect(), input: Vec::new(), closed: false };
        let peer = self.peers.entry(client).or_insert_with(connect);
        peer.input.extend(bytes);
        let mut output = Vec::new();
        loop {
            let turn = self.engine.run(peer.id, &peer.input, self.now);
            peer.input.drain(..turn.consumed);
            output.extend(self.engine.take_output(peer.id));
            peer.closed = turn.next == Next::Close;
            if turn.next != Next::AnotherTurn {
                return output;
            }
        }
    }

    pub fn is_closed(&self, client: u32) -> bool {
        self.peers[&client].closed
    }

    pub fn disconnect(&mut self, client: u32) {
        self.engine.disconnect(self.peers.remove(&client).unwrap().id);
    }

    /// Lets the engine catch up on its background work.
    pub fn maintain(&mut self) {
        while self.engine.maintain(self.now) {}
    }
}
