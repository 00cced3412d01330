//! The methods that look for one string in another.

use super::{clamped, part, this_string};
use crate::runtime::builtins::array::List;
use crate::runtime::builtins::text::Text;
use crate::runtime::{Invocation, JsString, Realm, Throw, Value};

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

pub fn last_index_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let search = Search::new(realm, call)?;
    // `min` passes over a NaN, which here means the end.
    let last = realm.to_number(call.argument(1))?.min(search.string.len() as f64) as usize;
    search.first_of((0..=last).rev()).map(position)
}

pub fn starts_with(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Search { string, pattern, .. } = Search::new(realm, call)?;
    let start = clamped(realm, &string, call.argument(1), 0)?;
    Ok(string.units()[start..].starts_with(pattern.units()).into())
}

pub fn ends_with(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Search { string, pattern, .. } = Search::new(realm, call)?;
    let end = clamped(realm, &string, call.argument(1), string.len())?;
    Ok(string.units()[..end].ends_with(pattern.units()).into())
}

pub fn split(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let string = this_string(realm, call)?;
    let limit = if call.argument(1).is_undefined() { u32::MAX } else { realm.to_uint32(call.argument(1))? };
    let search = Search { realm, string, pattern: realm.to_string(call.argument(0))? };
    let Search { string, pattern, .. } = &search;
    let mut parts = List::of(realm, realm.new_array(&[]))?;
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
    let (search, replacer) = (Search::new(realm, call)?, call.argument(1));
    let template = if replacer.as_function().is_some() { None } else { Some(realm.to_string(replacer)?) };
    let (units, mut text) = (search.string.units(), Text::new(realm));
    let (mut copied, mut from) = (0, 0);
    for _ in 0..most {
        let Some(start) = search.first_from(from)? else { break };
        text.push(&units[copied..start])?;
        copied = start + search.pattern.len();
        from = copied.max(start + 1);
        if let Some(template) = &template {
            substitute(
                &mut text,
                template.units(),
                [&units[..start], &units[start..copied], &units[copied..]],
            )?;
        } else {
            let arguments = [search.pattern.clone().into(), start.into(), search.string.clone().into()];
            text.push(realm.to_string(&realm.call(replacer, Value::undefined(), &arguments)?)?.units())?;
        }
    }
    text.push(&units[copied..])?;
    text.finish()
}

/// `GetSubstitution`, with no groups to refer to.
fn substitute(
    text: &mut Text,
    mut template: &[u16],
    [before, matched, after]: [&[u16]; 3],
) -> Result<(), Throw> {
    while !template.is_empty() {
        let ascii = |index| template.get(index).and_then(|&unit: &u16| u8::try_from(unit).ok());
        let (piece, length) = match (ascii(0), ascii(1)) {
            (Some(b'$'), Some(b'$')) => (&template[..1], 2),
            (Some(b'$'), Some(b'&')) => (matched, 2),
            (Some(b'$'), Some(b'`')) => (before, 2),
            (Some(b'$'), Some(b'\'')) => (after, 2),
            _ => (&template[..1], 1),
        };
        text.push(piece)?;
        template = &template[length..];
    }
    Ok(())
}
