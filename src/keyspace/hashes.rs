//! Reading many small hashes in a row, which is most of the work of a screen with profiles.

use super::Keyspace;
use crate::collections::Fields;

/// The fields at each of some keys that no argument names. A key that holds no hash has none. One
/// that has expired is left to the sweep, so that all stay where they were found.
#[inline]
pub fn read_hashes<'a>(
    keyspace: &'a mut Keyspace,
    keys: impl Iterator<Item = &'a [u8]> + Clone,
) -> impl Iterator<Item = Fields<'a>> {
    let Keyspace { databases, feed, counters, rng, wear, .. } = keyspace;
    let (records, now, spares_keys) =
        (databases[keyspace.selected].records(), keyspace.now, keyspace.spares_keys);
    keys.clone().for_each(|key| feed.note_read(key));
    records.find_each(keys).map(
        #[inline(always)]
        move |found| {
            let Some((place, record)) = found.filter(|(_, record)| !record.has_expired(now)) else {
                counters.misses += 1;
                return Fields::NONE;
            };
            counters.hits += 1;
            if !spares_keys {
                records.last_use_at(place).note(now, false, wear, rng);
            }
            record.fields().unwrap_or(Fields::NONE)
        },
    )
}
