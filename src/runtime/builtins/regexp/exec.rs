//! One match: `exec` and `test`, the arrays that describe it, and `RegExp.$1` and its like.

use std::ops::Range;
use std::rc::Rc;

use super::RegExp;
use crate::runtime::builtins::Standard;
use crate::runtime::regexp::{Captures, Pattern};
use crate::runtime::{
    Attributes, Class, Invocation, JsString, Lookup, NativeFunction, Object, Realm, Throw, Value,
};

/// What `RegExpExec` gives. The array of the standard `exec` is made only if something wants it.
pub enum Match {
    Standard(Rc<Pattern>, Captures),
    Custom(Object),
}

impl Match {
    pub fn into_object(self, realm: &Realm, string: &JsString) -> Object {
        match self {
            Match::Standard(pattern, captures) => describe(realm, &pattern, &captures, string),
            Match::Custom(object) => object,
        }
    }

    /// The text of the whole match.
    pub fn text(&self, realm: &Realm, string: &JsString) -> Result<JsString, Throw> {
        match self {
            Match::Standard(_, captures) => Ok(realm.substring(string, whole(captures))),
            Match::Custom(object) => realm.to_string(&realm.get_index(object, 0)?),
        }
    }
}

pub fn whole(captures: &Captures) -> Range<usize> {
    captures[0].clone().unwrap_or_default()
}

pub fn capture_text(realm: &Realm, string: &JsString, capture: &Option<Range<usize>>) -> Value {
    capture.clone().map_or(Value::UNDEFINED, |range| realm.substring(string, range).into())
}

pub fn last_index(realm: &Realm, regexp: &Object) -> Result<Value, Throw> {
    realm.get_named(None, regexp, &realm.names.last_index)
}

pub fn set_last_index(realm: &Realm, regexp: &Object, index: Value) -> Result<(), Throw> {
    if let Lookup::Found { slot, attributes: Attributes::WRITABLE } = regexp.lookup(&realm.names.last_index) {
        regexp.set_slot(slot, index);
        return Ok(());
    }
    realm.put(regexp.as_value(), &(&realm.names.last_index).into(), &index, true)
}

/// `RegExpBuiltinExec`.
fn standard_exec(realm: &Realm, object: &Object, string: &JsString) -> Result<Option<Match>, Throw> {
    let regexp: &RegExp = realm.slots_of(object.as_value(), "regular expression")?;
    let index = realm.to_length(&last_index(realm, object)?)? as usize;
    let pattern = regexp.pattern();
    let is_sticky = pattern.has_flag(b'y');
    let keeps_place = is_sticky || pattern.has_flag(b'g');
    let start = if keeps_place { index } else { 0 };
    let found =
        if start > string.len() { None } else { pattern.find(realm, string.units(), start, is_sticky)? };
    if keeps_place {
        set_last_index(realm, object, found.as_ref().map_or(0, |captures| whole(captures).end).into())?;
    }
    let Some(captures) = found else { return Ok(None) };
    realm.patterns.last_match.replace(Some((string.clone(), captures.clone())));
    Ok(Some(Match::Standard(pattern, captures)))
}

/// `RegExpExec`.
pub fn execute(realm: &Realm, regexp: &Object, string: &JsString) -> Result<Option<Match>, Throw> {
    realm.poll_or_throw()?;
    let exec = realm.get_named(None, regexp, &realm.names.exec)?;
    if exec.as_function().is_none_or(|exec| exec == realm.standard(Standard::RegExpExec)) {
        return standard_exec(realm, regexp, string);
    }
    let result = realm.call(&exec, regexp.as_value(), &[string.clone().into()])?;
    if result.is_null() { Ok(None) } else { Ok(Some(Match::Custom(realm.object(&result)?.clone()))) }
}

pub fn exec(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.slots_of::<RegExp>(call.this, "regular expression")?;
    let string = realm.to_string(call.argument(0))?;
    Ok(standard_exec(realm, realm.object(call.this)?, &string)?
        .map(|found| found.into_object(realm, &string))
        .into())
}

pub fn test(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(execute(realm, realm.object(call.this)?, &realm.to_string(call.argument(0))?)?.is_some().into())
}

/// The `groups` object, from a value for each group.
pub fn named_groups(realm: &Realm, pattern: &Pattern, values: &[Value]) -> Value {
    if pattern.names().is_empty() {
        return Value::UNDEFINED;
    }
    let groups = realm.new_object_of(Class::Ordinary, None);
    for (name, number) in pattern.names() {
        if !values[*number].is_undefined() || realm.own_property(&groups, &name.into()).is_none() {
            realm.define(&groups, name, values[*number].clone(), Attributes::PLAIN);
        }
    }
    groups.into()
}

fn describe(realm: &Realm, pattern: &Pattern, captures: &Captures, string: &JsString) -> Object {
    let texts: Vec<Value> = captures.iter().map(|capture| capture_text(realm, string, capture)).collect();
    let array = realm.new_array(&texts);
    realm.define(&array, &realm.names.index, whole(captures).start, Attributes::PLAIN);
    realm.define(&array, &realm.names.input, string.clone(), Attributes::PLAIN);
    realm.define(&array, &realm.names.groups, named_groups(realm, pattern, &texts), Attributes::PLAIN);
    if pattern.has_flag(b'd') {
        let pair = |range: Range<usize>| realm.new_array(&[range.start.into(), range.end.into()]).into();
        let pairs: Vec<Value> =
            captures.iter().map(|capture| capture.clone().map_or(Value::UNDEFINED, pair)).collect();
        let indices = realm.new_array(&pairs);
        realm.define(&indices, &realm.names.groups, named_groups(realm, pattern, &pairs), Attributes::PLAIN);
        realm.define(&array, "indices", indices, Attributes::PLAIN);
    }
    array
}

/// The standard leaves these out, and every engine has them.
pub fn install_last_match(realm: &Realm, constructor: &Object) {
    let getters: [(&[&str], NativeFunction); 14] = [
        (&["input", "$_"], |realm, _| last_match(realm, |_, length| Some(0..length))),
        (&["lastMatch", "$&"], last_group::<0>),
        (&["lastParen", "$+"], |realm, _| last_match(realm, |captures, _| captures[1..].last()?.clone())),
        (&["leftContext", "$`"], |realm, _| last_match(realm, |captures, _| Some(0..whole(captures).start))),
        (&["rightContext", "$'"], |realm, _| {
            last_match(realm, |captures, length| Some(whole(captures).end..length))
        }),
        (&["$1"], last_group::<1>),
        (&["$2"], last_group::<2>),
        (&["$3"], last_group::<3>),
        (&["$4"], last_group::<4>),
        (&["$5"], last_group::<5>),
        (&["$6"], last_group::<6>),
        (&["$7"], last_group::<7>),
        (&["$8"], last_group::<8>),
        (&["$9"], last_group::<9>),
    ];
    for (names, get) in getters {
        for name in names {
            realm.define_accessor(constructor, name, get, None);
        }
    }
}

fn last_group<const NUMBER: usize>(realm: &Realm, _: &Invocation) -> Result<Value, Throw> {
    last_match(realm, |captures, _| captures.get(NUMBER)?.clone())
}

/// A part of the string that matched last. `choose` is given the string's length.
fn last_match(realm: &Realm, choose: fn(&Captures, usize) -> Option<Range<usize>>) -> Result<Value, Throw> {
    let last = realm.patterns.last_match.borrow();
    let part = last
        .as_ref()
        .and_then(|(string, captures)| Some(realm.substring(string, choose(captures, string.len())?)));
    Ok(part.map_or_else(|| "".into(), Value::from))
}
