//! Growable bytes in one allocation, which clones share until one of them writes.

use std::ops::{Deref, DerefMut, Range};

use triomphe::{Arc, HeaderSlice};

use super::memory::{allocation_size, zeroed};

/// The reference count and the length.
const OVERHEAD: usize = 2 * size_of::<usize>();

/// The header is the length, and the slice is the whole capacity.
type Storage = HeaderSlice<usize, [u8]>;

#[derive(Clone)]
pub struct Buffer(Arc<Storage>);

impl Buffer {
    pub fn new(bytes: &[u8]) -> Self {
        Self(Arc::from_header_and_slice(bytes.len(), bytes))
    }

    /// With whatever room the allocation has to spare.
    #[inline]
    pub fn zeroed(len: usize) -> Self {
        Self(zeroed(len, allocation_size(OVERHEAD + len) - OVERHEAD))
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        allocation_size(OVERHEAD + self.0.slice.len())
    }

    /// Makes `range` be `len` bytes long, and returns those bytes for the caller to fill.
    pub fn splice(&mut self, range: Range<usize>, len: usize) -> &mut [u8] {
        let (old_len, capacity) = (self.len(), self.0.slice.len());
        let new_len = old_len - range.len() + len;
        if new_len > capacity {
            // Growing by a share of the size keeps repeated appends linear.
            self.reallocate(new_len.max(capacity + capacity / 8));
        }
        let storage = self.unshared();
        storage.slice.copy_within(range.end..old_len, range.start + len);
        storage.header = new_len;
        &mut storage.slice[range.start..][..len]
    }

    /// Gives the spare room back once it is most of the allocation.
    pub fn shrink(&mut self) {
        if self.len() < self.0.slice.len() / 2 {
            *self = Self::new(self);
        }
    }

    fn reallocate(&mut self, capacity: usize) {
        let mut moved = Self::zeroed(capacity);
        moved.unshared().header = self.len();
        moved.copy_from_slice(self);
        *self = moved;
    }

    fn unshared(&mut self) -> &mut Storage {
        if !self.0.is_unique() {
            self.0 = Arc::from_header_and_slice(self.len(), &self.0.slice);
        }
        Arc::get_mut(&mut self.0).expect("no clone shares it")
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0.slice[..self.0.header]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        let storage = self.unshared();
        &mut storage.slice[..storage.header]
    }
}
