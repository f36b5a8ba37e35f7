//! Seeded clients, with storage's jobs in between, and what the data must be because of them.

use fastrand::Rng;

use crate::node::{DATABASES, Data, Held, Node, Settings, data_of};
use crate::notation::{encode, render};
use crate::simulation::Simulation;

const CLIENTS: usize = 3;
const STEPS: usize = 260;

/// A write, a transaction or a script.
pub struct Unit {
    at: i64,
    commands: String,
    pub replies: Option<String>,
}

impl Unit {
    pub fn is_refused(&self) -> bool {
        self.replies.as_ref().is_some_and(|replies| replies.contains("MISCONF"))
    }
}

pub struct Workload {
    pub node: Node,
    /// In the order in which they ran.
    pub units: Vec<Unit>,
    held: [Option<(Held, usize)>; CLIENTS],
    rng: Rng,
    steps: usize,
}

impl Workload {
    pub fn new(settings: Settings, seed: u64) -> Self {
        let (node, rng) = (Node::fresh(settings), Rng::with_seed(seed));
        node.disk.state().operations = 0;
        Self { node, units: Vec::new(), held: Default::default(), rng, steps: 0 }
    }

    /// Returns whether there is more to do.
    pub fn step(&mut self) -> bool {
        self.steps += 1;
        let client = self.rng.usize(..CLIENTS);
        match self.rng.u8(..10) {
            _ if self.steps % 70 == 20 => drop(self.node.send(CLIENTS, "BGREWRITEAOF")),
            _ if self.steps % 110 == 50 => drop(self.node.send(CLIENTS, "BGSAVE")),
            0 => self.node.simulation.wait(self.rng.i64(0..600)),
            1..5 => drop(self.node.step(&mut self.rng)),
            _ if self.held[client].is_some() => self.release(client),
            _ => {
                let commands = self.commands();
                self.held[client] = Some((self.node.send(client, &commands), self.units.len()));
                self.units.push(Unit { at: self.node.now(), commands, replies: None });
            }
        }
        self.steps < STEPS
    }

    fn commands(&mut self) -> String {
        let (id, millis) = (self.units.len(), self.rng.u32(1..1500));
        let writes = match self.rng.u8(..8) {
            0 => format!("ZINCRBY board {id} m{}", id % 4),
            1 => format!("SET lease {id} PX {millis}"),
            2 => format!("APPEND lease {id},"),
            // This often changes nothing, and only because of a write just before it.
            3 => format!("SADD seen {}", id / 8),
            4 => format!("MULTI\nINCRBY a {id}\nPEXPIRE board {millis}\nDECRBY b {id}\nEXEC"),
            5 => format!("MULTI\nAPPEND trail {id},\nSELECT 0\nAPPEND trail {id},\nEXEC"),
            6 => format!(
                "EVAL \"redis.call('incr', 'a') return redis.call('zadd', 'board', {id}, 's')\" 0"
            ),
            _ => format!("APPEND trail {id},"),
        };
        format!("SELECT {}\n{writes}", self.rng.usize(..DATABASES))
    }

    fn release(&mut self, client: usize) {
        if let Some((held, unit)) = &self.held[client]
            && let Some(replies) = self.node.release(held)
        {
            (self.units[*unit].replies, self.held[client]) = (Some(replies), None);
        }
    }

    pub fn answer_all(&mut self) {
        for (held, unit) in self.held.iter_mut().flat_map(Option::take) {
            self.units[unit].replies = Some(self.node.answer(&held));
        }
    }

    /// How many units there are up to the last that was answered.
    pub fn answered(&self) -> usize {
        self.units.iter().rposition(|unit| unit.replies.is_some()).map_or(0, |last| last + 1)
    }

    /// Runs the units that weren't refused on an engine with no storage, which must give the same
    /// replies. `visit` sees it after each.
    pub fn model(&self, mut visit: impl FnMut(&mut Simulation)) -> Result<Data, String> {
        let mut model = Simulation::new();
        for unit in self.units.iter().filter(|unit| !unit.is_refused()) {
            model.world.now.set(unit.at);
            let input: Vec<u8> = unit.commands.lines().flat_map(encode).collect();
            let due = render(&model.send(2, &input));
            if let Some(replies) = unit.replies.as_ref().filter(|replies| **replies != due) {
                return Err(format!("{:?} got {replies} in place of {due}", unit.commands));
            }
            visit(&mut model);
        }
        model.world.now.set(self.node.now());
        Ok(data_of(&mut model))
    }
}
