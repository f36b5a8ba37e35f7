//! Writing Redis's listpack, which is the only form that it takes for a stream's entries.

use crate::collections::Member;

const HEADER_LEN: usize = 6;

pub struct Listpack {
    bytes: Vec<u8>,
    len: usize,
}

impl Default for Listpack {
    fn default() -> Self {
        Self { bytes: vec![0; HEADER_LEN], len: 0 }
    }
}

impl Listpack {
    pub fn push_integer(&mut self, value: i64) {
        self.push(Member::Integer(value));
    }

    pub fn push(&mut self, item: Member) {
        let (start, bytes) = (self.bytes.len(), &mut self.bytes);
        match item {
            Member::Integer(small @ 0..0x80) => bytes.push(small as u8),
            Member::Integer(value @ -0x1000..0x1000) => {
                bytes.extend((0xc000 | value as u16 & 0x1fff).to_be_bytes());
            }
            Member::Integer(value) => {
                let (tag, width) = match value {
                    -0x8000..0x8000 => (0xf1, 2),
                    -0x80_0000..0x80_0000 => (0xf2, 3),
                    -0x8000_0000..0x8000_0000 => (0xf3, 4),
                    _ => (0xf4, 8),
                };
                bytes.push(tag);
                bytes.extend(&value.to_le_bytes()[..width]);
            }
            Member::Text { .. } | Member::Id(..) => {
                match item.len() {
                    len @ ..0x40 => bytes.push(0x80 | len as u8),
                    len @ ..0x1000 => bytes.extend((0xe000 | len as u16).to_be_bytes()),
                    len => bytes.extend([&[0xf0][..], &(len as u32).to_le_bytes()].concat()),
                }
                item.with_bytes(|text| bytes.extend(text));
            }
        }
        // Its size follows, seven bits to a byte, to be read backwards.
        let size = bytes.len() - start;
        let width = size.ilog2() / 7 + 1;
        let part =
            |at: u32| (size >> (7 * at)) as u8 & 0x7f | if at + 1 == width { 0 } else { 0x80 };
        bytes.extend((0..width).rev().map(part));
        self.len += 1;
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.push(0xff);
        let (size, len) = (self.bytes.len() as u32, self.len.try_into().unwrap_or(u16::MAX));
        self.bytes[..4].copy_from_slice(&size.to_le_bytes());
        self.bytes[4..HEADER_LEN].copy_from_slice(&len.to_le_bytes());
        self.bytes
    }
}
