//! Exact boards as plain vectors of integers.

use std::collections::BTreeMap;

pub const KEYS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone)]
pub struct Row {
    pub name: String,
    pub fields: Vec<i64>,
}

impl Row {
    pub fn whole_score(&self) -> String {
        Vec::from_iter(self.fields.iter().map(i64::to_string)).join("#")
    }
}

/// All keys have one definition.
#[derive(Default)]
pub struct Model {
    /// For each field, whether higher is better.
    pub highs: Vec<bool>,
    /// Each in ZRANGE's order.
    pub sets: BTreeMap<&'static str, Vec<Row>>,
}

impl Model {
    /// Orders as ZRANGE does.
    pub fn order<T: Copy + Into<i128>>(&self, fields: &[T]) -> Vec<i128> {
        let signs = self.highs.iter().map(|&is_high| if is_high == self.highs[0] { 1 } else { -1 });
        fields.iter().zip(signs).map(|(&field, sign)| field.into() * sign).collect()
    }

    pub fn rows(&self, key: &str) -> &[Row] {
        self.sets.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, key: &str, name: &str) -> Option<&Row> {
        self.rows(key).iter().find(|row| row.name == name)
    }

    pub fn best_first(&self, key: &str) -> Vec<&Row> {
        let rows = self.rows(key).iter();
        if self.highs[0] { rows.rev().collect() } else { rows.collect() }
    }

    /// The member lands on the worse side of all that have its new score.
    pub fn rescore(&mut self, key: &'static str, new: Row) {
        let mut rows = self.sets.remove(key).unwrap_or_default();
        rows.retain(|row| row.name != new.name);
        let at = rows.partition_point(|row| match self.highs[0] {
            true => self.order(&row.fields) < self.order(&new.fields),
            false => self.order(&row.fields) <= self.order(&new.fields),
        });
        rows.insert(at, new);
        self.sets.insert(key, rows);
    }

    /// Returns false, with nothing changed, if that would drop a field that isn't 0.
    pub fn redefine(&mut self, highs: Vec<bool>) -> bool {
        let mut dropped =
            self.sets.values().flatten().flat_map(|row| row.fields.iter().skip(highs.len()));
        if dropped.any(|&field| field != 0) {
            return false;
        }
        self.highs = highs;
        let mut sets = std::mem::take(&mut self.sets);
        for rows in sets.values_mut() {
            rows.iter_mut().for_each(|row| row.fields.resize(self.highs.len(), 0));
            rows.sort_by_cached_key(|row| self.order(&row.fields));
        }
        self.sets = sets;
        true
    }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(" "))
}

/// The reply of a range with WITHSCORES.
pub fn with_scores<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    list(rows.into_iter().map(|row| format!("\"{}\" \"{}\"", row.name, row.fields[0])))
}
