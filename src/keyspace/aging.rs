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

/// Who has come across a key that has work due.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visitor {
    Sweep,
    /// It helps only once the sweep should have been done, and only once at a given time, so that a
    /// transaction or a script sees the window stand still.
    Reader,
    /// A reader that can do with expired members still there.
    Glancer,
}

/// Does a slice of the work that is due on the window at `spot`.
pub(super) fn age(
    keyspace: &mut Keyspace,
    spot: Spot,
    key: &[u8],
    by: Visitor,
    effort: &mut usize,
) {
    let (now, record) = (keyspace.now, keyspace.database().records().at_spot(spot));
    let Some(ledger) = record.whole_value().and_then(Value::ledger) else { return };
    let Some((board, window)) = keyspace.boards().window_of(key) else { return };
    let is_due = match by {
        Visitor::Sweep => ledger.earliest() < now,
        Visitor::Reader | Visitor::Glancer => {
            ledger.earliest() <= now - window.slack() && ledger.aged_at != now
        }
    };
    if !is_due || *effort == 0 {
        return;
    }
    let mut recounted = Vec::new();
    let edited = keyspace.database_mut().edit(spot, key, |value| {
        recounted = recount_due(value, board, now, effort);
        value.edit_ledger(|ledger| ledger.aged_at = now);
        Ok::<_, WrongType>(true)
    });
    keyspace.feed.note_aging(keyspace.selected, key, now, recounted);
    if edited.is_ok_and(|edited| edited.is_emptied) {
        keyspace.tell(Event::DELETE, key);
    }
}
