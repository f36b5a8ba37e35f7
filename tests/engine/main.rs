//! The engine alone: no sockets, no files and no real clock.

mod expiry;
mod geo;
mod hashes;
mod manual;
mod notation;
mod random;
mod requests;
mod scans;
mod simulation;
mod transcripts;
