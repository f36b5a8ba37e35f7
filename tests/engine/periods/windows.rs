//! A rolling window is what the submissions since some moment give, and that moment is within a step
//! of the window's start.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::model::{Rules, Score};
use super::{rules_for, score};
use crate::notation::strings;
use crate::simulation::Simulation;

/// Each with its time, in order of arrival.
type Submissions = Vec<(i64, String, Score)>;

fn totals(rules: Rules, submissions: &Submissions, since: i64) -> BTreeMap<String, Score> {
    let mut totals = BTreeMap::new();
    for (_, name, given) in submissions.iter().filter(|it| it.0 >= since) {
        totals.insert(name.clone(), rules.apply(totals.get(name).copied(), *given));
    }
    totals
}

fn is_explained(
    rows: &[String],
    rules: Rules,
    submissions: &Submissions,
    start: i64,
    step: i64,
) -> bool {
    let shown = BTreeMap::from_iter(rows.chunks(2).map(|row| (&row[0], &row[1])));
    let doubtful = submissions.iter().map(|it| it.0).filter(|&at| start - step < at && at < start);
    doubtful.chain([start]).any(|since| {
        let totals = totals(rules, submissions, since);
        totals.len() == shown.len()
            && totals.iter().all(|(name, &total)| shown.get(name) == Some(&&rules.text(total)))
            && rows.chunks(2).map(|row| rules.badness(totals[&row[0]])).is_sorted()
    })
}

#[test]
fn a_window_holds_what_the_remaining_submissions_give() {
    for seed in 0..48 {
        let (mut rng, rules) = (Rng::with_seed(seed), Rules { cap: None, ..rules_for(seed) });
        let (seconds, step) = [(5, 1), (60, 60), (100, 7), (86_400, 3600)][seed as usize % 4];
        let (mut server, mut submissions) = (Simulation::new(), Submissions::new());
        server.ask(&format!("ZBOARD DEFINE g {} ROLLING {seconds} {step}", rules.options()));
        let (length, step, names) = (seconds * 1000, step * 1000, [3, 12, 200][rng.usize(..3)]);
        for _ in 0..400 {
            let (now, name) = (server.world.now.get(), format!("m{}", rng.u8(..names)));
            match rng.u8(..20) {
                0 => {
                    server.ask(&format!("ZWITHDRAW g {name}"));
                    submissions.retain(|it| it.1 != name);
                }
                1..4 => {
                    server.wait(rng.i64(0..length / 4));
                    let rows = strings(&server.ask("ZSTANDINGS g PERIOD ROLLING COUNT 200"));
                    let start = server.world.now.get() - length;
                    assert!(is_explained(&rows, rules, &submissions, start, step), "seed {seed}");
                }
                _ => {
                    let at = if rng.bool() { now } else { now + 2000 - rng.i64(0..2 * length) };
                    let given = score(rules, &mut rng);
                    server.ask(&format!("ZSUBMIT g {name} {} AT {at}", rules.text(given)));
                    submissions.push((at, name, given));
                }
            }
        }
        server.wait(length + step + 2000);
        assert_eq!(server.ask("EXISTS g@rolling"), ":0", "seed {seed}");
    }
}

fn crowded_window() -> Simulation {
    let mut server = Simulation::new();
    server.ask("ZBOARD DEFINE g HIGH ROLLING 60 20");
    (0..3000).for_each(|number| _ = server.ask(&format!("ZSUBMIT g m{number} 1")));
    server
}

#[test]
fn a_crowded_step_ends_in_slices_that_readers_do_not_wait_for() {
    let mut server = crowded_window();
    server.skip(60_001);
    assert_eq!(server.ask("ZCARD g@rolling"), ":3000");
    assert!(server.engine.maintain());
    assert_eq!(server.ask("ZCARD g@rolling"), ":2750");
    server.wait(0);
    assert_eq!(server.ask("EXISTS g@rolling"), ":0");
}

#[test]
fn a_reader_helps_with_one_slice_once_the_step_is_over() {
    let mut server = crowded_window();
    server.skip(80_000);
    assert_eq!([(); 2].map(|()| server.ask("ZCARD g@rolling")), [":2750"; 2]);
    server.skip(1);
    assert_eq!(server.ask("ZCARD g@rolling"), ":2500");
}

#[test]
fn the_tokens_of_a_busy_board_are_cleared_as_they_age() {
    let mut server = Simulation::new();
    server.ask("ZBOARD DEFINE g* HIGH CAP 2");
    for hour in 0..100 {
        (0..10).for_each(|n| _ = server.ask(&format!("ZSUBMIT g m 1 ONCE {hour}:{n}")));
        server.wait(3_600_000);
    }
    assert_eq!(server.ask("ZCARD g@zsetd:tokens"), ":250");
    server.wait(24 * 3_600_000 + 1);
    assert_eq!(server.ask("KEYS *"), r#"["g"]"#);
}
