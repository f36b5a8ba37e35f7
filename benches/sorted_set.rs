//! The sorted set alone, small and large.

use std::hint::black_box;

use divan::Bencher;
use fastrand::Rng;
use zsetd::internal::{Direction, Probe, SortedSet, Ties};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZES: [usize; 3] = [100, 10_000, 1_000_000];
const SCORES: u32 = 1_000_000_000;

fn main() {
    divan::main();
}

fn name(player: usize) -> [u8; 16] {
    let mut name = *b"player:000000000";
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(player).as_bytes();
    name[16 - digits.len()..].copy_from_slice(digits);
    name
}

fn board(len: usize) -> (SortedSet, Rng) {
    let (mut set, mut rng) = (SortedSet::default(), Rng::with_seed(1));
    for player in 0..len {
        set.update(&Probe::new(&name(player)), Ties::ByMember, |_| {
            Some(f64::from(rng.u32(..SCORES)).into())
        });
    }
    (set, rng)
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn build(len: usize) -> SortedSet {
    board(len).0
}

/// Sixteen lookups at a time, as a pipeline makes them.
#[divan::bench(args = SIZES, sample_size = 100)]
fn score(bencher: Bencher, len: usize) {
    let (set, mut rng) = board(len);
    bencher.counter(16usize).bench_local(|| {
        let names: [_; 16] = std::array::from_fn(|_| name(rng.usize(..len)));
        let probes = names.each_ref().map(|name| Probe::new(name));
        set.each_score(&probes, |probe| probe, |_, score| assert!(score.is_some()));
    });
}

#[divan::bench(args = SIZES, sample_size = 1000)]
fn rank(bencher: Bencher, len: usize) {
    let (set, mut rng) = board(len);
    bencher.bench_local(|| set.rank(&Probe::new(&name(rng.usize(..len)))));
}

#[divan::bench(args = SIZES, sample_size = 1000)]
fn increment(bencher: Bencher, len: usize) {
    let (mut set, mut rng) = board(len);
    bencher.bench_local(|| {
        let (name, points) = (name(rng.usize(..len)), f64::from(rng.u32(1..SCORES / 1000)));
        set.update(&Probe::new(&name), Ties::ByMember, |old| Some((old?.double + points).into()));
    });
}

#[divan::bench(args = SIZES, sample_size = 100)]
fn page_of_50(bencher: Bencher, len: usize) {
    let (set, mut rng) = board(len);
    bencher.bench_local(|| {
        let start = rng.usize(..len - 50);
        for entry in set.range(start..start + 50, Direction::Descending) {
            black_box(entry);
        }
    });
}
