//! Seeded commands of every kind that writes.

use fastrand::Rng;

use crate::data::DATABASES;

/// K is a key, M a member, N a small number, D a database, T a time near now, P a DUMP payload.
pub const COMMANDS: &str = "SET K N; SET K N EX 1; SET K N PX N NX; SET K N PXAT T; SET K N KEEPTTL
    SET K N XX GET; SETEX K 1 N; PSETEX K N N; SETNX K N; GETSET K N; MSET K N K N; MSETNX K N K N
    GETEX K PX N; GETEX K PXAT T; GETEX K PERSIST; GETDEL K; GET K; INCR K; DECRBY K N
    INCRBYFLOAT K 0.1; APPEND K N; SETRANGE K 1 N; EXPIRE K 1; PEXPIRE K N; PEXPIRE K N GT
    PEXPIRE K N NX; PEXPIRE K -1; PEXPIREAT K T; PERSIST K; RESTORE K N P; RESTORE K 0 P REPLACE
    RESTORE K T P REPLACE ABSTTL; DEL K K; UNLINK K; RENAME K K; RENAMENX K K; COPY K K
    COPY K K DB D REPLACE; MOVE K D; SWAPDB D D; SELECT D; SELECT D; SADD K M M M; SADD K M M M M
    SREM K M; SPOP K; SPOP K 2; SPOP K 99; SMOVE K K M; SUNIONSTORE K K K; SINTERSTORE K K K
    SDIFFSTORE K K K; ZADD K N M N M; ZADD K N M N M N M; ZADD K GT CH N M; ZINCRBY K 0.1 M
    ZREM K M; ZPOPMIN K; ZPOPMAX K 2; ZMPOP 2 K K MIN; BZPOPMIN K K 0; BZPOPMAX K 0.05
    BZMPOP 0 2 K K MAX COUNT 2; ZUNIONSTORE K 2 K K WEIGHTS 0.1 N; ZINTERSTORE K 2 K K
    ZDIFFSTORE K 2 K K; ZRANGESTORE K K 0 1; ZREMRANGEBYRANK K 0 0; ZREMRANGEBYSCORE K 0 N
    GEOADD K 1 2 M 2 1 M; GEOSEARCHSTORE K K FROMLONLAT 1 1 BYRADIUS 500 km STOREDIST
    GEORADIUS K 1 1 500 km COUNT 1 ANY STORE K; HSET K M N M N; HSETNX K M N; HINCRBY K M N
    HINCRBYFLOAT K M 0.1; HDEL K M; HGETDEL K FIELDS 1 M
    EVAL \"redis.call('set',KEYS[1],redis.call('time')[2],'px',50)redis.call('spop',KEYS[2])\" 2 K K
    EVAL \"redis.call('select',ARGV[1])redis.call('zadd',KEYS[1],math.random(),'r')\" 1 K D";

/// As above, and G is a glob, B a direction, C a cap and S one of few scores.
pub const BOARD_COMMANDS: &str = "ZBOARD DEFINE G B; ZBOARD DEFINE G B CAP C; ZBOARD DROP G
    ZBOARD DROP G; ZADD K S M S M S M; ZADD K S M S M S M S M S M; ZADD K NX S M; ZINCRBY K S M
    ZINCRBY K S M; ZREM K M; ZPOPMIN K; ZPOPMAX K 0; ZMPOP 2 K K MAX COUNT 2; BZPOPMIN K K 0
    ZREMRANGEBYRANK K 1 1; ZREMRANGEBYSCORE K S S; ZREMRANGEBYLEX K - [m3; ZRANGESTORE K K 0 2 REV
    ZUNIONSTORE K 2 K K; ZUNIONSTORE K 2 K K REV LIMIT 0 C; ZINTERSTORE K 2 K K LIMIT 1 C
    ZDIFFSTORE K 2 K K REV; GEOADD K 1 2 M 1 2 M; GEORADIUS K 1 1 500 km STORE K; ZCARD K
    ZSTANDINGS K AMONG K; ZPEXPIRE K N MEMBERS 3 M M M; ZPEXPIRE K N GT MEMBERS 2 M M
    ZEXPIRE K 1 NX MEMBERS 2 M M; ZPEXPIREAT K T MEMBERS 4 M M M M; ZPERSIST K MEMBERS 2 M M
    PEXPIRE K N; RENAME K K; COPY K K DB D REPLACE; MOVE K D; SWAPDB D D; SELECT D; SET K N PX N
    RESTORE K 0 P REPLACE; RESTORE K N P REPLACE; RESTORE K 0 P; DEL K
    EVAL \"redis.call('zadd',KEYS[1],1,'r')redis.call('zpexpire',KEYS[1],40,'members',1,'r')\" 1 K";

/// As above, and X is a score near an edge, Y one with more fields.
pub const EXACT_COMMANDS: &str = "ZBOARD DEFINE G B EXACT; ZBOARD DEFINE G B THEN B; ZBOARD DROP G
    ZBOARD DEFINE G B THEN B CAP C; ZBOARD DEFINE G B; ZADD K X M X M; ZADD K Y M Y M S M; ZADD K S M S M
    ZADD K GT CH X M X M; ZADD K LT Y M; ZADD K XX INCR Y M; ZINCRBY K S M; ZINCRBY K X M; ZINCRBY K Y M
    ZINCRBY K 1.0E1 M; ZREMRANGEBYSCORE K X X; ZPOPMIN K; ZUNIONSTORE K 2 K K; GEOADD K 1 2 M; DEL K; DEL K
    ZINTERSTORE K 2 K K WEIGHTS S 1 AGGREGATE MAX; ZDIFFSTORE K 2 K K; ZRANGESTORE K K X X BYSCORE
    ZPEXPIRE K N MEMBERS 2 M M; PEXPIRE K N; RENAME K K; COPY K K DB D REPLACE; RESTORE K 0 P REPLACE";

/// As above, and R is a rule, W a key's window or period, and A a time up to two hours ago.
pub const PERIOD_COMMANDS: &str = "ZBOARD DEFINE G B R ROLLING 2 1 EVERY HOUR KEEP C
    ZBOARD DEFINE G B R THEN B CAP C ROLLING 1 1 EVERY HOUR KEEP S; ZBOARD DEFINE k* B R EXACT ROLLING 2 1
    ZBOARD DEFINE G B KEEPTIES EVERY DAY KEEP 0 ZONE Asia/Tokyo; ZBOARD DROP G; ZSUBMIT K M S; ZSUBMIT K M S
    ZSUBMIT K M S; ZSUBMIT K M N; ZSUBMIT K M 0.1; ZSUBMIT K M X; ZSUBMIT K M Y; ZSUBMIT K M S AT A
    ZSUBMIT K M S AT T ONCE M; ZSUBMIT K M N ONCE N; ZWITHDRAW K M; ZSTANDINGS K PERIOD ROLLING; ZPOPMAX W
    ZADD W S M; ZPEXPIRE W N MEMBERS 2 M M; COPY W W REPLACE; RENAME W K; MOVE W D; ZUNIONSTORE K 2 W K; DEL K W";

/// As the first, and I is an id.
pub const QUEUE_COMMANDS: &str = "RPUSH K M M N; LPUSH K M; LPOP K; RPOP K 2; LMPOP 2 K K RIGHT COUNT 2
    BLPOP K K 0; BLMPOP 0.05 1 K LEFT; BLMOVE K K LEFT RIGHT 0; RPOPLPUSH K K; LSET K 0 M; LREM K -1 M
    LINSERT K AFTER M N; LTRIM K 1 -1; SORT K ALPHA STORE K; XADD K * f M; XADD K * f M g N; XADD K I f M
    XADD K MAXLEN 2 * f M; XADD K MAXLEN ~ 0 * f M; XTRIM K MINID I; XDEL K I; XSETID K I
    XGROUP CREATE K g 0 MKSTREAM; XGROUP CREATE K g $; XGROUP SETID K g 0; XGROUP DELCONSUMER K g M
    XREADGROUP GROUP g M COUNT 2 STREAMS K >; XREADGROUP GROUP g M BLOCK 20 STREAMS K >
    XREADGROUP GROUP g M NOACK STREAMS K >; XREADGROUP GROUP g M STREAMS K 0; XACK K g I
    XCLAIM K g M 10 I I FORCE; XAUTOCLAIM K g M 10 0 COUNT 2; SETBIT K N 1; BITOP ONE K K K
    BITFIELD K INCRBY u8 N N; PFADD K M N; PFCOUNT K; PFMERGE K K; PEXPIRE K N; COPY K K REPLACE; DEL K
    RESTORE K 0 P REPLACE";

pub fn command(commands: &str, rng: &mut Rng, now: i64, payload: &str) -> String {
    let commands: Vec<_> = commands.split([';', '\n']).collect();
    let words = rng.choice(commands).unwrap().split_whitespace().map(|word| match word {
        "K" => format!("k{}", rng.u8(..5)),
        "M" => format!("m{}", rng.u8(..8)),
        "N" => rng.u8(1..).to_string(),
        "D" => rng.usize(..DATABASES).to_string(),
        "T" => (now + rng.i64(-20..100)).to_string(),
        "I" => (now + rng.i64(-30..3)).to_string(),
        "G" => rng.choice(["k0", "k[0-2]", "k[1-3]"]).unwrap().to_owned(),
        "B" => rng.choice(["HIGH", "LOW"]).unwrap().to_owned(),
        "C" => rng.u8(1..6).to_string(),
        "S" => rng.u8(..3).to_string(),
        "X" => (rng.choice([0, 1 << 53, i64::MAX - 2]).unwrap() + rng.i64(0..3)).to_string(),
        "Y" => format!("{}#{}", rng.choice([1, (1_i64 << 53) + 1]).unwrap(), rng.i8(-1..2)),
        "R" => rng.choice(["SUM", "SUM", "BEST", "LAST"]).unwrap().to_owned(),
        "W" => {
            format!("k{}{}", rng.u8(..5), rng.choice(["@rolling", "@hour:2030-01-01T00"]).unwrap())
        }
        "A" => (now - rng.i64(0..7_200_000)).to_string(),
        "P" => payload.to_owned(),
        _ => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}
