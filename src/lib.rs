//! A sorted-set server that speaks the Redis protocol.
//!
//! The library is for starting one inside another program, such as a test: see [`Server`].

mod acl;
mod admission;
mod cli;
mod collections;
mod command;
mod config;
mod engine;
mod folder;
mod glob;
mod id;
mod integer;
mod keyspace;
mod legible;
mod quote;
mod rdb;
mod replay;
mod resp;
mod script;
mod server;
mod short;
mod slot;
mod storage;
mod varint;

pub use config::{Config, ConfigError};
pub use server::{Server, StartError};

/// For the project's own program, tests and benchmarks. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main;
    pub use crate::collections::{Direction, Probe, SortedSet, Ties};
    pub use crate::config::{Allocator, Loader, Profile, setting_list};
    pub use crate::engine::{
        ClientId, Engine, FullSync, Host, Link, Next, Peer, Usage, command_list, declared_users,
    };
    pub use crate::resp::inline::split_words;
    pub use crate::resp::{Limits, Reply, Scanned, Scanner};
    pub use crate::storage::{Disk, File, Folder, Job, Loading, Outcome, Stamp, Storage, check};
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
struct Guide;
