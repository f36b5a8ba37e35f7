//! An engine and its storage, driven as the server drives them, one step at a time.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use zsetd::internal::{ClientId, Job, Next, Peer, Receipt, Sequel, Storage, Verdict};

use crate::data::read_data;
pub use crate::data::{DATABASES, Data};
use crate::disk::{Memory, Outage};
use crate::notation::{encode, render};
use crate::simulation::{START, Simulation, Wire};

pub const LOG: &str = "zsetd.log";

pub type Settings<'a> = &'a [(&'a str, &'a str)];

pub fn data_of(simulation: &mut Simulation) -> Data {
    read_data(|command| simulation.ask(command))
}

enum Step {
    Job(Job),
    Sequel(Sequel),
}

/// Replies that wait for their verdict.
pub struct Held(ClientId, Vec<u8>, Receipt);

pub struct Node {
    pub simulation: Simulation,
    pub disk: Memory,
    pub storage: Storage,
    steps: Vec<Step>,
    clients: BTreeMap<usize, ClientId>,
}

impl Node {
    pub fn start(disk: &Memory, settings: Settings) -> Result<Self, String> {
        Self::start_at(disk, settings, START)
    }

    pub fn start_at(disk: &Memory, settings: Settings, now: i64) -> Result<Self, String> {
        let mut simulation =
            Simulation::with(&[&[("dir", "."), ("appendonly", "yes")], settings].concat());
        simulation.world.now.set(now);
        let mut storage = Storage::new(Arc::new(disk.clone()), simulation.engine.config()).unwrap();
        storage.load(&mut simulation.engine);
        for job in storage.jobs(&mut simulation.engine) {
            job()(&mut storage, &mut simulation.engine);
        }
        if let Some(error) = storage.fatal.take() {
            return Err(error.to_string());
        }
        Ok(Self {
            simulation,
            disk: disk.clone(),
            storage,
            steps: vec![],
            clients: BTreeMap::new(),
        })
    }

    pub fn fresh(settings: Settings) -> Self {
        Self::start(&Memory::default(), settings).unwrap()
    }

    pub fn now(&self) -> i64 {
        self.simulation.world.now.get()
    }

    pub fn data(&mut self) -> Data {
        data_of(&mut self.simulation)
    }

    /// What the next start would find if the outage came now.
    pub fn data_after(&self, outage: Outage) -> Result<Data, String> {
        Ok(Self::start_at(&self.disk.after(outage), &[], self.now())?.data())
    }

    /// Gives a client one turn, with a command on each line.
    pub fn send(&mut self, client: usize, commands: &str) -> Held {
        let engine = &mut self.simulation.engine;
        let connect = || engine.connect(Peer::default(), Rc::new(Wire::default()));
        let id = *self.clients.entry(client).or_insert_with(connect);
        let input: Vec<u8> = commands.lines().flat_map(encode).collect();
        let turn = engine.run(id, &input);
        assert!(turn.consumed == input.len() && turn.next != Next::AnotherTurn);
        Held(id, engine.take_output(id), engine.take_receipt(id))
    }

    /// What the client is sent, unless it has to wait on.
    pub fn release(&mut self, Held(id, replies, receipt): &Held) -> Option<String> {
        if let Verdict::Wait = self.storage.verdict(*receipt) {
            self.storage.commit(&mut self.simulation.engine);
        }
        match self.storage.verdict(*receipt) {
            Verdict::Send => Some(render(replies)),
            Verdict::Wait => None,
            Verdict::Refuse(cause) => {
                Some(render(&self.simulation.engine.retract(*id, replies, cause)))
            }
        }
    }

    /// Runs no more jobs than the replies need.
    pub fn answer(&mut self, held: &Held) -> String {
        loop {
            if let Some(replies) = self.release(held) {
                return replies;
            }
            assert!(self.step(&mut Rng::with_seed(0)), "a reply waits for nothing");
        }
    }

    pub fn ask(&mut self, commands: &str) -> String {
        let held = self.send(0, commands);
        self.answer(&held)
    }

    /// Runs one job or one sequel, if there is any.
    pub fn step(&mut self, rng: &mut Rng) -> bool {
        let engine = &mut self.simulation.engine;
        self.steps.extend(self.storage.jobs(engine).into_iter().map(Step::Job));
        match rng.choice(0..self.steps.len()).map(|at| self.steps.remove(at)) {
            Some(Step::Job(job)) => self.steps.push(Step::Sequel(job())),
            Some(Step::Sequel(sequel)) => sequel(&mut self.storage, engine),
            None => return false,
        }
        true
    }

    pub fn finish_jobs(&mut self) {
        let mut rng = Rng::with_seed(0);
        assert!((0..1000).any(|_| !self.step(&mut rng)), "the jobs never end");
    }

    /// Lets time pass, enough for every retry and every sync.
    pub fn rest(&mut self) {
        for _ in 0..3 {
            self.finish_jobs();
            self.simulation.wait(5_000);
        }
        self.finish_jobs();
    }

    pub fn stop(mut self) -> Memory {
        self.storage.wind_down();
        self.finish_jobs();
        self.storage.close(&mut self.simulation.engine).unwrap();
        self.disk
    }
}
