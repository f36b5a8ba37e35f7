//! A board, and the keys beside it: its periods, its window and its tokens.

use std::cell::RefCell;
use std::ops::Range;

use super::calendar::Period;
use super::{Board, BoardError, Definition, MAX_KEEP, Millis, Schedule, Unit};

pub(super) const WINDOW_SUFFIX: &[u8] = b"@rolling";
pub(super) const TOKENS_SUFFIX: &[u8] = b"@zsetd:tokens";

/// Each of thousands of periods repeats it.
pub(super) const MAX_KEY_LEN: usize = 4096;

/// How far a submission's time may lie ahead of the server's clock.
pub const MAX_LEAD: Millis = 5 * 60_000;

/// More than the clocks of any two zones differ.
const MAX_ZONE_GAP: Millis = 27 * 3_600_000;
const MAX_MISSING: u16 = 30;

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

    pub fn schedule(&self) -> &Schedule {
        &self.definition.schedule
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

    /// The window and the periods that exist. Since an earlier definition may have had other units, a
    /// higher KEEP or another zone, it looks on past those that are kept until many in a row are missing.
    pub fn existing_keys(&self, now: Millis, exists: impl Fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
        let (schedule, window) = (&self.definition.schedule, [self.key, WINDOW_SUFFIX].concat());
        let mut keys = Vec::from_iter(Some(window).filter(|key| exists(key)));
        for (_, unit) in Unit::NAMED {
            let current = Period::at(unit, now, &schedule.zone);
            let (mut period, mut ago) = (Period::at(unit, now + MAX_ZONE_GAP, &schedule.zone), 0);
            let mut last_likely = schedule.keep(unit).unwrap_or(0);
            while ago <= MAX_KEEP.min(last_likely + MAX_MISSING) {
                if let Some(key) = Some(self.key_of(period)).filter(|key| exists(key)) {
                    keys.push(key);
                    last_likely = last_likely.max(ago);
                }
                ago += u16::from(period <= current);
                period = period.shifted(-1, &schedule.zone);
            }
        }
        keys
    }

    fn key_of(&self, period: Period) -> Vec<u8> {
        [self.key, period.suffix().as_bytes()].concat()
    }
}
