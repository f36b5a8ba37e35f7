//! The data that servers hold before a measurement. It is seeded, so every run has the same.

use std::ops::Range;

use anyhow::{Context, Result};
use fastrand::Rng;
use itertools::Itertools;

use crate::options::Scale;
use crate::server::Server;
use crate::wire::{Batch, command};

pub const MILLION: usize = 1_000_000;
pub const TOP_SCORE: u64 = 1_000_000_000;
/// A Unix time in milliseconds.
pub const EPOCH: u64 = 1_750_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    Players,
    Numbers,
    Uuids,
    /// Of 130 bytes, and alike but for an id.
    Json,
}

impl Names {
    /// Different indexes give different names, in no order.
    pub fn of(self, index: usize) -> String {
        let scattered = 100_000_000 + index as u64 * 282_475_249 % 900_000_000;
        match self {
            Self::Players => format!("player:{scattered}"),
            Self::Numbers => scattered.to_string(),
            Self::Json => format!(r#"{{"queue":"mail","id":{index:07},"body":"{:x<91}"}}"#, ""),
            Self::Uuids => {
                let hex = format!("{:032x}", Rng::with_seed(index as u64).u128(..));
                [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| &hex[digits]).join("-")
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scores {
    Spread,
    Tied,
    Fractional,
    Ascending,
    /// Like snowflake ids.
    Long,
    /// Points that often tie, moves and milliseconds.
    ThreeFields,
}

impl Scores {
    pub fn of(self, index: usize, rng: &mut Rng) -> String {
        match self {
            Self::Spread => rng.u64(..TOP_SCORE).to_string(),
            Self::Tied => rng.u64(..1_000).to_string(),
            Self::Fractional => (rng.f64() * 1e6).to_string(),
            Self::Long => rng.u64(1 << 61..1 << 62).to_string(),
            Self::ThreeFields => {
                format!("{}#{}#{}", rng.u64(..1_000), rng.u8(..), rng.u32(..600_000))
            }
            Self::Ascending => (EPOCH + index as u64).to_string(),
        }
    }
}

/// One sorted set, under the key `board`.
#[derive(Clone, Copy, PartialEq)]
pub struct Board {
    pub size: usize,
    pub names: Names,
    pub scores: Scores,
}

pub const BOARD: Board = Board { size: MILLION, names: Names::Players, scores: Scores::Spread };

impl Board {
    /// Gives each of those members a score.
    pub fn write(
        self,
        key: String,
        indexes: impl Iterator<Item = usize>,
        seed: u64,
    ) -> impl Iterator<Item = Batch> {
        let mut rng = Rng::with_seed(seed);
        let pairs = indexes.map(move |n| (self.scores.of(n, &mut rng), self.names.of(n)));
        groups(pairs, 100).map(move |pairs| command!("ZADD", &key, pairs))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SmallKey {
    Profile,
    Likes,
    Session,
}

impl SmallKey {
    fn write(self, n: usize, rng: &mut Rng) -> Batch {
        let user = Names::Numbers.of(n);
        match self {
            Self::Profile => {
                let fields =
                    [("name", format!("Player {n}")), ("avatar", format!("/a/{user}.png"))];
                command!("HSET", format!("user:{n}"), fields.to_vec(), "level", n % 100)
            }
            Self::Likes => {
                let users = [(); 3].map(|()| Names::Numbers.of(rng.usize(..MILLION)));
                command!("SADD", format!("likes:{n}"), users.to_vec())
            }
            Self::Session => command!(
                "SET",
                format!("session:{n}"),
                format!("{:x}", rng.u128(..1 << 96)),
                "EX",
                86_400
            ),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Data {
    Empty,
    /// No keys, and this script in the cache.
    Script(&'static str),
    Board(Board),
    /// `day:0` and so on. Each shares half of its players with the next.
    Days {
        days: usize,
        size: usize,
    },
    /// `following:0` and so on: user numbers below `among`, scored by time.
    Follows {
        users: usize,
        each: usize,
        among: usize,
    },
    /// `key:0` and so on, of one member each.
    Keys(usize),
    /// As many keys, each made by the command for its number.
    Small(usize, SmallKey),
}

impl Data {
    pub fn scaled(self, scale: Scale) -> Self {
        match self {
            Self::Empty | Self::Script(_) => self,
            Self::Board(board) => Self::Board(Board { size: scale.of(board.size), ..board }),
            Self::Days { days, size } => Self::Days { days, size: scale.of(size) },
            Self::Follows { users, each, among } => {
                Self::Follows { users: scale.of(users), each, among }
            }
            Self::Keys(count) => Self::Keys(scale.of(count)),
            Self::Small(count, kind) => Self::Small(scale.of(count), kind),
        }
    }

    pub fn members(self) -> usize {
        match self {
            Self::Empty | Self::Script(_) => 0,
            Self::Board(board) => board.size,
            Self::Days { days, size } => days * size,
            Self::Follows { users, each, .. } => users * each,
            Self::Keys(count) | Self::Small(count, _) => count,
        }
    }

    pub fn commands(self) -> Box<dyn Iterator<Item = Batch>> {
        let mut rng = Rng::with_seed(1);
        match self {
            Self::Empty => Box::new(std::iter::empty()),
            Self::Script(source) => Box::new([command!("SCRIPT", "LOAD", source)].into_iter()),
            Self::Board(board) => Box::new(board.write("board".into(), 0..board.size, 1)),
            Self::Days { days, size } => Box::new((0..days).flat_map(move |day| {
                let first = day * size / 2;
                BOARD.write(format!("day:{day}"), first..first + size, day as u64)
            })),
            Self::Follows { users, each, among } => Box::new((0..users).map(move |user| {
                let pairs = sample(&mut rng, 0..among, each).into_iter().map(|followed| {
                    (EPOCH - rng.u64(..30_000_000_000), Names::Numbers.of(followed))
                });
                command!("ZADD", format!("following:{user}"), pairs.collect_vec())
            })),
            Self::Small(count, kind) => Box::new((0..count).map(move |n| kind.write(n, &mut rng))),
            Self::Keys(count) => {
                Box::new((0..count).map(|n| command!("ZADD", format!("key:{n}"), n, "member")))
            }
        }
    }
}

/// Different numbers from the range, or all of them if it is too short.
pub fn sample(rng: &mut Rng, range: Range<usize>, count: usize) -> Vec<usize> {
    let count = count.min(range.len());
    std::iter::repeat_with(|| rng.usize(range.clone())).unique().take(count).collect()
}

pub fn groups<T>(items: impl Iterator<Item = T>, size: usize) -> impl Iterator<Item = Vec<T>> {
    items.batching(move |items| Some(items.take(size).collect_vec()).filter(|it| !it.is_empty()))
}

/// Sends the same commands to every server.
pub fn load(servers: &mut [Server], commands: impl Iterator<Item = Batch>) -> Result<()> {
    for batch in groups(commands, 64).map(Batch::from_iter) {
        for server in &mut *servers {
            server.client.send(&batch)?;
        }
        for Server { client, program, .. } in &mut *servers {
            client
                .receive(batch.commands, &mut Vec::new())
                .with_context(|| program.name.clone())?;
        }
    }
    Ok(())
}
