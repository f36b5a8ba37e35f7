//! The state of the server, for metrics and for the page.

use serde_json::{Map, Value as Json, json};

use crate::engine::parts::Parts;
use crate::engine::registry::REGISTRY;
use crate::engine::report;

pub struct CommandFigures {
    pub name: &'static str,
    pub calls: u64,
    pub failed: u64,
    pub rejected: u64,
    pub nanos: u64,
    /// The timed calls that took no longer than each of [`Figures::BOUNDS`], and then all of them.
    pub calls_within: Option<Vec<u64>>,
}

pub struct Figures {
    info: String,
    /// Those that have been sent.
    pub commands: Vec<CommandFigures>,
    pub hindrance: Option<&'static str>,
}

impl Figures {
    /// Nanoseconds.
    pub const BOUNDS: [u64; 16] = [
        250,
        500,
        1_000,
        2_500,
        5_000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        1_000_000,
        2_500_000,
        10_000_000,
        25_000_000,
        100_000_000,
        500_000_000,
    ];

    pub(super) fn of(parts: &Parts) -> Self {
        let all = REGISTRY.entries.iter().zip(&parts.stats.commands);
        let commands =
            all.filter(|(_, it)| it.calls + it.rejected > 0).map(|(entry, stats)| CommandFigures {
                name: entry.spec.name,
                calls: stats.calls,
                failed: stats.failed,
                rejected: stats.rejected,
                nanos: stats.nanos,
                calls_within: stats.latencies.as_ref().map(|it| it.calls_within(&Self::BOUNDS)),
            });
        Self {
            info: report::info_text(parts, &[]),
            commands: commands.collect(),
            hindrance: super::hindrance(parts),
        }
    }

    /// INFO's fields and their values.
    pub fn info(&self) -> impl Iterator<Item = (&str, &str)> {
        self.info.lines().filter_map(|line| line.split_once(':'))
    }

    pub(super) fn glance(&self) -> Json {
        let timed = || self.commands.iter().filter_map(|it| it.calls_within.as_ref());
        let calls_within = (0..=Self::BOUNDS.len()).map(|at| timed().map(|it| it[at]).sum::<u64>());
        json!({
            "info": self.info().map(|(field, value)| (field.into(), value.into())).collect::<Map<_, _>>(),
            "hindrance": self.hindrance,
            "bounds": Self::BOUNDS,
            "callsWithin": calls_within.collect::<Json>(),
        })
    }
}
