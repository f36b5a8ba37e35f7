//! The plain set: a sorted set in order of arrival, where every score is 1.
//!
//! Equal scores take no room in a block and a new member goes on the end, so this is both smaller
//! than a hash table of members and nearly as quick. It is also how set algebra must see it.

use super::{Builder, Duplicate, Entry, Member, Probe, SortedSet, Ties};

#[derive(Clone, Default)]
pub struct Set(pub(super) SortedSet);

impl Set {
    pub(super) const SCORE: f64 = 1.0;

    pub fn from_distinct<'a>(members: impl ExactSizeIterator<Item = Probe<'a>>) -> Self {
        Self(SortedSet::from_ordered(members.map(|probe| (probe, Self::SCORE))))
    }

    /// The members, for reading.
    #[inline]
    pub fn members(&self) -> &SortedSet {
        &self.0
    }

    pub fn into_members(self) -> SortedSet {
        self.0
    }

    #[inline]
    pub fn contains(&self, probe: &Probe) -> bool {
        self.0.score(probe).is_some()
    }

    /// Returns whether the member is new.
    #[inline]
    pub fn insert(&mut self, probe: &Probe) -> bool {
        let len = self.0.len();
        self.0.update(probe, Ties::NewestLast, |_| Some(Self::SCORE.into()));
        self.0.len() > len
    }

    /// Returns whether the member was there.
    #[inline]
    pub fn remove(&mut self, probe: &Probe) -> bool {
        self.0.remove(probe)
    }
}

/// Builds a set in bulk from members that may turn out not to be distinct.
pub struct SetBuilder(Builder);

impl Default for SetBuilder {
    fn default() -> Self {
        Self(Builder::new(Ties::NewestLast))
    }
}

impl SetBuilder {
    #[inline]
    pub fn push(&mut self, member: Member) {
        self.0.push(Entry { score: Set::SCORE.into(), member });
    }

    pub fn finish(self) -> Result<Set, Duplicate> {
        self.0.finish().map(Set)
    }
}
