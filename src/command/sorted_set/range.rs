//! Listing, storing, counting and removing ranges.

use super::span::{By, Limit, Span};
use crate::collections::Direction::{self, Ascending, Descending};
use crate::collections::SortedSet;
use crate::command::members::write_range;
use crate::command::{Arg, Args, Context, Effect, Error, Result};

pub struct Range<'a> {
    key: Arg<'a>,
    span: Span<'a>,
    direction: Direction,
    limit: Limit,
    with_scores: bool,
    destination: Option<Arg<'a>>,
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
        })
    }

    pub fn execute(self, Context { keyspace, reply, effect }: &mut Context) -> Result {
        self.span.check_order(keyspace, self.key)?;
        let set = keyspace.read::<SortedSet>(self.key)?;
        let ranks = self.limit.apply(self.span.ranks(set, self.direction), self.direction);
        match self.destination {
            None => write_range(reply, set, ranks, self.direction, self.with_scores),
            Some(destination) => {
                let copy = set.excerpt(ranks);
                reply.count(copy.len());
                keyspace.store_from(self.key, destination, copy.into(), None);
                if keyspace.boards().of(self.key).is_some() {
                    *effect = Effect::ValueOf(destination.into());
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn key_and_span<'a>(mut args: Args<'a>, by: By) -> Result<(Arg<'a>, Span<'a>)> {
    Ok((args.required()?, Span::parse(by, Ascending, args.required()?, args.required()?)?))
}

pub struct Count<'a> {
    key: Arg<'a>,
    span: Span<'a>,
}

impl<'a> Count<'a> {
    pub fn parse(args: Args<'a>, by: By) -> Result<Self> {
        key_and_span(args, by).map(|(key, span)| Self { key, span })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        self.span.check_order(context.keyspace, self.key)?;
        context.reply.count(self.span.ranks(context.keyspace.read(self.key)?, Ascending).len());
        Ok(())
    }
}

pub struct RemoveRange<'a> {
    key: Arg<'a>,
    span: Span<'a>,
}

impl<'a> RemoveRange<'a> {
    pub fn parse(args: Args<'a>, by: By) -> Result<Self> {
        key_and_span(args, by).map(|(key, span)| Self { key, span })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        self.span.check_order(context.keyspace, self.key)?;
        context.keyspace.update_sorted(self.key, |set| {
            let ranks = self.span.ranks(set, Ascending);
            context.reply.count(ranks.len());
            set.remove_range(ranks.clone());
            Ok(!ranks.is_empty())
        })
    }
}
