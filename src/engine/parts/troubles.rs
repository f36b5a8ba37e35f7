//! Refusals that an operator should hear of, although only a client is told. Each is counted, and
//! logged at a bounded rate. CONFIG RESETSTAT starts both again.

use std::collections::HashSet;

use tracing::warn;

use crate::command::Arg;
use crate::keyspace::Millis;

const MAX_NAMES: usize = 128;
const MAX_NAME_LEN: usize = 40;
const UNKNOWN_GAP: Millis = 1000;
const MEMORY_GAP: Millis = 60_000;

#[derive(Default)]
pub struct Trouble {
    pub count: u64,
    logged_at: Option<Millis>,
}

impl Trouble {
    /// Whether a line may be logged now, which it then must be.
    fn takes_turn(&mut self, now: Millis, gap: Millis) -> bool {
        let is_due = self.logged_at.is_none_or(|at| !(0..gap).contains(&(now - at)));
        is_due.then(|| self.logged_at = Some(now)).is_some()
    }
}

#[derive(Default)]
pub struct Troubles {
    pub unknown_commands: Trouble,
    pub memory_refusals: Trouble,
    logged_names: HashSet<Vec<u8>>,
}

impl Troubles {
    /// `name` is one word, or two for a subcommand. No argument is logged, since it may be a secret.
    pub fn note_unknown(&mut self, name: &[Arg], address: &str, now: Millis) {
        self.unknown_commands.count += 1;
        // A client may send a whole command line as one word.
        let words = name.iter().map(|word| {
            let len =
                word.iter().take(MAX_NAME_LEN).take_while(|it| !it.is_ascii_whitespace()).count();
            word[..len].to_ascii_uppercase()
        });
        let name = words.collect::<Vec<_>>().join(&b' ');
        if self.logged_names.len() < MAX_NAMES
            && !self.logged_names.contains(&name)
            && self.unknown_commands.takes_turn(now, UNKNOWN_GAP)
        {
            warn!("{address} sent the unknown command '{}'", name.escape_ascii());
            self.logged_names.insert(name);
        }
    }

    pub fn note_memory_refusal(&mut self, maxmemory: usize, now: Millis) {
        self.memory_refusals.count += 1;
        if self.memory_refusals.takes_turn(now, MEMORY_GAP) {
            warn!("refusing writes: the data is over maxmemory, which is {maxmemory} bytes");
        }
    }
}
