//! Each sends one command, and works out its reply from the model.

use std::collections::BTreeMap;

use super::Trial;
use super::model::{KEYS, Row, list, with_scores};

/// With some fields left out, and some spelt as Java would.
fn score(trial: &mut Trial) -> (String, Vec<i64>) {
    let all = trial.model.highs.len();
    let given = trial.pick(&[1, all, all, all.div_ceil(2)]);
    let mut fields = Vec::from_iter((0..given).map(|_| trial.field()));
    let spell = |field: &i64| match trial.rng.u8(..8) {
        0 => format!("{field}.0"),
        1 => format!("{field:E}"),
        _ => field.to_string(),
    };
    let text = Vec::from_iter(fields.iter().map(spell)).join("#");
    fields.resize(all, 0);
    (text, fields)
}

pub fn add_pairs(trial: &mut Trial, key: &'static str, options: &str, pairs: usize) {
    let (mut command, mut counted, mut last) = (format!("ZADD {key} {options}"), 0, None);
    let has = |option| options.contains(option);
    for _ in 0..pairs {
        let ((text, mut fields), name) = (score(trial), trial.name());
        command += &format!(" {text} {name}");
        let old = trial.model.find(key, &name).map(|row| row.fields.clone());
        if let Some(old) = old.as_ref().filter(|_| has("INCR") && !has("NX")) {
            let Some(sum) = old.iter().zip(fields).map(|(a, b)| a.checked_add(b)).collect() else {
                return trial.check(&command, "-overflow");
            };
            fields = sum;
        }
        let order = old.as_ref().map(|old| trial.model.order(&fields).cmp(&trial.model.order(old)));
        let is_refused = order.map_or(has("XX"), |order| {
            has("NX") || (has("GT") && order.is_le()) || (has("LT") && order.is_ge())
        });
        last = (!is_refused).then_some(fields[0]);
        if !is_refused && old.as_ref() != Some(&fields) {
            counted += usize::from(old.is_none() || has("CH"));
            trial.model.rescore(key, Row { name, fields });
        }
    }
    match has("INCR") {
        true => trial.check(&command, &last.map_or("$-1".into(), |first| format!("\"{first}\""))),
        false => trial.check(&command, &format!(":{counted}")),
    }
}

pub fn add(trial: &mut Trial, key: &'static str) {
    let options =
        trial.pick(&["", "CH", "NX", "XX CH", "GT CH", "LT CH", "INCR", "INCR GT", "INCR NX"]);
    let pairs = if options.contains("INCR") { 1 } else { trial.rng.usize(1..4) };
    add_pairs(trial, key, options, pairs);
}

pub fn look_up(trial: &mut Trial, key: &'static str) {
    let name = trial.name();
    let rank = trial.model.rows(key).iter().position(|row| row.name == name);
    let first = |rank: usize| format!("[:{rank} \"{}\"]", trial.model.rows(key)[rank].fields[0]);
    trial.check(&format!("ZRANK {key} {name} WITHSCORE"), &rank.map_or("*-1".into(), first));
}

/// Both ends as text, and the ranks between them.
fn bounds(trial: &mut Trial, key: &str) -> ([String; 2], std::ops::Range<usize>) {
    // In halves, so that a bound can lie between two integers, or beyond them all.
    let mut halves = [(); 2].map(|()| 2 * i128::from(trial.field()) + trial.rng.i128(-2..=2));
    halves.sort();
    let [(min, start), (max, end)] = [0, 1].map(|side| {
        let (half, is_open, rows) = (halves[side], trial.rng.bool(), trial.model.rows(key));
        if trial.rng.u8(..10) == 0 {
            return (["-inf", "+inf"][side].to_owned(), side * rows.len());
        }
        let (sign, bracket) = (if half < 0 { "-" } else { "" }, if is_open { "(" } else { "" });
        let text = format!(
            "{bracket}{sign}{}{}",
            half.abs() / 2,
            ["", ".5"][half.unsigned_abs() as usize % 2]
        );
        let limit = half + i128::from(is_open == (side == 0));
        (text, rows.partition_point(|row| 2 * i128::from(row.fields[0]) < limit))
    });
    ([min, max], start..end.max(start))
}

pub fn between(trial: &mut Trial, key: &'static str) {
    let ([min, max], ranks) = bounds(trial, key);
    let rows = trial.model.rows(key)[ranks].to_vec();
    let sum: i128 = rows.iter().map(|row| i128::from(row.fields[0])).sum();
    trial.check(&format!("ZCOUNT {key} {min} {max}"), &format!(":{}", rows.len()));
    trial.check(&format!("ZSUM {key} {max} {min} BYSCORE REV"), &format!("\"{sum}\""));
    let command = format!("ZREVRANGEBYSCORE {key} {max} {min} WITHSCORES LIMIT 0 9");
    trial.check(&command, &with_scores(rows.iter().rev().take(9)));
}

pub fn remove_between(trial: &mut Trial, key: &'static str) {
    let ([min, max], ranks) = bounds(trial, key);
    trial.check(&format!("ZREMRANGEBYSCORE {key} {min} {max}"), &format!(":{}", ranks.len()));
    trial.model.sets.entry(key).or_default().drain(ranks);
}

pub fn pop(trial: &mut Trial, key: &'static str) {
    let rows = trial.model.sets.entry(key).or_default();
    let popped = Vec::from_iter(rows.drain(rows.len().saturating_sub(2)..).rev());
    trial.check(&format!("ZPOPMAX {key} 2"), &with_scores(&popped));
}

pub fn standings(trial: &mut Trial, key: &'static str) {
    let (ties, group) = (trial.pick(&["ORDINAL", "SHARED", "DENSE"]), trial.pick(&KEYS));
    let offset = trial.rng.usize(..trial.names / 2);
    let mut rows = trial.model.best_first(key);
    let names = BTreeMap::from_iter(trial.model.rows(group).iter().map(|row| (&row.name, ())));
    rows.retain(|row| names.contains_key(&row.name));
    let mut shown = Vec::new();
    for (tied, dense) in rows.chunk_by(|a, b| a.fields == b.fields).zip(1..) {
        let shared = shown.len() + 1;
        for (row, ordinal) in tied.iter().zip(shared..) {
            let place = match ties {
                "ORDINAL" => ordinal,
                "SHARED" => shared,
                _ => dense,
            };
            shown.push(format!("[:{place} \"{}\" \"{}\"]", row.name, row.whole_score()));
        }
    }
    let among = if group == key { String::new() } else { format!("AMONG {group}") };
    let wanted = list(shown.into_iter().skip(offset).take(10));
    trial.check(&format!("ZSTANDINGS {key} TIES {ties} {among} FROM {offset}"), &wanted);
}

pub fn combine(trial: &mut Trial, key: &'static str) {
    let (operation, aggregate) =
        (trial.pick(&["UNION", "INTER", "DIFF"]), trial.pick(&["SUM", "MIN", "MAX"]));
    let inputs = [(); 2].map(|()| (trial.pick(&KEYS), trial.pick(&[1, 1, 1, -1, 0, 3])));
    let mut terms = BTreeMap::<_, [Option<Vec<i128>>; 2]>::new();
    for (at, (input, weight)) in inputs.into_iter().enumerate() {
        let weight = if operation == "DIFF" { 1 } else { weight };
        for Row { name, fields } in trial.model.rows(input) {
            let term = fields.iter().map(|&field| i128::from(field) * weight).collect();
            terms.entry(name.clone()).or_default()[at] = Some(term);
        }
    }
    let totals = terms.into_iter().filter_map(|(name, terms)| {
        let total = match (operation, terms) {
            ("UNION", [Some(only), None] | [None, Some(only)]) | ("DIFF", [Some(only), None]) => {
                only
            }
            ("UNION" | "INTER", [Some(a), Some(b)]) => match aggregate {
                "SUM" => a.iter().zip(b).map(|(a, b)| a + b).collect(),
                "MIN" => std::cmp::min_by_key(a, b, |it| trial.model.order(it)),
                _ => std::cmp::max_by_key(a, b, |it| trial.model.order(it)),
            },
            _ => return None,
        };
        let fields = total.into_iter().map(|field| field.try_into().ok()).collect::<Option<_>>();
        Some(fields.map(|fields| Row { name, fields }))
    });
    let [(first, a), (second, b)] = inputs;
    let options = if operation == "DIFF" {
        String::new()
    } else {
        format!("WEIGHTS {a} {b} AGGREGATE {aggregate}")
    };
    let store = format!("Z{operation}STORE {key} 2 {first} {second} {options}");
    let Some(mut rows) = totals.collect::<Option<Vec<_>>>() else {
        return trial.check(&store, "-overflow");
    };
    rows.sort_by_cached_key(|row| trial.model.order(&row.fields));
    let best = format!("Z{operation} 2 {first} {second} {options} REV LIMIT 1 5 WITHSCORES");
    trial.check(&best, &with_scores(rows.iter().rev().skip(1).take(5)));
    trial.check(&store, &format!(":{}", rows.len()));
    trial.model.sets.insert(key, rows);
}

pub fn copy(trial: &mut Trial, key: &'static str) {
    let source = trial.pick(&KEYS);
    let rows = trial.model.rows(source).to_vec();
    if rows.is_empty() || source == key {
        return;
    }
    let payload = trial.server.ask(&format!("DUMP {source}"));
    match trial.rng.u8(..3) {
        0 => trial.check(&format!("COPY {source} {key} REPLACE"), ":1"),
        1 => trial.check(&format!("ZRANGESTORE {key} {source} 0 -1"), &format!(":{}", rows.len())),
        _ => trial.check(&format!("RESTORE {key} 0 {payload} REPLACE"), "+OK"),
    }
    trial.model.sets.insert(key, rows);
}

pub fn define_with(trial: &mut Trial, fields: usize) {
    let highs = Vec::from_iter((0..fields).map(|_| trial.rng.bool()));
    let names = Vec::from_iter(highs.iter().map(|&is_high| if is_high { "HIGH" } else { "LOW" }));
    let wanted = if trial.model.redefine(highs) { "+OK" } else { "-has more fields" };
    trial.check(&format!("ZBOARD DEFINE ? {} EXACT", names.join(" THEN ")), wanted);
}

pub fn define(trial: &mut Trial, _: &'static str) {
    let fields = trial.model.highs.len();
    let fields = trial.pick(&[fields, fields, fields, fields - 1, fields - 1, fields + 1]);
    define_with(trial, fields.clamp(1, 8));
}
