//! ZBOARD.

use crate::command::{Arg, Args, Context, Result};
use crate::keyspace::{Definition, define_board, drop_board};
use crate::resp::Reply;

pub struct Define(Definition);

impl Define {
    pub fn parse(args: Args) -> Result<Self> {
        Ok(Self(Definition::parse(args.rest)?))
    }

    pub fn execute(self, context: &mut Context) -> Result {
        define_board(context.keyspace, &self.0)?;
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
        context.reply.count(drop_board(context.keyspace, self.0)?.into());
        Ok(())
    }
}

pub struct List;

impl List {
    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let definitions = keyspace.boards().definitions();
        reply.array(definitions.len());
        for Definition { pattern, board, .. } in definitions {
            reply.array(3);
            reply.bulk(pattern);
            reply.bulk(board.direction_name());
            reply.optional(board.cap, Reply::count);
        }
        Ok(())
    }
}

pub struct Info<'a>(Arg<'a>);

impl<'a> Info<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        args.required().map(Self)
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let Some(Definition { pattern, board, schedule }) = keyspace.boards().governing(self.0)
        else {
            reply.null_array();
            return Ok(());
        };
        reply.map(10);
        reply.field("pattern").bulk(pattern);
        reply.field("direction").bulk(board.direction_name());
        reply.field("exact").count(board.kind.is_exact().into());
        reply.field("then").array(board.kind.fields() - 1);
        board.direction_names().skip(1).for_each(|name| reply.bulk(name));
        reply.field("cap").optional(board.cap, Reply::count);
        reply.field("rule").bulk(board.rule.name());
        reply.field("every").map(schedule.units().count());
        schedule.units().for_each(|(unit, keep)| reply.field(unit.name()).count(keep.into()));
        reply.field("zone").bulk(schedule.zone_name());
        reply.field("rolling").optional(schedule.window, |reply, window| {
            reply.array(2);
            reply.integer(window.seconds.into());
            reply.integer(window.step.into());
        });
        reply.field("keepties").count(board.keeps_ties.into());
        Ok(())
    }
}
