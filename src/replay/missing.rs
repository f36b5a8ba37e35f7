//! The keys that the source has and zsetd has left out, and what the source later does with them.

use super::Target;
use super::foreign::keeps_deadline;
use super::table::Call;
use crate::collections::ByteString;
use crate::command::{ANY_COLLECTION, Arg, Context, Effect, Flags, Parser, Use, Write};
use crate::keyspace::{Change, Collection, Expiry, Keyspace, Millis, Record, Value};
use crate::resp::Reply;

/// What a key holds at the source. Its first word is the type, as TYPE names it.
pub type Kind = &'static str;

pub const UNKNOWN: Kind = "";

/// Stands for a deadline that is not known.
const SOME_DAY: Millis = 1;

/// A keyspace in which each missing key holds the name of its type, so that RENAME, MOVE, SWAPDB
/// and their like act on the missing keys just as they do on the others.
pub struct Missing(Box<Keyspace>);

impl Default for Missing {
    fn default() -> Self {
        let mut keys = Box::<Keyspace>::default();
        keys.set_expiry(Expiry::Waits);
        keys.feed.interest.keys = true;
        Self(keys)
    }
}

fn type_in(placeholder: Record) -> ByteString {
    ByteString::of(&placeholder.value()).cloned().unwrap_or_default()
}

impl Missing {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each key with its database and its type.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u8], ByteString)> {
        self.0.databases().iter().enumerate().flat_map(|(index, database)| {
            database.records().iter().map(move |it| (index, it.key(), type_in(it)))
        })
    }

    fn select_as(&mut self, keyspace: &Keyspace) {
        self.0.provide(keyspace.databases().len());
        self.0.selected = keyspace.selected;
    }

    /// Moves a key of the target's selected database here. Returns whether it wasn't here already.
    /// With `may_expire`, it may have a deadline that neither it nor a later command shows.
    pub(super) fn mark(
        &mut self,
        target: &mut impl Target,
        key: Arg,
        kind: &str,
        may_expire: bool,
    ) -> bool {
        self.select_as(target.keyspace());
        let is_new = self.0.peek(key).is_none();
        let known = self.0.peek(key).or(target.keyspace().peek(key)).and_then(Record::deadline);
        let deadline = known.or(may_expire.then_some(SOME_DAY));
        if is_new || kind != UNKNOWN {
            let name = kind.split(' ').next().unwrap_or_default();
            self.0.store(key, Value::String(ByteString::new(name.as_bytes())), deadline);
            self.0.announce(None);
        }
        delete(target, self.0.selected, key);
        is_new
    }

    /// Looks at a command before it runs. If it needs a missing key, it must not run: then this
    /// returns how many more keys are missing because of that.
    pub(super) fn intercept(
        &mut self,
        target: &mut impl Target,
        call: Call,
        parse: Parser,
    ) -> Option<usize> {
        self.select_as(target.keyspace());
        target.keyspace().feed.interest.keys = true;
        let (keys, own_type) = (call.keys().unwrap_or_default(), call.entry.group.value_type);
        let is_lacking = keys.iter().any(|&(key, usage)| {
            self.0.peek(key).is_some_and(|record| match usage {
                Use::Sets => record.deadline().is_some() && keeps_deadline(call.words),
                _ => !usage.ignores_contents() && can_use(own_type, &type_in(record)),
            })
        });
        match own_type {
            Some(own_type) if is_lacking => {
                let kind = if own_type == ANY_COLLECTION { "list" } else { own_type };
                let written = keys.iter().filter(|(_, usage)| usage.writes());
                Some(written.filter(|(key, _)| self.mark(target, key, kind, false)).count())
            }
            None if is_lacking || keys.is_empty() => {
                self.imitate(target, call, parse);
                is_lacking.then_some(0)
            }
            // It has succeeded at the source, so any key of another type had gone by then.
            _ => {
                let gone = keys.iter().filter(|it| own_type.is_some() || it.1 == Use::Unlinks);
                gone.for_each(|(key, _)| _ = self.0.remove(key));
                self.0.announce(None);
                None
            }
        }
    }

    /// Runs a command for keys of any type on the missing ones, which may replace some others.
    fn imitate(&mut self, target: &mut impl Target, call: Call, parse: Parser) {
        let mut unread = Reply::default();
        let mut context = Context::new(&mut self.0, &mut unread);
        // One that fails has changed nothing.
        _ = parse(call.args()).and_then(|command| command.execute(&mut context));
        for (database, key) in self.0.feed.changes().iter().filter_map(Change::key) {
            delete(target, database, key);
        }
        self.0.announce(None);
    }

    /// The keys that a command has just written hold only what we know.
    pub(super) fn forget_changed(&mut self, keyspace: &Keyspace) {
        for (database, key) in keyspace.feed.changes().iter().filter_map(Change::key) {
            self.0.within(database, |missing| missing.remove(key));
        }
        self.0.clear_feed();
    }
}

/// Whether a command for one type can succeed on a key of this one.
fn can_use(own_type: Option<&str>, held: &[u8]) -> bool {
    held == UNKNOWN.as_bytes()
        || own_type.is_none_or(|own| {
            held == own.as_bytes() || (own, held) == ("zset", b"set") || own == ANY_COLLECTION
        })
}

fn delete(target: &mut impl Target, database: usize, key: Arg) {
    let selected = std::mem::replace(&mut target.keyspace().selected, database);
    if target.keyspace().remove(key) {
        let words = [b"DEL", key];
        target.announce(Some(Write {
            flags: Flags::WRITE,
            words: &words,
            effect: &Effect::AsGiven,
        }));
    }
    target.keyspace().selected = selected;
}
