//! Turns announcements into commands that give the same data whenever and wherever they are
//! replayed. The log and the replicas get the same bytes, a unit at a time: a command, a
//! transaction or a script, which is replayed whole or not at all.

use std::mem;

use super::Announcement;
use crate::collections::Score;
use crate::command::{
    Arg, Effect, Flags, INSTEAD_PREFIX, OWN_PREFIX, Restatement, Write, restate_aging, wrap,
};
use crate::keyspace::{Change, Keyspace, Loss, Reason, Value};
use crate::rdb;
use crate::replay::is_own;
use crate::resp::encode_request;
use crate::resp::number::DoubleText;
use crate::storage::Mark;

#[derive(Default)]
pub struct Journal {
    unit: Vec<u8>,
    commands: usize,
    /// Otherwise data has only expired, which needs no log to happen again.
    has_write: bool,
    /// The unit is half of a script's work, and is to be kept only if the server goes on.
    pub is_withheld: bool,
    mark: Mark,
    /// The database that a replay has selected by now.
    database: Option<usize>,
}

impl Journal {
    /// That of the latest unit to have ended.
    #[inline]
    pub fn mark(&self) -> Mark {
        self.mark
    }

    #[inline]
    pub fn has_write(&self) -> bool {
        self.has_write
    }

    pub fn database(&self) -> usize {
        self.database.unwrap_or(0)
    }

    /// Makes what follows independent of what came before, so that it can follow a snapshot.
    pub fn restart(&mut self) {
        self.database = None;
    }

    /// Forgets the unit, since the data has been replaced.
    pub fn start_over(&mut self) {
        *self = Self { mark: self.mark, ..Self::default() };
    }

    #[inline]
    pub fn hear(&mut self, Announcement { write, changes, keyspace, .. }: Announcement) {
        changes.iter().for_each(|change| self.push_work_of_time(keyspace, change));
        let commands = self.commands;
        self.push_removals(keyspace, changes, Reason::Rank);
        if let Some(write) = write.filter(|_| self.commands == commands) {
            self.push_write(write, keyspace);
        }
        self.push_removals(keyspace, changes, Reason::Cap);
        self.push_removals(keyspace, changes, Reason::Eviction);
        self.has_write |= self.commands > commands;
    }

    /// Ends the unit, and hands it over unless it is empty. Returns whether it had a write.
    #[inline]
    pub fn seal(&mut self, take: impl FnOnce(&[u8], Mark)) -> bool {
        match mem::take(&mut self.commands) {
            0 => return false,
            1 => {}
            _ => {
                self.unit.splice(..0, *b"*1\r\n$5\r\nMULTI\r\n");
                encode_request(&["EXEC"], &mut self.unit);
            }
        }
        self.mark += Mark::from(self.has_write);
        take(&self.unit, self.mark);
        self.unit.clear();
        self.unit.shrink_to(1 << 20);
        mem::take(&mut self.has_write)
    }

    #[inline]
    fn push_write(&mut self, write: &Write, keyspace: &Keyspace) {
        let &Write { flags, words, effect } = write;
        match effect {
            Effect::Instead(words) if words.is_empty() => {}
            Effect::Instead(words) => {
                let words: Vec<Arg> = words.iter().map(Vec::as_slice).collect();
                self.push_command(keyspace.selected, is_own(&words), &words);
            }
            Effect::Restatement(restated) => self.push_restatement(keyspace.selected, restated),
            Effect::Rescored { firsts, has_more_fields } => {
                if *has_more_fields {
                    self.push_wrapped(keyspace.selected, INSTEAD_PREFIX, words);
                }
                let mut digits = vec![itoa::Buffer::new(); firsts.len()];
                let pairs =
                    firsts.iter().zip(&mut digits).flat_map(|(&(first, member), digits)| {
                        [digits.format(first).as_bytes(), words[member]]
                    });
                let start: [Arg; 2] = [b"ZADD", words[1]];
                self.push(keyspace.selected, &start.into_iter().chain(pairs).collect::<Vec<_>>());
            }
            Effect::ValueOf(key) => self.restate(keyspace, keyspace.selected, key, true),
            _ if flags.intersects(Flags::RESTATES_DEADLINE | Flags::RESTATES_VALUE) => {
                self.restate(
                    keyspace,
                    keyspace.selected,
                    words[1],
                    flags.contains(Flags::RESTATES_VALUE),
                );
            }
            _ => self.push_command(keyspace.selected, flags.contains(Flags::OWN), words),
        }
    }

    /// A command that Redis doesn't have is wrapped in one that it has, and that does nothing.
    #[inline]
    fn push_command(&mut self, database: usize, is_own: bool, words: &[Arg]) {
        if is_own {
            self.push_wrapped(database, OWN_PREFIX, words)
        } else {
            self.push(database, words)
        }
    }

    fn push_wrapped(&mut self, database: usize, prefix: &[u8], words: &[Arg]) {
        self.push(database, &[b"ECHO", &wrap(prefix, words)]);
    }

    #[inline]
    fn select(&mut self, database: usize) {
        if self.database.replace(database) != Some(database) {
            encode_request(&["SELECT", itoa::Buffer::new().format(database)], &mut self.unit);
        }
    }

    #[inline]
    fn push(&mut self, database: usize, words: &[Arg]) {
        self.select(database);
        encode_request(words, &mut self.unit);
        self.commands += 1;
    }

    fn push_restatement(&mut self, database: usize, restated: &Restatement) {
        if let (encoded, len @ 1..) = restated.encoded() {
            self.select(database);
            self.unit.extend_from_slice(encoded);
            self.commands += len;
        }
    }

    /// What a replay must not work out by its own clock or calendar.
    #[inline]
    fn push_work_of_time(&mut self, keyspace: &Keyspace, change: &Change) {
        match change {
            Change::Aged { database, key, now, members } => {
                self.push_restatement(*database, &restate_aging(key, *now, members));
            }
            Change::Retimed { database, key, deadline } => {
                self.push(*database, &[b"PEXPIREAT", key, deadline.to_string().as_bytes()]);
            }
            _ => self.push_removals(keyspace, std::slice::from_ref(change), Reason::Expiry),
        }
    }

    #[inline]
    fn push_removals(&mut self, keyspace: &Keyspace, changes: &[Change], wanted: Reason) {
        for change in changes {
            if let Change::Removed { database, key, loss, reason } = change
                && *reason == wanted
            {
                self.push_loss(keyspace, *database, key, loss);
            }
        }
    }

    fn push_loss(&mut self, keyspace: &Keyspace, database: usize, key: Arg, loss: &Loss) {
        let (names, between) = match loss {
            Loss::Key => return self.push(database, &[b"DEL", key]),
            Loss::Most => return self.restate(keyspace, database, key, true),
            Loss::Members { names, between } => (names, between),
        };
        if let Some(ends) = between {
            let [min, max] = ends.each_ref().map(|end| first_field_text(end.score()));
            self.push(database, &[b"ZREMRANGEBYSCORE", key, &min, &max]);
        }
        if !names.is_empty() {
            let words = [b"ZREM", key].into_iter().chain(names.iter().map(Vec::as_slice));
            self.push(database, &words.collect::<Vec<_>>());
        }
    }

    /// Describes the state that `key` is in, or only its deadline.
    fn restate(&mut self, keyspace: &Keyspace, database: usize, key: &[u8], with_value: bool) {
        let mut push = |words: &[&[u8]]| self.push(database, words);
        let Some(record) = keyspace.databases()[database].records().get(key) else {
            return push(&[b"DEL", key]);
        };
        let mut digits = itoa::Buffer::new();
        let deadline = record.deadline().map(|deadline| digits.format(deadline).as_bytes());
        match (with_value.then(|| record.value()).as_deref(), deadline) {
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

fn first_field_text(score: Score) -> Vec<u8> {
    match score.long_field() {
        Some(field) => field.to_string().into(),
        None => DoubleText::new(score.double).as_bytes().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::collections::SmallBytes;
    use crate::resp::decode_request;

    fn sealed(journal: &mut Journal) -> (Vec<String>, Mark) {
        let mut commands = Vec::new();
        journal.seal(|mut unit, _| {
            while let Some(words) = decode_request(&mut unit) {
                commands.push(String::from_utf8(words.join(&b' ')).unwrap());
            }
        });
        (commands, journal.mark())
    }

    #[test]
    fn a_write_follows_what_expired_and_only_a_write_moves_the_mark() {
        let (mut journal, keyspace) = (Journal::default(), &Keyspace::default());
        let key = SmallBytes::new(b"a");
        let changes =
            &[Change::Removed { database: 0, key, loss: Loss::Key, reason: Reason::Expiry }];
        journal.hear(Announcement { author: None, write: None, changes, keyspace });
        assert_eq!(sealed(&mut journal), (vec!["SELECT 0".into(), "DEL a".into()], 0));

        let write =
            Write { flags: Flags::WRITE, words: &[b"INCR", b"a"], effect: &Effect::AsGiven };
        journal.hear(Announcement { author: None, write: Some(&write), changes, keyspace });
        assert_eq!(
            sealed(&mut journal),
            (["MULTI", "DEL a", "INCR a", "EXEC"].map(String::from).into(), 1)
        );
    }
}
