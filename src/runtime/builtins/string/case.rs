//! Upper and lower case, normalization, and alphabetical order.

use unicode_normalization::UnicodeNormalization;

use super::this_string;
use crate::runtime::builtins::text::Text;
use crate::runtime::{Invocation, JsString, Realm, Throw, Value};

/// The ASCII that Unicode's default collation puts before the digits, in its order.
const BEFORE_DIGITS: &str = "\t\n\u{b}\u{c}\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

pub fn to_lower_case(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    convert(realm, &this_string(realm, call)?, str::to_lowercase)
}

pub fn to_upper_case(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    convert(realm, &this_string(realm, call)?, str::to_uppercase)
}

pub fn normalize(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (string, form) = (this_string(realm, call)?, call.argument(0));
    let form = if form.is_undefined() { "NFC".into() } else { realm.to_string(form)?.to_string() };
    let change: fn(&str) -> String = match form.as_str() {
        "NFC" => |run| run.nfc().collect(),
        "NFD" => |run| run.nfd().collect(),
        "NFKC" => |run| run.nfkc().collect(),
        "NFKD" => |run| run.nfkd().collect(),
        _ => return Err(realm.range_error("the form must be NFC, NFD, NFKC or NFKD")),
    };
    // One unit can decompose to eighteen.
    realm.check_room(string.len() * 18)?;
    convert(realm, &string, change)
}

/// Converts whole runs, since a final sigma depends on its neighbours. Lone surrogates stay.
fn convert(realm: &Realm, string: &JsString, change: fn(&str) -> String) -> Result<Value, Throw> {
    let (mut text, mut run) = (Text::new(realm), String::new());
    for decoded in char::decode_utf16(string.units().iter().copied()) {
        match decoded {
            Ok(character) => run.push(character),
            Err(lone) => {
                text.push_str(&change(&std::mem::take(&mut run)))?;
                text.push(&[lone.unpaired_surrogate()])?;
            }
        }
    }
    text.push_str(&change(&run))?;
    text.finish()
}

/// Letters first, and only then case, with small letters before capitals. Beyond ASCII, the letters
/// are in the order of their code points.
pub fn locale_compare(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    fn characters(string: &JsString) -> impl Iterator<Item = char> {
        char::decode_utf16(string.units().iter().copied())
            .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
            .nfd()
    }
    let (left, right) = (this_string(realm, call)?, realm.to_string(call.argument(0))?);
    let rank = |letter: char| BEFORE_DIGITS.find(letter).unwrap_or(BEFORE_DIGITS.len() + letter as usize);
    let letters = |string| characters(string).flat_map(char::to_lowercase).map(rank);
    let cases = |string| characters(string).map(char::is_uppercase);
    let order = letters(&left).cmp(letters(&right)).then_with(|| cases(&left).cmp(cases(&right)));
    Ok((order as i32).into())
}
