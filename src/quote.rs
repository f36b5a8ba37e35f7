//! A client's own bytes, for an error to quote.

/// As much of them as an error quotes.
pub const QUOTED_LEN: usize = 128;

pub fn quoted(bytes: &[u8]) -> Box<str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(QUOTED_LEN)]).into()
}
