//! The numbers that the format is made of.

use crc_fast::{CrcAlgorithm, Digest};

/// Redis 5's version, which every later server loads. They go by each value's tag, so only a stream
/// needs Redis 7.2.
pub const WRITTEN_VERSION: u16 = 9;
/// The first version with a checksum, which Redis 2.6 wrote.
pub const OLDEST_VERSION: u16 = 5;
/// Redis 8.8's.
pub const NEWEST_REDIS_VERSION: u16 = 14;
/// Valkey 9's. Earlier Valkeys write Redis's version 11.
pub const VALKEY_VERSION: u16 = 80;

/// Types from 22 up, and opcode 243, mean different things in the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Redis,
    Valkey,
}

impl Dialect {
    pub fn of(version: u16) -> Option<Self> {
        match version {
            ..=NEWEST_REDIS_VERSION => Some(Self::Redis),
            VALKEY_VERSION => Some(Self::Valkey),
            _ => None,
        }
    }
}

pub fn checksum() -> Digest {
    Digest::new(CrcAlgorithm::Crc64Redis)
}

/// The byte that says how a value is stored.
pub mod tag {
    pub const STRING: u8 = 0;
    pub const LIST: u8 = 1;
    pub const SET: u8 = 2;
    pub const ZSET_TEXT_SCORES: u8 = 3;
    pub const HASH: u8 = 4;
    pub const ZSET: u8 = 5;
    pub const MODULE: u8 = 7;
    pub const LIST_ZIPLIST: u8 = 10;
    pub const SET_INTSET: u8 = 11;
    pub const ZSET_ZIPLIST: u8 = 12;
    pub const HASH_ZIPLIST: u8 = 13;
    pub const LIST_OF_ZIPLISTS: u8 = 14;
    pub const STREAM_1: u8 = 15;
    pub const HASH_LISTPACK: u8 = 16;
    pub const ZSET_LISTPACK: u8 = 17;
    pub const LIST_OF_LISTPACKS: u8 = 18;
    pub const STREAM_2: u8 = 19;
    pub const SET_LISTPACK: u8 = 20;
    pub const STREAM_3: u8 = 21;

    pub const VALKEY_TIMED_HASH: u8 = 22;

    /// The drafts, from Redis 7.4's release candidates, don't start with their earliest deadline.
    pub const DRAFT_TIMED_HASH: u8 = 22;
    pub const DRAFT_TIMED_HASH_LISTPACK: u8 = 23;
    pub const TIMED_HASH: u8 = 24;
    pub const TIMED_HASH_LISTPACK: u8 = 25;
    pub const STREAM_4: u8 = 26;
    pub const STREAM_5: u8 = 27;
    pub const ARRAY: u8 = 28;
}

/// The bytes that stand in a tag's place for something other than a key.
pub mod opcode {
    pub const KEY_METADATA: u8 = 243;
    pub const VALKEY_SLOT_IMPORT: u8 = 243;
    pub const SLOT_SIZES: u8 = 244;
    pub const FUNCTIONS: u8 = 245;
    pub const MODULE_DATA: u8 = 247;
    pub const IDLE_TIME: u8 = 248;
    pub const FREQUENCY: u8 = 249;
    pub const NOTE: u8 = 250;
    pub const DATABASE_SIZES: u8 = 251;
    pub const DEADLINE_MILLIS: u8 = 252;
    pub const DEADLINE_SECONDS: u8 = 253;
    pub const SELECT: u8 = 254;
    pub const END: u8 = 255;
}

/// The first byte of a length, or of a string that starts with something else.
pub mod prefix {
    /// Any lower byte is itself the length. From here on, the low six bits begin fourteen.
    pub const LENGTH_14: u8 = 0x40;
    pub const LENGTH_32: u8 = 0x80;
    pub const LENGTH_64: u8 = 0x81;
    pub const INTEGER_8: u8 = 0xc0;
    pub const INTEGER_16: u8 = 0xc1;
    pub const INTEGER_32: u8 = 0xc2;
    pub const COMPRESSED: u8 = 0xc3;
}
