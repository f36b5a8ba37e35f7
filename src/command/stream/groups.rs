//! XGROUP.

use super::StreamError;
use super::ids::{parse_bound, parse_id};
use crate::collections::stream::{Entries, Group, Stream};
use crate::command::{Arg, Args, Context, Result};
use crate::keyspace::Millis;
use crate::resp::Reply;

pub struct Manage<'a> {
    key: Arg<'a>,
    group: Arg<'a>,
    action: Action<'a>,
}

enum Action<'a> {
    Create { start: Start<'a>, makes_stream: bool },
    Move(Start<'a>),
    Destroy,
    AddConsumer(Arg<'a>),
    RemoveConsumer(Arg<'a>),
}

#[derive(Clone, Copy)]
struct Start<'a> {
    /// Stays text, since Redis checks it only after it has found the stream.
    id: Arg<'a>,
    entries_read: Option<u64>,
}

impl Start<'_> {
    fn apply(self, group: &mut Group, entries: &Entries, takes_bounds: bool) -> Result {
        group.last_delivered = match self.id {
            b"$" => entries.last_id,
            id if takes_bounds => parse_bound(id, 0)?,
            id => parse_id(id)?,
        };
        group.entries_read = self.entries_read.map(|read| read.min(entries.added));
        Ok(())
    }
}

impl<'a> Manage<'a> {
    pub fn parse_start(mut args: Args<'a>, creates: bool) -> Result<Self> {
        let (key, group, id) = (args.required()?, args.required()?, args.required()?);
        let (mut start, mut makes_stream) = (Start { id, entries_read: None }, false);
        while !args.is_empty() {
            if creates && args.keyword("MKSTREAM") {
                makes_stream = true;
            } else if args.option("ENTRIESREAD", 1) {
                let read = Some(args.integer()?).filter(|&read| read >= -1);
                start.entries_read = read.ok_or(StreamError::InvalidEntriesRead)?.try_into().ok();
            } else {
                return Err(StreamError::syntax_of(args.command));
            }
        }
        let action =
            if creates { Action::Create { start, makes_stream } } else { Action::Move(start) };
        Ok(Self { key, group, action })
    }

    pub fn parse_destroy(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, group: args.required()?, action: Action::Destroy })
    }

    pub fn parse_consumer(mut args: Args<'a>, adds: bool) -> Result<Self> {
        let (key, group, name) = (args.required()?, args.required()?, args.required()?);
        let action = if adds { Action::AddConsumer(name) } else { Action::RemoveConsumer(name) };
        Ok(Self { key, group, action })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let (now, mut destroyed) = (keyspace.now, None);
        keyspace.update(self.key, |stream: &mut Stream| {
            self.apply(stream, reply, now, &mut destroyed)
        })?;
        if let Some(group) = destroyed.filter(|group| group.pending_len() > 0) {
            keyspace.free_later(Box::new(group));
        }
        Ok(())
    }

    /// Returns whether it has changed anything.
    fn apply(
        &self,
        stream: &mut Stream,
        reply: &mut Reply,
        now: Millis,
        destroyed: &mut Option<Group>,
    ) -> Result<bool> {
        if !stream.is_present() && !matches!(self.action, Action::Create { makes_stream: true, .. })
        {
            return Err(StreamError::NoStreamForGroup.into());
        }
        let name = self.group;
        let no_group = || StreamError::naming(StreamError::NoGroup, self.key, name);
        // What it has added or removed, if anything, with the number to reply.
        let counted = match self.action {
            Action::Create { start, .. } => {
                let mut group = Group::default();
                start.apply(&mut group, stream.entries(), false)?;
                if stream.groups().contains_key(name) {
                    return Err(StreamError::GroupExists.into());
                }
                stream.add_group(name, group);
                reply.ok();
                return Ok(true);
            }
            Action::Move(start) => {
                let moved =
                    stream.edit_group(name, |group, entries| start.apply(group, entries, true));
                moved.ok_or_else(no_group)??;
                reply.ok();
                return Ok(true);
            }
            Action::Destroy => {
                *destroyed = stream.remove_group(name);
                Some(destroyed.as_ref().map(|_| 1))
            }
            Action::AddConsumer(consumer) => stream.edit_group(name, |group, _| {
                (!group.consumers().contains_key(consumer))
                    .then(|| group.meet(consumer, now))
                    .map(|_| 1)
            }),
            Action::RemoveConsumer(consumer) => {
                stream.edit_group(name, |it, _| it.remove_consumer(consumer))
            }
        };
        let counted = counted.ok_or_else(no_group)?;
        reply.count(counted.unwrap_or(0));
        Ok(counted.is_some())
    }
}
