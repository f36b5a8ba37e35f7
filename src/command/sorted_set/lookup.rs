//! Reads that need no range.

use crate::collections::{Direction, Probe, SortedSet};
use crate::command::members::{Sample, write_member, write_score};
use crate::command::scan::{ScanRequest, write_scan_header};
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::Glance;

pub struct Card<'a> {
    key: Arg<'a>,
}

impl<'a> Card<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()? })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.reply.count(Glance::at(context.keyspace, self.key)?.count());
        Ok(())
    }
}

pub struct Scores<'a> {
    key: Arg<'a>,
    members: &'a [Arg<'a>],
    as_list: bool,
}

impl<'a> Scores<'a> {
    pub fn parse(mut args: Args<'a>, as_list: bool) -> Result<Self> {
        Ok(Self { key: args.required()?, members: args.rest, as_list })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        let set = Glance::at(context.keyspace, self.key)?;
        if self.as_list {
            let probes: Vec<Probe> = self.members.iter().map(|member| Probe::new(member)).collect();
            context.reply.array(probes.len());
            set.each_score(&probes, |score| context.reply.optional(score, write_score));
        } else {
            context.reply.optional(set.score(&Probe::new(self.members[0])), write_score);
        }
        Ok(())
    }
}

pub struct Rank<'a> {
    key: Arg<'a>,
    member: Arg<'a>,
    direction: Direction,
    with_score: bool,
}

impl<'a> Rank<'a> {
    pub fn parse(mut args: Args<'a>, direction: Direction) -> Result<Self> {
        let (key, member) = (args.required()?, args.required()?);
        if args.rest.len() > 1 {
            return Err(Error::Arity(args.command));
        }
        let with_score = args.keyword("WITHSCORE");
        args.finish()?;
        Ok(Self { key, member, direction, with_score })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let set = keyspace.read::<SortedSet>(self.key)?;
        let found = set.rank(&Probe::new(self.member));
        match (
            found.map(|(rank, score)| (self.direction.rank(rank, set.len()), score)),
            self.with_score,
        ) {
            (Some((rank, _)), false) => reply.count(rank),
            (Some((rank, score)), true) => {
                reply.array(2);
                reply.count(rank);
                write_score(reply, score);
            }
            (None, false) => reply.null(),
            (None, true) => reply.null_array(),
        }
        Ok(())
    }
}

pub struct RandomMember<'a> {
    key: Arg<'a>,
    sample: Option<(Sample, bool)>,
}

impl<'a> RandomMember<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, sample: Sample::parse(args, Some("WITHSCORES"))? })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let mut rng = keyspace.rng.fork();
        let set = keyspace.read::<SortedSet>(self.key)?;
        match self.sample {
            Some((sample, with_scores)) => sample.write(reply, set, with_scores, rng)?,
            None => reply.optional(set.random(&mut rng), write_member),
        }
        Ok(())
    }
}

pub struct Scan<'a> {
    key: Arg<'a>,
    request: ScanRequest<'a>,
}

impl<'a> Scan<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, request: ScanRequest::parse(args)? })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let (cursor, entries) = self.request.step(keyspace.read(self.key)?)?;
        write_scan_header(reply, cursor, 2 * entries.len());
        for entry in entries {
            write_member(reply, entry.member);
            match entry.score.long_field() {
                None => reply.bulk_double(entry.score.double),
                Some(first) => reply.bulk_integer(first),
            }
        }
        Ok(())
    }
}
