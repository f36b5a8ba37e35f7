//! What a key can hold.

use std::sync::LazyLock;

use crate::collections::{ByteString, FieldMap, Set, SortedSet};
use crate::integer::parse_integer;

/// Freeing a collection of this many members takes long enough to be worth another thread.
const SLOW_TO_FREE_LEN: usize = 20_000;
/// So does returning this much memory to the system.
const SLOW_TO_FREE_BYTES: usize = 8 << 20;

/// The longest string that Redis keeps in one allocation with its header.
const MAX_EMBSTR_LEN: usize = 44;

#[derive(Clone)]
pub enum Value {
    SortedSet(SortedSet),
    Set(Set),
    String(ByteString),
    Hash(FieldMap),
}

// Every key pays for the largest variant.
const _: () = assert!(size_of::<Value>() <= 24);

/// The key holds another type than the command works on.
#[derive(Debug)]
pub struct WrongType;

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::SortedSet(_) => "zset",
            Self::Set(_) => "set",
            Self::String(_) => "string",
            Self::Hash(_) => "hash",
        }
    }

    /// The name that Redis has for the nearest of its own forms.
    pub fn encoding(&self) -> &'static str {
        match self {
            Self::SortedSet(set) if set.is_compact() => "listpack",
            Self::SortedSet(_) => "skiplist",
            Self::Set(set) if !set.members().is_compact() => "hashtable",
            Self::Set(set)
                if set.members().iter().all(|entry| entry.member.as_integer().is_some()) =>
            {
                "intset"
            }
            Self::Set(_) => "listpack",
            Self::String(string) if parse_integer(string).is_some() => "int",
            Self::String(string) if string.len() <= MAX_EMBSTR_LEN => "embstr",
            Self::String(_) => "raw",
            Self::Hash(hash) if hash.is_compact() => "listpack",
            Self::Hash(_) => "hashtable",
        }
    }

    /// Takes constant time, since every write asks.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::SortedSet(set) => set.heap_bytes(),
            Self::Set(set) => set.members().heap_bytes(),
            Self::String(string) => string.heap_bytes(),
            Self::Hash(hash) => hash.heap_bytes(),
        }
    }

    /// Either kind of set, as set algebra sees it.
    pub fn as_scored(&self) -> Result<&SortedSet, WrongType> {
        match self {
            Self::SortedSet(set) => Ok(set),
            Self::Set(set) => Ok(set.members()),
            Self::String(_) | Self::Hash(_) => Err(WrongType),
        }
    }

    /// A string counts as one item, even if it has no bytes.
    fn len(&self) -> usize {
        match self {
            Self::SortedSet(set) => set.len(),
            Self::Set(set) => set.members().len(),
            Self::String(string) => string.present().is_some().into(),
            Self::Hash(hash) => hash.len(),
        }
    }

    /// No key holds an empty collection.
    #[inline]
    pub(super) fn is_empty_collection(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn is_slow_to_free(&self) -> bool {
        self.len() >= SLOW_TO_FREE_LEN || self.heap_bytes() >= SLOW_TO_FREE_BYTES
    }
}

/// A type for which a missing key and the default value are the same thing.
pub trait Collection: Default + Into<Value> + 'static {
    fn of(value: &Value) -> Result<&Self, WrongType>;
    fn of_mut(value: &mut Value) -> Result<&mut Self, WrongType>;
    fn empty() -> &'static Self;
}

macro_rules! collection {
    ($variant:ident($name:ty)) => {
        impl From<$name> for Value {
            fn from(collection: $name) -> Self {
                Self::$variant(collection)
            }
        }

        impl Collection for $name {
            #[inline]
            fn of(value: &Value) -> Result<&Self, WrongType> {
                if let Value::$variant(collection) = value {
                    Ok(collection)
                } else {
                    Err(WrongType)
                }
            }

            #[inline]
            fn of_mut(value: &mut Value) -> Result<&mut Self, WrongType> {
                if let Value::$variant(collection) = value {
                    Ok(collection)
                } else {
                    Err(WrongType)
                }
            }

            fn empty() -> &'static Self {
                static EMPTY: LazyLock<$name> = LazyLock::new(<$name>::default);
                &EMPTY
            }
        }
    };
}

collection!(SortedSet(SortedSet));
collection!(Set(Set));
collection!(String(ByteString));
collection!(Hash(FieldMap));
