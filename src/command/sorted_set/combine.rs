//! Unions, intersections and differences of sorted sets and plain sets.

use std::ops::Range;

use super::exactness::Exactness;
use super::span::Limit;
use crate::collections::algebra::{self, Aggregate, Input, Operation};
use crate::collections::leaders::Search;
use crate::collections::{Direction, Entry, SortedSet, conversion, exact_algebra};
use crate::command::members::{limit_repeats, write_entries, write_range};
use crate::command::{Arg, Args, Context, Effect, Error, Result};
use crate::keyspace::{Board, Boards, Collection, Source, Value};
use crate::resp::Reply;
use crate::resp::number::{is_portable, parse_double};

const AGGREGATES: [(&str, Aggregate); 4] = [
    ("SUM", Aggregate::Sum),
    ("MIN", Aggregate::Min),
    ("MAX", Aggregate::Max),
    ("COUNT", Aggregate::Count),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Output<'a> {
    List,
    Store(Arg<'a>),
    Count,
}

pub struct Combine<'a> {
    operation: Operation,
    keys: &'a [Arg<'a>],
    output: Output<'a>,
    /// Redis reports a key of the wrong type before a bad option, so the error waits here.
    options: Result<Options<'a>>,
}

#[derive(Default)]
struct Options<'a> {
    /// Each reads as a double. There may be none.
    weights: &'a [Arg<'a>],
    aggregate: Aggregate,
    with_scores: bool,
    is_reversed: bool,
    limit: Option<Limit>,
    /// Where counting may stop; 0 for nowhere.
    count_limit: usize,
    /// Some other server lacks an option, or would read it differently.
    is_ours: bool,
}

impl<'a> Options<'a> {
    fn parse(
        mut args: Args<'a>,
        operation: Operation,
        output: Output,
        key_count: usize,
    ) -> Result<Self> {
        let weighs = operation != Operation::Difference && output != Output::Count;
        let mut options = Self::default();
        while !args.is_empty() {
            if weighs && args.option("WEIGHTS", key_count) {
                options.weights = args.take(key_count)?;
                options.is_ours |= !options.weights.iter().all(|weight| is_portable(weight));
                let are_doubles =
                    options.weights.iter().all(|weight| parse_double(weight).is_some());
                are_doubles.then_some(()).ok_or(Error::InvalidWeight)?;
            } else if weighs && args.option("AGGREGATE", 1) {
                options.aggregate = args.choice(&AGGREGATES).ok_or(Error::Syntax)?;
                options.is_ours |= matches!(options.aggregate, Aggregate::Count);
            } else if output == Output::List && args.keyword("WITHSCORES") {
                options.with_scores = true;
            } else if output == Output::Count && args.option("LIMIT", 1) {
                options.count_limit = args.at_least(0, Error::NegativeLimit)?;
            } else if output != Output::Count && args.keyword("REV") {
                options.is_reversed = true;
            } else if args.option("LIMIT", 2) {
                options.limit = Some(Limit::parse(&mut args)?);
            } else {
                return Err(Error::Syntax);
            }
        }
        options.is_ours |= options.is_reversed || options.limit.is_some();
        Ok(options)
    }

    fn direction(&self) -> Direction {
        if self.is_reversed { Direction::Descending } else { Direction::Ascending }
    }

    /// The ascending ranks that are wanted of a result.
    fn ranks(&self, len: usize) -> Range<usize> {
        self.limit.unwrap_or(Limit::NONE).apply(0..len, self.direction())
    }
}

impl<'a> Combine<'a> {
    pub fn parse(args: Args<'a>, operation: Operation) -> Result<Self> {
        Self::parse_for(Output::List, args, operation)
    }

    pub fn parse_store(mut args: Args<'a>, operation: Operation) -> Result<Self> {
        Self::parse_for(Output::Store(args.required()?), args, operation)
    }

    pub fn parse_count(args: Args<'a>) -> Result<Self> {
        Self::parse_for(Output::Count, args, Operation::Intersection)
    }

    fn parse_for(output: Output<'a>, mut args: Args<'a>, operation: Operation) -> Result<Self> {
        let key_count = args.integer()?;
        if key_count < 1 {
            return Err(Error::NoInputKey(args.command));
        }
        let keys = args.take(key_count as usize)?;
        Ok(Self {
            operation,
            keys,
            output,
            options: Options::parse(args, operation, output, keys.len()),
        })
    }

    pub fn execute(self, Context { keyspace, reply, effect, .. }: &mut Context) -> Result {
        let exactness = self.exactness(keyspace.boards());
        let tie_keeper = self.tie_keeper(keyspace.boards());
        let (values, mut inputs) =
            (keyspace.values(self.keys), Vec::with_capacity(self.keys.len()));
        for value in &values {
            let set = value.as_deref().map_or(Ok(SortedSet::empty()), Value::as_scored)?;
            inputs.push(Input { set, weight: 1.0 });
        }
        let (mut options, exactness) = (self.options?, exactness?);
        // LIMIT must wait until the ties are in their order.
        let ties = tie_keeper.map(|board| (board, inputs[0].set, options.limit.take()));
        limit_repeats(&inputs)?;
        for (input, weight) in inputs.iter_mut().zip(options.weights) {
            input.weight = parse_double(weight).unwrap_or(input.weight);
        }
        let exact_inputs =
            exactness.as_ref().map(|it| it.inputs(&inputs, &values, options.weights));
        let exact_inputs = exact_inputs.transpose()?.flatten();
        let is_beyond_doubles = exact_inputs.is_some();
        let mut result = match (exactness.as_ref().zip(exact_inputs), self.output) {
            (None, output) => combine_doubles(self.operation, inputs, &options, output, reply),
            (Some((exactness, inputs)), output) => {
                let all = exact_algebra::combine(
                    self.operation,
                    &inputs,
                    options.aggregate,
                    exactness.kind,
                );
                let all = all.map_err(|unfit| Error::Unfit(unfit.into()))?;
                let ranks = options.ranks(all.len());
                if output == Output::List {
                    write_range(reply, &all, ranks, options.direction(), options.with_scores);
                    return Ok(());
                }
                Some(if ranks.len() < all.len() { all.excerpt(ranks) } else { all })
            }
        };
        if let Some((set, (board, first_input, limit))) = result.as_mut().zip(ties) {
            options.limit = limit;
            *set = conversion::with_ties_of(set, first_input, board.best_first);
            if limit.is_some() {
                *set = set.excerpt(options.ranks(set.len()));
            }
        }
        drop(values);
        if let (Some(set), Output::Store(destination)) = (result, self.output) {
            let (len, mut value) = (set.len(), set.into());
            if let Some(exactness) = &exactness {
                let from = Source { kind: exactness.kind, has_ties_by_arrival: false };
                value = keyspace.boards().fit(destination, value, from)?;
            }
            let is_period = keyspace.store_result(destination, value);
            reply.count(len);
            if options.is_ours || is_beyond_doubles || tie_keeper.is_some() || is_period {
                *effect = Effect::ValueOf(destination.into());
            }
        }
        Ok(())
    }

    /// The destination's board, if it has KEEPTIES.
    fn tie_keeper(&self, boards: &Boards) -> Option<Board> {
        let Output::Store(destination) = self.output else { return None };
        boards.keeping_ties(destination)
    }

    /// `None` unless an exact board gives or takes the scores.
    fn exactness(&self, boards: &Boards) -> Result<Option<Exactness>> {
        let destination = match self.output {
            _ if !boards.has_exact() => return Ok(None),
            Output::Count => return Ok(None),
            Output::List => None,
            Output::Store(destination) => Some(destination),
        };
        let scoring = &self.keys[..self.operation.scoring_inputs(self.keys.len())];
        Exactness::of(boards, scoring, destination)
    }
}

/// Replies, or else returns the set to store.
fn combine_doubles(
    operation: Operation,
    mut inputs: Vec<Input>,
    options: &Options,
    output: Output,
    reply: &mut Reply,
) -> Option<SortedSet> {
    if output == Output::Count {
        let most = if options.count_limit == 0 { usize::MAX } else { options.count_limit };
        reply.count(algebra::count_common(inputs, most));
        return None;
    }
    algebra::put_in_order(operation, &mut inputs);
    let (aggregate, best_first) = (options.aggregate, options.direction());
    let search = Search { operation, inputs: &inputs, aggregate, best_first };
    let leaders = options.limit.and_then(|limit| search.run(limit.end()));
    let mut result = leaders.unwrap_or_else(|| algebra::combine(operation, inputs, aggregate));
    let ranks = options.ranks(result.len());
    algebra::keep_ranks(&mut result, ranks);
    if let Output::Store(_) = output {
        return Some(SortedSet::from_ordered(algebra::in_order(&result)));
    }
    let entries = algebra::in_order(&result)
        .map(|(probe, score)| Entry { score: score.into(), member: probe.member() });
    match options.is_reversed {
        true => write_entries(reply, entries.rev(), options.with_scores),
        false => write_entries(reply, entries, options.with_scores),
    }
    None
}
