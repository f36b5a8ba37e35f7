//! The engine alone: no sockets, no files and no real clock.

mod boards;
mod caching;
mod exact;
mod examples;
mod expiry;
mod geo;
mod hashes;
mod large;
mod limits;
mod manual;
mod monitoring;
mod notation;
mod operations;
mod pauses;
mod periods;
mod primaries;
mod random;
mod refusals;
mod replicas;
mod requests;
mod scans;
mod screens;
mod scripts;
#[expect(dead_code, reason = "the storage's tests use the rest")]
mod simulation;
mod suggestions;
mod tooling;
mod tracking;
mod transcripts;
mod users;
mod waiting;
