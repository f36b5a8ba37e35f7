//! Changing a definition while there are keys under it.

use super::{Board, BoardError, Collection, Definition, Keyspace};
use crate::collections::{SmallBytes, SortedSet};
use crate::glob;

/// Returns whether that changed anything.
pub fn define_board(keyspace: &mut Keyspace, definition: &Definition) -> Result<bool, BoardError> {
    redefine(keyspace, &definition.pattern, Some(definition.board))
}

/// Returns whether the pattern was defined.
pub fn drop_board(keyspace: &mut Keyspace, pattern: &[u8]) -> Result<bool, BoardError> {
    redefine(keyspace, pattern, None)
}

/// Keys get the kind of score that they now need, and ties in byte order if they are no longer
/// boards. That takes a walk over all keys. If any score doesn't fit, nothing changes.
fn redefine(
    keyspace: &mut Keyspace,
    pattern: &[u8],
    board: Option<Board>,
) -> Result<bool, BoardError> {
    let old = keyspace.boards();
    let former = old.definition_of(pattern).map(|it| it.board);
    if former == board {
        return Ok(false);
    }
    let (new, mut affected) = (old.with(pattern, board)?, Vec::new());
    let keeps_kind = former.zip(board).is_some_and(|(former, board)| former.kind == board.kind);
    if board.is_none() || (!keeps_kind && (old.has_exact() || new.has_exact())) {
        for (at, database) in keyspace.databases_in_use().iter().enumerate() {
            let sets = database.records().iter().filter(|record| record.type_name() == "zset");
            for key in sets.map(|record| record.key()).filter(|key| glob::matches(pattern, key)) {
                let (from, to) = (old.of(key), new.of(key));
                if to.is_none() || Board::kind(from) != Board::kind(to) {
                    affected.push(((at, SmallBytes::new(key)), to));
                }
            }
        }
    }
    let mut rebuilt = Vec::new();
    for ((database, key), to) in affected {
        // A key that has expired is in nobody's way, unless it has to stay for now.
        keyspace.settle(database, &key);
        let Some(record) = keyspace.databases[database].records().get(&key) else { continue };
        let differs = SortedSet::of(&record.value())
            .map_or(Ok(false), |set| set.differs_from(Board::kind(to)));
        if differs.map_err(|unfit| BoardError::unfit(&key, unfit))? || to.is_none() {
            rebuilt.push((database, key, to));
        }
    }
    for (database, key, to) in rebuilt {
        let database = &mut keyspace.databases[database];
        let (spot, _) = database.spot(&key).expect("it was just settled");
        database.edit(spot, &key, |value| {
            value.rebuild(Board::kind(to), to.is_none());
            Ok::<_, BoardError>(true)
        })?;
    }
    keyspace.set_boards(new);
    Ok(true)
}
