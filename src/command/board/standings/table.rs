//! A sorted set as standings: which members count, and their places.
//!
//! A row counts from 0 at the set's best member. A position does too, but only those that count.

use std::ops::Range;

use crate::collections::{
    Direction, Entry, Exact, Member, Probe, Score, SortedSet, partition_point,
};
use crate::command::Arg;
use crate::command::members::write_member;
use crate::resp::Reply;

/// How equal scores are numbered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Places {
    Ordinal,
    Shared,
    Dense,
}

impl Places {
    pub const NAMED: [(&str, Self); 3] =
        [("ORDINAL", Self::Ordinal), ("SHARED", Self::Shared), ("DENSE", Self::Dense)];
}

#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub place: usize,
    pub entry: Entry<'a>,
}

/// A clone shares the set's memory.
#[derive(Clone)]
pub struct Table {
    set: SortedSet,
    best_first: Direction,
    places: Places,
    is_exact: bool,
    /// The rows from here on are cut off.
    end: usize,
    /// The rows before that which are left out, in order.
    gaps: Vec<usize>,
    /// For dense places: the first row of each score whose members are all left out.
    lost_scores: Vec<usize>,
}

impl Table {
    #[inline]
    pub fn new(set: SortedSet, best_first: Direction, places: Places, is_exact: bool) -> Self {
        let (end, gaps, lost_scores) = (set.len(), Vec::new(), Vec::new());
        Self { set, best_first, places, is_exact, end, gaps, lost_scores }
    }

    pub fn set(&self) -> &SortedSet {
        &self.set
    }

    /// It comes before [`Self::leave_out`].
    pub fn cut_off(&mut self, rows: usize) {
        self.end = rows;
    }

    /// For each group it walks the smaller of that and the set.
    pub fn leave_out(&mut self, groups: &[SortedSet]) {
        let (set, mut found) = (&self.set, Vec::new());
        for group in groups {
            let (walked, other) =
                if group.len() <= set.len() { (group, set) } else { (set, group) };
            let (mut runs, mut run) = (walked.runs(0..walked.len()), Vec::new());
            while runs.read(None, &mut run) {
                other.each_score(
                    &run,
                    |(probe, _)| probe,
                    |(probe, _), score| found.extend(score.and_then(|_| self.locate(probe))),
                );
                run.clear();
            }
        }
        found.retain(|&(row, _)| row < self.end);
        found.sort_unstable_by_key(|&(row, _)| row);
        found.dedup_by_key(|&mut (row, _)| row);
        let ties = found.chunk_by(|a, b| a.1 == b.1).filter(|_| self.places == Places::Dense);
        let lost = ties.filter(|tie| tie.len() == self.rows_with(tie[0].1).len());
        (self.lost_scores, self.gaps) =
            (lost.map(|tie| tie[0].0).collect(), found.iter().map(|&(row, _)| row).collect());
    }

    /// How many members count.
    pub fn total(&self) -> usize {
        self.end - self.gaps.len()
    }

    /// How many count before this row.
    pub fn position_at(&self, row: usize) -> usize {
        row.min(self.end) - self.gaps.partition_point(|&gap| gap < row)
    }

    /// The rows from the first to the last of these positions.
    pub fn rows_at(&self, positions: Range<usize>) -> Range<usize> {
        let row_at = |position: usize| {
            position + partition_point(self.gaps.len(), |at| self.gaps[at] - at <= position)
        };
        let start = row_at(positions.start);
        start..if positions.is_empty() { start } else { row_at(positions.end - 1) + 1 }
    }

    /// The rows that have this score, or where they would be.
    pub fn rows_with(&self, score: Score) -> Range<usize> {
        let ranks =
            self.set.count_below_score(score, false)..self.set.count_below_score(score, true);
        self.best_first.ascending_ranks(ranks, self.set.len())
    }

    /// In a set whose ties go by member: the first row that is worse than this entry would be.
    pub fn row_after(&self, entry: Entry) -> usize {
        match self.best_first {
            Direction::Ascending => self.set.count_below_entry(entry, true),
            Direction::Descending => self.set.len() - self.set.count_below_entry(entry, false),
        }
    }

    /// A member's row and score, whether it counts or not.
    #[inline]
    pub fn locate(&self, member: &Probe) -> Option<(usize, Score<'_>)> {
        let (rank, score) = self.set.rank(member)?;
        Some((self.best_first.rank(rank, self.set.len()), score))
    }

    /// The same, if it counts.
    #[inline]
    pub fn find(&self, member: Arg) -> Option<(usize, Score<'_>)> {
        let counts =
            |&(row, _): &(usize, _)| row < self.end && self.gaps.binary_search(&row).is_err();
        self.locate(&Probe::new(member)).filter(counts)
    }

    #[inline]
    pub fn standing_of<'a>(&'a self, member: Arg<'a>) -> Option<Standing<'a>> {
        let (row, score) = self.find(member)?;
        let entry = Entry { score, member: Member::text(member) };
        Some(Standing { place: self.place(row, score), entry })
    }

    fn place(&self, row: usize, score: Score) -> usize {
        let (set, len) = (&self.set, self.set.len());
        let lost_scores = || self.lost_scores.partition_point(|&first| first < row);
        1 + match (self.places, self.best_first) {
            (Places::Ordinal, _) => self.position_at(row),
            (Places::Shared, Direction::Ascending) => {
                self.position_at(set.count_below_score(score, false))
            }
            (Places::Shared, Direction::Descending) => {
                self.position_at(len - set.count_below_score(score, true))
            }
            (Places::Dense, Direction::Ascending) => {
                set.count_scores_through(row) - 1 - lost_scores()
            }
            (Places::Dense, Direction::Descending) => {
                set.count_scores_through(len - 1)
                    - set.count_scores_through(len - 1 - row)
                    - lost_scores()
            }
        }
    }

    /// Those in these rows, whether they count or not.
    #[inline]
    pub fn entries(&self, rows: Range<usize>) -> impl Iterator<Item = Entry<'_>> {
        self.set.range(self.best_first.ascending_ranks(rows, self.set.len()), self.best_first)
    }

    /// Shows `visit` those that count in these rows, each with its row, while it returns true. Only
    /// the first place takes a search.
    #[inline(always)]
    pub fn visit<'t>(
        &'t self,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, Standing<'t>) -> bool,
    ) {
        let (mut position, mut above) = (self.position_at(rows.start), None::<(usize, Score)>);
        let (mut gaps, mut next_row) = (&self.gaps[rows.start - position..], rows.start);
        for entry in self.entries(rows) {
            let row = next_row;
            next_row += 1;
            if gaps.first() == Some(&row) {
                gaps = &gaps[1..];
                continue;
            }
            position += 1;
            let place = match (self.places, above) {
                (Places::Ordinal, _) => position,
                (_, None) => self.place(row, entry.score),
                (_, Some((place, score))) if score == entry.score => place,
                (Places::Shared, Some(_)) => position,
                (Places::Dense, Some((place, _))) => place + 1,
            };
            above = Some((place, entry.score));
            if !visit(row, Standing { place, entry }) {
                return;
            }
        }
    }

    /// Writes a row of `len` items up to its score. An exact one is a string in RESP3 too, so that no
    /// client makes a double of it.
    #[inline(always)]
    pub fn write(&self, reply: &mut Reply, Standing { place, entry }: Standing, len: usize) {
        reply.array(len);
        reply.count(place);
        write_member(reply, entry.member);
        match self.is_exact.then(|| Exact::of(entry.score).ok()).flatten() {
            Some(exact) => reply.bulk(exact.text(&mut [0; _])),
            None => reply.double(entry.score.double),
        }
    }

    pub fn write_optional(&self, reply: &mut Reply, standing: Option<Standing>) {
        match standing {
            Some(standing) => self.write(reply, standing, 3),
            None => reply.null_array(),
        }
    }

    /// Writes those that count in any number of rows.
    pub fn stream(&self, reply: &mut Reply, mut rows: Range<usize>) {
        reply.stream(
            self,
            |table| table.set.heap_bytes(),
            move |table, reply, until| {
                let mut has_finished = true;
                table.visit(rows.clone(), |row, standing| {
                    (rows.start, has_finished) = (row, reply.len() < until);
                    has_finished.then(|| table.write(reply, standing, 3)).is_some()
                });
                has_finished
            },
        );
    }
}
