//! AMONG: a set narrowed to the members of some groups.

use super::query::{Page, Query};
use crate::collections::{Direction, Errand, Probe, SortedSet, partition_point};

/// A group of up to this many is sorted whole, in about a millisecond.
const SMALL_GROUP: usize = 4_096;
/// Members that are looked up together.
const BATCH: usize = 256;

pub struct Among<'a> {
    pub set: &'a SortedSet,
    pub groups: &'a [SortedSet],
    pub query: &'a Query<'a>,
    pub best_first: Direction,
    /// The most that EXCEPT can leave out.
    pub excepted: usize,
}

/// The members that a page depends on: all before the set's row `through`, and `more` after those.
struct Extent {
    through: usize,
    more: usize,
}

impl<'a> Among<'a> {
    /// It may lack members that are too far down to be shown.
    pub fn narrow(&self) -> SortedSet {
        let smallest = self.groups.iter().chain([self.set]).min_by_key(|it| it.len());
        let (smallest, extent) = (smallest.unwrap_or(self.set), self.extent());
        if smallest.len() <= SMALL_GROUP {
            return self.sort_small(smallest, &extent);
        }
        let mut rows = self.walk(&extent, smallest.len()).unwrap_or_else(|| self.gather(smallest));
        let through = rows.partition_point(|&row| (row as usize) < extent.through);
        rows.truncate(through.saturating_add(extent.more));
        if self.best_first == Direction::Descending {
            rows.reverse();
        }
        let entries =
            rows.iter().map(|&row| self.set.at(self.best_first.rank(row as usize, self.set.len())));
        SortedSet::from_ordered(entries.map(|entry| (entry.member.into(), entry.score)))
    }

    fn row_of(&self, member: &Probe) -> Option<usize> {
        self.set.rank(member).map(|(rank, _)| self.best_first.rank(rank, self.set.len()))
    }

    fn extent(&self) -> Extent {
        let row_after = |name| self.row_of(&Probe::new(name)).map_or(0, |row| row + 1);
        let (through, more) = match self.query.page {
            _ if self.query.viewer.is_some() => (self.set.len(), 0),
            Page::After(_) => (self.set.len(), 0),
            Page::From(offset) => (0, offset.saturating_add(self.query.count)),
            Page::Around(name) => (row_after(name), self.query.count),
            Page::Members(names) => (names.iter().map(|it| row_after(it)).max().unwrap_or(0), 0),
        };
        Extent { through, more: more.saturating_add(self.excepted) }
    }

    /// Leaves those that all groups have. Their `source` is known to.
    fn keep_shared<T: Copy>(&self, candidates: &mut Vec<(Probe<'a>, T)>, source: &SortedSet) {
        for group in self.groups.iter().filter(|&group| !std::ptr::eq(group, source)) {
            let mut shared = Vec::new();
            group.each_score(candidates, |it| &it.0, |&it, score| shared.extend(score.map(|_| it)));
            *candidates = shared;
        }
    }

    /// Those that count only because INCLUDE names them.
    fn guests(&self) -> impl Iterator<Item = Probe<'a>> {
        let is_outside = |member: &Probe| self.groups.iter().any(|it| it.score(member).is_none());
        self.query.included.iter().map(|name| Probe::new(name)).filter(is_outside)
    }

    fn sort_small(&self, smallest: &'a SortedSet, extent: &Extent) -> SortedSet {
        let mut candidates = smallest.runs(0..smallest.len()).into_vec();
        self.keep_shared(&mut candidates, smallest);
        candidates.extend(self.guests().map(|probe| (probe, 0.0)));
        let mut found = Vec::with_capacity(candidates.len());
        self.set.each_score(
            &candidates,
            |it| &it.0,
            |it, score| found.extend(score.map(|score| (score, &it.0))),
        );
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for tied in found.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
            tied.sort_by_cached_key(|(_, probe)| self.set.rank(probe).map(|(rank, _)| rank));
        }
        let (len, at) = (found.len(), |row| found[self.best_first.rank(row, found.len())].1);
        let through = match extent.through {
            0 => 0,
            end => partition_point(len, |row| self.row_of(at(row)) < Some(end)),
        };
        let kept = 0..len.min(through.saturating_add(extent.more));
        let kept = found[self.best_first.ascending_ranks(kept, len)].iter();
        SortedSet::from_ordered(kept.map(|&(score, &probe)| (probe, score)))
    }

    /// The rows of the extent's members and perhaps more, unless that takes over `budget` rows.
    fn walk(&self, extent: &Extent, budget: usize) -> Option<Vec<u32>> {
        if extent.through > budget {
            return None;
        }
        let mut entries = self.set.range(0..self.set.len(), self.best_first).zip(0u32..);
        let (mut rows, mut batch, mut walked, mut later) = (Vec::new(), Vec::new(), 0, 0);
        while walked < self.set.len() && (walked < extent.through || later < extent.more) {
            if walked > budget {
                return None;
            }
            batch.clear();
            batch.extend(entries.by_ref().take(BATCH).map(|(it, row)| (it.member.into(), row)));
            walked += batch.len();
            self.keep_shared(&mut batch, self.set);
            rows.extend(batch.iter().map(|&(_, row)| row));
            later += batch.iter().filter(|&&(_, row)| row as usize >= extent.through).count();
        }
        Some(self.with_guests(rows))
    }

    /// The rows of all members.
    fn gather(&self, smallest: &'a SortedSet) -> Vec<u32> {
        let (mut runs, mut run, mut rows) =
            (smallest.runs(0..smallest.len()), Vec::new(), Vec::new());
        while runs.read(None, &mut run) {
            self.keep_shared(&mut run, smallest);
            self.set.look_ahead(run.iter().map(|(probe, _)| Errand::Rank(probe.hash())));
            rows.extend(run.drain(..).filter_map(|(it, _)| self.row_of(&it)).map(|row| row as u32));
        }
        self.with_guests(rows)
    }

    fn with_guests(&self, mut rows: Vec<u32>) -> Vec<u32> {
        rows.extend(self.guests().filter_map(|it| self.row_of(&it)).map(|row| row as u32));
        rows.sort_unstable();
        rows
    }
}
