//! Reading a sorted set a block at a time, with its members ready for lookups elsewhere.

use std::ops::Range;

use super::entries::{Entries, Run};
use super::{Direction, Form, SortedSet};
use crate::collections::algebra::Scored;
use crate::collections::{Entry, Hash, Probe, Sieve};

pub struct Runs<'a> {
    entries: Entries<'a>,
    hashes: Vec<Hash>,
    kept: Vec<usize>,
}

impl SortedSet {
    /// Unless the set is too large for that to pay off in this many lookups.
    pub fn sieve_for(&self, lookups: usize) -> Option<Sieve> {
        let Form::Large(list) = &self.form else { return None };
        (list.len() / 8 <= lookups).then(|| list.sieve())
    }

    /// The entries with these ranks, in ascending order.
    pub fn runs(&self, ranks: Range<usize>) -> Runs<'_> {
        Runs {
            entries: self.range(ranks, Direction::Ascending),
            hashes: Vec::new(),
            kept: Vec::new(),
        }
    }
}

impl<'a> Runs<'a> {
    /// Appends the next run to `scored`, perhaps without members that `sieve` lacks. Returns false
    /// at the end.
    pub fn read(&mut self, sieve: Option<&Sieve>, scored: &mut Vec<Scored<'a>>) -> bool {
        match sieve {
            Some(sieve) => self.read_where(|hash| sieve.may_have(hash), scored),
            None => self.read_where(|_| true, scored),
        }
    }

    /// The hashes of the next run's members.
    pub fn read_hashes(&mut self) -> Option<&[Hash]> {
        let Run { view, rows, .. } = self.entries.next_run()?;
        view.hash_rows(rows, &mut self.hashes);
        Some(&self.hashes)
    }

    /// Like [`Self::read`], for the members whose hashes pass a test. It doesn't branch on that.
    pub fn read_where(
        &mut self,
        test: impl Fn(Hash) -> bool,
        scored: &mut Vec<Scored<'a>>,
    ) -> bool {
        let Some(Run { view, rows, .. }) = self.entries.next_run() else { return false };
        view.hash_rows(rows.clone(), &mut self.hashes);
        self.kept.resize(rows.len(), 0);
        let (kept, mut len) = (&mut self.kept[..], 0);
        for (at, &hash) in self.hashes.iter().enumerate() {
            kept[len] = at;
            len += usize::from(test(hash));
        }
        self.kept.truncate(len);
        let mut hashes = self.kept.iter().map(|&at| self.hashes[at]);
        scored.reserve(self.kept.len());
        view.visit(
            self.kept.iter().map(|at| rows.start + at),
            #[inline(always)]
            |Entry { score, member }| {
                let hash = hashes.next().expect("each row has one");
                scored.push((Probe::hashed(member, hash), score.double));
            },
        );
        true
    }

    pub fn into_vec(mut self) -> Vec<Scored<'a>> {
        let mut all = Vec::with_capacity(self.entries.len());
        while self.read(None, &mut all) {}
        all
    }
}
