//! What ZBOARD DEFINE says of the keys that match a pattern, and its words.

use std::cmp::Reverse;

use crate::collections::{Direction, MAX_FIELDS, ScoreKind, Ties, Unfit};
use crate::glob;
use crate::integer::parse_integer;

pub const MAX_DEFINITIONS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    /// The direction in which the best member comes first.
    pub best_first: Direction,
    pub kind: ScoreKind,
    pub cap: Option<usize>,
}

impl Board {
    pub const DIRECTIONS: [(&str, Direction); 2] =
        [("HIGH", Direction::Descending), ("LOW", Direction::Ascending)];

    /// HIGH or LOW, for each field of a score.
    pub fn direction_names(self) -> impl ExactSizeIterator<Item = &'static str> {
        let is_low = self.best_first == Direction::Ascending;
        (0..self.kind.fields()).map(move |field| {
            Self::DIRECTIONS[usize::from(is_low != self.kind.is_inverted(field))].0
        })
    }

    pub fn direction_name(self) -> &'static str {
        self.direction_names().next().expect("a score has a field")
    }

    /// On a board, the newest is the worst of its score.
    #[inline]
    pub fn ties(board: Option<Self>) -> Ties {
        match board.map(|board| board.best_first) {
            None => Ties::ByMember,
            Some(Direction::Ascending) => Ties::NewestLast,
            Some(Direction::Descending) => Ties::NewestFirst,
        }
    }

    #[inline]
    pub fn kind(board: Option<Self>) -> ScoreKind {
        board.map_or(ScoreKind::DOUBLE, |board| board.kind)
    }

    /// Takes the option that `words` start with, if they do.
    fn take_option(&mut self, words: &mut &[&[u8]], grammar: Grammar) -> Result<bool, BoardError> {
        let Some((keyword, after)) = words.split_first() else { return Ok(false) };
        let is = |name: &str| keyword.eq_ignore_ascii_case(name.as_bytes());
        // In a list, any other word before a direction is the next pattern.
        *words = match (after.first().copied(), after.first().and_then(|word| direction(word))) {
            (Some(cap), None) if is("CAP") && self.cap.is_none() => {
                let cap = parse_integer(cap).filter(|&cap| cap > 0).ok_or(BoardError::Cap)?;
                self.cap = Some(cap as usize);
                &after[1..]
            }
            _ if grammar == Grammar::BeforeExact => return Ok(false),
            (_, None) if is("EXACT") => {
                self.kind = if self.kind.is_exact() { self.kind } else { ScoreKind::EXACT };
                after
            }
            (_, Some(best_first)) if is("THEN") => {
                let kind = self.kind.then(best_first != self.best_first);
                self.kind = kind.ok_or(BoardError::Fields)?;
                &after[1..]
            }
            _ => return Ok(false),
        };
        Ok(true)
    }
}

fn direction(word: &[u8]) -> Option<Direction> {
    let named = |(name, _): &(&str, _)| word.eq_ignore_ascii_case(name.as_bytes());
    Board::DIRECTIONS.into_iter().find(named).map(|(_, direction)| direction)
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BoardError {
    #[error(
        "syntax error: a board is a pattern, HIGH or LOW, and perhaps EXACT, THEN HIGH or LOW, and CAP n"
    )]
    Syntax,
    #[error("CAP should be an integer greater than 0")]
    Cap,
    #[error("a score may have at most {MAX_FIELDS} fields")]
    Fields,
    #[error(transparent)]
    Pattern(#[from] glob::TooLong),
    #[error(
        "there may be at most {MAX_DEFINITIONS} board definitions; one pattern can serve many keys"
    )]
    TooMany,
    #[error("{0}")]
    Unfit(Box<str>),
}

impl BoardError {
    pub fn unfit(key: &[u8], Unfit { member, cause }: Unfit) -> Self {
        let [key, member] =
            [key, &member].map(|it| String::from_utf8_lossy(&it[..it.len().min(128)]));
        Self::Unfit(format!("at the key '{key}', the score of '{member}' {cause}").into())
    }
}

/// Which options there are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Current,
    /// Only CAP, so that THEN may be a pattern. Snapshots without exact boards have such a list.
    BeforeExact,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub pattern: Box<[u8]>,
    pub board: Board,
}

impl Definition {
    /// Parses `pattern HIGH|LOW` and its options.
    pub fn parse(words: &[&[u8]]) -> Result<Self, BoardError> {
        let [only] =
            Self::parse_all(words, Grammar::Current)?.try_into().map_err(|_| BoardError::Syntax)?;
        Ok(only)
    }

    /// Parses any number of them.
    pub fn parse_all(
        words: &[impl AsRef<[u8]>],
        grammar: Grammar,
    ) -> Result<Vec<Self>, BoardError> {
        let words: Vec<&[u8]> = words.iter().map(AsRef::as_ref).collect();
        let (mut rest, mut definitions) = (&words[..], Vec::new());
        while let [pattern, best, after @ ..] = rest {
            let best_first = direction(best).ok_or(BoardError::Syntax)?;
            let mut board = Board { best_first, kind: ScoreKind::DOUBLE, cap: None };
            rest = after;
            while board.take_option(&mut rest, grammar)? {}
            definitions.push(Self { pattern: glob::checked(pattern)?.into(), board });
        }
        if rest.is_empty() { Self::limited(definitions) } else { Err(BoardError::Syntax) }
    }

    pub fn limited(all: Vec<Self>) -> Result<Vec<Self>, BoardError> {
        if all.len() <= MAX_DEFINITIONS { Ok(all) } else { Err(BoardError::TooMany) }
    }

    /// What [`Self::parse`] reads.
    pub fn words(&self) -> Vec<Vec<u8>> {
        let (board, cap) = (self.board, self.board.cap.map(|cap| cap.to_string()));
        let exact = (board.kind == ScoreKind::EXACT).then_some("EXACT");
        let later = board.direction_names().skip(1).flat_map(|name| ["THEN", name]);
        let options = [board.direction_name()].into_iter().chain(exact).chain(later).map(Vec::from);
        let cap = cap.into_iter().flat_map(|cap| ["CAP".into(), cap.into()]);
        [self.pattern.to_vec()].into_iter().chain(options).chain(cap).collect()
    }

    /// The more a pattern spells out, the earlier it comes. The order of defining plays no part.
    pub(super) fn precedence(&self) -> impl Ord + use<> {
        let (literals, stars) = glob::literals_and_stars(&self.pattern);
        (Reverse(literals), stars, self.pattern.clone())
    }
}
