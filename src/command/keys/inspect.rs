//! How a key is held in memory.

use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::Wear;

pub enum Fact {
    Encoding,
    References,
    IdleTime,
    Frequency,
}

impl Fact {
    pub fn of(self, mut args: Args) -> Result<Inspect> {
        Ok(Inspect(self, args.required()?))
    }
}

pub struct Inspect<'a>(Fact, Arg<'a>);

impl Inspect<'_> {
    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let (Self(fact, key), now, wear) = (self, keyspace.now, keyspace.wear);
        let encoding = keyspace.record(key).map(|record| record.value().encoding());
        let Some((encoding, last_use)) = encoding.zip(keyspace.last_use(key)) else {
            reply.null();
            return Ok(());
        };
        match (fact, wear) {
            (Fact::Encoding, _) => reply.bulk(encoding),
            (Fact::References, _) => reply.integer(1),
            (Fact::IdleTime, Wear::Frequency { .. }) => return Err(Error::NoIdleTime),
            (Fact::IdleTime, _) => reply.integer(last_use.idle_seconds(now)),
            (Fact::Frequency, Wear::Frequency { decay_minutes, .. }) => {
                reply.integer(last_use.frequency(now, decay_minutes).into());
            }
            (Fact::Frequency, _) => return Err(Error::NoFrequency),
        }
        Ok(())
    }
}
