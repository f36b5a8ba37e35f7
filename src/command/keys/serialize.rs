//! DUMP and RESTORE.

use crate::command::args::integer;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::{Millis, Source};
use crate::rdb;

pub struct Dump<'a>(Arg<'a>);

impl<'a> Dump<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        args.required().map(Self)
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let record = keyspace.record(self.0);
        reply.optional(record, |reply, record| reply.bulk(rdb::dump(&record.value())));
        Ok(())
    }
}

pub struct Restore<'a> {
    key: Arg<'a>,
    /// Stays text, since Redis checks it only after it has looked for the key.
    ttl: Arg<'a>,
    payload: Arg<'a>,
    replaces: bool,
    is_absolute: bool,
    idle_seconds: Option<i64>,
    frequency: Option<u8>,
}

impl<'a> Restore<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let (key, ttl, payload) = (args.required()?, args.required()?, args.required()?);
        let mut restore = Self {
            key,
            ttl,
            payload,
            replaces: false,
            is_absolute: false,
            idle_seconds: None,
            frequency: None,
        };
        while !args.is_empty() {
            if args.keyword("REPLACE") {
                restore.replaces = true;
            } else if args.keyword("ABSTTL") {
                restore.is_absolute = true;
            } else if restore.frequency.is_none() && args.option("IDLETIME", 1) {
                let seconds = Some(args.integer()?).filter(|&seconds| seconds >= 0);
                restore.idle_seconds = Some(seconds.ok_or(Error::NegativeValue("IDLETIME"))?);
            } else if restore.idle_seconds.is_none() && args.option("FREQ", 1) {
                restore.frequency =
                    Some(args.integer()?.try_into().map_err(|_| Error::InvalidFrequency)?);
            } else {
                return Err(Error::Syntax);
            }
        }
        Ok(restore)
    }

    fn deadline(&self, now: Millis) -> Result<Option<Millis>> {
        match integer(self.ttl)? {
            ..0 => Err(Error::NegativeValue("TTL")),
            0 => Ok(None),
            ttl if self.is_absolute => Ok(Some(ttl)),
            ttl => now.checked_add(ttl).map(Some).ok_or(Error::InvalidExpireTime("restore")),
        }
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        if !self.replaces && keyspace.record(self.key).is_some() {
            return Err(Error::BusyKey);
        }
        let deadline = self.deadline(keyspace.now)?;
        let value = rdb::restore(self.payload, keyspace.boards().of(self.key).is_some())
            .map_err(Error::Payload)?;
        let value = keyspace.boards().fit(self.key, value, Source::default())?;
        if deadline.is_some_and(|deadline| keyspace.has_come(deadline)) {
            keyspace.remove(self.key);
        } else {
            keyspace.tell_as_new(self.key);
            keyspace.store(self.key, value, deadline);
        }
        if let Some(last_use) = keyspace.last_use(self.key) {
            let idle = self.idle_seconds.unwrap_or(0).saturating_mul(1000);
            last_use.set((keyspace.now - idle).max(0), self.frequency);
        }
        reply.ok();
        Ok(())
    }
}
