//! The small keys that are left unpacked for now, because they are in use.

use super::records::Records;
use crate::collections::{Hash, Place, Table};

const MAX_KEYS: usize = if cfg!(test) { 20 } else { 8192 };
/// One in this many uses of packed keys warms its key. So a busy key is soon warm, and a walk over
/// millions of keys spends little on warming them.
const USES_TO_WARM: u8 = 17;

#[derive(Clone, Default)]
pub struct Warm {
    /// Some may be of keys that have grown or gone.
    keys: Table<Hash>,
    uses: u8,
}

impl Warm {
    /// Counts a use of a key that was packed, and perhaps unpacks it.
    #[inline]
    pub fn note_use(&mut self, records: &mut Records, place: Place) {
        self.uses = (self.uses + 1) % USES_TO_WARM;
        if self.uses == 0 {
            self.admit(records, place);
            records.unpack(place);
        }
    }

    /// Sees to it that a small key is packed some day, and packs another to make room.
    pub fn admit(&mut self, records: &mut Records, place: Place) {
        let key = Hash::of(records.at(place).key());
        if self.keys.find(key, |_| true).is_some() {
            return;
        }
        if self.keys.len() >= MAX_KEYS {
            let chosen = self.keys.random(&mut fastrand::Rng::new()).expect("it is not empty");
            records.find_any(self.keys.remove(chosen)).inspect(|&place| records.pack(place));
        }
        self.keys.insert(key, key);
    }
}
