//! Choosing the keys that go when the data is over `maxmemory`.

use crate::config::{Config, Order, Policy};
use crate::keyspace::{FullKey, Keyspace, LastUse, Millis, Record, Wear};

/// The best of the keys that were looked at wait here, so that a few samples a key are enough.
const POOL_LEN: usize = 16;
/// A round of samples may meet only keys that must stay. After this many, other work has its turn.
const MAX_EMPTY_ROUNDS: usize = 32;

#[derive(Default)]
pub struct Eviction {
    /// Where sampling has come to in each database.
    hands: Vec<u32>,
    /// The best last.
    pool: Vec<(i64, FullKey)>,
    /// The rounds since one has found a key that may go.
    empty_rounds: usize,
    /// Those have sampled each key with a deadline several times over.
    pub is_exhausted: bool,
}

/// The higher, the sooner it goes.
fn merit(policy: Policy, record: Record, last_use: &LastUse, wear: Wear, now: Millis) -> i64 {
    match (policy.order, wear) {
        (Order::Random, _) => 0,
        (Order::SoonestToExpire, _) => -record.deadline().unwrap_or(Millis::MAX),
        (_, Wear::Frequency { decay_minutes, .. }) => {
            -i64::from(last_use.frequency(now, decay_minutes))
        }
        _ => last_use.idle_seconds(now) - now / 1000,
    }
}

impl Eviction {
    /// `None` if the policy lets no key go, or none was found yet.
    pub fn choose(&mut self, keyspace: &mut Keyspace, config: &Config) -> Option<FullKey> {
        let (policy, wear, now) = (config.maxmemory_policy?, keyspace.wear, keyspace.now);
        let (databases, boards) = keyspace.databases_to_sample();
        let merit = |record: Record, last_use: &LastUse| merit(policy, record, last_use, wear, now);
        self.hands.resize(databases.len(), 0);
        let expiring: usize = databases.iter().map(|database| database.expiring()).sum();
        loop {
            for (at, (database, hand)) in databases.iter_mut().zip(&mut self.hands).enumerate() {
                database.sample(
                    hand,
                    config.maxmemory_samples,
                    policy.needs_deadline,
                    |record, last_use| {
                        // Its deadline doesn't make it a cache.
                        if policy.needs_deadline && boards.is_kept_by_board(record.key()) {
                            return;
                        }
                        let merit = merit(record, last_use);
                        let place = self.pool.partition_point(|(other, _)| *other < merit);
                        if place > 0 || self.pool.len() < POOL_LEN {
                            self.pool.insert(place, (merit, (at, record.key().into())));
                            self.pool.drain(..self.pool.len().saturating_sub(POOL_LEN));
                        }
                    },
                );
            }
            self.empty_rounds = if self.pool.is_empty() { self.empty_rounds + 1 } else { 0 };
            self.is_exhausted = self.empty_rounds * config.maxmemory_samples > 4 * expiring;
            if self.pool.is_empty() && self.empty_rounds.is_multiple_of(MAX_EMPTY_ROUNDS) {
                return None;
            }
            // One that was used or changed since it was looked at is passed over.
            while let Some((former, (at, key))) = self.pool.pop() {
                let records = databases[at].records();
                if let Some((record, last_use)) = records.get(&key).zip(records.last_use(&key))
                    && merit(record, last_use) >= former
                    && (record.deadline().is_some() || !policy.needs_deadline)
                {
                    return Some((at, key));
                }
            }
        }
    }
}
