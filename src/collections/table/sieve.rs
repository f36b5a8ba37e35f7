//! A table's hashes as a bitmap, which rules out most absent items in a few instructions.

use super::{Hash, Table};

/// About one absent item in this many gets through.
const BITS_PER_ITEM: usize = 32;

pub struct Sieve {
    words: Vec<u64>,
    salt: u32,
    shift: u32,
}

impl<T: Clone> Table<T> {
    pub fn sieve(&self) -> Sieve {
        let bits = (self.len * BITS_PER_ITEM).clamp(64, 1 << 31).ilog2();
        let (mut words, shift) = (vec![0; 1 << (bits - 6)], 32 - bits);
        for segment in &self.segments {
            segment.cursors().for_each(|cursor| {
                let bit = cursor >> shift;
                words[bit as usize / 64] |= 1 << (bit % 64);
            });
        }
        Sieve { words, salt: self.salt, shift }
    }
}

impl Sieve {
    #[inline(always)]
    pub fn may_have(&self, hash: Hash) -> bool {
        let bit = hash.0.get().wrapping_mul(self.salt) >> self.shift;
        self.words[bit as usize / 64] >> (bit % 64) & 1 != 0
    }
}
