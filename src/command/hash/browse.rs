//! Reading fields without naming them: all, some at random, or a few at a time.

use std::collections::HashSet;
use std::iter;

use fastrand::Rng;

use crate::collections::{FieldMap, Pair};
use crate::command::members::{Sample, distinct_ranks, draw_with_repeats};
use crate::command::scan::{ScanRequest, write_scan_header};
use crate::command::{Arg, Args, Context, Result};
use crate::resp::Reply;

/// Which sides of each pair a reply has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    Fields,
    Values,
    Both,
}

impl Parts {
    fn of<'a>(self, (field, value): Pair<'a>) -> impl Iterator<Item = &'a [u8]> {
        let field = (self != Self::Values).then_some(field);
        field.into_iter().chain((self != Self::Fields).then_some(value))
    }

    fn write(self, reply: &mut Reply, pair: Pair) {
        self.of(pair).for_each(|part| reply.bulk(part));
    }
}

pub struct List<'a> {
    key: Arg<'a>,
    parts: Parts,
}

impl<'a> List<'a> {
    pub fn parse(mut args: Args<'a>, parts: Parts) -> Result<Self> {
        Ok(Self { key: args.required()?, parts })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let hash = keyspace.read::<FieldMap>(self.key)?;
        match self.parts {
            Parts::Both => reply.map(hash.len()),
            Parts::Fields | Parts::Values => reply.array(hash.len()),
        }
        hash.iter().for_each(|pair| self.parts.write(reply, pair));
        Ok(())
    }
}

pub struct RandomField<'a> {
    key: Arg<'a>,
    sample: Option<(Sample, bool)>,
}

impl<'a> RandomField<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, sample: Sample::parse(args, Some("WITHVALUES"))? })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let mut rng = keyspace.rng.fork();
        let hash = keyspace.read::<FieldMap>(self.key)?;
        match self.sample {
            None => {
                reply.optional((!hash.is_empty()).then(|| hash.sampler()(&mut rng).0), Reply::bulk)
            }
            Some((sample, false)) => {
                let drawn = draw(hash, sample, Parts::Fields, &mut rng)?;
                reply.array(drawn.len());
                drawn.into_iter().for_each(|(field, _)| reply.bulk(field));
            }
            Some((sample, true)) => {
                let drawn = draw(hash, sample, Parts::Both, &mut rng)?;
                reply.pairs(drawn.len());
                for pair in drawn {
                    reply.pair();
                    Parts::Both.write(reply, pair);
                }
            }
        }
        Ok(())
    }
}

fn draw<'a>(
    hash: &'a FieldMap,
    sample: Sample,
    parts: Parts,
    rng: &mut Rng,
) -> Result<Vec<Pair<'a>>> {
    match sample {
        _ if hash.is_empty() => Ok(Vec::new()),
        Sample::Distinct(count) if count >= hash.len() => Ok(hash.iter().collect()),
        // With so many wanted, drawing would mostly hit the ones already drawn.
        Sample::Distinct(count) if count > hash.len() / 3 => {
            let all: Vec<_> = hash.iter().collect();
            Ok(distinct_ranks(count, all.len(), rng).map(|rank| all[rank]).collect())
        }
        Sample::Distinct(count) => {
            let (sampler, mut seen) = (hash.sampler(), HashSet::new());
            let drawn = iter::repeat_with(|| sampler(rng));
            Ok(drawn.filter(|&(field, _)| seen.insert(field)).take(count).collect())
        }
        Sample::WithRepeats(count) => {
            let sampler = hash.sampler();
            draw_with_repeats(count, || sampler(rng), |&pair| parts.of(pair).map(<[u8]>::len).sum())
        }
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
        let hash = keyspace.read::<FieldMap>(self.key)?;
        if hash.is_empty() {
            write_scan_header(reply, 0, 0);
            return Ok(());
        }
        let (options, mut found) = (self.request.options()?, Vec::new());
        let parts = if options.no_values { Parts::Fields } else { Parts::Both };
        let cursor = hash.scan(self.request.cursor, options.count, |pair| {
            if options.matches(pair.0) {
                found.extend(parts.of(pair));
            }
        });
        write_scan_header(reply, cursor, found.len());
        found.into_iter().for_each(|item| reply.bulk(item));
        Ok(())
    }
}
