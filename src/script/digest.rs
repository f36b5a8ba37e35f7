//! The name of a script.

use sha1::{Digest as _, Sha1};

/// A SHA-1 in lower-case hex.
pub type Digest = [u8; 40];

pub fn digest_of(bytes: &[u8]) -> Digest {
    let mut digest = [0; 40];
    const_hex::encode_to_slice(Sha1::digest(bytes), &mut digest).expect("a SHA-1 has 20 bytes");
    digest
}
