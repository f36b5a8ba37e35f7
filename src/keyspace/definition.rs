//! What ZBOARD DEFINE says of the keys that match a pattern, and its words.

use std::cmp::Reverse;

use super::{Board, BoardError, Rule, Schedule, Window};
use crate::collections::{Direction, ScoreKind};
use crate::glob;
use crate::integer::parse_integer;
use crate::quote::quoted;

pub const MAX_DEFINITIONS: usize = 1000;

/// Which options there are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Current,
    /// So that THEN may be a pattern. Snapshots whose boards have no other option have such a list.
    OnlyCap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub pattern: Box<[u8]>,
    pub board: Board,
    pub schedule: Schedule,
}

pub(super) fn choice<T: Copy>(word: &[u8], choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes())).map(|it| it.1)
}

fn direction(word: Option<&&[u8]>) -> Option<Direction> {
    choice(word?, &Board::DIRECTIONS)
}

impl Definition {
    /// Parses `pattern HIGH|LOW` and its options.
    pub fn parse(mut words: &[&[u8]]) -> Result<Self, BoardError> {
        let definition = Self::take(&mut words, Grammar::Current)?;
        words.first().map_or(Ok(definition), |word| Err(BoardError::Option(quoted(word))))
    }

    /// Parses any number of them.
    pub fn parse_all(
        words: &[impl AsRef<[u8]>],
        grammar: Grammar,
    ) -> Result<Vec<Self>, BoardError> {
        let words: Vec<&[u8]> = words.iter().map(AsRef::as_ref).collect();
        let (mut rest, mut definitions) = (&words[..], Vec::new());
        while let Some(word) = rest.first() {
            if !definitions.is_empty() && direction(rest.get(1)).is_none() {
                return Err(BoardError::Option(quoted(word)));
            }
            definitions.push(Self::take(&mut rest, grammar)?);
        }
        Self::limited(definitions)
    }

    fn take(words: &mut &[&[u8]], grammar: Grammar) -> Result<Self, BoardError> {
        let best_first = direction(words.get(1)).ok_or(BoardError::Syntax)?;
        let pattern = glob::checked(words[0])?.into();
        let mut definition =
            Self { pattern, board: Board::new(best_first), schedule: Schedule::default() };
        let mut given = Vec::new();
        *words = &words[2..];
        while let Some((name, len)) = definition.read_option(words, grammar)? {
            if given.contains(&name) && !["THEN", "EVERY", "EXACT"].contains(&name) {
                return Err(BoardError::Repeated(name));
            }
            given.push(name);
            given.dedup();
            *words = &words[len..];
        }
        Ok(definition)
    }

    /// If `words` start with an option: its name, and how many words it has.
    fn read_option(
        &mut self,
        words: &[&[u8]],
        grammar: Grammar,
    ) -> Result<Option<(&'static str, usize)>, BoardError> {
        let Some((keyword, after)) = words.split_first() else { return Ok(None) };
        let Self { board, schedule, .. } = self;
        let is = |name: &str| keyword.eq_ignore_ascii_case(name.as_bytes());
        Ok(Some(match (after.first(), direction(after.first())) {
            (Some(cap), None) if is("CAP") => {
                let cap = parse_integer(cap).filter(|&cap| cap > 0).ok_or(BoardError::Cap)?;
                board.cap = Some(cap as usize);
                ("CAP", 2)
            }
            _ if grammar == Grammar::OnlyCap => return Ok(None),
            (_, Some(best_first)) if is("THEN") => {
                let kind = board.kind.then(best_first != board.best_first);
                board.kind = kind.ok_or(BoardError::Fields)?;
                ("THEN", 2)
            }
            // In a list, any other word before a direction is the next pattern.
            (_, Some(_)) => return Ok(None),
            _ if is("EXACT") => {
                board.kind = if board.kind.is_exact() { board.kind } else { ScoreKind::EXACT };
                ("EXACT", 1)
            }
            _ if let Some(rule) = choice(keyword, &Rule::NAMED) => {
                board.rule = rule;
                ("one of SUM, BEST and LAST", 1)
            }
            _ if is("KEEPTIES") => {
                board.keeps_ties = true;
                ("KEEPTIES", 1)
            }
            _ if is("EVERY") => schedule.add_unit(after.first_chunk()).map(|()| ("EVERY", 4))?,
            (Some(name), _) if is("ZONE") => schedule.set_zone(name).map(|()| ("ZONE", 2))?,
            _ if is("ROLLING") => {
                schedule.window = Some(Window::parse(after.first_chunk())?);
                ("ROLLING", 3)
            }
            _ => return Ok(None),
        }))
    }

    pub fn limited(all: Vec<Self>) -> Result<Vec<Self>, BoardError> {
        if all.len() <= MAX_DEFINITIONS { Ok(all) } else { Err(BoardError::TooMany) }
    }

    pub fn has_only_cap(&self) -> bool {
        let bare = Board { cap: self.board.cap, ..Board::new(self.board.best_first) };
        self.board == bare && self.schedule == Schedule::default()
    }

    /// What [`Self::parse`] reads.
    pub fn words(&self) -> Vec<Vec<u8>> {
        let (board, cap) = (self.board, self.board.cap.map(|cap| cap.to_string()));
        let mut options = vec![board.direction_name()];
        options.extend((board.kind == ScoreKind::EXACT).then_some("EXACT"));
        options.extend(board.direction_names().skip(1).flat_map(|name| ["THEN", name]));
        options.extend(cap.iter().flat_map(|cap| ["CAP", cap]));
        options.extend((board.rule != Rule::default()).then(|| board.rule.name()));
        options.extend(board.keeps_ties.then_some("KEEPTIES"));
        let schedule = self.schedule.words().into_iter().map(Vec::from);
        let options = options.into_iter().map(Vec::from).chain(schedule);
        [self.pattern.to_vec()].into_iter().chain(options).collect()
    }

    /// The more a pattern spells out, the earlier it comes. The order of defining plays no part.
    pub(super) fn precedence(&self) -> impl Ord + use<> {
        let (literals, stars) = glob::literals_and_stars(&self.pattern);
        (Reverse(literals), stars, self.pattern.clone())
    }
}
