//! The counts behind INFO. CONFIG RESETSTAT starts them again.

use std::collections::BTreeMap;

use super::registry::REGISTRY;
use crate::keyspace::Millis;

/// Scripts can invent error codes without end.
const MAX_ERROR_CODES: usize = 128;

#[derive(Clone, Copy, Default)]
pub struct CommandStats {
    pub calls: u64,
    pub nanos: u64,
    pub rejected: u64,
    pub failed: u64,
}

#[derive(Default)]
pub struct Stats {
    pub connections: u64,
    pub rejected_connections: u64,
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub input_limit_drops: u64,
    pub output_limit_drops: u64,
    pub full_syncs: u64,
    pub partial_syncs: u64,
    pub refused_partial_syncs: u64,
    pub commands: PerCommand,
    pub errors: u64,
    pub errors_by_code: BTreeMap<String, u64>,
    pub commands_per_second: u64,
    pub peak_memory: usize,
    /// The longest that one piece of work has kept all other clients waiting.
    pub longest_step_nanos: u64,
    /// When the rate was last worked out, and the number of commands until then.
    sampled: (Millis, u64),
}

/// In the registry's order.
pub struct PerCommand(pub Box<[CommandStats]>);

impl Default for PerCommand {
    fn default() -> Self {
        Self(vec![CommandStats::default(); REGISTRY.entries.len()].into())
    }
}

impl Stats {
    pub fn total_commands(&self) -> u64 {
        self.commands.0.iter().map(|command| command.calls).sum()
    }

    pub fn count_error(&mut self, text: &str) {
        self.errors += 1;
        let code = text.split([' ', '\r']).next().filter(|code| code.len() <= 32).unwrap_or("ERR");
        if self.errors_by_code.len() < MAX_ERROR_CODES || self.errors_by_code.contains_key(code) {
            *self.errors_by_code.entry(code.to_owned()).or_default() += 1;
        }
    }

    /// Returns true once a second.
    pub fn sample(&mut self, now: Millis, used_memory: usize) -> bool {
        self.peak_memory = self.peak_memory.max(used_memory);
        let elapsed = now.abs_diff(self.sampled.0);
        if elapsed >= 1000 {
            let commands = self.total_commands();
            self.commands_per_second = (commands - self.sampled.1) * 1000 / elapsed;
            self.sampled = (now, commands);
        }
        elapsed >= 1000
    }
}
