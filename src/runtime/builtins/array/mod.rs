//! `Array`, and the methods that typed arrays have in common with it.
//!
//! Each method takes the standard's steps on a [`List`]. The few that hot code leans on try the dense
//! elements first. Those with a `TYPED` parameter serve both prototypes.

mod change;
mod copy;
mod list;
mod loops;
mod read;
mod sort;
mod visit;

use super::iterator::{self, Yields};
use super::{Method, Standard};
use crate::bytecode::ARRAY_VALUES_NAME;
use crate::runtime::{Attributes, Class, Home, Intrinsic, Invocation, Object, Realm, Throw, Value};
pub use change::push;
pub use list::List;
pub use loops::{Loop, Loops};
pub use visit::{every, find_element, find_index, for_each, reduce_forward, some};

#[rustfmt::skip]
const UNSCOPABLES: [&str; 16] = [
    "at", "copyWithin", "entries", "fill", "find", "findIndex", "findLast", "findLastIndex", "flat", "flatMap",
    "includes", "keys", "toReversed", "toSorted", "toSpliced", "values",
];

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.array;
    let constructor = realm.define_constructor(("Array", 1, construct), prototype);
    constructor.set_intrinsic(Intrinsic::ArrayConstructor);
    realm.define_intrinsics(&constructor, Home::Array);
    realm.define_methods(&constructor, &[("from", 1, from), ("of", 0, of)]);
    realm.define_species(&constructor);
    realm.declare_missing(&constructor, "Array.", &["fromAsync"]);
    realm.set_standard(Standard::ArrayConstructor, constructor);
    realm.define_intrinsics(prototype, Home::ArrayPrototype);
    let mut methods = realm.define_methods(
        prototype,
        &[
            ("toString", 0, read::to_string),
            ("toSpliced", 2, copy::to_spliced),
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
    realm.set_standard(Standard::ArrayToString, methods.swap_remove(0));
    realm.define_usual_cases(prototype, &[("pop", change::pop_dense)]);
    let values = install_shared::<false>(realm, prototype, Standard::ArrayValues);
    realm.set_reserved_global(ARRAY_VALUES_NAME, values.clone().into());
    let unscopables = realm.new_object_of(Class::Ordinary, None);
    // One table costs less to set up than a shape for each name.
    realm.make_dictionary(&unscopables);
    for name in UNSCOPABLES {
        realm.define(&unscopables, name, true, Attributes::PLAIN);
    }
    realm.define(prototype, &realm.symbols.unscopables, unscopables, Attributes::CONFIGURABLE);
}

pub fn install_for_typed_arrays(realm: &Realm) {
    let prototype = &realm.prototypes.typed_array;
    install_shared::<true>(realm, prototype, Standard::TypedArrayValues);
    // An array's are intrinsics.
    realm.define_methods(
        prototype,
        &[
            ("forEach", 1, for_each::<true>),
            ("some", 1, some::<true>),
            ("every", 1, every::<true>),
            ("find", 1, find_element::<true>),
            ("findIndex", 1, find_index::<true>),
            ("reduce", 1, reduce_forward::<true>),
        ],
    );
    realm.define(
        prototype,
        &realm.names.to_string,
        realm.standard(Standard::ArrayToString).clone(),
        Attributes::HIDDEN,
    );
}

/// Gives `values`, which is also the iterator method.
fn install_shared<'r, const TYPED: bool>(
    realm: &'r Realm,
    prototype: &Object,
    values: Standard,
) -> &'r Object {
    let methods: &[Method] = &[
        ("values", 0, |realm, call| iterate::<TYPED>(realm, call, Yields::Values)),
        ("keys", 0, |realm, call| iterate::<TYPED>(realm, call, Yields::Keys)),
        ("entries", 0, |realm, call| iterate::<TYPED>(realm, call, Yields::Entries)),
        ("at", 1, read::at::<TYPED>),
        ("join", 1, read::join::<TYPED>),
        ("toLocaleString", 0, read::to_locale_string::<TYPED>),
        ("toReversed", 0, copy::to_reversed::<TYPED>),
        ("toSorted", 1, sort::to_sorted::<TYPED>),
        ("with", 2, copy::with::<TYPED>),
        ("indexOf", 1, read::index_of::<TYPED>),
        ("lastIndexOf", 1, read::last_index_of::<TYPED>),
        ("includes", 1, read::includes::<TYPED>),
        ("reverse", 0, change::reverse::<TYPED>),
        ("sort", 1, sort::sort::<TYPED>),
        ("map", 1, visit::map::<TYPED>),
        ("filter", 1, visit::filter::<TYPED>),
        ("findLast", 1, |realm, call| Ok(visit::find_last::<TYPED>(realm, call)?.value)),
        ("findLastIndex", 1, |realm, call| Ok(visit::find_last::<TYPED>(realm, call)?.index)),
        ("reduceRight", 1, |realm, call| visit::reduce::<TYPED>(realm, call, true)),
    ];
    let values = realm.set_standard(values, realm.define_methods(prototype, methods).swap_remove(0));
    realm.define(prototype, &realm.symbols.iterator, values.clone(), Attributes::HIDDEN);
    values
}

fn iterate<const TYPED: bool>(realm: &Realm, call: &Invocation, yields: Yields) -> Result<Value, Throw> {
    let items = if TYPED { List::this::<true>(realm, call)?.object } else { realm.to_object(call.this)? };
    Ok(iterator::of_array(realm, items, yields))
}

fn as_array(value: &Value) -> Option<&Object> {
    value.as_object().filter(|object| object.class() == Class::Array)
}

pub fn is_array(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.is_array(call.argument(0)).map(Value::from)
}

pub fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    // No script can change the standard constructor's `prototype`.
    let new_target =
        if call.new_target.as_object() == Some(call.callee) { Value::undefined() } else { call.new_target };
    let prototype = realm.prototype_for(new_target, &realm.prototypes.array)?;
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
    if !mapper.is_undefined() {
        realm.function(mapper)?;
    }
    let map = |value: Value, index| {
        if mapper.is_undefined() {
            Ok(value)
        } else {
            realm.call(mapper, call.argument(2), &[value, list::number(index)])
        }
    };
    let mut result;
    if let Some(method) = realm.get_method(items, &realm.symbols.iterator)? {
        result = List::empty(realm);
        if call.this.as_object().is_some_and(Object::is_constructor) {
            result.object = realm.to_object(&realm.construct(call.this, &[], call.this)?)?;
        }
        realm.iterate_with(items, &method, |value| result.append(map(value, result.length)?))?;
    } else {
        let source = List::of(realm, realm.to_object(items)?)?;
        result = result_of(realm, call.this, source.length)?;
        (0..source.length).try_for_each(|index| result.create(index, map(source.get(index)?, index)?))?;
    }
    result.set_length(result.length)?;
    Ok(result.object.into())
}
