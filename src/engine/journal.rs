//! The effects of writes, as commands that give the same data whenever and wherever they are
//! replayed. The log and the replicas read them from here.

use std::mem;

use super::Engine;
use super::registry::{Call, REGISTRY};
use crate::command::{Arg, Effect, Flags};
use crate::keyspace::{Keyspace, Reason, Removal, Value};
use crate::rdb;
use crate::resp::encode_request;

/// A point in the stream of effects: how many bytes came before it.
pub type Mark = u64;

/// What the argument of an ECHO starts with if a command of our own follows.
pub const OWN_PREFIX: &[u8] = b"zsetd:";

#[derive(Default)]
pub struct Journal {
    bytes: Vec<u8>,
    /// The bytes up to here are whole commands, transactions and scripts.
    sealed: usize,
    unsealed_commands: usize,
    /// Where `bytes` starts.
    start: Mark,
    /// The database that a replay has selected by now.
    database: Option<usize>,
}

impl Journal {
    /// The end of what is sealed.
    #[inline]
    pub fn mark(&self) -> Mark {
        self.start + self.sealed as Mark
    }

    #[inline]
    pub fn sealed(&self) -> &[u8] {
        &self.bytes[..self.sealed]
    }

    /// What was sealed after `mark`.
    pub fn since(&self, mark: Mark) -> &[u8] {
        &self.sealed()[mark.saturating_sub(self.start) as usize..]
    }

    /// Forgets what is sealed.
    #[inline]
    pub fn advance(&mut self) {
        if self.sealed > 0 {
            self.start = self.mark();
            self.bytes.drain(..mem::take(&mut self.sealed));
            self.bytes.shrink_to(1 << 20);
        }
    }

    /// Forgets effects that were undone, and skips a mark so that no later receipt has theirs.
    pub fn discard(&mut self) {
        self.advance();
        self.restart();
        self.start += 1;
    }

    /// Makes what follows independent of what came before, so that it can follow a snapshot.
    pub fn restart(&mut self) {
        self.database = None;
    }

    #[inline]
    fn push(&mut self, database: usize, words: &[impl AsRef<[u8]>]) {
        if self.database.replace(database) != Some(database) {
            encode_request(&["SELECT", itoa::Buffer::new().format(database)], &mut self.bytes);
        }
        encode_request(words, &mut self.bytes);
        self.unsealed_commands += 1;
    }

    #[inline]
    fn seal(&mut self) {
        if mem::take(&mut self.unsealed_commands) > 1 {
            self.bytes.splice(self.sealed..self.sealed, *b"*1\r\n$5\r\nMULTI\r\n");
            encode_request(&["EXEC"], &mut self.bytes);
        }
        self.sealed = self.bytes.len();
    }

    /// Wraps a command that Redis doesn't have in one that it has, and that does nothing.
    fn push_own(&mut self, database: usize, words: &[impl AsRef<[u8]>]) {
        let mut wrapped = OWN_PREFIX.to_vec();
        encode_request(words, &mut wrapped);
        self.push(database, &[b"ECHO", &wrapped[..]]);
    }

    #[inline]
    fn push_command(&mut self, database: usize, flags: Flags, words: &[impl AsRef<[u8]>]) {
        match flags.contains(Flags::OWN) {
            true => self.push_own(database, words),
            false => self.push(database, words),
        }
    }

    /// Pushes a command that the engine has made up.
    fn push_made(&mut self, database: usize, words: &[Vec<u8>]) {
        let words: Vec<Arg> = words.iter().map(Vec::as_slice).collect();
        let entry = REGISTRY.look_up(&words).expect("an effect is a command");
        self.push_command(database, entry.spec.flags, &words);
    }

    /// Pushes the removals up to this reason. Returns whether any had just that reason.
    #[inline]
    fn push_removals(&mut self, keyspace: &mut Keyspace, up_to: Reason) -> bool {
        let Some(removals) = keyspace.removals.as_mut().filter(|removals| !removals.is_empty())
        else {
            return false;
        };
        let mut found = false;
        for Removal { reason, database, key, members } in
            removals.extract_if(.., |it| it.reason <= up_to)
        {
            let name: Arg = if members.is_empty() { b"DEL" } else { b"ZREM" };
            let words = [name, &key].into_iter().chain(members.iter().map(Vec::as_slice));
            self.push(database, &words.collect::<Vec<_>>());
            found |= reason == up_to;
        }
        found
    }

    /// Describes the state that `key` is in, or only its deadline.
    fn restate(&mut self, keyspace: &Keyspace, key: &[u8], with_value: bool) {
        let mut push = |words: &[&[u8]]| self.push(keyspace.selected, words);
        let Some(record) = keyspace.peek(key) else {
            return push(&[b"DEL", key]);
        };
        let mut digits = itoa::Buffer::new();
        let deadline = record.deadline().map(|deadline| digits.format(deadline).as_bytes());
        match (with_value.then_some(&record.value), deadline) {
            (None, None) => push(&[b"PERSIST", key]),
            (None, Some(deadline)) => push(&[b"PEXPIREAT", key, deadline]),
            (Some(Value::String(text)), None) => push(&[b"SET", key, text]),
            (Some(Value::String(text)), Some(at)) => push(&[b"SET", key, text, b"PXAT", at]),
            (Some(value), deadline) => {
                let (deadline, payload) = (deadline.unwrap_or(b"0"), rdb::dump(value));
                push(&[b"RESTORE", key, deadline, &payload, b"REPLACE", b"ABSTTL"]);
            }
        }
    }
}

impl Engine {
    /// While this is on, it is storage that advances the journal.
    pub fn set_logging(&mut self, is_on: bool) {
        self.is_logging = is_on;
        self.update_journaling();
        self.journal.advance();
        self.journal.restart();
    }

    /// Effects are recorded only while somebody reads them.
    pub(super) fn update_journaling(&mut self) {
        let is_on = self.is_logging || self.is_streaming();
        self.keyspace.removals = is_on.then(|| self.keyspace.removals.take().unwrap_or_default());
    }

    #[inline]
    pub(super) fn is_journaling(&self) -> bool {
        self.keyspace.removals.is_some()
    }

    /// Records a data command that has changed something.
    #[inline]
    pub(super) fn record(&mut self, call: Call, effect: Effect) {
        let (journal, keyspace) = (&mut self.journal, &mut self.keyspace);
        let is_told_by_removals = journal.push_removals(keyspace, Reason::Rank);
        match effect {
            _ if is_told_by_removals => {}
            Effect::Instead(words) if words.is_empty() => {}
            Effect::Instead(words) => journal.push_made(keyspace.selected, &words),
            Effect::ValueOf(key) => journal.restate(keyspace, &key, true),
            Effect::AsGiven if call.has(Flags::RESTATES_DEADLINE | Flags::RESTATES_VALUE) => {
                journal.restate(keyspace, call.words[1], call.has(Flags::RESTATES_VALUE));
            }
            Effect::AsGiven => {
                journal.push_command(keyspace.selected, call.entry.spec.flags, call.words)
            }
        }
        journal.push_removals(keyspace, Reason::Cap);
    }

    /// Records a change that no client has made.
    pub(super) fn record_alone(&mut self, words: &[Vec<u8>]) {
        self.journal.push_made(0, words);
        self.journal.seal();
        self.pass_on();
    }

    /// A write that found its work done stands or falls with the writes before it.
    #[inline]
    pub(super) fn record_no_change(&mut self) {
        let client = &mut self.clients[self.current];
        (client.written, client.has_written) = (self.journal.mark(), true);
    }

    /// Ends the current client's unit of effects, which is replayed whole or not at all.
    #[inline(always)]
    pub(super) fn seal(&mut self) {
        if self.journal.unsealed_commands > 0 {
            self.journal.seal();
            let client = &mut self.clients[self.current];
            (client.written, client.has_written) = (self.journal.mark(), true);
        }
        self.seal_removals();
    }

    #[inline(always)]
    pub(super) fn seal_removals(&mut self) {
        if self.keyspace.removals.as_ref().is_some_and(|removals| !removals.is_empty()) {
            self.journal.push_removals(&mut self.keyspace, Reason::Cap);
            self.journal.seal();
        }
    }

    /// Drops the effects of a script that will never finish.
    pub(super) fn abandon_unit(&mut self) {
        self.journal.bytes.truncate(self.journal.sealed);
        self.journal.unsealed_commands = 0;
        self.journal.restart();
    }
}
