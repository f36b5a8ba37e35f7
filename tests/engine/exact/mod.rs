//! Seeded commands on exact boards, with scores at the edges of 64 bits. Every reply must be the
//! model's.

mod model;
mod steps;

use fastrand::Rng;
use model::{KEYS, Model};

use crate::simulation::Simulation;

/// Sends one random command about a key to both the engine and the model.
type Step = fn(&mut Trial, &'static str);

/// Each with how often it is picked.
const STEPS: [(Step, usize); 9] = [
    (steps::add, 24),
    (steps::look_up, 4),
    (steps::between, 8),
    (steps::remove_between, 1),
    (steps::pop, 2),
    (steps::standings, 8),
    (steps::combine, 3),
    (steps::copy, 1),
    (steps::define, 1),
];

struct Trial {
    server: Simulation,
    model: Model,
    rng: Rng,
    seed: u64,
    names: usize,
    /// The numbers that fields lie near, and how near.
    edges: &'static [i64],
    spread: i64,
}

impl Trial {
    /// An error need only contain what is wanted.
    #[track_caller]
    fn check(&mut self, command: &str, wanted: &str) {
        let (got, seed) = (self.server.ask(command), self.seed);
        let is_alike =
            wanted.strip_prefix('-').is_some_and(|it| got.starts_with("-ERR") && got.contains(it));
        assert!(
            got == wanted || is_alike,
            "seed {seed}: {command:.300}\n{got:.500}\n{wanted:.500}"
        );
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self) -> String {
        match self.rng.usize(..self.names) {
            n if self.seed.is_multiple_of(3) => n.to_string(),
            n if self.seed % 3 == 1 => format!("{n:08x}-0000-4000-8000-{:012x}", n * 7919),
            n => format!("m{n}"),
        }
    }

    fn field(&mut self) -> i64 {
        self.pick(self.edges).saturating_add(self.rng.i64(-self.spread..=self.spread))
    }

    fn check_everything(&mut self) {
        for key in KEYS {
            let rows = self.model.best_first(key).into_iter().zip(1..);
            let rows = rows.map(|(row, place)| {
                format!("[:{place} \"{}\" \"{}\"]", row.name, row.whole_score())
            });
            self.check(&format!("ZSTANDINGS {key} COUNT 100000"), &model::list(rows));
        }
    }
}

fn run(seed: u64, names: usize, count: usize) {
    const EDGES: [&[i64]; 3] =
        [&[0], &[0, 1 << 53, -(1 << 53)], &[0, 0, 1 << 62, i64::MAX, i64::MIN]];
    let (server, rng, model) = (Simulation::new(), Rng::with_seed(seed), Model::default());
    let (edges, spread) = (EDGES[seed as usize / 3 % 3], [1, 3, 700, 70_000][seed as usize % 4]);
    let trial = &mut Trial { server, model, rng, seed, names, edges, spread };
    steps::define_with(trial, [1, 1, 2, 3, 8][seed as usize % 5]);
    let weighted = Vec::from_iter(STEPS.iter().flat_map(|&(step, times)| vec![step; times]));
    for done in 1..=count {
        let key = trial.pick(&KEYS);
        if trial.model.rows(key).len() < names / 8 {
            steps::add_pairs(trial, key, "", names / 2);
        }
        trial.pick(&weighted)(trial, key);
        if done % (1 + names / 20) == 0 || done == count {
            trial.check_everything();
        }
    }
}

#[test]
fn tiny_boards_follow_the_model() {
    (0..45).for_each(|seed| run(seed, 10, 300));
}

#[test]
fn boards_that_change_between_their_two_forms_follow_the_model() {
    (100..118).for_each(|seed| run(seed, 300, 300));
}

#[test]
fn large_boards_follow_the_model() {
    [204, 213, 215, 223].into_iter().for_each(|seed| run(seed, 4000, 200));
}
