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

#[derive(Clone)]
pub struct Shortlist {
    clues: AhoCorasick,
    /// The globs that have each clue. These lists are in order, and so are their first globs.
    globs: Vec<Vec<usize>>,
    /// Those that spell nothing out.
    clueless: Vec<usize>,
}

impl Shortlist {
    pub fn new<'a>(globs: impl Iterator<Item = &'a [u8]>) -> Self {
        let runs: Vec<_> = globs.map(glob::literal_runs).collect();
        let pieces = |at: usize| runs[at].iter().flat_map(|run| run.rchunks(MAX_CLUE_LEN));
        let counts = (0..runs.len()).flat_map(pieces).counts();
        let (mut by_clue, mut clueless) = (BTreeMap::<_, Vec<usize>>::new(), Vec::new());
        for at in 0..runs.len() {
            match pieces(at).min_by_key(|piece| (counts[piece], Reverse(piece.len()))) {
                Some(clue) => by_clue.entry(clue).or_default().push(at),
                None => clueless.push(at),
            }
        }
        let (clues, globs): (Vec<_>, _) =
            by_clue.into_iter().sorted_by_key(|(_, globs)| globs[0]).unzip();
        let clues =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).prefilter(false).build(clues);
        Self { clues: clues.expect("the clues are short"), globs, clueless }
    }

    /// The first of the globs that `matches` accepts. It is asked about few of them.
    pub fn first(&self, key: &[u8], matches: impl Fn(usize) -> bool) -> Option<usize> {
        let mut is_found = [0_u64; MAX_DEFINITIONS.div_ceil(64)];
        for clue in self.clues.find_overlapping_iter(key).map(|it| it.pattern().as_usize()) {
            is_found[clue / 64] |= 1 << (clue % 64);
        }
        let earliest = |best: Option<usize>, list: &[usize]| {
            let mut earlier = list.iter().take_while(|&&at| best.is_none_or(|best| at < best));
            earlier.find(|&&at| matches(at)).copied().or(best)
        };
        let mut best = None;
        for (lists, mut bits) in self.globs.chunks(64).zip(is_found) {
            while bits != 0 {
                best = earliest(best, &lists[bits.trailing_zeros() as usize]);
                bits &= bits - 1;
            }
        }
        earliest(best, &self.clueless)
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
