//! What a window remembers of its submissions, so that it can take them out again.

use itertools::Itertools;

use super::history::History;
use super::{Board, Millis};
use crate::collections::{
    FieldMap, Inexact, Probe, Score, ScoreBuffer, ScoreKind, SortedSet, Ties, Unfit,
};

#[derive(Clone, Default)]
pub struct Ledger {
    histories: FieldMap,
    /// The same members, each scored by the earliest deadline in its history.
    due: SortedSet,
    /// While its key's definition has no window, nothing falls due.
    pub(super) is_paused: bool,
    /// When submissions were last taken out.
    pub(super) aged_at: Millis,
}

/// What a member's submissions come to.
pub struct Tally {
    history: Vec<u8>,
    pub total: ScoreBuffer,
}

impl Ledger {
    pub fn is_empty(&self) -> bool {
        self.due.is_empty()
    }

    pub fn heap_bytes(&self) -> usize {
        self.histories.heap_bytes() + self.due.heap_bytes()
    }

    /// Each member with its history, in the order in which they fall due.
    pub fn iter(&self) -> impl Iterator<Item = (Vec<u8>, &[u8])> {
        self.due.iter().map(|entry| {
            let member = entry.member.to_vec();
            let History(history) = self.history(&member);
            (member, history)
        })
    }

    /// Takes back what [`Self::iter`] gave. Returns whether it is sound.
    pub fn restore(&mut self, member: &[u8], history: &[u8]) -> bool {
        let is_sound = History(history).is_sound();
        is_sound.then(|| self.put(member, history)).is_some()
    }

    /// The part of it that is about these members.
    pub(super) fn narrowed_to<'m>(&self, members: impl Iterator<Item = Probe<'m>>) -> Self {
        let mut narrowed =
            Self { is_paused: self.is_paused, aged_at: self.aged_at, ..Self::default() };
        for rank in members.filter_map(|member| Some(self.due.rank(&member)?.0)).sorted_unstable() {
            let member = self.due.at(rank).member.to_vec();
            narrowed.put(&member, self.history(&member).0);
        }
        narrowed
    }

    /// Whether a kind of score holds all submissions.
    pub fn check(&self, kind: ScoreKind) -> Result<(), Unfit> {
        self.histories.iter().try_for_each(|(member, history)| {
            History(history).check(kind).map_err(|cause| Unfit { member: member.into(), cause })
        })
    }

    fn history(&self, member: &[u8]) -> History<'_> {
        History(self.histories.get(member).unwrap_or_default())
    }

    /// The member that falls due first, and when.
    pub(super) fn next_due(&self) -> Option<(Vec<u8>, Millis)> {
        self.due.iter().next().map(|it| (it.member.to_vec(), it.score.double as Millis))
    }

    pub(super) fn earliest(&self) -> Millis {
        self.due
            .iter()
            .next()
            .filter(|_| !self.is_paused)
            .map_or(Millis::MAX, |first| first.score.double as Millis)
    }

    /// The work that it takes to count a member again, where 1 is that of removing a member.
    pub(super) fn effort_for(&self, member: &[u8]) -> usize {
        4 + self.history(member).0.len() / 64
    }

    /// What a submission with its deadline would make of a member at `now`. A new window has no ledger.
    pub fn tally_with(
        ledger: Option<&Self>,
        member: &[u8],
        board: Board,
        now: Millis,
        given: (Millis, Score),
    ) -> Result<Tally, Inexact> {
        let history =
            ledger.map_or(History(&[]), |it| it.history(member)).with(board, now, given)?;
        Ok(Tally { total: History(&history).total(board)?, history })
    }

    /// What is left of a member at `now`, if anything.
    pub(super) fn tally(&self, member: &[u8], board: Board, now: Millis) -> Option<Tally> {
        let history = Some(self.history(member).aged(now)).filter(|left| !left.is_empty())?;
        // Only a change of the rule can leave shares that have no sum. They then count as none.
        let total = History(&history).total(board).or_else(|_| History(&[]).total(board));
        Some(Tally { total: total.ok()?, history })
    }

    pub(super) fn enter(&mut self, member: &[u8], tally: &Tally) {
        // Only a window gets submissions, and nothing tells an empty ledger that it is one again.
        self.is_paused = false;
        self.put(member, &tally.history);
    }

    fn put(&mut self, member: &[u8], history: &[u8]) {
        let earliest = History(history).earliest().map(|deadline| (deadline as f64).into());
        self.due.update(&Probe::new(member), Ties::NewestLast, |_| earliest);
        self.histories.insert(member, history);
    }

    pub(super) fn forget(&mut self, member: &Probe) {
        if self.due.remove(member) {
            member.member().with_bytes(|name| self.histories.remove(name));
        }
    }
}
