//! How a window is replayed. Its commands carry the primary's clock, and no client can send them.
//! Each takes the place of the command after it, which is what Redis runs. A further ZREM finds its
//! work done.

use super::score_text::{read_score, with_first_text, with_whole_text};
use crate::collections::Score;
use crate::command::{Arg, Args, Context, Error, Keys, Restatement, Result, SORTED_SETS, family};
use crate::keyspace::{
    Board, BoardError, Keyspace, Ledger, Millis, Recounted, Tally, Timed, update_board,
};

family! {
    Window SORTED_SETS;
    Enter(Enter<'a>) {
        "zwindowadd" 6 [WRITE OWN] Keys::ONE.tells("zsubmit") => Enter::parse,
            "key now deadline score member", "Enters a submission.";
    }
    Age(Age<'a>) {
        "zwindowage" -4 [WRITE OWN] Keys::ONE.tells("zexpired") => Age::parse,
            "key now member [member ...]", "Takes out the submissions that no longer count.";
    }
}

pub fn push_entry(
    restated: &mut Restatement,
    key: Arg,
    member: Arg,
    now_and_deadline: [Millis; 2],
    given: Score,
    tally: &Tally,
) {
    let [now, deadline] = now_and_deadline.map(|moment| moment.to_string().into_bytes());
    with_whole_text(given, |score| {
        restated.push_instead(&[b"ZWINDOWADD", key, &now, &deadline, score, member]);
    });
    with_first_text(tally.total.score(), |total| restated.push(&[b"ZADD", key, total, member]));
}

pub fn restate_aging(key: Arg, now: Millis, members: &[Recounted]) -> Restatement {
    let (mut restated, now) = (Restatement::default(), now.to_string());
    let text_of = |score: Score| with_first_text(score, <[u8]>::to_vec);
    let texts: Vec<_> =
        members.iter().map(|(_, left)| left.map(|it| text_of(it.score()))).collect();
    let mut own: Vec<Arg> = vec![b"ZWINDOWAGE", key, now.as_bytes()];
    let (mut staying, mut gone): (Vec<Arg>, Vec<Arg>) = (vec![b"ZADD", key], vec![b"ZREM", key]);
    for ((member, _), text) in members.iter().zip(&texts) {
        own.push(member);
        match text {
            Some(text) => staying.extend([&text[..], member]),
            None => gone.push(member),
        }
    }
    restated.push_instead(&own);
    [staying, gone].iter().filter(|words| words.len() > 2).for_each(|words| restated.push(words));
    restated
}

fn board_of(keyspace: &Keyspace, key: Arg) -> Result<Board> {
    Ok(keyspace.boards().window_of(key).ok_or(BoardError::NoWindow)?.0)
}

pub struct Enter<'a> {
    key: Arg<'a>,
    now: Millis,
    deadline: Millis,
    score: Arg<'a>,
    member: Arg<'a>,
}

impl<'a> Enter<'a> {
    fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self {
            key: args.required()?,
            now: args.integer()?,
            deadline: args.integer_between(1, Timed::MAX_DEADLINE)?,
            score: args.required()?,
            member: args.required()?,
        })
    }

    #[inline(never)]
    fn execute(self, Context { keyspace, .. }: &mut Context) -> Result {
        let board = board_of(keyspace, self.key)?;
        let score = read_score(self.score, board.kind)?;
        update_board::<Error>(keyspace, self.key, Some(board), |window| {
            let given = (self.deadline, score.score());
            let tally = Ledger::tally_with(window.ledger(), self.member, board, self.now, given)?;
            window.enter(self.member, &tally);
            Ok(true)
        })
    }
}

pub struct Age<'a> {
    key: Arg<'a>,
    now: Millis,
    members: &'a [Arg<'a>],
}

impl<'a> Age<'a> {
    fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, now: args.integer()?, members: args.rest })
    }

    #[inline(never)]
    fn execute(self, Context { keyspace, .. }: &mut Context) -> Result {
        let board = board_of(keyspace, self.key)?;
        update_board(keyspace, self.key, Some(board), |window| {
            self.members.iter().for_each(|member| _ = window.recount(member, board, self.now));
            Ok(true)
        })
    }
}
