//! The counts of commands and errors behind INFO. CONFIG RESETSTAT starts them again.

use std::array;
use std::collections::BTreeMap;

use super::clients::Traffic;
use super::latencies::Latencies;
use super::troubles::Troubles;
use crate::keyspace::Millis;

/// Scripts can invent error codes without end.
const MAX_ERROR_CODES: usize = 128;

#[derive(Clone, Default)]
pub struct CommandStats {
    pub calls: u64,
    pub nanos: u64,
    pub rejected: u64,
    pub failed: u64,
    /// From its first call on, since it takes 24 KiB.
    pub latencies: Option<Box<Latencies>>,
}

#[derive(Default)]
pub struct Stats {
    /// In the registry's order.
    pub commands: Box<[CommandStats]>,
    pub errors: u64,
    pub errors_by_code: BTreeMap<String, u64>,
    pub troubles: Troubles,
    /// For each `Reason`.
    pub denials: [u64; 5],
    pub per_second: Flow,
    pub peak_memory: usize,
    pub peak_at: Millis,
    pub slow_commands: SlowCommands,
    /// The longest that one piece of work has kept all other clients waiting.
    pub longest_step_nanos: u64,
    /// When the rates were last worked out, and the flow until then.
    sampled: (Millis, Flow),
}

/// Commands, then bytes: from and to clients, from the primary and to replicas.
pub type Flow = [u64; 5];

#[derive(Default)]
pub struct SlowCommands {
    pub count: u64,
    pub nanos: u64,
    pub longest_nanos: u64,
}

impl Stats {
    pub fn new(commands: usize) -> Self {
        Self { commands: vec![CommandStats::default(); commands].into(), ..Self::default() }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.commands.len());
    }

    pub fn total_commands(&self) -> u64 {
        self.commands.iter().map(|command| command.calls).sum()
    }

    #[inline]
    pub fn note_step(&mut self, nanos: u64) {
        self.longest_step_nanos = nanos.max(self.longest_step_nanos);
    }

    pub fn count_error(&mut self, text: &str) {
        self.errors += 1;
        let code = text.split([' ', '\r']).next().filter(|code| code.len() <= 32).unwrap_or("ERR");
        if self.errors_by_code.len() < MAX_ERROR_CODES || self.errors_by_code.contains_key(code) {
            *self.errors_by_code.entry(code.to_owned()).or_default() += 1;
        }
    }

    #[cold]
    pub fn note_slow_command(&mut self, nanos: u64) {
        let slow = &mut self.slow_commands;
        slow.count += 1;
        slow.nanos += nanos;
        slow.longest_nanos = nanos.max(slow.longest_nanos);
    }

    /// Returns true once a second.
    pub fn sample(&mut self, now: Millis, used_memory: usize, traffic: &Traffic) -> bool {
        if used_memory > self.peak_memory {
            (self.peak_memory, self.peak_at) = (used_memory, now);
        }
        let elapsed = now.abs_diff(self.sampled.0);
        if elapsed >= 1000 {
            let &Traffic { input_bytes, output_bytes, followed_bytes, fed_bytes, .. } = traffic;
            let flow =
                [self.total_commands(), input_bytes, output_bytes, followed_bytes, fed_bytes];
            self.per_second = array::from_fn(|at| (flow[at] - self.sampled.1[at]) * 1000 / elapsed);
            self.sampled = (now, flow);
        }
        elapsed >= 1000
    }
}
