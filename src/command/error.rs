//! Every error that a command can answer with, in Redis's words.

use super::absent;
use super::stream::StreamError;
use crate::collections::hyper_log_log::Invalid;
use crate::collections::{Inexact, Unfit};
use crate::glob;
use crate::keyspace::{BoardError, WrongType};
use crate::quote::{QUOTED_LEN, quoted};
use crate::rdb::PayloadError;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("NOPERM No permissions to access a key")]
    ForbiddenKey(Box<[u8]>),
    #[error("ERR {0} option of SORT denied due to insufficient ACL permissions.")]
    ForbiddenPattern(&'static str),
    // Any command.
    #[error("ERR unknown command {0}")]
    UnknownCommand(Box<str>),
    #[error("ERR unknown subcommand '{}'. Try {} HELP.", .0.0, .0.1.to_ascii_uppercase())]
    UnknownSubcommand(Box<(Box<str>, &'static str)>),
    #[error("ERR wrong number of arguments for '{0}' command")]
    Arity(&'static str),
    #[error("ERR syntax error")]
    Syntax,
    #[error("WRONGTYPE Operation against a key holding the wrong kind of value")]
    WrongType,
    #[error("ERR {0}")]
    Pattern(#[from] glob::TooLong),
    #[error(
        "ERR the command ran, but its reply is left out: the transaction's replies are over {0} MiB"
    )]
    TransactionReplyTooLarge(usize),
    #[error("ERR the command ran, but its reply is larger than script-memory-limit")]
    ScriptReplyTooLarge,

    // Numbers.
    #[error("ERR value is not an integer or out of range")]
    NotAnInteger,
    #[error("ERR value is not a valid float")]
    NotAFloat,
    #[error("ERR value is out of range")]
    OutOfRange,
    #[error("ERR value is out of range, must be positive")]
    Negative,
    #[error("ERR value is out of range, value must between {0} and {1}")]
    NotBetween(i64, i64),
    #[error("ERR {0} should be greater than 0")]
    NotPositive(&'static str),
    #[error("ERR invalid cursor")]
    InvalidCursor,
    #[error("ERR NOVALUES option can only be used in HSCAN")]
    NoValuesOutsideHscan,

    // Waiting.
    #[error("ERR timeout is not a float or out of range")]
    InvalidTimeout,
    #[error("ERR timeout is negative")]
    NegativeTimeout,
    #[error("ERR timeout is out of range")]
    TimeoutOutOfRange,

    // Sorted sets and sets.
    #[error("ERR XX and NX options at the same time are not compatible")]
    XxWithNx,
    #[error("ERR GT, LT, and/or NX options at the same time are not compatible")]
    GtLtWithNx,
    #[error("ERR INCR option supports a single increment-element pair")]
    IncrOfSeveral,
    #[error("ERR resulting score is not a number (NaN)")]
    NanScore,
    #[error("ERR min or max is not a float")]
    InvalidScoreBound,
    #[error("ERR min or max not valid string range item")]
    InvalidLexBound,
    #[error(
        "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"
    )]
    LimitByRank,
    #[error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")]
    ScoresByLex,
    #[error("ERR at least 1 input key is needed for '{0}' command")]
    NoInputKey(&'static str),
    #[error("ERR Number of keys can't be greater than number of args")]
    TooFewKeys,
    #[error("ERR weight value is not a float")]
    InvalidWeight,
    #[error("ERR LIMIT can't be negative")]
    NegativeLimit,
    #[error("ERR a negative count may ask for at most {0} MiB of members")]
    SampleTooLarge(usize),
    #[error("ERR keys that are named again may add at most {0} members to the input")]
    TooManyRepeats(usize),

    // Boards and members' deadlines.
    #[error("ERR {0}")]
    Board(#[from] BoardError),
    #[error("ERR the score {0}")]
    Inexact(#[from] Inexact),
    #[error("ERR the score of '{}' {}", quoted(&.0.member), .0.cause)]
    Unfit(Box<Unfit>),
    #[error("ERR with exact scores, a weight must be a whole number that fits in 64 bits")]
    InexactWeight,
    #[error("ERR these boards can't be combined: their fields differ in direction")]
    UnlikeFields,
    #[error(
        "ERR this key is a board: its equal scores are in order of arrival, so it has no lexical ranges"
    )]
    LexOnBoard,
    #[error("its COUNT leaves open which members it stored")]
    ArbitraryCount,
    #[error("Redis may miss members beyond a pole or on longitude 180")]
    EdgeOfMap,
    #[error("ERR syntax error, FROM, AROUND and MEMBERS can't be combined")]
    SeveralPages,
    #[error("ERR syntax error, AFTER and MEMBERS can't be combined")]
    CursorWithMembers,
    #[error("ERR syntax error, {0} may be given only once")]
    RepeatedOption(&'static str),
    #[error("ERR syntax error, PERIOD takes HOUR, DAY, WEEK, MONTH or ROLLING")]
    UnknownPeriod,
    #[error("ERR AGO should be an integer from 0 to {0}")]
    InvalidAgo(u16),
    #[error("ERR syntax error, AGO needs PERIOD with HOUR, DAY, WEEK or MONTH")]
    AgoWithoutUnit,
    #[error(
        "ERR with client tracking, the prefix and the suffix may have at most {0} bytes together"
    )]
    TrackedKeysTooLong(usize),
    #[error("ERR CUTOFF is not a score")]
    InvalidCutoff,
    #[error("ERR the pattern of PROFILE needs a * for the member, and may have at most {0} bytes")]
    ProfilePattern(usize),
    #[error("ERR PROFILE may be given at most {0} times")]
    TooManyProfiles(usize),
    #[error("ERR PROFILE may read at most {0} values; ask for fewer rows or fields")]
    TooManyProfileValues(usize),
    #[error("ERR rows with PROFILE may take at most {0} MiB; ask for fewer rows or fields")]
    ProfilesTooLarge(usize),
    #[error("ERR AT should be a Unix time in milliseconds")]
    InvalidMoment,
    #[error("ERR the time of AT is more than five minutes ahead of the server's clock")]
    MomentAhead,
    #[error(
        "CROSSSLOT Keys in request don't hash to the same slot: a board with periods needs a hash tag"
    )]
    PeriodsCrossSlots,
    #[error(
        "CROSSSLOT Keys in request don't hash to the same slot: PROFILE needs the board's hash tag before its *"
    )]
    ProfilesCrossSlots,
    #[error("ERR syntax error, HIGH and LOW can't be combined")]
    HighWithLow,
    #[error("ERR Mandatory argument MEMBERS is missing or not at the right position")]
    NoMembersKeyword,
    #[error("ERR Number of members must be a positive integer")]
    InvalidMemberCount,
    #[error("ERR The `nummembers` parameter must match the number of arguments")]
    WrongMemberCount,
    #[error("ERR Multiple condition flags specified")]
    SeveralConditions,
    #[error("ERR invalid expire time, must be >= 0")]
    NegativeExpireTime,

    // Geo.
    #[error("ERR invalid longitude,latitude pair {0}")]
    InvalidPosition(Box<str>),
    #[error("ERR unsupported unit provided. please use M, KM, FT, MI")]
    UnknownUnit,
    #[error("ERR need numeric {0}")]
    InvalidLength(&'static str),
    #[error("ERR {0} cannot be negative")]
    NegativeLength(&'static str),
    #[error("ERR could not decode requested zset member")]
    UnknownCentre,
    #[error("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for {0}")]
    NoCentre(&'static str),
    #[error("ERR exactly one of BYRADIUS and BYBOX can be specified for {0}")]
    NoShape(&'static str),
    #[error("ERR COUNT must be > 0")]
    CountNotPositive,
    #[error("ERR the ANY argument requires COUNT argument")]
    AnyWithoutCount,
    #[error("ERR {0} is not compatible with WITHDIST, WITHHASH and WITHCOORD options")]
    StoreWithDetails(&'static str),

    // Strings and hashes.
    #[error("ERR increment or decrement would overflow")]
    Overflow,
    #[error("ERR decrement would overflow")]
    DecrementOverflow,
    #[error("ERR increment would produce NaN or Infinity")]
    InfiniteSum,
    #[error("ERR value is NaN or Infinity")]
    InfiniteIncrement,
    #[error("ERR offset is out of range")]
    NegativeOffset,
    #[error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")]
    StringTooLong,
    #[error("ERR hash value is not an integer")]
    FieldNotAnInteger,
    #[error("ERR hash value is not a float")]
    FieldNotAFloat,
    #[error("ERR Mandatory argument FIELDS is missing or not at the right position")]
    NoFieldsKeyword,
    #[error("ERR Number of fields must be a positive integer")]
    InvalidFieldCount,
    #[error("ERR The `numfields` parameter must match the number of arguments")]
    WrongFieldCount,

    #[error("ERR The specified keys must contain string values")]
    NotStrings,
    #[error("ERR If you want both the length and indexes, please just use IDX.")]
    LengthWithIndexes,
    #[error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")]
    TooMuchToCompare,

    // Bitmaps and HyperLogLog.
    #[error("ERR bit offset is not an integer or out of range")]
    InvalidBitOffset,
    #[error("ERR bit is not an integer or out of range")]
    InvalidBit,
    #[error("ERR The bit argument must be 1 or 0.")]
    NotABit,
    #[error(
        "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."
    )]
    InvalidBitField,
    #[error("ERR Invalid OVERFLOW type specified")]
    InvalidOverflow,
    #[error("ERR BITFIELD_RO only supports the GET subcommand")]
    WriteInReadOnlyBitField,
    #[error("ERR BITOP NOT must be called with a single source key.")]
    NotOfSeveral,
    #[error("ERR BITOP {0} must be called with at least two source keys.")]
    TooFewBitmaps(&'static str),
    #[error("ERR BITOP may read at most {0} GiB")]
    TooManyBits(usize),
    #[error("WRONGTYPE Key is not a valid HyperLogLog string value.")]
    NotACounter,
    #[error("INVALIDOBJ Corrupted HLL object detected")]
    DamagedCounter,

    // Lists, streams and SORT.
    #[error("ERR index out of range")]
    NoSuchIndex,
    #[error(
        "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use \
         negative to start from the end of the list"
    )]
    ZeroRank,
    #[error("ERR {0} can't be negative")]
    NegativeOption(&'static str),
    #[error(transparent)]
    Stream(Box<StreamError>),
    #[error("ERR One or more scores can't be converted into double")]
    NotSortable,
    #[error("ERR SORT may look up at most {0} values")]
    TooManyLookups(usize),
    #[error(
        "ERR {0} option of SORT denied in Cluster mode when keys formed by the pattern may be in \
         different slots."
    )]
    PatternInCluster(&'static str),

    // Keys.
    #[error("ERR {0} is not allowed in cluster mode")]
    NotInCluster(&'static str),
    #[error(
        "ERR An LFU maxmemory policy is selected, idle time not tracked. Please note that when \
         switching between policies at runtime LRU and LFU data will take some time to adjust."
    )]
    NoIdleTime,
    #[error("ERR no such key")]
    NoSuchKey,
    #[error("ERR source and destination objects are the same")]
    SameObject,
    #[error("ERR DB index is out of range")]
    NoSuchDatabase,
    #[error(
        "ERR An LFU maxmemory policy is not selected, access frequency not tracked. Please note \
         that when switching between policies at runtime LRU and LFU data will take some time to \
         adjust."
    )]
    NoFrequency,
    #[error("ERR invalid {0} DB index")]
    InvalidDatabase(&'static str),
    #[error("ERR invalid expire time in '{0}' command")]
    InvalidExpireTime(&'static str),
    #[error("ERR Unsupported option {0}")]
    UnsupportedOption(Box<str>),
    #[error("ERR NX and XX, GT or LT options at the same time are not compatible")]
    ExpireNxConflict,
    #[error("ERR GT and LT options at the same time are not compatible")]
    ExpireGtWithLt,

    // RESTORE.
    #[error("BUSYKEY Target key name already exists.")]
    BusyKey,
    #[error("ERR Invalid {0} value, must be >= 0")]
    NegativeValue(&'static str),
    #[error("ERR Invalid FREQ value, must be >= 0 and <= 255")]
    InvalidFrequency,
    #[error("ERR {0}")]
    Payload(PayloadError),
}

impl From<WrongType> for Error {
    fn from(_: WrongType) -> Self {
        Self::WrongType
    }
}

impl From<StreamError> for Error {
    fn from(error: StreamError) -> Self {
        Self::Stream(error.into())
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        if invalid == Invalid::Header { Self::NotACounter } else { Self::DamagedCounter }
    }
}

impl Error {
    pub fn unknown_command(name: &[u8], arguments: &[&[u8]]) -> Self {
        let mut listed = String::new();
        for argument in arguments {
            let Some(room @ 1..) = QUOTED_LEN.checked_sub(listed.len()) else {
                break;
            };
            listed += &format!("'{}' ", quoted(&argument[..argument.len().min(room)]));
        }
        let introduction = if listed.is_empty() { "" } else { ", with args beginning with: " };
        let mut text = format!("'{}'{introduction}{listed}", quoted(name));
        if absent::type_of(name).is_some() {
            text = format!("{} ({})", text.trim_end(), absent::HINT);
        }
        Self::UnknownCommand(text.into())
    }
}
