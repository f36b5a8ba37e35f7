//! What sets and sorted sets share: writing members into replies, and drawing random ones.

use std::collections::HashMap;

use fastrand::Rng;

use super::{Args, Error, Result};
use crate::collections::{Entry, Member, SortedSet};
use crate::resp::Reply;

/// Repeats are the one way for a short request on a small key to demand a huge reply.
const MAX_SAMPLE_MIB: usize = 32;
/// About what a reply spends on an item besides its bytes, its score included.
const ITEM_OVERHEAD: usize = 24;

#[inline]
pub fn write_member(reply: &mut Reply, member: Member) {
    match member {
        Member::Integer(integer) => reply.bulk_integer(integer),
        Member::Text { head, tail } => reply.bulk_joined(head, tail),
    }
}

/// A list of members, or of pairs of member and score.
#[inline]
pub fn write_entries<'a>(
    reply: &mut Reply,
    entries: impl ExactSizeIterator<Item = Entry<'a>>,
    with_scores: bool,
) {
    if with_scores {
        reply.pairs(entries.len());
        for entry in entries {
            reply.pair();
            write_member(reply, entry.member);
            reply.double(entry.score);
        }
    } else {
        reply.array(entries.len());
        entries.for_each(|entry| write_member(reply, entry.member));
    }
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

    pub fn draw<'a>(self, set: &'a SortedSet, rng: &mut Rng) -> Result<Vec<Entry<'a>>> {
        match self {
            _ if set.is_empty() => Ok(Vec::new()),
            Self::Distinct(count) if count >= set.len() => Ok(set.iter().collect()),
            Self::Distinct(count) => {
                Ok(distinct_ranks(count, set.len(), rng).map(|rank| set.at(rank)).collect())
            }
            Self::WithRepeats(count) => draw_with_repeats(
                count,
                || set.at(rng.usize(..set.len())),
                |entry| entry.member.len(),
            ),
        }
    }
}

/// Calls `draw` `count` times, unless the items' sizes add up to too large a reply.
pub fn draw_with_repeats<T>(
    count: usize,
    mut draw: impl FnMut() -> T,
    size: impl Fn(&T) -> usize,
) -> Result<Vec<T>> {
    let too_large = || Error::SampleTooLarge(MAX_SAMPLE_MIB);
    let mut room = (MAX_SAMPLE_MIB << 20)
        .checked_sub(count.saturating_mul(ITEM_OVERHEAD))
        .ok_or_else(too_large)?;
    (0..count)
        .map(|_| {
            let item = draw();
            room = room.checked_sub(size(&item)).ok_or_else(too_large)?;
            Ok(item)
        })
        .collect()
}

/// The first `count` steps of a shuffle of `0..len`, remembering only what it displaced.
pub fn distinct_ranks(count: usize, len: usize, rng: &mut Rng) -> impl Iterator<Item = usize> {
    let mut displaced = HashMap::new();
    (0..count).map(move |step| {
        let pick = rng.usize(step..len);
        let standing = displaced.get(&step).copied().unwrap_or(step);
        displaced.insert(pick, standing).unwrap_or(pick)
    })
}
