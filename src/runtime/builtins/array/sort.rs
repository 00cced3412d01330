//! `sort` and `toSorted`. A script's comparison can throw or contradict itself, which the standard library's sorts
//! do not allow for, so this is a plain merge sort.

use super::list::List;
use crate::runtime::{Invocation, Realm, Throw, Value};

fn receiver<'r, const TYPED: bool>(realm: &'r Realm, call: &Invocation) -> Result<List<'r>, Throw> {
    if !call.argument(0).is_undefined() {
        realm.function(call.argument(0))?;
    }
    List::this::<TYPED>(realm, call)
}

pub fn sort<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    sort_list::<TYPED>(receiver::<TYPED>(realm, call)?, call.argument(0))
}

pub fn to_sorted<const TYPED: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let list = receiver::<TYPED>(realm, call)?;
    let copy = list.blank_copy::<TYPED>(list.length)?;
    (0..list.length).try_for_each(|index| copy.create(index, list.get(index)?))?;
    sort_list::<TYPED>(copy, call.argument(0))
}

fn sort_list<const TYPED: bool>(list: List, comparison: &Value) -> Result<Value, Throw> {
    let realm = list.realm;
    // In an array, the copy counts against the heap's limit.
    let mut copy = List::empty(realm);
    let mut undefined_count = 0;
    for index in list.indices(0..list.length) {
        match list.element(index)? {
            Some(value) if value.is_undefined() => undefined_count += 1,
            Some(value) => copy.append(value)?,
            None => {}
        }
    }
    realm.check_room(copy.length as usize * size_of::<Value>())?;
    let mut values: Vec<Value> = copy.object.dense_elements();

    merge_sort(&mut values, &mut Vec::new(), &mut |first, second| {
        realm.poll()?;
        if !comparison.is_undefined() {
            let order = realm.call(comparison, Value::undefined(), &[first.clone(), second.clone()])?;
            Ok(realm.to_number(&order)? < 0.0)
        } else if let Some((first, second)) = first.as_bigint().zip(second.as_bigint()).filter(|_| TYPED) {
            Ok(first < second)
        } else if TYPED {
            // A boxed NaN is positive, so this order puts it last, and -0 before 0.
            Ok(realm.to_number(first)?.total_cmp(&realm.to_number(second)?).is_lt())
        } else {
            Ok(realm.to_string(first)? < realm.to_string(second)?)
        }
    })?;

    let sorted = values.iter().chain(std::iter::repeat_n(Value::undefined(), undefined_count));
    (0..).zip(sorted).try_for_each(|(index, value)| list.set(index, value))?;
    let count = (values.len() + undefined_count) as u64;
    list.indices(count..list.length).try_for_each(|index| list.set_or_delete(index, None))?;
    Ok(list.object.into())
}

fn merge_sort(
    values: &mut [Value],
    spare: &mut Vec<Value>,
    is_before: &mut impl FnMut(&Value, &Value) -> Result<bool, Throw>,
) -> Result<(), Throw> {
    let middle = values.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut values[..middle], spare, is_before)?;
    merge_sort(&mut values[middle..], spare, is_before)?;
    // Sorted input takes linear time. A short run is not worth the extra comparison.
    if middle >= 4 && !is_before(&values[middle], &values[middle - 1])? {
        return Ok(());
    }
    spare.extend(values[..middle].iter_mut().map(std::mem::take));
    let (mut next, mut right) = (0, middle);
    for left in spare.drain(..) {
        while right < values.len() && is_before(&values[right], &left)? {
            values.swap(next, right);
            (next, right) = (next + 1, right + 1);
        }
        values[next] = left;
        next += 1;
    }
    Ok(())
}
