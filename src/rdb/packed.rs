//! The three forms in which Redis packs a small collection into one string.

use super::error::{Cause, Result};
use crate::collections::Member;

const END: u8 = 0xff;
/// In the place of a count that doesn't fit.
const UNCOUNTED: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub enum Packing {
    Intset,
    Ziplist,
    Listpack,
}

impl Packing {
    /// Hands the items to `take`, `N` at a time.
    pub fn unpack<const N: usize>(
        self,
        bytes: &[u8],
        mut take: impl FnMut([Member; N]) -> Result,
    ) -> Result {
        let damaged = || {
            Cause::Damaged(match self {
                Self::Intset => "an intset is malformed",
                Self::Ziplist => "a ziplist is malformed",
                Self::Listpack => "a listpack is malformed",
            })
        };
        let mut items = Items::open(self, bytes).ok_or_else(damaged)?;
        let mut found = 0;
        while !items.rest.is_empty() {
            let mut group = [Member::Integer(0); N];
            for item in &mut group {
                *item = items.next().ok_or_else(damaged)?;
            }
            take(group)?;
            found += N;
        }
        if items.count.is_none_or(|count| count == found) { Ok(()) } else { Err(damaged()) }
    }
}

struct Items<'a> {
    packing: Packing,
    rest: &'a [u8],
    /// What the header says, if anything.
    count: Option<usize>,
    /// The bytes of each item of an intset.
    width: usize,
}

impl<'a> Items<'a> {
    fn open(packing: Packing, bytes: &'a [u8]) -> Option<Self> {
        let mut items = Self { packing, rest: bytes, count: None, width: 0 };
        let size = items.word()?;
        if let Packing::Intset = packing {
            (items.width, items.count) = (size, Some(items.word()?));
            return matches!(size, 2 | 4 | 8).then_some(items);
        }
        if let Packing::Ziplist = packing {
            let _last_item_at = items.word()?;
        }
        let count = u16::from_le_bytes(items.array()?);
        items.count = (count != UNCOUNTED).then_some(count.into());
        items.rest = items.rest.strip_suffix(&[END])?;
        (size == bytes.len()).then_some(items)
    }

    fn next(&mut self) -> Option<Member<'a>> {
        match self.packing {
            Packing::Intset => self.integer(self.width),
            Packing::Ziplist => self.ziplist_item(),
            Packing::Listpack => self.listpack_item(),
        }
    }

    fn ziplist_item(&mut self) -> Option<Member<'a>> {
        // The size of the item before, in one byte or five.
        match self.byte()? {
            END => return None,
            0xfe => _ = self.word()?,
            _ => {}
        }
        let len = match self.byte()? {
            len @ ..0x40 => len.into(),
            high @ 0x40..0x80 => self.short(high & 0x3f)?.into(),
            0x80 => u32::from_be_bytes(self.array()?) as usize,
            0xc0 => return self.integer(2),
            0xd0 => return self.integer(4),
            0xe0 => return self.integer(8),
            0xf0 => return self.integer(3),
            small @ 0xf1..=0xfd => return Some(Member::Integer((small - 0xf1).into())),
            0xfe => return self.integer(1),
            _ => return None,
        };
        self.text(len)
    }

    fn listpack_item(&mut self) -> Option<Member<'a>> {
        let before = self.rest.len();
        let item = match self.byte()? {
            small @ ..0x80 => Some(Member::Integer(small.into())),
            len @ 0x80..0xc0 => self.text((len & 0x3f).into()),
            // Thirteen bits with a sign.
            high @ 0xc0..0xe0 => {
                Some(Member::Integer(((self.short(high)? << 3) as i16 >> 3).into()))
            }
            high @ 0xe0..0xf0 => self.short(high & 0x0f).and_then(|len| self.text(len.into())),
            0xf0 => self.word().and_then(|len| self.text(len)),
            0xf1 => self.integer(2),
            0xf2 => self.integer(3),
            0xf3 => self.integer(4),
            0xf4 => self.integer(8),
            _ => None,
        }?;
        // The item's size follows it, seven bits to a byte. Where Redis is just short of needing
        // another byte, some versions spend it, on a leading zero.
        let size = before - self.rest.len();
        let padding = usize::from(self.rest.first() == Some(&0));
        self.rest.split_off(..padding + size.ilog2() as usize / 7 + 1)?;
        Some(item)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.rest.split_off(..N)?.try_into().ok()
    }

    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Sixteen bits, of which the `high` ones are already read.
    fn short(&mut self, high: u8) -> Option<u16> {
        Some(u16::from_be_bytes([high, self.byte()?]))
    }

    fn word(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.array()?) as usize)
    }

    fn text(&mut self, len: usize) -> Option<Member<'a>> {
        self.rest.split_off(..len).map(Member::text)
    }

    /// Little-endian, with a sign.
    fn integer(&mut self, width: usize) -> Option<Member<'a>> {
        let mut word = [0; 8];
        word[8 - width..].copy_from_slice(self.rest.split_off(..width)?);
        Some(Member::Integer(i64::from_le_bytes(word) >> (64 - 8 * width)))
    }
}
