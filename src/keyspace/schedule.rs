//! Which periods and which window a definition keeps beside each of its keys.

use jiff::tz::TimeZone;

use super::calendar::Period;
use super::definition::choice;
use super::{BoardError, Millis, Unit};
use crate::integer::parse_integer;
use crate::quote::quoted;

pub const MAX_KEEP: u16 = 1000;
pub const MAX_STEPS: u32 = 3600;
/// Ten years.
pub const MAX_WINDOW_SECONDS: u32 = 3660 * 86_400;

/// Enough time to take a few million submissions out of a window.
const MAX_SLACK: Millis = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// For each unit, how many finished periods stay.
    keeps: [Option<u16>; 4],
    pub(super) zone: TimeZone,
    pub window: Option<Window>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { keeps: [None; 4], zone: TimeZone::UTC, window: None }
    }
}

impl Schedule {
    pub fn is_empty(&self) -> bool {
        self.keeps == [None; 4] && self.window.is_none()
    }

    pub fn keep(&self, unit: Unit) -> Option<u16> {
        self.keeps[unit as usize]
    }

    /// The units that it has, each with how many finished periods stay.
    pub fn units(&self) -> impl Iterator<Item = (Unit, u16)> + Clone {
        Unit::NAMED.into_iter().filter_map(|(_, unit)| Some((unit, self.keep(unit)?)))
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().expect("a zone is chosen by its name")
    }

    /// When a period is no longer kept.
    pub(super) fn deadline_of(&self, period: Period) -> Option<Millis> {
        let later = i32::from(self.keep(period.unit)?) + 1;
        Some(period.shifted(later, &self.zone).begins(&self.zone))
    }

    /// Reads `unit KEEP n`.
    pub(super) fn add_unit(&mut self, words: Option<&[&[u8]; 3]>) -> Result<(), BoardError> {
        let [name, keyword, count] = words.ok_or(BoardError::Every)?;
        let unit = choice(name, &Unit::NAMED).filter(|_| keyword.eq_ignore_ascii_case(b"KEEP"));
        let unit = unit.ok_or(BoardError::Every)?;
        let count = parse_integer(count).filter(|count| (0..=MAX_KEEP.into()).contains(count));
        match self.keeps[unit as usize].replace(count.ok_or(BoardError::Keep)? as u16) {
            Some(_) => Err(BoardError::Repeated(unit.name())),
            None => Ok(()),
        }
    }

    pub(super) fn set_zone(&mut self, name: &[u8]) -> Result<(), BoardError> {
        let zone = str::from_utf8(name).ok().and_then(|name| TimeZone::get(name).ok());
        let zone = zone.filter(|zone| zone.iana_name().is_some());
        self.zone = zone.ok_or_else(|| BoardError::Zone(quoted(name)))?;
        Ok(())
    }

    /// As a definition has them.
    pub(super) fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (unit, keep) in self.units() {
            words.extend(["EVERY", unit.name(), "KEEP", &keep.to_string()].map(String::from));
        }
        if self.zone != TimeZone::UTC {
            words.extend(["ZONE", self.zone_name()].map(String::from));
        }
        if let Some(Window { seconds, step }) = self.window {
            words.extend(["ROLLING".into(), seconds.to_string(), step.to_string()]);
        }
        words
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub seconds: u32,
    pub step: u32,
}

impl Window {
    /// Reads `seconds step`.
    pub(super) fn parse(words: Option<&[&[u8]; 2]>) -> Result<Self, BoardError> {
        let number = |word| u32::try_from(parse_integer(word)?).ok();
        match words.map(|words| words.map(number)) {
            Some([Some(seconds @ 1..=MAX_WINDOW_SECONDS), Some(step @ 1..)]) => match step {
                _ if step > seconds => Err(BoardError::LongStep),
                _ if seconds.div_ceil(step) > MAX_STEPS => Err(BoardError::Steps),
                _ => Ok(Self { seconds, step }),
            },
            _ => Err(BoardError::Rolling),
        }
    }

    /// The part of a step that is set aside for taking submissions out in the background.
    pub(super) fn slack(self) -> Millis {
        (Millis::from(self.step) * 500).min(MAX_SLACK)
    }

    /// After this, what was submitted at `moment` may be taken out. Rounding lets a member's
    /// submissions share their deadlines, and so their memory.
    pub(super) fn deadline_of(self, moment: Millis) -> Millis {
        let grain = Millis::from(self.step) * 1000 - self.slack();
        moment + (-moment).rem_euclid(grain) + Millis::from(self.seconds) * 1000
    }
}
