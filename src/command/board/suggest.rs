//! ZSUGGEST: the followings of a member's followings.

use std::ops::Range;

use itertools::Itertools;

use super::{once, read_group, read_groups};
use crate::acl::Access;
use crate::collections::{Direction, Election, Member, Probe, SortedSet};
use crate::command::members::write_member;
use crate::command::{Arg, Args, Context, Error, OptionalKeys, Result, Use};
use crate::keyspace::{Collection, Value};

/// A call reads at most the square of this many entries, which takes a few milliseconds.
const DEFAULT_FANOUT: usize = 500;
/// Tracking keeps the name of each key that was walked.
const MAX_TRACKED_LEN: usize = 1024;

pub const EXCEPT: OptionalKeys = OptionalKeys {
    keywords: &["EXCEPT"],
    from: 3,
    usage: Use::Reads,
    takes_half: false,
    find: |words| {
        Suggest::parse(Args { command: "", rest: &words[1..] }).map_or(Vec::new(), |it| it.except)
    },
};

pub struct Suggest<'a> {
    prefix: Arg<'a>,
    suffix: Option<Arg<'a>>,
    except: Vec<Arg<'a>>,
    member: Arg<'a>,
    count: usize,
    fanout: usize,
}

impl<'a> Suggest<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let (prefix, member) = (args.required()?, args.required()?);
        let mut suggest = Self {
            prefix,
            suffix: None,
            except: Vec::new(),
            member,
            count: 10,
            fanout: DEFAULT_FANOUT,
        };
        while !args.is_empty() {
            if args.option("COUNT", 1) {
                suggest.count = args.natural()?;
            } else if args.option("FANOUT", 1) {
                suggest.fanout = args.at_least(1, Error::NotPositive("FANOUT"))?;
            } else if args.option("SUFFIX", 1) {
                once(&mut suggest.suffix, args.required()?, "SUFFIX")?;
            } else if args.option("EXCEPT", 1) {
                suggest.except.push(args.required()?);
            } else {
                return Err(Error::Syntax);
            }
        }
        Ok(suggest)
    }

    fn key_of(&self, member: Member) -> Vec<u8> {
        member.with_bytes(|name| [self.prefix, name, self.suffix.unwrap_or_default()].concat())
    }

    /// The ranks of those with the highest scores, or of those last added to a plain set.
    fn newest(&self, set: &SortedSet) -> Range<usize> {
        set.len().saturating_sub(self.fanout)..set.len()
    }

    pub fn execute(self, Context { keyspace, reply, reach, .. }: &mut Context) -> Result {
        fn members(value: Option<&Value>) -> Result<&SortedSet> {
            Ok(value.map_or(Ok(SortedSet::empty()), Value::as_scored)?)
        }
        if keyspace.feed.is_reader_tracked && self.key_of(Member::text(b"")).len() > MAX_TRACKED_LEN
        {
            return Err(Error::TrackedKeysTooLong(MAX_TRACKED_LEN));
        }
        let own_key = self.key_of(Member::text(self.member));
        reach.require(&own_key, Access::READ)?;
        let followed = read_group(keyspace, &own_key)?;
        keyspace.note_read(&own_key);
        let excepted = read_groups(keyspace, &self.except.iter().copied().unique().collect_vec())?;
        // One key at a time, since each repeats the prefix, which may be long.
        let keys = || {
            let newest = followed.range(self.newest(&followed), Direction::Ascending);
            newest.map(|entry| self.key_of(entry.member))
        };
        for key in keys() {
            reach.require(&key, Access::READ)?;
            keyspace.record(&key);
            keyspace.note_read(&key);
        }
        let values: Vec<_> = keys().map(|key| keyspace.value_again(&key)).collect();
        let sets: Vec<_> = values.iter().map(|value| members(value.as_deref())).try_collect()?;

        let voters = sets.into_iter().map(|set| (set, self.newest(set))).collect_vec();
        let barred = excepted.iter().chain([&followed]).collect_vec();
        let election = Election { voters: &voters, barred: &barred, host: Probe::new(self.member) };
        let best = election.winners(self.count);
        reply.array(best.len());
        for (probe, votes) in best {
            reply.array(2);
            write_member(reply, probe.member());
            reply.count(votes as usize);
        }
        Ok(())
    }
}
