//! What the library's iterators have in common, and those of arrays and strings.

use std::cell::Cell;

use super::Standard;
use crate::runtime::heap::{Field, internal_slots};
use crate::runtime::iteration::Stepper;
use crate::runtime::regexp::code_point_at;
use crate::runtime::{Invocation, JsString, Object, Realm, Throw, Value};

/// What an iterator gives of each entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Yields {
    Keys,
    Values,
    Entries,
}

impl Yields {
    pub fn choose(self, realm: &Realm, key: Value, value: Value) -> Value {
        match self {
            Yields::Keys => key,
            Yields::Values => value,
            Yields::Entries => realm.new_array(&[key, value]).into(),
        }
    }
}

pub fn install(realm: &Realm) {
    let base = realm.new_standard(Standard::Iterator, &realm.prototypes.object);
    realm.define_symbol_method(base, &realm.symbols.iterator, 0, |_, call| Ok(call.this.clone()));
    realm.define_iterator(Standard::StringIterator, "String Iterator", step_string);
    let of_arrays = realm.new_iterator_prototype("Array Iterator", step_array);
    realm.make_dictionary(&of_arrays);
    realm.set_standard(Standard::ArrayIterator, of_arrays);
}

impl Realm {
    fn new_iterator_prototype(&self, tag: &str, stepper: Stepper) -> Object {
        let prototype = self.new_library_object(self.standard(Standard::Iterator));
        self.library.add_stepper(self.define_method(&prototype, ("next", 0, next)), stepper);
        self.define_tag(&prototype, tag);
        prototype
    }

    pub(super) fn define_iterator(&self, which: Standard, tag: &str, stepper: Stepper) {
        self.set_standard(which, self.new_iterator_prototype(tag, stepper));
    }
}

fn next(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let stepper = realm.library.stepper_of(call.callee.as_value()).expect("it was listed when it was made");
    let value = stepper(realm, call.this)?;
    let is_done = value.is_none();
    Ok(realm.iterator_result(value.unwrap_or_default(), is_done))
}

internal_slots! {
    struct ArrayIterator {
        /// `undefined` once the end has been met.
        items: Field,
        index: Cell<u64>,
        yields: Cell<Yields>,
    }
}

/// `CreateArrayIterator`.
pub fn of_array(realm: &Realm, items: Object, yields: Yields) -> Value {
    let iterator = ArrayIterator { items: Field::new(items), index: 0.into(), yields: yields.into() };
    realm.new_with_slots(realm.standard(Standard::ArrayIterator), iterator).into()
}

fn step_array(realm: &Realm, iterator: &Value) -> Result<Option<Value>, Throw> {
    let iterator: &ArrayIterator = realm.slots_of(iterator, "iterator of an array")?;
    let (items, index, yields) = (iterator.items.get(), iterator.index.get(), iterator.yields.get());
    let Some(items) = items.as_object() else { return Ok(None) };
    if index >= realm.length_of_elements(items)? {
        iterator.items.take();
        return Ok(None);
    }
    iterator.index.set(index + 1);
    let value = if yields == Yields::Keys { Value::UNDEFINED } else { realm.get_index(items, index)? };
    Ok(Some(yields.choose(realm, Value::number(index as f64), value)))
}

internal_slots! {
    struct StringIterator {
        string: JsString,
        index: Cell<usize>,
    }
}

pub fn of_string(realm: &Realm, string: JsString) -> Value {
    realm
        .new_with_slots(realm.standard(Standard::StringIterator), StringIterator { string, index: 0.into() })
        .into()
}

fn step_string(realm: &Realm, iterator: &Value) -> Result<Option<Value>, Throw> {
    let StringIterator { string, index } = realm.slots_of(iterator, "iterator of a string")?;
    let Some((_, width)) = code_point_at(string.units(), index.get()) else { return Ok(None) };
    let start = index.replace(index.get() + width);
    Ok(Some(realm.substring(string, start..start + width).into()))
}
