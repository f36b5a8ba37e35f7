//! An engine with pretend clients and a clock that moves only when told to.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use zsetd::Config;
use zsetd::internal::{ClientId, Engine, Host, Link, Next, Peer, Usage};

use crate::notation::{encode, render};

/// 2030-01-01.
pub const START: i64 = 1_893_456_000_000;

/// Makes an engine a replica. Nothing connects to the address.
pub const REPLICA: (&str, &str) = ("replicaof", "127.0.0.1 1");

#[derive(Default)]
pub struct World {
    pub now: Cell<i64>,
    /// How many nanoseconds each command seems to take.
    pub pace: Cell<u64>,
    stopwatch: Cell<u64>,
    pub is_shut_down: Cell<bool>,
}

impl Host for World {
    fn unix_micros(&self) -> i64 {
        self.now.get() * 1000
    }

    fn stopwatch(&self) -> u64 {
        self.stopwatch.replace(self.stopwatch.get() + self.pace.get())
    }

    fn usage(&self) -> Usage {
        Usage::default()
    }

    fn attend(&self) {}

    fn shut_down(&self) {
        self.is_shut_down.set(true);
    }
}

#[derive(Default)]
pub struct Wire {
    pub is_woken: Cell<bool>,
    pub has_hung_up: Cell<bool>,
}

impl Link for Wire {
    fn wake(&self) {
        self.is_woken.set(true);
    }

    fn has_hung_up(&self) -> bool {
        self.has_hung_up.get()
    }
}

pub struct Client {
    id: ClientId,
    input: Vec<u8>,
    pub wire: Rc<Wire>,
    pub next: Next,
}

pub struct Simulation {
    pub engine: Engine,
    pub world: Rc<World>,
    clients: BTreeMap<u32, Client>,
}

impl Simulation {
    pub fn new() -> Self {
        Self::with(&[])
    }

    pub fn with(settings: &[(&str, &str)]) -> Self {
        let set = |config: Config, (name, value): &(&str, &str)| config.with(name, value).unwrap();
        let config = settings.iter().fold(Config::ephemeral(), set);
        let world = Rc::new(World { now: START.into(), ..World::default() });
        Self { engine: Engine::new(config, world.clone()), world, clients: BTreeMap::new() }
    }

    /// Client 1's reply to a command that is written as in redis-cli.
    pub fn ask(&mut self, command: &str) -> String {
        self.ask_as(1, command)
    }

    pub fn ask_as(&mut self, client: u32, command: &str) -> String {
        render(&self.send(client, &encode(command)))
    }

    /// What the client has been sent since it last looked.
    pub fn receive(&mut self, client: u32) -> String {
        render(&self.send(client, b""))
    }

    /// Delivers bytes from a client, who connects if need be, and returns what it is sent.
    pub fn send(&mut self, number: u32, bytes: &[u8]) -> Vec<u8> {
        let client = self.clients.entry(number).or_insert_with(|| {
            let peer = Peer { address: format!("10.0.0.{number}:5000").into(), ..Peer::default() };
            let wire = Rc::new(Wire::default());
            let id = self.engine.connect(peer, wire.clone());
            Client { id, input: Vec::new(), wire, next: Next::MoreInput }
        });
        client.input.extend(bytes);
        client.wire.is_woken.set(false);
        let mut output = Vec::new();
        loop {
            let turn = self.engine.run(client.id, &client.input);
            client.input.drain(..turn.consumed);
            client.next = turn.next;
            output.extend(self.engine.take_output(client.id));
            if turn.next != Next::AnotherTurn {
                return output;
            }
        }
    }

    pub fn client(&self, number: u32) -> &Client {
        &self.clients[&number]
    }

    pub fn is_closed(&mut self, client: u32) -> bool {
        self.send(client, b"");
        self.client(client).next == Next::Close
    }

    pub fn disconnect(&mut self, client: u32) {
        self.engine.disconnect(self.clients.remove(&client).unwrap().id);
    }

    /// Brings up a replica's link. What the primary sends goes to `Engine::follow` under this id.
    pub fn link_up(&mut self) -> ClientId {
        let wire = Rc::new(Wire::default());
        assert!(self.engine.begin_link(wire.clone()));
        self.engine.link_is_up(Peer::default(), wire)
    }

    /// Makes a client a replica that has had its snapshot.
    pub fn attach(&mut self, replica: u32) {
        self.ask_as(replica, "PSYNC ? -1");
        let id = self.client(replica).id;
        assert!(self.engine.begin_transfer(id).is_some());
        self.engine.end_transfer(id);
    }

    /// Moves the clock, and gives the engine no chance to notice.
    pub fn skip(&mut self, millis: i64) {
        self.world.now.update(|now| now + millis);
    }

    /// Moves the clock, and lets the engine catch up on its background work.
    pub fn wait(&mut self, millis: i64) {
        self.skip(millis);
        while self.engine.maintain() {}
    }

    /// One field of INFO.
    pub fn info(&mut self, field: &str) -> String {
        let info = String::from_utf8(self.send(0, &encode("INFO all"))).unwrap();
        let value = info.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_else(|| panic!("no {field} in {info}")).to_owned()
    }
}
