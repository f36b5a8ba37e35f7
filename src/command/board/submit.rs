//! ZSUBMIT and ZWITHDRAW: writing to a board and all its periods at once.

use super::score_text::{read_score, with_first_text, with_whole_text};
use super::standings::write_own_row;
use super::tokens::Token;
use super::{keep_until, once, series_of, window};
use crate::acl::Access;
use crate::collections::{Inexact, Probe, Score, ScoreBuffer, SortedSet};
use crate::command::{Arg, Args, Context, Effect, Error, Restatement, Result};
use crate::keyspace::{
    Board, Collection, Keyspace, Ledger, MAX_LEAD, Millis, Tally, Value, update_board,
    update_sorted,
};

pub struct Submit<'a> {
    pub key: Arg<'a>,
    pub member: Arg<'a>,
    /// It stays text until the key says what kind it is.
    pub score: Arg<'a>,
    pub at: Option<Millis>,
    pub token: Option<Arg<'a>>,
}

/// A period, and what is to become of the member there.
struct Outcome {
    key: Vec<u8>,
    deadline: Millis,
    score: ScoreBuffer,
}

fn no_sum(cause: Inexact) -> Error {
    if cause == Inexact::Infinite { Error::NanScore } else { cause.into() }
}

impl<'a> Submit<'a> {
    #[inline]
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let (key, member, score) = (args.required()?, args.required()?, args.required()?);
        let mut submit = Self { key, member, score, at: None, token: None };
        while !args.is_empty() {
            if args.option("AT", 1) {
                once(&mut submit.at, args.at_least(0, Error::InvalidMoment)? as Millis, "AT")?;
            } else if args.option("ONCE", 1) {
                once(&mut submit.token, args.required()?, "ONCE")?;
            } else {
                return Err(Error::Syntax);
            }
        }
        Ok(submit)
    }

    #[inline(never)]
    pub fn execute(self, context: &mut Context) -> Result {
        let (now, member) = (context.keyspace.now, Probe::new(self.member));
        let moment = Some(self.at.unwrap_or(now)).filter(|&moment| moment <= now + MAX_LEAD);
        let series = series_of(context, self.key)?;
        let (board, moment) = (series.board(), moment.ok_or(Error::MomentAhead)?);
        let given = read_score(self.score, board.kind)?;
        let kept = series.periods_at(moment).filter(|&(_, deadline)| deadline > now);
        let mut periods: Vec<_> =
            kept.map(|(key, deadline)| Outcome { key, deadline, score: given }).collect();
        let window = series.window_at(moment).filter(|&(_, deadline)| deadline >= now);
        let token = self.token.map(|token| Token::new(series.tokens_key(), token));
        let beside = periods.iter().map(|it| &it.key).chain(window.iter().map(|(key, _)| key));
        let mut beside = beside.chain(token.iter().map(|token| &token.key));
        beside.try_for_each(|key| context.reach.require(key, Access::all()))?;

        let mut restated = context.is_replayed().then(Restatement::default);
        let Context { keyspace, reply, effect, .. } = context;
        if token.as_ref().map_or(Ok(false), |token| token.is_spent(keyspace))? {
            write_own_row(reply, keyspace.read(self.key)?, board, self.member);
            return Ok(());
        }
        // All that can fail comes before the first write.
        let mut outcome_in = |key: Arg| match keyspace.read::<SortedSet>(key)?.score(&member) {
            Some(old) => board.apply(old, given.score()).map_err(no_sum),
            None => Ok(given),
        };
        let total = outcome_in(self.key)?;
        for period in &mut periods {
            period.score = outcome_in(&period.key)?;
        }
        let tally = window.as_ref().map(|(key, deadline)| {
            tally_in(keyspace, key, self.member, board, (*deadline, given.score()))
        });
        let tally = tally.transpose()?;

        self.put(keyspace, self.key, board, total.score(), &mut restated)?;
        for Outcome { key, deadline, score } in &periods {
            self.put(keyspace, key, board, score.score(), &mut restated)?;
            keep_until(keyspace, key, *deadline, &mut restated);
        }
        if let Some(((key, deadline), tally)) = window.zip(tally) {
            update_board::<Error>(keyspace, &key, Some(board), |window| {
                window.enter(self.member, &tally);
                Ok(true)
            })?;
            if let Some(restated) = &mut restated {
                window::push_entry(
                    restated,
                    &key,
                    self.member,
                    [now, deadline],
                    given.score(),
                    &tally,
                );
            }
        }
        token.map(|token| token.spend(keyspace, &mut restated)).transpose()?;
        write_own_row(reply, keyspace.read_again(self.key), board, self.member);
        *effect = restated.map_or(Effect::AsGiven, Effect::Restatement);
        Ok(())
    }

    fn put(
        &self,
        keyspace: &mut Keyspace,
        key: Arg,
        board: Board,
        score: Score,
        restated: &mut Option<Restatement>,
    ) -> Result {
        let mut has_changed = false;
        update_board::<Error>(keyspace, key, Some(board), |set| {
            set.update(&Probe::new(self.member), |old| {
                has_changed = old != Some(score);
                Some(score)
            });
            Ok(has_changed)
        })?;
        if let Some(restated) = restated.as_mut().filter(|_| has_changed) {
            if board.kind.fields() > 1 {
                with_whole_text(score, |text| {
                    restated.push_instead(&[b"ZADD", key, text, self.member])
                });
            }
            with_first_text(score, |text| restated.push(&[b"ZADD", key, text, self.member]));
        }
        Ok(())
    }
}

fn tally_in(
    keyspace: &mut Keyspace,
    key: Arg,
    member: Arg,
    board: Board,
    given: (Millis, Score),
) -> Result<Tally> {
    let (now, value) = (keyspace.now, keyspace.value(key));
    value.map(SortedSet::of).transpose()?;
    Ledger::tally_with(value.and_then(Value::ledger), member, board, now, given).map_err(no_sum)
}

pub struct Withdraw<'a> {
    key: Arg<'a>,
    member: Arg<'a>,
}

impl<'a> Withdraw<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, member: args.required()? })
    }

    #[inline(never)]
    pub fn execute(self, context: &mut Context) -> Result {
        let exists = |key: Arg| context.keyspace.peek(key).is_some();
        let others = series_of(context, self.key)?.existing_keys(context.keyspace.now, exists);
        others.iter().try_for_each(|key| context.reach.require(key, Access::WRITE))?;
        let (member, mut restated) = (Probe::new(self.member), Restatement::default());
        let mut leave = |key: Arg| {
            update_sorted::<Error>(context.keyspace, key, |set| {
                Ok(set
                    .remove(&member)
                    .then(|| restated.push(&[b"ZREM", key, self.member]))
                    .is_some())
            })
        };
        leave(self.key)?;
        // A key of another type has no member to take off.
        others.iter().for_each(|key| _ = leave(key));
        context.reply.count(restated.encoded().1);
        context.effect = Effect::Restatement(restated);
        Ok(())
    }
}
