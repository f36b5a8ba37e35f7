//! A consumer's visit to its group, and the commands that repeat its effects at any later time.

use itertools::Itertools;

use super::ids::word_of;
use crate::collections::stream::{Delivery, Entries, Group, Id, Name, Stream};
use crate::command::{Arg, Context, Error, Restatement, Result};
use crate::keyspace::{Classes, Event, Millis};

/// Whose visit it is.
#[derive(Clone, Copy)]
pub struct Visitor<'a> {
    pub key: Arg<'a>,
    pub group: Arg<'a>,
    pub consumer: Arg<'a>,
}

pub struct Visit<'a> {
    pub group: &'a mut Group,
    pub entries: &'a Entries,
    pub now: Millis,
    consumer: Name,
    /// With the time and the count that each now has.
    assigned: Vec<(Id, Millis, u64)>,
    /// Pending entries that turned out to be deleted.
    dropped: Vec<Id>,
    is_replayed: bool,
    has_changed: bool,
}

impl Visit<'_> {
    /// Makes an entry pending for the visitor.
    #[inline]
    pub fn assign(&mut self, id: Id, at: Millis, count: u64) {
        let count = count.min(Delivery::MAX_COUNT);
        self.group.assign(id, Delivery { consumer: self.consumer.clone(), at, count });
        self.has_changed = true;
        if self.is_replayed {
            self.assigned.push((id, at, count));
        }
    }

    /// Returns whether it was pending.
    pub fn drop_deleted(&mut self, id: Id) -> bool {
        let was_pending = self.group.acknowledge(id);
        self.dropped.extend(was_pending.then_some(id));
        self.has_changed |= was_pending;
        was_pending
    }

    pub fn note_activity(&mut self) {
        self.group.note_activity(&self.consumer, Some(self.now));
    }

    fn restate(&self, visitor: Visitor, is_new: bool, has_moved: bool, restated: &mut Restatement) {
        let Visitor { key, group, consumer } = visitor;
        if is_new {
            restated.push(&[b"XGROUP", b"CREATECONSUMER", key, group, consumer]);
        }
        let mut push_ids = |before: &[Arg], ids: Vec<Vec<u8>>, after: &[Arg]| {
            restated.push(&[before, &ids.iter().map(Vec::as_slice).collect_vec(), after].concat());
        };
        if !self.dropped.is_empty() {
            push_ids(
                &[b"XACK", key, group],
                self.dropped.iter().copied().map(word_of).collect(),
                &[],
            );
        }
        for alike in self.assigned.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)) {
            let (at, count) = (alike[0].1.to_string(), alike[0].2.to_string());
            push_ids(
                &[b"XCLAIM", key, group, consumer, b"0"],
                alike.iter().map(|it| word_of(it.0)).collect(),
                &[b"TIME", at.as_bytes(), b"RETRYCOUNT", count.as_bytes(), b"FORCE", b"JUSTID"],
            );
        }
        if has_moved {
            let (id, read) = (word_of(self.group.last_delivered), self.group.entries_read);
            let read = read.map_or(-1, |read| read as i64).max(-1).to_string();
            restated.push(&[b"XGROUP", b"SETID", key, group, &id, b"ENTRIESREAD", read.as_bytes()]);
        }
    }
}

impl Visitor<'_> {
    /// The group exists. The consumer is created if need be.
    #[inline]
    pub fn visit<R: Default>(
        self,
        context: &mut Context,
        act: impl FnOnce(&mut Visit) -> R,
    ) -> Result<R> {
        let (is_replayed, now) = (context.is_replayed(), context.keyspace.now);
        let (mut result, mut is_new) = (R::default(), false);
        context.keyspace.feed.event = Event::NONE;
        context.keyspace.update::<Stream, Error>(self.key, |stream| {
            let has_changed = stream.edit_group(self.group, |group, entries| {
                let (place, consumer) =
                    ((group.last_delivered, group.entries_read), group.meet(self.consumer, now));
                is_new = consumer.1;
                let (consumer, assigned, dropped) = (consumer.0, Vec::new(), Vec::new());
                let mut visit = Visit {
                    group,
                    entries,
                    now,
                    consumer,
                    assigned,
                    dropped,
                    is_replayed,
                    has_changed: false,
                };
                result = act(&mut visit);
                let has_moved = place != (visit.group.last_delivered, visit.group.entries_read);
                if is_replayed {
                    visit.restate(self, is_new, has_moved, context.effect.restatement());
                }
                is_new || has_moved || visit.has_changed
            });
            Ok(has_changed == Some(true))
        })?;
        if is_new {
            context.keyspace.tell(Event(Classes::STREAM, "xgroup-createconsumer"), self.key);
        }
        Ok(result)
    }
}
