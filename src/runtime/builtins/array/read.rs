//! The methods that search, copy or join a list.

use super::list::{List, number};
use crate::runtime::builtins::object;
use crate::runtime::builtins::text::Text;
use crate::runtime::{Invocation, JsString, Object, Realm, Throw, Value};

pub fn at<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    let (index, length) = (realm.to_integer(call.argument(0))?, list.length as f64);
    let index = if index < 0.0 { index + length } else { index };
    if (0.0..length).contains(&index) { list.get(index as u64) } else { Ok(Value::UNDEFINED) }
}

pub fn slice(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    let range = list.relative(call.argument(0), 0)?..list.relative(call.argument(1), list.length)?;
    let copy = list.similar(range.end.saturating_sub(range.start))?;
    list.copy_into(range, &copy, 0)?;
    copy.set_length(copy.length)?;
    Ok(copy.object.into())
}

/// `IsConcatSpreadable`.
fn as_spreadable<'a>(realm: &Realm, item: &'a Value) -> Result<Option<&'a Object>, Throw> {
    let Some(object) = item.as_object() else { return Ok(None) };
    let says = realm.get_named(None, object, &realm.symbols.is_concat_spreadable)?;
    let spreads = if says.is_undefined() { realm.is_array(item)? } else { says.is_truthy() };
    Ok(spreads.then_some(object))
}

pub fn concat(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let first = List { realm, object: realm.to_object(call.this)?, length: 0 };
    let mut result = first.similar(0)?;
    for item in std::iter::once(first.object.as_value()).chain(call.arguments) {
        let Some(array) = as_spreadable(realm, item)? else {
            result.grown(1)?;
            result.append(item.clone())?;
            continue;
        };
        let part = List::of(realm, array.clone())?;
        let length = result.grown(part.length)?;
        part.copy_into(0..part.length, &result, result.length)?;
        result.length = length;
    }
    result.set_length(result.length)?;
    Ok(result.object.into())
}

pub fn join<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    let separator = call.argument(0);
    let separator =
        if separator.is_undefined() { realm.character(b','.into()) } else { realm.to_string(separator)? };
    join_once(&list, separator.units(), |element| realm.to_string(element))
}

pub fn to_locale_string<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (list, name) = (List::this::<TYPED>(realm, call)?, "toLocaleString".into());
    let options = &call.arguments[..call.arguments.len().min(2)];
    join_once(&list, &[b','.into()], |element| realm.to_string(&realm.invoke(element, &name, options)?))
}

fn join_once(
    list: &List,
    separator: &[u16],
    spell: impl Fn(&Value) -> Result<JsString, Throw>,
) -> Result<Value, Throw> {
    let realm = list.realm;
    // The standard would recurse for ever on an array that holds itself. Every engine gives this.
    if realm.joining.borrow().contains(&list.object) {
        return Ok("".into());
    }
    realm.joining.borrow_mut().push(list.object.clone());
    let joined = join_with(list, separator, spell);
    realm.joining.borrow_mut().pop();
    joined
}

fn join_with(
    list: &List,
    separator: &[u16],
    spell: impl Fn(&Value) -> Result<JsString, Throw>,
) -> Result<Value, Throw> {
    let mut text = Text::new(list.realm);
    let separators = |count: u64| (count as usize).saturating_mul(separator.len());
    let last = list.length.saturating_sub(1);
    list.realm.check_string_length(separators(last))?;
    let mut previous = 0;
    for index in list.indices(0..list.length) {
        text.push_cycled(separator, separators(index - previous))?;
        previous = index;
        let element = list.get(index)?;
        if !element.is_nullish() {
            text.push(spell(&element)?.units())?;
        }
    }
    text.push_cycled(separator, separators(last - previous))?;
    text.finish()
}

pub fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let this = realm.to_object(call.this)?.into();
    let join = realm.get(&this, &"join".into())?;
    if join.as_function().is_some() { realm.call(&join, &this, &[]) } else { object::to_string(realm, call) }
}

fn search(list: &List, indices: impl Iterator<Item = u64>, wanted: &Value) -> Result<Value, Throw> {
    for index in indices {
        if list.element(index)?.is_some_and(|element| element.strictly_equals(wanted)) {
            return Ok(number(index));
        }
    }
    Ok((-1).into())
}

/// Where a forward search starts. An empty list does not look at the argument.
fn search_start(list: &List, call: &Invocation) -> Result<u64, Throw> {
    if list.length == 0 { Ok(0) } else { list.relative(call.argument(1), 0) }
}

pub fn index_of<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    search(&list, list.indices(search_start(&list, call)?..list.length), call.argument(0))
}

pub fn last_index_of<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    let mut end = list.length;
    if let Some(last) = call.arguments.get(1).filter(|_| end > 0) {
        let last = realm.to_integer(last)?;
        end = end.min((if last < 0.0 { last + end as f64 + 1.0 } else { last + 1.0 }) as u64);
    }
    search(&list, list.indices(0..end).rev(), call.argument(0))
}

pub fn includes<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (list, wanted) = (List::this::<TYPED>(realm, call)?, call.argument(0));
    let start = search_start(&list, call)?;
    let mut next = start;
    for index in list.indices(start..list.length) {
        // A hole that was skipped reads as `undefined`.
        if index != next && wanted.is_undefined() {
            break;
        }
        let element = list.get(index)?;
        if element.strictly_equals(wanted) || element.same_value(wanted) {
            return Ok(Value::TRUE);
        }
        next = index + 1;
    }
    Ok((next < list.length && wanted.is_undefined()).into())
}
