//! Commands to replay, already encoded: for an effect that spans keys, and that must be cheap.

use super::Arg;
use crate::resp::encode_request;

/// What the argument of an ECHO starts with if a command of our own follows.
pub const OWN_PREFIX: &[u8] = b"zsetd:";
/// The same, if it takes the place of the next command, which is what Redis runs for it.
pub const INSTEAD_PREFIX: &[u8] = b"zsetd-instead:";

/// The argument of an ECHO that carries a command past Redis.
pub fn wrap(prefix: &[u8], words: &[Arg]) -> Vec<u8> {
    let mut wrapped = Vec::with_capacity(256);
    wrapped.extend_from_slice(prefix);
    encode_request(words, &mut wrapped);
    wrapped
}

pub struct Restatement {
    encoded: Vec<u8>,
    len: usize,
}

impl Default for Restatement {
    fn default() -> Self {
        Self { encoded: Vec::with_capacity(512), len: 0 }
    }
}

impl Restatement {
    /// The commands, and how many they are.
    pub fn encoded(&self) -> (&[u8], usize) {
        (&self.encoded, self.len)
    }

    pub fn push(&mut self, words: &[Arg]) {
        encode_request(words, &mut self.encoded);
        self.len += 1;
    }

    /// What zsetd runs in place of the next command.
    pub fn push_instead(&mut self, words: &[Arg]) {
        self.push(&[b"ECHO", &wrap(INSTEAD_PREFIX, words)]);
    }
}
