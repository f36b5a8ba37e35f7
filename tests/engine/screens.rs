//! ZSTANDINGS with all its options at once against a plain list, and paging while members move.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::notation::strings;
use crate::simulation::Simulation;

/// Each with whether the highest is best.
const KINDS: [(&str, bool); 5] =
    [("HIGH", true), ("LOW", false), ("HIGH THEN LOW", true), ("", true), ("", false)];

struct Game {
    server: Simulation,
    rng: Rng,
    /// The key, and a direction for a plain one.
    start: String,
    is_high: bool,
    names: usize,
    scores: i64,
}

impl Game {
    fn new(seed: u64, names: usize, scores: i64) -> Self {
        let (options, is_high) = KINDS[seed as usize % KINDS.len()];
        let mut server = Simulation::new();
        if !options.is_empty() {
            server.ask(&format!("ZBOARD DEFINE b {options}"));
        }
        let start = format!("ZSTANDINGS b {}", if is_high { "HIGH" } else { "LOW" });
        let mut game = Self { server, rng: Rng::with_seed(seed), start, is_high, names, scores };
        (0..2 * names).for_each(|_| _ = game.move_one());
        game
    }

    fn name(&mut self) -> String {
        format!("m{}", self.rng.usize(..self.names))
    }

    /// Returns the member if its score has changed.
    fn move_member(&mut self, name: String) -> Option<String> {
        let command = match self.rng.i64(-1..self.scores) {
            -1 => format!("ZREM b {name}"),
            score => format!("ZADD b CH {score} {name}"),
        };
        (self.server.ask(&command) == ":1").then_some(name)
    }

    fn move_one(&mut self) -> Option<String> {
        let name = self.name();
        self.move_member(name)
    }

    /// Members and scores, best first.
    fn all(&mut self) -> Vec<(String, String)> {
        let rows = strings(&self.server.ask(&format!("{} COUNT 100000", self.start)));
        rows.chunks(2).map(|row| (row[0].clone(), row[1].clone())).collect()
    }

    fn group(&mut self, key: &str, share: f64) -> BTreeSet<String> {
        let names = (0..self.names).filter(|_| self.rng.f64() < share).map(|n| format!("m{n}"));
        let names = BTreeSet::from_iter(names);
        self.server.ask(&format!("DEL {key}"));
        names.iter().for_each(|name| _ = self.server.ask(&format!("SADD {key} {name}")));
        names
    }

    /// Some options that leave members out, and those that still count.
    fn filters(&mut self) -> (String, Vec<(String, String)>) {
        let (mut options, mut rows) = (String::new(), self.all());
        let included = Vec::from_iter((0..self.rng.u8(..3)).map(|_| self.name()));
        options.extend(included.iter().map(|name| format!(" INCLUDE {name}")));
        for (option, key) in [("AMONG", "a1"), ("AMONG", "a2"), ("EXCEPT", "e1"), ("EXCEPT", "e2")]
        {
            if self.rng.u8(..3) == 0 {
                let share = [0.0, 0.1, 0.6, 0.95][self.rng.usize(..4)];
                let group = self.group(key, share);
                rows.retain(|(name, _)| match option {
                    "AMONG" => group.contains(name) || included.contains(name),
                    _ => !group.contains(name),
                });
                options += &format!(" {option} {key}");
            }
        }
        if self.rng.u8(..3) == 0 {
            let (cutoff, is_strict) = (self.rng.i64(0..self.scores), self.rng.bool());
            rows.retain(|(_, score)| {
                let lead = score.split('#').next().unwrap().parse::<i64>().unwrap() - cutoff;
                (if self.is_high { lead } else { -lead }) >= i64::from(is_strict)
            });
            options += &format!(" CUTOFF {}{cutoff}", if is_strict { "(" } else { "" });
        }
        (options, rows)
    }

    /// The members of a page, and the cursor after it.
    fn page(&mut self, options: &str, cursor: &str) -> (Vec<String>, Option<String>) {
        let reply =
            self.server.ask(&format!("{}{options} SCREEN nobody AFTER {cursor}", self.start));
        let (rows, rest) = reply.split_once(" \"me\" ").unwrap_or_else(|| panic!("{reply}"));
        (strings(rows).into_iter().skip(1).step_by(2).collect(), strings(rest).get(2).cloned())
    }
}

fn spell_rows(rows: &[(String, String)], ties: &str, has_profiles: bool) -> Vec<String> {
    let mut place = 0;
    let row = |(at, (name, score)): (usize, &(String, String))| {
        place = match ties {
            "SHARED" | "DENSE" if at > 0 && rows[at - 1].1 == *score => place,
            "DENSE" => place + 1,
            _ => at + 1,
        };
        let profile = match has_profiles {
            true if name.ends_with('1') => format!(" [$-1 \"{}\"]", name.to_uppercase()),
            true => " [$-1 $-1]".into(),
            false => String::new(),
        };
        format!("[:{place} \"{name}\" \"{score}\"{profile}]")
    };
    rows.iter().enumerate().map(row).collect()
}

#[test]
fn all_options_combine_as_the_model_says() {
    for seed in 0..20 {
        let (names, scores) = [(12, 4), (60, 40), (400, 6), (400, 500)][seed as usize / 5];
        let mut game = Game::new(seed, names, scores);
        for name in (1..names).step_by(10).map(|n| format!("m{n}")) {
            game.server.ask(&format!("HSET u:{name}:p name {}", name.to_uppercase()));
        }
        for _ in 0..100 {
            let ((filters, rows), has_profiles) = (game.filters(), game.rng.bool());
            let (ties, count) =
                (["ORDINAL", "SHARED", "DENSE"][game.rng.usize(..3)], game.rng.usize(..20));
            let spelt = spell_rows(&rows, ties, has_profiles);
            let position = |name: &String| rows.iter().position(|row| row.0 == *name);
            let row_of = |name: &String| position(name).map_or("*-1", |at| &spelt[at]);
            let (first, second, offset) = (game.name(), game.name(), game.rng.usize(..names));
            let from = |start: usize| {
                let page = Vec::from_iter(spelt.iter().skip(start).take(count).map(String::as_str));
                (page, start + count < rows.len())
            };
            let (window, (page, has_more)) = match game.rng.u8(..3) {
                0 => (format!("FROM {offset}"), from(offset)),
                1 => {
                    let centred = |at: usize| {
                        at.saturating_sub(count / 2).min(rows.len().saturating_sub(count))
                    };
                    (format!("AROUND {first}"), from(position(&first).map_or(rows.len(), centred)))
                }
                _ => (
                    format!("MEMBERS 2 {first} {second}"),
                    (vec![row_of(&first), row_of(&second)], false),
                ),
            };
            let profile = if has_profiles { "PROFILE u:*:p 2 age name" } else { "" };
            let command =
                format!("{}{filters} TIES {ties} {window} COUNT {count} {profile}", game.start);
            let page = format!("[{}]", page.join(" "));
            assert_eq!(game.server.ask(&command), page, "seed {seed}: {command}");

            let (screen, total) =
                (game.server.ask(&format!("{command} SCREEN {second}")), rows.len());
            let (screen, next) = screen.rsplit_once(" \"next\" ").unwrap();
            let wanted = format!("[\"rows\" {page} \"me\" {} \"total\" :{total}", row_of(&second));
            assert_eq!((screen, next != "$-1]"), (&*wanted, has_more), "seed {seed}: {command}");
        }
    }
}

#[test]
fn the_pages_of_a_board_at_rest_make_up_the_whole() {
    for seed in 0..40 {
        let mut game = Game::new(seed, 150, [1, 5, 100][seed as usize % 3]);
        let ((filters, rows), mut seen) = (game.filters(), Vec::new());
        let mut cursor = Some("0".to_owned());
        while let Some(after) = cursor {
            let options = format!("{filters} COUNT {}", game.rng.usize(..12));
            let page;
            (page, cursor) = game.page(&options, &after);
            seen.extend(page);
        }
        assert_eq!(seen, Vec::from_iter(rows.into_iter().map(|row| row.0)), "seed {seed}");
    }
}

#[test]
fn a_member_that_stays_is_shown_once_however_the_others_move() {
    for seed in 0..300 {
        let mut game = Game::new(seed, 200, [2, 4, 30][seed as usize % 3]);
        let mut times = BTreeMap::from_iter(game.all().into_iter().map(|row| (row.0, 0)));
        let mut cursor = Some("0".to_owned());
        while let Some(after) = cursor {
            let page;
            (page, cursor) = game.page(" COUNT 15", &after);
            page.iter().for_each(|name| times.get_mut(name).into_iter().for_each(|it| *it += 1));
            // The rows at the end of the page move most, and often come back.
            let last = page.iter().rev().take(4).flat_map(|name| [name.clone(), name.clone()]);
            let mut moved = Vec::from_iter(last.filter_map(|name| game.move_member(name)));
            moved.extend((0..8).filter_map(|_| game.move_one()));
            moved.iter().for_each(|name| _ = times.remove(name));
        }
        assert!(times.len() > 20 && times.values().all(|&it| it == 1), "seed {seed}: {times:?}");
    }
}

#[test]
fn a_tie_is_repeated_rather_than_missed_when_all_around_the_cursor_have_moved() {
    let mut game = Game::new(0, 0, 1);
    (0..40).for_each(|number| _ = game.server.ask(&format!("ZADD b 5 m{number}")));
    let cursor = game.page(" COUNT 10", "0").1.unwrap();
    (2..18).for_each(|number| _ = game.server.ask(&format!("ZADD b 1 m{number}")));
    game.server.ask("ZADD b 5 m9");
    assert_eq!(game.page(" COUNT 4", &cursor).0, ["m0", "m1", "m18", "m19"]);
}

#[test]
fn a_mark_that_has_left_and_come_back_is_not_trusted() {
    let mut game = Game::new(0, 0, 1);
    (0..40).for_each(|number| _ = game.server.ask(&format!("ZADD b 5 m{number}")));
    let cursor = game.page(" COUNT 20", "0").1.unwrap();
    (0..28).chain([39]).for_each(|number| _ = game.server.ask(&format!("ZADD b 6 m{number}")));
    game.server.ask("ZADD b 5 m18 5 m19 5 m39");
    assert_eq!(game.page(" COUNT 2", &cursor).0, ["m28", "m29"]);
}
