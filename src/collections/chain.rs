//! A queue of blocks that knows their totals, for lists and streams.

use std::collections::VecDeque;
use std::ops::{Deref, Range};

pub trait Link {
    /// How many items it has.
    fn len(&self) -> usize;
    fn heap_bytes(&self) -> usize;
}

/// No block is empty.
#[derive(Clone)]
pub struct Chain<B> {
    blocks: VecDeque<B>,
    items: usize,
    bytes: usize,
}

impl<B> Default for Chain<B> {
    fn default() -> Self {
        Self { blocks: VecDeque::new(), items: 0, bytes: 0 }
    }
}

impl<B> Deref for Chain<B> {
    type Target = VecDeque<B>;

    #[inline]
    fn deref(&self) -> &VecDeque<B> {
        &self.blocks
    }
}

impl<B: Link> Chain<B> {
    #[inline]
    pub fn items(&self) -> usize {
        self.items
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<B>() + self.bytes
    }

    #[inline]
    pub fn edit(&mut self, at: usize, edit: impl FnOnce(&mut B)) {
        let block = &mut self.blocks[at];
        (self.items, self.bytes) = (self.items - block.len(), self.bytes - block.heap_bytes());
        edit(block);
        (self.items, self.bytes) = (self.items + block.len(), self.bytes + block.heap_bytes());
    }

    pub fn insert(&mut self, at: usize, block: B) {
        (self.items, self.bytes) = (self.items + block.len(), self.bytes + block.heap_bytes());
        self.blocks.insert(at, block);
    }

    pub fn append(&mut self, block: B) {
        self.insert(self.len(), block);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        for block in self.blocks.drain(range) {
            (self.items, self.bytes) = (self.items - block.len(), self.bytes - block.heap_bytes());
        }
        if self.blocks.len() < self.blocks.capacity() / 8 {
            self.blocks.shrink_to_fit();
        }
    }
}
