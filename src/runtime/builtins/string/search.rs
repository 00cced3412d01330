//! The methods that look for one string in another.

use super::{clamped, part, this_string};
use crate::runtime::builtins::array::List;
use crate::runtime::builtins::replacement::{Found, Replacer};
use crate::runtime::builtins::text::Text;
use crate::runtime::{Invocation, JsString, Key, Realm, Throw, Value};

/// `this`, and what to look for in it.
struct Search<'r> {
    realm: &'r Realm,
    string: JsString,
    pattern: JsString,
}

impl<'r> Search<'r> {
    fn new(realm: &'r Realm, call: &Invocation) -> Result<Self, Throw> {
        Ok(Search { realm, string: this_string(realm, call)?, pattern: realm.to_string(call.argument(0))? })
    }

    /// The same, for the methods that take no regular expression.
    fn plain(realm: &'r Realm, call: &Invocation) -> Result<Self, Throw> {
        let string = this_string(realm, call)?;
        if realm.is_regexp(call.argument(0))? {
            return Err(realm.type_error("this method cannot take a regular expression"));
        }
        Ok(Search { realm, string, pattern: realm.to_string(call.argument(0))? })
    }

    fn first_of(&self, positions: impl Iterator<Item = usize>) -> Result<Option<usize>, Throw> {
        let (units, pattern) = (self.string.units(), self.pattern.units());
        for position in
            positions.filter(|&position| pattern.is_empty() || units.get(position) == pattern.first())
        {
            self.realm.poll()?;
            if units[position..].starts_with(pattern) {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn first_from(&self, start: usize) -> Result<Option<usize>, Throw> {
        self.first_of(start..self.string.len() + 1)
    }
}

fn position(found: Option<usize>) -> Value {
    found.map_or((-1).into(), Value::from)
}

pub fn index_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let search = Search::new(realm, call)?;
    search.first_from(clamped(realm, &search.string, call.argument(1), 0)?).map(position)
}

pub fn includes(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let search = Search::plain(realm, call)?;
    Ok(search.first_from(clamped(realm, &search.string, call.argument(1), 0)?)?.is_some().into())
}

pub fn last_index_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let search = Search::new(realm, call)?;
    // `min` passes over a NaN, which here means the end.
    let last = realm.to_number(call.argument(1))?.min(search.string.len() as f64) as usize;
    search.first_of((0..=last).rev()).map(position)
}

pub fn starts_with(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Search { string, pattern, .. } = Search::plain(realm, call)?;
    let start = clamped(realm, &string, call.argument(1), 0)?;
    Ok(string.units()[start..].starts_with(pattern.units()).into())
}

pub fn ends_with(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Search { string, pattern, .. } = Search::plain(realm, call)?;
    let end = clamped(realm, &string, call.argument(1), string.len())?;
    Ok(string.units()[..end].ends_with(pattern.units()).into())
}

/// Hands the call over, if the pattern has a method for it. That gets `this` and the next `extra` arguments.
fn hand_over(
    realm: &Realm,
    call: &Invocation,
    symbol: &Key,
    extra: usize,
    needs_global: bool,
) -> Result<Option<Value>, Throw> {
    if call.this.is_nullish() {
        return Err(realm.not_a(call.this, "string"));
    }
    let pattern = call.argument(0);
    if !pattern.is_object() {
        return Ok(None);
    }
    if needs_global && realm.is_regexp(pattern)? {
        let flags = realm.get_name(pattern, &"flags".into())?;
        if flags.is_nullish() || !realm.to_string(&flags)?.units().contains(&b'g'.into()) {
            return Err(realm.type_error("the regular expression must have the flag g"));
        }
    }
    let arguments = [call.this.clone(), call.argument(1).clone()];
    realm
        .get_method(pattern, symbol)?
        .map(|method| realm.call(&method, pattern, &arguments[..=extra]))
        .transpose()
}

/// `match`, `matchAll` or `search`, which make a regular expression of any other pattern.
pub fn by_regexp(realm: &Realm, call: &Invocation, symbol: &Key) -> Result<Value, Throw> {
    let is_global = *symbol == realm.symbols.match_all;
    if let Some(result) = hand_over(realm, call, symbol, 0, is_global)? {
        return Ok(result);
    }
    let string = this_string(realm, call)?;
    let regexp = realm.create_regexp(call.argument(0), &if is_global { "g" } else { "" }.into())?;
    realm.invoke(&regexp, symbol, &[string.into()])
}

pub fn split(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if let Some(result) = hand_over(realm, call, &realm.symbols.split, 1, false)? {
        return Ok(result);
    }
    let string = this_string(realm, call)?;
    let limit = if call.argument(1).is_undefined() { u32::MAX } else { realm.to_uint32(call.argument(1))? };
    let search = Search { realm, string, pattern: realm.to_string(call.argument(0))? };
    let Search { string, pattern, .. } = &search;
    let mut parts = List::empty(realm);
    // An empty separator cuts between the units, so an empty string has no parts at all.
    let mut next = Some(0).filter(|_| !(string.is_empty() && pattern.is_empty()));
    while let Some(start) = next.filter(|_| parts.length < limit.into()) {
        let end = match (call.argument(0).is_undefined(), pattern.is_empty()) {
            (true, _) => None,
            (_, true) => Some(start + 1).filter(|&end| end < string.len()),
            _ => search.first_from(start)?,
        };
        parts.append(part(realm, string, start..end.unwrap_or(string.len()))?)?;
        next = end.map(|end| end + pattern.len());
    }
    Ok(parts.object.into())
}

pub fn replace(realm: &Realm, call: &Invocation, most: usize) -> Result<Value, Throw> {
    if let Some(result) = hand_over(realm, call, &realm.symbols.replace, 1, most > 1)? {
        return Ok(result);
    }
    let (search, replacer) = (Search::new(realm, call)?, Replacer::new(realm, call.argument(1))?);
    let (units, mut text) = (search.string.units(), Text::new(realm));
    let (mut copied, mut from) = (0, 0);
    for _ in 0..most {
        let Some(start) = search.first_from(from)? else { break };
        text.push(&units[copied..start])?;
        copied = start + search.pattern.len();
        from = copied.max(start + 1);
        let found = Found {
            text: search.pattern.clone(),
            position: start,
            captures: Vec::new(),
            groups: Value::UNDEFINED,
        };
        replacer.push(realm, &mut text, &search.string, &found)?;
    }
    text.push(&units[copied..])?;
    text.finish()
}
