//! The rows of the speed suite. To add one, add an entry to `WORKLOADS`.

use std::sync::LazyLock;

use fastrand::Rng;
use sha1::{Digest, Sha1};

use crate::data::{BOARD, Board, Data, EPOCH, MILLION, Names, Scores, SmallKey, TOP_SCORE};
use crate::wire::{Batch, command};

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    /// Neighbours with the same data share their servers.
    pub data: Data,
    /// The commands of one step. Their replies must not depend on the other connections.
    pub step: fn(&mut Step) -> Vec<Batch>,
    /// In each round.
    pub steps: usize,
    /// The steps that a connection sends at once.
    pub depth: usize,
    pub connections: usize,
    /// Whether the durable suite runs it too.
    pub writes: bool,
}

pub struct Step {
    pub rng: Rng,
    pub data: Data,
    /// Counts up through all rounds.
    pub number: usize,
    pub connection: usize,
}

pub const CONNECTIONS: usize = 16;

impl Step {
    fn board(&self) -> Board {
        let Data::Board(board) = self.data else { panic!("this workload needs a board") };
        board
    }

    /// A member near that fraction of the board. No other connection gets it, so every server
    /// sees its writes in the same order.
    fn member_at(&self, fraction: f64) -> String {
        let Board { size, names, .. } = self.board();
        let group = (fraction * (size / CONNECTIONS) as f64) as usize;
        names.of(group * CONNECTIONS + self.connection)
    }

    pub fn member(&mut self) -> String {
        let fraction = self.rng.f64();
        self.member_at(fraction)
    }

    /// Four in five picks go to 1% of the members.
    fn popular_member(&mut self) -> String {
        let fraction = self.rng.f64() * if self.rng.u8(..5) == 0 { 1.0 } else { 0.01 };
        self.member_at(fraction)
    }

    fn following(&mut self) -> String {
        let Data::Follows { users, .. } = self.data else { panic!("this workload needs follows") };
        format!("following:{}", self.rng.usize(..users))
    }
}

const fn read(name: &'static str, data: Data, step: fn(&mut Step) -> Vec<Batch>) -> Workload {
    Workload { name, data, step, steps: 51_200, depth: 32, connections: CONNECTIONS, writes: false }
}

pub const fn write(name: &'static str, data: Data, step: fn(&mut Step) -> Vec<Batch>) -> Workload {
    Workload { writes: true, ..read(name, data, step) }
}

impl Workload {
    const fn paced(self, steps: usize, depth: usize) -> Self {
        Self { steps, depth, ..self }
    }

    const fn once(self) -> Self {
        Self { steps: 1, depth: 1, connections: 1, ..self }
    }
}

const PLAYERS: Data = Data::Board(BOARD);
const TIED: Data = Data::Board(Board { scores: Scores::Tied, ..BOARD });
const UUIDS: Data = Data::Board(Board { names: Names::Uuids, ..BOARD });
const FRACTIONS: Data = Data::Board(Board { scores: Scores::Fractional, ..BOARD });
const TIMELINE: Data = Data::Board(Board { scores: Scores::Ascending, ..BOARD });
const TWO_DAYS: Data = Data::Days { days: 2, size: 200_000 };
pub const SETS_OF_50: Data = Data::Follows { users: 20_000, each: 50, among: 100_000 };
pub const SETS_OF_500: Data = Data::Follows { users: 2_000, each: 500, among: 5_000 };
pub const SETS_OF_3: Data = Data::Follows { users: MILLION, each: 3, among: MILLION };
pub const PROFILES: Data = Data::Small(MILLION, SmallKey::Profile);

pub const SCORE: Workload = read("score", PLAYERS, score);
pub const RANK: Workload = read("rank", PLAYERS, rank);
pub const TOP_TEN: Workload =
    read("top ten", PLAYERS, |_| vec![command!("ZREVRANGE", "board", 0, 9, "WITHSCORES")]);
pub const PAGE: Workload = read("page of 100", PLAYERS, page).paced(5_120, 4);
pub const INCREMENT: Workload = write("increment", PLAYERS, increment);
pub const TIED_INCREMENT: Workload = write("increment, tied scores", TIED, |step| {
    vec![command!("ZINCRBY", "board", 1, step.member())]
});
pub const UNPIPELINED: Workload =
    write("increment, unpipelined", PLAYERS, increment).paced(16_000, 1);

pub const WORKLOADS: &[Workload] = &[
    SCORE,
    RANK,
    read("count", PLAYERS, |step| {
        let (a, b) = (step.rng.u64(..TOP_SCORE), step.rng.u64(..TOP_SCORE));
        vec![command!("ZCOUNT", "board", a.min(b), a.max(b))]
    }),
    TOP_TEN,
    PAGE,
    read("rank, skewed access", PLAYERS, |step| {
        vec![command!("ZREVRANK", "board", step.popular_member())]
    }),
    INCREMENT,
    write("increment, skewed access", PLAYERS, |step| {
        vec![command!("ZINCRBY", "board", step.rng.u32(1..1_000_000), step.popular_member())]
    }),
    UNPIPELINED,
    write("insert", PLAYERS, insert),
    TIED_INCREMENT,
    read("score, UUID members", UUIDS, score),
    read("rank, UUID members", UUIDS, rank),
    write("increment, UUID members", UUIDS, increment),
    read("page of 100, fractional scores", FRACTIONS, page).paced(2_560, 4),
    write("increment, fractional scores", FRACTIONS, |step| {
        vec![command!("ZINCRBY", "board", step.rng.f64() * 1e3, step.member())]
    }),
    write("insert, ascending scores", TIMELINE, insert),
    write("follow and unfollow", SETS_OF_50, follow_and_unfollow).paced(20_480, 8),
    read("common followings", SETS_OF_500, |step| {
        vec![command!("ZINTER", 2, step.following(), step.following())]
    })
    .paced(2_048, 2),
    write("follow and unfollow, 1M sets of 3", SETS_OF_3, follow_and_unfollow).paced(20_480, 8),
    read("read one of 1M profiles", PROFILES, |step| {
        let key = format!("user:{}", step.rng.usize(..step.data.members()));
        vec![command!("HMGET", key, "name", "avatar")]
    }),
    write("sliding-window limiter", Data::Empty, limit_rate).paced(20_480, 8),
    write("ZINTERSTORE of 2 x 200k", TWO_DAYS, |_| {
        vec![command!("ZINTERSTORE", "result", 2, "day:0", "day:1")]
    })
    .once(),
    write("ZUNIONSTORE of 2 x 200k", TWO_DAYS, |_| {
        vec![command!("ZUNIONSTORE", "result", 2, "day:0", "day:1")]
    })
    .once(),
];

pub const SCRIPTS: &[Workload] = &[
    write("scripted limiter", Data::Script(LIMITER), |step| {
        let key = format!("limit:{}:{}", step.connection, step.rng.u8(..128));
        vec![command!("EVALSHA", LIMITER_DIGEST.as_str(), 1, key, EPOCH + step.number as u64)]
    })
    .paced(20_480, 8),
    read("a script reads 40,000 JSON members", JOBS, |_| {
        vec![command!("EVAL", "return #redis.call('ZRANGE', KEYS[1], 0, -1)", 1, "board")]
    })
    .once(),
];

const JOBS: Data = Data::Board(Board { size: 40_000, names: Names::Json, ..BOARD });

const LIMITER: &str = "
    redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, ARGV[1] - 32768)
    if redis.call('ZCARD', KEYS[1]) >= 100 then return 0 end
    redis.call('ZADD', KEYS[1], ARGV[1], 'request:' .. ARGV[1])
    redis.call('EXPIRE', KEYS[1], 3600)
    return 1";
static LIMITER_DIGEST: LazyLock<String> =
    LazyLock::new(|| const_hex::encode(Sha1::digest(LIMITER)));

/// Keys whose contents are compared after a workload, since a write's reply says little.
pub const WRITTEN_KEYS: [&str; 4] = ["board", "result", "following:0", "limit:0:0"];

fn score(step: &mut Step) -> Vec<Batch> {
    vec![command!("ZSCORE", "board", step.member())]
}

fn rank(step: &mut Step) -> Vec<Batch> {
    vec![command!("ZREVRANK", "board", step.member())]
}

fn page(step: &mut Step) -> Vec<Batch> {
    let first = step.rng.usize(..step.board().size - 100);
    vec![command!("ZREVRANGE", "board", first, first + 99, "WITHSCORES")]
}

fn increment(step: &mut Step) -> Vec<Batch> {
    vec![command!("ZINCRBY", "board", step.rng.u32(1..1_000_000), step.member())]
}

fn insert(step: &mut Step) -> Vec<Batch> {
    let Board { size, names, scores } = step.board();
    let index = size + step.number;
    vec![command!("ZADD", "board", scores.of(index, &mut step.rng), names.of(index))]
}

fn follow_and_unfollow(step: &mut Step) -> Vec<Batch> {
    let (key, stranger) = (step.following(), Names::Numbers.of(1_000_000 + step.number));
    vec![
        command!("ZSCORE", &key, &stranger),
        command!("ZADD", &key, EPOCH + step.number as u64, &stranger),
        command!("ZREM", &key, &stranger),
    ]
}

/// 2,048 callers, each with about 16 requests in its window.
fn limit_rate(step: &mut Step) -> Vec<Batch> {
    let key = format!("limit:{}:{}", step.connection, step.rng.u8(..128));
    let now = EPOCH + step.number as u64;
    vec![
        command!("ZREMRANGEBYSCORE", &key, 0, now - 32_768),
        command!("ZADD", &key, now, format!("request:{}", step.number)),
        command!("ZCARD", &key),
        command!("EXPIRE", &key, 3_600),
    ]
}
