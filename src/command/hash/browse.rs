//! Reading fields without naming them: all, some at random, or a few at a time.

use std::collections::HashSet;
use std::iter;

use fastrand::Rng;

use crate::collections::{FieldMap, Pair};
use crate::command::members::{Sample, distinct_ranks, draw_with_repeats};
use crate::command::scan::{ScanRequest, Scanning, write_scan_header};
use crate::command::strings::write_string;
use crate::command::{Arg, Args, Context, Result};
use crate::resp::Reply;

/// How many pairs are listed between two looks at the length of the reply.
const LIST_STEP: usize = 32;

/// Which sides of each pair a reply has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    Fields,
    Values,
    Both,
}

impl Parts {
    fn of<T>(self, (field, value): (T, T)) -> impl Iterator<Item = T> {
        let field = (self != Self::Values).then_some(field);
        field.into_iter().chain((self != Self::Fields).then_some(value))
    }

    fn len(self, pair: Pair) -> usize {
        self.of(pair).map(<[u8]>::len).sum()
    }

    fn write(self, reply: &mut Reply, hash: &FieldMap, pair: Pair) {
        if reply.has_room_for(self.len(pair)) {
            self.of(pair).for_each(|part| reply.bulk(part));
        } else {
            let shared = hash.fields().share(pair.0).expect("the pair is from this hash");
            self.of(shared).for_each(|part| write_string(reply, &part));
        }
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
        let (parts, mut cursor) = (self.parts, 0);
        reply.stream(hash, FieldMap::heap_bytes, move |hash, reply, until| {
            loop {
                cursor = hash.scan(cursor, LIST_STEP, |pair| parts.write(reply, hash, pair));
                if cursor == 0 || reply.len() >= until {
                    return cursor == 0;
                }
            }
        });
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
            Some((sample, with_values)) => {
                let parts = if with_values { Parts::Both } else { Parts::Fields };
                let drawn = draw(hash, sample, parts, rng)?;
                if with_values {
                    reply.pairs(drawn.len())
                } else {
                    reply.array(drawn.len())
                }
                for pair in drawn {
                    if with_values {
                        reply.pair();
                    }
                    parts.write(reply, hash, pair);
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
    mut rng: Rng,
) -> Result<Box<dyn ExactSizeIterator<Item = Pair<'a>> + 'a>> {
    let distinct: Vec<_> = match sample {
        _ if hash.is_empty() => Vec::new(),
        Sample::Distinct(count) if count >= hash.len() => hash.iter().collect(),
        // With so many wanted, drawing would mostly hit the ones already drawn.
        Sample::Distinct(count) if count > hash.len() / 3 => {
            let all: Vec<_> = hash.iter().collect();
            distinct_ranks(count, all.len(), &mut rng).map(|rank| all[rank]).collect()
        }
        Sample::Distinct(count) => {
            let (sampler, mut seen) = (hash.sampler(), HashSet::new());
            let drawn = iter::repeat_with(|| sampler(&mut rng));
            drawn.filter(|&(field, _)| seen.insert(field)).take(count).collect()
        }
        Sample::WithRepeats(count) => {
            let size = move |&pair: &Pair| parts.len(pair);
            return Ok(Box::new(draw_with_repeats(count, rng, hash.sampler(), size)?));
        }
    };
    Ok(Box::new(distinct.into_iter()))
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
        let (options, mut found) = (self.request.options(Scanning::Fields)?, Vec::new());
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
