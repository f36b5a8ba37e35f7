//! A calendar that counts days one by one, and knows three zones around 2027.

const HOUR: i64 = 3_600_000;
pub const DAY: i64 = 24 * HOUR;
/// Every period begins on one.
const QUARTER_HOUR: i64 = HOUR / 4;
/// A Monday, in the first week of 2024.
const ORIGIN: i64 = 1_704_067_200_000;

pub const SPRING_FORWARD: i64 = 1_805_007_600_000;
pub const FALL_BACK: i64 = 1_825_567_200_000;
const NEXT_SPRING_FORWARD: i64 = 1_836_457_200_000;

pub const UNITS: [&str; 4] = ["hour", "day", "week", "month"];
pub const ZONES: [&str; 3] = ["America/New_York", "Asia/Kathmandu", "UTC"];

fn offset(zone: &str, moment: i64) -> i64 {
    match zone {
        "America/New_York" if (SPRING_FORWARD..FALL_BACK).contains(&moment) => -4 * HOUR,
        "America/New_York" if moment >= NEXT_SPRING_FORWARD => -4 * HOUR,
        "America/New_York" => -5 * HOUR,
        "Asia/Kathmandu" => 5 * HOUR + 3 * QUARTER_HOUR,
        _ => 0,
    }
}

/// The year, and the day in it from 0.
fn year_of(mut days: i64) -> (i64, i64) {
    let len = |year: i64| 365 + i64::from(year % 4 == 0);
    let mut year = 2024;
    while days >= len(year) {
        (days, year) = (days - len(year), year + 1);
    }
    (year, days)
}

/// The year, the month or the week, the day and the hour, as far as the unit has them.
fn parts(unit: &str, zone: &str, moment: i64) -> [i64; 4] {
    let local = moment + offset(zone, moment) - ORIGIN;
    let (days, hour) = (local / DAY, local % DAY / HOUR);
    if unit == "week" {
        // A week belongs to the year of its Thursday.
        let (year, thursday) = year_of(days / 7 * 7 + 3);
        return [year, thursday / 7 + 1, 0, 0];
    }
    let ((year, mut day), mut month) = (year_of(days), 0);
    let lens = [31, 28 + i64::from(year % 4 == 0), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    while day >= lens[month] {
        (day, month) = (day - lens[month], month + 1);
    }
    match unit {
        "month" => [year, month as i64 + 1, 0, 0],
        "day" => [year, month as i64 + 1, day + 1, 0],
        _ => [year, month as i64 + 1, day + 1, hour],
    }
}

pub fn suffix(unit: &str, zone: &str, moment: i64) -> String {
    let [year, second, day, hour] = parts(unit, zone, moment);
    match unit {
        "hour" => format!("@hour:{year}-{second:02}-{day:02}T{hour:02}"),
        "day" => format!("@day:{year}-{second:02}-{day:02}"),
        "week" => format!("@week:{year}-W{second:02}"),
        _ => format!("@month:{year}-{second:02}"),
    }
}

/// The nearest quarter of an hour that lies so many periods later, or earlier if negative.
pub fn shifted(unit: &str, zone: &str, moment: i64, count: i64) -> i64 {
    let mut moment = moment - moment % QUARTER_HOUR;
    for _ in 0..count.abs() {
        let period = parts(unit, zone, moment);
        while parts(unit, zone, moment) == period {
            moment += QUARTER_HOUR * count.signum();
        }
    }
    moment
}
