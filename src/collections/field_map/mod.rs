//! What Redis calls a hash: packed while it is small, and a hash table after that.

mod hashed;
mod packed;
#[cfg(test)]
mod tests;

use fastrand::Rng;
use hashed::{Hashed, Item};
use packed::{Packed, pairs_in};
use triomphe::Arc;

use super::ByteString;
use crate::short;

/// A field and its value.
pub type Pair<'a> = (&'a [u8], &'a [u8]);

/// Clones share their memory until one of them writes.
#[derive(Clone)]
pub struct FieldMap(Form);

#[derive(Clone)]
enum Form {
    Packed(Packed),
    Hashed(Arc<Hashed>),
}

/// A map to look fields up in, which may still lie in the bytes that [`FieldMap::packed`] gave.
#[derive(Clone, Copy)]
pub enum Fields<'a> {
    Packed(&'a [u8]),
    Hashed(&'a Hashed),
}

impl<'a> Fields<'a> {
    pub const NONE: Self = Self::Packed(&[]);

    #[inline(always)]
    pub fn get(self, field: &[u8]) -> Option<&'a [u8]> {
        match self {
            Self::Packed(bytes) => {
                pairs_in(bytes).find(|pair| short::equal(pair.0, field)).map(|pair| pair.1)
            }
            Self::Hashed(hashed) => hashed.get(field),
        }
    }

    /// The field and its value as strings that outlive the map. Long ones are not copied.
    pub fn share(self, field: &[u8]) -> Option<(ByteString, ByteString)> {
        match self {
            Self::Packed(_) => Some((ByteString::new(field), ByteString::new(self.get(field)?))),
            Self::Hashed(hashed) => hashed.share(field),
        }
    }
}

impl Default for FieldMap {
    fn default() -> Self {
        Self(Form::Packed(Packed::default()))
    }
}

impl<'a> FromIterator<Pair<'a>> for FieldMap {
    fn from_iter<I: IntoIterator<Item = Pair<'a>>>(pairs: I) -> Self {
        let mut map = Self::default();
        for (field, value) in pairs {
            map.insert(field, value);
        }
        map
    }
}

impl FieldMap {
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Packed(packed) => packed.len(),
            Form::Hashed(hashed) => hashed.items().len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_compact(&self) -> bool {
        matches!(self.0, Form::Packed(_))
    }

    /// All of a compact map, for [`Self::unpack`].
    pub fn packed(&self) -> Option<&[u8]> {
        if let Form::Packed(packed) = &self.0 { Some(packed.pairs()) } else { None }
    }

    #[inline]
    pub fn unpack(bytes: &[u8]) -> Self {
        Self(Form::Packed(Packed::from_pairs(bytes)))
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            Form::Packed(packed) => packed.heap_bytes(),
            Form::Hashed(hashed) => hashed.heap_bytes(),
        }
    }

    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        match &self.0 {
            Form::Packed(packed) => Fields::Packed(packed.pairs()),
            Form::Hashed(hashed) => Fields::Hashed(hashed),
        }
    }

    pub fn get(&self, field: &[u8]) -> Option<&[u8]> {
        self.fields().get(field)
    }

    /// Returns whether the field is new.
    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> bool {
        match &mut self.0 {
            Form::Hashed(hashed) => Arc::make_mut(hashed).insert(field, value),
            Form::Packed(packed) => packed.insert(field, value).unwrap_or_else(|| {
                self.enlarge();
                self.insert(field, value)
            }),
        }
    }

    #[cold]
    fn enlarge(&mut self) {
        let mut hashed = Hashed::default();
        for (field, value) in self.iter() {
            hashed.insert(field, value);
        }
        self.0 = Form::Hashed(Arc::new(hashed));
    }

    /// Returns whether the field was there.
    pub fn remove(&mut self, field: &[u8]) -> bool {
        match &mut self.0 {
            Form::Packed(packed) => packed.remove(field),
            Form::Hashed(hashed) => Arc::make_mut(hashed).remove(field),
        }
    }

    /// In order of arrival while the map is compact.
    pub fn iter(&self) -> impl Iterator<Item = Pair<'_>> {
        let (packed, hashed) = match &self.0 {
            Form::Packed(packed) => (Some(packed.iter()), None),
            Form::Hashed(hashed) => (None, Some(hashed.items().iter().map(Item::pair))),
        };
        packed.into_iter().flatten().chain(hashed.into_iter().flatten())
    }

    /// Visits about `count` pairs, or all of a compact map. Returns the cursor to go on from, which
    /// is 0 at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, mut visit: impl FnMut(Pair<'a>)) -> u32 {
        match &self.0 {
            Form::Packed(packed) => {
                packed.iter().for_each(visit);
                0
            }
            Form::Hashed(hashed) => {
                hashed.items().scan(cursor, count, |_, item| visit(item.pair()))
            }
        }
    }

    /// Draws pairs with equal odds, each in constant time. The map must not be empty.
    pub fn sampler<'a>(&'a self) -> impl Fn(&mut Rng) -> Pair<'a> {
        let listed: Vec<_> = if self.is_compact() { self.iter().collect() } else { Vec::new() };
        move |rng| match &self.0 {
            Form::Packed(_) => listed[rng.usize(..listed.len())],
            Form::Hashed(hashed) => {
                let items = hashed.items();
                items.get(items.random(rng).expect("the map is not empty")).pair()
            }
        }
    }
}
