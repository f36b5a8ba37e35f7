//! AMONG: a set narrowed to the members of some groups.

use super::query::{Page, Query};
use crate::collections::{Direction, Probe, Score, SortedSet};
use crate::command::Arg;

type Scored<'a> = (Probe<'a>, Score<'a>);

pub fn narrow(
    set: &SortedSet,
    groups: &[SortedSet],
    query: &Query,
    best_first: Direction,
) -> SortedSet {
    let ascending = shared_members(set, groups, &query.included);
    let len = ascending.len();
    // Those that are too far down to be shown are not worth building into the set.
    let above = match query.page {
        _ if query.viewer.is_some() || !query.except.is_empty() => len,
        Page::From(offset) => offset,
        Page::Around(name) => {
            let member = Probe::new(name).member();
            let rank = ascending.iter().position(|(probe, _)| probe.member() == member);
            rank.map_or(0, |rank| best_first.rank(rank, len))
        }
        Page::Members(_) | Page::After(_) => len,
    };
    let kept = best_first.ascending_ranks(0..len.min(above.saturating_add(query.count)), len);
    SortedSet::from_ordered(ascending[kept].iter().copied())
}

/// In the order that they have in `set`. It walks the smallest.
fn shared_members<'a>(
    set: &'a SortedSet,
    groups: &'a [SortedSet],
    included: &[Arg<'a>],
) -> Vec<Scored<'a>> {
    let walked = groups.iter().chain([set]).min_by_key(|it| it.len()).unwrap_or(set);
    let mut candidates = walked.runs(0..walked.len()).into_vec();
    for group in groups.iter().filter(|&group| !std::ptr::eq(group, walked)) {
        let mut shared = Vec::new();
        group.each_score(&candidates, |it| &it.0, |&it, score| shared.extend(score.map(|_| it)));
        candidates = shared;
    }
    let is_outside = |member: &Probe| groups.iter().any(|group| group.score(member).is_none());
    let included = included.iter().map(|name| Probe::new(name)).filter(is_outside);
    candidates.extend(included.map(|probe| (probe, 0.0)));
    let mut found = Vec::with_capacity(candidates.len());
    set.each_score(
        &candidates,
        |it| &it.0,
        |it, score| found.extend(score.map(|score| (score, it))),
    );
    found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    for tied in found.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
        tied.sort_by_cached_key(|(_, (probe, _))| set.rank(probe).map(|(rank, _)| rank));
    }
    found.into_iter().map(|(score, &(probe, _))| (probe, score)).collect()
}
