//! A block: up to 128 entries in one allocation. It is the whole of a small sorted set, and one
//! link in the bottom lane of a large one.
//!
//! ```text
//! header | shared prefix | tag of each row | end of each row, if they vary | rows | padding
//! ```
//!
//! A tag is one byte of the member's hash, so finding a member is a vector search over the tags.
//! An integer's tag also gives its lowest byte, which its row leaves out.
//! Clones share the allocation until one of them writes.

mod layout;
mod search;
mod view;

use std::ops::Range;
use std::sync::LazyLock;

use layout::{Layout, Shape, Spare};
use triomphe::{Arc, HeaderSlice};
pub use view::View;

use super::memory::{allocation_size, prefetch, prefetch_bytes, zeroed};
use super::{Entry, Probe};

pub const MAX_LEN: usize = 128;
/// How full a block is made in bulk, so that the next writes don't split it.
pub const BULK_LEN: usize = MAX_LEN * 7 / 8;
/// Bounds the bytes that an insertion moves. A longer member gets a block to itself.
pub const MAX_MEMBER_BYTES: usize = 8 * 1024;

/// Tags are compared this many at a time, so that many bytes follow the first of each group.
const TAG_GROUP: usize = 16;
const PADDING: usize = 8;
/// The reference count and the header.
const OVERHEAD: usize = size_of::<usize>() + size_of::<Header>();

static EMPTY: LazyLock<Block> = LazyLock::new(|| Block::allocate(Layout::default(), 0, 0));

#[derive(Clone, Copy)]
struct Header {
    layout: Layout,
    len: u8,
    /// How many rows the tag and end columns have room for.
    capacity: u8,
}

impl Header {
    #[inline]
    fn tags_at(&self) -> usize {
        self.layout.prefix_len.into()
    }

    #[inline]
    fn ends_at(&self) -> usize {
        self.tags_at() + usize::from(self.capacity)
    }

    #[inline]
    fn rows_at(&self) -> usize {
        self.ends_at() + usize::from(self.capacity) * self.layout.end_width()
    }
}

#[derive(Clone)]
pub struct Block(Arc<HeaderSlice<Header, [u8]>>);

/// The columns of a block, each at its full capacity.
struct Columns<'a> {
    header: &'a mut Header,
    prefix: &'a mut [u8],
    tags: &'a mut [u8],
    ends: &'a mut [[u8; 2]],
    rows: &'a mut [u8],
}

impl Default for Block {
    fn default() -> Self {
        EMPTY.clone()
    }
}

impl Block {
    pub fn can_hold(entries: &[Entry]) -> bool {
        let member_bytes = || entries.iter().map(|entry| entry.member.len()).sum::<usize>();
        entries.len() <= 1 || (entries.len() <= MAX_LEN && member_bytes() <= MAX_MEMBER_BYTES)
    }

    /// Packs entries that a block [can hold](Self::can_hold), each with its tag.
    pub fn pack(entries: &[Entry], tags: &[u8]) -> Self {
        Self::pack_with(entries, tags, Spare::Around)
    }

    fn pack_with(entries: &[Entry], tags: &[u8], spare: Spare) -> Self {
        let Some(first) = entries.first() else {
            return Self::default();
        };
        let layout = Layout::for_entries(entries, spare);
        let row_bytes = match layout.shape {
            Shape::Varied => entries.iter().map(|entry| layout.row_len(entry.member)).sum(),
            _ => entries.len() * layout.stride(),
        };
        let mut block = Self::allocate(layout, entries.len(), row_bytes);
        let columns = block.columns();
        columns.header.len = entries.len() as u8;
        if let len @ 1.. = columns.prefix.len() {
            first.member.with_bytes(|bytes| columns.prefix.copy_from_slice(&bytes[..len]));
        }
        columns.tags[..tags.len()].copy_from_slice(tags);
        let mut end = 0;
        for (row, entry) in entries.iter().enumerate() {
            layout.write_row(entry, &mut columns.rows[end..]);
            end += layout.row_len(entry.member);
            if let Some(slot) = columns.ends.get_mut(row) {
                *slot = (end as u16).to_le_bytes();
            }
        }
        block
    }

    /// The same, for entries whose tags are not known.
    pub fn pack_untagged(entries: &[Entry]) -> Self {
        let mut tags = [0; MAX_LEN];
        for (tag, entry) in tags.iter_mut().zip(entries) {
            *tag = Probe::from(entry.member).hash().tag();
        }
        Self::pack(entries, &tags[..entries.len()])
    }

    /// An empty block with room for `len` rows of `row_bytes` in all, and what else fits for free.
    fn allocate(layout: Layout, len: usize, row_bytes: usize) -> Self {
        let fixed = OVERHEAD + usize::from(layout.prefix_len) + PADDING;
        let used = len * (1 + layout.end_width()) + row_bytes;
        // Rows that differ only in their tags take no bytes, and so don't fill the last group of tags.
        let tag_groups = len.max(1).next_multiple_of(TAG_GROUP);
        let size = allocation_size(fixed + used.max(tag_groups - PADDING));
        let searchable = (size - fixed + PADDING) / TAG_GROUP * TAG_GROUP;
        let capacity = ((size - fixed) * len / used.max(1)).min(searchable).min(MAX_LEN) as u8;
        let header = Header { layout, len: 0, capacity };
        Self(zeroed(header, size - OVERHEAD))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.header.len.into()
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        OVERHEAD + self.0.slice.len()
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let (header, body) = (&self.0.header, &self.0.slice);
        let (prefix, from_tags) = body.split_at(header.tags_at());
        let from_ends = &from_tags[header.capacity.into()..];
        let (ends, rows) = from_ends.split_at(header.rows_at() - header.ends_at());
        View {
            layout: &header.layout,
            prefix,
            from_tags,
            len: self.len(),
            ends: ends.as_chunks().0,
            rows,
        }
    }

    /// Starts loading the block, so that a search in it waits for memory once.
    #[inline]
    pub fn prefetch(&self) {
        prefetch_bytes(self.0.heap_ptr().cast(), self.heap_bytes().min(2048));
    }

    /// Starts loading the header and the tags, unless a long prefix lies between them.
    #[inline]
    pub fn prefetch_tags(&self) {
        prefetch_bytes(self.0.heap_ptr().cast(), OVERHEAD + 16 + MAX_LEN);
    }

    /// Starts loading the reference count, ahead of a clone.
    #[inline]
    pub fn prefetch_count(&self) {
        prefetch(self.0.heap_ptr());
    }

    /// At least the bytes of its members, to judge cheaply whether two blocks can merge.
    pub fn member_bytes_bound(&self) -> usize {
        self.view().member_bytes_bound(0..self.len())
    }

    #[inline(always)]
    fn columns(&mut self) -> Columns<'_> {
        if !self.0.is_unique() {
            self.0 = Arc::from_header_and_slice(self.0.header, &self.0.slice);
        }
        let HeaderSlice { header, slice } = Arc::get_mut(&mut self.0).expect("just made unique");
        let (columns, rows) = slice.split_at_mut(header.rows_at());
        let (front, ends) = columns.split_at_mut(header.ends_at());
        let (prefix, tags) = front.split_at_mut(header.tags_at());
        Columns { header, prefix, tags, ends: ends.as_chunks_mut().0, rows }
    }

    /// Inserts `entry` before `row`. Returns false, with nothing changed, if the block is full.
    #[inline]
    pub fn insert(&mut self, row: usize, entry: Entry, tag: u8) -> bool {
        let view = self.view();
        let (len, layout) = (view.len(), *view.layout);
        if len == MAX_LEN {
            return false;
        }
        if len == 0 || !layout.can_encode(entry, view.prefix) {
            return self.repack_with(row, entry, tag);
        }
        let (start, end, added) =
            (view.offset(row), view.offset(len), layout.row_len(entry.member));
        if len == usize::from(self.0.header.capacity) || end + added + PADDING > view.rows.len() {
            if self.member_bytes_bound() + added > MAX_MEMBER_BYTES {
                return self.repack_with(row, entry, tag);
            }
            self.resize(len + 1, end + added);
        }

        let Columns { header, tags, ends, rows, .. } = self.columns();
        header.len += 1;
        tags.copy_within(row..len, row + 1);
        tags[row] = tag;
        rows.copy_within(start..end, start + added);
        layout.write_row(&entry, &mut rows[start..]);
        if layout.shape == Shape::Varied {
            ends.copy_within(row..len, row + 1);
            ends[row] = (start as u16).to_le_bytes();
            shift_ends(&mut ends[row..=len], added as i16);
        }
        true
    }

    /// The block's entries and tags as they would be with one more before `row`.
    pub fn unpack_with<'a>(
        &'a self,
        row: usize,
        entry: Entry<'a>,
        tag: u8,
    ) -> (Vec<Entry<'a>>, Vec<u8>) {
        let view = self.view();
        let entries = view.entries(0..row).chain([entry]).chain(view.entries(row..view.len()));
        (entries.collect(), [&view.tags()[..row], &[tag], &view.tags()[row..]].concat())
    }

    #[cold]
    fn repack_with(&mut self, row: usize, entry: Entry, tag: u8) -> bool {
        let (entries, tags) = self.unpack_with(row, entry, tag);
        let fits = Self::can_hold(&entries);
        if fits {
            let spare = if row == self.len() { Spare::Above } else { Spare::Around };
            *self = Self::pack_with(&entries, &tags, spare);
        }
        fits
    }

    #[inline]
    pub fn remove(&mut self, removed: Range<usize>) {
        let view = self.view();
        let len = view.len();
        let (start, stop, end) =
            (view.offset(removed.start), view.offset(removed.end), view.offset(len));
        let Columns { header, tags, ends, rows, .. } = self.columns();
        let kept = len - removed.len();
        header.len = kept as u8;
        tags.copy_within(removed.end..len, removed.start);
        rows.copy_within(stop..end, start);
        if header.layout.shape == Shape::Varied {
            ends.copy_within(removed.end..len, removed.start);
            shift_ends(&mut ends[removed.start..kept], -((stop - start) as i16));
        }
        let kept_bytes = end - (stop - start);
        if rows.len() > kept_bytes * 3 / 2 + 64 {
            self.resize(kept, kept_bytes);
        }
    }

    /// Moves to an allocation for `len` rows of `row_bytes`, which must hold the present ones.
    #[cold]
    fn resize(&mut self, len: usize, row_bytes: usize) {
        let old = self.view();
        let mut resized = Self::allocate(*old.layout, len, row_bytes);
        let new = resized.columns();
        let (ends, used) = (old.len().min(old.ends.len()), old.offset(old.len()));
        new.header.len = old.len() as u8;
        new.prefix.copy_from_slice(old.prefix);
        new.tags[..old.len()].copy_from_slice(old.tags());
        new.ends[..ends].copy_from_slice(&old.ends[..ends]);
        new.rows[..used].copy_from_slice(&old.rows[..used]);
        *self = resized;
    }
}

#[inline]
fn shift_ends(ends: &mut [[u8; 2]], by: i16) {
    for end in ends {
        *end = u16::from_le_bytes(*end).wrapping_add_signed(by).to_le_bytes();
    }
}
