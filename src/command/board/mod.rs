//! What zsetd adds to sorted sets, for leaderboards and follow graphs.

mod deadlines;
mod define;
mod score_text;
mod standings;
mod submit;
mod suggest;
mod tokens;
pub mod window;

use deadlines::{Deadlines, Expire, Persist};
use define::{Define, Forget, Info, List};
use standings::Standings;
pub use submit::Submit;
use submit::Withdraw;
use suggest::Suggest;

use super::expiry::Clock;
use super::{Arg, Args, Context, Error, Keys, Restatement, Result, Visit, container, family};
use crate::collections::SortedSet;
use crate::keyspace::{Keyspace, Millis, Series, Value};
use crate::slot::tag_of;

family! {
    Board super::SORTED_SETS;
    Define(Define) {
        "zboard" -2 [] Keys::NONE => container, "", "Manages the definitions of boards.";
        "zboard|define" -4 [WRITE DENYOOM OWN GOVERNS] Keys::NONE => Define::parse,
            "pattern <HIGH|LOW> [EXACT] [THEN <HIGH|LOW> [THEN <HIGH|LOW> ...]] [CAP n] [SUM|BEST|LAST] [EVERY <HOUR|DAY|WEEK|MONTH> KEEP n [EVERY <HOUR|DAY|WEEK|MONTH> KEEP n ...]] [ZONE name] [ROLLING seconds step] [KEEPTIES]",
            "Makes boards of the sorted sets that match a glob: whoever got there first wins a tie.";
    }
    Forget(Forget<'a>) {
        "zboard|drop" 3 [WRITE OWN GOVERNS] Keys::NONE => Forget::parse,
            "pattern", "Removes a definition. Its keys become plain sorted sets.";
    }
    List(List) {
        "zboard|list" 2 [READONLY] Keys::NONE => |_| Ok(List),
            "", "Lists the definitions, in the order in which they are tried.";
    }
    Info(Info<'a>) {
        "zboard|info" 3 [READONLY] Keys::range(2, 2, 1).each(Measures) => Info::parse,
            "key", "Gives the definition that governs a key, with all its options.";
    }
    Submit(Submit<'a>) {
        "zsubmit" -4 [WRITE DENYOOM FAST ROAMS SECRETS] Keys::ONE.to(Visit::Submit).each(Exchanges) => Submit::parse,
            "key member score [AT unix-milliseconds] [ONCE token]",
            "Applies a score to a board and to each of its periods.";
    }
    Withdraw(Withdraw<'a>) {
        "zwithdraw" 3 [WRITE ROAMS] Keys::ONE.each(Deletes) => Withdraw::parse,
            "key member", "Takes a member off a board and all its periods.";
    }
    Standings(Standings<'a>) {
        "zstandings" -2 [READONLY ROAMS] Keys::ONE.to(Visit::Rank(3)).and(&standings::GROUPS) => Standings::parse,
            "key [PERIOD <HOUR|DAY|WEEK|MONTH|ROLLING> [AGO n]] [TIES <ORDINAL|SHARED|DENSE>] [HIGH|LOW] [CUTOFF score] [AMONG key [AMONG key ...]] [INCLUDE member [INCLUDE member ...]] [EXCEPT key [EXCEPT key ...]] [FROM offset|AROUND member|MEMBERS n member [member ...]] [AFTER cursor] [COUNT n] [PROFILE pattern n field [field ...] [PROFILE pattern n field [field ...] ...]] [SCREEN member]",
            "Lists places, members and scores, best first.";
    }
    Suggest(Suggest<'a>) {
        "zsuggest" -3 [READONLY ROAMS] Keys::UNNAMED.and(&suggest::EXCEPT) => Suggest::parse,
            "prefix member [SUFFIX text] [EXCEPT key [EXCEPT key ...]] [COUNT n] [FANOUT n]",
            "Lists those whom a member's followings follow.";
    }
    Expire(Expire<'a>) {
        "zexpire" -6 [WRITE DENYOOM FAST OWN] Keys::ONE => |args| Expire::parse(args, Clock::SECONDS),
            "key seconds [NX|XX|GT|LT] MEMBERS n member [member ...]", "Removes members after some seconds.";
        "zpexpire" -6 [WRITE DENYOOM FAST OWN] Keys::ONE => |args| Expire::parse(args, Clock::MILLIS),
            "key milliseconds [NX|XX|GT|LT] MEMBERS n member [member ...]",
            "Removes members after some milliseconds.";
        "zexpireat" -6 [WRITE DENYOOM FAST OWN] Keys::ONE => |args| Expire::parse(args, Clock::UNIX_SECONDS),
            "key unix-seconds [NX|XX|GT|LT] MEMBERS n member [member ...]", "Removes members at a Unix time.";
        "zpexpireat" -6 [WRITE DENYOOM FAST OWN] Keys::ONE => |args| Expire::parse(args, Clock::UNIX_MILLIS),
            "key unix-milliseconds [NX|XX|GT|LT] MEMBERS n member [member ...]",
            "Removes members at a Unix time in milliseconds.";
    }
    Deadlines(Deadlines<'a>) {
        "zttl" -5 [READONLY FAST] Keys::ONE => |args| Deadlines::parse(args, Clock::SECONDS),
            "key MEMBERS n member [member ...]", "Gives the seconds that members have left.";
        "zpttl" -5 [READONLY FAST] Keys::ONE => |args| Deadlines::parse(args, Clock::MILLIS),
            "key MEMBERS n member [member ...]", "Gives the milliseconds that members have left.";
        "zexpiretime" -5 [READONLY FAST] Keys::ONE => |args| Deadlines::parse(args, Clock::UNIX_SECONDS),
            "key MEMBERS n member [member ...]", "Gives members' deadlines as Unix times.";
        "zpexpiretime" -5 [READONLY FAST] Keys::ONE => |args| Deadlines::parse(args, Clock::UNIX_MILLIS),
            "key MEMBERS n member [member ...]", "Gives members' deadlines as Unix times in milliseconds.";
    }
    Persist(Persist<'a>) {
        "zpersist" -5 [WRITE FAST OWN] Keys::ONE => Persist::parse,
            "key MEMBERS n member [member ...]", "Removes members' deadlines.";
    }
}

/// What follows the keyword MEMBERS: a count, and that many names.
fn counted_members<'a>(args: &mut Args<'a>) -> Result<&'a [Arg<'a>]> {
    let count = args.at_least(1, Error::InvalidMemberCount)?;
    args.take(count).map_err(|_| Error::WrongMemberCount)
}

/// A board with its periods. In a cluster, only a hash tag puts those in the slot of its key.
#[inline]
fn series_of<'a>(context: &'a Context, key: Arg<'a>) -> Result<Series<'a>> {
    let series = context.keyspace.boards().series(key)?;
    match context.is_cluster && series.has_periods() && tag_of(key).is_none() {
        true => Err(Error::PeriodsCrossSlots),
        false => Ok(series),
    }
}

/// The members of a set or a sorted set, in a copy that shares its memory.
fn read_group(keyspace: &mut Keyspace, key: Arg) -> Result<SortedSet> {
    Ok(keyspace.value(key).map(Value::as_scored).transpose()?.cloned().unwrap_or_default())
}

fn read_groups(keyspace: &mut Keyspace, keys: &[Arg]) -> Result<Vec<SortedSet>> {
    keys.iter().map(|key| read_group(keyspace, key)).collect()
}

/// Gives a key that was just written this deadline, unless it has a later one. So a slip in a
/// definition deletes nothing.
fn keep_until(
    keyspace: &mut Keyspace,
    key: Arg,
    deadline: Millis,
    restated: &mut Option<Restatement>,
) {
    if keyspace.settle(keyspace.selected, key).is_some_and(|it| it.deadline() < Some(deadline)) {
        keyspace.set_deadline(key, Some(deadline));
        if let Some(restated) = restated {
            restated.push(&[b"PEXPIREAT", key, itoa::Buffer::new().format(deadline).as_bytes()]);
        }
    }
}

fn once<T>(option: &mut Option<T>, value: T, name: &'static str) -> Result {
    option.replace(value).map_or(Ok(()), |_| Err(Error::RepeatedOption(name)))
}
