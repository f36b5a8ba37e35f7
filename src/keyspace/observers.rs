//! The keys that clients watch or wait for. Other keys cost one test for emptiness.

use std::collections::{HashMap, VecDeque};

use super::DATABASES;

/// A key, with its database.
pub type FullKey = (usize, Box<[u8]>);

#[derive(Default)]
struct Observed {
    observers: usize,
    version: u64,
    is_listed: bool,
}

#[derive(Default)]
pub struct Observers {
    keys: [HashMap<Box<[u8]>, Observed, foldhash::fast::RandomState>; DATABASES],
    changed: VecDeque<FullKey>,
}

impl Observers {
    /// Each call needs its own [`Self::forget`].
    pub fn observe(&mut self, (database, key): &FullKey) {
        self.keys[*database].entry(key.clone()).or_default().observers += 1;
    }

    pub fn forget(&mut self, (database, key): &FullKey) {
        let observed = self.keys[*database].get_mut(key).expect("the key is observed");
        observed.observers -= 1;
        if observed.observers == 0 {
            self.keys[*database].remove(key);
        }
    }

    /// A number that is different after each change of an observed key.
    pub fn version(&self, (database, key): &FullKey) -> u64 {
        self.keys[*database][key].version
    }

    /// The observed keys that have changed, oldest change first.
    #[inline]
    pub fn next_changed(&mut self) -> Option<FullKey> {
        let (database, key) = self.changed.pop_front()?;
        if let Some(observed) = self.keys[database].get_mut(&key) {
            observed.is_listed = false;
        }
        Some((database, key))
    }

    #[inline]
    pub(super) fn touch(&mut self, database: usize, key: &[u8]) {
        if !self.keys[database].is_empty()
            && let Some(observed) = self.keys[database].get_mut(key)
        {
            observed.version += 1;
            if !std::mem::replace(&mut observed.is_listed, true) {
                self.changed.push_back((database, key.into()));
            }
        }
    }

    pub(super) fn touch_all(&mut self, database: usize, is_affected: impl Fn(&[u8]) -> bool) {
        let affected: Vec<_> =
            self.keys[database].keys().filter(|key| is_affected(key)).cloned().collect();
        affected.iter().for_each(|key| self.touch(database, key));
    }
}
