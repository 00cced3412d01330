//! The methods that a string's `match`, `matchAll`, `replace`, `search` and `split` hand over to.

use std::cell::Cell;

use super::exec::{Match, capture_text, execute, last_index, named_groups, set_last_index, whole};
use super::{RegExp, string_property};
use crate::runtime::builtins::replacement::{Found, Replacer};
use crate::runtime::builtins::text::Text;
use crate::runtime::builtins::{List, Standard};
use crate::runtime::heap::{self, Field, internal_slots};
use crate::runtime::regexp::code_point_at;
use crate::runtime::{Invocation, JsString, Object, Realm, Throw, Value};

pub fn install(realm: &Realm, prototype: &Object) {
    let symbols = &realm.symbols;
    realm.define_symbol_method(prototype, &symbols.r#match, 1, find_matches);
    realm.define_symbol_method(prototype, &symbols.match_all, 1, match_all);
    realm.define_symbol_method(prototype, &symbols.replace, 2, replace);
    realm.define_symbol_method(prototype, &symbols.search, 1, search);
    realm.define_symbol_method(prototype, &symbols.split, 2, split);
    realm.define_iterator(Standard::RegExpStringIterator, "RegExp String Iterator", step_matches);
}

#[derive(Clone, Copy)]
struct Flags {
    is_global: bool,
    is_unicode: bool,
}

impl Flags {
    fn of(letters: &JsString) -> Flags {
        let has = |letter: u8| letters.units().contains(&letter.into());
        Flags { is_global: has(b'g'), is_unicode: has(b'u') || has(b'v') }
    }

    /// `AdvanceStringIndex`.
    fn advance(self, string: &JsString, index: usize) -> usize {
        index + code_point_at(string.units(), index).filter(|_| self.is_unicode).map_or(1, |(_, width)| width)
    }

    /// The next match, and its text if the search is global. An empty match moves the search on.
    fn next_match(
        self,
        realm: &Realm,
        regexp: &Object,
        string: &JsString,
    ) -> Result<Option<(Match, Value)>, Throw> {
        let Some(found) = execute(realm, regexp, string)? else { return Ok(None) };
        if !self.is_global {
            return Ok(Some((found, Value::UNDEFINED)));
        }
        let text = found.text(realm, string)?;
        if text.is_empty() {
            let index = realm.to_length(&last_index(realm, regexp)?)? as usize;
            set_last_index(realm, regexp, self.advance(string, index).into())?;
        }
        Ok(Some((found, text.into())))
    }
}

fn operands<'a>(realm: &Realm, call: &Invocation<'a>) -> Result<(&'a Object, JsString), Throw> {
    Ok((realm.object(call.this)?, realm.to_string(call.argument(0))?))
}

/// Reads the flags, and rewinds a global search.
fn start_search(realm: &Realm, regexp: &Object) -> Result<Flags, Throw> {
    let flags = Flags::of(&string_property(realm, regexp, "flags")?);
    if flags.is_global {
        set_last_index(realm, regexp, 0.into())?;
    }
    Ok(flags)
}

fn find_matches(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (regexp, string) = operands(realm, call)?;
    let flags = start_search(realm, regexp)?;
    if !flags.is_global {
        return Ok(execute(realm, regexp, &string)?.map(|found| found.into_object(realm, &string)).into());
    }
    let mut texts = List::empty(realm);
    while let Some((_, text)) = flags.next_match(realm, regexp, &string)? {
        texts.append(text)?;
    }
    Ok(if texts.length == 0 { Value::NULL } else { texts.object.into() })
}

fn search(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (regexp, string) = operands(realm, call)?;
    let previous = last_index(realm, regexp)?;
    if previous != 0.into() {
        set_last_index(realm, regexp, 0.into())?;
    }
    let found = execute(realm, regexp, &string)?;
    if last_index(realm, regexp)? != previous {
        set_last_index(realm, regexp, previous)?;
    }
    match found {
        Some(Match::Standard(_, captures)) => Ok(whole(&captures).start.into()),
        Some(Match::Custom(result)) => realm.get_named(None, &result, &realm.names.index),
        None => Ok((-1).into()),
    }
}

fn replace(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (regexp, string) = operands(realm, call)?;
    let replacer = Replacer::new(realm, call.argument(1))?;
    let flags = start_search(realm, regexp)?;
    // Every match is found before any is replaced.
    let (mut matches, mut held) = (Vec::new(), heap::Charge::default());
    while let Some((found, _)) = flags.next_match(realm, regexp, &string)? {
        held.add(
            2 * size_of::<Match>()
                + if let Match::Standard(_, captures) = &found { size_of_val(&captures[..]) } else { 0 },
        );
        matches.push(found);
        if !flags.is_global {
            break;
        }
    }
    if matches.is_empty() {
        return Ok(string.into());
    }
    let (mut text, mut copied) = (Text::new(realm), 0);
    for found in matches {
        let found = read_match(realm, found, &string)?;
        if found.position < copied {
            // A script's `exec` has gone backwards. The replacement is still worked out.
            replacer.push(realm, &mut Text::new(realm), &string, &found)?;
            continue;
        }
        text.push(&string.units()[copied..found.position])?;
        replacer.push(realm, &mut text, &string, &found)?;
        copied = found.position + found.text.len();
    }
    text.push(string.units().get(copied..).unwrap_or_default())?;
    text.finish()
}

fn read_match(realm: &Realm, found: Match, string: &JsString) -> Result<Found, Throw> {
    let result = match &found {
        Match::Custom(result) => result,
        Match::Standard(pattern, captures) => {
            let mut texts: Vec<Value> =
                captures.iter().map(|capture| capture_text(realm, string, capture)).collect();
            let groups = named_groups(realm, pattern, &texts);
            let text = realm.to_string(&texts.remove(0))?;
            return Ok(Found { text, position: whole(captures).start, captures: texts, groups });
        }
    };
    let (length, text) = (realm.length_of(result)?, found.text(realm, string)?);
    let position =
        (realm.to_integer(&realm.get_named(None, result, &realm.names.index)?)? as usize).min(string.len());
    realm.check_argument_count(length)?;
    let mut captures = Vec::new();
    for index in 1..length {
        let capture = realm.get_index(result, index)?;
        captures.push(if capture.is_undefined() { capture } else { realm.to_string(&capture)?.into() });
    }
    Ok(Found { text, position, captures, groups: realm.get_named(None, result, &realm.names.groups)? })
}

/// The constructor for a copy of the regular expression, and its flags.
fn species_and_flags(realm: &Realm, regexp: &Object) -> Result<(Value, JsString), Throw> {
    let species = realm
        .species_of(regexp)?
        .unwrap_or_else(|| realm.standard(Standard::RegExpConstructor).clone().into());
    Ok((species, string_property(realm, regexp, "flags")?))
}

internal_slots! {
    struct Matches {
        /// `undefined` once there are no more.
        regexp: Field,
        string: JsString,
        flags: Cell<Flags>,
    }
}

fn match_all(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (regexp, string) = operands(realm, call)?;
    let (species, letters) = species_and_flags(realm, regexp)?;
    let copy = realm.construct(&species, &[call.this.clone(), letters.clone().into()], &species)?;
    let index = realm.to_length(&last_index(realm, regexp)?)? as usize;
    set_last_index(realm, realm.object(&copy)?, index.into())?;
    let matches = Matches { regexp: Field::new(copy), string, flags: Flags::of(&letters).into() };
    Ok(realm.new_with_slots(realm.standard(Standard::RegExpStringIterator), matches).into())
}

fn step_matches(realm: &Realm, iterator: &Value) -> Result<Option<Value>, Throw> {
    let Matches { regexp, string, flags } = realm.slots_of(iterator, "iterator of matches")?;
    let Some(object) = regexp.get().as_object().cloned() else { return Ok(None) };
    let found = flags.get().next_match(realm, &object, string)?;
    if found.is_none() || !flags.get().is_global {
        regexp.take();
    }
    Ok(found.map(|(found, _)| found.into_object(realm, string).into()))
}

fn split(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (regexp, string) = operands(realm, call)?;
    let (species, mut letters) = species_and_flags(realm, regexp)?;
    let flags = Flags::of(&letters);
    if !letters.units().contains(&b'y'.into()) {
        letters = realm.concat(&letters, &"y".into())?;
    }
    let splitter = realm.construct(&species, &[call.this.clone(), letters.into()], &species)?;
    let splitter = realm.object(&splitter)?;
    let limit = if call.argument(1).is_undefined() { u32::MAX } else { realm.to_uint32(call.argument(1))? };
    let mut parts = List::empty(realm);
    if limit == 0 || string.is_empty() && execute(realm, splitter, &string)?.is_some() {
        return Ok(parts.object.into());
    }
    let is_standard = species == *realm.standard(Standard::RegExpConstructor).as_value();
    let (mut start, mut position) = (0, 0);
    while position < string.len() {
        if let Some(pattern) = splitter.slots::<RegExp>().filter(|_| is_standard && has_standard_exec(realm))
        {
            // No script can see the tries that fail, so a search skips them.
            match pattern.pattern().find(realm, string.units(), position, false)? {
                Some(captures) if whole(&captures).start < string.len() => position = whole(&captures).start,
                _ => break,
            }
        }
        set_last_index(realm, splitter, position.into())?;
        let found = execute(realm, splitter, &string)?;
        let end = if found.is_some() {
            (realm.to_length(&last_index(realm, splitter)?)? as usize).min(string.len())
        } else {
            start
        };
        let Some(found) = found.filter(|_| end != start) else {
            position = flags.advance(&string, position);
            continue;
        };
        parts.append(realm.substring(&string, start..position).into())?;
        let result = found.into_object(realm, &string);
        if parts.length < limit.into() {
            for index in 1..realm.length_of(&result)?.min(u64::from(limit) - parts.length + 1) {
                parts.append(realm.get_index(&result, index)?)?;
            }
        }
        if parts.length == u64::from(limit) {
            return Ok(parts.object.into());
        }
        (start, position) = (end, end);
    }
    parts.append(realm.substring(&string, start..string.len()).into())?;
    Ok(parts.object.into())
}

fn has_standard_exec(realm: &Realm) -> bool {
    let exec = realm.own_property(realm.standard(Standard::RegExp), &(&realm.names.exec).into());
    exec.is_some_and(|exec| {
        !exec.attributes.is_accessor() && exec.value == *realm.standard(Standard::RegExpExec).as_value()
    })
}
