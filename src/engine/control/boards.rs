//! ZBOARD's container, and the boards that the settings define.

use tracing::warn;

use super::{container, controls, help};
use crate::command::Keys;
use crate::engine::Engine;

controls! {
    "sorted-set";
    "zboard" -2 [] Keys::NONE => container, "", "Manages the definitions of boards.";
    "zboard|help" 2 [LOADING STALE] Keys::NONE => help, "", "Lists the subcommands.";
}

impl Engine {
    /// As if by ZBOARD DEFINE, so they are stored with the data. A replica has its primary's.
    pub fn define_configured_boards(&mut self) {
        if self.is_replica() {
            return;
        }
        for definition in self.config.boards.clone() {
            let words = ["ZBOARD", "DEFINE"].map(Vec::from).into_iter().chain(definition.words());
            match self.keyspace.define_board(definition) {
                Ok(true) if self.is_journaling() => self.record_alone(&words.collect::<Vec<_>>()),
                Ok(_) => {}
                Err(error) => warn!("a zboard setting has no effect: {error}"),
            }
        }
    }
}
