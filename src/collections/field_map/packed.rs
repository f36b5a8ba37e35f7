//! A small hash in one allocation, in order of arrival.
//!
//! Two bytes count the pairs. Each pair is a byte for either length, the field, and the value.

use std::iter;
use std::ops::Range;

use super::Pair;
use crate::collections::buffer::Buffer;

/// Redis's limits for a listpack, within which programs see their fields in order of arrival.
const MAX_PAIRS: usize = 512;
const MAX_ITEM_LEN: usize = 64;

const COUNT_SIZE: usize = 2;
const LENGTHS_SIZE: usize = 2;

#[derive(Clone)]
pub struct Packed(Buffer);

impl Default for Packed {
    fn default() -> Self {
        Self(Buffer::new(&[0; COUNT_SIZE]))
    }
}

fn packed_size((field, value): Pair) -> usize {
    LENGTHS_SIZE + field.len() + value.len()
}

#[inline]
pub fn pairs_in(mut rest: &[u8]) -> impl Iterator<Item = Pair<'_>> {
    iter::from_fn(move || {
        let (&[field_len, value_len], bytes) = rest.split_first_chunk()?;
        let (field, bytes) = bytes.split_at(field_len.into());
        let (value, bytes) = bytes.split_at(value_len.into());
        rest = bytes;
        Some((field, value))
    })
}

impl Packed {
    /// From what [`Self::pairs`] gave.
    #[inline]
    pub fn from_pairs(pairs: &[u8]) -> Self {
        let mut packed = Self(Buffer::zeroed(COUNT_SIZE + pairs.len()));
        packed.0[COUNT_SIZE..].copy_from_slice(pairs);
        packed.set_len(packed.iter().count());
        packed
    }

    pub fn pairs(&self) -> &[u8] {
        &self.0[COUNT_SIZE..]
    }

    pub fn len(&self) -> usize {
        u16::from_le_bytes([self.0[0], self.0[1]]).into()
    }

    fn set_len(&mut self, len: usize) {
        self.0[..COUNT_SIZE].copy_from_slice(&(len as u16).to_le_bytes());
    }

    pub fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }

    pub fn iter(&self) -> impl Iterator<Item = Pair<'_>> {
        pairs_in(self.pairs())
    }

    /// Where the field's pair lies in the buffer.
    fn locate(&self, field: &[u8]) -> Option<Range<usize>> {
        let mut span = 0..COUNT_SIZE;
        self.iter().find_map(|pair| {
            span = span.end..span.end + packed_size(pair);
            (pair.0 == field).then(|| span.clone())
        })
    }

    /// Returns whether the field is new, or `None` if the pair doesn't fit.
    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> Option<bool> {
        let old = self.locate(field);
        let (is_new, end) = (old.is_none(), self.0.len());
        let len = self.len() + usize::from(is_new);
        if len > MAX_PAIRS || field.len().max(value.len()) > MAX_ITEM_LEN {
            return None;
        }
        let room = self.0.splice(old.unwrap_or(end..end), packed_size((field, value)));
        let (lengths, bytes) = room.split_at_mut(LENGTHS_SIZE);
        lengths.copy_from_slice(&[field.len() as u8, value.len() as u8]);
        bytes[..field.len()].copy_from_slice(field);
        bytes[field.len()..].copy_from_slice(value);
        self.set_len(len);
        Some(is_new)
    }

    pub fn remove(&mut self, field: &[u8]) -> bool {
        let Some(span) = self.locate(field) else {
            return false;
        };
        self.0.splice(span, 0);
        self.0.shrink();
        self.set_len(self.len() - 1);
        true
    }
}
