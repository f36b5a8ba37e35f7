//! A short-lived table of members and their combined scores. It is not a library's, since
//! none lets its slots be prefetched.

use super::algebra::Scored;
use super::memory::{prefetch, prefetch_all};
use super::{Hash, Probe};

/// Up to this many members, the table stays in the processor's cache.
const CACHED_LEN: usize = 10_000;

pub struct Totals<'a> {
    /// In order of first appearance.
    scored: Vec<Scored<'a>>,
    /// Linear probing over a power of two, at most half full. Each has a place in `scored`.
    slots: Vec<Option<(Hash, u32)>>,
}

impl<'a> Totals<'a> {
    pub fn with_capacity(members: usize) -> Self {
        let slots = vec![None; (2 * members).next_power_of_two().max(2)];
        Self { scored: Vec::with_capacity(members), slots }
    }

    pub fn into_vec(self) -> Vec<Scored<'a>> {
        self.scored
    }

    #[inline(always)]
    fn home(&self, hash: Hash) -> usize {
        hash.scaled_to(self.slots.len())
    }

    /// The first slot for `hash` that is free, or whose member is accepted.
    #[inline(always)]
    fn slot(&self, hash: Hash, accept: impl Fn(&Probe) -> bool) -> usize {
        let mut at = self.home(hash);
        while let Some((found, place)) = self.slots[at]
            && !(found == hash && accept(&self.scored[place as usize].0))
        {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    /// `combine` gets a known member's total and its new score.
    #[inline]
    pub fn add(&mut self, run: &[Scored<'a>], combine: impl Fn(f64, f64) -> f64) {
        while 2 * (self.scored.len() + run.len()) > self.slots.len() {
            self.grow();
        }
        if self.scored.len() > CACHED_LEN {
            self.look_ahead(run);
        }
        for &(probe, score) in run {
            let at = self.slot(probe.hash(), |known| known.member() == probe.member());
            if let Some((_, place)) = self.slots[at] {
                let total = &mut self.scored[place as usize].1;
                *total = combine(*total, score);
            } else {
                self.slots[at] = Some((probe.hash(), self.scored.len() as u32));
                self.scored.push((probe, score));
            }
        }
    }

    fn look_ahead(&self, run: &[Scored]) {
        let hashes = || run.iter().map(|(probe, _)| probe.hash());
        hashes().for_each(|hash| prefetch(&self.slots[self.home(hash)]));
        let places = hashes().filter_map(|hash| self.slots[self.slot(hash, |_| true)]);
        let known = places.map(|(_, place)| &self.scored[place as usize]);
        let known: Vec<&Scored> = known.inspect(|&it| prefetch_all(it)).collect();
        known.into_iter().for_each(|(probe, _)| probe.member().prefetch());
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![None; 2 * self.slots.len()];
        for (hash, place) in std::mem::replace(&mut self.slots, doubled).into_iter().flatten() {
            let at = self.slot(hash, |_| false);
            self.slots[at] = Some((hash, place));
        }
    }
}
