//! Reading whole strings.

use super::lifetime::Lifetime;
use crate::collections::ByteString;
use crate::command::strings::{StringList, write_string};
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::{Collection, Record};

/// What becomes of the key once it is read.
enum Then<'a> {
    Keep,
    Delete,
    Persist,
    Expire(Lifetime<'a>),
}

pub struct Get<'a> {
    key: Arg<'a>,
    then: Then<'a>,
}

impl<'a> Get<'a> {
    #[inline]
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let key = args.required()?;
        let mut then = Then::Keep;
        while !args.is_empty() {
            then = match (args.keyword("PERSIST"), then) {
                (true, Then::Keep | Then::Persist) => Then::Persist,
                (false, Then::Keep) => Then::Expire(Lifetime::parse(&mut args, None)?),
                (false, Then::Expire(earlier)) => {
                    Then::Expire(Lifetime::parse(&mut args, Some(earlier))?)
                }
                _ => return Err(Error::Syntax),
            };
        }
        Ok(Self { key, then })
    }

    pub fn parse_delete(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, then: Then::Delete })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let now = keyspace.now;
        let string = keyspace.read::<ByteString>(self.key)?;
        if string.present().is_none() {
            reply.null();
            return Ok(());
        }
        let deadline = match self.then {
            Then::Expire(lifetime) => Some(lifetime.deadline(now)?),
            _ => None,
        };
        write_string(reply, string);
        match self.then {
            Then::Keep => {}
            Then::Delete => _ = keyspace.remove(self.key),
            Then::Persist if keyspace.record(self.key).and_then(Record::deadline).is_none() => {}
            Then::Persist | Then::Expire(_) => keyspace.set_deadline(self.key, deadline),
        }
        Ok(())
    }
}

pub struct GetMany<'a> {
    keys: &'a [Arg<'a>],
}

impl<'a> GetMany<'a> {
    pub fn parse(args: Args<'a>) -> Result<Self> {
        Ok(Self { keys: args.rest })
    }

    /// A key of another type reads as a missing one.
    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        reply.array(self.keys.len());
        let mut list = StringList::new(reply);
        for key in self.keys {
            let string = keyspace.read::<ByteString>(key).unwrap_or(ByteString::empty());
            list.push(string.present(), || string.clone());
        }
        list.finish();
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
        context.reply.count(context.keyspace.read::<ByteString>(self.key)?.len());
        Ok(())
    }
}
