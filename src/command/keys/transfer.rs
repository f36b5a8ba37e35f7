//! Moving and copying data to other names and databases.

use crate::command::args::database;
use crate::command::{Arg, Args, Context, Error, Result};
use crate::keyspace::{Classes, Event, Keyspace, Record, Whole};

/// A record as another key must hold it.
fn fitted(keyspace: &Keyspace, mut record: Whole, key: Arg) -> Result<Whole> {
    let boards = keyspace.boards();
    record.value = boards.fit(key, record.value, boards.source(&record.key))?;
    Ok(record)
}

/// Stores a record's value and deadline under another name.
fn store_as(keyspace: &mut Keyspace, key: Arg, record: Whole) {
    let deadline = record.deadline();
    keyspace.tell_as_new(key);
    keyspace.store(key, record.value, deadline);
}

pub struct Rename<'a> {
    from: Arg<'a>,
    to: Arg<'a>,
    replaces: bool,
}

impl<'a> Rename<'a> {
    pub fn parse(mut args: Args<'a>, replaces: bool) -> Result<Self> {
        Ok(Self { from: args.required()?, to: args.required()?, replaces })
    }

    pub fn execute(self, Context { keyspace, reply, .. }: &mut Context) -> Result {
        let record = keyspace.record(self.from).ok_or(Error::NoSuchKey)?.to_whole();
        let renames = self.from != self.to && (self.replaces || keyspace.record(self.to).is_none());
        if renames {
            let record = fitted(keyspace, record, self.to)?;
            keyspace.take(self.from, Event(Classes::GENERIC, "rename_from"));
            store_as(keyspace, self.to, record);
        }
        if self.replaces {
            reply.ok()
        } else {
            reply.count(renames.into())
        }
        Ok(())
    }
}

pub struct Copy<'a> {
    from: Arg<'a>,
    to: Arg<'a>,
    database: Option<i32>,
    replaces: bool,
}

impl<'a> Copy<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let mut copy =
            Self { from: args.required()?, to: args.required()?, database: None, replaces: false };
        while !args.is_empty() {
            if args.keyword("REPLACE") {
                copy.replaces = true;
            } else if args.option("DB", 1) {
                copy.database = Some(args.int32()?);
            } else {
                return Err(Error::Syntax);
            }
        }
        Ok(copy)
    }

    pub fn execute(self, Context { keyspace, reply, is_cluster, .. }: &mut Context) -> Result {
        let target = self.database.map_or(Ok(keyspace.selected), |it| database(it, keyspace))?;
        if *is_cluster && target != 0 {
            return Err(Error::NotInCluster("Copying to another database"));
        }
        if target == keyspace.selected && self.from == self.to {
            return Err(Error::SameObject);
        }
        let is_free =
            self.replaces || keyspace.within(target, |keyspace| keyspace.record(self.to).is_none());
        let record = keyspace.record(self.from).filter(|_| is_free).map(Record::to_whole);
        let record = record.map(|record| fitted(keyspace, record, self.to)).transpose()?;
        reply.count(record.is_some().into());
        if let Some(record) = record {
            keyspace.within(target, |keyspace| store_as(keyspace, self.to, record));
        }
        Ok(())
    }
}

pub struct Move<'a> {
    key: Arg<'a>,
    database: i32,
}

impl<'a> Move<'a> {
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        Ok(Self { key: args.required()?, database: args.int32()? })
    }

    pub fn execute(self, Context { keyspace, reply, is_cluster, .. }: &mut Context) -> Result {
        if *is_cluster {
            return Err(Error::NotInCluster("MOVE"));
        }
        let target = database(self.database, keyspace)?;
        if target == keyspace.selected {
            return Err(Error::SameObject);
        }
        let is_free = keyspace.within(target, |keyspace| keyspace.record(self.key).is_none());
        let record =
            keyspace.settle(keyspace.selected, self.key).filter(|_| is_free).map(Record::to_whole);
        reply.count(record.is_some().into());
        if let Some(record) = record {
            keyspace.take(self.key, Event(Classes::GENERIC, "move_from"));
            keyspace.within(target, |keyspace| store_as(keyspace, self.key, record));
        }
        Ok(())
    }
}

pub struct Swap {
    first: i32,
    second: i32,
}

impl Swap {
    pub fn parse(mut args: Args) -> Result<Self> {
        let first = args.int32().map_err(|_| Error::InvalidDatabase("first"))?;
        let second = args.int32().map_err(|_| Error::InvalidDatabase("second"))?;
        Ok(Self { first, second })
    }

    pub fn execute(self, Context { keyspace, reply, is_cluster, .. }: &mut Context) -> Result {
        if *is_cluster {
            return Err(Error::NotInCluster("SWAPDB"));
        }
        keyspace.swap(database(self.first, keyspace)?, database(self.second, keyspace)?);
        reply.ok();
        Ok(())
    }
}
