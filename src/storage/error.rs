//! Why a data folder can't be used. Each text says what to do.

use std::io;
use std::path::PathBuf;

use super::record::VERSION;
use crate::engine::ReplayError;
use crate::keyspace::BoardError;
use crate::rdb;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another server is using {}: stop it, or choose another --dir", .0.display())]
    Locked(PathBuf),
    #[error(
        "{first} and {second} both hold data, and neither was made from the other: move the one \
         that you don't want out of {folder}",
        folder = .folder.display()
    )]
    Rivals { folder: PathBuf, first: String, second: String },
    #[error("{}: {}", .0.display(), .1)]
    In(PathBuf, Fault),
}

/// What is wrong with one file.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Snapshot(#[from] rdb::Error),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("its boards are damaged: {0}")]
    Boards(#[from] BoardError),
    #[error("this is not a zsetd log")]
    NotALog,
    #[error("its format is version {0}, and this zsetd reads up to {VERSION}: use a newer one")]
    TooNew(u32),
    #[error("damaged at offset {0}; `zsetd repair` keeps the data before that, and the original")]
    Damaged(u64),
    #[error("cut short at offset {0}; `redis-check-aof --fix` drops the unfinished command")]
    CutCommands(u64),
    #[error("damaged at offset {0}: {1}")]
    BadCommands(u64, String),
    #[error("line {0} is not understood")]
    BadManifest(usize),
}
