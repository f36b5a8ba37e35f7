//! An engine with pretend clients, and a clock and jobs that move only when told to.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use zsetd::Config;
use zsetd::internal::{
    ClientId, Disk, Engine, Host, Job, Link, Next, Outcome, Peer, Storage, Usage, declared_users,
};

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
}

impl Host for World {
    fn renew_certificates(&self, _: &Config) -> Result<(), String> {
        Ok(())
    }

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
    pub id: ClientId,
    pub input: Vec<u8>,
    pub wire: Rc<Wire>,
    pub next: Next,
}

/// A job that has yet to run, or what it gave.
enum Step {
    Job(Job),
    Outcome(Outcome),
}

pub struct Simulation {
    pub engine: Engine,
    pub world: Rc<World>,
    clients: BTreeMap<u32, Client>,
    steps: Vec<Step>,
    /// Those that the engine has not taken yet.
    outcomes: Vec<Outcome>,
}

impl Simulation {
    pub fn new() -> Self {
        Self::with(&[])
    }

    pub fn with(settings: &[(&str, &str)]) -> Self {
        Self::at(START, settings, None)
    }

    /// With the log on, unless the settings say otherwise. Gives the refusal if it can't load.
    pub fn on_disk(
        disk: Arc<dyn Disk>,
        settings: &[(&str, &str)],
        now: i64,
    ) -> Result<Self, String> {
        let settings = [&[("dir", "."), ("appendonly", "yes")], settings].concat();
        let mut simulation = Self::at(now, &settings, Some(disk));
        while simulation.engine.progress().is_some() {
            simulation.step(&mut Rng::with_seed(0));
            simulation.engine.take_failure().map_err(|error| error.to_string())?;
        }
        Ok(simulation)
    }

    fn at(now: i64, settings: &[(&str, &str)], disk: Option<Arc<dyn Disk>>) -> Self {
        let set = |config: Config, (name, value): &(&str, &str)| config.with(name, value).unwrap();
        let config = settings.iter().fold(Config::ephemeral(), set);
        let storage = disk.map(|disk| Storage::new(disk, &config).unwrap());
        let world = Rc::new(World { now: now.into(), ..World::default() });
        let engine =
            Engine::new(config.clone(), declared_users(&config).unwrap(), world.clone(), storage);
        Self { engine, world, clients: BTreeMap::new(), steps: Vec::new(), outcomes: Vec::new() }
    }

    /// Runs one of storage's jobs or hands in one outcome, if there is any.
    pub fn step(&mut self, rng: &mut Rng) -> bool {
        self.keep();
        match rng.choice(0..self.steps.len()).map(|at| self.steps.remove(at)) {
            Some(Step::Job(job)) => self.steps.push(Step::Outcome(job())),
            Some(Step::Outcome(outcome)) => {
                self.outcomes.push(outcome);
                self.keep();
            }
            None => return false,
        }
        true
    }

    fn keep(&mut self) {
        self.steps.extend(self.engine.keep(&mut self.outcomes).into_iter().map(Step::Job));
    }

    pub fn finish_jobs(&mut self) {
        let mut rng = Rng::with_seed(0);
        assert!((0..1000).any(|_| !self.step(&mut rng)), "the jobs never end");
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

    /// Delivers bytes from a client, and returns what it is sent. It runs no more jobs than that takes.
    pub fn send(&mut self, number: u32, bytes: &[u8]) -> Vec<u8> {
        self.turn(number, bytes);
        let mut output = Vec::new();
        loop {
            let (piece, next) = (self.take_output(number), self.client(number).next);
            if piece.is_none() || next == Next::Paused {
                let is_woken = |server: &Self| server.client(number).wire.is_woken.get();
                assert!(
                    self.step(&mut Rng::with_seed(0))
                        || is_woken(self)
                        || piece.is_none() && !self.is_held(number),
                    "a reply waits for nothing"
                );
            }
            let Some(piece) = piece else { continue };
            output.extend(piece);
            if !matches!(next, Next::AnotherTurn | Next::Paused) {
                return output;
            }
            self.turn(number, b"");
        }
    }

    /// Gives a client, who connects if need be, one turn with some more input.
    pub fn turn(&mut self, number: u32, bytes: &[u8]) -> Next {
        let client = self.clients.entry(number).or_insert_with(|| {
            let peer = Peer { address: format!("10.0.0.{number}:5000").into(), ..Peer::default() };
            let wire = Rc::new(Wire::default());
            let id = self.engine.connect(peer, wire.clone());
            Client { id, input: Vec::new(), wire, next: Next::MoreInput }
        });
        client.input.extend(bytes);
        client.wire.is_woken.set(false);
        let turn = self.engine.run(client.id, &client.input);
        client.input.drain(..turn.consumed);
        client.next = turn.next;
        turn.next
    }

    pub fn is_held(&self, number: u32) -> bool {
        self.engine.is_held(self.client(number).id)
    }

    /// `None` if appending to the log is not enough for the client's replies.
    pub fn take_output(&mut self, number: u32) -> Option<Vec<u8>> {
        let id = self.client(number).id;
        self.engine.take_output(id).or_else(|| {
            self.engine.commit();
            self.engine.take_output(id)
        })
    }

    pub fn is_connected(&self, number: u32) -> bool {
        self.clients.contains_key(&number)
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

    /// Brings up a replica's link. What the primary sends goes to `Follower::follow` under this id.
    pub fn link_up(&mut self) -> ClientId {
        let wire = Rc::new(Wire::default());
        assert!(self.engine.follower().begin_link(wire.clone()));
        self.engine.follower().link_is_up(Peer::default(), wire)
    }

    /// Makes a client a replica that has had its snapshot.
    pub fn attach(&mut self, replica: u32) {
        self.ask_as(replica, "PSYNC ? -1");
        let id = self.client(replica).id;
        assert!(self.engine.begin_transfer(id).is_some());
        self.engine.end_transfer(id);
        self.send(replica, b"");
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
