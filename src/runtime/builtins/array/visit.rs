//! The methods that call a function on each element.

use super::list::{List, number};
use crate::runtime::call::Callback;
use crate::runtime::{Invocation, MAX_DEPTH, Object, Realm, Throw, Value};

/// A list, the callback in the first argument, and its `this` in the second.
struct Visit<'a> {
    list: List<'a>,
    callback: Callback<'a>,
    this: &'a Value,
}

impl<'a> Visit<'a> {
    fn new<const TYPED: bool>(realm: &'a Realm, call: &'a Invocation) -> Result<Self, Throw> {
        let list = List::this::<TYPED>(realm, call)?;
        Ok(Visit { list, callback: Callback::new(realm, call.argument(0))?, this: call.argument(1) })
    }

    #[inline(always)]
    fn ask(&self, element: &Value, index: u64) -> Result<Value, Throw> {
        let arguments = [element.clone(), number(index), self.list.object.clone().into()];
        let answer = self.callback.call(self.list.realm, self.this, &arguments);
        // One by one, each is dropped in line.
        let [_element, _index, _list] = arguments;
        answer
    }

    /// Gives `then` the index, the element and the callback's answer, for each element but the holes.
    fn each(&self, mut then: impl FnMut(u64, Value, Value) -> Result<(), Throw>) -> Result<(), Throw> {
        for index in self.list.indices(0..self.list.length) {
            if let Some(element) = self.list.element(index)? {
                let answer = self.ask(&element, index)?;
                then(index, element, answer)?;
            }
        }
        Ok(())
    }
}

pub fn for_each<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Visit::new::<TYPED>(realm, call)?.each(|_, _, _| Ok(())).map(|()| Value::UNDEFINED)
}

pub fn map<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    let result = visit.list.result::<TYPED>(visit.list.length)?;
    visit.each(
        |index, _, answer| if TYPED { result.set(index, &answer) } else { result.create(index, answer) },
    )?;
    Ok(result.object.into())
}

pub fn filter<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    // A typed array cannot grow, so it is made once the count is known.
    let mut kept = if TYPED { List::empty(realm) } else { visit.list.similar(0)? };
    visit.each(|_, element, answer| if answer.is_truthy() { kept.append(element) } else { Ok(()) })?;
    if TYPED {
        let typed = visit.list.result::<true>(kept.length)?;
        kept.copy_into(0..kept.length, &typed, 0)?;
        kept = typed;
    }
    Ok(kept.object.into())
}

/// Whether the callback's answer for some element has this truth.
pub fn any<const TYPED: bool>(realm: &Realm, call: &Invocation, truth: bool) -> Result<bool, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    for index in visit.list.indices(0..visit.list.length) {
        if let Some(element) = visit.list.element(index)?
            && visit.ask(&element, index)?.is_truthy() == truth
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub struct Found {
    pub index: Value,
    pub value: Value,
}

fn step(indices: &mut impl DoubleEndedIterator<Item = u64>, backwards: bool) -> Option<u64> {
    if backwards { indices.next_back() } else { indices.next() }
}

/// Unlike the others, it visits holes.
pub fn find<const TYPED: bool>(realm: &Realm, call: &Invocation, backwards: bool) -> Result<Found, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    let mut indices = 0..visit.list.length;
    while let Some(index) = step(&mut indices, backwards) {
        let value = visit.list.get(index)?;
        if visit.ask(&value, index)?.is_truthy() {
            return Ok(Found { index: number(index), value });
        }
    }
    Ok(Found { index: (-1).into(), value: Value::UNDEFINED })
}

pub fn reduce<const TYPED: bool>(realm: &Realm, call: &Invocation, backwards: bool) -> Result<Value, Throw> {
    let Visit { list, callback, .. } = Visit::new::<TYPED>(realm, call)?;
    let mut total = call.arguments.get(1).cloned();
    let mut indices = list.indices(0..list.length);
    while let Some(index) = step(&mut indices, backwards) {
        let Some(element) = list.element(index)? else { continue };
        total = Some(match total {
            Some(total) => {
                let arguments = [total, element, number(index), list.object.clone().into()];
                callback.call(realm, Value::undefined(), &arguments)?
            }
            None => element,
        });
    }
    total.ok_or_else(|| realm.type_error("cannot reduce an empty array with no initial value"))
}

pub fn flat(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    let depth = if call.argument(0).is_undefined() { 1 } else { realm.to_length(call.argument(0))? };
    let mut result = list.similar(0)?;
    flatten(list, depth, &mut result)?;
    Ok(result.object.into())
}

pub fn flat_map(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let visit = Visit::new::<false>(realm, call)?;
    let mut result = visit.list.similar(0)?;
    visit.each(|_, _, answer| match as_array(realm, &answer)? {
        Some(array) => flatten(List::of(realm, array.clone())?, 0, &mut result),
        None => result.append(answer),
    })?;
    Ok(result.object.into())
}

/// Appends the elements of `source`, and opens the arrays among them down to this depth.
fn flatten(source: List, depth: u64, result: &mut List) -> Result<(), Throw> {
    let mut open = vec![(source, 0)];
    while let Some((list, next)) = open.last_mut() {
        let Some(index) = list.indices(*next..list.length).next() else {
            open.pop();
            continue;
        };
        *next = index + 1;
        let Some(element) = list.element(index)? else { continue };
        let realm = list.realm;
        match if open.len() as u64 <= depth { as_array(realm, &element)? } else { None } {
            Some(_) if open.len() == MAX_DEPTH as usize => return Err(realm.stack_overflow()),
            Some(inner) => open.push((List::of(realm, inner.clone())?, 0)),
            None => result.append(element)?,
        }
    }
    Ok(())
}

/// The object, if it is an array or a proxy of one.
fn as_array<'a>(realm: &Realm, value: &'a Value) -> Result<Option<&'a Object>, Throw> {
    Ok(if realm.is_array(value)? { value.as_object() } else { None })
}
