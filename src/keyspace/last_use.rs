//! When a key was last used, and about how often it is.

use std::sync::atomic::{AtomicU32, Ordering};

use super::Millis;

const CLOCK_MASK: u32 = (1 << 24) - 1;
/// A time that is up to this many seconds ahead means that the clock was set back.
const MAX_SETBACK: u32 = 86_400;
/// So that a new key is not the first to go.
const INITIAL_FREQUENCY: u8 = 5;

/// What counts as a use.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wear {
    #[default]
    Recency,
    /// Only a write.
    Modification,
    /// Uses are counted too, on a logarithmic scale that drops by one every `decay_minutes`.
    Frequency { log_factor: u32, decay_minutes: u32 },
}

/// A frequency in 8 bits, and Unix seconds in 24, which wrap around after 194 days. It is atomic so
/// that a read can set it without copying memory that a snapshot shares.
pub struct LastUse(AtomicU32);

impl LastUse {
    #[inline]
    pub fn at(time: Millis) -> Self {
        Self(AtomicU32::new(pack(time, INITIAL_FREQUENCY)))
    }

    #[inline]
    pub fn set(&self, time: Millis, frequency: Option<u8>) {
        self.0.store(pack(time, frequency.unwrap_or(INITIAL_FREQUENCY)), Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn note(&self, now: Millis, is_write: bool, wear: &Wear, rng: &mut fastrand::Rng) {
        match *wear {
            Wear::Recency => self.set(now, None),
            Wear::Modification if is_write => self.set(now, None),
            Wear::Modification => {}
            Wear::Frequency { log_factor, decay_minutes } => {
                self.count(now, log_factor, decay_minutes, rng);
            }
        }
    }

    #[inline(never)]
    fn count(&self, now: Millis, log_factor: u32, decay_minutes: u32, rng: &mut fastrand::Rng) {
        let frequency = self.frequency(now, decay_minutes);
        let odds = u64::from(frequency.saturating_sub(INITIAL_FREQUENCY)) * u64::from(log_factor);
        // Keeping the time until a whole period has passed lets a key in steady use decay too.
        let since_period = self.idle_seconds(now).checked_rem(i64::from(decay_minutes) * 60);
        let since = now - since_period.unwrap_or(0) * 1000;
        self.set(since, Some(frequency.saturating_add((rng.u64(..=odds) == 0).into())));
    }

    pub fn idle_seconds(&self, now: Millis) -> i64 {
        let idle = pack(now, 0).wrapping_sub(self.0.load(Ordering::Relaxed)) & CLOCK_MASK;
        if idle > CLOCK_MASK - MAX_SETBACK { 0 } else { idle.into() }
    }

    pub fn frequency(&self, now: Millis, decay_minutes: u32) -> u8 {
        let periods = (self.idle_seconds(now) / 60).checked_div(decay_minutes.into()).unwrap_or(0);
        ((self.0.load(Ordering::Relaxed) >> 24) as u8).saturating_sub(periods.min(255) as u8)
    }
}

impl Clone for LastUse {
    fn clone(&self) -> Self {
        Self(AtomicU32::new(self.0.load(Ordering::Relaxed)))
    }
}

#[inline]
fn pack(time: Millis, frequency: u8) -> u32 {
    (time as u64 / 1000) as u32 & CLOCK_MASK | u32::from(frequency) << 24
}
