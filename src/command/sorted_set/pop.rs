//! Taking members from either end.

use crate::collections::Direction;
use crate::command::members::{write_entries, write_member, write_score};
use crate::command::{Arg, Args, Context, Effect, Error, Result, Timeout, WouldBlock};
use crate::keyspace::{Draft, update_sorted};
use crate::resp::Reply;

/// How the popped members are laid out in the reply.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// `[member, score]`
    Single,
    /// A list of pairs of member and score.
    Pairs,
    /// `[key, member, score]`
    KeyAndSingle,
    /// `[key, [[member, score], ...]]`
    KeyAndPairs,
}

pub struct Pop<'a> {
    keys: &'a [Arg<'a>],
    /// Ascending takes the lowest scores.
    direction: Direction,
    count: usize,
    shape: Shape,
    /// Of the blocking forms.
    timeout: Option<Timeout>,
}

impl<'a> Pop<'a> {
    pub fn parse(mut args: Args<'a>, direction: Direction) -> Result<Self> {
        let keys = args.take(1)?;
        let (count, shape) =
            args.optional_count()?.map_or((1, Shape::Single), |count| (count, Shape::Pairs));
        Ok(Self { keys, direction, count, shape, timeout: None })
    }

    pub fn parse_blocking(args: Args<'a>, direction: Direction) -> Result<Self> {
        let (keys, timeout) = Timeout::after_keys(args)?;
        Ok(Self { keys, direction, count: 1, shape: Shape::KeyAndSingle, timeout: Some(timeout) })
    }

    pub fn parse_blocking_multi(mut args: Args<'a>) -> Result<Self> {
        let (timeout, pop) = (args.required()?, Self::parse_multi(args)?);
        Ok(Self { timeout: Some(Timeout::from_seconds(timeout)?), ..pop })
    }

    pub fn parse_multi(args: Args<'a>) -> Result<Self> {
        let (keys, direction, count) = args.keys_end_and_count(|args| {
            let ends = [("MIN", Direction::Ascending), ("MAX", Direction::Descending)];
            args.choice(&ends).ok_or(Error::Syntax)
        })?;
        Ok(Self { keys, direction, count, shape: Shape::KeyAndPairs, timeout: None })
    }

    pub fn execute(self, Context { keyspace, reply, effect, wait, .. }: &mut Context) -> Result {
        let until = self.timeout.map(|timeout| timeout.deadline(keyspace.now)).transpose()?;
        let takes_lowest = self.direction == Direction::Ascending;
        keyspace.feed.name_event(if takes_lowest { "zpopmin" } else { "zpopmax" });
        for key in self.keys {
            let mut found = false;
            update_sorted(keyspace, key, |set| {
                found = !set.is_empty();
                Ok::<_, Error>(found && self.take_from(key, set, reply))
            })?;
            if found {
                if matches!(self.shape, Shape::KeyAndSingle | Shape::KeyAndPairs) {
                    *effect = self.plain_form(key);
                }
                return Ok(());
            }
        }
        *wait = until.map(|until| WouldBlock::on(self.keys, "zset", until));
        match self.shape {
            Shape::Single | Shape::Pairs => reply.array(0),
            Shape::KeyAndSingle | Shape::KeyAndPairs => reply.null_array(),
        }
        Ok(())
    }

    fn plain_form(&self, key: Arg) -> Effect {
        let name = if self.direction == Direction::Ascending { b"ZPOPMIN" } else { b"ZPOPMAX" };
        Effect::instead(&[name, key, itoa::Buffer::new().format(self.count).as_bytes()])
    }

    /// Replies with the members and removes them. Returns whether there were any.
    fn take_from(&self, key: Arg, set: &mut Draft, reply: &mut Reply) -> bool {
        let ranks = self.direction.ascending_ranks(0..self.count.min(set.len()), set.len());
        let entries = set.range(ranks.clone(), self.direction);
        if self.shape == Shape::KeyAndPairs {
            reply.array(2);
            reply.bulk(key);
            reply.array(entries.len());
        }
        if self.shape == Shape::Pairs {
            write_entries(reply, entries, true);
        } else {
            for entry in entries {
                if self.shape == Shape::KeyAndSingle {
                    reply.array(3);
                    reply.bulk(key);
                } else {
                    reply.array(2);
                }
                write_member(reply, entry.member);
                write_score(reply, entry.score);
            }
        }
        set.remove_range(ranks.clone());
        !ranks.is_empty()
    }
}
