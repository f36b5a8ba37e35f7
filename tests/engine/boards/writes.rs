//! The steps that change sets and definitions.

use super::Trial;
use super::model::{Board, KEYS, PATTERNS, Row, list, sort_by_bytes, with_scores};

/// Applies ZADD's options to one member. Returns its old score, and the new one unless refused.
fn write(
    trial: &mut Trial,
    key: &'static str,
    options: &str,
    name: &str,
    given: f64,
) -> (Option<f64>, Option<f64>) {
    let (old, has) = (trial.model.find(key, name).map(|row| row.score), |it| options.contains(it));
    let new = if has("INCR") { old.unwrap_or(0.0) + given } else { given };
    let is_refused = old.map_or(has("XX"), |old| {
        has("NX") || (has("GT") && new <= old) || (has("LT") && new >= old)
    });
    if !is_refused && old != Some(new) {
        trial.model.rescore(key, name, new);
    }
    (old, (!is_refused).then_some(new))
}

pub fn add_pairs(trial: &mut Trial, key: &'static str, options: &str, pairs: usize) {
    let (mut command, mut counted) = (format!("ZADD {key} {options}"), 0);
    for _ in 0..pairs {
        let (score, name) = (trial.score(), trial.name());
        command += &format!(" {score} {name}");
        let (old, new) = write(trial, key, options, &name, score);
        let is_change = new.is_some() && new != old;
        counted += usize::from(is_change && (old.is_none() || options.contains("CH")));
    }
    trial.model.trim(key);
    trial.check(&command, &format!(":{counted}"));
}

pub fn add(trial: &mut Trial, key: &'static str) {
    let options = trial.pick(&["", "", "CH", "NX", "XX CH", "GT", "GT CH", "LT XX CH"]);
    let pairs = 1 + trial.amount().min(200);
    add_pairs(trial, key, options, pairs);
}

pub fn increment(trial: &mut Trial, key: &'static str) {
    let (name, by) = (trial.name(), trial.pick(&[0.0, 0.5, -0.5, 1.0, -2.0]));
    let options = trial.pick(&["INCR", "INCR", "INCR GT", "INCR XX", "INCR NX"]);
    let (_, new) = write(trial, key, options, &name, by);
    trial.model.trim(key);
    let command = match options {
        "INCR" => format!("ZINCRBY {key} {by} {name}"),
        _ => format!("ZADD {key} {options} {by} {name}"),
    };
    trial.check(&command, &new.map_or("$-1".to_owned(), |new| format!("\"{new}\"")));
}

pub fn remove(trial: &mut Trial, key: &'static str) {
    let names = trial.some_names();
    let removed = names.iter().filter_map(|name| trial.model.remove(key, name)).count();
    trial.model.trim(key);
    trial.check(&format!("ZREM {key} {}", names.join(" ")), &format!(":{removed}"));
}

pub fn pop(trial: &mut Trial, key: &'static str) {
    let (end, form) = (trial.pick(&["MIN", "MAX"]), trial.pick(&["ZPOP", "ZMPOP", "BZPOP"]));
    let count = if form == "BZPOP" { 1 } else { 1 + trial.amount() };
    let rows = trial.model.rows_mut(key);
    let popped: Vec<Row> = (0..count.min(rows.len()))
        .map(|_| rows.remove(if end == "MIN" { 0 } else { rows.len() - 1 }))
        .collect();
    trial.model.trim(key);
    match (form, &popped[..]) {
        ("ZPOP", _) | (_, []) => {
            trial.check(&format!("ZPOP{end} {key} {count}"), &with_scores(&popped))
        }
        ("BZPOP", [Row { name, score, .. }]) => trial.check(
            &format!("BZPOP{end} absent {key} 0"),
            &format!("[\"{key}\" \"{name}\" \"{score}\"]"),
        ),
        _ => trial.check(
            &format!("ZMPOP 2 absent {key} {end} COUNT {count}"),
            &format!("[\"{key}\" {}]", list(popped.iter().map(|row| with_scores([row])))),
        ),
    }
}

pub fn remove_range(trial: &mut Trial, key: &'static str) {
    let (len, score) = (trial.model.rows(key).len(), trial.score());
    let first = trial.rng.usize(..=len / 8 + 1);
    let last = first + if trial.rng.u8(..8) == 0 { len * 4 / 5 } else { trial.amount() };
    let rows = trial.model.rows_mut(key);
    let command = if trial.rng.u8(..4) == 0 {
        rows.retain(|row| row.score != score);
        format!("ZREMRANGEBYSCORE {key} {score} {score}")
    } else {
        rows.drain(first.min(len)..len.min(last + 1));
        format!("ZREMRANGEBYRANK {key} {first} {last}")
    };
    let removed = len - rows.len();
    trial.model.trim(key);
    trial.check(&command, &format!(":{removed}"));
}

pub fn transfer(trial: &mut Trial, from: &'static str) {
    let (to, rows) = (trial.pick(&KEYS), trial.model.rows(from).to_vec());
    if to == from || rows.is_empty() {
        return;
    }
    trial.model.store(to, rows);
    match trial.rng.u8(..3) {
        0 => trial.check(&format!("COPY {from} {to} REPLACE"), ":1"),
        1 => {
            trial.model.rows_mut(from).clear();
            trial.check(&format!("RENAME {from} {to}"), "+OK");
        }
        _ => {
            let payload = trial.server.ask(&format!("DUMP {from}"));
            trial.check(&format!("RESTORE {to} 0 {payload} REPLACE"), "+OK");
        }
    }
}

pub fn store_range(trial: &mut Trial, from: &'static str) {
    let (to, rev) = (trial.pick(&KEYS), trial.pick(&["", "REV"]));
    let (first, count) = (trial.amount(), trial.rng.usize(1..trial.names));
    let chosen = trial.model.ordered(from, rev == "REV").into_iter().skip(first).take(count);
    let mut rows: Vec<_> = chosen.map(|row| Row::new(&row.name, row.score)).collect();
    if rev == "REV" {
        rows.reverse();
    }
    let command = format!("ZRANGESTORE {to} {from} {first} {} {rev}", first + count - 1);
    trial.check(&command, &format!(":{}", rows.len()));
    trial.model.store(to, rows);
}

pub fn define(trial: &mut Trial, _: &'static str) {
    let (pattern, keys) = trial.pick(&PATTERNS);
    if trial.rng.bool() {
        let was_defined = trial.model.definitions.remove(pattern).is_some();
        for key in keys {
            if trial.model.board(key).is_none() {
                sort_by_bytes(trial.model.rows_mut(key));
            }
        }
        return trial
            .check(&format!("ZBOARD DROP {pattern}"), &format!(":{}", u8::from(was_defined)));
    }
    let best = trial.pick(&["HIGH", "LOW"]);
    let cap = trial.rng.bool().then(|| trial.rng.usize(trial.names / 5..trial.names * 2 / 3));
    trial.model.definitions.insert(pattern, Board { is_high: best == "HIGH", cap });
    let cap = cap.map_or(String::new(), |cap| format!("CAP {cap}"));
    trial.check(&format!("ZBOARD DEFINE {pattern} {best} {cap}"), "+OK");
}
