//! Changing a definition while there are keys under it.

use super::series::split_suffix;
use super::{Board, BoardError, Boards, Collection, Definition, FullKey, Keyspace, Millis, Value};
use crate::collections::{SortedSet, conversion};
use crate::glob;

/// Returns whether that changed anything.
pub fn define_board(keyspace: &mut Keyspace, definition: &Definition) -> Result<bool, BoardError> {
    redefine(keyspace, &definition.pattern, Some(definition))
}

/// Returns whether the pattern was defined.
pub fn drop_board(keyspace: &mut Keyspace, pattern: &[u8]) -> Result<bool, BoardError> {
    redefine(keyspace, pattern, None)
}

/// What new definitions ask of a key.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Demands {
    /// Another kind of score, or ties in byte order since it is no longer a board.
    conversion: bool,
    /// It stops being a window, or becomes one again.
    is_window: Option<bool>,
    /// It is a period, and has another deadline by them.
    deadline: Option<Millis>,
}

impl Demands {
    fn of(key: &[u8], old: &Boards, new: &Boards) -> Self {
        let (from, to) = (old.of(key), new.of(key));
        let [was_window, is_window] = [old, new].map(|boards| boards.window_of(key).is_some());
        Self {
            conversion: (from.is_some() && to.is_none()) || Board::kind(from) != Board::kind(to),
            is_window: (was_window != is_window).then_some(is_window),
            deadline: new.deadline_of(key).filter(|&it| Some(it) != old.deadline_of(key)),
        }
    }
}

/// That may take a walk over all keys. If any score doesn't fit, nothing changes.
fn redefine(
    keyspace: &mut Keyspace,
    pattern: &[u8],
    definition: Option<&Definition>,
) -> Result<bool, BoardError> {
    let old = keyspace.boards();
    let former = old.definition_of(pattern);
    if former == definition {
        return Ok(false);
    }
    let new = old.with(pattern, definition)?;
    let is_slight = former.zip(definition).is_some_and(|(former, definition)| {
        former.board.kind == definition.board.kind && former.schedule == definition.schedule
    });
    let shapes_keys = |boards: &Boards| boards.has_exact() || boards.has_schedules();
    let walks = definition.is_none() || (!is_slight && (shapes_keys(old) || shapes_keys(&new)));
    let mut affected = if walks { affected_keys(keyspace, pattern, &new) } else { Vec::new() };
    for ((database, key), demands) in &mut affected {
        // A key that has expired is in nobody's way, unless it has to stay for now.
        keyspace.settle(*database, key);
        match keyspace.databases[*database].records().get(key) {
            Some(record) => {
                let value = record.value();
                let ledger = value.ledger().filter(|_| new.window_of(key).is_some());
                let checked = ledger.map(|ledger| ledger.check(Board::kind(new.of(key))));
                checked.transpose().map_err(|unfit| BoardError::unfit(key, unfit))?;
                demands.conversion = demands.conversion && must_convert(key, &value, new.of(key))?;
            }
            None => *demands = Demands::default(),
        }
    }
    for (key, demands) in affected.iter().filter(|(_, demands)| *demands != Demands::default()) {
        comply(keyspace, key, *demands, new.of(&key.1))?;
    }
    keyspace.set_boards(new);
    Ok(true)
}

fn affected_keys(keyspace: &Keyspace, pattern: &[u8], new: &Boards) -> Vec<(FullKey, Demands)> {
    let is_concerned = |key: &&[u8]| {
        glob::matches(pattern, key)
            || split_suffix(key).is_some_and(|(base, _)| glob::matches(pattern, base))
    };
    let mut affected = Vec::new();
    for (at, database) in keyspace.databases_in_use().iter().enumerate() {
        let sets = database.records().iter().filter(|record| record.type_name() == "zset");
        for key in sets.map(|record| record.key()).filter(is_concerned) {
            let demands = Demands::of(key, keyspace.boards(), new);
            affected.extend((demands != Demands::default()).then(|| ((at, key.into()), demands)));
        }
    }
    affected
}

fn must_convert(key: &[u8], value: &Value, to: Option<Board>) -> Result<bool, BoardError> {
    let differs = SortedSet::of(value)
        .map_or(Ok(false), |set| conversion::differs_from(set, Board::kind(to)));
    Ok(differs.map_err(|unfit| BoardError::unfit(key, unfit))? || to.is_none())
}

fn comply(
    keyspace: &mut Keyspace,
    (at, key): &FullKey,
    demands: Demands,
    to: Option<Board>,
) -> Result<(), BoardError> {
    let is_replaying = keyspace.is_replaying();
    let database = &mut keyspace.databases[*at];
    let (spot, record) = database.spot(key).expect("it was just settled");
    // Only ever a later one, so that a slip in a definition deletes nothing. A replay is told of it.
    let is_later = |&new: &Millis| record.deadline().is_some_and(|old| old < new);
    let deadline = demands.deadline.filter(is_later).filter(|_| !is_replaying);
    database.edit(spot, key, |value| {
        demands.is_window.inspect(|is_window| value.edit_ledger(|it| it.is_paused = !is_window));
        demands.conversion.then(|| value.rebuild(Board::kind(to), to.is_none()));
        Ok::<_, BoardError>(true)
    })?;
    if let Some(deadline) = deadline {
        database.set_deadline(spot.place, Some(deadline));
        keyspace.feed.note_retiming(*at, key, deadline);
    }
    Ok(())
}
