//! MEMORY USAGE.

use super::{Arg, Args, Context, Error, Group, Keys, Result, container, family};
use crate::resp::Reply;

pub const GROUP: Group = Group::new("server", "Server");

/// A key's share of its database's index, free slots included.
const SLOT_BYTES: usize = 16;

family! {
    Memory GROUP;
    Usage(Usage<'a>) {
        "memory" -2 [] Keys::NONE => container, "", "Reports on memory.";
        "memory|usage" -3 [READONLY SPARES_KEYS] Keys::range(2, 2, 1).each(Measures) => Usage::parse,
            "key [SAMPLES count]", "Gives the bytes that a key takes. It never needs to sample.";
    }
}

pub struct Usage<'a>(Arg<'a>);

impl<'a> Usage<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let key = args.required()?;
        while args.option("SAMPLES", 1) {
            if args.integer()? < 0 {
                return Err(Error::Syntax);
            }
        }
        args.finish().map(|()| Self(key))
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let bytes = keyspace.record(self.0).map(|record| SLOT_BYTES + record.size());
        reply.optional(bytes, Reply::count);
        Ok(())
    }
}
