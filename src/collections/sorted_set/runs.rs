//! Reading a sorted set a block at a time, with its members ready for lookups elsewhere.

use super::entries::{Entries, Run};
use crate::collections::algebra::Scored;
use crate::collections::{Entry, Hash, Probe, Sieve};

pub struct Runs<'a> {
    entries: Entries<'a>,
    hashes: Vec<Hash>,
    kept: Vec<usize>,
}

impl<'a> Runs<'a> {
    pub(super) fn of(entries: Entries<'a>) -> Self {
        Self { entries, hashes: Vec::new(), kept: Vec::new() }
    }

    /// Appends the next run to `scored`, perhaps without members that `sieve` lacks. Returns false
    /// at the end.
    pub fn read(&mut self, sieve: Option<&Sieve>, scored: &mut Vec<Scored<'a>>) -> bool {
        let Some(run) = self.entries.next_run() else { return false };
        run.view.hash_rows(run.rows.clone(), &mut self.hashes);
        let (hashes, kept) = (&self.hashes, &mut self.kept);
        match sieve {
            Some(sieve) => sift(run, hashes, |hash| sieve.may_have(hash), kept, scored),
            None => sift(run, hashes, |_| true, kept, scored),
        }
        true
    }

    /// The hashes of the next run's members.
    pub fn read_hashes(&mut self) -> Option<&[Hash]> {
        let Run { view, rows, .. } = self.entries.next_run()?;
        view.hash_rows(rows, &mut self.hashes);
        Some(&self.hashes)
    }

    /// Like [`Self::read`], for the members whose hashes pass a test. It takes those off `known`,
    /// which an earlier walk has filled.
    pub fn read_where(
        &mut self,
        known: &mut &[Hash],
        test: impl Fn(Hash) -> bool,
        scored: &mut Vec<Scored<'a>>,
    ) -> bool {
        let Some(run) = self.entries.next_run() else { return false };
        let hashes = known.split_off(..run.len()).expect("each member has one");
        sift(run, hashes, test, &mut self.kept, scored);
        true
    }

    pub fn into_vec(mut self) -> Vec<Scored<'a>> {
        let mut all = Vec::with_capacity(self.entries.len());
        while self.read(None, &mut all) {}
        all
    }
}

/// It doesn't branch on the test. `kept` is scratch space.
#[inline(always)]
fn sift<'a>(
    Run { view, rows, .. }: Run<'a>,
    hashes: &[Hash],
    test: impl Fn(Hash) -> bool,
    kept: &mut Vec<usize>,
    scored: &mut Vec<Scored<'a>>,
) {
    kept.resize(rows.len(), 0);
    let (places, mut len) = (&mut kept[..], 0);
    for (at, &hash) in hashes.iter().enumerate() {
        places[len] = at;
        len += usize::from(test(hash));
    }
    let mut hashes = places[..len].iter().map(|&at| hashes[at]);
    scored.reserve(len);
    view.visit(
        places[..len].iter().map(|at| rows.start + at),
        #[inline(always)]
        |Entry { score, member }| {
            let hash = hashes.next().expect("each row has one");
            scored.push((Probe::hashed(member, hash), score.double));
        },
    );
}
