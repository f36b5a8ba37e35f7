//! Reading a snapshot, one key at a time.

use std::io::BufRead;
use std::mem;

use super::decode::{self, Decoded};
use super::error::{Cause, Error, Result};
use super::extras::Extras;
use super::format::{Dialect, OLDEST_VERSION, opcode};
use super::input::Input;
use super::skip;
use crate::collections::Ties;
use crate::keyspace::{Millis, Value};

pub enum Item {
    /// What Redis calls an AUX field.
    Note { name: Vec<u8>, value: Vec<u8> },
    /// Its deadline may have passed.
    Key { database: usize, key: Vec<u8>, value: Value, deadline: Option<Millis> },
    /// Something that zsetd can't hold, and that was stepped over. If it is no key's value, such
    /// as a function library, the key is empty.
    Foreign { database: usize, key: Vec<u8>, kind: &'static str },
    /// A module's own state, which belongs to no key, and was stepped over.
    ModuleState,
}

/// Consumes the snapshot's bytes and no more, so commands may follow it.
pub struct Reader<R> {
    /// Whether equal scores keep the order that they have in the file, rather than go by member.
    pub keeps_tie_order: bool,
    input: Input<R>,
    dialect: Dialect,
    database: usize,
    /// For the next key.
    deadline: Option<Millis>,
    extras: Extras,
    has_ended: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Result<Self, Error> {
        let mut input = Input::new(input);
        let dialect =
            header(&mut input).map_err(|cause| Error { cause, offset: input.offset() })?;
        Ok(Self {
            keeps_tie_order: false,
            input,
            dialect,
            database: 0,
            deadline: None,
            extras: Extras::default(),
            has_ended: false,
        })
    }

    /// Returns `None` once the checksum is verified. Until then, any item may be a damaged one.
    pub fn next(&mut self) -> Result<Option<Item>, Error> {
        while !self.has_ended {
            let item =
                self.record().map_err(|cause| Error { cause, offset: self.input.offset() })?;
            if item.is_some() {
                return Ok(item);
            }
        }
        Ok(None)
    }

    /// Reads what one opcode or tag introduces, which need not be an item.
    fn record(&mut self) -> Result<Option<Item>> {
        let (input, database) = (&mut self.input, self.database);
        let foreign = |kind| move |()| Some(Item::Foreign { database, key: Vec::new(), kind });
        match input.byte()? {
            opcode::NOTE => {
                let (name, value) = (input.string()?, input.string()?);
                match self.extras.named(&name) {
                    Some(extra) => *extra = value,
                    None => return Ok(Some(Item::Note { name, value })),
                }
            }
            opcode::FUNCTIONS => return skip::string(input).map(foreign("function library")),
            opcode::MODULE_DATA => return skip::module(input).map(|()| Some(Item::ModuleState)),
            opcode::VALKEY_SLOT_IMPORT if self.dialect == Dialect::Valkey => {
                return skip::slot_import(input).map(foreign("unfinished slot import"));
            }
            opcode::KEY_METADATA => {
                return skip::key_metadata(input).map(foreign("module metadata"));
            }
            opcode::SELECT => self.database = input.length()?.try_into().unwrap_or(usize::MAX),
            opcode::DEADLINE_MILLIS => self.deadline = Some(Millis::from_le_bytes(input.array()?)),
            opcode::DEADLINE_SECONDS => {
                self.deadline = Some(Millis::from(i32::from_le_bytes(input.array()?)) * 1000);
            }
            opcode::DATABASE_SIZES => skip::lengths(input, 2)?,
            opcode::SLOT_SIZES => skip::lengths(input, 3)?,
            opcode::IDLE_TIME => skip::lengths(input, 1)?,
            opcode::FREQUENCY => input.skip(1)?,
            opcode::END => self.end()?,
            tag => return self.key(tag),
        }
        Ok(None)
    }

    fn key(&mut self, tag: u8) -> Result<Option<Item>> {
        let (database, key, deadline) = (self.database, self.input.string()?, self.deadline.take());
        let ties = if self.keeps_tie_order || self.extras.needs_tie_order() {
            Ties::NewestLast
        } else {
            Ties::ByMember
        };
        match decode::value(&mut self.input, tag, self.dialect, ties)? {
            Decoded::Value(value) => {
                let value = mem::take(&mut self.extras).apply(value)?;
                Ok(Some(Item::Key { database, key, value, deadline }))
            }
            Decoded::Empty => Ok(None),
            Decoded::Foreign(kind) => Ok(Some(Item::Foreign { database, key, kind })),
            Decoded::Unknown => Err(Cause::UnknownType { tag, key: key.into() }),
        }
    }

    fn end(&mut self) -> Result {
        let computed = self.input.settle()?;
        let stored = u64::from_le_bytes(self.input.array()?);
        self.input.settle()?;
        // A server with `rdbchecksum no` stores 0.
        if stored != 0 && stored != computed {
            return Err(Cause::Damaged("its checksum is wrong"));
        }
        self.has_ended = true;
        Ok(())
    }
}

fn header(input: &mut Input<impl BufRead>) -> Result<Dialect> {
    let header: [u8; 9] = input.array()?;
    let digits = header.strip_prefix(b"REDIS").or_else(|| header.strip_prefix(b"VALKEY"));
    match digits.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()) {
        None => Err(Cause::NoHeader),
        Some(version @ ..OLDEST_VERSION) => Err(Cause::TooOld(version)),
        Some(version) => Dialect::of(version).ok_or(Cause::TooNew(version)),
    }
}
