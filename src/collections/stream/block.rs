//! A run of a stream's entries, packed. The names of the first entry's fields are stored once.
//!
//! An entry is three varints and then its items: its time since the block's, its sequence number, and
//! twice the size of its items, plus one if they are only values for the shared names.

use integer_encoding::VarInt;

use super::Id;
use crate::collections::Member;
use crate::collections::buffer::Buffer;
use crate::collections::chain::Link;

/// Redis's bounds on its own nodes, which decide where an approximate trim stops.
const MAX_ENTRIES: u8 = 100;
const MAX_BYTES: usize = 4096;
/// About how much more Redis spends on an entry.
const REDIS_OVERHEAD: usize = 6;

#[derive(Clone)]
pub struct Block {
    bytes: Buffer,
    /// Of the first and the last entry that it has ever had.
    base_millis: u64,
    pub last: Id,
    names_len: u32,
    len: u8,
    added: u8,
}

#[inline]
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (value, len) = u64::decode_var(bytes)?;
    *bytes = &bytes[len..];
    Some(value)
}

#[inline]
fn put_varint(into: &mut &mut [u8], value: u64) {
    let len = value.encode_var(into);
    *into = &mut std::mem::take(into)[len..];
}

/// Twice an integer plus one, or twice the length of the text that follows.
#[inline]
fn header_of(item: &[u8]) -> (u64, &[u8]) {
    match Member::new(item) {
        Member::Integer(value @ 0..) => ((value as u64) << 1 | 1, &[]),
        _ => ((item.len() as u64) << 1, item),
    }
}

#[inline]
fn size_of_items<'a>(items: impl Iterator<Item = &'a [u8]>) -> usize {
    items.map(header_of).map(|(header, text)| header.required_space() + text.len()).sum()
}

#[inline]
fn put_items<'a>(mut into: &mut [u8], items: impl Iterator<Item = &'a [u8]>) {
    for (header, text) in items.map(header_of) {
        put_varint(&mut into, header);
        into.split_off_mut(..text.len()).expect("its size was counted").copy_from_slice(text);
    }
}

#[derive(Clone, Copy)]
struct Items<'a>(&'a [u8]);

impl<'a> Iterator for Items<'a> {
    type Item = Member<'a>;

    #[inline]
    fn next(&mut self) -> Option<Member<'a>> {
        let header = take_varint(&mut self.0)?;
        match header & 1 {
            1 => Some(Member::Integer((header >> 1) as i64)),
            _ => self.0.split_off(..(header >> 1) as usize).map(Member::text),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub id: Id,
    /// Unless they are among its items.
    names: Option<Items<'a>>,
    items: Items<'a>,
}

impl<'a> Entry<'a> {
    /// Each name with its value.
    #[inline]
    pub fn fields(mut self) -> impl Iterator<Item = [Member<'a>; 2]> + Clone {
        std::iter::from_fn(move || {
            Some([self.names.as_mut().unwrap_or(&mut self.items).next()?, self.items.next()?])
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Entries<'a> {
    base_millis: u64,
    names: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        let millis = self.base_millis + take_varint(&mut self.rest)?;
        let (sequence, header) = (take_varint(&mut self.rest)?, take_varint(&mut self.rest)?);
        Some(Entry {
            id: Id { millis, sequence },
            names: (header & 1 == 1).then_some(Items(self.names)),
            items: Items(self.rest.split_off(..(header >> 1) as usize)?),
        })
    }
}

impl Link for Block {
    #[inline]
    fn len(&self) -> usize {
        self.len.into()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.bytes.heap_bytes()
    }
}

impl Block {
    pub fn of(id: Id, fields: &[[&[u8]; 2]]) -> Self {
        let (mut bytes, names) = (Buffer::new(&[]), fields.iter().map(|[name, _]| *name));
        let names_len = u32::try_from(size_of_items(names.clone())).unwrap_or(0);
        if names_len > 0 {
            put_items(bytes.splice(0..0, names_len as usize), names);
        }
        let mut block =
            Self { bytes, base_millis: id.millis, last: id, names_len, len: 0, added: 0 };
        block.push(id, fields);
        block
    }

    #[inline]
    pub fn has_room_for(&self, fields: &[[&[u8]; 2]]) -> bool {
        let more: usize = fields.as_flattened().iter().map(|item| item.len()).sum();
        let size = self.bytes.len() + usize::from(self.added) * REDIS_OVERHEAD;
        self.added < MAX_ENTRIES && size + more < MAX_BYTES
    }

    /// `id` is higher than any before.
    #[inline]
    pub fn push(&mut self, id: Id, fields: &[[&[u8]; 2]]) {
        let names = fields.iter().map(|[name, _]| Member::new(name));
        let shares_names = Items(self.entries().names).eq(names);
        let step = usize::from(shares_names);
        let items = fields.as_flattened()[step..].iter().step_by(1 + step).copied();
        let size = size_of_items(items.clone());
        let header = [id.millis - self.base_millis, id.sequence, (size << 1 | step) as u64];
        let (end, header_size) = (self.bytes.len(), header.map(VarInt::required_space));
        let mut into = self.bytes.splice(end..end, header_size.iter().sum::<usize>() + size);
        header.into_iter().for_each(|value| put_varint(&mut into, value));
        put_items(into, items);
        (self.last, self.len, self.added) = (id, self.len + 1, self.added + 1);
    }

    /// Gives back the room that it had for growing.
    pub fn seal(&mut self) {
        self.bytes = Buffer::new(&self.bytes);
    }

    #[inline]
    pub fn entries(&self) -> Entries<'_> {
        let (names, rest) = self.bytes.split_at(self.names_len as usize);
        Entries { base_millis: self.base_millis, names, rest }
    }

    /// Removes `count` entries, which it has, after the first `skipped`.
    pub fn remove(&mut self, skipped: usize, count: usize) {
        let mut entries = self.entries();
        let [start, end] = [skipped, count].map(|passed| {
            (0..passed).for_each(|_| _ = entries.next());
            self.bytes.len() - entries.rest.len()
        });
        self.bytes.splice(start..end, 0);
        self.bytes.shrink();
        self.len -= count as u8;
    }
}
