//! `toReversed`, `toSpliced` and `with`, which give a changed copy that has no holes.

use super::list::List;
use crate::runtime::{Invocation, Realm, Throw, Value};

/// A copy of this length, with what `element` gives for each index.
fn copy_with<const TYPED: bool>(
    list: &List,
    length: u64,
    element: impl Fn(u64) -> Result<Value, Throw>,
) -> Result<Value, Throw> {
    let copy = list.blank_copy::<TYPED>(length)?;
    (0..length).try_for_each(|index| copy.create(index, element(index)?))?;
    Ok(copy.object.into())
}

pub fn to_reversed<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    copy_with::<TYPED>(&list, list.length, |index| list.get(list.length - 1 - index))
}

pub fn to_spliced(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<false>(realm, call)?;
    let (start, removed) = super::change::spliced_range(&list, call)?;
    let (inserted, added) = (call.rest(2), call.rest(2).len() as u64);
    copy_with::<false>(&list, list.length - removed + added, |index| match index.checked_sub(start) {
        None => list.get(index),
        Some(offset) if offset < added => Ok(inserted[offset as usize].clone()),
        Some(_) => list.get(index - added + removed),
    })
}

pub fn with<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = List::this::<TYPED>(realm, call)?;
    let (relative, length) = (realm.to_integer(call.argument(0))?, list.length as f64);
    let value = match list.object.element_type().filter(|_| TYPED) {
        Some(of) => realm.to_element(of, call.argument(1))?,
        None => call.argument(1).clone(),
    };
    let changed = if relative < 0.0 { relative + length } else { relative };
    if !(0.0..length).contains(&changed) {
        return Err(realm.range_error("the index is out of range"));
    }
    copy_with::<TYPED>(&list, list.length, |index| {
        if index == changed as u64 { Ok(value.clone()) } else { list.get(index) }
    })
}
