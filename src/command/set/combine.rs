//! Unions, intersections and differences of plain sets.

use super::write_members;
use crate::collections::Set;
use crate::collections::algebra::{self, Aggregate, Input, Operation};
use crate::command::members::limit_repeats;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::Collection;

enum Output<'a> {
    List,
    Store(Arg<'a>),
    CountUpTo(usize),
}

pub struct Combine<'a> {
    operation: Operation,
    keys: &'a [Arg<'a>],
    output: Output<'a>,
}

impl<'a> Combine<'a> {
    pub fn parse(args: Args<'a>, operation: Operation) -> Result<Self> {
        Ok(Self { operation, keys: args.rest, output: Output::List })
    }

    pub fn parse_store(mut args: Args<'a>, operation: Operation) -> Result<Self> {
        Ok(Self { operation, output: Output::Store(args.required()?), keys: args.rest })
    }

    pub fn parse_count(mut args: Args<'a>) -> Result<Self> {
        let key_count = args.at_least(1, Error::NotPositive("numkeys"))?;
        let keys = args.take(key_count).map_err(|_| Error::TooFewKeys)?;
        let mut limit = 0;
        while args.option("LIMIT", 1) {
            limit = args.at_least(0, Error::NegativeLimit)?;
        }
        args.finish()?;
        let output = Output::CountUpTo(if limit == 0 { usize::MAX } else { limit });
        Ok(Self { operation: Operation::Intersection, keys, output })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let mut inputs = Vec::with_capacity(self.keys.len());
        let values = keyspace.values(self.keys);
        for value in &values {
            inputs.push(Input {
                set: value.as_deref().map_or(Ok(Set::empty()), Set::of)?.members(),
                weight: 1.0,
            });
        }
        limit_repeats(&inputs)?;
        let combine = |inputs| algebra::combine(self.operation, inputs, Aggregate::Sum);
        match self.output {
            Output::CountUpTo(limit) => reply.count(algebra::count_common(inputs, limit)),
            Output::List => {
                let result = combine(inputs);
                reply.set(result.len());
                write_members(reply, result.iter().map(|(probe, _)| probe.member()));
            }
            Output::Store(destination) => {
                let result = combine(inputs);
                reply.count(result.len());
                let set = Set::from_distinct(result.into_iter().map(|(probe, _)| probe));
                drop(values);
                keyspace.store(destination, set.into(), None);
            }
        }
        Ok(())
    }
}
