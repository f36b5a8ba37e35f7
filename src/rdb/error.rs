//! Why a snapshot can't be read.

use std::io;

use super::format::{NEWEST_REDIS_VERSION, OLDEST_VERSION, VALKEY_VERSION};
use crate::collections::Duplicate;

pub type Result<T = (), E = Cause> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{cause} (at offset {offset})")]
pub struct Error {
    pub cause: Cause,
    /// How many bytes had been read when the cause showed.
    pub offset: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("the snapshot is cut short")]
    CutShort,
    #[error("the snapshot is damaged: {0}")]
    Damaged(&'static str),
    #[error("this is not a snapshot: it has no RDB header")]
    NoHeader,
    #[error(
        "the snapshot is too new: its version is {0}, and zsetd reads Redis's up to \
         {NEWEST_REDIS_VERSION} and Valkey's {VALKEY_VERSION}"
    )]
    TooNew(u16),
    #[error(
        "the snapshot is too old: its version is {0}, and zsetd reads from {OLDEST_VERSION} on"
    )]
    TooOld(u16),
    #[error("the key \"{}\" has the unknown type {tag}", key[..key.len().min(128)].escape_ascii())]
    UnknownType { tag: u8, key: Box<[u8]> },
    #[error("the snapshot can't be read: {0}")]
    Io(#[from] io::Error),
}

impl From<Duplicate> for Cause {
    fn from(_: Duplicate) -> Self {
        Self::Damaged("a member comes twice")
    }
}
