//! `String`: making strings, and taking them apart by position.

mod case;
mod search;

use std::ops::Range;

use super::text::Text;
use super::wrapper::{this_primitive, wrap_if_new};
use crate::runtime::{Attributes, Class, Home, Invocation, JsString, Realm, Throw, Value, number, regexp};

const MISSING: &[&str] = &["isWellFormed", "toWellFormed"];

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.string;
    let constructor = realm.define_constructor(("String", 1, construct), prototype);
    realm.define_methods(
        &constructor,
        &[("fromCharCode", 1, from_char_code), ("fromCodePoint", 1, from_code_point), ("raw", 1, raw)],
    );
    realm.define_intrinsics(prototype, Home::StringPrototype);
    realm.define_methods(
        prototype,
        &[
            ("toString", 0, |realm, call| this_primitive(realm, call, Class::String)),
            ("valueOf", 0, |realm, call| this_primitive(realm, call, Class::String)),
            ("at", 1, at),
            ("charAt", 1, char_at),
            ("codePointAt", 1, code_point_at),
            ("slice", 2, slice),
            ("substring", 2, substring),
            ("substr", 2, substr),
            ("concat", 1, concat),
            ("repeat", 1, repeat),
            ("padStart", 1, |realm, call| pad(realm, call, true)),
            ("padEnd", 1, |realm, call| pad(realm, call, false)),
            ("trim", 0, |realm, call| trim(realm, call, true, true)),
            ("indexOf", 1, search::index_of),
            ("lastIndexOf", 1, search::last_index_of),
            ("includes", 1, search::includes),
            ("match", 1, |realm, call| search::by_regexp(realm, call, &realm.symbols.r#match)),
            ("matchAll", 1, |realm, call| search::by_regexp(realm, call, &realm.symbols.match_all)),
            ("search", 1, |realm, call| search::by_regexp(realm, call, &realm.symbols.search)),
            ("normalize", 0, case::normalize),
            ("startsWith", 1, search::starts_with),
            ("endsWith", 1, search::ends_with),
            ("split", 2, search::split),
            ("replace", 2, |realm, call| search::replace(realm, call, 1)),
            ("replaceAll", 2, |realm, call| search::replace(realm, call, usize::MAX)),
            ("toLowerCase", 0, case::to_lower_case),
            ("toUpperCase", 0, case::to_upper_case),
            ("toLocaleLowerCase", 0, case::to_lower_case),
            ("toLocaleUpperCase", 0, case::to_upper_case),
            ("localeCompare", 1, case::locale_compare),
        ],
    );
    let start =
        realm.define_method(prototype, ("trimStart", 0, |realm, call| trim(realm, call, true, false)));
    let end = realm.define_method(prototype, ("trimEnd", 0, |realm, call| trim(realm, call, false, true)));
    realm.define(prototype, "trimLeft", start, Attributes::HIDDEN);
    realm.define(prototype, "trimRight", end, Attributes::HIDDEN);
    realm.define_symbol_method(prototype, &realm.symbols.iterator, 0, |realm, call| {
        Ok(super::iterator::of_string(realm, this_string(realm, call)?))
    });
    realm.declare_missing(prototype, "String.prototype.", MISSING);
    realm.define_usual_cases(
        prototype,
        &[("slice", plain_part), ("substring", plain_part), ("charAt", plain_char_at)],
    );
}

fn this_string(realm: &Realm, call: &Invocation) -> Result<JsString, Throw> {
    if call.this.is_nullish() { Err(realm.not_a(call.this, "string")) } else { realm.to_string(call.this) }
}

/// An argument as a position from 0 to the string's length.
fn clamped(realm: &Realm, string: &JsString, position: &Value, default: usize) -> Result<usize, Throw> {
    Ok(if position.is_undefined() {
        default
    } else {
        (realm.to_integer(position)? as usize).min(string.len())
    })
}

/// The same, but from the end if it is negative.
fn relative(realm: &Realm, string: &JsString, position: &Value, default: usize) -> Result<usize, Throw> {
    Ok(realm.to_relative_index(position, string.len() as u64, default as u64)? as usize)
}

/// It is empty if the range runs backwards.
fn part(realm: &Realm, string: &JsString, range: Range<usize>) -> Result<Value, Throw> {
    Ok(realm.substring(string, range).into())
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if let Some(symbol) = call.argument(0).as_symbol().filter(|_| call.new_target.is_undefined()) {
        return Ok(super::symbol::describe(realm, symbol)?.into());
    }
    let string = call.arguments.first().map_or_else(|| Ok("".into()), |value| realm.to_string(value))?;
    wrap_if_new(realm, call, Class::String, string.into())
}

fn raw(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let pieces =
        realm.to_object(&realm.get_named(None, &realm.to_object(call.argument(0))?, &"raw".into())?)?;
    let mut text = Text::new(realm);
    for index in 0..realm.length_of(&pieces)? {
        if let Some(substitution) = call.arguments.get(index as usize).filter(|_| index > 0) {
            text.push(realm.to_string(substitution)?.units())?;
        }
        text.push(realm.to_string(&realm.get_index(&pieces, index)?)?.units())?;
    }
    text.finish()
}

fn from_char_code(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let units = call.arguments.iter().map(|code| Ok(realm.to_int32(code)? as u16));
    Ok(realm.new_string(&units.collect::<Result<smallvec::SmallVec<[u16; 8]>, Throw>>()?)?.into())
}

fn from_code_point(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let mut text = Text::new(realm);
    for argument in call.arguments {
        let code = realm.to_number(argument)?;
        if code.fract() != 0.0 || !(0.0..=u32::from(char::MAX).into()).contains(&code) {
            return Err(realm.range_error(format!("{} is not a code point", number::to_text(code))));
        }
        match char::from_u32(code as u32) {
            Some(character) => text.push(character.encode_utf16(&mut [0; 2]))?,
            None => text.push(&[code as u16])?,
        }
    }
    text.finish()
}

/// What `read` makes of the units from the position in the first argument, if there are any.
fn read_at(
    realm: &Realm,
    call: &Invocation,
    read: impl FnOnce(&[u16]) -> Value,
) -> Result<Option<Value>, Throw> {
    let (string, position) = (this_string(realm, call)?, realm.to_integer(call.argument(0))?);
    Ok((0.0..string.len() as f64).contains(&position).then(|| read(&string.units()[position as usize..])))
}

fn char_at(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(read_at(realm, call, |units| realm.character(units[0]).into())?.unwrap_or_else(|| "".into()))
}

pub fn char_code_at(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(read_at(realm, call, |units| i32::from(units[0]).into())?.unwrap_or_else(|| f64::NAN.into()))
}

fn code_point_at(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let point =
        read_at(realm, call, |units| regexp::code_point_at(units, 0).map_or(0, |(point, _)| point).into());
    Ok(point?.unwrap_or_default())
}

fn at(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (string, position) = (this_string(realm, call)?, realm.to_integer(call.argument(0))?);
    let position = if position < 0.0 { position + string.len() as f64 } else { position };
    let unit = string.units().get(position as usize).filter(|_| position >= 0.0);
    Ok(unit.map_or(Value::UNDEFINED, |&unit| realm.character(unit).into()))
}

/// `slice` and `substring` agree on a range that runs forward within the string.
fn plain_part(realm: &Realm, this: &Value, arguments: &[Value]) -> Option<Value> {
    let (string, index) = (this.as_string()?, |value: &Value| usize::try_from(value.tagged_int32()?).ok());
    let range = match arguments {
        [start] => index(start)?..string.len(),
        [start, end] => index(start)?..index(end)?,
        _ => return None,
    };
    (range.start <= range.end && range.end <= string.len()).then(|| realm.substring(string, range).into())
}

fn plain_char_at(realm: &Realm, this: &Value, arguments: &[Value]) -> Option<Value> {
    let unit = this.as_string()?.units().get(usize::try_from(arguments.first()?.tagged_int32()?).ok()?)?;
    Some(realm.character(*unit).into())
}

fn slice(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let string = &this_string(realm, call)?;
    let start = relative(realm, string, call.argument(0), 0)?;
    part(realm, string, start..relative(realm, string, call.argument(1), string.len())?)
}

fn substring(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let string = &this_string(realm, call)?;
    let first = clamped(realm, string, call.argument(0), 0)?;
    let second = clamped(realm, string, call.argument(1), string.len())?;
    part(realm, string, first.min(second)..first.max(second))
}

fn substr(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let string = &this_string(realm, call)?;
    let start = relative(realm, string, call.argument(0), 0)?;
    let count = clamped(realm, string, call.argument(1), string.len())?;
    part(realm, string, start..string.len().min(start + count))
}

fn concat(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let append = |string, next| realm.concat(&string, &realm.to_string(next)?);
    Ok(call.arguments.iter().try_fold(this_string(realm, call)?, append)?.into())
}

fn repeat(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (string, count) = (this_string(realm, call)?, realm.to_integer(call.argument(0))?);
    if !(0.0..f64::INFINITY).contains(&count) {
        return Err(realm.range_error("invalid count"));
    }
    let mut text = Text::new(realm);
    text.push_cycled(string.units(), string.len().saturating_mul(count as usize))?;
    text.finish()
}

fn pad(realm: &Realm, call: &Invocation, at_start: bool) -> Result<Value, Throw> {
    let string = this_string(realm, call)?;
    let count = (realm.to_length(call.argument(0))? as usize).saturating_sub(string.len());
    let filler = Some(call.argument(1)).filter(|filler| count > 0 && !filler.is_undefined());
    let filler = filler.map_or_else(|| Ok(" ".into()), |filler| realm.to_string(filler))?;
    if filler.is_empty() {
        return Ok(string.into());
    }
    let (mut text, whole) = (Text::new(realm), string.units());
    text.push(if at_start { &[] } else { whole })?;
    text.push_cycled(filler.units(), count)?;
    text.push(if at_start { whole } else { &[] })?;
    text.finish()
}

fn trim(realm: &Realm, call: &Invocation, at_start: bool, at_end: bool) -> Result<Value, Throw> {
    let string = this_string(realm, call)?;
    let start = string.units().iter().take_while(|&&unit| at_start && number::is_space(unit)).count();
    let trailing = string.units().iter().rev().take_while(|&&unit| at_end && number::is_space(unit)).count();
    part(realm, &string, start..string.len() - trailing)
}
