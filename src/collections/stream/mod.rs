//! The stream: entries in order of id, and the groups that read them. Clones share their memory
//! until one of them writes.

mod block;
mod entries;
mod group;
mod id;
mod id_map;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use block::Entry;
pub use entries::{Entries, Keep};
pub use group::{Delivery, Group, Name};
pub use id::Id;
use triomphe::Arc;

/// The default is the absent stream, which a missing key reads as. Any change makes it present.
#[derive(Clone, Default)]
pub struct Stream(Option<Arc<Contents>>);

#[derive(Clone, Default)]
struct Contents {
    entries: Entries,
    groups: BTreeMap<Name, Group>,
    group_bytes: usize,
}

impl Stream {
    #[inline]
    pub fn is_present(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    fn contents(&self) -> &Contents {
        static NOTHING: LazyLock<Contents> = LazyLock::new(Contents::default);
        self.0.as_deref().unwrap_or_else(|| &NOTHING)
    }

    #[inline]
    fn contents_mut(&mut self) -> &mut Contents {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        size_of::<Contents>() + self.entries().heap_bytes() + self.contents().group_bytes
    }

    #[inline]
    pub fn entries(&self) -> &Entries {
        &self.contents().entries
    }

    #[inline]
    pub fn entries_mut(&mut self) -> &mut Entries {
        &mut self.contents_mut().entries
    }

    #[inline]
    pub fn groups(&self) -> &BTreeMap<Name, Group> {
        &self.contents().groups
    }

    /// The name is free.
    pub fn add_group(&mut self, name: &[u8], group: Group) {
        let contents = self.contents_mut();
        contents.group_bytes += size_of::<Group>() + name.len() + group.heap_bytes();
        contents.groups.insert(name.into(), group);
    }

    pub fn remove_group(&mut self, name: &[u8]) -> Option<Group> {
        let contents = self.contents_mut();
        let group = contents.groups.remove(name)?;
        contents.group_bytes -= size_of::<Group>() + name.len() + group.heap_bytes();
        Some(group)
    }

    /// `None` if there is no such group.
    #[inline]
    pub fn edit_group<R>(
        &mut self,
        name: &[u8],
        edit: impl FnOnce(&mut Group, &Entries) -> R,
    ) -> Option<R> {
        let Contents { entries, groups, group_bytes } = Arc::make_mut(self.0.as_mut()?);
        let group = groups.get_mut(name)?;
        *group_bytes -= group.heap_bytes();
        let result = edit(group, entries);
        *group_bytes += group.heap_bytes();
        Some(result)
    }

    /// Whether both have the same entries, groups and pending entries, at whatever times.
    pub fn has_contents_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.entries().range(Id::MIN..=Id::MAX));
        let owners = |group: &'_ Group| -> Vec<_> {
            group.pending_from(Id::MIN).map(|(id, it)| (*id, it.consumer.clone())).collect()
        };
        let [our_groups, their_groups] = [self, other].map(|stream| {
            stream.groups().iter().map(|(name, it)| (name, it.last_delivered, owners(it)))
        });
        self.entries().len() == other.entries().len()
            && ours.zip(theirs).all(|(a, b)| a.id == b.id && a.fields().eq(b.fields()))
            && our_groups.eq(their_groups)
    }
}
