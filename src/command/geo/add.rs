//! Placing members.

use super::point::Point;
use crate::collections::Probe;
use crate::command::sorted_set::adding;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::{Board, update_board};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Options: u8 {
        const NX = 1 << 0;
        const XX = 1 << 1;
        const CH = 1 << 2;
    }
}

pub struct Add<'a> {
    key: Arg<'a>,
    options: Options,
    scored: Vec<(f64, Arg<'a>)>,
}

impl<'a> Add<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let key = args.required()?;
        let mut options = Options::empty();
        while let Some(option) =
            args.choice(&[("NX", Options::NX), ("XX", Options::XX), ("CH", Options::CH)])
        {
            options |= option;
        }
        let (places, left_over) = args.rest.as_chunks();
        if places.is_empty() || !left_over.is_empty() || options.contains(Options::NX | Options::XX)
        {
            return Err(Error::Syntax);
        }
        let scored = places.iter().map(|&[longitude, latitude, member]| {
            Ok((Point::parse(longitude, latitude)?.score(), member))
        });
        Ok(Self { key, options, scored: scored.collect::<Result<_>>()? })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        if context.is_replayed() {
            let options = self.options.iter_names().map(|(keyword, _)| keyword.as_bytes());
            context.effect = adding(self.key, options, self.scored.iter().copied());
        }
        let board = context.keyspace.boards().of(self.key);
        update_board(context.keyspace, self.key, board, |set| {
            let (len, mut changed) = (set.len(), 0);
            for (score, member) in self.scored {
                let score = Board::kind(board).adopt(score.into()).expect("a geohash is whole");
                let score = score.score();
                set.update(&Probe::new(member), |old| {
                    let refused_by = if old.is_some() { Options::NX } else { Options::XX };
                    let changes = !self.options.contains(refused_by) && old != Some(score);
                    changed += usize::from(changes);
                    changes.then_some(score)
                });
            }
            let counts_moves = self.options.contains(Options::CH);
            context.reply.count(if counts_moves { changed } else { set.len() - len });
            Ok(changed > 0)
        })
    }
}
