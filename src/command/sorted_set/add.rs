//! Adding, rescoring and removing members by name.

use super::amount::Amount;
use crate::collections::{Errand, Exact, Probe, Score, Scouts};
use crate::command::members::write_score;
use crate::command::{Arg, Args, Context, Effect, Error, Result};
use crate::keyspace::{Board, update_board, update_sorted};
use crate::resp::number::{DoubleText, is_portable, parse_double};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Options: u8 {
        const NX = 1 << 0;
        const XX = 1 << 1;
        const GT = 1 << 2;
        const LT = 1 << 3;
        const CH = 1 << 4;
        const INCR = 1 << 5;
    }
}

const KEYWORDS: [(&str, Options); 6] = [
    ("NX", Options::NX),
    ("XX", Options::XX),
    ("GT", Options::GT),
    ("LT", Options::LT),
    ("CH", Options::CH),
    ("INCR", Options::INCR),
];

struct NoSum;

pub struct Add<'a> {
    key: Arg<'a>,
    options: Options,
    /// Each score, which stays text until the key says what kind it is, and its member.
    pairs: &'a [[Arg<'a>; 2]],
    /// How many of the command's words come before the pairs.
    pairs_at: usize,
}

impl<'a> Add<'a> {
    #[inline]
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let (words, key) = (1 + args.rest.len(), args.required()?);
        let mut options = Options::empty();
        while args
            .rest
            .first()
            .is_some_and(|word| word.first().is_some_and(u8::is_ascii_alphabetic))
            && let Some(option) = args.choice(&KEYWORDS)
        {
            options |= option;
        }
        let (pairs @ [_, ..], []) = args.rest.as_chunks() else {
            return Err(Error::Syntax);
        };
        if options.contains(Options::NX | Options::XX) {
            return Err(Error::XxWithNx);
        }
        if (options & (Options::NX | Options::GT | Options::LT)).bits().count_ones() > 1 {
            return Err(Error::GtLtWithNx);
        }
        if options.contains(Options::INCR) && pairs.len() > 1 {
            return Err(Error::IncrOfSeveral);
        }
        Ok(Self { key, options, pairs, pairs_at: words - args.rest.len() })
    }

    #[inline]
    pub fn parse_increment(mut args: Args<'a>) -> Result<Self> {
        Ok(Self {
            key: args.required()?,
            options: Options::INCR,
            pairs: args.pairs()?,
            pairs_at: 2,
        })
    }

    #[inline]
    pub fn execute(self, context: &mut Context) -> Result {
        let board = context.keyspace.boards().of(self.key);
        if Board::kind(board).is_exact() {
            return self.execute_exactly(context, board);
        }
        self.apply::<f64>(context, board, |_, _, _| {})?;
        if context.is_replayed() && !self.has_portable_scores() {
            context.effect = self.plain_form();
        }
        Ok(())
    }

    /// Redis would round as it compares and adds, so it is told the outcome.
    #[inline(never)]
    fn execute_exactly(self, context: &mut Context, board: Option<Board>) -> Result {
        let (is_replayed, has_more_fields) =
            (context.is_replayed(), Board::kind(board).fields() > 1);
        let is_known = !is_replayed || (!has_more_fields && self.has_portable_scores());
        let looks_at_old = self.options.intersects(Options::INCR | Options::GT | Options::LT);
        let (mut firsts, mut is_alike) = (Vec::new(), is_known && !looks_at_old);
        self.apply::<Exact>(context, board, |at, old, new| {
            // Doubles add three short numbers as integers do, and the amount is their difference.
            let is_small = |score: Score| score.is_short() && score.double.abs() < 2_f64.powi(52);
            is_alike |=
                is_known && self.pairs.len() == 1 && old.is_none_or(is_small) && is_small(new);
            if is_replayed && !is_alike {
                firsts.extend(new.first_field().map(|first| (first, self.pairs_at + 2 * at + 1)));
            }
        })?;
        context.effect = match firsts[..] {
            _ if is_alike => Effect::AsGiven,
            // A cap may still have dropped some.
            [] => Effect::instead(&[]),
            _ => Effect::Rescored { firsts, has_more_fields },
        };
        Ok(())
    }

    fn has_portable_scores(&self) -> bool {
        self.pairs.iter().all(|[score, _]| is_portable(score))
    }

    #[cold]
    fn plain_form(&self) -> Effect {
        let options = KEYWORDS.iter().filter(|(_, option)| self.options.contains(*option));
        let options = options.map(|(keyword, _)| keyword.as_bytes());
        let scored =
            self.pairs.iter().filter_map(|&[score, member]| Some((parse_double(score)?, member)));
        adding(self.key, options, scored)
    }

    /// The score that a member ends up with, unless the options rule the write out.
    #[inline(always)]
    fn new_score<A: Amount>(
        &self,
        old: Option<Score>,
        given: A,
    ) -> Result<Option<A::Stored>, NoSum> {
        let has = |option| self.options.contains(option);
        let old = match old {
            None => return Ok((!has(Options::XX)).then(|| given.stored())),
            Some(_) if has(Options::NX) => return Ok(None),
            Some(old) => old,
        };
        let new =
            if has(Options::INCR) { given.added_to(old).ok_or(NoSum)? } else { given }.stored();
        let refused = (has(Options::GT) && A::score(&new) <= old)
            || (has(Options::LT) && A::score(&new) >= old);
        Ok((!refused).then_some(new))
    }

    /// Shows `note` each change: the number of its pair, the old score and the new.
    #[inline(always)]
    fn apply<A: Amount>(
        &self,
        Context { keyspace, reply, .. }: &mut Context,
        board: Option<Board>,
        mut note: impl FnMut(usize, Option<Score>, Score),
    ) -> Result {
        // The first is kept apart, so that the usual single pair needs no allocation.
        let read = |[score, _]: &[Arg; 2]| A::read(score, Board::kind(board));
        let (first, mut others) = (read(&self.pairs[0])?, Vec::new());
        if self.pairs.len() > 1 {
            others = self.pairs[1..].iter().map(read).collect::<Result<_>>()?;
        }
        let (mut added, mut rescored, mut last) = (0, 0, None);
        if self.options.contains(Options::INCR) {
            keyspace.feed.name_event("zincr");
        }
        update_board(keyspace, self.key, board, |set| {
            for (at, &[_, member]) in self.pairs.iter().enumerate() {
                if at % Scouts::GROUP == 1 {
                    let group = others[at - 1..].iter().zip(&self.pairs[at..]).take(Scouts::GROUP);
                    set.look_ahead(group.map(|(amount, [_, member])| {
                        Errand::Set(Probe::new(member), A::score(&amount.stored()).double, set.ties)
                    }));
                }
                let (given, mut failure) = (if at == 0 { first } else { others[at - 1] }, None);
                let stored = &mut last;
                set.update(&Probe::new(member), |old| {
                    let stored = stored;
                    *stored = self.new_score(old, given).map_err(|it| failure = Some(it)).ok()?;
                    let new = Some(A::score(stored.as_ref()?)).filter(|&new| Some(new) != old)?;
                    *if old.is_none() { &mut added } else { &mut rescored } += 1;
                    note(at, old, new);
                    Some(new)
                });
                // Only an increment can fail, and it has a single pair.
                if let Some(NoSum) = failure {
                    return Err(A::NO_SUM);
                }
            }
            Ok::<_, Error>(added + rescored > 0)
        })?;
        match self.options {
            options if options.contains(Options::INCR) => {
                reply.optional(last.as_ref().map(A::score), write_score);
            }
            options if options.contains(Options::CH) => reply.count(added + rescored),
            _ => reply.count(added),
        }
        Ok(())
    }
}

/// A ZADD whose scores are in their shortest decimal form.
pub fn adding<'a>(
    key: Arg<'a>,
    options: impl Iterator<Item = Arg<'a>>,
    scored: impl Iterator<Item = (f64, Arg<'a>)>,
) -> Effect {
    let start = [b"ZADD", key].into_iter().chain(options).map(Vec::from);
    let pairs = scored
        .flat_map(|(score, member)| [DoubleText::new(score).as_bytes().into(), member.into()]);
    Effect::Instead(start.chain(pairs).collect())
}

pub struct Remove<'a> {
    key: Arg<'a>,
    members: &'a [Arg<'a>],
}

impl<'a> Remove<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, members: args.rest })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        update_sorted(context.keyspace, self.key, |set| {
            let removed =
                self.members.iter().filter(|member| set.remove(&Probe::new(member))).count();
            context.reply.count(removed);
            Ok(removed > 0)
        })
    }
}
