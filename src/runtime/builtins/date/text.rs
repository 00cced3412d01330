//! Dates as text, and back.

use super::calendar::{Fields, MONTHS, WEEKDAYS, clip, fields_of, time_of, weekday_of};

#[derive(Clone, Copy)]
pub enum Format {
    Whole,
    Date,
    Time,
    Utc,
    Iso,
    LocaleWhole,
    LocaleDate,
    LocaleTime,
}

/// `None` for an invalid date.
pub fn format(time: f64, form: Format) -> Option<String> {
    let [year, month, day, hour, minute, second, millisecond] = fields_of(time)?;
    let (weekday, month_name) = (WEEKDAYS[weekday_of(time)], MONTHS[month as usize]);
    let padded_year = format!("{}{:04}", if year < 0 { "-" } else { "" }, year.abs());
    let clock = format!("{hour:02}:{minute:02}:{second:02}");
    Some(match form {
        Format::Whole => format!("{} {}", format(time, Format::Date)?, format(time, Format::Time)?),
        Format::Date => format!("{weekday} {month_name} {day:02} {padded_year}"),
        Format::Time => format!("{clock} GMT+0000 (Coordinated Universal Time)"),
        Format::Utc => format!("{weekday}, {day:02} {month_name} {padded_year} {clock} GMT"),
        Format::Iso => {
            let year = if (0..=9999).contains(&year) { padded_year } else { format!("{year:+07}") };
            format!("{year}-{:02}-{day:02}T{clock}.{millisecond:03}Z", month + 1)
        }
        Format::LocaleWhole => {
            format!("{}, {}", format(time, Format::LocaleDate)?, format(time, Format::LocaleTime)?)
        }
        Format::LocaleDate => format!("{}/{day}/{year}", month + 1),
        Format::LocaleTime => format!(
            "{}:{minute:02}:{second:02} {}",
            (hour + 11) % 12 + 1,
            if hour < 12 { "AM" } else { "PM" }
        ),
    })
}

/// The time, or NaN.
pub fn parse(text: &str) -> f64 {
    let parsed = Reader(text).iso().or_else(|| Reader(text).informal());
    let is_valid = |(fields, _): &(Fields, f64)| {
        let [_, month, day, hour, minute, second, millisecond] = *fields;
        let is_midnight = hour == 24.0 && minute + second + millisecond == 0.0;
        (0.0..12.0).contains(&month)
            && (1.0..=31.0).contains(&day)
            && (hour < 24.0 || is_midnight)
            && minute.max(second) < 60.0
    };
    parsed.filter(is_valid).map_or(f64::NAN, |(fields, zone)| clip(time_of(fields) - zone * 6e4))
}

/// What is left of the text. Its parsers give the fields, and the zone in minutes east of UTC.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn eat(&mut self, wanted: char) -> bool {
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.find(|next| !is_wanted(next)).unwrap_or(self.0.len()));
        taken
    }

    fn digits(&mut self) -> &'a str {
        self.take_while(|next| next.is_ascii_digit())
    }

    fn number_of(&mut self, count: usize) -> Option<f64> {
        Some(self.digits()).filter(|digits| digits.len() == count)?.parse().ok()
    }

    fn sign(&mut self) -> Option<f64> {
        if self.eat('+') { Some(1.0) } else { self.eat('-').then_some(-1.0) }
    }

    /// Reads what follows the hour: `:mm`, `:mm:ss` or `:mm:ss.sss`.
    fn clock(&mut self, fields: &mut Fields) -> Option<()> {
        self.0 = self.0.strip_prefix(':')?;
        fields[4] = self.digits().parse().ok()?;
        if self.eat(':') {
            fields[5] = self.digits().parse().ok()?;
            if self.eat('.') {
                fields[6] = format!("{:0<3.3}", Some(self.digits()).filter(|digits| !digits.is_empty())?)
                    .parse()
                    .ok()?;
            }
        }
        Some(())
    }

    /// `hh:mm`, `hhmm` or `hh`.
    fn zone(&mut self) -> Option<f64> {
        let digits = self.digits();
        let number: f64 = digits.parse().ok()?;
        let (hours, minutes) = match digits.len() {
            4 => ((number / 100.0).trunc(), number % 100.0),
            1 | 2 => (number, if self.eat(':') { self.number_of(2)? } else { 0.0 }),
            _ => return None,
        };
        (hours < 24.0 && minutes < 60.0).then_some(hours * 60.0 + minutes)
    }

    /// The standard's format, with a space allowed for its `T`.
    fn iso(mut self) -> Option<(Fields, f64)> {
        let (mut fields, mut zone) = ([0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0], 0.0);
        fields[0] = match self.sign() {
            Some(sign) => sign * self.number_of(6).filter(|year| sign > 0.0 || *year > 0.0)?,
            None => self.number_of(4)?,
        };
        if self.eat('-') {
            fields[1] = self.number_of(2)? - 1.0;
            if self.eat('-') {
                fields[2] = self.number_of(2)?;
            }
        }
        if self.eat('T') || self.eat(' ') {
            fields[3] = self.number_of(2)?;
            self.clock(&mut fields)?;
            if !self.eat('Z')
                && let Some(sign) = self.sign()
            {
                zone = sign * self.zone()?;
            }
        }
        self.0.is_empty().then_some((fields, zone))
    }

    /// What `toString` and `toUTCString` write, and the like: `Jan 5, 2020 3:04 PM`, `1/5/2020`, `2020/1/5`.
    fn informal(mut self) -> Option<(Fields, f64)> {
        let (mut fields, mut zone, mut has_clock) = ([0.0; 7], 0.0, false);
        let (mut numbers, mut month) = (Vec::new(), None);
        loop {
            let follows_space = !self.take_while(|next| matches!(next, ' ' | ',' | '/' | '.')).is_empty();
            if self.0.is_empty() || self.eat('(') {
                break;
            }
            let word = self.take_while(|next| next.is_ascii_alphabetic()).to_ascii_lowercase();
            let starts_it = |name: &&str| word.starts_with(&name.to_ascii_lowercase());
            match word.as_str() {
                "" => match self.sign() {
                    Some(sign) if has_clock => zone = sign * self.zone()?,
                    sign => {
                        let digits = self.digits();
                        let number: f64 = digits.parse().ok()?;
                        if self.0.starts_with(':') && !has_clock {
                            (fields[3], has_clock) = (number, true);
                            self.clock(&mut fields)?;
                        } else {
                            // A dash after a space is a sign. Any other is a separator.
                            numbers
                                .push((sign.filter(|_| follows_space).unwrap_or(1.0) * number, digits.len()));
                        }
                    }
                },
                "gmt" | "utc" | "ut" | "z" => has_clock = true,
                "am" | "pm" if has_clock && fields[3] <= 12.0 => {
                    fields[3] = fields[3] % 12.0 + if word == "pm" { 12.0 } else { 0.0 }
                }
                _ if WEEKDAYS.iter().any(starts_it) => {}
                _ => month = Some(MONTHS.iter().position(starts_it)? as f64),
            }
        }
        let ((year, year_digits), month, day) = match (month, &numbers[..]) {
            (Some(month), &[year @ (_, 3..)]) => (year, month, 1.0),
            (Some(month), &[year @ (_, 3..), (day, _)] | &[(day, _), year]) => (year, month, day),
            (None, &[year @ (_, 3..), (month, _), (day, _)] | &[(month, _), (day, _), year]) => {
                (year, month - 1.0, day)
            }
            _ => return None,
        };
        let century = if year_digits > 2 {
            0.0
        } else if year < 50.0 {
            2000.0
        } else {
            1900.0
        };
        fields[..3].copy_from_slice(&[year + century, month, day]);
        // The standard rules out "-000000", which the informal forms must not let back in.
        (year != 0.0 || year_digits != 6).then_some((fields, zone))
    }
}
