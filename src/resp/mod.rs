//! The wire format: bytes to arguments, replies to bytes, and the text of numbers.

pub mod inline;
pub mod number;
mod reply;
mod request;

pub use reply::{Protocol, Reply};
pub use request::{Limits, ProtocolError, Scanned, Scanner};
