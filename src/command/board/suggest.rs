//! ZSUGGEST: the followings of a member's followings.

use std::ops::Range;

use itertools::Itertools;

use crate::collections::algebra::Scored;
use crate::collections::{Direction, Member, Probe, SortedSet, Totals};
use crate::command::members::write_member;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::{Collection, Value};

/// A call reads at most the square of this many entries, which takes a few milliseconds.
const DEFAULT_FANOUT: usize = 500;

pub struct Suggest<'a> {
    prefix: Arg<'a>,
    member: Arg<'a>,
    count: usize,
    fanout: usize,
}

impl<'a> Suggest<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let (prefix, member) = (args.required()?, args.required()?);
        let mut suggest = Self { prefix, member, count: 10, fanout: DEFAULT_FANOUT };
        while !args.is_empty() {
            if args.option("COUNT", 1) {
                suggest.count = args.natural()?;
            } else if args.option("FANOUT", 1) {
                suggest.fanout = args.at_least(1, Error::NotPositive("FANOUT"))?;
            } else {
                return Err(Error::Syntax);
            }
        }
        Ok(suggest)
    }

    fn key_of(&self, member: Member) -> Vec<u8> {
        member.with_bytes(|name| [self.prefix, name].concat())
    }

    /// The ranks of those with the highest scores, or of those last added to a plain set.
    fn newest(&self, set: &SortedSet) -> Range<usize> {
        set.len().saturating_sub(self.fanout)..set.len()
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        fn members(value: Option<&Value>) -> Result<&SortedSet> {
            Ok(value.map_or(Ok(SortedSet::empty()), Value::as_scored)?)
        }
        let own_key = self.key_of(Member::text(self.member));
        let followed = members(keyspace.value(&own_key))?.clone();
        // One key at a time, since each repeats the prefix, which may be long.
        let keys = || {
            let newest = followed.range(self.newest(&followed), Direction::Ascending);
            newest.map(|entry| self.key_of(entry.member))
        };
        keys().for_each(|key| _ = keyspace.record(&key));
        let values: Vec<_> = keys().map(|key| keyspace.value_again(&key)).collect();
        let sets: Vec<_> = values.iter().map(|value| members(value.as_deref())).try_collect()?;

        let entries = sets.iter().map(|set| set.len().min(self.fanout)).sum::<usize>();
        let (mut votes, mut run) = (Totals::with_capacity(entries.min(1 << 18)), Vec::new());
        // Those who can't be suggested get a vote that outweighs all others.
        let voters = sets.into_iter().map(|set| (set, 1.0));
        for (set, vote) in voters.chain([(&followed, f64::NEG_INFINITY)]) {
            let mut runs = set.runs(self.newest(set));
            while runs.read(None, &mut run) {
                run.iter_mut().for_each(|(_, score)| *score = vote);
                votes.add(&run, |count, vote| count + vote);
                run.clear();
            }
        }
        votes.add(&[(Probe::new(self.member), f64::NEG_INFINITY)], |_, vote| vote);
        let candidates = votes.into_vec();
        let (count, has_older) = (self.count.min(candidates.len()), followed.len() > self.fanout);
        let is_new = |(probe, votes): &Scored| {
            *votes > 0.0 && !(has_older && followed.score(probe).is_some())
        };
        let best = candidates.into_iter().filter(is_new).k_smallest_relaxed_by(count, |a, b| {
            b.1.total_cmp(&a.1).then_with(|| a.0.member().cmp(&b.0.member()))
        });
        reply.array(best.len());
        for (probe, votes) in best {
            reply.array(2);
            write_member(reply, probe.member());
            reply.count(votes as usize);
        }
        Ok(())
    }
}
