//! What a part keeps for some of the keys.

use std::collections::HashMap;

use super::Announcement;

pub struct ByKey<T> {
    /// Up to the last that has had an entry.
    databases: Vec<HashMap<Box<[u8]>, T>>,
    len: usize,
}

impl<T> Default for ByKey<T> {
    fn default() -> Self {
        Self { databases: Vec::new(), len: 0 }
    }
}

impl<T: Default> ByKey<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.databases.iter().flat_map(HashMap::values)
    }

    pub fn get_mut(&mut self, database: usize, key: &[u8]) -> Option<&mut T> {
        self.databases.get_mut(database)?.get_mut(key)
    }

    pub fn get_or_default(&mut self, database: usize, key: &[u8]) -> &mut T {
        self.databases.resize_with(self.databases.len().max(database + 1), HashMap::new);
        self.databases[database].entry(key.into()).or_insert_with(|| {
            self.len += 1;
            T::default()
        })
    }

    /// Edits a key's entry, and removes it unless `edit` says that it is still needed.
    pub fn retain(&mut self, database: usize, key: &[u8], edit: impl FnOnce(&mut T) -> bool) {
        if self.get_mut(database, key).is_some_and(|entry| !edit(entry)) {
            self.databases[database].remove(key);
            self.len -= 1;
        }
    }

    /// Visits the entries of the keys that have changed.
    #[inline]
    pub fn visit_changed(
        &mut self,
        news: Announcement,
        mut visit: impl FnMut(usize, &[u8], &mut T),
    ) {
        if self.len == 0 {
            return;
        }
        for change in news.changes {
            if let Some((database, key)) = change.key() {
                self.get_mut(database, key).into_iter().for_each(|it| visit(database, key, it));
            } else if change.is_sweeping() {
                for (database, entries) in self.databases.iter_mut().enumerate() {
                    let changed = entries
                        .iter_mut()
                        .filter(|it| change.affects(database, it.0, news.keyspace));
                    changed.for_each(|(key, entry)| visit(database, key, entry));
                }
            }
        }
    }
}
