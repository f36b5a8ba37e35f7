//! How a set's scores are spread. It takes one search for each bar, whatever the set's size.

use serde_json::{Value as Json, json};

use crate::collections::SortedSet;

const MAX_BARS: usize = 30;
/// One score in so many at each end is left to the outer bars, so that a few can't flatten the rest.
const OUTLIERS: usize = 500;

/// Bars of one width, with round bounds. The first and the last also count all that lies beyond them.
pub fn of(set: &SortedSet) -> Json {
    let below = |score: f64| set.count_below_score(score.into(), false);
    let finite = set.count_below_score(f64::NEG_INFINITY.into(), true)..below(f64::INFINITY);
    if finite.is_empty() {
        return Json::Null;
    }
    let spared = finite.len() / OUTLIERS;
    let [low, high] =
        [finite.start + spared, finite.end - 1 - spared].map(|at| set.at(at).score.double);
    let width = round_width(low, high);
    let start = (low / width).floor() * width;
    if !start.is_finite() {
        return Json::Null;
    }
    let bars = ((high / width - start / width) as usize).min(MAX_BARS) + 1;
    let inner = (1..bars).map(|bar| below(start + bar as f64 * width));
    let ranks: Vec<_> = [0].into_iter().chain(inner).chain([set.len()]).collect();
    json!({
        "start": start,
        "width": width,
        "counts": ranks.windows(2).map(|ends| ends[1] - ends[0]).collect::<Json>(),
        "isOpen": [below(start) > 0, below(start + bars as f64 * width) < set.len()],
    })
}

/// 1, 2 or 5 times a power of ten, that doubles of this size can tell apart.
fn round_width(low: f64, high: f64) -> f64 {
    let are_whole = low.fract() == 0.0 && high.fract() == 0.0;
    let finest = if are_whole || low == high { 1.0 } else { 1e-300 };
    let least = (high / MAX_BARS as f64 - low / MAX_BARS as f64)
        .max(low.abs().max(high.abs()) * 1e-14)
        .max(finest);
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&it| it >= least).unwrap_or(10.0 * power)
}
