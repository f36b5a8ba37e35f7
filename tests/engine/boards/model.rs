//! Sorted sets as plain vectors, with boards and deadlines done the slow, obvious way.

use std::collections::BTreeMap;

pub const KEYS: [&str; 4] = ["b:one", "b:two", "b:ten", "plain"];
/// In order of precedence, each with the keys that it matches.
pub const PATTERNS: [(&str, &[&str]); 4] = [
    ("b:one", &["b:one"]),
    ("b:t??", &["b:two", "b:ten"]),
    ("b:t*", &["b:two", "b:ten"]),
    ("b:*", &["b:one", "b:two", "b:ten"]),
];

#[derive(Clone)]
pub struct Row {
    pub name: String,
    pub score: f64,
    pub deadline: Option<i64>,
}

impl Row {
    pub fn new(name: &str, score: f64) -> Self {
        Self { name: name.to_owned(), score, deadline: None }
    }
}

#[derive(Clone, Copy)]
pub struct Board {
    pub is_high: bool,
    pub cap: Option<usize>,
}

#[derive(Default)]
pub struct Model {
    /// Each in ascending order.
    sets: BTreeMap<&'static str, Vec<Row>>,
    pub definitions: BTreeMap<&'static str, Board>,
    pub now: i64,
}

pub fn sort_by_bytes(rows: &mut [Row]) {
    rows.sort_by(|a, b| (a.score, &a.name).partial_cmp(&(b.score, &b.name)).unwrap());
}

impl Model {
    pub fn board(&self, key: &str) -> Option<Board> {
        let mut matching = PATTERNS.iter().filter(|(_, keys)| keys.contains(&key));
        matching.find_map(|(pattern, _)| self.definitions.get(pattern).copied())
    }

    pub fn rows(&self, key: &str) -> &[Row] {
        self.sets.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn rows_mut(&mut self, key: &'static str) -> &mut Vec<Row> {
        self.sets.entry(key).or_default()
    }

    pub fn ordered(&self, key: &str, is_reversed: bool) -> Vec<&Row> {
        let rows = self.rows(key).iter();
        if is_reversed { rows.rev().collect() } else { rows.collect() }
    }

    pub fn find(&self, key: &str, name: &str) -> Option<&Row> {
        self.rows(key).iter().find(|row| row.name == name)
    }

    pub fn remove(&mut self, key: &'static str, name: &str) -> Option<Row> {
        let rows = self.rows_mut(key);
        rows.iter().position(|row| row.name == name).map(|at| rows.remove(at))
    }

    /// On a board, the member lands on the worse side of all that have its new score.
    pub fn rescore(&mut self, key: &'static str, name: &str, score: f64) {
        let deadline = self.remove(key, name).and_then(|row| row.deadline);
        let (board, rows) = (self.board(key), self.rows_mut(key));
        let at = rows.partition_point(|row| match board {
            Some(Board { is_high: true, .. }) => row.score < score,
            Some(Board { is_high: false, .. }) => row.score <= score,
            None => (row.score, &*row.name) < (score, name),
        });
        rows.insert(at, Row { deadline, ..Row::new(name, score) });
    }

    pub fn trim(&mut self, key: &'static str) {
        if let Some(Board { is_high, cap: Some(cap) }) = self.board(key) {
            let rows = self.rows_mut(key);
            match is_high {
                true => drop(rows.drain(..rows.len().saturating_sub(cap))),
                false => rows.truncate(cap),
            }
        }
    }

    pub fn store(&mut self, key: &'static str, mut rows: Vec<Row>) {
        if self.board(key).is_none() {
            sort_by_bytes(&mut rows);
        }
        self.sets.insert(key, rows);
        self.trim(key);
    }

    pub fn pass(&mut self, millis: i64) {
        self.now += millis;
        for rows in self.sets.values_mut() {
            rows.retain(|row| row.deadline.is_none_or(|deadline| deadline >= self.now));
        }
    }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(" "))
}

/// The reply of a range with WITHSCORES.
pub fn with_scores<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    list(rows.into_iter().map(|row| format!("\"{}\" \"{}\"", row.name, row.score)))
}
