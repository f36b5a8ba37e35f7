//! The steps that ask for ranks, ranges, standings and combinations.

use std::collections::{BTreeMap, HashSet};

use super::Trial;
use super::model::{KEYS, Row, list, sort_by_bytes, with_scores};

pub fn rank(trial: &mut Trial, key: &'static str) {
    let (name, rev) = (trial.name(), trial.pick(&["", "REV"]));
    let rank = trial.model.ordered(key, rev == "REV").iter().position(|row| row.name == name);
    let wanted = rank.map_or("$-1".to_owned(), |rank| format!(":{rank}"));
    trial.check(&format!("Z{rev}RANK {key} {name}"), &wanted);
}

pub fn range(trial: &mut Trial, key: &'static str) {
    let (rev, low, count) = (trial.pick(&["", "REV"]), trial.score(), 1 + trial.amount());
    let (high, offset) = (low + 1.0, trial.amount());
    let first = trial.rng.usize(..=trial.model.rows(key).len());
    let rows = trial.model.ordered(key, rev == "REV");
    let by_rank = with_scores(rows.iter().copied().skip(first).take(count));
    let within = rows.into_iter().filter(|row| low < row.score && row.score <= high);
    let (total, by_score) = (within.clone().count(), with_scores(within.skip(offset).take(count)));
    let ends = if rev == "REV" { format!("{high} ({low}") } else { format!("({low} {high}") };
    let limit = format!("LIMIT {offset} {count} WITHSCORES");
    trial.check(&format!("Z{rev}RANGE {key} {first} {} WITHSCORES", first + count - 1), &by_rank);
    trial.check(&format!("ZRANGE {key} {ends} BYSCORE {rev} {limit}"), &by_score);
    trial.check(&format!("ZCOUNT {key} ({low} {high}"), &format!(":{total}"));
}

/// The rows with their places.
fn placed<'a>(rows: &[&'a Row], ties: &str) -> Vec<(usize, &'a Row)> {
    let mut table = Vec::new();
    for (better_scores, tied) in rows.chunk_by(|a, b| a.score == b.score).enumerate() {
        let better_rows = table.len();
        table.extend(tied.iter().enumerate().map(|(at, &row)| match ties {
            "TIES SHARED" => (better_rows + 1, row),
            "TIES DENSE" => (better_scores + 1, row),
            _ => (better_rows + at + 1, row),
        }));
    }
    table
}

pub fn standings(trial: &mut Trial, key: &'static str) {
    let ties = trial.pick(&["", "TIES ORDINAL", "TIES SHARED", "TIES DENSE", "TIES DENSE"]);
    let best = trial.pick(&["", "HIGH", "LOW"]);
    let count = trial.rng.bool().then(|| trial.amount() * 3);
    let (names, included, other) = (trial.some_names(), trial.name(), trial.pick(&KEYS));
    let friends = [trial.some_names(), names[..1].to_vec()].concat();
    let mut options = vec![ties.to_owned(), best.to_owned()];
    options.extend(count.map(|count| format!("COUNT {count}")));

    let mut group: Option<HashSet<String>> = match trial.rng.u8(..6) {
        0 => {
            options.push(format!("AMONG {other}"));
            Some(trial.model.rows(other).iter().map(|row| row.name.clone()).collect())
        }
        1 => {
            options.push("AMONG friends".to_owned());
            trial.server.ask(&format!("SADD friends {}", friends.join(" ")));
            Some(friends.into_iter().collect())
        }
        _ => None,
    };
    if let Some(group) = group.as_mut().filter(|_| trial.rng.bool()) {
        options.push(format!("INCLUDE {included}"));
        group.insert(included);
    }
    let is_high = trial.model.board(key).map_or(best != "LOW", |board| board.is_high);
    let mut rows = trial.model.ordered(key, is_high);
    rows.retain(|row| group.as_ref().is_none_or(|group| group.contains(&row.name)));

    let (table, count) = (placed(&rows, ties), count.unwrap_or(10));
    let show =
        |&(place, row): &(usize, &Row)| format!("[:{place} \"{}\" \"{}\"]", row.name, row.score);
    let from = |first: usize| list(table.iter().skip(first).take(count).map(show));
    let find = |name: &String| rows.iter().position(|row| row.name == *name);
    let wanted = match trial.rng.u8(..7) {
        0 => from(0),
        1 | 2 => {
            let offset = trial.rng.usize(..rows.len() + 3);
            options.push(format!("FROM {offset}"));
            from(offset)
        }
        3 | 4 => {
            options.push(format!("AROUND {}", names[0]));
            find(&names[0]).map_or(list([]), |at| {
                let mut first = at.saturating_sub(count / 2);
                while first > 0 && first + count > rows.len() {
                    first -= 1;
                }
                from(first)
            })
        }
        _ => {
            options.push(format!("MEMBERS {} {}", names.len(), names.join(" ")));
            list(names.iter().map(|name| find(name).map_or("*-1".into(), |at| show(&table[at]))))
        }
    };
    trial.rng.shuffle(&mut options);
    trial.check(&format!("ZSTANDINGS {key} {}", options.join(" ")), &wanted);
    trial.server.ask("DEL friends");
}

pub fn combine(trial: &mut Trial, key: &'static str) {
    let operation = trial.pick(&["UNION", "INTER", "DIFF"]);
    let keys = &[key, trial.pick(&KEYS), trial.pick(&KEYS)][..trial.rng.usize(1..=3)];
    let (rev, mut options) = (trial.pick(&["", "REV", "REV"]), Vec::new());
    let (mut weights, mut aggregate) = (vec![1; keys.len()], "SUM");
    if operation != "DIFF" {
        weights.fill_with(|| trial.rng.u8(1..4));
        aggregate = trial.pick(&["SUM", "MIN", "MAX"]);
        let listed: String = weights.iter().map(|weight| format!(" {weight}")).collect();
        options.extend([format!("WEIGHTS{listed}"), format!("AGGREGATE {aggregate}")]);
    }

    let mut found: BTreeMap<&str, Vec<(usize, f64)>> = BTreeMap::new();
    for (input, key) in keys.iter().enumerate() {
        for row in trial.model.rows(key) {
            found
                .entry(&row.name)
                .or_default()
                .push((input, row.score * f64::from(weights[input])));
        }
    }
    found.retain(|_, inputs| match operation {
        "INTER" => inputs.len() == keys.len(),
        "DIFF" => matches!(inputs[..], [(0, _)]),
        _ => true,
    });
    let fold = |a: f64, b| match aggregate {
        "MIN" => a.min(b),
        "MAX" => a.max(b),
        _ => a + b,
    };
    let total = |inputs: &[(usize, f64)]| inputs.iter().map(|it| it.1).reduce(fold).unwrap();
    let mut rows = Vec::from_iter(found.iter().map(|(name, inputs)| Row::new(name, total(inputs))));
    sort_by_bytes(&mut rows);
    if rev == "REV" {
        rows.reverse();
    }
    if trial.rng.u8(..5) > 0 {
        let (anywhere, few) = (trial.rng.i64(0..rows.len() as i64 + 2), trial.amount() as i64);
        let (offset, count) =
            (trial.pick(&[0, few, anywhere, -1]), trial.pick(&[few, anywhere, -1]));
        options.push(format!("LIMIT {offset} {count}"));
        let all_if_negative = |number: i64| usize::try_from(number).unwrap_or(usize::MAX);
        rows =
            rows.into_iter().skip(all_if_negative(offset)).take(all_if_negative(count)).collect();
    }

    options.push(rev.to_owned());
    trial.rng.shuffle(&mut options);
    let arguments = format!("{} {} {}", keys.len(), keys.join(" "), options.join(" "));
    trial.check(&format!("Z{operation} {arguments} WITHSCORES"), &with_scores(&rows));
    if trial.rng.u8(..3) == 0 {
        let to = trial.pick(&KEYS);
        trial.check(&format!("Z{operation}STORE {to} {arguments}"), &format!(":{}", rows.len()));
        sort_by_bytes(&mut rows);
        trial.model.store(to, rows);
    }
}
