//! Seeded commands on boards and plain sorted sets. Every reply must be the model's.

mod deadlines;
mod model;
mod reads;
mod writes;

use fastrand::Rng;
use model::{KEYS, Model, list, with_scores};

use crate::simulation::{START, Simulation};

/// Sends one random command about a key to both the engine and the model.
type Step = fn(&mut Trial, &'static str);

/// Each with how often it is picked.
const STEPS: [(Step, usize); 16] = [
    (writes::add, 12),
    (writes::increment, 12),
    (writes::remove, 3),
    (writes::pop, 3),
    (writes::remove_range, 2),
    (writes::transfer, 1),
    (writes::store_range, 1),
    (writes::define, 2),
    (reads::rank, 4),
    (reads::range, 4),
    (reads::standings, 12),
    (reads::combine, 2),
    (deadlines::expire, 5),
    (deadlines::inspect, 3),
    (deadlines::persist, 1),
    (deadlines::pass_time, 3),
];

struct Trial {
    server: Simulation,
    model: Model,
    rng: Rng,
    seed: u64,
    /// How many different names and scores there are.
    names: usize,
    scores: i32,
}

impl Trial {
    #[track_caller]
    fn check(&mut self, command: &str, wanted: &str) {
        let (got, seed) = (self.server.ask(command), self.seed);
        let same = got.bytes().zip(wanted.bytes()).take_while(|(a, b)| a == b).count();
        let from = same.saturating_sub(60);
        let (got_part, wanted_part) = (&got[from..], &wanted[from..]);
        assert!(
            got == wanted,
            "seed {seed}: {command:.200}\n   got {got_part:.200}\nwanted {wanted_part:.200}"
        );
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Integers are stored in a form of their own, and long names fill blocks early.
    fn name(&mut self) -> String {
        match self.rng.usize(..self.names) {
            n if n % 2 == 0 => n.to_string(),
            n if n % 31 == 0 => format!("{n:x>90}"),
            n => format!("m{n}"),
        }
    }

    /// Mostly few, and at times a good part of all names.
    fn amount(&mut self) -> usize {
        let most = if self.rng.u8(..12) == 0 { self.names / 5 } else { 5 };
        self.rng.usize(..=most)
    }

    fn some_names(&mut self) -> Vec<String> {
        (0..=self.amount()).map(|_| self.name()).collect()
    }

    fn score(&mut self) -> f64 {
        f64::from(self.rng.i32(0..self.scores) - 2) / 2.0
    }

    fn check_everything(&mut self) {
        let keys = KEYS.iter().filter(|key| !self.model.rows(key).is_empty()).count();
        self.check("DBSIZE", &format!(":{keys}"));
        for key in KEYS {
            let rows = self.model.rows(key);
            let names: String = rows.iter().map(|row| format!("{} ", row.name)).collect();
            let times = rows.iter().map(|row| format!(":{}", row.deadline.unwrap_or(-1)));
            let times = list(times.chain([":-2".to_owned()]));
            let (count, all) = (rows.len() + 1, with_scores(rows));
            self.check(&format!("ZRANGE {key} 0 -1 WITHSCORES"), &all);
            self.check(&format!("ZPEXPIRETIME {key} MEMBERS {count} {names} absent"), &times);
        }
    }
}

fn run(seed: u64, names: usize, scores: i32, steps: usize) {
    let (server, rng, mut model) = (Simulation::new(), Rng::with_seed(seed), Model::default());
    model.now = START;
    let trial = &mut Trial { server, model, rng, seed, names, scores };
    let weighted = Vec::from_iter(STEPS.iter().flat_map(|&(step, times)| vec![step; times]));
    for done in 1..=steps {
        let key = trial.pick(&KEYS);
        if trial.model.rows(key).len() < names / 8 && trial.rng.u8(..4) == 0 {
            writes::add_pairs(trial, key, "", names);
        }
        trial.pick(&weighted)(trial, key);
        if done % (1 + names / 20) == 0 || done == steps {
            trial.check_everything();
        }
    }
}

#[test]
fn small_sets_follow_the_model() {
    (0..20).for_each(|seed| run(seed, 12, 5, 600));
}

#[test]
fn sets_that_change_between_their_two_forms_follow_the_model() {
    (100..106).for_each(|seed| run(seed, 300, 12, 1200));
}

#[test]
fn large_sets_with_ties_that_span_blocks_follow_the_model() {
    run(200, 6000, 7, 1000);
}

#[test]
fn large_sets_with_many_short_ties_follow_the_model() {
    run(300, 6000, 900, 1000);
}
