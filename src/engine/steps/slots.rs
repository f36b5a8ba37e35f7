//! What a cluster would refuse: keys in different slots.

use itertools::Itertools;

use crate::command::Flags;
use crate::engine::parts::transaction::Transaction;
use crate::engine::registry::Call;
use crate::engine::{Error, Result};
use crate::slot::slot_of;

/// The slot of a command's keys, if it has any.
pub fn slot_for(call: Call) -> Result<Option<u16>> {
    let slots = call.keys().unwrap_or_default().into_iter().map(|(key, _)| slot_of(key));
    slots.dedup().at_most_one().map_err(|_| Error::CrossSlot)
}

/// Whether `slot` is another than that of the first command with keys, which `first` remembers.
pub fn leaves(first: &mut Option<u16>, slot: Option<u16>) -> bool {
    slot.is_some_and(|slot| *first.get_or_insert(slot) != slot)
}

/// A transaction's commands must agree too, which shows only at its EXEC.
#[cold]
pub fn check(call: Call, transaction: Option<&mut Transaction>) -> Result {
    let slot = slot_for(call)?;
    let Some(transaction) = transaction else { return Ok(()) };
    if !call.has(Flags::UNQUEUED) {
        transaction.crosses_slots |= leaves(&mut transaction.slot, slot);
    }
    match call.has(Flags::RUNS_QUEUE) && transaction.crosses_slots {
        true => Err(Error::CrossSlot),
        false => Ok(()),
    }
}
