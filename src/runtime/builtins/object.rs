//! `Object` and `Object.prototype`.

use super::array::List;
use super::descriptor;
use crate::runtime::{Class, Invocation, Object, Property, PropertyKey, Realm, Throw, Value};

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.object;
    let constructor = realm.define_constructor(("Object", 1, construct), prototype);
    realm.define_methods(
        &constructor,
        &[
            ("is", 2, |_, call| Ok(call.argument(0).same_value(call.argument(1)).into())),
            ("create", 2, create),
            ("assign", 2, assign),
            ("fromEntries", 1, from_entries),
            ("keys", 1, keys),
            ("values", 1, |realm, call| entries(realm, call, |_, _, value| value)),
            ("entries", 1, |realm, call| {
                entries(realm, call, |realm, key, value| {
                    realm.new_array(&[key.to_js_string().into(), value]).into()
                })
            }),
            ("getOwnPropertyNames", 1, own_property_names),
            ("hasOwn", 2, has_own),
            ("getPrototypeOf", 1, |realm, call| Ok(realm.to_object(call.argument(0))?.prototype().into())),
            ("setPrototypeOf", 2, set_prototype_of),
        ],
    );
    realm.declare_missing(&constructor, "Object.", &["getOwnPropertySymbols", "groupBy"]);
    realm.define_methods(
        prototype,
        &[
            ("toString", 0, to_string),
            ("toLocaleString", 0, |realm, call| {
                realm.call(&realm.get(call.this, &(&realm.names.to_string).into())?, call.this, &[])
            }),
            ("valueOf", 0, |realm, call| Ok(realm.to_object(call.this)?.into())),
            ("hasOwnProperty", 1, |realm, call| Ok(own(realm, call)?.is_some().into())),
            ("propertyIsEnumerable", 1, |realm, call| {
                Ok(own(realm, call)?.is_some_and(|own| own.attributes.enumerable()).into())
            }),
            ("isPrototypeOf", 1, is_prototype_of),
        ],
    );
    realm.define_accessor(
        prototype,
        "__proto__",
        |realm, call| Ok(realm.to_object(call.this)?.prototype().into()),
        Some(|realm, call| change_prototype(realm, call.this, call.argument(0)).map(|()| Value::UNDEFINED)),
    );
    descriptor::install(realm, &constructor);
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let is_for_subclass = call.new_target.as_object().is_some_and(|target| target != call.callee);
    if is_for_subclass || call.argument(0).is_nullish() {
        return Ok(realm.new_instance(Class::Ordinary, call.new_target)?.into());
    }
    Ok(realm.to_object(call.argument(0))?.into())
}

fn as_prototype<'v>(realm: &Realm, value: &'v Value) -> Result<Option<&'v Object>, Throw> {
    if value.is_object() || value.is_null() {
        Ok(value.as_object())
    } else {
        Err(realm.not_a(value, "prototype"))
    }
}

fn create(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.new_object_of(Class::Ordinary, as_prototype(realm, call.argument(0))?);
    if !call.argument(1).is_undefined() {
        descriptor::define_all(realm, &object, call.argument(1))?;
    }
    Ok(object.into())
}

pub fn all_keys(realm: &Realm, object: &Object) -> Result<Vec<PropertyKey>, Throw> {
    realm.check_room_for_keys(object)?;
    Ok(realm.own_keys(object))
}

/// Reads each own property that is still there, and enumerable, when its turn comes.
pub fn each_entry(
    realm: &Realm,
    source: &Value,
    mut visit: impl FnMut(PropertyKey, Value) -> Result<(), Throw>,
) -> Result<(), Throw> {
    let object = realm.to_object(source)?;
    for key in all_keys(realm, &object)? {
        realm.poll_or_throw()?;
        if realm.own_property(&object, &key).is_some_and(|own| own.attributes.enumerable()) {
            let value = realm.get_from(&object, &key, object.as_value())?;
            visit(key, value)?;
        }
    }
    Ok(())
}

fn assign(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let target = realm.to_object(call.argument(0))?.into();
    for source in call.rest(1).iter().filter(|source| !source.is_nullish()) {
        each_entry(realm, source, |key, value| realm.put(&target, &key, &value, true))?;
    }
    Ok(target)
}

fn from_entries(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let entries = List::of(realm, realm.to_object(&realm.to_iterable(call.argument(0))?)?)?;
    let object = realm.new_object();
    for index in 0..entries.length {
        let entry = entries.get(index)?;
        let entry = realm.object(&entry)?;
        let (key, value) = (realm.get_index(entry, 0)?, realm.get_index(entry, 1)?);
        realm.create_data_property(&object, &realm.to_property_key(&key)?, value)?;
    }
    Ok(object.into())
}

fn array_of_keys(realm: &Realm, keys: Vec<PropertyKey>) -> Result<Value, Throw> {
    let mut array = List::of(realm, realm.new_array(&[]))?;
    keys.iter().try_for_each(|key| array.append(key.to_js_string().into()))?;
    Ok(array.object.into())
}

fn keys(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    array_of_keys(realm, realm.enumerable_keys(&realm.to_object(call.argument(0))?)?)
}

fn own_property_names(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    array_of_keys(realm, all_keys(realm, &realm.to_object(call.argument(0))?)?)
}

fn entries(
    realm: &Realm,
    call: &Invocation,
    make: fn(&Realm, PropertyKey, Value) -> Value,
) -> Result<Value, Throw> {
    let mut array = List::of(realm, realm.new_array(&[]))?;
    each_entry(realm, call.argument(0), |key, value| array.append(make(realm, key, value)))?;
    Ok(array.object.into())
}

fn has_own(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.to_object(call.argument(0))?;
    Ok(realm.own_property(&object, &realm.to_property_key(call.argument(1))?).is_some().into())
}

/// The own property of `this` that the argument names.
fn own(realm: &Realm, call: &Invocation) -> Result<Option<Property>, Throw> {
    let key = realm.to_property_key(call.argument(0))?;
    Ok(realm.own_property(&realm.to_object(call.this)?, &key))
}

fn set_prototype_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    as_prototype(realm, call.argument(1))?;
    change_prototype(realm, call.argument(0), call.argument(1))?;
    Ok(call.argument(0).clone())
}

/// Does nothing to a primitive, or with what is no prototype.
fn change_prototype(realm: &Realm, target: &Value, prototype: &Value) -> Result<(), Throw> {
    realm.to_object(target)?;
    match target.as_object().filter(|_| prototype.is_object() || prototype.is_null()) {
        Some(object) if !realm.set_prototype(object, prototype.as_object()) => {
            Err(realm.type_error("cannot change this object's prototype"))
        }
        _ => Ok(()),
    }
}

fn is_prototype_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Some(object) = call.argument(0).as_object() else { return Ok(Value::FALSE) };
    Ok(object.inherits_from(&realm.to_object(call.this)?).into())
}

pub fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if call.this.is_nullish() {
        return Ok(if call.this.is_null() { "[object Null]" } else { "[object Undefined]" }.into());
    }
    let object = realm.to_object(call.this)?;
    Ok(match object.class() {
        // There is no `Symbol.toStringTag` to carry its name.
        Class::Ordinary if realm.math.get() == Some(&object) => "[object Math]".into(),
        Class::Ordinary | Class::Global | Class::Enumerator => "[object Object]".into(),
        class => format!("[object {class:?}]").as_str().into(),
    })
}
