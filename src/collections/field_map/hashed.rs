//! A hash that has too many fields, or too long ones, to be packed.

use std::mem;

use super::Pair;
use crate::collections::{ByteString, Hash, Place, Table};

#[derive(Clone)]
pub struct Item {
    field: ByteString,
    value: ByteString,
}

impl Item {
    pub fn pair(&self) -> Pair<'_> {
        (&self.field, &self.value)
    }

    fn heap_bytes(&self) -> usize {
        self.field.heap_bytes() + self.value.heap_bytes()
    }
}

#[derive(Clone, Default)]
pub struct Hashed {
    items: Table<Item>,
    /// What the items point to.
    item_bytes: usize,
}

impl Hashed {
    pub fn items(&self) -> &Table<Item> {
        &self.items
    }

    pub fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.items.heap_bytes() + self.item_bytes
    }

    fn find(&self, field: &[u8]) -> Option<Place> {
        self.items.find(Hash::of(field), |item| *item.field == *field)
    }

    pub fn get(&self, field: &[u8]) -> Option<&[u8]> {
        self.find(field).map(|place| &*self.items.get(place).value)
    }

    pub fn share(&self, field: &[u8]) -> Option<(ByteString, ByteString)> {
        let Item { field, value } = self.items.get(self.find(field)?).clone();
        Some((field, value))
    }

    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> bool {
        let value = ByteString::new(value);
        if let Some(place) = self.find(field) {
            self.item_bytes += value.heap_bytes();
            self.item_bytes -=
                mem::replace(&mut self.items.get_mut(place).value, value).heap_bytes();
            return false;
        }
        let item = Item { field: ByteString::new(field), value };
        self.item_bytes += item.heap_bytes();
        self.items.insert(Hash::of(field), item);
        true
    }

    pub fn remove(&mut self, field: &[u8]) -> bool {
        let Some(place) = self.find(field) else {
            return false;
        };
        self.item_bytes -= self.items.remove(place).heap_bytes();
        true
    }
}
