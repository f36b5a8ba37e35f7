//! A lane: a doubly linked list of blocks, addressed by small, stable ids.

use std::mem;
use std::ops::{Index, IndexMut};

pub type BlockId = u32;

const NONE: BlockId = BlockId::MAX;

/// The entry in the lane above that stands for a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Above {
    pub block: BlockId,
    pub slot: u32,
}

#[derive(Clone)]
pub struct Node<B> {
    pub block: B,
    pub above: Above,
    previous: BlockId,
    next: BlockId,
}

impl<B> Node<B> {
    #[inline]
    pub fn previous(&self) -> Option<BlockId> {
        (self.previous != NONE).then_some(self.previous)
    }

    #[inline]
    pub fn next(&self) -> Option<BlockId> {
        (self.next != NONE).then_some(self.next)
    }
}

/// Never empty.
#[derive(Clone)]
pub struct Lane<B> {
    /// Not a slab, so that finding a node's address doesn't read it.
    nodes: Vec<Node<B>>,
    /// The ids whose nodes hold only a default block.
    vacant: Vec<BlockId>,
    /// Unlinked blocks whose ids are not vacant yet, although their nodes look it.
    buried: Vec<(BlockId, B)>,
    first: BlockId,
    last: BlockId,
}

impl<B: Default> Lane<B> {
    pub fn new(block: B) -> Self {
        let nodes = vec![Node { block, above: Above::default(), previous: NONE, next: NONE }];
        Self { nodes, vacant: Vec::new(), buried: Vec::new(), first: 0, last: 0 }
    }

    pub fn len(&self) -> usize {
        self.nodes.len() - self.vacant.len() - self.buried.len()
    }

    /// Without what the blocks point to.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node<B>>()
    }

    #[inline]
    pub fn first(&self) -> BlockId {
        self.first
    }

    #[inline]
    pub fn last(&self) -> BlockId {
        self.last
    }

    /// Whether there is a node with this id, if only a vacant one.
    #[inline]
    pub fn has(&self, id: BlockId) -> bool {
        (id as usize) < self.nodes.len()
    }

    /// The caller enters the new block in the lane above.
    pub fn insert_after(&mut self, previous: BlockId, block: B) -> BlockId {
        let next = self[previous].next;
        let node = Node { block, above: Above::default(), previous, next };
        let id = self.vacant.pop().unwrap_or(self.nodes.len() as BlockId);
        match self.nodes.get_mut(id as usize) {
            Some(vacant) => *vacant = node,
            None => self.nodes.push(node),
        }
        self.join(previous, id);
        self.join(id, next);
        id
    }

    pub fn remove(&mut self, id: BlockId) -> Node<B> {
        self.vacant.push(id);
        self.unlink(id)
    }

    pub fn bury(&mut self, id: BlockId) {
        let Node { block, .. } = self.unlink(id);
        self.buried.push((id, block));
    }

    #[inline]
    pub fn buried(&self) -> &[(BlockId, B)] {
        &self.buried
    }

    /// Takes a buried block, and lets its id be used again.
    pub fn exhume(&mut self) -> Option<(BlockId, B)> {
        self.buried.pop().inspect(|&(id, _)| self.vacant.push(id))
    }

    fn unlink(&mut self, id: BlockId) -> Node<B> {
        let node = Node { block: mem::take(&mut self[id].block), ..self[id] };
        self.join(node.previous, node.next);
        node
    }

    fn join(&mut self, left: BlockId, right: BlockId) {
        match left {
            NONE => self.first = right,
            _ => self[left].next = right,
        }
        match right {
            NONE => self.last = left,
            _ => self[right].previous = left,
        }
    }

    /// A pair of neighbours under one express block, `id` among them, that `can_merge` accepts.
    pub fn mergeable_pair(
        &self,
        id: BlockId,
        can_merge: impl Fn(&B, &B) -> bool,
    ) -> Option<(BlockId, BlockId)> {
        let node = &self[id];
        let pairs = [node.previous().map(|left| (left, id)), node.next().map(|right| (id, right))];
        pairs.into_iter().flatten().find(|&(left, right)| {
            let (left, right) = (&self[left], &self[right]);
            left.above.block == right.above.block && can_merge(&left.block, &right.block)
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(self.first), |&id| self[id].next())
    }
}

impl<B: Clone> Lane<B> {
    /// A clone for which `prefetch` sees each block some time before it is cloned.
    pub fn clone_looking_ahead(&self, prefetch: impl Fn(&B)) -> Self {
        let mut ahead = self.nodes.iter().skip(16);
        let nodes = self.nodes.iter().map(|node| {
            ahead.next().inspect(|node| prefetch(&node.block));
            node.clone()
        });
        Self {
            nodes: nodes.collect(),
            vacant: self.vacant.clone(),
            buried: self.buried.clone(),
            ..*self
        }
    }
}

impl<B> Index<BlockId> for Lane<B> {
    type Output = Node<B>;

    #[inline]
    fn index(&self, id: BlockId) -> &Node<B> {
        &self.nodes[id as usize]
    }
}

impl<B> IndexMut<BlockId> for Lane<B> {
    #[inline]
    fn index_mut(&mut self, id: BlockId) -> &mut Node<B> {
        &mut self.nodes[id as usize]
    }
}
