//! Seeded runs against a plain sorted vector.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;
use crate::collections::{Exact, Inexact, ScoreKind};

struct Trial {
    set: SortedSet,
    model: Vec<(Score<'static>, Vec<u8>)>,
    ties: Ties,
    rng: Rng,
    members: fn(u32) -> String,
    scores: fn(&mut Rng) -> Score<'static>,
}

const MEMBERS: [fn(u32) -> String; 7] = [
    |n| format!("player:{n:06}"),
    |n| (i64::from(n) * 7919 - 1_000_000).to_string(),
    |n| format!("user{}", n * n),
    |n| match n % 4 {
        0 => n.to_string(),
        1 => format!("0{n}"),
        2 => (i64::MAX - i64::from(n)).to_string(),
        _ => "é".repeat(n as usize % 9),
    },
    |n| format!("{}{n}", "w".repeat(if n % 97 == 0 { 70_000 } else { n as usize % 400 })),
    |n| format!("{:08x}-0000-4000-8000-{n:012x}", n.wrapping_mul(0x9e37_79b9)),
    |n| match u128::from(n).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835) {
        id if n % 200 == 0 => format!("{id:032X}"),
        id if n % 200 == 1 => format!("{:024x}", id >> 32),
        id => format!("{id:032x}"),
    },
];

const SCORES: [fn(&mut Rng) -> Score<'static>; 5] = [
    |rng| f64::from(rng.u32(..1_000_000_000)).into(),
    |rng| f64::from(rng.i8(-2..3)).into(),
    |rng| (rng.f64() - 0.5).into(),
    |_| 0.0.into(),
    |rng| {
        let edges = [
            f64::INFINITY,
            f64::NEG_INFINITY,
            -0.0,
            1e300,
            9.3e18,
            -9.3e18,
            2f64.powi(63),
            0.5,
            7.0,
        ];
        edges[rng.usize(..9)].into()
    },
];

/// Only some of the first have rests. The second tie on their doubles, and often on their rests.
const EXACT_SCORES: [fn(&mut Rng) -> Score<'static>; 2] = [
    |rng| kept(Exact::from((1 << 53) + rng.i64(-20..20))),
    |rng| {
        let fields = [rng.i64(-1..=1), rng.i64(..) >> rng.u32(44..64)];
        kept(Exact::new::<Inexact>(ScoreKind::EXACT.then(true).unwrap(), fields.map(Ok)).unwrap())
    },
];

fn kept(exact: Exact) -> Score<'static> {
    Box::leak(Box::new(exact.encode())).score()
}

impl Trial {
    fn new(seed: usize, ties: Ties) -> Self {
        let (members, scores) = (MEMBERS[seed % 7], SCORES[seed % 5]);
        Self {
            set: SortedSet::default(),
            model: Vec::new(),
            ties,
            rng: Rng::with_seed(seed as u64),
            members,
            scores,
        }
    }

    fn member(&mut self) -> Vec<u8> {
        (self.members)(self.rng.u32(..4_000)).into_bytes()
    }

    fn rank_of(&self, member: &[u8]) -> Option<usize> {
        self.model.iter().position(|(_, found)| found == member)
    }

    fn ranks(&mut self, most: usize) -> Range<usize> {
        let start = self.rng.usize(..=self.model.len());
        start..self.rng.usize(start..=self.model.len().min(start + most))
    }

    fn write(&mut self) {
        let (member, score) = (self.member(), (self.scores)(&mut self.rng));
        self.put(member, score);
    }

    /// By the time that a write follows its scouts, the set may have changed in any way.
    fn write_behind_scouts(&mut self) {
        let writes: Vec<_> =
            (0..32).map(|_| (self.member(), (self.scores)(&mut self.rng))).collect();
        let mut scouts = Scouts::default();
        for (member, score) in &writes {
            let probe = Probe::new(member);
            self.set.scout(&mut scouts, Errand::Set(probe, score.double, self.ties));
            self.set.scout(&mut scouts, Errand::Rank(probe.hash()));
        }
        scouts.run();
        for (member, score) in writes {
            match self.rng.u8(..100) {
                0 => self.remove_range(),
                1..20 => self.remove(),
                _ => {}
            }
            let below = self.model.partition_point(|entry| entry.0 < score);
            assert_eq!(self.set.count_below_score(score, false), below);
            self.put(member, score);
        }
    }

    fn put(&mut self, member: Vec<u8>, score: Score<'static>) {
        let rank = self.rank_of(&member);
        let old = rank.map(|rank| self.model[rank].0);
        self.set.update(&Probe::new(&member), self.ties, |found| {
            assert_eq!(found, old);
            Some(score)
        });
        if old != Some(score) {
            rank.map(|rank| self.model.remove(rank));
            let at = self.model.partition_point(|(other_score, other)| match self.ties {
                Ties::ByMember => (*other_score, other) < (score, &member),
                Ties::NewestLast => *other_score <= score,
                Ties::NewestFirst => *other_score < score,
            });
            self.model.insert(at, (score, member));
        }
    }

    fn remove(&mut self) {
        let member = match self.ranks(1).next() {
            Some(rank) => self.model[rank].1.clone(),
            None => self.member(),
        };
        let removed = self.rank_of(&member).map(|rank| self.model.remove(rank));
        assert_eq!(self.set.remove(&Probe::new(&member)), removed.is_some());
    }

    fn remove_range(&mut self) {
        let ranks = self.ranks(900);
        match self.rng.u8(..4) {
            0 => self.set.remove_range(ranks.clone()),
            _ => drop(self.set.cut_out(ranks.clone())),
        }
        self.set.tidy(self.rng.usize(..2));
        self.model.drain(ranks);
    }

    fn read(&mut self) {
        let (member, score, ranks) = (self.member(), (self.scores)(&mut self.rng), self.ranks(150));
        let expected = self.rank_of(&member).map(|rank| (rank, self.model[rank].0));
        assert_eq!(self.set.rank(&Probe::new(&member)), expected);
        assert_eq!(
            self.set.count_below_score(score, false),
            self.model.partition_point(|entry| entry.0 < score)
        );
        assert_eq!(
            self.set.count_below_score(score, true),
            self.model.partition_point(|entry| entry.0 <= score)
        );
        if self.model.is_sorted_by_key(|entry| &entry.1) && self.ties == Ties::ByMember {
            assert_eq!(
                self.set.count_below_member(&member, false),
                self.model.partition_point(|entry| entry.1 < member)
            );
            assert_eq!(
                self.set.count_below_member(&member, true),
                self.model.partition_point(|entry| entry.1 <= member)
            );
        }
        if let Some(rank) = ranks.clone().next() {
            let runs = self.model[..=rank].chunk_by(|a, b| a.0 == b.0);
            assert_eq!(self.set.count_scores_through(rank), runs.count());
        }
        let expected = self.model[ranks.clone()].iter().map(as_entry);
        assert!(self.set.range(ranks.clone(), Direction::Ascending).eq(expected.clone()));
        assert!(self.set.range(ranks, Direction::Descending).eq(expected.rev()));
    }

    /// Checks everything, and returns the number of lanes.
    fn check(&self) -> usize {
        assert!(self.set.iter().eq(self.model.iter().map(as_entry)));
        match &self.set.form {
            Form::Compact(_) => 1,
            Form::Large(list) => {
                list.check(self.ties);
                list.lanes()
            }
        }
    }

    fn swell_and_drain(&mut self) {
        for step in 0..2_500 {
            self.write();
            if step % 9 == 0 {
                self.remove();
                self.read();
            }
            if step % 250 == 0 {
                self.check();
            }
        }
        assert!(self.check() >= 3, "the run reaches a second express lane");
        let (before, model_before) = (self.set.clone(), self.model.clone());
        while self.model.len() > 1 {
            (0..40).for_each(|_| self.remove());
            self.write();
            self.remove_range();
            self.read();
            self.check();
        }
        assert_eq!(self.check(), 1, "a drained set is compact again");
        assert!(before.iter().eq(model_before.iter().map(as_entry)), "a clone keeps its entries");
    }
}

fn as_entry<'a>((score, member): &'a (Score<'a>, Vec<u8>)) -> Entry<'a> {
    Entry { score: *score, member: Member::text(member) }
}

#[test]
fn matches_the_model_with_ties_in_byte_order() {
    (0..35).for_each(|seed| Trial::new(seed, Ties::ByMember).swell_and_drain());
}

#[test]
fn matches_the_model_with_ties_in_order_of_arrival() {
    for ties in [Ties::NewestLast, Ties::NewestFirst] {
        (5..20).for_each(|seed| Trial::new(seed, ties).swell_and_drain());
    }
}

#[test]
fn matches_the_model_with_exact_scores() {
    for seed in 0..12 {
        let trial = Trial::new(seed, [Ties::NewestLast, Ties::NewestFirst][seed / 6]);
        Trial { scores: EXACT_SCORES[seed % 2], ..trial }.swell_and_drain();
    }
}

#[test]
fn rows_that_take_no_bytes_are_found_at_every_size() {
    let mut trial = Trial { members: |n| (n % 200).to_string(), ..Trial::new(3, Ties::ByMember) };
    for _ in 0..600 {
        trial.write();
        trial.read();
        trial.check();
    }
}

#[test]
fn a_set_built_in_bulk_takes_further_writes() {
    for (seed, writes) in (0..25).zip([0, 1, 100, 140, 2_000, 300].into_iter().cycle()) {
        let mut trial = Trial::new(seed, Ties::ByMember);
        (0..writes).for_each(|_| trial.write());
        trial.set = SortedSet::from_ordered(
            trial.model.iter().map(|(score, member)| (Probe::new(member), *score)),
        );
        trial.check();
        (0..200).for_each(|_| trial.write());
        trial.check();
    }
}

#[test]
fn the_builder_takes_any_order_and_finds_duplicates() {
    for (seed, writes) in (0..75).zip([1, 100, 120, 140, 1_000, 300, 113].into_iter().cycle()) {
        let mut trial = Trial::new(seed, [Ties::ByMember, Ties::NewestLast][seed % 2]);
        (0..writes).for_each(|_| trial.write());
        let mut arrivals = trial.model.clone();
        match seed / 25 {
            0 => {}
            1 => arrivals.reverse(),
            _ => trial.rng.shuffle(&mut arrivals),
        }
        let ties = trial.ties;
        let build = |arrivals: &[_]| {
            let mut builder = Builder::new(ties);
            arrivals.iter().for_each(|entry| builder.push(as_entry(entry)));
            builder.finish()
        };
        if ties == Ties::NewestLast {
            trial.model = arrivals.clone();
            trial.model.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
        }
        trial.set = build(&arrivals).unwrap();
        trial.check();
        (0..100).for_each(|_| trial.write());
        trial.check();

        let at = trial.rng.usize(..arrivals.len());
        let (score, member) = arrivals[at].clone();
        arrivals.insert(at, (if trial.rng.bool() { score } else { 5.0.into() }, member));
        assert!(build(&arrivals).is_err());
    }
}

#[test]
fn clones_taken_between_writes_keep_their_entries() {
    let mut trial = Trial::new(0, Ties::ByMember);
    for _ in 0..20 {
        let (clone, model) = (trial.set.clone(), trial.model.clone());
        (0..300).for_each(|_| trial.write());
        trial.remove_range();
        trial.check();
        let mut expected = model.iter().map(as_entry);
        let same = clone.consume(|entry| (expected.next() == Some(entry)).then_some(()).ok_or(()));
        assert_eq!((same, expected.next()), (Ok(()), None));
    }
}

#[test]
fn a_scan_misses_nobody_while_scores_change() {
    let mut trial = Trial::new(0, Ties::ByMember);
    (0..1_000).for_each(|_| trial.write());
    let mut unseen: HashSet<_> = trial.model.iter().map(|entry| entry.1.clone()).collect();
    let mut cursor = 0;
    loop {
        cursor = trial.set.scan(cursor, 25, |entry| {
            unseen.remove(&entry.member.to_vec());
        });
        if cursor == 0 {
            break;
        }
        (0..50).for_each(|_| trial.write());
    }
    assert_eq!(unseen, HashSet::new());
}

#[test]
fn algebra_on_sets_that_outgrow_the_cache_matches_a_map() {
    use std::collections::BTreeMap;

    use crate::collections::algebra::{self, Aggregate, Input, Operation};

    let mut rng = Rng::with_seed(1);
    let name = |n: u32| if n < 9_000 { n.to_string() } else { format!("player:{n}") }.into_bytes();
    let maps: [BTreeMap<_, _>; 2] = [30_000, 40_000]
        .map(|len| (0..len).map(|_| (name(rng.u32(..60_000)), f64::from(rng.u16(..)))).collect());
    let sets = maps.each_ref().map(|map| {
        let mut set = SortedSet::default();
        map.iter().for_each(|(it, &score)| {
            set.update(&Probe::new(it), Ties::ByMember, |_| Some(score.into()))
        });
        set
    });
    assert!(sets[0].len() > CACHED_LEN);
    for operation in [Operation::Union, Operation::Intersection, Operation::Difference] {
        let names: HashSet<_> = maps.iter().flat_map(BTreeMap::keys).collect();
        let scored = names.into_iter().filter_map(|name| {
            let score = match (operation, maps[0].get(name), maps[1].get(name)) {
                (Operation::Union, a, b) => a.into_iter().chain(b).sum(),
                (Operation::Intersection, Some(a), Some(b)) => a + b,
                (Operation::Difference, Some(&a), None) => a,
                _ => return None,
            };
            Some((score as u32, name.clone()))
        });
        let mut expected: Vec<_> = scored.collect();
        expected.sort();
        let inputs = sets.iter().map(|set| Input { set, weight: 1.0 }).collect();
        let result = algebra::combine(operation, inputs, Aggregate::Sum);
        let found =
            algebra::in_order(&result).map(|(it, score)| (score as u32, it.member().to_vec()));
        assert!(found.eq(expected), "{operation:?}");
    }
}

#[test]
fn the_marks_that_scouts_leave_never_mislead() {
    for seed in 0..21 {
        let mut trial =
            Trial::new(seed, [Ties::ByMember, Ties::NewestLast, Ties::NewestFirst][seed % 3]);
        (0..1_500).for_each(|_| trial.write());
        for _ in 0..30 {
            trial.write_behind_scouts();
            trial.check();
        }
    }
}
