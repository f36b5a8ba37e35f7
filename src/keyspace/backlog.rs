//! Sorted sets with more expired members than one step can remove.

use super::aging::Visitor;
use super::{Collection, Expiry, Keyspace, Millis, Record, Timed, WrongType};
use crate::collections::{Probe, Score, SortedSet};

/// How long a replica lets a command wait for its primary to remove them.
const PATIENCE: Millis = 3_000;

/// A sorted set that may still hold expired members, which it doesn't show.
pub struct Glance<'a> {
    members: &'a SortedSet,
    overdue: Option<(&'a Timed, Millis)>,
}

impl<'a> Glance<'a> {
    #[inline(always)]
    pub fn at(keyspace: &'a mut Keyspace, key: &[u8]) -> Result<Self, WrongType> {
        let Some(spot) = keyspace.find_to_read(key, Visitor::Glancer) else {
            return Ok(Self { members: SortedSet::empty(), overdue: None });
        };
        let (horizon, value) = (keyspace.horizon(), keyspace.stored_value_at(spot));
        let overdue = value.as_timed().filter(|timed| timed.earliest() < horizon);
        Ok(Self { members: SortedSet::of(value)?, overdue: overdue.map(|timed| (timed, horizon)) })
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.members.len() - self.overdue.map_or(0, |(timed, now)| timed.timers.count_expired(now))
    }

    #[inline]
    fn has_expired(&self, member: &Probe) -> bool {
        self.overdue.is_some_and(|(it, now)| it.timers.deadline(member).is_some_and(|at| at < now))
    }

    #[inline]
    pub fn score(&self, member: &Probe) -> Option<Score<'a>> {
        self.members.score(member).filter(|_| !self.has_expired(member))
    }

    pub fn each_score(&self, members: &[Probe], mut visit: impl FnMut(Option<Score<'a>>)) {
        let visit =
            |member: &Probe, score: Option<_>| visit(score.filter(|_| !self.has_expired(member)));
        self.members.each_score(members, |member| member, visit);
    }
}

/// Whether a command on `key` should let other clients go first. If so, a slice of the backlog has
/// been removed, where that is this server's job.
pub fn work_off_backlog(keyspace: &mut Keyspace, key: &[u8]) -> bool {
    let now = keyspace.horizon();
    let timed =
        keyspace.peek(key).filter(|record| !record.has_expired(now)).and_then(Record::timed);
    let Some(timed) = timed.filter(|timed| timed.has_backlog(now)) else { return false };
    if keyspace.expiry == Expiry::Hides {
        return now - timed.earliest() < PATIENCE;
    }
    keyspace.expire_slice(key);
    true
}
