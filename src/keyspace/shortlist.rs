//! Which of many globs a key may match, from one pass over the key.
//!
//! Each glob has a clue: the piece of it that is spelt out, and that the fewest others have.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;

use crate::glob;

/// Bounds the automaton's size.
const MAX_CLUE_LEN: usize = 12;

#[derive(Clone)]
pub struct Shortlist {
    clues: AhoCorasick,
    /// The globs that have each clue, in order.
    globs: Vec<Vec<usize>>,
    /// Those that spell nothing out.
    clueless: Vec<usize>,
}

impl Shortlist {
    pub fn new<'a>(globs: impl Iterator<Item = &'a [u8]>) -> Self {
        let runs: Vec<_> = globs.map(glob::literal_runs).collect();
        let pieces = |at: usize| runs[at].iter().flat_map(|run| run.rchunks(MAX_CLUE_LEN));
        let counts = (0..runs.len()).flat_map(pieces).counts();
        let (mut by_clue, mut clueless) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for at in 0..runs.len() {
            match pieces(at).min_by_key(|piece| (counts[piece], Reverse(piece.len()))) {
                Some(clue) => by_clue.entry(clue).or_default().push(at),
                None => clueless.push(at),
            }
        }
        let clues = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(by_clue.keys());
        Self {
            clues: clues.expect("the clues are short"),
            globs: by_clue.into_values().collect(),
            clueless,
        }
    }

    /// The first of the globs that `matches` accepts. It is asked about few of them.
    pub fn first(&self, key: &[u8], matches: impl Fn(usize) -> bool) -> Option<usize> {
        let found =
            self.clues.find_overlapping_iter(key).map(|clue| &self.globs[clue.pattern()][..]);
        let mut lists: Vec<_> = found.collect();
        lists.sort_unstable_by_key(|list| list[0]);
        lists.dedup_by_key(|list| list[0]);
        lists.into_iter().chain([&self.clueless[..]]).fold(None, |best, list| {
            let mut earlier =
                list.iter().copied().take_while(|&at| best.is_none_or(|best| at < best));
            earlier.find(|&at| matches(at)).or(best)
        })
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
                assert_eq!(shortlist.first(&key, matches), (0..30).find(|&at| matches(at)));
            }
        }
    }
}
