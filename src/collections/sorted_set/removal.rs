//! Removing ranges of ranks.

use std::mem;
use std::ops::Range;

use triomphe::Arc;

use super::{Direction, Form, SortedSet};
use crate::collections::skiplist::burial;

/// This many members are removed, or built into a set, in about a millisecond.
const QUICK_LEN: usize = if cfg!(test) { 200 } else { 10_000 };

impl SortedSet {
    /// Takes time for each member, and frees them at once.
    #[inline]
    pub fn remove_range(&mut self, ranks: Range<usize>) {
        match &mut self.form {
            _ if ranks.is_empty() => return,
            Form::Large(list) if ranks.len() == list.len() => *self = Self::default(),
            Form::Large(list) => Arc::make_mut(list).remove_range(ranks),
            Form::Compact(block) => block.remove(ranks),
        }
        self.compact_if_small();
    }

    /// Takes next to no time for each member. If few stay, it builds a set of those and returns the
    /// old one, for the caller to free elsewhere. Otherwise the set may need [`Self::tidy`].
    #[inline]
    pub fn cut_out(&mut self, ranks: Range<usize>) -> Option<Self> {
        let kept = self.len() - ranks.len();
        match &mut self.form {
            Form::Large(_) if kept <= QUICK_LEN && ranks.len() > 3 * kept => {
                let rest = self.without(ranks);
                return Some(mem::replace(self, rest));
            }
            Form::Large(list) if ranks.len() > QUICK_LEN => {
                burial::bury_range(Arc::make_mut(list), ranks)
            }
            _ => self.remove_range(ranks),
        }
        None
    }

    fn without(&self, ranks: Range<usize>) -> Self {
        let above = self.range(ranks.end..self.len(), Direction::Ascending);
        let kept = self.iter().take(ranks.start).chain(above);
        let kept: Vec<_> = kept.map(|entry| (entry.member.into(), entry.score)).collect();
        Self::from_ordered(kept.into_iter())
    }

    /// Whether it holds no memory of members that were cut out.
    #[inline]
    pub fn is_tidy(&self) -> bool {
        !matches!(&self.form, Form::Large(list) if !burial::is_tidy(list))
    }

    /// Frees about this many of those, unless a clone shares them. Returns whether it did.
    pub fn tidy(&mut self, members: usize) -> bool {
        let Form::Large(list) = &mut self.form else { return false };
        Arc::get_mut(list)
            .map(|list| burial::tidy(list, members.div_ceil(super::MAX_LEN)))
            .is_some()
    }
}
