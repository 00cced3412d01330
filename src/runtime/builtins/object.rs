//! `Object` and `Object.prototype`.

use super::array::List;
use super::descriptor;
use super::regexp::RegExp;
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
                entries(realm, call, |realm, key, value| realm.new_array(&[key.to_value(), value]).into())
            }),
            ("getOwnPropertyNames", 1, |realm, call| own_keys(realm, call, false)),
            ("getOwnPropertySymbols", 1, |realm, call| own_keys(realm, call, true)),
            ("hasOwn", 2, has_own),
            ("getPrototypeOf", 1, |realm, call| {
                Ok(realm.prototype_of(&realm.to_object(call.argument(0))?)?.into())
            }),
            ("setPrototypeOf", 2, set_prototype_of),
        ],
    );
    realm.declare_missing(&constructor, "Object.", &["groupBy"]);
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
        |realm, call| Ok(realm.prototype_of(&realm.to_object(call.this)?)?.into()),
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

impl Realm {
    pub(in crate::runtime) fn prototype_or_null<'v>(
        &self,
        value: &'v Value,
    ) -> Result<Option<&'v Object>, Throw> {
        if value.is_object() || value.is_null() {
            Ok(value.as_object())
        } else {
            Err(self.not_a(value, "prototype"))
        }
    }
}

fn create(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.new_object_of(Class::Ordinary, realm.prototype_or_null(call.argument(0))?);
    if !call.argument(1).is_undefined() {
        descriptor::define_all(realm, &object, call.argument(1))?;
    }
    Ok(object.into())
}

fn assign(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let target = realm.to_object(call.argument(0))?.into();
    for source in call.rest(1).iter().filter(|source| !source.is_nullish()) {
        realm.each_entry(source, |_| true, |key, value| realm.put(&target, &key, &value, true))?;
    }
    Ok(target)
}

fn from_entries(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.new_object();
    realm.iterate(call.argument(0), |entry| {
        let entry = realm.object(&entry)?;
        let (key, value) = (realm.get_index(entry, 0)?, realm.get_index(entry, 1)?);
        realm.create_data_property(&object, &realm.to_property_key(&key)?, value)
    })?;
    Ok(object.into())
}

pub fn array_of_keys(realm: &Realm, keys: Vec<PropertyKey>) -> Result<Value, Throw> {
    let mut array = List::empty(realm);
    keys.iter().try_for_each(|key| array.append(key.to_value()))?;
    Ok(array.object.into())
}

fn keys(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    array_of_keys(realm, realm.enumerable_keys(&realm.to_object(call.argument(0))?)?)
}

fn own_keys(realm: &Realm, call: &Invocation, are_symbols: bool) -> Result<Value, Throw> {
    let mut keys = realm.keys_of(&realm.to_object(call.argument(0))?)?;
    keys.retain(|key| key.is_symbol() == are_symbols);
    array_of_keys(realm, keys)
}

fn entries(
    realm: &Realm,
    call: &Invocation,
    make: fn(&Realm, PropertyKey, Value) -> Value,
) -> Result<Value, Throw> {
    let mut array = List::empty(realm);
    realm.each_entry(
        call.argument(0),
        |key| !key.is_symbol(),
        |key, value| array.append(make(realm, key, value)),
    )?;
    Ok(array.object.into())
}

fn has_own(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let object = realm.to_object(call.argument(0))?;
    Ok(realm.get_own(&object, &realm.to_property_key(call.argument(1))?)?.is_some().into())
}

/// The own property of `this` that the argument names.
fn own(realm: &Realm, call: &Invocation) -> Result<Option<Property>, Throw> {
    let key = realm.to_property_key(call.argument(0))?;
    realm.get_own(&realm.to_object(call.this)?, &key)
}

fn set_prototype_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.prototype_or_null(call.argument(1))?;
    change_prototype(realm, call.argument(0), call.argument(1))?;
    Ok(call.argument(0).clone())
}

/// Does nothing to a primitive, or with what is no prototype.
fn change_prototype(realm: &Realm, target: &Value, prototype: &Value) -> Result<(), Throw> {
    realm.to_object(target)?;
    match target.as_object().filter(|_| prototype.is_object() || prototype.is_null()) {
        Some(object) if !realm.set_prototype(object, prototype.as_object())? => {
            Err(realm.type_error("cannot change this object's prototype"))
        }
        _ => Ok(()),
    }
}

fn is_prototype_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let Some(object) = call.argument(0).as_object() else { return Ok(Value::FALSE) };
    Ok(realm.inherits(object, &realm.to_object(call.this)?)?.into())
}

pub fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if call.this.is_nullish() {
        return Ok(if call.this.is_null() { "[object Null]" } else { "[object Undefined]" }.into());
    }
    let object = realm.to_object(call.this)?;
    let class = if realm.is_array(object.as_value())? { Class::Array } else { object.class() };
    if let Some(tag) = realm.get_named(None, &object, &realm.symbols.to_string_tag)?.as_string() {
        return Ok(realm.concat(&realm.concat(&"[object ".into(), tag)?, &"]".into())?.into());
    }
    Ok(match class {
        Class::Array
        | Class::Arguments
        | Class::Function
        | Class::Error
        | Class::Boolean
        | Class::Number
        | Class::String
        | Class::Date => format!("[object {class:?}]").as_str().into(),
        _ if object.slots::<RegExp>().is_some() => "[object RegExp]".into(),
        _ => "[object Object]".into(),
    })
}
