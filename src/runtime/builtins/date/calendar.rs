//! Times as fields of the proleptic Gregorian calendar, in UTC. Dates reach 275,760 years from 1970, which
//! is further than the usual calendar crates go, and a field may overflow into the next.

use crate::runtime::number;

const MAX_TIME: f64 = 8.64e15;
const MS_PER_DAY: i64 = 86_400_000;
const DAYS_IN_400_YEARS: i64 = 146_097;
/// From 1 March of the year 0. Years that start in March have their leap day last.
const DAYS_TO_1970: i64 = 719_468;

pub const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
pub const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/// The year, the month from 0, the day from 1, the hour, the minute, the second and the millisecond.
pub type Fields<T = f64> = [T; 7];

/// `TimeClip`.
pub fn clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME { number::to_integer(time) } else { f64::NAN }
}

/// The days from 1970 to the first of a month.
fn days_to(year: i64, month: i64) -> i64 {
    let (year, month) = (year + (month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - DAYS_TO_1970
}

/// `MakeDate`, of `MakeDay` and `MakeTime`.
pub fn time_of(fields: Fields) -> f64 {
    // No day could bring a year or a month that is further off back into range exactly.
    if fields.iter().any(|field| !field.is_finite()) || fields[0].abs().max(fields[1].abs()) > 1e13 {
        return f64::NAN;
    }
    let [year, month, day, hour, minute, second, millisecond] = fields.map(f64::trunc);
    let days = days_to(year as i64, month as i64) as f64 + day - 1.0;
    days * MS_PER_DAY as f64 + (hour * 3.6e6 + minute * 6e4 + second * 1e3 + millisecond)
}

/// `None` for an invalid date.
pub fn fields_of(time: f64) -> Option<Fields<i64>> {
    if time.is_nan() {
        return None;
    }
    let (days, ms) = ((time as i64).div_euclid(MS_PER_DAY), (time as i64).rem_euclid(MS_PER_DAY));
    // The average length of a month gives it to within one.
    let guess = (days * 12 * 400).div_euclid(DAYS_IN_400_YEARS);
    let months = (guess - 1..=guess + 1).rfind(|months| days_to(1970, *months) <= days)?;
    let day = days - days_to(1970, months) + 1;
    Some([
        1970 + months.div_euclid(12),
        months.rem_euclid(12),
        day,
        ms / 3_600_000,
        ms / 60_000 % 60,
        ms / 1000 % 60,
        ms % 1000,
    ])
}

/// From 0 for Sunday.
pub fn weekday_of(time: f64) -> usize {
    ((time as i64).div_euclid(MS_PER_DAY) + 4).rem_euclid(7) as usize
}
