//! Leaving out the keys that zsetd can't hold, and whatever the source later does with them.

use std::mem;

use super::foreign::written_key;
use super::{Replay, ReplayError, Target};
use crate::command::{Arg, Args, Effect, quoted};
use crate::engine::registry::{Call, REGISTRY};
use crate::keyspace::FullKey;

/// What the source has at a key that was left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    /// The result of a command that zsetd can't run, or what was made from one.
    SortedSet,
    /// It is gone by the time that a command for sets or sorted sets succeeds on its key.
    Other,
}

impl Replay {
    /// Gives up on a key of the selected database, all of it, if that is allowed.
    pub fn leave_out(
        &mut self,
        target: &mut impl Target,
        key: Arg,
        what: String,
    ) -> Result<(), ReplayError> {
        self.leave_out_as(Missing::Other, target, key, what)
    }

    pub(super) fn leave_out_as(
        &mut self,
        kind: Missing,
        target: &mut impl Target,
        key: Arg,
        what: String,
    ) -> Result<(), ReplayError> {
        if !self.skips {
            return Err(ReplayError::Unsupported { key: quoted(key), what });
        }
        // What has no key, such as a function, must not take the empty key with it.
        let full_key = (target.keyspace().selected, key.into());
        self.skipped += usize::from(key.is_empty() || self.mark_missing(target, full_key, kind));
        Ok(())
    }

    /// Returns whether it wasn't missing already.
    fn mark_missing(&mut self, target: &mut impl Target, key: FullKey, kind: Missing) -> bool {
        let selected = mem::replace(&mut target.keyspace().selected, key.0);
        if target.keyspace().remove(&key.1) {
            let words: [Arg; 2] = [b"DEL", &key.1];
            target.changed(REGISTRY.resolve(&words).expect("it is a command"), Effect::AsGiven);
        }
        target.keyspace().selected = selected;
        self.missing.insert(key, kind).is_none()
    }

    /// Follows what a command does to the missing keys. Returns whether that is all that it does.
    pub(super) fn concerns_missing_key(
        &mut self,
        target: &mut impl Target,
        call: Call,
    ) -> Result<bool, ReplayError> {
        let here = self.database;
        let keys = call.keys().unwrap_or_default();
        let full = |database: usize, key: Arg| -> FullKey { (database, key.into()) };
        let database_at = |at: usize| {
            let mut args = Args { command: "", rest: call.words.get(at..).unwrap_or_default() };
            args.database().map_err(|_| ReplayError::Database)
        };
        match (call.entry.spec.name, call.entry.group) {
            ("flushall", _) => self.missing.clear(),
            ("flushdb", _) => self.missing.retain(|key, _| key.0 != here),
            ("swapdb", _) => {
                let (a, b) = (database_at(1)?, database_at(2)?);
                let swapped = |at| {
                    if at == a {
                        b
                    } else if at == b {
                        a
                    } else {
                        at
                    }
                };
                let moved =
                    self.missing.drain().map(|((at, key), kind)| ((swapped(at), key), kind));
                self.missing = moved.collect();
            }
            (name @ ("rename" | "renamenx" | "copy" | "move"), _) => {
                let option =
                    call.words.iter().skip(3).position(|it| it.eq_ignore_ascii_case(b"db"));
                let destination = match (name, option) {
                    ("move", _) => full(database_at(2)?, keys[0]),
                    (_, Some(at)) => full(database_at(at + 4)?, keys[1]),
                    (_, None) => full(here, keys[1]),
                };
                self.missing.remove(&destination);
                if let Some(&kind) = self.missing.get(&full(here, keys[0])) {
                    if name != "copy" {
                        self.missing.remove(&full(here, keys[0]));
                    }
                    self.mark_missing(target, destination, kind);
                    return Ok(true);
                }
            }
            (name, "sorted-set" | "geo") if !keys.is_empty() => {
                let written =
                    if name.starts_with("georadius") { written_key(call.words) } else { keys[0] };
                let read = &keys[usize::from(name.ends_with("store"))..];
                if read
                    .iter()
                    .any(|key| self.missing.get(&full(here, key)) == Some(&Missing::SortedSet))
                {
                    let is_new = self.mark_missing(target, full(here, written), Missing::SortedSet);
                    self.skipped += usize::from(is_new);
                    return Ok(true);
                }
                read.iter()
                    .chain([&written])
                    .for_each(|key| _ = self.missing.remove(&full(here, key)));
            }
            // After these the keys are gone, or hold only what we know.
            ("del" | "unlink" | "set" | "setex" | "psetex" | "setnx" | "mset" | "restore", _)
            | (_, "set") => {
                keys.iter().for_each(|key| _ = self.missing.remove(&full(here, key)));
            }
            _ => return Ok(keys.iter().any(|key| self.missing.contains_key(&full(here, key)))),
        }
        Ok(false)
    }
}
