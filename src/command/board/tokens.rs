//! The tokens of ZSUBMIT ONCE. They are a plain sorted set, scored by when each is forgotten, so
//! they are stored and replicated as any key is.

use super::keep_until;
use crate::collections::{Probe, SortedSet};
use crate::command::{Arg, Error, Restatement, Result};
use crate::keyspace::{Keyspace, Millis, update_board};

const HOUR: Millis = 3_600_000;
const LIFETIME: Millis = 24 * HOUR;
/// Each new token clears away up to this many old ones. The key's own deadline sees to the rest.
const MAX_CLEARED: usize = 16;

pub struct Token<'a> {
    pub key: Vec<u8>,
    text: Arg<'a>,
    probe: Probe<'a>,
}

impl<'a> Token<'a> {
    pub fn new(key: Vec<u8>, text: Arg<'a>) -> Self {
        Self { key, text, probe: Probe::new(text) }
    }

    pub fn is_spent(&self, keyspace: &mut Keyspace) -> Result<bool> {
        let (now, tokens) = (keyspace.now as f64, keyspace.read::<SortedSet>(&self.key)?);
        Ok(tokens.score(&self.probe).is_some_and(|until| until.double >= now))
    }

    pub fn spend(self, keyspace: &mut Keyspace, restated: &mut Option<Restatement>) -> Result {
        let (now, until, mut cleared) = (keyspace.now as f64, keyspace.now + LIFETIME, 0);
        update_board::<Error>(keyspace, &self.key, None, |tokens| {
            cleared =
                tokens.iter().take(MAX_CLEARED).take_while(|it| it.score.double < now).count();
            tokens.remove_range(0..cleared);
            tokens.update(&self.probe, |_| Some((until as f64).into()));
            Ok(true)
        })?;
        if let Some(restated) = restated {
            let mut digits = itoa::Buffer::new();
            if let Some(last) = cleared.checked_sub(1) {
                restated.push(&[
                    b"ZREMRANGEBYRANK",
                    &self.key,
                    b"0",
                    digits.format(last).as_bytes(),
                ]);
            }
            restated.push(&[b"ZADD", &self.key, digits.format(until).as_bytes(), self.text]);
        }
        // Whole hours spare most calls a new deadline.
        keep_until(keyspace, &self.key, (until / HOUR + 1) * HOUR, restated);
        Ok(())
    }
}
