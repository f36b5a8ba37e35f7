//! Seeded submissions while the clock runs over the calendar's awkward days. Every period must be the
//! model's.

mod calendar;
mod model;
mod windows;

use std::collections::{BTreeMap, BTreeSet};

use calendar::{DAY, FALL_BACK, SPRING_FORWARD, UNITS, ZONES, shifted, suffix};
use fastrand::Rng;
use model::{Board, Rules, Score};

use crate::notation::strings;
use crate::simulation::Simulation;

/// The starts of 2027, which is in week 53, of March 2028, after a leap day, and of daylight time
/// and standard time in New York.
const AWKWARD: [i64; 4] = [1_798_761_600_000, 1_835_481_600_000, SPRING_FORWARD, FALL_BACK];

fn rules_for(seed: u64) -> Rules {
    let mut rng = Rng::with_seed(seed);
    let (rule, cap) = (["SUM", "BEST", "LAST"][rng.usize(..3)], (rng.u8(..4) == 0).then_some(4));
    Rules { is_high: rng.bool(), has_fields: rng.bool(), rule, cap }
}

fn score(rules: Rules, rng: &mut Rng) -> Score {
    [rng.i64(-2..6), if rules.has_fields { rng.i64(-1..2) } else { 0 }]
}

struct Trial {
    server: Simulation,
    rng: Rng,
    rules: Rules,
    zone: &'static str,
    keeps: Vec<(&'static str, i64)>,
    all_time: Board,
    /// Each with its deadline.
    periods: BTreeMap<String, (Board, i64)>,
    /// When each was spent.
    tokens: BTreeMap<u8, i64>,
}

impl Trial {
    fn now(&self) -> i64 {
        self.server.world.now.get()
    }

    #[track_caller]
    fn check(&mut self, command: &str, wanted: &str) {
        let (options, now) = (self.rules.options(), self.now());
        assert_eq!(
            self.server.ask(command),
            wanted,
            "{command}; {options}, {} at {now}",
            self.zone
        );
    }

    fn pass(&mut self, stride: i64) {
        let millis = self.rng.i64(0..stride);
        // A key is still there at the very moment of its deadline.
        let millis = millis + i64::from((self.now() + millis) % 1000 == 0);
        if self.rng.bool() {
            self.server.wait(millis)
        } else {
            self.server.skip(millis)
        }
        let now = self.now();
        self.periods.retain(|_, (_, deadline)| *deadline > now);
    }

    fn submit(&mut self, stride: i64) {
        let (name, given) = (format!("m{}", self.rng.u8(..8)), score(self.rules, &mut self.rng));
        let mut command = format!("ZSUBMIT g:1 {name} {}", self.rules.text(given));
        let (now, mut moment) = (self.now(), self.now());
        if self.rng.u8(..3) == 0 {
            moment += if self.rng.bool() {
                self.rng.i64(0..=300_000)
            } else {
                -self.rng.i64(0..9 * stride)
            };
            command += &format!(" AT {moment}");
        }
        let token = (self.rng.u8(..3) == 0).then(|| self.rng.u8(..30));
        command.extend(token.map(|token| format!(" ONCE t{token}")));
        if token.and_then(|token| self.tokens.get(&token)).is_none_or(|spent| now - spent > DAY) {
            self.tokens.extend(token.map(|token| (token, now)));
            self.all_time.submit(self.rules, &name, given);
            for &(unit, keep) in &self.keeps {
                let key = format!("g:1{}", suffix(unit, self.zone, moment));
                let fresh = || (Board::default(), shifted(unit, self.zone, moment, keep + 1));
                self.periods.entry(key).or_insert_with(fresh).0.submit(self.rules, &name, given);
            }
            self.periods.retain(|_, (_, deadline)| *deadline > now);
        }
        self.check(&command, &self.all_time.row(self.rules, &name));
    }

    fn withdraw(&mut self) {
        let name = format!("m{}", self.rng.u8(..8));
        let boards = self.periods.values_mut().map(|it| &mut it.0).chain([&mut self.all_time]);
        let left = boards.map(|board| usize::from(board.remove(&name))).sum::<usize>();
        self.periods.retain(|_, (board, _)| !board.0.is_empty());
        self.check(&format!("ZWITHDRAW g:1 {name}"), &format!(":{left}"));
    }

    fn read_a_period(&mut self) {
        let (unit, ago) = (self.keeps[self.rng.usize(..self.keeps.len())].0, self.rng.i64(0..4));
        let key = suffix(unit, self.zone, shifted(unit, self.zone, self.now(), -ago));
        let period = self.periods.get(&format!("g:1{key}"));
        let rows = period.map_or("[]".into(), |(board, _)| board.rows(self.rules));
        self.check(&format!("ZSTANDINGS g:1 PERIOD {unit} AGO {ago}"), &rows);
    }

    fn check_everything(&mut self) {
        let keys = BTreeSet::from_iter(strings(&self.server.ask("KEYS g:1@[hdwm]*")));
        assert_eq!(Vec::from_iter(&keys), Vec::from_iter(self.periods.keys()), "at {}", self.now());
        for key in keys {
            let (rows, deadline) = (self.periods[&key].0.rows(self.rules), self.periods[&key].1);
            self.check(&format!("ZSTANDINGS {key}"), &rows);
            self.check(&format!("PEXPIRETIME {key}"), &format!(":{deadline}"));
        }
        self.check("ZSTANDINGS g:1", &self.all_time.rows(self.rules));
    }
}

#[test]
fn periods_follow_the_model_over_month_ends_week_53_and_daylight_time() {
    const STEPS: i64 = 300;
    for seed in 0..36 {
        let (mut rng, rules) = (Rng::with_seed(seed), rules_for(seed));
        let (zone, stride) =
            (ZONES[seed as usize % 3], [600_000, 7_200_000, DAY / 4][seed as usize / 12]);
        let keeps = Vec::from_iter(UNITS.map(|unit| (unit, rng.i64(0..3))));
        let every = keeps.iter().map(|(unit, keep)| format!(" EVERY {unit} KEEP {keep}"));
        let (mut server, every) = (Simulation::new(), every.collect::<String>());
        server.world.now.set(AWKWARD[seed as usize / 3 % 4] - stride * STEPS / 16 + 1);
        let pattern = ["g:1", "g:*"][rng.usize(..2)];
        let definition = format!("ZBOARD DEFINE {pattern} {} ZONE {zone}{every}", rules.options());
        assert_eq!(server.ask(&definition), "+OK");
        let (all_time, periods, tokens) = Default::default();
        let mut trial = Trial { server, rng, rules, zone, keeps, all_time, periods, tokens };
        for step in 1..=STEPS {
            match trial.rng.u8(..20) {
                0 => trial.withdraw(),
                1..3 => trial.read_a_period(),
                3..8 => trial.pass(stride),
                _ => trial.submit(stride),
            }
            if step % 10 == 0 {
                trial.check_everything();
            }
        }
    }
}
