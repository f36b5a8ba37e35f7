//! What a key can hold.

use std::mem;
use std::sync::LazyLock;

use super::{Ledger, Timed, Timers};
use crate::collections::stream::Stream;
use crate::collections::{ByteString, FieldMap, List, ScoreKind, Set, SortedSet, conversion};
use crate::integer::parse_integer;

/// Freeing a collection of this many members takes long enough to be worth another thread.
const SLOW_TO_FREE_LEN: usize = 20_000;
/// So does returning this much memory to the system.
const SLOW_TO_FREE_BYTES: usize = 8 << 20;

pub fn is_slow_to_free(items: usize, bytes: usize) -> bool {
    items >= SLOW_TO_FREE_LEN || bytes >= SLOW_TO_FREE_BYTES
}

/// The longest string that Redis keeps in one allocation with its header.
const MAX_EMBSTR_LEN: usize = 44;

#[derive(Clone)]
pub enum Value {
    SortedSet(SortedSet),
    Timed(Box<Timed>),
    Set(Set),
    String(ByteString),
    Hash(FieldMap),
    List(List),
    Stream(Stream),
}

// Every key pays for the largest variant.
const _: () = assert!(size_of::<Value>() <= 24);

/// The key holds another type than the command works on.
#[derive(Debug)]
pub struct WrongType;

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::SortedSet(_) | Self::Timed(_) => "zset",
            Self::Set(_) => "set",
            Self::String(_) => "string",
            Self::Hash(_) => "hash",
            Self::List(_) => "list",
            Self::Stream(_) => "stream",
        }
    }

    /// The name that Redis has for the nearest of its own forms.
    pub fn encoding(&self) -> &'static str {
        match self {
            Self::SortedSet(set) if set.is_compact() => "listpack",
            Self::Timed(timed) if timed.members.is_compact() => "listpack",
            Self::SortedSet(_) | Self::Timed(_) => "skiplist",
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
            Self::List(list) if list.is_compact() => "listpack",
            Self::List(_) => "quicklist",
            Self::Stream(_) => "stream",
        }
    }

    /// Takes constant time, since every write asks.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::SortedSet(set) => set.heap_bytes(),
            Self::Timed(timed) => timed.heap_bytes(),
            Self::Set(set) => set.members().heap_bytes(),
            Self::String(string) => string.heap_bytes(),
            Self::Hash(hash) => hash.heap_bytes(),
            Self::List(list) => list.heap_bytes(),
            Self::Stream(stream) => stream.heap_bytes(),
        }
    }

    /// Either kind of set, as set algebra sees it.
    pub fn as_scored(&self) -> Result<&SortedSet, WrongType> {
        match self {
            Self::SortedSet(set) => Ok(set),
            Self::Timed(timed) => Ok(&timed.members),
            Self::Set(set) => Ok(set.members()),
            _ => Err(WrongType),
        }
    }

    #[inline]
    pub fn as_timed(&self) -> Option<&Timed> {
        if let Self::Timed(timed) = self { Some(timed) } else { None }
    }

    /// Unless it is no window, or one in which nothing counts.
    pub fn ledger(&self) -> Option<&Ledger> {
        Some(&self.as_timed()?.timers.ledger).filter(|ledger| !ledger.is_empty())
    }

    /// Only a window changes.
    pub(super) fn edit_ledger(&mut self, edit: impl FnOnce(&mut Ledger)) {
        _ = self.edit_sorted(|_, timers| timers.as_mut().map(|timers| edit(&mut timers.ledger)));
    }

    /// Lets `edit` change a sorted set's members, and their timers if any have one.
    #[inline]
    pub(super) fn edit_sorted<R>(
        &mut self,
        edit: impl FnOnce(&mut SortedSet, &mut Option<Timers>) -> R,
    ) -> Result<R, WrongType> {
        let (members, mut timers) = match self {
            Self::SortedSet(set) => (set, None),
            Self::Timed(timed) => (&mut timed.members, Some(mem::take(&mut timed.timers))),
            _ => return Err(WrongType),
        };
        let result = edit(members, &mut timers);
        if let Some(timers) = timers {
            *self = Timed::value(mem::take(members), timers);
        }
        Ok(result)
    }

    /// Only a sorted set changes. The kind must hold its scores.
    pub(super) fn rebuild(&mut self, kind: ScoreKind, are_ties_by_member: bool) {
        self.edit_sorted(|members, _| {
            *members = conversion::rebuilt(members, kind, are_ties_by_member)
        })
        .ok();
    }

    /// A string or a stream counts as one item, even if it is empty.
    fn len(&self) -> usize {
        match self {
            Self::SortedSet(set) => set.len(),
            Self::Timed(timed) => timed.members.len(),
            Self::Set(set) => set.members().len(),
            Self::String(string) => string.present().is_some().into(),
            Self::Hash(hash) => hash.len(),
            Self::List(list) => list.len(),
            Self::Stream(stream) => stream.is_present().into(),
        }
    }

    /// Whether both have the same contents, in whatever order. `effort` counts the items compared.
    pub fn has_contents_of(&self, other: &Self, effort: &mut u64) -> bool {
        let mut counted = |is_equal: bool| {
            *effort += 1;
            is_equal
        };
        counted(self.type_name() == other.type_name() && self.len() == other.len())
            && match (self, other) {
                (Self::String(ours), Self::String(theirs)) => ours[..] == theirs[..],
                (Self::Hash(ours), Self::Hash(theirs)) => {
                    ours.iter().all(|(field, value)| counted(theirs.get(field) == Some(value)))
                }
                (Self::List(ours), Self::List(theirs)) => {
                    ours.iter().zip(theirs.iter()).all(|(a, b)| counted(a == b))
                }
                (Self::Stream(ours), Self::Stream(theirs)) => {
                    ours.entries().runs().all(|_| counted(true)) && ours.has_contents_of(theirs)
                }
                _ => self.as_scored().ok().zip(other.as_scored().ok()).is_some_and(|(a, b)| {
                    a.iter().all(|it| counted(b.score(&it.member.into()) == Some(it.score)))
                }),
            }
    }

    /// No key holds an empty collection.
    #[inline]
    pub(super) fn is_empty_collection(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn is_slow_to_free(&self) -> bool {
        is_slow_to_free(self.len(), self.heap_bytes())
    }
}

/// A type for which a missing key and the default value are the same thing.
pub trait Collection: Default + Into<Value> + 'static {
    fn of(value: &Value) -> Result<&Self, WrongType>;
    fn empty() -> &'static Self;
}

/// A collection that commands change directly. A sorted set is changed through a `Draft`.
pub trait Editable: Collection {
    fn of_mut(value: &mut Value) -> Result<&mut Self, WrongType>;
}

macro_rules! collection {
    ($variant:ident($name:ty) $(, $other:pat => $found:expr)?) => {
        impl From<$name> for Value {
            fn from(collection: $name) -> Self {
                Self::$variant(collection)
            }
        }

        impl Collection for $name {
            #[inline]
            fn of(value: &Value) -> Result<&Self, WrongType> {
                match value {
                    Value::$variant(collection) => Ok(collection),
                    $($other => Ok($found),)?
                    _ => Err(WrongType),
                }
            }

            fn empty() -> &'static Self {
                static EMPTY: LazyLock<$name> = LazyLock::new(<$name>::default);
                &EMPTY
            }
        }
    };
}

macro_rules! editable {
    ($variant:ident($name:ty)) => {
        collection!($variant($name));

        impl Editable for $name {
            #[inline]
            fn of_mut(value: &mut Value) -> Result<&mut Self, WrongType> {
                match value {
                    Value::$variant(collection) => Ok(collection),
                    _ => Err(WrongType),
                }
            }
        }
    };
}

collection!(SortedSet(SortedSet), Value::Timed(timed) => timed.members());
editable!(Set(Set));
editable!(String(ByteString));
editable!(Hash(FieldMap));
editable!(List(List));
editable!(Stream(Stream));
