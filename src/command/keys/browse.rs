//! Finding out which keys there are.

use crate::command::scan::{ScanRequest, Scanning, write_scan_header};
use crate::command::{Arg, Args, Context, Result};
use crate::glob;
use crate::resp::Reply;

pub struct Exists<'a> {
    keys: &'a [Arg<'a>],
}

impl<'a> Exists<'a> {
    pub fn parse(args: Args<'a>) -> Result<Self> {
        Ok(Self { keys: args.rest })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        reply.count(self.keys.iter().filter(|key| keyspace.record(key).is_some()).count());
        Ok(())
    }
}

pub struct Type<'a> {
    key: Arg<'a>,
}

impl<'a> Type<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()? })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        reply.status(keyspace.record(self.key).map_or("none", |record| record.type_name()));
        Ok(())
    }
}

pub struct List<'a> {
    pattern: Arg<'a>,
}

impl<'a> List<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { pattern: glob::checked(args.required()?)? })
    }

    pub fn execute(self, Context { keyspace, reply, reach, .. }: &mut Context) -> Result {
        let keys: Vec<&[u8]> = keyspace
            .iter()
            .map(|record| record.key())
            .filter(|key| glob::matches(self.pattern, key) && reach.shows(key))
            .collect();
        reply.array(keys.len());
        keys.into_iter().for_each(|key| reply.bulk(key));
        Ok(())
    }
}

pub struct Scan<'a> {
    request: ScanRequest<'a>,
}

impl<'a> Scan<'a> {
    pub fn parse(args: Args<'a>) -> Result<Self> {
        Ok(Self { request: ScanRequest::parse(args)? })
    }

    pub fn execute(self, Context { keyspace, reply, reach, .. }: &mut Context) -> Result {
        let (options, mut keys) = (self.request.options(Scanning::Keys)?, Vec::new());
        let cursor = keyspace.scan(self.request.cursor, options.count, |record| {
            let has_type = |name: Arg| name.eq_ignore_ascii_case(record.type_name().as_bytes());
            if options.type_name.is_none_or(has_type)
                && options.matches(record.key())
                && reach.shows(record.key())
            {
                keys.push(record.key());
            }
        });
        write_scan_header(reply, cursor, keys.len());
        keys.into_iter().for_each(|key| reply.bulk(key));
        Ok(())
    }
}

pub struct Random;

impl Random {
    /// A user who may see few of the keys may draw none.
    pub fn execute(self, Context { keyspace, reply, reach, .. }: &mut Context) -> Result {
        const TRIES: usize = 1000;
        let mut drawn = (0..TRIES).map_while(|_| {
            Some(keyspace.random()?.key()).map(|key| reach.shows(key).then(|| key.to_vec()))
        });
        reply.optional(drawn.find_map(|shown| shown), Reply::bulk);
        Ok(())
    }
}

pub struct Size;

impl Size {
    /// One sweep leaves expired keys in the count only while thousands are due at once.
    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        keyspace.sweep();
        reply.count(keyspace.database().records().len());
        Ok(())
    }
}
