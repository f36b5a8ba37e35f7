//! Reading fields by name.

use crate::collections::{FieldMap, Fields};
use crate::command::strings::StringList;
use crate::command::{Arg, Args, Context, Result};
use crate::resp::Reply;

/// Writes what a command tells about each of some fields.
type Answer = fn(&mut Reply, Fields, &[Arg]);

#[inline(always)]
pub fn value(reply: &mut Reply, hash: Fields, fields: &[Arg]) {
    match (hash, fields.len()) {
        // These values are short, and so is their list.
        (Fields::Packed(_), ..=64) => {
            for field in fields {
                match hash.get(field) {
                    Some(value) => reply.bulk_joined(&[], value),
                    None => reply.null(),
                }
            }
        }
        _ => long_values(reply, hash, fields),
    }
}

fn long_values(reply: &mut Reply, hash: Fields, fields: &[Arg]) {
    let mut list = StringList::new(reply);
    for field in fields {
        list.push(hash.get(field), || hash.share(field).unwrap_or_default().1);
    }
    list.finish();
}

pub fn presence(reply: &mut Reply, hash: Fields, fields: &[Arg]) {
    fields.iter().for_each(|field| reply.count(hash.get(field).is_some().into()));
}

pub fn size(reply: &mut Reply, hash: Fields, fields: &[Arg]) {
    fields.iter().for_each(|field| reply.count(hash.get(field).map_or(0, <[u8]>::len)));
}

pub struct Get<'a> {
    key: Arg<'a>,
    fields: &'a [Arg<'a>],
    answer: Answer,
    as_list: bool,
}

impl<'a> Get<'a> {
    pub fn parse(mut args: Args<'a>, answer: Answer) -> Result<Self> {
        Ok(Self { key: args.required()?, fields: args.rest, answer, as_list: false })
    }

    pub fn parse_list(args: Args<'a>) -> Result<Self> {
        Ok(Self { as_list: true, ..Self::parse(args, value)? })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let hash = keyspace.fields(self.key)?;
        if self.as_list {
            reply.array(self.fields.len());
        }
        (self.answer)(reply, hash, self.fields);
        Ok(())
    }
}

pub struct Length<'a> {
    key: Arg<'a>,
}

impl<'a> Length<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()? })
    }

    pub fn execute(self, context: &mut Context) -> Result {
        context.reply.count(context.keyspace.read::<FieldMap>(self.key)?.len());
        Ok(())
    }
}
