//! The suites, in the order in which they run.

mod boards;
mod clients;
mod connections;
mod features;
mod files;
mod jobs;
mod large;
mod memory;
mod pauses;
mod queues;
mod replica;
mod speed;

use anyhow::Result;

use crate::options::Options;
use crate::report::Table;
use crate::server::Lineup;

type Suite = fn(&Lineup, &Options) -> Result<Vec<Table>>;

pub const SUITES: [(&str, Suite); 12] = [
    ("speed", speed::in_memory),
    ("durable", speed::durable),
    ("replica", replica::run),
    ("memory", memory::run),
    ("queues", queues::run),
    ("large", large::run),
    ("files", files::run),
    ("connections", connections::run),
    ("pauses", pauses::run),
    ("features", features::run),
    ("boards", boards::run),
    ("clients", clients::run),
];
