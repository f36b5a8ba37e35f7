//! Hours, days, weeks and months, as a zone's clocks show them.

use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Span, Timestamp, ToSpan};

use super::{Millis, Timed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Hour,
    Day,
    Week,
    Month,
}

impl Unit {
    pub const NAMED: [(&str, Self); 4] =
        [("HOUR", Self::Hour), ("DAY", Self::Day), ("WEEK", Self::Week), ("MONTH", Self::Month)];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// How the key of a period ends: as `strftime` has it, and with a 0 for each digit.
    fn spelling(self) -> (&'static str, &'static [u8]) {
        match self {
            Self::Hour => ("@hour:%Y-%m-%dT%H", b"@hour:0000-00-00T00"),
            Self::Day => ("@day:%Y-%m-%d", b"@day:0000-00-00"),
            Self::Week => ("@week:%G-W%V", b"@week:0000-W00"),
            Self::Month => ("@month:%Y-%m", b"@month:0000-00"),
        }
    }

    /// The unit whose periods have suffixes of this shape.
    pub(super) fn of_suffix(suffix: &[u8]) -> Option<Self> {
        let fits =
            |(&shape, byte): (&u8, &u8)| shape == *byte || (shape == b'0' && byte.is_ascii_digit());
        Self::NAMED.into_iter().map(|(_, unit)| unit).find(|unit| {
            let (_, shape) = unit.spelling();
            shape.len() == suffix.len() && shape.iter().zip(suffix).all(fits)
        })
    }
}

/// An hour that the clocks repeat is one long period, and one that they skip is none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Period {
    pub unit: Unit,
    start: DateTime,
}

impl Period {
    pub fn at(unit: Unit, moment: Millis, zone: &TimeZone) -> Self {
        // Clocks that go back across a boundary don't reopen the period before it.
        let shown = Self::shown_at(unit, moment, zone);
        let next = shown.shifted(1, zone);
        if moment >= next.begins(zone) { next } else { shown }
    }

    fn shown_at(unit: Unit, moment: Millis, zone: &TimeZone) -> Self {
        let time = zone.to_datetime(timestamp(moment));
        let day = time.start_of_day();
        let start = match unit {
            Unit::Hour => time.date().at(time.hour(), 0, 0, 0),
            Unit::Day => day,
            Unit::Week => day.saturating_sub(time.weekday().to_monday_zero_offset().days()),
            Unit::Month => day.first_of_month(),
        };
        Self { unit, start }
    }

    pub fn of_suffix(suffix: &[u8]) -> Option<Self> {
        let unit = Unit::of_suffix(suffix)?;
        let (more_format, first_day) = match unit {
            Unit::Hour | Unit::Day => ("", ""),
            Unit::Week => (" %u", " 1"),
            Unit::Month => (" %d", " 01"),
        };
        let format = [unit.spelling().0, more_format].concat();
        let parsed = strtime::parse(format, [suffix, first_day.as_bytes()].concat()).ok()?;
        Some(Self { unit, start: parsed.to_datetime().ok()? })
    }

    pub fn suffix(self) -> String {
        self.start.strftime(self.unit.spelling().0).to_string()
    }

    /// Its first moment.
    pub fn begins(self, zone: &TimeZone) -> Millis {
        let moment = zone.to_ambiguous_timestamp(self.start);
        let Ok(earlier) = moment.earlier() else { return Timed::MAX_DEADLINE };
        let is_skipped = matches!(moment.offset(), AmbiguousOffset::Gap { .. });
        let jump = is_skipped.then(|| zone.following(earlier).next()).flatten();
        jump.map_or(earlier, |jump| jump.timestamp()).as_millisecond()
    }

    /// So many periods later, or earlier if negative.
    pub fn shifted(self, count: i32, zone: &TimeZone) -> Self {
        match self.unit {
            Unit::Hour => self.hours_later(count, zone),
            Unit::Day => self.plus(count.days()),
            Unit::Week => self.plus(count.weeks()),
            Unit::Month => self.plus(count.months()),
        }
    }

    fn plus(self, span: Span) -> Self {
        Self { start: self.start.saturating_add(span), ..self }
    }

    /// Goes in one stride to near each change of the clocks, and past that an hour at a time.
    fn hours_later(mut self, count: i32, zone: &TimeZone) -> Self {
        const HOUR: Millis = 3_600_000;
        const NEAR: i64 = 3;
        let (sign, mut left) = (i64::from(count.signum()), i64::from(count).abs());
        while left > 0 {
            let begins = self.begins(zone);
            let behind = timestamp(begins - sign * NEAR * HOUR);
            let change = if sign > 0 {
                zone.following(behind).next()
            } else {
                zone.preceding(behind).next()
            };
            let distance =
                change.map(|it| (it.timestamp().as_millisecond() - begins) * sign / HOUR);
            let stride = distance.map_or(left, |hours| (hours - NEAR).clamp(1, left));
            let exists = |it: &Self| Self::shown_at(Unit::Hour, it.begins(zone), zone) == *it;
            // No zone has skipped more than a day.
            let mut hours = (stride..=stride + 24).map(|far| self.plus((far * sign).hours()));
            (self, left) = (hours.find(exists).unwrap_or(self), left - stride);
        }
        self
    }
}

fn timestamp(moment: Millis) -> Timestamp {
    let bounded = moment.clamp(-Timed::MAX_DEADLINE / 2, Timed::MAX_DEADLINE);
    Timestamp::from_millisecond(bounded).expect("it is in range")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_periods_of_odd_zones_follow_each_other_without_gap_or_overlap() {
        const QUARTER_HOUR: usize = 900_000;
        let year = 1_798_761_600_000..1_830_297_600_000;
        for name in ["Pacific/Chatham", "Australia/Lord_Howe", "Antarctica/Troll", "America/Havana"]
        {
            let zone = &TimeZone::get(name).unwrap();
            for (_, unit) in Unit::NAMED {
                let mut periods = vec![Period::at(unit, year.start, zone)];
                for moment in year.clone().step_by(QUARTER_HOUR) {
                    let (period, current) =
                        (periods[periods.len() - 1], Period::at(unit, moment, zone));
                    if current != period {
                        assert!(current == period.shifted(1, zone), "{name} {moment}");
                        assert!(period == current.shifted(-1, zone), "{name} {moment}");
                        assert_eq!(current.begins(zone), moment, "{name}");
                        assert!(Period::of_suffix(current.suffix().as_bytes()) == Some(current));
                        let count = periods.len().min(1000);
                        let earlier = periods[periods.len() - count];
                        assert!(earlier.shifted(count as i32, zone) == current, "{name} {moment}");
                        assert!(
                            current.shifted(-(count as i32), zone) == earlier,
                            "{name} {moment}"
                        );
                        periods.push(current);
                    }
                }
            }
        }
    }
}
