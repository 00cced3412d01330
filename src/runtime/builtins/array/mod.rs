//! `Array`, and the methods that typed arrays have in common with it.
//!
//! Each method takes the standard's steps on a [`List`]. The few that hot code leans on try the dense
//! elements first. Those with a `TYPED` parameter serve both prototypes.

mod change;
mod list;
mod read;
mod sort;
mod visit;

use super::Method;
use crate::runtime::{Class, Home, Invocation, Object, Realm, Throw, Value};
pub use change::push;
pub use list::List;

const MISSING: &[&str] =
    &["entries", "keys", "values", "toLocaleString", "toReversed", "toSorted", "toSpliced", "with"];

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.array;
    let constructor = realm.define_constructor(("Array", 1, construct), prototype);
    realm.define_method(
        &constructor,
        ("isArray", 1, |_, call| Ok(as_array(call.argument(0)).is_some().into())),
    );
    realm.define_methods(&constructor, &[("from", 1, from), ("of", 0, of)]);
    realm.declare_missing(&constructor, "Array.", &["fromAsync"]);
    realm.define_intrinsics(prototype, Home::ArrayPrototype);
    realm.define_methods(
        prototype,
        &[
            ("pop", 0, change::pop),
            ("shift", 0, change::shift),
            ("unshift", 1, change::unshift),
            ("splice", 2, change::splice),
            ("concat", 1, read::concat),
            ("slice", 2, read::slice),
            ("fill", 1, change::fill),
            ("copyWithin", 2, change::copy_within),
            ("flat", 0, visit::flat),
            ("flatMap", 1, visit::flat_map),
        ],
    );
    install_shared::<false>(realm, prototype);
    realm.declare_missing(prototype, "Array.prototype.", MISSING);
}

pub fn install_for_typed_arrays(realm: &Realm) {
    install_shared::<true>(realm, &realm.prototypes.typed_array);
    realm.declare_missing(&realm.prototypes.typed_array, "TypedArray.prototype.", MISSING);
}

fn install_shared<const TYPED: bool>(realm: &Realm, prototype: &Object) {
    let methods: &[Method] = &[
        ("at", 1, read::at::<TYPED>),
        ("join", 1, read::join::<TYPED>),
        ("toString", 0, read::to_string),
        ("indexOf", 1, read::index_of::<TYPED>),
        ("lastIndexOf", 1, read::last_index_of::<TYPED>),
        ("includes", 1, read::includes::<TYPED>),
        ("reverse", 0, change::reverse::<TYPED>),
        ("sort", 1, sort::sort::<TYPED>),
        ("forEach", 1, visit::for_each::<TYPED>),
        ("map", 1, visit::map::<TYPED>),
        ("filter", 1, visit::filter::<TYPED>),
        ("every", 1, |realm, call| Ok((!visit::any::<TYPED>(realm, call, false)?).into())),
        ("some", 1, |realm, call| Ok(visit::any::<TYPED>(realm, call, true)?.into())),
        ("find", 1, |realm, call| Ok(visit::find::<TYPED>(realm, call, false)?.value)),
        ("findIndex", 1, |realm, call| Ok(visit::find::<TYPED>(realm, call, false)?.index)),
        ("findLast", 1, |realm, call| Ok(visit::find::<TYPED>(realm, call, true)?.value)),
        ("findLastIndex", 1, |realm, call| Ok(visit::find::<TYPED>(realm, call, true)?.index)),
        ("reduce", 1, |realm, call| visit::reduce::<TYPED>(realm, call, false)),
        ("reduceRight", 1, |realm, call| visit::reduce::<TYPED>(realm, call, true)),
    ];
    realm.define_methods(prototype, methods);
}

fn as_array(value: &Value) -> Option<&Object> {
    value.as_object().filter(|object| object.class() == Class::Array)
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let prototype = realm.prototype_for(call.new_target, &realm.prototypes.array)?;
    if let Some(length) = call.argument(0).as_number().filter(|_| call.arguments.len() == 1) {
        let length = if length as u64 as f64 == length { length as u64 } else { u64::MAX };
        return Ok(List::new_array(realm, length, &prototype)?.object.into());
    }
    let array = realm.new_array_of_length(0, &prototype);
    array.extend_dense(call.arguments);
    Ok(array.into())
}

/// The list that `from` or `of` fills.
fn result_of<'r>(realm: &'r Realm, constructor: &Value, length: u64) -> Result<List<'r>, Throw> {
    if constructor.as_object().is_some_and(Object::is_constructor) {
        List::construct(realm, constructor, length)
    } else {
        List::new_array(realm, length, &realm.prototypes.array)
    }
}

fn of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let result = result_of(realm, call.this, call.arguments.len() as u64)?;
    (0..).zip(call.arguments).try_for_each(|(index, value)| result.create(index, value.clone()))?;
    result.set_length(result.length)?;
    Ok(result.object.into())
}

fn from(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (items, mapper) = (call.argument(0), call.argument(1));
    if !mapper.is_undefined() && mapper.as_function().is_none() {
        return Err(realm.not_a(mapper, "function"));
    }
    let mut source = realm.to_object(items)?;
    if source.class() == Class::String {
        source = realm.to_object(&realm.to_iterable(items)?)?;
    }
    let source = List::of(realm, source)?;
    let result = result_of(realm, call.this, source.length)?;
    for index in 0..source.length {
        let mut value = source.get(index)?;
        if !mapper.is_undefined() {
            value = realm.call(mapper, call.argument(2), &[value, list::number(index)])?;
        }
        result.create(index, value)?;
    }
    result.set_length(source.length)?;
    Ok(result.object.into())
}
