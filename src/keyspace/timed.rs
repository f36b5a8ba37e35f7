//! A sorted set that changes with time: some members have deadlines, or it is a window.

use super::{Ledger, Millis, Value};
use crate::collections::{Entry, Probe, SortedSet};

/// Each is for some of a set's members.
#[derive(Clone, Default)]
pub struct Timers {
    /// Scored by the last moment at which each member exists.
    pub deadlines: SortedSet,
    pub ledger: Ledger,
}

impl Timers {
    pub fn deadline(&self, member: &Probe) -> Option<Millis> {
        self.deadlines.score(member).map(|deadline| deadline.double as Millis)
    }

    pub(super) fn forget(&mut self, member: &Probe) {
        self.deadlines.remove(member);
        self.ledger.forget(member);
    }
}

#[derive(Clone)]
pub struct Timed {
    pub(super) members: SortedSet,
    /// Never empty.
    pub(super) timers: Timers,
    /// When the first member goes.
    earliest: Millis,
    /// When the last member goes, which is never if one has no deadline.
    latest: Millis,
    /// When a member goes, or a submission stops counting.
    next_chore: Millis,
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

    /// A plain sorted set if there are no timers. Each must be that of a member.
    pub fn value(members: SortedSet, timers: Timers) -> Value {
        let Timers { deadlines, ledger } = &timers;
        if deadlines.is_empty() && ledger.is_empty() {
            return Value::SortedSet(members);
        }
        let (len, at) = (deadlines.len(), |rank| deadlines.at(rank).score.double as Millis);
        let earliest = if len > 0 { at(0) } else { Millis::MAX };
        let latest = if len == members.len() { at(len - 1) } else { Millis::MAX };
        let next_chore = earliest.min(ledger.earliest());
        Value::Timed(Box::new(Self { members, timers, earliest, latest, next_chore }))
    }

    #[inline]
    pub fn members(&self) -> &SortedSet {
        &self.members
    }

    pub fn timers(&self) -> &Timers {
        &self.timers
    }

    pub fn into_members(self) -> SortedSet {
        self.members
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let Timers { deadlines, ledger } = &self.timers;
        size_of::<Self>() + self.members.heap_bytes() + deadlines.heap_bytes() + ledger.heap_bytes()
    }

    #[inline]
    pub(super) fn earliest(&self) -> Millis {
        self.earliest
    }

    #[inline]
    pub(super) fn latest(&self) -> Millis {
        self.latest
    }

    #[inline]
    pub(super) fn next_chore(&self) -> Millis {
        self.next_chore
    }
}

impl Value {
    /// Removes up to `most` members whose deadlines are before `now`, and returns them.
    pub(super) fn take_expired(&mut self, now: Millis, most: usize) -> Vec<Vec<u8>> {
        let taken = self.edit_sorted(|members, timers| {
            let Some(Timers { deadlines, ledger }) = timers else { return Vec::new() };
            let due = deadlines.count_below_score((now as f64).into(), false).min(most);
            let names: Vec<_> = deadlines.iter().take(due).map(|it| it.member.to_vec()).collect();
            deadlines.remove_range(0..due);
            for probe in names.iter().map(|name| Probe::new(name)) {
                members.remove(&probe);
                ledger.forget(&probe);
            }
            names
        });
        taken.unwrap_or_default()
    }
}
