//! Which of many globs a key may match, from one pass over the key.
//!
//! Each glob has a clue: the piece of it that is spelt out, and that the fewest others have.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;

use super::definition::MAX_DEFINITIONS;
use crate::glob;

/// Bounds the automaton's size.
const MAX_CLUE_LEN: usize = 12;

/// Many short lists in one, so that a search touches few cache lines.
#[derive(Clone)]
struct Lists<T> {
    items: Vec<T>,
    starts: Vec<usize>,
}

impl<T: Clone> Lists<T> {
    fn new<'a>(lists: impl Iterator<Item = &'a [T]>) -> Self
    where
        T: 'a,
    {
        let (mut items, mut starts) = (Vec::new(), vec![0]);
        for list in lists {
            items.extend_from_slice(list);
            starts.push(items.len());
        }
        Self { items, starts }
    }

    #[inline]
    fn get(&self, at: usize) -> &[T] {
        &self.items[self.starts[at]..self.starts[at + 1]]
    }
}

#[derive(Clone)]
pub struct Shortlist {
    globs: Lists<u8>,
    clues: AhoCorasick,
    /// The globs that have each clue. These lists are in order, and so are their first globs.
    by_clue: Lists<u16>,
    /// Those that spell nothing out.
    clueless: Vec<u16>,
}

impl Shortlist {
    pub fn new<'a>(globs: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let runs: Vec<_> = globs.clone().map(glob::literal_runs).collect();
        let pieces = |at: usize| runs[at].iter().flat_map(|run| run.rchunks(MAX_CLUE_LEN));
        let counts = (0..runs.len()).flat_map(pieces).counts();
        let (mut by_clue, mut clueless) = (BTreeMap::<_, Vec<u16>>::new(), Vec::new());
        for at in 0..runs.len() {
            match pieces(at).min_by_key(|piece| (counts[piece], Reverse(piece.len()))) {
                Some(clue) => by_clue.entry(clue).or_default().push(at as u16),
                None => clueless.push(at as u16),
            }
        }
        let (clues, by_clue): (Vec<_>, Vec<_>) =
            by_clue.into_iter().sorted_by_key(|(_, globs)| globs[0]).unzip();
        let clues =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).prefilter(false).build(clues);
        let (globs, by_clue) = (Lists::new(globs), Lists::new(by_clue.iter().map(Vec::as_slice)));
        Self { globs, clues: clues.expect("the clues are short"), by_clue, clueless }
    }

    /// The first of the globs that matches the key.
    pub fn first(&self, key: &[u8]) -> Option<usize> {
        let mut is_found = [0_u64; MAX_DEFINITIONS.div_ceil(64)];
        for clue in self.clues.find_overlapping_iter(key).map(|it| it.pattern().as_usize()) {
            is_found[clue / 64] |= 1 << (clue % 64);
        }
        let earliest = |best: Option<u16>, list: &[u16]| {
            let mut earlier = list.iter().take_while(|&&at| best.is_none_or(|best| at < best));
            earlier.find(|&&at| glob::matches(self.globs.get(at.into()), key)).copied().or(best)
        };
        let mut best = None;
        for (word, mut bits) in is_found.into_iter().enumerate() {
            while bits != 0 {
                best = earliest(best, self.by_clue.get(64 * word + bits.trailing_zeros() as usize));
                bits &= bits - 1;
            }
        }
        earliest(best, &self.clueless).map(usize::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_trying_each_glob_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut text = |pieces: &[&str], most| {
            let len = rng.usize(..most);
            (0..len).map(|_| *rng.choice(pieces).unwrap()).collect::<String>().into_bytes()
        };
        for _ in 0..200 {
            let pieces = ["a", "b", ":weekly:board:", "*", "?", "[ab]", "\\*", "\\"];
            let globs: Vec<_> = (0..30).map(|_| text(&pieces, 6)).collect();
            let shortlist = Shortlist::new(globs.iter().map(Vec::as_slice));
            for _ in 0..200 {
                let key = text(&["a", "b", ":weekly:board:", "*", "\\"], 6);
                let matches = |at: usize| glob::matches(&globs[at], &key);
                assert_eq!(shortlist.first(&key), (0..30).find(|&at| matches(at)));
            }
        }
    }
}
