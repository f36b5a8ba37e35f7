//! One page of one board.

use serde_json::{Value as Json, json};

use super::{Obstacle, Result, View, histogram};
use crate::collections::{Direction, Entry, Exact, Probe, Score, SortedSet};
use crate::keyspace::{Board, BoardError, Collection, MAX_KEEP, Series, Unit};
use crate::legible;
use crate::resp::number::DoubleText;

const USUAL_ROWS: usize = 20;
const MAX_ROWS: usize = 100;
const ROLLING: &str = "rolling";

pub struct BoardQuery {
    pub database: usize,
    pub key: Vec<u8>,
    /// A unit's name, or `rolling`.
    pub period: Option<String>,
    pub ago: u16,
    /// For a set without a definition.
    pub is_lowest_first: bool,
    pub member: Option<Vec<u8>>,
    /// Without it, the page is the one that has the member.
    pub from: Option<usize>,
    pub count: Option<usize>,
}

pub fn look(view: &View, query: &BoardQuery) -> Result {
    let (keyspace, boards) = (&view.parts.keyspace, view.parts.keyspace.boards());
    view.require_reading(&query.key)?;
    let key = key_to_read(view, query)
        .map_err(|error| Obstacle::Invalid(format!("This period can't be shown: {error}.")))?;
    view.require_reading(&key)?;
    if boards.holds_tokens(&key) {
        return Err(Obstacle::Invalid("The page doesn't show a board's tokens.".into()));
    }
    let record = view.database(query.database)?.records().get(&key);
    let value = record.filter(|it| !it.has_expired(keyspace.now)).map(|it| it.value());
    let set = value.as_deref().map_or(Ok(SortedSet::empty()), |value| {
        let kind = value.type_name();
        SortedSet::of(value)
            .map_err(|_| Obstacle::Invalid(format!("This key holds a {kind}, not a sorted set.")))
    })?;

    let (board, total) = (boards.of(&key), set.len());
    let usual = if query.is_lowest_first { Direction::Ascending } else { Direction::Descending };
    let best_first = board.map_or(usual, |board| board.best_first);
    let found = query.member.as_ref().and_then(|member| set.rank(&Probe::new(member)));
    let position = found.map(|(rank, _)| best_first.rank(rank, total));
    let count = query.count.unwrap_or(USUAL_ROWS).clamp(1, MAX_ROWS);
    let page_of = |position: usize| position / count * count;
    let from = query.from.or(position.map(page_of)).unwrap_or(0);
    let from = if from < total { from } else { page_of(total.saturating_sub(1)) };
    let entries =
        set.range(best_first.ascending_ranks(from..total.min(from + count), total), best_first);
    let row = |Entry { member, score }| json!({ "member": member.with_bytes(legible::text_of), "score": score_text(score, board) });
    Ok(json!({
        "key": legible::text_of(&key),
        "definition": view.definition_of(&query.key),
        "isBoard": board.is_some(),
        "periods": boards.series(&query.key).map_or(Vec::new(), |series| periods(&series)),
        "total": total,
        "from": from,
        "count": count,
        "rows": entries.map(row).collect::<Json>(),
        "found": found.zip(position).map(|((_, score), at)| json!({ "position": at, "score": score_text(score, board) })),
        "histogram": histogram::of(set),
    }))
}

fn key_to_read(view: &View, query: &BoardQuery) -> std::result::Result<Vec<u8>, BoardError> {
    let Some(period) = &query.period else { return Ok(query.key.clone()) };
    let (series, now) = (view.parts.keyspace.boards().series(&query.key)?, view.parts.keyspace.now);
    match Unit::NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(period)) {
        Some((_, unit)) => series.period_key(unit, now, query.ago.min(MAX_KEEP)),
        None => series
            .window_at(now)
            .filter(|_| period == ROLLING)
            .map(|it| it.0)
            .ok_or(BoardError::NoWindow),
    }
}

fn periods(series: &Series) -> Vec<Json> {
    let schedule = series.schedule();
    let units = schedule
        .units()
        .map(|(unit, keep)| json!({ "name": unit.name().to_lowercase(), "keep": keep }));
    units
        .chain(
            schedule.window.map(|it| json!({ "name": ROLLING, "keep": 0, "seconds": it.seconds })),
        )
        .collect()
}

/// As text, since a browser's numbers would lose digits.
fn score_text(score: Score, board: Option<Board>) -> String {
    match Exact::of(score) {
        Ok(exact) if Board::kind(board).is_exact() => legible::text_of(exact.text(&mut [0; _])),
        _ => legible::text_of(DoubleText::new(score.double).as_bytes()),
    }
}
