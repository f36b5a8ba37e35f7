//! ZBOARD.

use crate::command::{Arg, Args, Context, Result};
use crate::keyspace::{BoardError, Definition};
use crate::resp::Reply;

pub struct Define(Definition);

impl Define {
    pub fn parse(args: Args) -> Result<Self> {
        let [definition] =
            Definition::parse_all(args.rest)?.try_into().map_err(|_| BoardError::Syntax)?;
        Ok(Self(definition))
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.keyspace.define_board(self.0)?;
        context.reply.ok();
        Ok(())
    }
}

pub struct Forget<'a>(Arg<'a>);

impl<'a> Forget<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        args.required().map(Self)
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.reply.count(context.keyspace.drop_board(self.0).into());
        Ok(())
    }
}

pub struct List;

impl List {
    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let definitions = keyspace.boards().definitions();
        reply.array(definitions.len());
        for Definition { pattern, board } in definitions {
            reply.array(3);
            reply.bulk(pattern);
            reply.bulk(board.direction_name());
            reply.optional(board.cap, Reply::count);
        }
        Ok(())
    }
}
