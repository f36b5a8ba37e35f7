//! The clients' state and the gate that every command passes. Request bytes go in and reply bytes
//! come out: the engine does no I/O, and has the time from its [`Host`].

mod blocking;
mod client;
mod control;
mod error;
mod gate;
mod host;
mod journal;
mod lifecycle;
mod look_ahead;
mod manual;
mod pipeline;
mod receipt;
mod registry;
mod replay;
mod replication;
mod reply_budget;
mod stats;
mod syntax;

use std::collections::BTreeSet;
use std::rc::Rc;

use blocking::Waiters;
pub use client::{Buffers, ClientId};
use client::{Client, Clients};
pub use control::Progress;
use control::{Channels, Persistence, RunningScript, SlowLog};
use error::{Error, Result};
pub use host::{Host, Link, Peer, Usage};
use journal::Journal;
pub use journal::Mark;
pub use manual::command_list;
pub use pipeline::Next;
pub use receipt::Receipt;
pub use replay::{Replay, ReplayError};
use replication::Replication;
pub use replication::{FullSync, Offset, Resumption, Transfer};
use stats::Stats;

use crate::config::Config;
use crate::keyspace::{Garbage, Keyspace, Millis};
use crate::resp::{REDIS_VERSION, Reply};
use crate::script::Scripts;

pub struct Engine {
    config: Config,
    host: Rc<dyn Host>,
    pub(crate) keyspace: Keyspace,
    pub(crate) journal: Journal,
    is_logging: bool,
    pub(crate) persistence: Persistence,
    replication: Replication,
    clients: Clients,
    /// The client whose command is running.
    current: ClientId,
    waiters: Waiters,
    channels: Channels,
    monitors: BTreeSet<ClientId>,
    scripts: Scripts,
    /// A script that has run for so long that other clients get turns, and BUSY, meanwhile.
    busy: Option<Box<RunningScript>>,
    slow_log: SlowLog,
    stats: Stats,
    /// The stopwatch's latest reading. One command's end is the next one's start.
    lap: u64,
    /// The time that the data has, in microseconds.
    turn_micros: i64,
    last_serial: u64,
    started: Millis,
    run_id: String,
}

impl Engine {
    pub fn new(config: Config, host: Rc<dyn Host>) -> Self {
        let started = host.unix_micros() / 1000;
        let mut engine = Self {
            config,
            keyspace: Keyspace::default(),
            journal: Journal::default(),
            persistence: Persistence { saved_at: started, ..Persistence::default() },
            is_logging: false,
            replication: Replication::default(),
            clients: Clients::default(),
            current: ClientId::default(),
            waiters: Waiters::default(),
            channels: Channels::default(),
            monitors: BTreeSet::new(),
            scripts: Scripts::default(),
            busy: None,
            slow_log: SlowLog::default(),
            stats: Stats::default(),
            lap: 0,
            turn_micros: 0,
            last_serial: 0,
            started,
            run_id: random_id(),
            host,
        };
        engine.update_expiry();
        engine.define_configured_boards();
        engine
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Does a slice of the work that no command asks for. Returns whether more is waiting.
    pub fn maintain(&mut self) -> bool {
        self.timed(Self::do_chores)
    }

    /// Counts `work` towards the longest step in INFO.
    pub fn timed<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let start = self.host.stopwatch();
        let result = work(self);
        self.note_step(self.host.stopwatch().saturating_sub(start));
        result
    }

    #[inline]
    fn note_step(&mut self, nanos: u64) {
        self.stats.longest_step_nanos = nanos.max(self.stats.longest_step_nanos);
    }

    fn do_chores(&mut self) -> bool {
        let now = self.read_clock();
        if self.stats.sample(now, self.used_memory()) {
            self.drop_idle_clients(now);
            self.check_replicas(now);
        }
        if self.is_busy() {
            return false;
        }
        let more_is_due = self.keyspace.sweep();
        self.seal_removals();
        self.pass_on();
        more_is_due
    }

    /// Whether a script is half done, so that the data is in no state to be copied or replaced.
    pub fn is_busy(&self) -> bool {
        self.busy.is_some()
    }

    pub fn now(&self) -> Millis {
        self.host.unix_micros() / 1000
    }

    pub fn take_garbage(&mut self) -> Vec<Garbage> {
        self.keyspace.take_garbage()
    }

    /// For the data, time stands still while a script runs.
    fn read_clock(&mut self) -> Millis {
        let micros = self.host.unix_micros();
        if self.busy.is_none() {
            (self.turn_micros, self.keyspace.now) = (micros, micros / 1000);
        }
        micros / 1000
    }

    /// The data and the scripts. Clients' buffers have limits of their own.
    pub fn used_memory(&self) -> usize {
        self.keyspace.heap_bytes() + self.scripts.used_memory()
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

/// Forty hexadecimal digits, as Redis's tools expect of an id.
pub fn random_id() -> String {
    (0..40).map(|_| fastrand::digit(16)).collect()
}
