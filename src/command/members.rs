//! What sets and sorted sets share: writing members into replies, and drawing random ones.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::ptr;

use fastrand::Rng;

use super::{Args, Error, Result};
use crate::collections::algebra::Input;
use crate::collections::{Direction, Entry, Member, Run, Score, SortedSet, Spelling};
use crate::resp::{Reply, Sheet};

/// Repeats are the one way for a short request on a small key to demand a huge reply.
const MAX_SAMPLE_MIB: usize = 32;
/// About what a reply spends on an item besides its bytes, its score included.
const ITEM_OVERHEAD: usize = 24;
/// Set algebra reads a set again each time that it is named, which costs a request a few bytes.
const MAX_REPEATED_MEMBERS: usize = 10_000_000;

#[inline(always)]
pub fn write_member(reply: &mut Reply, member: Member) {
    match member {
        Member::Integer(integer) => reply.bulk_integer(integer),
        Member::Text { head, tail } => reply.bulk_joined(head, tail),
        Member::Id(spelling, bytes) => write_id(reply, spelling, bytes),
    }
}

#[inline(never)]
fn write_id(reply: &mut Reply, spelling: Spelling, bytes: &[u8]) {
    reply.bulk_with(|room| spelling.write(bytes, room).len());
}

/// Of an exact score this is the first field, since stock clients parse a number.
#[inline(always)]
pub fn write_score(reply: &mut Reply, score: Score) {
    match score.long_field() {
        None => reply.double(score.double),
        Some(first) => reply.whole_double(first),
    }
}

/// A list of members, or of pairs of member and score.
#[inline]
pub fn write_entries<'a>(
    reply: &mut Reply,
    entries: impl ExactSizeIterator<Item = Entry<'a>>,
    with_scores: bool,
) {
    write_list_header(reply, entries.len(), with_scores);
    entries.for_each(|entry| write_entry(reply, entry, with_scores));
}

#[inline]
fn write_list_header(reply: &mut Reply, len: usize, with_scores: bool) {
    if with_scores { reply.pairs(len) } else { reply.array(len) }
}

#[inline(always)]
fn write_entry(reply: &mut Reply, entry: Entry, with_score: bool) {
    if with_score {
        reply.pair();
    }
    write_member(reply, entry.member);
    if with_score {
        write_score(reply, entry.score);
    }
}

/// Like [`write_entries`] for a range of ascending ranks, which may be of any size.
#[inline]
pub fn write_range(
    reply: &mut Reply,
    set: &SortedSet,
    ranks: Range<usize>,
    direction: Direction,
    with_scores: bool,
) {
    write_list_header(reply, ranks.len(), with_scores);
    stream_range(reply, set, ranks, direction, with_scores);
}

/// The items of [`write_range`], without a header.
#[inline]
pub fn stream_range(
    reply: &mut Reply,
    set: &SortedSet,
    mut ranks: Range<usize>,
    direction: Direction,
    with_scores: bool,
) {
    reply.stream(set, SortedSet::heap_bytes, move |set, reply, until| {
        let mut entries = set.range(ranks.clone(), direction);
        while reply.len() < until
            && let Some(run) = entries.next_run()
        {
            let rank = match direction {
                Direction::Ascending => ranks.nth(run.len() - 1),
                Direction::Descending => ranks.nth_back(run.len() - 1),
            };
            // Only a member that has a block to itself can be long.
            match run.only_entry() {
                Some(Entry { member: Member::Text { head, tail }, score })
                    if !reply.has_room_for(tail.len()) =>
                {
                    let rank = rank.expect("each entry has a rank");
                    write_long_entry(reply, head, set, rank, with_scores.then_some(score));
                }
                _ => write_run(reply, run, with_scores),
            }
        }
        ranks.is_empty()
    });
}

/// Like [`write_entry`] for each, but without making room for each.
#[inline(always)]
fn write_run(reply: &mut Reply, run: Run, with_scores: bool) {
    let per_entry = Sheet::PER_STRING + if with_scores { Sheet::PER_DOUBLE } else { 0 };
    let bytes = run.member_bytes_bound() + run.len() * per_entry;
    reply.with_sheet(
        bytes,
        #[inline(always)]
        |sheet| {
            run.for_each(
                #[inline(always)]
                |entry| put_entry(sheet, entry, with_scores),
            );
        },
    );
}

#[inline(always)]
fn put_entry(sheet: &mut Sheet, Entry { score, member }: Entry, with_score: bool) {
    if with_score {
        sheet.pair();
    }
    match member {
        Member::Integer(integer) => sheet.bulk_integer(integer),
        Member::Text { head, tail } => sheet.bulk_joined(head, tail),
        Member::Id(spelling, bytes) => sheet.bulk_with(|room| spelling.write(bytes, room).len()),
    }
    match score.long_field() {
        _ if !with_score => {}
        None => sheet.double(score.double),
        Some(first) => sheet.whole_double(first),
    }
}

#[cold]
fn write_long_entry(
    reply: &mut Reply,
    head: &[u8],
    set: &SortedSet,
    rank: usize,
    score: Option<Score>,
) {
    score.inspect(|_| reply.pair());
    reply.stream_bulk(head, set, SortedSet::heap_bytes, move |set| match set.at(rank).member {
        Member::Text { tail, .. } => tail,
        Member::Integer(_) | Member::Id(..) => unreachable!("those are short"),
    });
    score.inspect(|&score| write_score(reply, score));
}

/// Refuses set algebra that names large sets over and over.
pub fn limit_repeats(inputs: &[Input]) -> Result {
    let (sets, mut seen) = (inputs.iter().map(|input| input.set), HashSet::new());
    let is_too_much = |members: usize| members > MAX_REPEATED_MEMBERS;
    let repeated = sets.clone().filter(|&set| !seen.insert(ptr::from_ref(set)));
    if is_too_much(sets.map(SortedSet::len).sum())
        && is_too_much(repeated.map(SortedSet::len).sum())
    {
        return Err(Error::TooManyRepeats(MAX_REPEATED_MEMBERS));
    }
    Ok(())
}

/// How many random items to draw.
#[derive(Clone, Copy)]
pub enum Sample {
    Distinct(usize),
    WithRepeats(usize),
}

impl Sample {
    /// Parses `[count [pairs_keyword]]`, and says whether the keyword was there.
    pub fn parse(mut args: Args, pairs_keyword: Option<&str>) -> Result<Option<(Self, bool)>> {
        if args.is_empty() {
            return Ok(None);
        }
        if pairs_keyword.is_none() && args.rest.len() > 1 {
            return Err(Error::Syntax);
        }
        let count = args.integer_between(-i64::MAX, i64::MAX)?;
        let pairs = pairs_keyword.is_some_and(|keyword| args.keyword(keyword));
        args.finish()?;
        if pairs && count.abs() > i64::MAX / 2 {
            return Err(Error::OutOfRange);
        }
        let size = count.unsigned_abs() as usize;
        Ok(Some((if count < 0 { Self::WithRepeats(size) } else { Self::Distinct(size) }, pairs)))
    }

    /// Replies with a list of members of `set`.
    pub fn write(
        self,
        reply: &mut Reply,
        set: &SortedSet,
        with_scores: bool,
        mut rng: Rng,
    ) -> Result {
        match self {
            Self::Distinct(count) if count < set.len() => {
                let ranks = distinct_ranks(count, set.len(), &mut rng);
                write_entries(reply, ranks.map(|rank| set.at(rank)), with_scores);
            }
            Self::WithRepeats(count) if !set.is_empty() => {
                let draw = |rng: &mut Rng| set.at(rng.usize(..set.len()));
                let entries = draw_with_repeats(count, rng, draw, |entry| entry.member.len())?;
                write_entries(reply, entries, with_scores);
            }
            _ => write_range(reply, set, 0..set.len(), Direction::Ascending, with_scores),
        }
        Ok(())
    }
}

/// Draws `count` items, unless their sizes add up to too large a reply. To find that out it makes
/// the same draws twice, since a list of them would be larger than the reply.
pub fn draw_with_repeats<T>(
    count: usize,
    mut rng: Rng,
    draw: impl Fn(&mut Rng) -> T,
    size: impl Fn(&T) -> usize,
) -> Result<impl ExactSizeIterator<Item = T>> {
    let too_large = || Error::SampleTooLarge(MAX_SAMPLE_MIB);
    let mut room = (MAX_SAMPLE_MIB << 20)
        .checked_sub(count.saturating_mul(ITEM_OVERHEAD))
        .ok_or_else(too_large)?;
    let mut rehearsal = rng.clone();
    for _ in 0..count {
        room = room.checked_sub(size(&draw(&mut rehearsal))).ok_or_else(too_large)?;
    }
    Ok((0..count).map(move |_| draw(&mut rng)))
}

/// The first `count` steps of a shuffle of `0..len`, remembering only what it displaced.
pub fn distinct_ranks(
    count: usize,
    len: usize,
    rng: &mut Rng,
) -> impl ExactSizeIterator<Item = usize> {
    let mut displaced = HashMap::new();
    (0..count).map(move |step| {
        let pick = rng.usize(step..len);
        let standing = displaced.get(&step).copied().unwrap_or(step);
        displaced.insert(pick, standing).unwrap_or(pick)
    })
}
