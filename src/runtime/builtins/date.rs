//! The clocks: `performance.now`, and as much of `Date` as it takes to time something. The zone is UTC.

use super::wrapper::this_primitive;
use crate::runtime::{Class, Hint, Invocation, Realm, Throw, Value, number};

const MAX_TIME: f64 = 8.64e15;
const MS_PER_DAY: i64 = 86_400_000;

#[rustfmt::skip]
const MISSING: &[&str] = &[
    "getDate", "getDay", "getFullYear", "getHours", "getMilliseconds", "getMinutes", "getMonth", "getSeconds",
    "getTimezoneOffset", "getUTCDate", "getUTCDay", "getUTCFullYear", "getUTCHours", "getUTCMilliseconds",
    "getUTCMinutes", "getUTCMonth", "getUTCSeconds", "getYear", "setDate", "setFullYear", "setHours",
    "setMilliseconds", "setMinutes", "setMonth", "setSeconds", "setTime", "setUTCDate", "setUTCFullYear",
    "setUTCHours", "setUTCMilliseconds", "setUTCMinutes", "setUTCMonth", "setUTCSeconds", "setYear",
    "toDateString", "toGMTString", "toJSON", "toLocaleDateString", "toLocaleTimeString", "toTimeString",
    "toUTCString",
];

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.date;
    let constructor = realm.define_constructor(("Date", 7, construct), prototype);
    realm.define_method(&constructor, ("now", 0, |realm, _| Ok(realm.host.date_ms().into())));
    realm.declare_missing(&constructor, "Date.", &["parse", "UTC"]);
    realm.define_methods(
        prototype,
        &[
            ("getTime", 0, time),
            ("valueOf", 0, time),
            ("toString", 0, |realm, call| Ok(describe(realm.to_number(&time(realm, call)?)?))),
            ("toISOString", 0, to_iso_string),
            ("toLocaleString", 0, |_, _| Err(Throw::refusal("Date.prototype.toLocaleString"))),
        ],
    );
    realm.declare_missing(prototype, "Date.prototype.", MISSING);
    let performance = realm.define_namespace("performance");
    realm.define_method(&performance, ("now", 0, |realm, _| Ok(realm.host.elapsed_ms().into())));
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if call.new_target.is_undefined() {
        return Ok(describe(realm.host.date_ms()));
    }
    let time = match call.arguments {
        [] => realm.host.date_ms(),
        [given] => {
            let copied = given
                .as_object()
                .filter(|date| date.class() == Class::Date)
                .and_then(|date| date.primitive());
            let given = copied.map_or_else(|| realm.to_primitive(given, Hint::Default), Ok)?;
            if given.as_string().is_some() {
                return Err(Throw::refusal("parsing a Date"));
            }
            realm.to_number(&given)?
        }
        _ => return Err(Throw::refusal("making a Date from a year and a month")),
    };
    let time = if time.abs() <= MAX_TIME { number::to_integer(time) } else { f64::NAN };
    Ok(realm.new_wrapper(Class::Date, time.into(), call.new_target)?.into())
}

fn time(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    this_primitive(realm, call, Class::Date)
}

struct Civil {
    year: i64,
    /// From 0, as is `weekday`, which starts on Sunday.
    month: usize,
    day: i64,
    weekday: usize,
    /// `hh:mm:ss`
    clock: String,
    millisecond: i64,
}

impl Civil {
    fn of(time: f64) -> Option<Civil> {
        const DAYS_IN_400_YEARS: i64 = 146_097;
        let time = (!time.is_nan()).then_some(time as i64)?;
        let (days, ms) = (time.div_euclid(MS_PER_DAY), time.rem_euclid(MS_PER_DAY));
        let (mut year, mut month) = (1970 + 400 * days.div_euclid(DAYS_IN_400_YEARS), 0);
        let mut day = days.rem_euclid(DAYS_IN_400_YEARS);
        loop {
            let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let length = [31, 28 + i64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
            if day < length {
                break;
            }
            day -= length;
            (year, month) = if month == 11 { (year + 1, 0) } else { (year, month + 1) };
        }
        let clock = format!("{:02}:{:02}:{:02}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
        Some(Civil {
            year,
            month,
            day: day + 1,
            weekday: (days + 4).rem_euclid(7) as usize,
            clock,
            millisecond: ms % 1000,
        })
    }
}

fn describe(time: f64) -> Value {
    let Some(Civil { year, month, day, weekday, clock, .. }) = Civil::of(time) else {
        return "Invalid Date".into();
    };
    let weekday = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"][weekday];
    let month = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"][month];
    let width = if year < 0 { 5 } else { 4 };
    format!("{weekday} {month} {day:02} {year:0width$} {clock} GMT+0000 (Coordinated Universal Time)")
        .as_str()
        .into()
}

fn to_iso_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let civil = Civil::of(realm.to_number(&time(realm, call)?)?);
    let Civil { year, month, day, clock, millisecond, .. } =
        civil.ok_or_else(|| realm.range_error("invalid date"))?;
    let year = if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+07}") };
    Ok(format!("{year}-{:02}-{day:02}T{clock}.{millisecond:03}Z", month + 1).as_str().into())
}
