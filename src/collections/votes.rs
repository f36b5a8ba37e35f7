//! The members that the most sets have.
//!
//! A first pass counts only hashes, which is several times quicker than counting members, and bounds
//! each member's votes. The second counts the few whose bound is high enough.

use std::ops::Range;

use itertools::Itertools;

use super::algebra::Scored;
use super::totals::Totals;
use super::{Hash, Probe, SortedSet};

/// Counting by hash overrates some, and others are barred, so this many more are looked at.
const SHORTLIST_FACTOR: usize = 8;

pub struct Election<'a, 'e> {
    /// Each votes for its members with these ranks.
    pub voters: &'e [(&'a SortedSet, Range<usize>)],
    /// Neither their members nor `host` can win.
    pub barred: &'e [&'a SortedSet],
    pub host: Probe<'a>,
}

/// Votes by hash. Members may share a counter, and a full one stays full.
struct Bounds(Vec<u8>);

impl Bounds {
    #[inline(always)]
    fn of(&self, hash: Hash) -> u8 {
        self.0[hash.scaled_to(self.0.len())]
    }

    #[inline(always)]
    fn raise(&mut self, hash: Hash) {
        let at = hash.scaled_to(self.0.len());
        self.0[at] = self.0[at].saturating_add(1);
    }

    /// The highest bound that this many counters reach, or 0.
    fn reached_by(&self, counters: usize) -> u8 {
        // Sums of bytes are vectorized.
        let in_chunk = |chunk: &[u8], bar| chunk.iter().map(|&it| u8::from(it >= bar)).sum::<u8>();
        let reaching = |bar| self.0.chunks(128).map(move |it| usize::from(in_chunk(it, bar)));
        let highest = self.0.iter().fold(0, |highest, &it| it.max(highest));
        (0..u8::BITS - highest.leading_zeros()).rev().fold(0, |bar, bit| {
            if reaching(bar | 1 << bit).sum::<usize>() >= counters { bar | 1 << bit } else { bar }
        })
    }
}

impl<'a> Election<'a, '_> {
    /// Up to `count` members with their votes: most votes first, and then in byte order.
    pub fn winners(&self, count: usize) -> Vec<Scored<'a>> {
        // The barred get a vote that outweighs all others, unless it is quicker to look for each
        // candidate among them.
        let ballots: usize = self.voters.iter().map(|(_, ranks)| ranks.len()).sum();
        let (few, many): (Vec<&SortedSet>, _) =
            self.barred.iter().partition(|set| set.len() <= ballots);
        let voters = self.voters.iter().map(|(set, ranks)| (*set, ranks.clone(), 1.0));
        let barred = few.into_iter().map(|set| (set, 0..set.len(), f64::NEG_INFINITY));
        let poll = Poll::new(voters.chain(barred).collect(), many, self.host);

        let mut bounds = Bounds(vec![0; (2 * ballots).clamp(1, 1 << 22)]);
        poll.hashes[..ballots].iter().for_each(|&hash| bounds.raise(hash));
        let bar = bounds.reached_by(count.saturating_mul(SHORTLIST_FACTOR));
        let winners = poll.winners_among(count, |hash| bounds.of(hash) >= bar);
        // Whoever was left out has fewer votes than the bar, and may still beat one who has too.
        let last = winners.last().filter(|_| winners.len() == count).map_or(0, |it| it.1 as u8);
        match last.max(1) >= bar || count == 0 {
            true => winners,
            false => poll.winners_among(count, |hash| bounds.of(hash) >= last),
        }
    }
}

struct Poll<'a> {
    /// Each set gives its members with these ranks this vote.
    voters: Vec<(&'a SortedSet, Range<usize>, f64)>,
    /// Of all those members, in their order.
    hashes: Vec<Hash>,
    barred: Vec<&'a SortedSet>,
    host: Probe<'a>,
}

impl<'a> Poll<'a> {
    fn new(
        voters: Vec<(&'a SortedSet, Range<usize>, f64)>,
        barred: Vec<&'a SortedSet>,
        host: Probe<'a>,
    ) -> Self {
        let mut hashes = Vec::with_capacity(voters.iter().map(|it| it.1.len()).sum());
        for (at, (set, ranks, _)) in voters.iter().enumerate() {
            voters.get(at + 2).inspect(|(later, ..)| later.prefetch_if_compact());
            let mut runs = set.runs(ranks.clone());
            while let Some(run) = runs.read_hashes() {
                hashes.extend_from_slice(run);
            }
        }
        Self { voters, hashes, barred, host }
    }

    fn winners_among(&self, count: usize, is_listed: impl Fn(Hash) -> bool) -> Vec<Scored<'a>> {
        let (mut hashes, mut run) = (&self.hashes[..], Vec::new());
        let mut votes = Totals::with_capacity(hashes.len().min(256));
        for &(set, ref ranks, vote) in &self.voters {
            let mut runs = set.runs(ranks.clone());
            while runs.read_where(&mut hashes, &is_listed, &mut run) {
                run.iter_mut().for_each(|(_, score)| *score = vote);
                votes.add(&run, |count, vote| count + vote);
                run.clear();
            }
        }
        votes.add(&[(self.host, f64::NEG_INFINITY)], |_, vote| vote);
        let candidates = votes.into_vec();
        let count = count.min(candidates.len());
        let may_win = |(probe, votes): &Scored| {
            *votes > 0.0 && self.barred.iter().all(|barred| barred.score(probe).is_none())
        };
        let order = |a: &Scored, b: &Scored| {
            b.1.total_cmp(&a.1).then_with(|| a.0.member().cmp(&b.0.member()))
        };
        candidates.into_iter().filter(may_win).k_smallest_relaxed_by(count, order).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use fastrand::Rng;

    use super::*;
    use crate::collections::Ties;

    #[test]
    fn the_winners_are_those_of_a_plain_count() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..150 {
            let (people, size) = (2 << rng.u8(..12), 2 << rng.u8(..7));
            let mut names = || {
                let len = rng.usize(..size);
                (0..len).map(|_| rng.u32(..people).to_string()).unique().collect_vec()
            };
            let lists = (0..[3, 40, 400][people as usize % 7 / 2]).map(|_| names()).collect_vec();
            let sets = lists.iter().map(|names| {
                let mut set = SortedSet::default();
                for probe in names.iter().map(|name| Probe::new(name.as_bytes())) {
                    set.update(&probe, Ties::NewestFirst, |_| Some(0.0.into()));
                }
                set
            });
            let (sets, count) = (sets.collect_vec(), rng.usize(..12));
            let voters = sets[2..].iter().map(|set| (set, 0..set.len())).collect_vec();
            let election =
                Election { voters: &voters, barred: &[&sets[0], &sets[1]], host: Probe::new(b"1") };
            let may_win = |name: &&String| *name != "1" && !lists[..2].concat().contains(name);
            let votes = lists[2..].iter().flatten().counts().into_iter();
            let ranked = votes.sorted_by_key(|&(name, votes)| (Reverse(votes), name));
            let expected = ranked.filter(|it| may_win(&it.0)).take(count);
            assert_eq!(
                election
                    .winners(count)
                    .iter()
                    .map(|it| (it.0.member().to_vec(), it.1))
                    .collect_vec(),
                expected
                    .map(|(name, votes)| (name.clone().into_bytes(), votes as f64))
                    .collect_vec(),
            );
        }
    }
}
