//! The wire format: bytes to arguments, replies to bytes, and the text of numbers.

mod encode;
pub mod inline;
pub mod number;
mod reply;
mod request;
mod room;

pub use encode::{decode_request, encode_request};
pub use reply::{Protocol, Reply, Sheet};
pub use request::{Limits, ProtocolError, Scanned, Scanner};

/// The Redis version that clients are told, since they choose their commands by it. Later ones
/// imply hash-field expiry.
pub const REDIS_VERSION: &str = "7.2.4";
