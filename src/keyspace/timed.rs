//! A sorted set that changes with time: some members have deadlines, or it is a window.

use std::mem;
use std::ops::Range;

use super::{Ledger, Millis, Value};
use crate::collections::{Direction, Entry, Errand, Probe, Scouts, SortedSet, Ties};

/// More expired members than this take milliseconds to remove.
const BACKLOG: usize = 2_000;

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

    /// Forgets those with these ranks. If it is quicker to copy the others, it returns its old self.
    pub(super) fn forget_range(
        &mut self,
        members: &SortedSet,
        ranks: &Range<usize>,
    ) -> Option<Self> {
        let probes = |ranks| members.range(ranks, Direction::Ascending).map(|it| it.member.into());
        let staying = members.len() - ranks.len();
        if self.ledger.is_empty() && self.deadlines.len() < ranks.len().min(staying) {
            let goes =
                |member: &Probe| members.rank(member).is_some_and(|it| ranks.contains(&it.0));
            let timed = self.deadlines.clone();
            timed.iter().map(|it| it.member.into()).filter(goes).for_each(|it| self.forget(&it));
            return None;
        }
        if ranks.len() <= 3 * staying {
            probes(ranks.clone()).for_each(|member| self.forget(&member));
            return None;
        }
        let kept = || probes(0..ranks.start).chain(probes(ranks.end..members.len()));
        let mut narrowed = Self { ledger: self.ledger.narrowed_to(kept()), ..Self::default() };
        for member in kept() {
            narrowed.deadlines.update(&member, Ties::NewestLast, |_| self.deadlines.score(&member));
        }
        Some(mem::replace(self, narrowed))
    }

    pub(super) fn count_expired(&self, now: Millis) -> usize {
        self.deadlines.count_below_score((now as f64).into(), false)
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
    pub(super) fn may_get_backlog(&self) -> bool {
        self.timers.deadlines.len() > BACKLOG
    }

    pub(super) fn has_backlog(&self, now: Millis) -> bool {
        self.earliest < now && self.timers.count_expired(now) > BACKLOG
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
            let due = timers.as_ref().map_or(0, |timers| timers.count_expired(now).min(most));
            let Some(Timers { deadlines, ledger }) = timers else { return Vec::new() };
            let names: Vec<_> = deadlines.iter().take(due).map(|it| it.member.to_vec()).collect();
            deadlines.remove_range(0..due);
            for group in names.chunks(Scouts::GROUP) {
                let probes = || group.iter().map(|name| Probe::new(name));
                members.look_ahead(probes().map(|probe| Errand::Remove(probe.hash())));
                for probe in probes() {
                    members.remove(&probe);
                    ledger.forget(&probe);
                }
            }
            names
        });
        taken.unwrap_or_default()
    }
}
