//! What a key can hold.

use std::sync::LazyLock;

use crate::collections::{Set, SortedSet};

/// Freeing a collection of this many members takes long enough to be worth another thread.
const SLOW_TO_FREE_LEN: usize = 20_000;

#[derive(Clone)]
pub enum Value {
    SortedSet(SortedSet),
    Set(Set),
}

/// The key holds another type than the command works on.
#[derive(Debug)]
pub struct WrongType;

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::SortedSet(_) => "zset",
            Self::Set(_) => "set",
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
        }
    }

    /// Takes constant time, since every write asks.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::SortedSet(set) => set.heap_bytes(),
            Self::Set(set) => set.members().heap_bytes(),
        }
    }

    /// Either kind of set, as set algebra sees it.
    pub fn as_scored(&self) -> Result<&SortedSet, WrongType> {
        match self {
            Self::SortedSet(set) => Ok(set),
            Self::Set(set) => Ok(set.members()),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::SortedSet(set) => set.len(),
            Self::Set(set) => set.members().len(),
        }
    }

    /// No key holds an empty collection.
    #[inline]
    pub(super) fn is_empty_collection(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn is_slow_to_free(&self) -> bool {
        self.len() >= SLOW_TO_FREE_LEN
    }
}

/// A type for which a missing key and an empty value are the same thing.
pub trait Collection: Default + Into<Value> + 'static {
    fn of(value: &Value) -> Result<&Self, WrongType>;
    fn of_mut(value: &mut Value) -> Result<&mut Self, WrongType>;
    fn empty() -> &'static Self;
}

macro_rules! collection {
    ($name:ident) => {
        impl From<$name> for Value {
            fn from(collection: $name) -> Self {
                Self::$name(collection)
            }
        }

        impl Collection for $name {
            #[inline]
            fn of(value: &Value) -> Result<&Self, WrongType> {
                if let Value::$name(collection) = value { Ok(collection) } else { Err(WrongType) }
            }

            #[inline]
            fn of_mut(value: &mut Value) -> Result<&mut Self, WrongType> {
                if let Value::$name(collection) = value { Ok(collection) } else { Err(WrongType) }
            }

            fn empty() -> &'static Self {
                static EMPTY: LazyLock<$name> = LazyLock::new($name::default);
                &EMPTY
            }
        }
    };
}

collection!(SortedSet);
collection!(Set);
