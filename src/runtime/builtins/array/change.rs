//! The methods that change a list in place.

use super::as_array;
use super::list::{List, number};
use crate::runtime::{Invocation, MAX_DENSE_LENGTH, Realm, Throw, Value};

impl List<'_> {
    /// Replaces `removed` elements from `start` with `inserted`, and gives the new length.
    fn replace(&self, start: u64, removed: u64, inserted: &[Value]) -> Result<u64, Throw> {
        let added = inserted.len() as u64;
        let length = self.grown(added.saturating_sub(removed))? - removed.saturating_sub(added);
        if self.is_dense() && length <= MAX_DENSE_LENGTH.into() {
            self.object.splice_dense(start as u32, removed as u32, inserted);
            return Ok(length);
        }
        if added != removed {
            self.move_elements(start + removed, start + added, self.length - start - removed)?;
        }
        self.indices(length..self.length).rev().try_for_each(|index| self.set_or_delete(index, None))?;
        (start..).zip(inserted).try_for_each(|(index, value)| self.set(index, value))?;
        self.set_length(length)?;
        Ok(length)
    }

    /// Copies in whichever direction reads each element before it is overwritten.
    fn move_elements(&self, from: u64, to: u64, count: u64) -> Result<(), Throw> {
        self.check_walk(count)?;
        let copy = |offset| self.set_or_delete(to + offset, self.element(from + offset)?);
        if from < to { (0..count).rev().try_for_each(copy) } else { (0..count).try_for_each(copy) }
    }

    /// Moving elements visits the holes too, which takes too long in a vast sparse array.
    fn check_walk(&self, count: u64) -> Result<(), Throw> {
        let is_too_long = count > MAX_DENSE_LENGTH.into() && self.object.element_type().is_none();
        if is_too_long { Err(self.realm.range_error("too many elements to move")) } else { Ok(()) }
    }

    /// Removes the element at `index`, which is `None` if the list is empty.
    fn take(&self, index: Option<u64>) -> Result<Value, Throw> {
        let Some(index) = index else { return self.set_length(0).map(|()| Value::UNDEFINED) };
        let value = self.get(index)?;
        self.replace(index, 1, &[])?;
        Ok(value)
    }
}

pub fn push(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if let (Some(array), [value]) = (as_array(call.this), call.arguments)
        && realm.try_store_dense(array, array.length(), value)
    {
        return Ok(array.length().into());
    }
    let list = List::this::<false>(realm, call)?;
    list.replace(list.length, 0, call.arguments).map(number)
}

pub fn pop_dense(realm: &Realm, this: &Value, _: &[Value]) -> Option<Value> {
    let array = super::as_array(this).filter(|array| realm.has_only_dense_elements(array))?;
    let last = array.length().checked_sub(1)?;
    let value = array.dense_element(last)?;
    array.set_array_length(last);
    Some(value)
}

pub fn pop(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if let Some(value) = pop_dense(realm, call.this, call.arguments) {
        return Ok(value);
    }
    let list = List::this::<false>(realm, call)?;
    list.take(list.length.checked_sub(1))
}

pub fn shift(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    list.take((list.length > 0).then_some(0))
}

pub fn unshift(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    List::this::<false>(realm, call)?.replace(0, 0, call.arguments).map(number)
}

/// Where `splice` starts, and how many elements it removes.
pub fn spliced_range(list: &List, call: &Invocation) -> Result<(u64, u64), Throw> {
    let start = list.relative(call.argument(0), 0)?;
    let count = match call.arguments {
        [] => 0,
        [_] => list.length - start,
        [_, count, ..] => (list.realm.to_integer(count)? as u64).min(list.length - start),
    };
    list.grown((call.rest(2).len() as u64).saturating_sub(count))?;
    Ok((start, count))
}

pub fn splice(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    let (start, count) = spliced_range(&list, call)?;
    let removed = list.similar(count)?;
    list.copy_into(start..start + count, &removed, 0)?;
    removed.set_length(count)?;
    list.replace(start, count, call.rest(2))?;
    Ok(removed.object.into())
}

pub fn fill(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    let range = list.relative(call.argument(1), 0)?..list.relative(call.argument(2), list.length)?;
    if range.end <= list.object.dense_length().into()
        && list.is_dense()
        && realm.has_only_dense_elements(&list.object)
    {
        for index in range {
            list.object.store_dense(index as u32, call.argument(0).clone());
        }
        return Ok(list.object.into());
    }
    for index in range {
        list.set(index, call.argument(0))?;
    }
    Ok(list.object.into())
}

pub fn reverse<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    list.check_walk(list.length)?;
    for (lower, upper) in (0..list.length / 2).zip((0..list.length).rev()) {
        let (first, second) = (list.element(lower)?, list.element(upper)?);
        list.set_or_delete(lower, second)?;
        list.set_or_delete(upper, first)?;
    }
    Ok(list.object.into())
}

pub fn copy_within(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    let (to, from) = (list.relative(call.argument(0), 0)?, list.relative(call.argument(1), 0)?);
    let count = list.relative(call.argument(2), list.length)?.saturating_sub(from).min(list.length - to);
    list.move_elements(from, to, count)?;
    Ok(list.object.into())
}
