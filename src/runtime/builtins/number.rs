//! `Number`, and the global functions that parse and test numbers.

use std::ops::RangeInclusive;

use num_traits::ToPrimitive;

use super::digits;
use super::wrapper::{this_primitive, wrap_if_new};
use crate::runtime::{Attributes, Class, Invocation, MAX_SAFE_INTEGER, Realm, Throw, Value, number};

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.number;
    let constructor = realm.define_constructor(("Number", 1, construct), prototype);
    for (name, value) in [
        ("EPSILON", f64::EPSILON),
        ("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER as f64),
        ("MAX_VALUE", f64::MAX),
        ("MIN_SAFE_INTEGER", -(MAX_SAFE_INTEGER as f64)),
        ("MIN_VALUE", 0f64.next_up()),
        ("NaN", f64::NAN),
        ("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        ("POSITIVE_INFINITY", f64::INFINITY),
    ] {
        realm.define(&constructor, name, value, Attributes::NONE);
    }
    realm.define_methods(
        &constructor,
        &[
            ("isFinite", 1, |_, call| test(call, f64::is_finite)),
            ("isNaN", 1, |_, call| test(call, f64::is_nan)),
            ("isInteger", 1, |_, call| test(call, |value| value.fract() == 0.0)),
            ("isSafeInteger", 1, |_, call| {
                test(call, |value| value.fract() == 0.0 && value.abs() <= MAX_SAFE_INTEGER as f64)
            }),
        ],
    );
    realm.define_methods(
        prototype,
        &[
            ("toString", 1, to_string),
            ("toFixed", 1, to_fixed),
            ("toExponential", 1, to_exponential),
            ("toPrecision", 1, to_precision),
            ("valueOf", 0, |realm, call| this_primitive(realm, call, Class::Number)),
            ("toLocaleString", 0, to_locale_string),
        ],
    );

    let global = &realm.global_object;
    realm.define_method(
        global,
        ("isNaN", 1, |realm, call| Ok(realm.to_number(call.argument(0))?.is_nan().into())),
    );
    realm.define_method(
        global,
        ("isFinite", 1, |realm, call| Ok(realm.to_number(call.argument(0))?.is_finite().into())),
    );
    let parsers: [super::Method; 2] = [("parseInt", 2, parse_int), ("parseFloat", 1, parse_float)];
    for parser in parsers {
        realm.define(&constructor, parser.0, realm.define_method(global, parser), Attributes::HIDDEN);
    }
    realm.define_usual_cases(&constructor, &[("parseInt", drop_fraction)]);
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let value = call.arguments.first().map_or(Ok(0.into()), |value| realm.to_numeric(value))?;
    let rounded = value.as_bigint().and_then(ToPrimitive::to_f64);
    wrap_if_new(realm, call, Class::Number, rounded.map_or(value, Value::number))
}

fn test(call: &Invocation, holds: fn(f64) -> bool) -> Result<Value, Throw> {
    Ok(call.argument(0).as_number().is_some_and(holds).into())
}

/// Scripts use `parseInt` to drop a fraction. In this range a number's text has no exponent.
fn drop_fraction(_: &Realm, _: &Value, arguments: &[Value]) -> Option<Value> {
    let [number] = arguments else { return None };
    if let Some(int) = number.tagged_int32() {
        return Some(int.into());
    }
    number
        .as_number()
        .filter(|number| (1e-6..1e15).contains(&number.abs()))
        .map(|number| number.trunc().into())
}

fn parse_int(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if let Some(whole) = drop_fraction(realm, call.this, call.arguments) {
        return Ok(whole);
    }
    let text = realm.to_string(call.argument(0))?;
    let radix = realm.to_int32(call.argument(1))?;
    Ok(digits::parse_int(text.units(), radix).into())
}

fn parse_float(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(digits::parse_float(realm.to_string(call.argument(0))?.units()).into())
}

/// The number to format, and the integer argument if there is one.
fn operands(realm: &Realm, call: &Invocation) -> Result<(f64, Option<f64>), Throw> {
    let value = realm.to_number(&this_primitive(realm, call, Class::Number)?)?;
    let argument = Some(call.argument(0)).filter(|argument| !argument.is_undefined());
    Ok((value, argument.map(|argument| realm.to_integer(argument)).transpose()?))
}

pub fn within(realm: &Realm, what: &str, count: f64, range: RangeInclusive<u8>) -> Result<usize, Throw> {
    let (least, most) = range.into_inner();
    if (least.into()..=most.into()).contains(&count) {
        return Ok(count as usize);
    }
    Err(realm.range_error(format!("the {what} must be from {least} to {most}")))
}

fn plain(value: f64) -> Result<Value, Throw> {
    Ok(number::to_js_string(value).into())
}

fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (value, radix) = operands(realm, call)?;
    match within(realm, "radix", radix.unwrap_or(10.0), 2..=36)? {
        radix if radix != 10 && value.is_finite() => {
            Ok(digits::in_radix(value, radix as u32).as_str().into())
        }
        _ => plain(value),
    }
}

fn to_fixed(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (value, decimals) = operands(realm, call)?;
    let decimals = within(realm, "number of digits", decimals.unwrap_or(0.0), 0..=100)?;
    if value.abs() < 1e21 { Ok(digits::fixed(value, decimals).as_str().into()) } else { plain(value) }
}

fn to_exponential(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (value, decimals) = operands(realm, call)?;
    if !value.is_finite() {
        return plain(value);
    }
    let decimals =
        decimals.map(|decimals| within(realm, "number of digits", decimals, 0..=100)).transpose()?;
    Ok(digits::exponential(value, decimals).as_str().into())
}

fn to_precision(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    match operands(realm, call)? {
        (value, Some(count)) if value.is_finite() => {
            Ok(digits::precision(value, within(realm, "precision", count, 1..=100)?).as_str().into())
        }
        (value, _) => plain(value),
    }
}

/// The one locale is `en-US`, with its default options.
pub fn check_locale(call: &Invocation) -> Result<(), Throw> {
    let is_default = call.argument(0).is_undefined() || *call.argument(0) == "en-US".into();
    if is_default && call.argument(1).is_undefined() {
        Ok(())
    } else {
        Err(Throw::refusal("a locale or its options"))
    }
}

/// Puts commas in the whole part of a decimal number.
pub fn group_digits(text: &str) -> String {
    let whole = text.find('.').unwrap_or(text.len());
    let mut grouped = String::new();
    for (index, character) in text.char_indices() {
        if index < whole
            && (whole - index).is_multiple_of(3)
            && grouped.ends_with(|last: char| last.is_ascii_digit())
        {
            grouped.push(',');
        }
        grouped.push(character);
    }
    grouped
}

fn to_locale_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let value = realm.to_number(&this_primitive(realm, call, Class::Number)?)?;
    check_locale(call)?;
    let sign = if value.is_sign_negative() && !value.is_nan() { "-" } else { "" };
    let magnitude = match value.abs() {
        magnitude if magnitude.is_nan() => "NaN".to_owned(),
        f64::INFINITY => "∞".to_owned(),
        magnitude => group_digits(&digits::at_most(magnitude, 3)),
    };
    Ok(format!("{sign}{magnitude}").as_str().into())
}
