//! A sorted set in which some members have deadlines.

use super::{Millis, Value};
use crate::collections::{Entry, Probe, SortedSet};

#[derive(Clone)]
pub struct Timed {
    pub(super) members: SortedSet,
    /// Some of the members, scored by the last moment at which each exists. Never empty.
    pub(super) deadlines: SortedSet,
    earliest: Millis,
    /// When the last member goes, which is never if one has no deadline.
    latest: Millis,
}

impl Timed {
    /// Redis's bound for hash fields, which a score holds exactly.
    pub const MAX_DEADLINE: Millis = (1 << 46) - 1;

    pub fn are_deadlines_of(deadlines: &SortedSet, members: &SortedSet) -> bool {
        deadlines.iter().all(|Entry { score, member }| {
            let is_deadline =
                score.double == (score.double as Millis).clamp(1, Self::MAX_DEADLINE) as f64;
            is_deadline && members.score(&member.into()).is_some()
        })
    }

    /// A plain sorted set if there are no deadlines. Each must be that of a member.
    pub fn value(members: SortedSet, deadlines: SortedSet) -> Value {
        let Some(last) = deadlines.len().checked_sub(1) else {
            return Value::SortedSet(members);
        };
        let at = |rank| deadlines.at(rank).score.double as Millis;
        let latest = if deadlines.len() == members.len() { at(last) } else { Millis::MAX };
        Value::Timed(Box::new(Self { earliest: at(0), latest, members, deadlines }))
    }

    #[inline]
    pub fn members(&self) -> &SortedSet {
        &self.members
    }

    pub fn deadlines(&self) -> &SortedSet {
        &self.deadlines
    }

    pub fn into_members(self) -> SortedSet {
        self.members
    }

    pub fn deadline(&self, member: &Probe) -> Option<Millis> {
        self.deadlines.score(member).map(|deadline| deadline.double as Millis)
    }

    #[inline]
    pub(super) fn earliest(&self) -> Millis {
        self.earliest
    }

    #[inline]
    pub(super) fn latest(&self) -> Millis {
        self.latest
    }
}

impl Value {
    /// Removes up to `most` members whose deadlines are before `now`, and returns them.
    pub(super) fn take_expired(&mut self, now: Millis, most: usize) -> Vec<Vec<u8>> {
        let taken = self.edit_sorted(|members, deadlines| {
            let Some(deadlines) = deadlines else { return Vec::new() };
            let due = deadlines.count_below_score((now as f64).into(), false).min(most);
            let names: Vec<_> = deadlines.iter().take(due).map(|it| it.member.to_vec()).collect();
            deadlines.remove_range(0..due);
            names.iter().for_each(|name| _ = members.remove(&Probe::new(name)));
            names
        });
        taken.unwrap_or_default()
    }
}
