//! Tables of figures, and their Markdown.

use std::fmt::{self, Display};

use itertools::Itertools;

pub struct Table {
    pub title: &'static str,
    about: &'static str,
    pub columns: Vec<String>,
    pub kind: Kind,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The columns are zsetd and its peers, and the lowest figure is the best.
    Cost,
    /// As `Cost`, and drawn in the chart.
    Headline,
    /// The highest figure is the best.
    Rate,
    /// No ratios.
    Plain,
}

pub struct Row {
    pub name: String,
    unit: &'static str,
    figures: Vec<Option<f64>>,
}

impl Table {
    pub fn new(title: &'static str, kind: Kind, columns: Vec<String>, about: &'static str) -> Self {
        Self { title, about, columns, kind, rows: Vec::new() }
    }

    pub fn add(
        &mut self,
        name: impl Into<String>,
        unit: &'static str,
        figures: impl IntoIterator<Item = impl Into<Option<f64>>>,
    ) {
        let figures = figures.into_iter().map_into().collect();
        self.rows.push(Row { name: name.into(), unit, figures });
    }

    /// How many times better zsetd is than the better peer. None unless all figures are positive.
    pub fn ratio(&self, row: &Row) -> Option<f64> {
        let positive = row.figures.iter().map(|figure| figure.filter(|&it| it > 0.0));
        let figures: Vec<f64> = positive.collect::<Option<_>>()?;
        let (ours, peers) = (figures[0], figures[1..].iter().copied());
        match self.kind {
            Kind::Cost | Kind::Headline => Some(peers.reduce(f64::min)? / ours),
            Kind::Rate => Some(ours / peers.reduce(f64::max)?),
            Kind::Plain => None,
        }
    }

    pub fn ratios(&self) -> Vec<(&str, f64)> {
        self.rows.iter().filter_map(|row| Some((&*row.name, self.ratio(row)?))).collect()
    }

    pub fn geometric_mean(&self) -> f64 {
        let ratios = self.ratios();
        (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let has_ratios = self.kind != Kind::Plain;
        let headings = self.columns.iter().map(String::as_str).chain(has_ratios.then_some("Ratio"));
        writeln!(out, "## {}\n\n{}\n", self.title, self.about)?;
        writeln!(out, "| | {} |", headings.clone().join(" | "))?;
        writeln!(out, "|---|{}", "--:|".repeat(headings.count()))?;
        for row in &self.rows {
            let figures = row.figures.iter().map(|it| {
                it.map(|it| format!("{} {}", number(it), row.unit).trim_end().to_owned())
            });
            let ratio = has_ratios.then(|| self.ratio(row).map(|ratio| format!("{ratio:.2}x")));
            let mut cells = figures.chain(ratio).map(|cell| cell.unwrap_or("-".into()));
            writeln!(out, "| {} | {} |", row.name, cells.join(" | "))?;
        }
        let ratios = self.ratios();
        if let Some((name, worst)) = ratios.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
            let mean = self.geometric_mean();
            writeln!(out, "\nGeometric mean {mean:.2}x. Worst row {worst:.2}x: {name}.")?;
        }
        Ok(())
    }
}

/// About three digits for small numbers, and commas between thousands for large ones.
fn number(figure: f64) -> String {
    match figure {
        ..10.0 => format!("{figure:.2}"),
        ..100.0 => format!("{figure:.1}"),
        _ => {
            let digits = format!("{figure:.0}");
            digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
        }
    }
}
