//! An immutable byte string that needs no allocation when it is short.

use std::ops::Deref;

use super::memory::allocation_size;

const INLINE_CAPACITY: usize = 22;

#[derive(Clone, Debug)]
pub struct SmallBytes(Storage);

#[derive(Clone, Debug)]
enum Storage {
    Inline(u8, [u8; INLINE_CAPACITY]),
    Heap(Box<[u8]>),
}

impl SmallBytes {
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.len() > INLINE_CAPACITY {
            return Self(Storage::Heap(bytes.into()));
        }
        let mut inline = [0; INLINE_CAPACITY];
        inline[..bytes.len()].copy_from_slice(bytes);
        Self(Storage::Inline(bytes.len() as u8, inline))
    }

    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            Storage::Inline(..) => 0,
            Storage::Heap(bytes) => allocation_size(bytes.len()),
        }
    }
}

impl Deref for SmallBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline(len, bytes) => &bytes[..usize::from(*len)],
            Storage::Heap(bytes) => bytes,
        }
    }
}
