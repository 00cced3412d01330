//! The methods that call a function on each element.

use super::list::{List, number};
use super::loops::{HotLoop, Loop};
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

    /// The method's outcome, if it is worth running as bytecode.
    fn run_hot(&self, which: Loop, result: impl FnOnce() -> Value) -> Option<Result<Value, Throw>> {
        Some(HotLoop::find(which, &self.list, &self.callback)?.run(self.this, result()))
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
    let visit = Visit::new::<TYPED>(realm, call)?;
    if let Some(outcome) = visit.run_hot(Loop::ForEach, Value::default) {
        return outcome;
    }
    visit.each(|_, _, _| Ok(())).map(|()| Value::UNDEFINED)
}

pub fn map<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    let length = visit.list.length;
    if TYPED {
        let result = visit.list.similar_typed(length)?;
        visit.each(|index, _, answer| result.set(index, &answer))?;
        return Ok(result.object.into());
    }
    let species = visit.list.species()?;
    if species.is_none()
        && let Some(outcome) = visit.run_hot(Loop::Map, || realm.new_array_with_room(length as u32).into())
    {
        return outcome;
    }
    let result = List::of_species(realm, species, length)?;
    visit.each(|index, _, answer| result.create(index, answer))?;
    Ok(result.object.into())
}

pub fn filter<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    const LIKELY_KEPT: u64 = 16;
    let visit = Visit::new::<TYPED>(realm, call)?;
    // A typed array cannot grow, so it is made once the count is known.
    let species = if TYPED { None } else { visit.list.species()? };
    let room = visit.list.length.min(LIKELY_KEPT) as u32;
    if species.is_none()
        && let Some(outcome) = visit.run_hot(Loop::Filter, || realm.new_array_with_room(room).into())
    {
        return outcome;
    }
    let mut kept = List::of_species(realm, species, 0)?;
    visit.each(|_, element, answer| if answer.is_truthy() { kept.append(element) } else { Ok(()) })?;
    if TYPED {
        let typed = visit.list.similar_typed(kept.length)?;
        kept.copy_into(0..kept.length, &typed, 0)?;
        kept = typed;
    }
    Ok(kept.object.into())
}

/// `some` stops at a truthy answer, and `every` at a falsy one.
fn until<const TYPED: bool>(realm: &Realm, call: &Invocation, truth: bool) -> Result<Value, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    if let Some(outcome) = visit.run_hot(if truth { Loop::Some } else { Loop::Every }, || (!truth).into()) {
        return outcome;
    }
    for index in visit.list.indices(0..visit.list.length) {
        if let Some(element) = visit.list.element(index)?
            && visit.ask(&element, index)?.is_truthy() == truth
        {
            return Ok(truth.into());
        }
    }
    Ok((!truth).into())
}

pub struct Found {
    pub index: Value,
    pub value: Value,
}

fn step(indices: &mut impl DoubleEndedIterator<Item = u64>, backwards: bool) -> Option<u64> {
    if backwards { indices.next_back() } else { indices.next() }
}

impl Visit<'_> {
    /// Unlike the others, it visits holes.
    fn find(&self, backwards: bool) -> Result<Found, Throw> {
        let mut indices = 0..self.list.length;
        while let Some(index) = step(&mut indices, backwards) {
            let value = self.list.get(index)?;
            if self.ask(&value, index)?.is_truthy() {
                return Ok(Found { index: number(index), value });
            }
        }
        Ok(Found { index: (-1).into(), value: Value::UNDEFINED })
    }
}

pub fn some<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    until::<TYPED>(realm, call, true)
}

pub fn every<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    until::<TYPED>(realm, call, false)
}

pub fn find_element<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    visit.run_hot(Loop::Find, Value::default).unwrap_or_else(|| Ok(visit.find(false)?.value))
}

pub fn find_index<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let visit = Visit::new::<TYPED>(realm, call)?;
    visit.run_hot(Loop::FindIndex, || (-1).into()).unwrap_or_else(|| Ok(visit.find(false)?.index))
}

pub fn find_last<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Found, Throw> {
    Visit::new::<TYPED>(realm, call)?.find(true)
}

pub fn reduce_forward<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    reduce::<TYPED>(realm, call, false)
}

pub fn reduce<const TYPED: bool>(realm: &Realm, call: &Invocation, backwards: bool) -> Result<Value, Throw> {
    let Visit { list, callback, .. } = Visit::new::<TYPED>(realm, call)?;
    let mut total = call.arguments.get(1).cloned();
    if !backwards
        && let Some(hot) = HotLoop::find(Loop::Reduce, &list, &callback)
        && let Some(first) = total.clone().or_else(|| list.object.dense_element(0))
    {
        return hot.run(&Value::int32(total.is_none().into()), first);
    }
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
