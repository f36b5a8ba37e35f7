//! The list: a queue of packed blocks, which clones share until one of them writes.

mod block;
#[cfg(test)]
mod tests;

use std::ops::Range;

use block::{Block, Packed};
use itertools::Either;
use triomphe::Arc;

use super::Member;
use super::chain::{Chain, Link};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Left,
    Right,
}

#[derive(Clone, Default)]
pub struct List(Form);

#[derive(Clone, Default)]
enum Form {
    #[default]
    Empty,
    One(Box<Block>),
    Many(Arc<Blocks>),
}

type Blocks = Chain<Block>;

impl Blocks {
    #[inline]
    fn push(&mut self, end: End, item: Packed) {
        let count = self.len();
        let (last, beyond) = if end == End::Left { (0, 0) } else { (count.wrapping_sub(1), count) };
        match self.get(last).is_some_and(|block| block.has_room_for(item)) {
            true => self.edit(last, |block| block.push(end, item)),
            false => self.insert(beyond, Block::of(item)),
        }
    }

    fn extend<'a>(&mut self, items: impl Iterator<Item = Member<'a>>) {
        items.for_each(|item| item.with_bytes(|bytes| self.push(End::Right, Packed::new(bytes))));
    }

    /// The block with this item and the item's place in it, found from the nearer end.
    #[inline]
    fn locate(&self, mut index: usize) -> (usize, usize) {
        if index < self.items() / 2 {
            let mut at = 0;
            while let Some(rest) = index.checked_sub(self[at].len()) {
                (at, index) = (at + 1, rest);
            }
            return (at, index);
        }
        let (mut at, mut start) = (self.len(), self.items());
        while start > index {
            at -= 1;
            start -= self[at].len();
        }
        (at, index - start)
    }

    #[inline]
    fn remove_items(&mut self, range: Range<usize>) {
        let ((first, from), (last, to)) = (self.locate(range.start), self.locate(range.end - 1));
        let (mut whole, last_len) = (first..last + 1, self[last].len());
        let in_last = if first == last { from } else { 0 }..to + 1;
        if in_last.len() < last_len {
            self.edit(last, |block| block.remove(in_last));
            whole.end -= 1;
        }
        if first < last && from > 0 {
            self.edit(first, |block| block.remove(from..block.len()));
            whole.start += 1;
        }
        if !whole.is_empty() {
            self.remove(whole);
        }
    }
}

impl List {
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Empty => 0,
            Form::One(block) => block.len(),
            Form::Many(many) => many.items(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_compact(&self) -> bool {
        !matches!(self.0, Form::Many(_))
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            Form::Empty => 0,
            Form::One(block) => size_of::<Block>() + block.heap_bytes(),
            Form::Many(many) => size_of::<Blocks>() + many.heap_bytes(),
        }
    }

    #[inline]
    pub fn push(&mut self, end: End, bytes: &[u8]) {
        let item = Packed::new(bytes);
        match &mut self.0 {
            Form::Empty => self.0 = Form::One(Block::of(item).into()),
            Form::One(block) if block.has_room_for(item) => block.push(end, item),
            _ => self.blocks_mut().push(end, item),
        }
    }

    #[inline]
    fn blocks_mut(&mut self) -> &mut Blocks {
        if !matches!(self.0, Form::Many(_)) {
            let mut many = Blocks::default();
            if let Form::One(block) = std::mem::take(&mut self.0) {
                many.insert(0, *block);
            }
            self.0 = Form::Many(Arc::new(many));
        }
        let Form::Many(many) = &mut self.0 else { unreachable!("it was just made so") };
        Arc::make_mut(many)
    }

    /// Goes back to the form without a queue, if it can.
    fn settle(&mut self) {
        if let Form::Many(many) = &self.0
            && many.len() <= 1
        {
            self.0 = many.front().map_or(Form::Empty, |it| Form::One(it.clone().into()));
        }
    }

    /// The items in order from one end, without the first `skipped`.
    #[inline]
    pub fn iter_from(&self, end: End, skipped: usize) -> impl Iterator<Item = Member<'_>> {
        let (blocks, skipped) = match (&self.0, end) {
            (Form::One(block), _) => (Either::Left(Some(&**block).into_iter()), skipped),
            (Form::Many(many), End::Left) if skipped < many.items() => {
                let (at, inside) = many.locate(skipped);
                (Either::Right(many.range(at..)), inside)
            }
            (Form::Many(many), End::Right) if skipped < many.items() => {
                let (at, inside) = many.locate(many.items() - 1 - skipped);
                (Either::Right(many.range(..=at)), many[at].len() - 1 - inside)
            }
            _ => (Either::Left(None.into_iter()), 0),
        };
        let items = blocks.flat_map(Block::items);
        if end == End::Left { Either::Left(items) } else { Either::Right(items.rev()) }
            .skip(skipped)
    }

    pub fn iter(&self) -> impl Iterator<Item = Member<'_>> {
        self.iter_from(End::Left, 0)
    }

    #[inline]
    pub fn remove_range(&mut self, range: Range<usize>) {
        match &mut self.0 {
            _ if range.is_empty() => {}
            Form::One(block) if range.len() < block.len() => block.remove(range),
            Form::Many(many) => {
                Arc::make_mut(many).remove_items(range);
                self.settle();
            }
            _ => self.0 = Form::Empty,
        }
    }

    /// Removes this many items, which it has, from one end.
    #[inline]
    pub fn remove_from(&mut self, end: End, count: usize) {
        self.remove_range(if end == End::Left { 0..count } else { self.len() - count..self.len() });
    }

    /// Puts an item before the one at `index`, or in its place.
    pub fn insert(&mut self, index: usize, bytes: &[u8], replaces: bool) {
        if index == self.len() {
            return self.push(End::Right, bytes);
        }
        let many = self.blocks_mut();
        let (at, inside) = many.locate(index);
        let (old, mut new) = (many[at].clone(), Blocks::default());
        new.extend(old.items().take(inside).chain([Member::text(bytes)]));
        new.extend(old.items().skip(inside + usize::from(replaces)));
        // A block that overflows is halved, or else each later insertion would split off a sliver.
        if new.len() == 2 && new[1].len() < new.items() / 3 {
            let (whole, half) = (std::mem::take(&mut new), old.len() / 2);
            let items = || whole.iter().flat_map(Block::items);
            let mut second = Blocks::default();
            new.extend(items().take(half));
            second.extend(items().skip(half));
            second.iter().for_each(|block| new.append(block.clone()));
        }
        many.remove(at..at + 1);
        new.iter().rev().for_each(|block| many.insert(at, block.clone()));
        self.settle();
    }

    /// Removes up to `most` equal items, those nearest to one end. Returns how many.
    pub fn remove_equal(&mut self, unwanted: Member, end: End, most: usize) -> usize {
        let len = self.len();
        let found = self.iter_from(end, 0).enumerate().filter(|&(_, item)| item == unwanted);
        let mut found =
            found.take(most).map(|(at, _)| if end == End::Left { at } else { len - 1 - at });
        let Some(nearest) = found.next() else { return 0 };
        let farthest = found.last().unwrap_or(nearest);
        if nearest == farthest {
            self.remove_range(nearest..nearest + 1);
            return 1;
        }
        let (span, many) = (nearest.min(farthest)..=nearest.max(farthest), self.blocks_mut());
        let ((first, inside), (last, _)) = (many.locate(*span.start()), many.locate(*span.end()));
        let (mut kept, mut start) = (Blocks::default(), span.start() - inside);
        many.range(..first).for_each(|it| kept.append(it.clone()));
        for block in many.range(first..=last) {
            let stays = |&(item, at): &(Member, usize)| item != unwanted || !span.contains(&at);
            match block.items().zip(start..).all(|it| stays(&it)) {
                true => kept.append(block.clone()),
                false => kept.extend(block.items().zip(start..).filter(stays).map(|it| it.0)),
            }
            start += block.len();
        }
        many.range(last + 1..).for_each(|it| kept.append(it.clone()));
        *many = kept;
        self.settle();
        len - self.len()
    }
}
