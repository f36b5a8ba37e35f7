//! Taking the submissions that no longer count out of a window.

use super::draft::Draft;
use super::records::Spot;
use super::{Board, Event, Keyspace, Millis, Value, WrongType};
use crate::collections::ScoreBuffer;

/// A member of a window, and the score that it is left with, if it stays.
pub type Recounted = (Vec<u8>, Option<ScoreBuffer>);

/// Counts members again, in the order in which they have fallen due, until `effort` is spent.
fn recount_due(value: &mut Value, board: Board, now: Millis, effort: &mut usize) -> Vec<Recounted> {
    let mut recounted = Vec::new();
    _ = value.edit_sorted(|members, timers| {
        let mut window = Draft::new(members, timers, Some(board));
        while *effort > 0
            && let Some(ledger) = window.ledger()
            && let Some((member, _)) = ledger.next_due().filter(|&(_, due)| due < now)
        {
            *effort = effort.saturating_sub(ledger.effort_for(&member));
            let score = window.recount(&member, board, now);
            recounted.push((member, score));
        }
    });
    recounted
}

/// Works on the window at `spot` if something in it has been due for long enough: at all for the
/// sweep, and for a reader only once the sweep should have been done.
pub(super) fn age(
    keyspace: &mut Keyspace,
    spot: Spot,
    key: &[u8],
    is_for_reader: bool,
    effort: &mut usize,
) {
    let (now, record) = (keyspace.now, keyspace.database().records().at_spot(spot));
    let Some(ledger) = record.whole_value().and_then(Value::ledger) else { return };
    let Some((board, window)) = keyspace.boards.window_of(key) else { return };
    if *effort == 0 || ledger.earliest() + if is_for_reader { window.slack() - 1 } else { 0 } >= now
    {
        return;
    }
    let mut recounted = Vec::new();
    let edited = keyspace.database_mut().edit(spot, key, |value| {
        recounted = recount_due(value, board, now, effort);
        Ok::<_, WrongType>(true)
    });
    keyspace.feed.note_aging(keyspace.selected, key, now, recounted);
    if edited.is_ok_and(|edited| edited.is_emptied) {
        keyspace.tell(Event::DELETE, key);
    }
}
