//! Boards: the sorted sets whose keys match a pattern, and whose ties go by arrival.

use std::cell::{OnceCell, RefCell};

use super::calendar::Period;
use super::series::{KnownPeriods, MAX_KEY_LEN, TOKENS_SUFFIX, WINDOW_SUFFIX, split_suffix};
use super::shortlist::Shortlist;
use super::{Board, BoardError, Collection, Definition, Ledger, Millis, Series, Value, Window};
use crate::collections::{ScoreKind, SortedSet, conversion};
use crate::{glob, short};

/// Up to this many patterns, trying each is quicker than making a shortlist.
const FEW: usize = 4;
/// A longer key is not worth a copy.
const MAX_REMEMBERED_LEN: usize = 256;

/// What is known of a value that is about to be stored.
#[derive(Clone, Copy, Default)]
pub struct Source {
    /// That of its scores. For the default, they are looked at.
    pub kind: ScoreKind,
    pub has_ties_by_arrival: bool,
}

/// The definitions, which hold in every database. The first that matches a key is its own,
/// unless the key is a period of another.
///
/// A sorted set's scores are always of the kind that its key's definition says.
#[derive(Clone, Default)]
pub struct Boards {
    definitions: Vec<Definition>,
    /// For each definition.
    known_periods: Vec<KnownPeriods>,
    has_exact: bool,
    has_schedules: bool,
    shortlist: OnceCell<Shortlist>,
    /// The last key that needed the shortlist, and its definition. The next is often the same.
    latest: RefCell<Option<(Vec<u8>, Option<usize>)>>,
}

impl Boards {
    pub fn new(mut definitions: Vec<Definition>) -> Self {
        definitions.sort_by_cached_key(Definition::precedence);
        definitions.dedup_by(|a, b| a.pattern == b.pattern);
        let has_exact = definitions.iter().any(|it| it.board.kind.is_exact());
        let has_schedules = definitions.iter().any(|it| !it.schedule.is_empty());
        let known_periods = vec![KnownPeriods::default(); definitions.len()];
        Self { definitions, known_periods, has_exact, has_schedules, ..Self::default() }
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    #[inline]
    pub fn has_exact(&self) -> bool {
        self.has_exact
    }

    pub(super) fn has_schedules(&self) -> bool {
        self.has_schedules
    }

    #[inline]
    pub fn of(&self, key: &[u8]) -> Option<Board> {
        self.governing(key).map(|definition| definition.board)
    }

    #[inline]
    pub fn is_exact(&self, key: &[u8]) -> bool {
        self.has_exact && Board::kind(self.of(key)).is_exact()
    }

    #[inline]
    pub fn governing(&self, key: &[u8]) -> Option<&Definition> {
        if self.has_schedules
            && let Some((definition, _)) = self.parent_of(key)
        {
            return Some(definition);
        }
        self.matching(key).map(|at| &self.definitions[at])
    }

    /// No pattern reaches a board's tokens, which a cap would drop.
    #[inline]
    fn matching(&self, key: &[u8]) -> Option<usize> {
        let found = match self.definitions.len() {
            ..=FEW => self.definitions.iter().position(|it| glob::matches(&it.pattern, key)),
            _ => self.search(key),
        };
        found.filter(|_| !key.ends_with(TOKENS_SUFFIX))
    }

    /// For a period or a window: the definition of its board, and its own suffix.
    #[inline(never)]
    fn parent_of<'k>(&self, key: &'k [u8]) -> Option<(&Definition, &'k [u8])> {
        let (base, suffix) = split_suffix(key)?;
        let definition = &self.definitions[self.matching(base)?];
        (!definition.schedule.is_empty()).then_some((definition, suffix))
    }

    /// For the key that scores are submitted to.
    pub fn series<'a>(&'a self, key: &'a [u8]) -> Result<Series<'a>, BoardError> {
        if key.len() > MAX_KEY_LEN {
            return Err(BoardError::LongKey);
        } else if self.is_period(key) {
            return Err(BoardError::IsPeriod);
        }
        let at = self.matching(key).ok_or(BoardError::Undefined)?;
        Ok(Series { key, definition: &self.definitions[at], known: &self.known_periods[at] })
    }

    /// For a key that is a window.
    pub fn window_of(&self, key: &[u8]) -> Option<(Board, Window)> {
        let (definition, _) = self.parent_of(key).filter(|&(_, suffix)| suffix == WINDOW_SUFFIX)?;
        Some((definition.board, definition.schedule.window?))
    }

    /// For a key that is a period.
    pub(super) fn deadline_of(&self, key: &[u8]) -> Option<Millis> {
        let (definition, suffix) = self.parent_of(key)?;
        definition.schedule.deadline_of(Period::of_suffix(suffix)?)
    }

    /// The key's board, if it has KEEPTIES.
    pub fn keeping_ties(&self, key: &[u8]) -> Option<Board> {
        self.of(key).filter(|board| board.keeps_ties)
    }

    /// Whether it is a period or a window.
    pub fn is_period(&self, key: &[u8]) -> bool {
        self.has_schedules && self.parent_of(key).is_some()
    }

    /// Whether it is a key that a board keeps beside its own.
    pub fn is_kept_by_board(&self, key: &[u8]) -> bool {
        self.holds_tokens(key) || self.is_period(key)
    }

    pub fn holds_tokens(&self, key: &[u8]) -> bool {
        key.ends_with(TOKENS_SUFFIX)
    }

    #[inline(never)]
    fn search(&self, key: &[u8]) -> Option<usize> {
        let mut latest = self.latest.borrow_mut();
        if let Some((_, found)) = latest.as_ref().filter(|(known, _)| short::equal(known, key)) {
            return *found;
        }
        let patterns = self.definitions.iter().map(|it| &*it.pattern);
        let shortlist = self.shortlist.get_or_init(|| Shortlist::new(patterns));
        let found = shortlist.first(key);
        if key.len() <= MAX_REMEMBERED_LEN {
            let latest = latest.get_or_insert_default();
            key.clone_into(&mut latest.0);
            latest.1 = found;
        }
        found
    }

    pub fn definition_of(&self, pattern: &[u8]) -> Option<&Definition> {
        self.definitions.iter().find(|it| *it.pattern == *pattern)
    }

    /// The same definitions, but with this one for a pattern, or with none.
    pub(super) fn with(
        &self,
        pattern: &[u8],
        own: Option<&Definition>,
    ) -> Result<Self, BoardError> {
        let others = self.definitions.iter().filter(|it| *it.pattern != *pattern);
        Definition::limited(others.chain(own).cloned().collect()).map(Self::new)
    }

    /// For the value of a key.
    pub fn source(&self, key: &[u8]) -> Source {
        let board = self.of(key);
        Source { kind: Board::kind(board), has_ties_by_arrival: board.is_some() }
    }

    /// The value as `key` must hold it. Only a board may keep ties in order of arrival, and only a
    /// window its submissions.
    pub fn fit(&self, key: &[u8], mut value: Value, from: Source) -> Result<Value, BoardError> {
        let Ok(set) = SortedSet::of(&value) else { return Ok(value) };
        let to = self.of(key);
        let kind = Board::kind(to);
        let is_known = kind.is_exact() && kind == from.kind;
        let differs = !is_known
            && conversion::differs_from(set, kind).map_err(|it| BoardError::unfit(key, it))?;
        let is_freed = to.is_none() && (from.has_ties_by_arrival || differs);
        if differs || is_freed {
            value.rebuild(kind, is_freed);
        }
        if let Some(ledger) = value.ledger() {
            let is_paused = self.window_of(key).is_none();
            // The running window of a board of this kind has only submissions that fit.
            let was_like_window =
                !ledger.is_paused && from.has_ties_by_arrival && from.kind == kind;
            if !is_paused && !was_like_window {
                ledger.check(kind).map_err(|it| BoardError::unfit(key, it))?;
            }
            value.edit_ledger(|ledger| match key.ends_with(WINDOW_SUFFIX) {
                true => ledger.is_paused = is_paused,
                false => *ledger = Ledger::default(),
            });
        }
        Ok(value)
    }
}
