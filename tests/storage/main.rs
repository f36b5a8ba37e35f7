//! Storage on a disk in memory that fails on cue: no sockets, no threads and no real clock.

mod boards;
mod damage;
mod disk;
mod failures;
mod imports;
mod node;
#[allow(dead_code)]
#[path = "../engine/notation.rs"]
mod notation;
mod outages;
mod replay;
#[allow(dead_code)]
#[path = "../engine/simulation.rs"]
mod simulation;
mod switching;
mod workload;
