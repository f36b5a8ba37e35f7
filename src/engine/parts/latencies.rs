//! How long the calls of one command have taken, in the ranges that Redis has.

use hdrhistogram::Histogram;

/// A longer call counts as this long.
const MAX_NANOS: u64 = 1_000_000_000;
const SIGNIFICANT_DIGITS: u8 = 2;
const FIRST_BUCKET_NANOS: u64 = 1024;

#[derive(Clone)]
pub struct Latencies(Histogram<u64>);

impl Default for Latencies {
    #[cold]
    fn default() -> Self {
        Self(Histogram::new_with_max(MAX_NANOS, SIGNIFICANT_DIGITS).expect("the bounds are sound"))
    }
}

impl Latencies {
    #[inline(always)]
    pub fn record(&mut self, nanos: u64) {
        self.0.saturating_record(nanos.clamp(1, MAX_NANOS));
    }

    pub fn calls(&self) -> u64 {
        self.0.len()
    }

    pub fn micros_at(&self, percentile: f64) -> f64 {
        self.0.value_at_percentile(percentile) as f64 / 1000.0
    }

    /// The calls that took no longer than each of some rising nanoseconds, and then all.
    pub fn calls_within(&self, bounds: &[u64]) -> Vec<u64> {
        let (mut from, mut calls) = (0, 0);
        let within = bounds.iter().map(|&bound| {
            calls += self.0.count_between(from, bound);
            from = self.0.next_non_equivalent(bound);
            calls
        });
        within.chain([self.calls()]).collect()
    }

    /// Microseconds that double from one to the next, each with the calls that took no longer. A
    /// bucket that adds no calls is left out.
    pub fn buckets(&self) -> Vec<(u64, u64)> {
        let (mut buckets, mut calls) = (Vec::new(), 0);
        for bucket in self.0.iter_log(FIRST_BUCKET_NANOS, 2.0) {
            if let added @ 1.. = bucket.count_since_last_iteration() {
                calls += added;
                buckets.push((
                    self.0.highest_equivalent(bucket.value_iterated_to() + 1) / 1000,
                    calls,
                ));
            }
        }
        buckets
    }
}
