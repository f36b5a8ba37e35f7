//! Finding the members in an area, and listing or storing them.

use itertools::Itertools;
use ordered_float::OrderedFloat;

use super::point::Point;
use super::query::{Details, Query, Syntax};
use super::{write_distance, write_position};
use crate::collections::{Direction, Entry, SortedSet, conversion};
use crate::command::members::write_member;
use crate::command::{Arg, Args, Context, Effect, Error, Result};
use crate::keyspace::Source;
use crate::resp::Reply;

/// Redis reports a wrong type before a bad argument, so the query is parsed on demand.
pub struct Search<'a> {
    key: Arg<'a>,
    query: Args<'a>,
    syntax: Syntax,
    may_store: bool,
    destination: Option<Arg<'a>>,
}

struct Found<'a> {
    entry: Entry<'a>,
    metres: f64,
}

impl<'a> Search<'a> {
    pub fn parse(mut args: Args<'a>, syntax: Syntax) -> Result<Self> {
        Ok(Self { key: args.required()?, query: args, syntax, may_store: false, destination: None })
    }

    /// GEOSEARCHSTORE names its destination first. The older commands may name one in an option.
    pub fn parse_store(mut args: Args<'a>, syntax: Syntax) -> Result<Self> {
        let destination = if syntax == Syntax::Keywords { args.optional() } else { None };
        Ok(Self { may_store: true, destination, ..Self::parse(args, syntax)? })
    }

    pub fn execute(self, Context { keyspace, reply, effect, .. }: &mut Context) -> Result {
        let is_replaying = keyspace.is_replaying();
        let set = keyspace.read(self.key)?;
        let query = Query::parse(self.query, self.syntax, self.may_store, self.destination, set)?;
        let (found, is_arbitrary) = find(set, &query);
        if is_arbitrary && is_replaying {
            return Err(Error::ArbitraryCount);
        }
        if let Some(destination) = query.destination {
            let points = found.iter().map(|found| Point::from_score(found.entry.score.double));
            if is_replaying && query.area().is_some_and(|area| area.may_be_missed_by_redis(points))
            {
                return Err(Error::EdgeOfMap);
            }
            let mut set = collect(found, &query);
            if let Some(board) = keyspace.boards().keeping_ties(destination) {
                set =
                    conversion::with_ties_of(&set, keyspace.read_again(self.key), board.best_first);
            }
            let (len, value) =
                (set.len(), keyspace.boards().fit(destination, set.into(), Source::default())?);
            reply.count(len);
            keyspace.store_result(destination, value);
            *effect = Effect::ValueOf(destination.into());
        } else {
            reply.array(found.len());
            found.into_iter().for_each(|found| write(reply, found, &query));
        }
        Ok(())
    }
}

/// Also tells whether COUNT has made a choice that another server might make differently.
fn find<'a>(set: &'a SortedSet, query: &Query) -> (Vec<Found<'a>>, bool) {
    let Some(area) = query.area() else {
        return (Vec::new(), false);
    };
    let count = query.count.unwrap_or(usize::MAX);
    let rank = |score: f64| set.count_below_score(score.into(), false);
    let within = area
        .score_ranges()
        .flat_map(|scores| set.range(rank(scores.start)..rank(scores.end), Direction::Ascending))
        .filter_map(|entry| {
            Some(Found { metres: area.distance_to(Point::from_score(entry.score.double))?, entry })
        });
    let wants_nearest = query.count.is_some() && !query.any;
    let order = query.order.or(wants_nearest.then_some(Direction::Ascending));
    let sign = if order == Some(Direction::Descending) { -1.0 } else { 1.0 };
    let distance = |found: &Found| OrderedFloat(sign * found.metres);
    // One more than COUNT shows what it has left out.
    let mut found: Vec<_> = if wants_nearest && count < set.len() {
        let best =
            within.enumerate().k_smallest_relaxed_by_key(count + 1, |(at, it)| (distance(it), *at));
        best.map(|(_, found)| found).collect()
    } else {
        within.take(if query.any { count.saturating_add(1) } else { usize::MAX }).collect()
    };
    let has_left_any = query.any && found.len() > count;
    found.truncate(found.len() - usize::from(has_left_any));
    if order.is_some() {
        found.sort_by_key(distance);
    }
    let cuts_a_tie = found.get(count).is_some_and(|next| next.metres == found[count - 1].metres);
    found.truncate(count);
    (found, has_left_any || cuts_a_tie)
}

fn collect(mut found: Vec<Found>, query: &Query) -> SortedSet {
    if query.stores_distances {
        found.iter_mut().for_each(|found| found.entry.score = (found.metres / query.unit).into());
    }
    found.sort_unstable_by_key(|found| (found.entry.score, found.entry.member));
    SortedSet::from_ordered(
        found.iter().map(|found| (found.entry.member.into(), found.entry.score)),
    )
}

fn write(reply: &mut Reply, Found { entry, metres }: Found, &Query { details, unit, .. }: &Query) {
    if !details.is_empty() {
        reply.array(1 + details.iter().count());
    }
    write_member(reply, entry.member);
    if details.contains(Details::DISTANCE) {
        write_distance(reply, metres / unit);
    }
    if details.contains(Details::SCORE) {
        reply.integer(entry.score.double as i64);
    }
    if details.contains(Details::POSITION) {
        write_position(reply, Point::from_score(entry.score.double));
    }
}
