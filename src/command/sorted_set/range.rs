//! Listing, storing, counting and removing ranges.

use std::ops;

use super::span::{By, Limit, Span, are_portable};
use crate::collections::Direction::{self, Ascending, Descending};
use crate::collections::SortedSet;
use crate::command::members::write_range;
use crate::command::{Arg, Args, Context, Effect, Error, Result};
use crate::keyspace::{Keyspace, update_sorted};

pub struct Range<'a> {
    pub key: Arg<'a>,
    span: Span<'a>,
    direction: Direction,
    limit: Limit,
    pub with_scores: bool,
    destination: Option<Arg<'a>>,
    /// The span as the client wrote it, but with a lower score first.
    ends: [Arg<'a>; 2],
}

impl<'a> Range<'a> {
    /// The older spellings have their kind of range and their direction `fixed` by their name.
    #[inline]
    pub fn parse(args: Args<'a>, fixed: Option<(By, Direction)>) -> Result<Self> {
        Self::parse_for(None, args, fixed)
    }

    pub fn parse_store(mut args: Args<'a>) -> Result<Self> {
        Self::parse_for(Some(args.required()?), args, None)
    }

    fn parse_for(
        destination: Option<Arg<'a>>,
        mut args: Args<'a>,
        fixed: Option<(By, Direction)>,
    ) -> Result<Self> {
        let (key, from, to) = (args.required()?, args.required()?, args.required()?);
        let (mut by, mut direction) = fixed.unzip();
        let (mut limit, mut with_scores) = (Limit::NONE, false);
        while !args.is_empty() {
            if destination.is_none() && args.keyword("WITHSCORES") {
                with_scores = true;
            } else if args.option("LIMIT", 2) {
                limit = Limit::parse(&mut args)?;
            } else if direction.is_none() && args.keyword("REV") {
                direction = Some(Descending);
            } else if by.is_none()
                && let Some(chosen) = args.choice(&[("BYSCORE", By::Score), ("BYLEX", By::Lex)])
            {
                by = Some(chosen);
            } else {
                return Err(Error::Syntax);
            }
        }
        let (by, direction) = (by.unwrap_or(By::Rank), direction.unwrap_or(Ascending));
        match by {
            By::Rank if limit.count != -1 => return Err(Error::LimitByRank),
            By::Rank => limit = Limit::NONE,
            By::Lex if with_scores => return Err(Error::ScoresByLex),
            By::Lex | By::Score => {}
        }
        Ok(Self {
            key,
            span: Span::parse(by, direction, from, to)?,
            direction,
            limit,
            with_scores,
            destination,
            ends: if direction == Ascending { [from, to] } else { [to, from] },
        })
    }

    /// The key's set, and the ascending ranks that the range has in it.
    #[inline]
    pub fn select<'k>(
        &self,
        keyspace: &'k mut Keyspace,
    ) -> Result<(&'k SortedSet, ops::Range<usize>)> {
        let span = self.span.on(keyspace, self.key, self.ends)?;
        let set = keyspace.read::<SortedSet>(self.key)?;
        Ok((set, self.limit.apply(span.ranks(set, self.direction), self.direction)))
    }

    pub fn execute(self, Context { keyspace, reply, effect, .. }: &mut Context) -> Result {
        let (set, ranks) = self.select(keyspace)?;
        match self.destination {
            None => write_range(reply, set, ranks, self.direction, self.with_scores),
            Some(destination) => {
                let (copy, from) = (set.excerpt(ranks.clone()), keyspace.boards().source(self.key));
                let value = keyspace.boards().fit(destination, copy.into(), from)?;
                let is_period = keyspace.store_result(destination, value);
                reply.count(ranks.len());
                // A range of names over unequal scores depends on how the set is held.
                let is_portable = self.limit.offset >= 0
                    && !matches!(self.span, Span::Names(..))
                    && are_portable(&self.ends);
                if !is_portable || from.has_ties_by_arrival || is_period {
                    *effect = Effect::ValueOf(destination.into());
                }
            }
        }
        Ok(())
    }
}

/// A key and the two ends of a range, with no options.
struct Between<'a> {
    key: Arg<'a>,
    span: Span<'a>,
    /// The span as the client wrote it.
    ends: [Arg<'a>; 2],
}

impl<'a> Between<'a> {
    #[inline]
    fn parse(mut args: Args<'a>, by: By) -> Result<Self> {
        let (key, ends) = (args.required()?, [args.required()?, args.required()?]);
        Ok(Self { key, span: Span::parse(by, Ascending, ends[0], ends[1])?, ends })
    }
}

pub struct Count<'a>(Between<'a>);

impl<'a> Count<'a> {
    pub fn parse(args: Args<'a>, by: By) -> Result<Self> {
        Between::parse(args, by).map(Self)
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let Between { key, span, ends } = self.0;
        reply.count(span.on(keyspace, key, ends)?.ranks(keyspace.read(key)?, Ascending).len());
        Ok(())
    }
}

pub struct RemoveRange<'a>(Between<'a>);

impl<'a> RemoveRange<'a> {
    pub fn parse(args: Args<'a>, by: By) -> Result<Self> {
        Between::parse(args, by).map(Self)
    }

    pub fn execute(self, context: &mut Context) -> Result {
        let (span, mut removed) =
            (self.0.span.on(context.keyspace, self.0.key, self.0.ends)?, 0..0);
        update_sorted::<Error>(context.keyspace, self.0.key, |set| {
            removed = span.ranks(set, Ascending);
            context.reply.count(removed.len());
            set.remove_range(removed.clone());
            Ok(!removed.is_empty())
        })?;
        if context.is_replayed() && !removed.is_empty() {
            context.effect = self.plain_form(removed);
        }
        Ok(())
    }

    fn plain_form(&self, removed: ops::Range<usize>) -> Effect {
        let Between { key, span, ends } = self.0;
        match span {
            Span::Scores(min, max) if !are_portable(&ends) => {
                Effect::instead(&[b"ZREMRANGEBYSCORE", key, &min.text(), &max.text()])
            }
            // A range of names over unequal scores depends on how the set is held.
            Span::Names(..) => {
                let [first, last] = [removed.start, removed.end - 1].map(|rank| rank.to_string());
                Effect::instead(&[b"ZREMRANGEBYRANK", key, first.as_bytes(), last.as_bytes()])
            }
            _ => Effect::AsGiven,
        }
    }
}
