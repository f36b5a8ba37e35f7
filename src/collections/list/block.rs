//! Some of a list's items, packed: all their bytes, and then one mark for each that gives its size.
//! So it reads from either end, at a cost of one byte for a short item.

use std::ops::Range;

use super::End;
use crate::collections::Member;
use crate::collections::buffer::Buffer;
use crate::collections::chain::Link;

/// A lower mark is the length of a text. From here on, one for each width of an integer.
const INTEGER: u8 = 240;
/// A text with its length in two bytes on either side.
const LONG: u8 = 254;
/// A text that has the block to itself.
const HUGE: u8 = 255;

/// The sizes that fill an allocation. A block stops at the first at which it has enough items.
/// 8 KiB isn't one, since only seven of those fit a page of the allocator's.
const SIZES: [usize; 3] = [2048 - 16, 4096 - 16, 12288 - 16];
const ENOUGH_ITEMS: usize = 32;
const MAX_LONG_LEN: usize = SIZES[2] - 5;

#[derive(Clone, Copy)]
pub struct Packed<'a> {
    mark: u8,
    member: Member<'a>,
    size: usize,
}

impl<'a> Packed<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let member = Member::new(bytes);
        let (mark, size) = match (member, bytes.len()) {
            (Member::Integer(value), _) => {
                let width = (72 - (value ^ value >> 63).leading_zeros()) / 8;
                (INTEGER + width as u8 - 1, width as usize)
            }
            (_, len) if len < INTEGER.into() => (len as u8, len),
            (_, len @ ..=MAX_LONG_LEN) => (LONG, len + 4),
            (_, len) => (HUGE, len),
        };
        Self { mark, member, size }
    }

    #[inline]
    fn write(self, into: &mut [u8]) {
        match self.member {
            Member::Integer(value) => into.copy_from_slice(&value.to_le_bytes()[..self.size]),
            text if self.mark == LONG => {
                let len = (text.len() as u16).to_le_bytes();
                into[..2].copy_from_slice(&len);
                text.with_bytes(|text| into[2..self.size - 2].copy_from_slice(text));
                into[self.size - 2..].copy_from_slice(&len);
            }
            text => text.with_bytes(|text| into.copy_from_slice(text)),
        }
    }
}

#[derive(Clone)]
pub struct Block {
    bytes: Buffer,
    len: u32,
}

impl Link for Block {
    #[inline]
    fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.bytes.heap_bytes()
    }
}

impl Block {
    pub fn of(item: Packed) -> Self {
        let mut block = Self { bytes: Buffer::new(&[]), len: 0 };
        block.push(End::Right, item);
        block
    }

    #[inline]
    pub fn has_room_for(&self, item: Packed) -> bool {
        let (now, then) = (self.bytes.len(), self.bytes.len() + item.size + 1);
        let passes_a_size = SIZES.iter().any(|&size| now <= size && size < then);
        let is_either_huge = item.mark == HUGE || self.bytes.last() == Some(&HUGE);
        then <= SIZES[2] && !is_either_huge && (!passes_a_size || self.len() < ENOUGH_ITEMS)
    }

    #[inline]
    pub fn push(&mut self, end: End, item: Packed) {
        let (marks_at, size) = (self.bytes.len() - self.len(), item.size);
        match end {
            End::Left => {
                let old_len = self.bytes.len();
                self.bytes.splice(old_len..old_len, size + 1);
                let bytes = &mut *self.bytes;
                bytes.copy_within(marks_at..old_len, marks_at + size + 1);
                bytes.copy_within(..marks_at, size);
                bytes[marks_at + size] = item.mark;
                item.write(&mut bytes[..size]);
            }
            End::Right => {
                let old_len = self.bytes.len();
                self.bytes.splice(old_len..old_len, size + 1)[size] = item.mark;
                let bytes = &mut *self.bytes;
                bytes.copy_within(marks_at..old_len, marks_at + size);
                item.write(&mut bytes[marks_at..marks_at + size]);
            }
        }
        self.len += 1;
    }

    #[inline]
    pub fn remove(&mut self, range: Range<usize>) {
        let (start, end) = (self.offset_of(range.start), self.offset_of(range.end));
        let marks_at = self.bytes.len() - self.len();
        self.bytes.splice(marks_at + range.start..marks_at + range.end, 0);
        self.bytes.splice(start..end, 0);
        self.len -= range.len() as u32;
        if self.bytes.len() < self.bytes.heap_bytes() / 8 {
            self.bytes.shrink();
        }
    }

    /// Where an item's bytes start, found from the nearer end.
    #[inline]
    fn offset_of(&self, index: usize) -> usize {
        let mut items = self.items();
        let all = items.data.len();
        if index <= self.len() / 2 {
            (0..index).for_each(|_| _ = items.next());
            all - items.data.len()
        } else {
            (index..self.len()).for_each(|_| _ = items.next_back());
            items.data.len()
        }
    }

    #[inline]
    pub fn items(&self) -> Items<'_> {
        let (data, marks) = self.bytes.split_at(self.bytes.len() - self.len());
        Items { data, marks }
    }
}

pub struct Items<'a> {
    data: &'a [u8],
    marks: &'a [u8],
}

impl<'a> Items<'a> {
    /// `length_at` is where a long item has its length.
    #[inline]
    fn size(&self, mark: u8, length_at: impl FnOnce() -> usize) -> usize {
        match mark {
            ..INTEGER => mark.into(),
            LONG => {
                let at = length_at();
                usize::from(u16::from_le_bytes([self.data[at], self.data[at + 1]])) + 4
            }
            HUGE => self.data.len(),
            _ => usize::from(mark - INTEGER) + 1,
        }
    }
}

#[inline]
fn unpack(mark: u8, bytes: &[u8]) -> Member<'_> {
    match mark {
        ..INTEGER | HUGE => Member::text(bytes),
        LONG => Member::text(&bytes[2..bytes.len() - 2]),
        _ => {
            let sign = i64::from(bytes[bytes.len() - 1] as i8) >> 8;
            Member::Integer(bytes.iter().rfold(sign, |high, &byte| high << 8 | i64::from(byte)))
        }
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Member<'a>;

    #[inline]
    fn next(&mut self) -> Option<Member<'a>> {
        let mark = *self.marks.split_off_first()?;
        Some(unpack(mark, self.data.split_off(..self.size(mark, || 0))?))
    }
}

impl<'a> DoubleEndedIterator for Items<'a> {
    #[inline]
    fn next_back(&mut self) -> Option<Member<'a>> {
        let (mark, len) = (*self.marks.split_off_last()?, self.data.len());
        Some(unpack(mark, self.data.split_off(len - self.size(mark, || len - 2)..)?))
    }
}
