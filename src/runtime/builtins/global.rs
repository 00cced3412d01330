//! The globals that belong to no other part: constants, percent escapes, and those that are missing.

use super::Method;
use super::text::Text;
use crate::runtime::{Attributes, ErrorType, Invocation, Realm, Throw, Value};

#[rustfmt::skip]
const MISSING: &[&str] = &[
    "Atomics", "FinalizationRegistry", "Float16Array", "Intl", "Iterator", "SharedArrayBuffer", "WeakRef",
    "WebAssembly",
];

const URI_MARKS: &str = "-_.!~*'()";
const URI_RESERVED: &str = ";/?:@&=+$,#";

pub fn install(realm: &Realm) {
    let global = &realm.global_object;
    realm.define(global, "globalThis", global.clone(), Attributes::HIDDEN);
    realm.define(global, "undefined", Value::UNDEFINED, Attributes::NONE);
    realm.define(global, "NaN", f64::NAN, Attributes::NONE);
    realm.define(global, "Infinity", f64::INFINITY, Attributes::NONE);
    realm.define_method(global, ("eval", 1, super::dynamic::eval));
    realm.declare_missing(global, "", MISSING);
}

pub fn install_uri(realm: &Realm) {
    let functions: [Method; 6] = [
        ("encodeURI", 1, |realm, call| encode(realm, call, URI_RESERVED)),
        ("encodeURIComponent", 1, |realm, call| encode(realm, call, "")),
        ("decodeURI", 1, |realm, call| decode(realm, call, URI_RESERVED)),
        ("decodeURIComponent", 1, |realm, call| decode(realm, call, "")),
        ("escape", 1, escape),
        ("unescape", 1, unescape),
    ];
    for function in functions {
        realm.define_method(&realm.global_object, function);
    }
}

fn malformed(realm: &Realm) -> Throw {
    realm.error(ErrorType::URIError, "malformed URI")
}

fn percent(byte: u8) -> [u16; 3] {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    [b'%', digit(byte / 16), digit(byte % 16)].map(u16::from)
}

fn encode(realm: &Realm, call: &Invocation, reserved: &str) -> Result<Value, Throw> {
    let mut text = Text::new(realm);
    for character in char::decode_utf16(realm.to_string(call.argument(0))?.units().iter().copied()) {
        let character = character.map_err(|_| malformed(realm))?;
        if character.is_ascii_alphanumeric() || URI_MARKS.contains(character) || reserved.contains(character)
        {
            text.push(&[character as u16])?;
        } else {
            character.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| text.push(&percent(byte)))?;
        }
    }
    text.finish()
}

/// The number that `count` hexadecimal digits spell after `prefix`, and the units after them.
fn escaped<'u>(units: &'u [u16], prefix: &str, count: usize) -> Option<(u16, &'u [u16])> {
    let (start, rest) = units.split_at_checked(prefix.len())?;
    let (digits, rest) =
        rest.split_at_checked(count).filter(|_| prefix.encode_utf16().eq(start.iter().copied()))?;
    let digit = |unit: u16| Some(char::from_u32(unit.into())?.to_digit(16)? as u16);
    Some((digits.iter().try_fold(0, |sum, &unit| Some(sum * 16 + digit(unit)?))?, rest))
}

fn decode(realm: &Realm, call: &Invocation, reserved: &str) -> Result<Value, Throw> {
    let (source, mut text) = (realm.to_string(call.argument(0))?, Text::new(realm));
    let mut rest = source.units();
    while let Some((&first, after)) = rest.split_first() {
        if first != u16::from(b'%') {
            text.push(&[first])?;
            rest = after;
            continue;
        }
        let (start, mut bytes) = (rest, Vec::<u8>::new());
        while bytes.first().is_none_or(|lead| bytes.len() < lead.leading_ones() as usize) {
            let (byte, after) = escaped(rest, "%", 2).ok_or_else(|| malformed(realm))?;
            bytes.push(byte as u8);
            rest = after;
        }
        match str::from_utf8(&bytes).map_err(|_| malformed(realm))? {
            kept if reserved.contains(kept) => text.push(&start[..3])?,
            decoded => text.push_str(decoded)?,
        }
    }
    text.finish()
}

fn escape(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let mut text = Text::new(realm);
    for &unit in realm.to_string(call.argument(0))?.units() {
        match u8::try_from(unit) {
            Ok(plain) if plain.is_ascii_alphanumeric() || b"@*_+-./".contains(&plain) => {
                text.push(&[unit])?
            }
            Ok(byte) => text.push(&percent(byte))?,
            Err(_) => text.push_str(&format!("%u{unit:04X}"))?,
        }
    }
    text.finish()
}

fn unescape(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (source, mut text) = (realm.to_string(call.argument(0))?, Text::new(realm));
    let mut rest = source.units();
    while let Some((&first, after)) = rest.split_first() {
        let (unit, after) =
            escaped(rest, "%u", 4).or_else(|| escaped(rest, "%", 2)).unwrap_or((first, after));
        text.push(&[unit])?;
        rest = after;
    }
    text.finish()
}
