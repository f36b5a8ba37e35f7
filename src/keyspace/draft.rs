//! Changing a sorted set, so that no command need think of boards, caps or members' timers.

use std::ops::{Deref, Range};

use super::value::is_slow_to_free;
use super::{
    Board, Expiry, Garbage, Keyspace, Ledger, Loss, Millis, Reason, Tally, Timers, Value, WrongType,
};
use crate::collections::{Probe, Score, ScoreBuffer, SortedSet, Ties};

/// A sorted set that a command is changing.
pub struct Draft<'a> {
    members: &'a mut SortedSet,
    timers: &'a mut Option<Timers>,
    pub ties: Ties,
    /// What was removed by rank, if the journal must be told.
    losses: Option<Vec<Loss>>,
    /// What is slow to free of the set and its timers, if it was quicker to build what stays anew.
    husk: Option<Garbage>,
}

impl Deref for Draft<'_> {
    type Target = SortedSet;

    #[inline]
    fn deref(&self) -> &SortedSet {
        self.members
    }
}

impl<'a> Draft<'a> {
    #[inline]
    pub(super) fn new(
        members: &'a mut SortedSet,
        timers: &'a mut Option<Timers>,
        board: Option<Board>,
    ) -> Self {
        Self { members, timers, ties: Board::ties(board), losses: None, husk: None }
    }

    /// Shows `decide` the member's score, if it has one, and stores the score that it returns, which
    /// must be of the key's kind.
    #[inline]
    pub fn update<'s>(
        &mut self,
        member: &Probe,
        decide: impl FnOnce(Option<Score>) -> Option<Score<'s>>,
    ) {
        self.members.update(member, self.ties, decide);
    }

    /// Returns whether the member was there.
    #[inline]
    pub fn remove(&mut self, member: &Probe) -> bool {
        self.timers.iter_mut().for_each(|timers| timers.forget(member));
        self.members.remove(member)
    }

    #[inline]
    pub fn remove_range(&mut self, ranks: Range<usize>) {
        if ranks.is_empty() {
            return;
        }
        if let Some(losses) = &mut self.losses {
            losses.push(Loss::of_ranks(self.members, ranks.clone()));
        }
        let former_timers = self.timers.as_mut().map(|it| it.forget_range(self.members, &ranks));
        let (removed, bytes) = (ranks.len(), self.members.heap_bytes());
        let husk = (self.members.cut_out(ranks), former_timers.flatten());
        if !matches!(husk, (None, None)) && is_slow_to_free(removed, bytes) {
            self.husk = Some(Box::new(husk));
        }
    }

    pub fn deadline(&self, member: &Probe) -> Option<Millis> {
        self.timers.as_ref()?.deadline(member)
    }

    /// The member must be there.
    #[inline]
    pub fn set_deadline(&mut self, member: &Probe, deadline: Option<Millis>) {
        if let Some(deadline) = deadline {
            let deadlines = &mut self.timers.get_or_insert_default().deadlines;
            deadlines.update(member, Ties::NewestLast, |_| Some((deadline as f64).into()));
        } else if let Some(timers) = self.timers {
            timers.deadlines.remove(member);
        }
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        self.timers.as_ref().map(|timers| &timers.ledger)
    }

    /// Gives a member of a window its submissions, and their total as its score.
    pub fn enter(&mut self, member: &[u8], tally: &Tally) {
        self.update(&Probe::new(member), |_| Some(tally.total.score()));
        self.timers.get_or_insert_default().ledger.enter(member, tally);
    }

    /// Leaves a member of a window with what still counts at `now`. Returns its score, if it stays.
    pub fn recount(&mut self, member: &[u8], board: Board, now: Millis) -> Option<ScoreBuffer> {
        let tally = self.ledger().and_then(|ledger| ledger.tally(member, board, now));
        match &tally {
            Some(tally) => self.enter(member, tally),
            None => _ = self.remove(&Probe::new(member)),
        }
        tally.map(|tally| tally.total)
    }

    /// Returns by how many members the set was over its cap.
    fn trim(&mut self, Board { best_first, cap, .. }: Board) -> usize {
        let len = self.len();
        let Some(cap) = cap.filter(|&cap| cap < len) else { return 0 };
        self.remove_range(best_first.ascending_ranks(cap..len, len));
        len - cap
    }
}

/// Like [`Keyspace::update`], for a sorted set.
#[inline]
pub fn update_sorted<E: From<WrongType>>(
    keyspace: &mut Keyspace,
    key: &[u8],
    edit: impl FnOnce(&mut Draft) -> Result<bool, E>,
) -> Result<(), E> {
    update_board(keyspace, key, keyspace.boards.of(key), edit)
}

/// The same, for a caller that has looked up the key's board.
#[inline]
pub fn update_board<E: From<WrongType>>(
    keyspace: &mut Keyspace,
    key: &[u8],
    board: Option<Board>,
    edit: impl FnOnce(&mut Draft) -> Result<bool, E>,
) -> Result<(), E> {
    // A replay is told what the cap dropped.
    let capped = board.filter(|_| keyspace.expiry == Expiry::Removes);
    let is_heard = || keyspace.feed.interest.removals || !keyspace.feed.interest.events.is_empty();
    let losses = (board.is_some() && is_heard()).then(Vec::new);
    let (mut by_rank, mut by_cap, mut husk, mut dropped) = (None, None, None, 0);
    let mut is_tidy = true;
    keyspace.update_value::<SortedSet, E>(key, |value: &mut Value| {
        value.edit_sorted(|members, timers| {
            let mut draft = Draft { losses, ..Draft::new(members, timers, board) };
            let changed = edit(&mut draft)?;
            by_rank = draft.losses.as_mut().map(std::mem::take);
            dropped = capped.map_or(0, |board| draft.trim(board));
            is_tidy = draft.is_tidy();
            (by_cap, husk) = (draft.losses, draft.husk);
            Ok(changed || dropped > 0)
        })?
    })?;
    keyspace.counters.capped_members += dropped as u64;
    if let (Some(by_rank), Some(by_cap)) = (by_rank, by_cap) {
        for (reason, losses) in [(Reason::Rank, by_rank), (Reason::Cap, by_cap)] {
            losses
                .into_iter()
                .for_each(|it| keyspace.feed.note_loss(keyspace.selected, key, it, reason));
        }
    }
    husk.into_iter().for_each(|husk| keyspace.free_later(husk));
    if !is_tidy {
        keyspace.database_mut().note_untidy(key);
    }
    Ok(())
}
