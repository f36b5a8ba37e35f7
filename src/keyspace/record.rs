//! A key with its value and deadline. A small one is packed into a cell of bytes:
//!
//! ```text
//! type, and whether it has a deadline | length of the key | deadline, if any | key | value
//! ```

use std::borrow::Cow;
use std::num::NonZeroI64;

use super::{Collection, Millis, Timed, Value, WrongType};
use crate::collections::{ByteString, FieldMap, Fields, SmallBytes, tiny};

pub const MAX_CELL_SIZE: usize = 255;
/// A value that takes more than this is not worth trying to pack.
const MAX_UNPACKED_BYTES: usize = 2 * MAX_CELL_SIZE;

const STRING: u8 = 0;
const HASH: u8 = 1;
const SET: u8 = 2;
const SORTED_SET: u8 = 3;
const TYPE_NAMES: [&str; 4] = ["string", "hash", "set", "zset"];
const HAS_DEADLINE: u8 = 4;
/// Enough until the year 10889.
const DEADLINE_SIZE: usize = 6;

#[derive(Clone)]
pub struct Whole {
    pub key: SmallBytes,
    pub value: Value,
    deadline: Option<NonZeroI64>,
}

impl Whole {
    pub fn new(key: &[u8], value: Value, deadline: Option<Millis>) -> Self {
        Self { key: SmallBytes::new(key), value, deadline: deadline.and_then(NonZeroI64::new) }
    }

    #[inline]
    pub fn deadline(&self) -> Option<Millis> {
        self.deadline.map(NonZeroI64::get)
    }

    pub(super) fn set_deadline(&mut self, deadline: Option<Millis>) {
        self.deadline = deadline.and_then(NonZeroI64::new);
    }

    /// What it points to.
    pub(super) fn heap_bytes(&self) -> usize {
        self.key.heap_bytes() + self.value.heap_bytes()
    }
}

#[derive(Clone, Copy)]
pub enum Record<'a> {
    Whole(&'a Whole),
    Packed(&'a [u8]),
}

/// The key and the value.
#[inline(always)]
fn split(cell: &[u8]) -> (&[u8], &[u8]) {
    let key_at = 2 + if cell[0] & HAS_DEADLINE == 0 { 0 } else { DEADLINE_SIZE };
    cell[key_at..].split_at(cell[1].into())
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn key(self) -> &'a [u8] {
        match self {
            Self::Whole(whole) => &whole.key,
            Self::Packed(cell) => split(cell).0,
        }
    }

    /// The last moment at which the key exists.
    #[inline(always)]
    pub fn deadline(self) -> Option<Millis> {
        match self {
            Self::Whole(whole) => whole.deadline(),
            Self::Packed(cell) if cell[0] & HAS_DEADLINE == 0 => None,
            Self::Packed(cell) => Some((u64::from_le_bytes(*cell.first_chunk()?) >> 16) as Millis),
        }
    }

    #[inline]
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Whole(whole) => whole.value.type_name(),
            Self::Packed(cell) => TYPE_NAMES[usize::from(cell[0] & !HAS_DEADLINE)],
        }
    }

    #[inline]
    pub fn value(self) -> Cow<'a, Value> {
        match self {
            Self::Whole(whole) => Cow::Borrowed(&whole.value),
            Self::Packed(cell) => Cow::Owned(unpack(cell)),
        }
    }

    /// The value, unless it is packed.
    #[inline(always)]
    pub fn whole_value(self) -> Option<&'a Value> {
        if let Self::Whole(whole) = self { Some(&whole.value) } else { None }
    }

    /// Those of a hash, without unpacking it.
    #[inline]
    pub fn fields(self) -> Result<Fields<'a>, WrongType> {
        match self {
            Self::Whole(whole) => FieldMap::of(&whole.value).map(FieldMap::fields),
            Self::Packed(cell) if cell[0] & !HAS_DEADLINE == HASH => {
                Ok(Fields::Packed(split(cell).1))
            }
            Self::Packed(_) => Err(WrongType),
        }
    }

    pub fn to_whole(self) -> Whole {
        Whole::new(self.key(), self.value().into_owned(), self.deadline())
    }

    /// Whether reading it builds a block, rather than copies bytes.
    #[inline]
    pub(super) fn is_slow_to_unpack(self) -> bool {
        matches!(self, Self::Packed(cell) if cell[0] & !HAS_DEADLINE >= SET)
    }

    /// Whether its own deadline has passed, or those of all its members.
    #[inline]
    pub fn has_expired(self, now: Millis) -> bool {
        self.deadline().is_some_and(|deadline| deadline < now)
            || self.timed().is_some_and(|timed| timed.latest() < now)
    }

    #[inline(always)]
    pub fn timed(self) -> Option<&'a Timed> {
        self.whole_value()?.as_timed()
    }

    /// The earliest deadline of the key or of a member.
    #[inline(always)]
    pub(super) fn next_deadline(self) -> Millis {
        let of_members = self.timed().map_or(Millis::MAX, Timed::earliest);
        self.deadline().unwrap_or(Millis::MAX).min(of_members)
    }

    /// The same, or when a submission stops counting in a window.
    #[inline(always)]
    pub(super) fn next_chore(self) -> Millis {
        let of_members = self.timed().map_or(Millis::MAX, Timed::next_chore);
        self.deadline().unwrap_or(Millis::MAX).min(of_members)
    }

    /// All its memory but its slot in the index.
    pub fn size(self) -> usize {
        match self {
            Self::Whole(whole) => size_of::<Whole>() + whole.heap_bytes(),
            Self::Packed(cell) => cell.len(),
        }
    }
}

pub(super) fn unpack(cell: &[u8]) -> Value {
    let bytes = split(cell).1;
    match cell[0] & !HAS_DEADLINE {
        STRING => ByteString::new(bytes).into(),
        HASH => FieldMap::unpack(bytes).into(),
        SET => tiny::unpack_set(bytes).into(),
        _ => tiny::unpack_sorted_set(bytes).into(),
    }
}

/// The type under which a value would be packed, if there is a fair chance that it fits.
#[inline(always)]
pub(super) fn packed_type(value: &Value) -> Option<u8> {
    let packed_type = match value {
        Value::String(string) if string.len() < MAX_CELL_SIZE => STRING,
        Value::Hash(hash) if hash.packed()?.len() < MAX_CELL_SIZE => HASH,
        Value::Set(set) if tiny::is_tiny(set.members()) => SET,
        Value::SortedSet(set) if tiny::is_tiny(set) => SORTED_SET,
        _ => return None,
    };
    (value.heap_bytes() <= MAX_UNPACKED_BYTES).then_some(packed_type)
}

/// Where cells are put together.
#[derive(Clone, Default)]
pub(super) struct Packer(Vec<u8>);

impl Packer {
    /// The record's cell, if it fits in one.
    pub fn pack(&mut self, key: &[u8], value: &Value, deadline: Option<Millis>) -> Option<&[u8]> {
        self.start(packed_type(value)?, key, deadline)?;
        match value {
            Value::String(string) => self.0.extend_from_slice(string),
            Value::Hash(hash) => self.0.extend_from_slice(hash.packed()?),
            Value::Set(set) => tiny::pack_set(set, &mut self.0),
            _ => tiny::pack_sorted_set(value.as_scored().ok()?, &mut self.0),
        }
        self.finish()
    }

    /// The same for a cell that gets another deadline.
    pub fn repack(&mut self, cell: &[u8], deadline: Option<Millis>) -> Option<&[u8]> {
        let (key, value) = split(cell);
        self.start(cell[0] & !HAS_DEADLINE, key, deadline)?;
        self.0.extend_from_slice(value);
        self.finish()
    }

    #[inline(always)]
    fn start(&mut self, packed_type: u8, key: &[u8], deadline: Option<Millis>) -> Option<()> {
        self.0.clear();
        let mark = if deadline.is_some() { HAS_DEADLINE } else { 0 };
        self.0.extend([packed_type | mark, key.len().try_into().ok()?]);
        if let Some(deadline) = deadline {
            (deadline >> (8 * DEADLINE_SIZE) == 0).then_some(())?;
            self.0.extend_from_slice(&deadline.to_le_bytes()[..DEADLINE_SIZE]);
        }
        self.0.extend_from_slice(key);
        Some(())
    }

    fn finish(&self) -> Option<&[u8]> {
        (self.0.len() <= MAX_CELL_SIZE).then_some(&self.0)
    }
}
