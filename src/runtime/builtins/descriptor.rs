//! The functions of `Object` that work on property descriptors, sealing and freezing included.

use super::object::{all_keys, each_entry};
use crate::runtime::{Attributes, Descriptor, Invocation, Object, Property, Realm, Throw, Value};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Integrity {
    Inextensible,
    Sealed,
    Frozen,
}

pub fn install(realm: &Realm, constructor: &Object) {
    use Integrity::*;
    realm.define_methods(
        constructor,
        &[
            ("defineProperty", 3, define_property),
            ("defineProperties", 2, define_properties),
            ("getOwnPropertyDescriptor", 2, own_descriptor),
            ("getOwnPropertyDescriptors", 1, own_descriptors),
            ("preventExtensions", 1, |realm, call| restrict(realm, call, Inextensible)),
            ("seal", 1, |realm, call| restrict(realm, call, Sealed)),
            ("freeze", 1, |realm, call| restrict(realm, call, Frozen)),
            ("isExtensible", 1, |_, call| {
                Ok(call.argument(0).as_object().is_some_and(Object::is_extensible).into())
            }),
            ("isSealed", 1, |realm, call| is_restricted(realm, call, Sealed)),
            ("isFrozen", 1, |realm, call| is_restricted(realm, call, Frozen)),
        ],
    );
    realm.define_methods(
        &realm.prototypes.object,
        &[
            ("__defineGetter__", 2, |realm, call| {
                define_accessor(realm, call, |descriptor| &mut descriptor.get)
            }),
            ("__defineSetter__", 2, |realm, call| {
                define_accessor(realm, call, |descriptor| &mut descriptor.set)
            }),
            ("__lookupGetter__", 1, |realm, call| {
                Ok(accessor(realm, call)?.map(|found| found.value).unwrap_or_default())
            }),
            ("__lookupSetter__", 1, |realm, call| {
                Ok(accessor(realm, call)?.map(|found| found.setter).unwrap_or_default())
            }),
        ],
    );
}

/// `ToPropertyDescriptor`.
fn read(realm: &Realm, fields: &Value) -> Result<Descriptor, Throw> {
    let object = realm.object(fields)?;
    let field = |name: &str| {
        let key = name.into();
        realm.has_property(object, &key).then(|| realm.get(fields, &key)).transpose()
    };
    let flag = |name| Ok(field(name)?.map(|value| value.is_truthy()));
    let function = |name| match field(name)? {
        Some(value) if !value.is_undefined() && value.as_function().is_none() => {
            Err(realm.not_a(&value, "function"))
        }
        function => Ok(function),
    };
    let descriptor = Descriptor {
        enumerable: flag("enumerable")?,
        configurable: flag("configurable")?,
        value: field("value")?,
        writable: flag("writable")?,
        get: function("get")?,
        set: function("set")?,
    };
    if descriptor.is_accessor() && descriptor.is_data() {
        return Err(realm.type_error("a property cannot have both an accessor and a value"));
    }
    Ok(descriptor)
}

/// `FromPropertyDescriptor`.
fn describe(realm: &Realm, Property { value, setter, attributes }: Property) -> Value {
    let own = if attributes.is_accessor() {
        [("get", value), ("set", setter)]
    } else {
        [("value", value), ("writable", attributes.writable().into())]
    };
    let common =
        [("enumerable", attributes.enumerable().into()), ("configurable", attributes.configurable().into())];
    let fields = realm.new_object();
    own.into_iter()
        .chain(common)
        .for_each(|(name, value)| realm.define(&fields, name, value, Attributes::PLAIN));
    fields.into()
}

fn define_property(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, key) = (realm.object(call.argument(0))?, realm.to_property_key(call.argument(1))?);
    realm.define_or_throw(object, &key, &read(realm, call.argument(2))?)?;
    Ok(object.clone().into())
}

fn define_properties(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    define_all(realm, realm.object(call.argument(0))?, call.argument(1))?;
    Ok(call.argument(0).clone())
}

/// Reads every descriptor before it defines any property.
pub fn define_all(realm: &Realm, object: &Object, properties: &Value) -> Result<(), Throw> {
    let mut descriptors = Vec::new();
    each_entry(realm, properties, |key, fields| {
        read(realm, &fields).map(|read| descriptors.push((key, read)))
    })?;
    descriptors.iter().try_for_each(|(key, descriptor)| realm.define_or_throw(object, key, descriptor))
}

fn own_descriptor(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, key) = (realm.to_object(call.argument(0))?, realm.to_property_key(call.argument(1))?);
    Ok(realm.own_property(&object, &key).map_or(Value::UNDEFINED, |own| describe(realm, own)))
}

fn own_descriptors(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, descriptors) = (realm.to_object(call.argument(0))?, realm.new_object());
    for key in all_keys(realm, &object)? {
        realm.poll_or_throw()?;
        if let Some(own) = realm.own_property(&object, &key) {
            realm.create_data_property(&descriptors, &key, describe(realm, own))?;
        }
    }
    Ok(descriptors.into())
}

fn restrict(realm: &Realm, call: &Invocation, level: Integrity) -> Result<Value, Throw> {
    let Some(object) = call.argument(0).as_object() else { return Ok(call.argument(0).clone()) };
    realm.prevent_extensions(object);
    if level >= Integrity::Sealed {
        for key in all_keys(realm, object)? {
            realm.poll_or_throw()?;
            let is_writable = realm.own_property(object, &key).is_some_and(|own| own.attributes.writable());
            let writable = (is_writable && level == Integrity::Frozen).then_some(false);
            realm.define_or_throw(
                object,
                &key,
                &Descriptor { configurable: Some(false), writable, ..Descriptor::default() },
            )?;
        }
    }
    Ok(object.clone().into())
}

fn is_restricted(realm: &Realm, call: &Invocation, level: Integrity) -> Result<Value, Throw> {
    let Some(object) = call.argument(0).as_object() else { return Ok(Value::TRUE) };
    let can_change = |key| {
        let attributes = realm.own_property(object, &key).map_or(Attributes::NONE, |own| own.attributes);
        attributes.configurable() || attributes.writable() && level == Integrity::Frozen
    };
    Ok((!object.is_extensible() && !all_keys(realm, object)?.into_iter().any(can_change)).into())
}

fn define_accessor(
    realm: &Realm,
    call: &Invocation,
    half: fn(&mut Descriptor) -> &mut Option<Value>,
) -> Result<Value, Throw> {
    let (object, function) = (realm.to_object(call.this)?, call.argument(1));
    function.as_function().ok_or_else(|| realm.not_a(function, "function"))?;
    let mut descriptor =
        Descriptor { enumerable: Some(true), configurable: Some(true), ..Descriptor::default() };
    *half(&mut descriptor) = Some(function.clone());
    realm.define_or_throw(&object, &realm.to_property_key(call.argument(0))?, &descriptor)?;
    Ok(Value::UNDEFINED)
}

fn accessor(realm: &Realm, call: &Invocation) -> Result<Option<Property>, Throw> {
    let (object, key) = (realm.to_object(call.this)?, realm.to_property_key(call.argument(0))?);
    Ok(realm.find_property(&object, &key).filter(|found| found.attributes.is_accessor()))
}
