//! Reading one set.

use super::{MAX_ORDERED_INTEGERS, write_members};
use crate::collections::{Direction, Probe, Set};
use crate::command::members::{Sample, stream_range, write_member};
use crate::command::scan::{ScanRequest, write_scan_header};
use crate::command::{Arg, Args, Context, Result};

pub struct Card<'a> {
    key: Arg<'a>,
}

impl<'a> Card<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()? })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.reply.count(context.keyspace.read::<Set>(self.key)?.members().len());
        Ok(())
    }
}

pub struct Contains<'a> {
    key: Arg<'a>,
    members: &'a [Arg<'a>],
    as_list: bool,
}

impl<'a> Contains<'a> {
    pub fn parse(mut args: Args<'a>, as_list: bool) -> Result<Self> {
        Ok(Self { key: args.required()?, members: args.rest, as_list })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let set = keyspace.read::<Set>(self.key)?;
        if self.as_list {
            reply.array(self.members.len());
        }
        for member in self.members {
            reply.count(set.contains(&Probe::new(member)).into());
        }
        Ok(())
    }
}

pub struct Members<'a> {
    key: Arg<'a>,
}

impl<'a> Members<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()? })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let members = keyspace.read::<Set>(self.key)?.members();
        reply.set(members.len());
        if members.len() <= MAX_ORDERED_INTEGERS
            && members.iter().all(|entry| entry.member.as_integer().is_some())
        {
            write_members(reply, members.iter().map(|entry| entry.member));
        } else {
            stream_range(reply, members, 0..members.len(), Direction::Ascending, false);
        }
        Ok(())
    }
}

pub struct RandomMember<'a> {
    key: Arg<'a>,
    sample: Option<Sample>,
}

impl<'a> RandomMember<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self {
            key: args.required()?,
            sample: Sample::parse(args, None)?.map(|(sample, _)| sample),
        })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let mut rng = keyspace.rng.fork();
        let members = keyspace.read::<Set>(self.key)?.members();
        match self.sample {
            Some(sample) => sample.write(reply, members, false, rng)?,
            None => reply.optional(members.random(&mut rng), write_member),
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
        let (cursor, entries) = self.request.step(keyspace.read::<Set>(self.key)?.members())?;
        write_scan_header(reply, cursor, entries.len());
        write_members(reply, entries.iter().map(|entry| entry.member));
        Ok(())
    }
}
