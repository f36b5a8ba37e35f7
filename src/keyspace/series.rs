//! A board, and the keys beside it: its periods, its window and its tokens.

use std::cell::RefCell;
use std::iter;
use std::ops::Range;

use super::calendar::Period;
use super::{Board, BoardError, Definition, Millis, Unit};

pub(super) const WINDOW_SUFFIX: &[u8] = b"@rolling";
pub(super) const TOKENS_SUFFIX: &[u8] = b"@zsetd:tokens";

/// Each of thousands of periods repeats it.
pub(super) const MAX_KEY_LEN: usize = 4096;

/// How far a submission's time may lie ahead of the server's clock.
pub const MAX_LEAD: Millis = 5 * 60_000;

/// The key that this one would be a period or the window of, and its suffix.
#[inline]
pub(super) fn split_suffix(key: &[u8]) -> Option<(&[u8], &[u8])> {
    let (base, suffix) = key.split_at(memchr::memrchr(b'@', key)?);
    (suffix == WINDOW_SUFFIX || Unit::of_suffix(suffix).is_some()).then_some((base, suffix))
}

#[derive(Clone)]
struct Known {
    span: Range<Millis>,
    suffix: String,
    deadline: Millis,
}

/// The latest period of each unit that a definition was asked for. The next is nearly always the same.
#[derive(Clone, Default)]
pub(super) struct KnownPeriods([RefCell<Option<Known>>; 4]);

pub struct Series<'a> {
    pub(super) key: &'a [u8],
    pub(super) definition: &'a Definition,
    pub(super) known: &'a KnownPeriods,
}

impl Series<'_> {
    pub fn board(&self) -> Board {
        self.definition.board
    }

    pub fn has_periods(&self) -> bool {
        !self.definition.schedule.is_empty()
    }

    pub fn tokens_key(&self) -> Vec<u8> {
        [self.key, TOKENS_SUFFIX].concat()
    }

    /// The key of each period that `moment` lies in, and its deadline.
    pub fn periods_at(&self, moment: Millis) -> impl Iterator<Item = (Vec<u8>, Millis)> {
        self.definition.schedule.units().filter_map(move |(unit, _)| self.period_at(unit, moment))
    }

    fn period_at(&self, unit: Unit, moment: Millis) -> Option<(Vec<u8>, Millis)> {
        let (schedule, mut known) =
            (&self.definition.schedule, self.known.0[unit as usize].borrow_mut());
        if known.as_ref().is_none_or(|known| !known.span.contains(&moment)) {
            let (zone, period) = (&schedule.zone, Period::at(unit, moment, &schedule.zone));
            let span = period.begins(zone)..period.shifted(1, zone).begins(zone);
            let deadline = schedule.deadline_of(period)?;
            *known = Some(Known { span, suffix: period.suffix(), deadline });
        }
        known.as_ref().map(|it| ([self.key, it.suffix.as_bytes()].concat(), it.deadline))
    }

    /// The window's key, and the deadline in it of what is submitted at `moment`.
    pub fn window_at(&self, moment: Millis) -> Option<(Vec<u8>, Millis)> {
        let window = self.definition.schedule.window?;
        Some(([self.key, WINDOW_SUFFIX].concat(), window.deadline_of(moment)))
    }

    pub fn period_key(&self, unit: Unit, now: Millis, ago: u16) -> Result<Vec<u8>, BoardError> {
        let (current, _) = self.period_at(unit, now).ok_or(BoardError::NoUnit(unit.name()))?;
        let zone = &self.definition.schedule.zone;
        Ok(match ago {
            0 => current,
            _ => self.key_of(Period::at(unit, now, zone).shifted(-i32::from(ago), zone)),
        })
    }

    /// The keys of all periods that are kept, or that an early submission may have begun, and that
    /// of the window.
    pub fn kept_keys(&self, now: Millis) -> impl Iterator<Item = Vec<u8>> {
        let zone = &self.definition.schedule.zone;
        let periods = self.definition.schedule.units().flat_map(move |(unit, keep)| {
            let next = Period::at(unit, now, zone).shifted(1, zone);
            let earlier = iter::successors(Some(next), |period| Some(period.shifted(-1, zone)));
            earlier.take(usize::from(keep) + 2)
        });
        periods.map(|period| self.key_of(period)).chain(self.window_at(now).map(|(key, _)| key))
    }

    fn key_of(&self, period: Period) -> Vec<u8> {
        [self.key, period.suffix().as_bytes()].concat()
    }
}
