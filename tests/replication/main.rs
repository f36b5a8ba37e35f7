//! Real servers that follow each other, through relays that cut the link on cue.

mod client;
#[path = "../storage/commands.rs"]
mod commands;
mod convergence;
#[path = "../storage/data.rs"]
mod data;
mod links;
mod node;
#[path = "../engine/notation.rs"]
mod notation;
#[expect(dead_code, reason = "the program's tests use the rest")]
#[path = "../process/mod.rs"]
mod process;
mod relay;
mod snapshots;
