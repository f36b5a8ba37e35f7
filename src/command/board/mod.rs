//! What zsetd adds to sorted sets, for leaderboards and follow graphs.

mod deadlines;
mod define;
mod standings;
mod suggest;

use deadlines::{Deadlines, Expire, Persist};
use define::{Define, Forget, Info, List};
use standings::Standings;
use suggest::Suggest;

use super::expiry::Clock;
use super::{Arg, Args, Error, Keys, Result, Visit, container, family};

family! {
    Board super::SORTED_SETS;
    Define(Define) {
        "zboard" -2 [] Keys::NONE => container, "", "Manages the definitions of boards.";
        "zboard|define" -4 [WRITE DENYOOM OWN] Keys::NONE => Define::parse,
            "pattern <HIGH|LOW> [EXACT] [THEN <HIGH|LOW> [THEN <HIGH|LOW> ...]] [CAP n]",
            "Makes boards of the sorted sets that match a glob: whoever got there first wins a tie.";
    }
    Forget(Forget<'a>) {
        "zboard|drop" 3 [WRITE OWN] Keys::NONE => Forget::parse,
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
    Standings(Standings<'a>) {
        "zstandings" -2 [READONLY] Keys::ONE.to(Visit::Rank(3)).and(&standings::AMONG) => Standings::parse,
            "key [TIES <ORDINAL|SHARED|DENSE>] [AMONG key] [INCLUDE member] [HIGH|LOW] [FROM offset|AROUND member|MEMBERS n member [member ...]] [COUNT n]",
            "Lists places, members and scores, best first.";
    }
    Suggest(Suggest<'a>) {
        "zsuggest" -3 [READONLY] Keys::UNNAMED => Suggest::parse,
            "prefix member [COUNT n] [FANOUT n]", "Lists those whom a member's followings follow.";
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
