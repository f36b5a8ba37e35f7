//! A page: some records that all have one size, side by side. Clones share it until one writes.

use std::iter;

use triomphe::Arc;

use super::record::{Record, Whole};
use crate::collections::{prefetch_all, unshared};

pub const MAX_CELLS: usize = 512;
/// With its reference count, a full page is a size that allocators hand out anyway.
const MAX_BYTES: usize = 12 * 1024;
const COUNT_SIZE: usize = size_of::<usize>();
/// Stands for the size of whole records. No cell is empty.
pub const WHOLE: u8 = 0;

#[derive(Clone)]
enum Cells {
    Whole(Arc<[Option<Whole>]>),
    Packed(Arc<[u8]>),
}

#[derive(Clone)]
pub struct Page {
    cells: Cells,
    size: u8,
    len: u16,
}

/// The items in room for at least `wanted`. A page grows fourfold, so that few keys take little.
fn grown<T: Clone + Default>(items: &mut Arc<[T]>, wanted: usize) -> &mut [T] {
    if items.len() < wanted {
        let fitting =
            [6, 4, 2, 0].map(|shift| ((MAX_BYTES >> shift) - COUNT_SIZE) / size_of::<T>());
        let len = fitting.into_iter().find(|&len| len >= wanted).expect("the page is not full");
        let mut larger: Arc<[T]> = iter::repeat_n(T::default(), len).collect();
        let old = unshared(items);
        unshared(&mut larger)[..old.len()].swap_with_slice(old);
        *items = larger;
    }
    unshared(items)
}

impl Page {
    pub fn new(size: u8) -> Self {
        let cells = match size {
            WHOLE => Cells::Whole(iter::empty().collect()),
            _ => Cells::Packed(iter::empty().collect()),
        };
        Self { cells, size, len: 0 }
    }

    #[inline]
    pub fn size(&self) -> u8 {
        self.size
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    pub fn is_full(&self) -> bool {
        let size = if self.size == WHOLE { size_of::<Option<Whole>>() } else { self.size.into() };
        self.len() == MAX_CELLS || (self.len() + 1) * size > MAX_BYTES - COUNT_SIZE
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Record<'_> {
        match &self.cells {
            Cells::Whole(records) => Record::Whole(records[at].as_ref().expect("it is in use")),
            Cells::Packed(bytes) => {
                Record::Packed(&bytes[at * usize::from(self.size)..][..self.size.into()])
            }
        }
    }

    #[inline]
    pub fn prefetch(&self, at: usize) {
        match &self.cells {
            Cells::Whole(records) => prefetch_all(&records[at]),
            Cells::Packed(bytes) => {
                prefetch_all(&bytes[at * usize::from(self.size)..][..self.size.into()]);
            }
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.len()).map(|at| self.get(at))
    }

    #[inline(always)]
    pub fn whole_mut(&mut self, at: usize) -> Option<&mut Whole> {
        let Cells::Whole(records) = &mut self.cells else { return None };
        unshared(records)[at].as_mut()
    }

    /// Puts a record that has the page's size at the end, or over the one `at`, which it returns.
    pub fn put_whole(&mut self, at: usize, whole: Whole) -> Option<Whole> {
        let Cells::Whole(records) = &mut self.cells else { unreachable!("it has the page's size") };
        self.len = self.len.max(at as u16 + 1);
        grown(records, at + 1)[at].replace(whole)
    }

    #[inline]
    pub fn put_packed(&mut self, at: usize, cell: &[u8]) {
        let Cells::Packed(bytes) = &mut self.cells else { unreachable!("it has the page's size") };
        self.len = self.len.max(at as u16 + 1);
        grown(bytes, (at + 1) * cell.len())[at * cell.len()..][..cell.len()].copy_from_slice(cell);
    }

    /// Removes the last record, and returns it if it is whole.
    pub fn pop(&mut self) -> Option<Whole> {
        self.len -= 1;
        let Cells::Whole(records) = &mut self.cells else { return None };
        unshared(records)[usize::from(self.len)].take()
    }
}
