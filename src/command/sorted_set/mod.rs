//! The sorted-set commands.

mod add;
mod amount;
mod combine;
mod exactness;
mod lookup;
mod pop;
mod range;
mod span;
mod sum;

pub use add::adding;
use add::{Add, Remove};
pub use amount::Amount;
use combine::Combine;
use lookup::{Card, RandomMember, Rank, Scan, Scores};
use pop::Pop;
use range::{Count, Range, RemoveRange};
pub use span::{By, Span};
use sum::Sum;

use super::{Group, Keys, Visit, family};
use crate::collections::Direction::{Ascending, Descending};
use crate::collections::algebra::Operation::{Difference, Intersection, Union};

pub const GROUP: Group = Group::new("sorted-set", "Sorted sets").category("@sortedset").on("zset");

family! {
    SortedSet GROUP;
    Add(Add<'a>) {
        "zadd" -4 [WRITE DENYOOM FAST] Keys::ONE.to(Visit::Set) => Add::parse,
            "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]",
            "Adds members, or changes their scores.";
        "zincrby" 4 [WRITE DENYOOM FAST] Keys::ONE.to(Visit::Increase).each(Exchanges) => Add::parse_increment,
            "key increment member", "Adds to a member's score.";
    }
    Remove(Remove<'a>) {
        "zrem" -3 [WRITE FAST] Keys::ONE.to(Visit::Remove).each(Deletes) => Remove::parse,
            "key member [member ...]", "Removes members.";
    }
    Card(Card<'a>) {
        "zcard" 2 [READONLY FAST GLANCES] Keys::ONE.each(Measures) => Card::parse, "key", "Counts the members.";
    }
    Scores(Scores<'a>) {
        "zscore" 3 [READONLY FAST GLANCES] Keys::ONE.to(Visit::Score) => |args| Scores::parse(args, false),
            "key member", "Gives a member's score.";
        "zmscore" -3 [READONLY FAST GLANCES] Keys::ONE.to(Visit::Score) => |args| Scores::parse(args, true),
            "key member [member ...]", "Gives the scores of several members.";
    }
    Rank(Rank<'a>) {
        "zrank" -3 [READONLY FAST] Keys::ONE.to(Visit::Rank(2)) => |args| Rank::parse(args, Ascending),
            "key member [WITHSCORE]", "Gives a member's rank from the lowest score.";
        "zrevrank" -3 [READONLY FAST] Keys::ONE.to(Visit::Rank(2)) => |args| Rank::parse(args, Descending),
            "key member [WITHSCORE]", "Gives a member's rank from the highest score.";
    }
    Count(Count<'a>) {
        "zcount" 4 [READONLY FAST] Keys::ONE.to(Visit::Between) => |args| Count::parse(args, By::Score),
            "key min max", "Counts the members between two scores.";
        "zlexcount" 4 [READONLY FAST] Keys::ONE => |args| Count::parse(args, By::Lex),
            "key min max", "Counts the members between two names.";
    }
    Range(Range<'a>) {
        "zrange" -4 [READONLY] Keys::ONE => |args| Range::parse(args, None),
            "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
            "Lists the members between two ranks, scores or names.";
        "zrevrange" -4 [READONLY] Keys::ONE => |args| Range::parse(args, Some((By::Rank, Descending))),
            "key start stop [WITHSCORES]", "Lists the members between two ranks, highest first.";
        "zrangebyscore" -4 [READONLY] Keys::ONE.to(Visit::Between) => |args| Range::parse(args, Some((By::Score, Ascending))),
            "key min max [WITHSCORES] [LIMIT offset count]", "Lists the members between two scores.";
        "zrevrangebyscore" -4 [READONLY] Keys::ONE.to(Visit::Between) => |args| Range::parse(args, Some((By::Score, Descending))),
            "key max min [WITHSCORES] [LIMIT offset count]",
            "Lists the members between two scores, highest first.";
        "zrangebylex" -4 [READONLY] Keys::ONE => |args| Range::parse(args, Some((By::Lex, Ascending))),
            "key min max [LIMIT offset count]", "Lists the members between two names.";
        "zrevrangebylex" -4 [READONLY] Keys::ONE => |args| Range::parse(args, Some((By::Lex, Descending))),
            "key max min [LIMIT offset count]", "Lists the members between two names, last first.";
        "zrangestore" -5 [WRITE DENYOOM] Keys::TWO.storing() => Range::parse_store,
            "destination key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count]",
            "Copies a range to another key.";
    }
    Sum(Sum<'a>) {
        "zsum" -4 [READONLY] Keys::ONE => Sum::parse,
            "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count]", "Adds up the scores in a range.";
    }
    RemoveRange(RemoveRange<'a>) {
        "zremrangebyrank" 4 [WRITE] Keys::ONE.each(Deletes) => |args| RemoveRange::parse(args, By::Rank),
            "key start stop", "Removes the members between two ranks.";
        "zremrangebyscore" 4 [WRITE] Keys::ONE.to(Visit::Between).each(Deletes) => |args| RemoveRange::parse(args, By::Score),
            "key min max", "Removes the members between two scores.";
        "zremrangebylex" 4 [WRITE] Keys::ONE.each(Deletes) => |args| RemoveRange::parse(args, By::Lex),
            "key min max", "Removes the members between two names.";
    }
    Pop(Pop<'a>) {
        "zpopmin" -2 [WRITE FAST] Keys::ONE.each(Takes) => |args| Pop::parse(args, Ascending),
            "key [count]", "Takes the members with the lowest scores.";
        "zpopmax" -2 [WRITE FAST] Keys::ONE.each(Takes) => |args| Pop::parse(args, Descending),
            "key [count]", "Takes the members with the highest scores.";
        "zmpop" -4 [WRITE] Keys::NONE.counted(1).each(Takes) => Pop::parse_multi,
            "numkeys key [key ...] <MIN|MAX> [COUNT count]",
            "Takes members from the first key that has any.";
        "bzpopmin" -3 [WRITE BLOCKING FAST] Keys::range(1, -2, 1).each(Takes) => |args| Pop::parse_blocking(args, Ascending),
            "key [key ...] timeout", "Takes the member with the lowest score, or waits for one.";
        "bzpopmax" -3 [WRITE BLOCKING FAST] Keys::range(1, -2, 1).each(Takes) => |args| Pop::parse_blocking(args, Descending),
            "key [key ...] timeout", "Takes the member with the highest score, or waits for one.";
        "bzmpop" -5 [WRITE BLOCKING] Keys::NONE.counted(2).each(Takes) => Pop::parse_blocking_multi,
            "timeout numkeys key [key ...] <MIN|MAX> [COUNT count]",
            "Takes members from the first key that has any, or waits for some.";
    }
    RandomMember(RandomMember<'a>) {
        "zrandmember" -2 [READONLY] Keys::ONE => RandomMember::parse,
            "key [count [WITHSCORES]]", "Draws members at random.";
    }
    Scan(Scan<'a>) {
        "zscan" -3 [READONLY] Keys::ONE => Scan::parse,
            "key cursor [MATCH pattern] [COUNT count]", "Walks the members a few at a time.";
    }
    Combine(Combine<'a>) {
        "zunion" -3 [READONLY] Keys::NONE.counted(1) => |args| Combine::parse(args, Union),
            "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM|MIN|MAX|COUNT>] [REV] [LIMIT offset count] [WITHSCORES]",
            "Lists the members that are in any key.";
        "zinter" -3 [READONLY] Keys::NONE.counted(1) => |args| Combine::parse(args, Intersection),
            "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM|MIN|MAX|COUNT>] [REV] [LIMIT offset count] [WITHSCORES]",
            "Lists the members that are in every key.";
        "zdiff" -3 [READONLY] Keys::NONE.counted(1) => |args| Combine::parse(args, Difference),
            "numkeys key [key ...] [REV] [LIMIT offset count] [WITHSCORES]", "Lists the members that only the first key has.";
        "zunionstore" -4 [WRITE DENYOOM] Keys::ONE.counted(2).storing() => |args| Combine::parse_store(args, Union),
            "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM|MIN|MAX|COUNT>] [REV] [LIMIT offset count]",
            "Stores the members that are in any key.";
        "zinterstore" -4 [WRITE DENYOOM] Keys::ONE.counted(2).storing() => |args| Combine::parse_store(args, Intersection),
            "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM|MIN|MAX|COUNT>] [REV] [LIMIT offset count]",
            "Stores the members that are in every key.";
        "zdiffstore" -4 [WRITE DENYOOM] Keys::ONE.counted(2).storing() => |args| Combine::parse_store(args, Difference),
            "destination numkeys key [key ...] [REV] [LIMIT offset count]",
            "Stores the members that only the first key has.";
        "zintercard" -3 [READONLY] Keys::NONE.counted(1) => Combine::parse_count,
            "numkeys key [key ...] [LIMIT limit]", "Counts the members that are in every key.";
    }
}
