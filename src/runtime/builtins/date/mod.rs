//! `Date` and `performance.now`. The time zone is UTC, so each local method is the same as its UTC one.

mod calendar;
mod text;

use super::Method;
use super::number::check_locale;
use super::wrapper::this_primitive;
use crate::runtime::{Attributes, Class, Hint, Internal, Invocation, NativeFunction, Realm, Throw, Value};
use calendar::{clip, fields_of, time_of, weekday_of};
use text::Format;

/// The names of a field's methods, the `length` of its setters, its getter and its setter.
type Accessors = ([&'static str; 4], u32, NativeFunction, NativeFunction);

#[rustfmt::skip]
const FIELDS: [Accessors; 7] = [
    (["getFullYear", "getUTCFullYear", "setFullYear", "setUTCFullYear"], 3, get::<0>, set::<0>),
    (["getMonth", "getUTCMonth", "setMonth", "setUTCMonth"], 2, get::<1>, set::<1>),
    (["getDate", "getUTCDate", "setDate", "setUTCDate"], 1, get::<2>, set::<2>),
    (["getHours", "getUTCHours", "setHours", "setUTCHours"], 4, get::<3>, set::<3>),
    (["getMinutes", "getUTCMinutes", "setMinutes", "setUTCMinutes"], 3, get::<4>, set::<4>),
    (["getSeconds", "getUTCSeconds", "setSeconds", "setUTCSeconds"], 2, get::<5>, set::<5>),
    (["getMilliseconds", "getUTCMilliseconds", "setMilliseconds", "setUTCMilliseconds"], 1, get::<6>, set::<6>),
];

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.date;
    let constructor = realm.define_constructor(("Date", 7, construct), prototype);
    realm.define_methods(
        &constructor,
        &[
            ("now", 0, |realm, _| Ok(realm.host.date_ms().into())),
            ("parse", 1, |realm, call| {
                Ok(text::parse(&realm.to_string(call.argument(0))?.to_string()).into())
            }),
            ("UTC", 7, |realm, call| time_of_arguments(realm, call).map(Value::number)),
        ],
    );
    let mut methods: Vec<Method> = vec![
        ("toUTCString", 0, |realm, call| describe_this(realm, call, Format::Utc)),
        ("toString", 0, |realm, call| describe_this(realm, call, Format::Whole)),
        ("toDateString", 0, |realm, call| describe_this(realm, call, Format::Date)),
        ("toTimeString", 0, |realm, call| describe_this(realm, call, Format::Time)),
        ("toLocaleString", 0, |realm, call| describe_this(realm, call, Format::LocaleWhole)),
        ("toLocaleDateString", 0, |realm, call| describe_this(realm, call, Format::LocaleDate)),
        ("toLocaleTimeString", 0, |realm, call| describe_this(realm, call, Format::LocaleTime)),
        ("toISOString", 0, to_iso_string),
        ("toJSON", 1, to_json),
        ("getTime", 0, |realm, call| this_time(realm, call).map(Value::number)),
        ("valueOf", 0, |realm, call| this_time(realm, call).map(Value::number)),
        ("getDay", 0, weekday),
        ("getUTCDay", 0, weekday),
        ("getTimezoneOffset", 0, |realm, call| {
            Ok(if this_time(realm, call)?.is_nan() { f64::NAN } else { 0.0 }.into())
        }),
        ("getYear", 0, |realm, call| Ok((realm.to_number(&get::<0>(realm, call)?)? - 1900.0).into())),
        ("setYear", 1, |realm, call| {
            this_time(realm, call)?;
            set::<0>(
                realm,
                &Invocation { arguments: &[full_year(realm.to_number(call.argument(0))?).into()], ..*call },
            )
        }),
        ("setTime", 1, |realm, call| {
            this_time(realm, call)?;
            store(realm, call, realm.to_number(call.argument(0))?)
        }),
    ];
    for ([get_local, get_utc, set_local, set_utc], length, get, set) in FIELDS {
        methods.extend([
            (get_local, 0, get),
            (get_utc, 0, get),
            (set_local, length, set),
            (set_utc, length, set),
        ]);
    }
    let to_utc_string = realm.define_methods(prototype, &methods).swap_remove(0);
    realm.define(prototype, "toGMTString", to_utc_string, Attributes::HIDDEN);
    realm.define_symbol_method(prototype, &realm.symbols.to_primitive, 1, to_primitive);

    let performance = realm.define_namespace("performance");
    realm.define_method(&performance, ("now", 0, |realm, _| Ok(realm.host.elapsed_ms().into())));
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if call.new_target.is_undefined() {
        return Ok(describe(realm.host.date_ms(), Format::Whole));
    }
    let time = match call.arguments {
        [] => realm.host.date_ms(),
        [given] => {
            let copied = given
                .as_object()
                .filter(|date| date.class() == Class::Date)
                .and_then(|date| date.primitive());
            let given = copied.map_or_else(|| realm.to_primitive(given, Hint::Default), Ok)?;
            match given.as_string() {
                Some(string) => text::parse(&string.to_string()),
                None => clip(realm.to_number(&given)?),
            }
        }
        _ => time_of_arguments(realm, call)?,
    };
    Ok(realm.new_wrapper(Class::Date, time.into(), call.new_target)?.into())
}

/// `MakeFullYear`.
fn full_year(year: f64) -> f64 {
    if (0.0..100.0).contains(&(year.trunc() + 0.0)) { 1900.0 + year.trunc() } else { year }
}

fn time_of_arguments(realm: &Realm, call: &Invocation) -> Result<f64, Throw> {
    let mut fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, argument) in fields.iter_mut().zip(call.arguments) {
        *field = realm.to_number(argument)?;
    }
    fields[0] = full_year(fields[0]);
    Ok(clip(time_of(fields)))
}

fn this_time(realm: &Realm, call: &Invocation) -> Result<f64, Throw> {
    realm.to_number(&this_primitive(realm, call, Class::Date)?)
}

/// `this` is known to be a date.
fn store(realm: &Realm, call: &Invocation, time: f64) -> Result<Value, Throw> {
    let time = Value::number(clip(time));
    realm.object(call.this)?.change_extra(|extra| {
        if let Internal::Primitive(stored) = &mut extra.internal {
            *stored = time.clone();
        }
    });
    Ok(time)
}

fn get<const FIELD: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(fields_of(this_time(realm, call)?).map_or(f64::NAN, |fields| fields[FIELD] as f64).into())
}

fn weekday(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let time = this_time(realm, call)?;
    Ok(if time.is_nan() { time.into() } else { weekday_of(time).into() })
}

/// Sets this field, and as many of the next as there are arguments. Only a year can revive an invalid date.
fn set<const FIELD: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let old = fields_of(this_time(realm, call)?);
    let mut fields = old.unwrap_or([1970, 0, 1, 0, 0, 0, 0]).map(|field| field as f64);
    for index in 0..call.arguments.len().clamp(1, FIELDS[FIELD].1 as usize) {
        fields[FIELD + index] = realm.to_number(call.argument(index))?;
    }
    if old.is_none() && FIELD != 0 { Ok(f64::NAN.into()) } else { store(realm, call, time_of(fields)) }
}

fn describe(time: f64, format: Format) -> Value {
    text::format(time, format).as_deref().unwrap_or("Invalid Date").into()
}

fn describe_this(realm: &Realm, call: &Invocation, format: Format) -> Result<Value, Throw> {
    let time = this_time(realm, call)?;
    if matches!(format, Format::LocaleWhole | Format::LocaleDate | Format::LocaleTime) {
        check_locale(call)?;
    }
    Ok(describe(time, format))
}

fn to_iso_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let text = text::format(this_time(realm, call)?, Format::Iso);
    Ok(text.ok_or_else(|| realm.range_error("invalid date"))?.as_str().into())
}

fn to_json(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.to_object(call.this)?.into();
    if realm.to_primitive(&object, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    realm.invoke(&object, &"toISOString".into(), &[])
}

fn to_primitive(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.object(call.this)?;
    match call.argument(0).as_string().map(ToString::to_string).as_deref() {
        Some("string" | "default") => realm.ordinary_to_primitive(object, Hint::String),
        Some("number") => realm.ordinary_to_primitive(object, Hint::Number),
        _ => Err(realm.not_a(call.argument(0), "hint")),
    }
}
