//! The suites, in the order in which they run.

mod boards;
mod clients;
mod connections;
mod features;
mod files;
mod game;
mod jobs;
mod large;
mod memory;
mod pauses;
mod periods;
mod queues;
mod replica;
mod speed;
mod stalls;

use anyhow::Result;

use crate::options::Options;
use crate::report::Table;
use crate::server::Lineup;

type Suite = fn(&Lineup, &Options) -> Result<Vec<Table>>;

pub const SUITES: [(&str, Suite); 16] = [
    ("speed", speed::in_memory),
    ("durable", speed::durable),
    ("scripts", speed::of_scripts),
    ("tls", speed::over_tls),
    ("replica", replica::run),
    ("memory", memory::run),
    ("queues", queues::run),
    ("large", large::run),
    ("files", files::run),
    ("connections", connections::run),
    ("pauses", pauses::run),
    ("stalls", stalls::run),
    ("features", features::run),
    ("boards", boards::run),
    ("periods", periods::run),
    ("clients", clients::run),
];
