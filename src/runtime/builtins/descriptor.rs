//! The functions of `Object` that work on property descriptors, sealing and freezing included.

use crate::runtime::{Attributes, Descriptor, Invocation, Object, Property, Realm, Throw, Value};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Integrity {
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
            ("isExtensible", 1, |realm, call| {
                call.argument(0)
                    .as_object()
                    .map_or(Ok(false), |object| realm.is_extensible(object))
                    .map(Value::from)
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

impl Realm {
    /// `ToPropertyDescriptor`.
    pub(in crate::runtime) fn to_descriptor(&self, fields: &Value) -> Result<Descriptor, Throw> {
        let object = self.object(fields)?;
        let field = |name: &str| {
            let key = name.into();
            self.has_property(object, &key)?.then(|| self.get(fields, &key)).transpose()
        };
        let flag = |name| Ok(field(name)?.map(|value| value.is_truthy()));
        let function = |name| match field(name)? {
            Some(value) if !value.is_undefined() && value.as_function().is_none() => {
                Err(self.not_a(&value, "function"))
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
            return Err(self.type_error("a property cannot have both an accessor and a value"));
        }
        Ok(descriptor)
    }

    /// `FromPropertyDescriptor`.
    pub(in crate::runtime) fn describe(&self, descriptor: Descriptor) -> Value {
        let fields = self.new_object();
        for (name, field) in [
            ("value", descriptor.value),
            ("writable", descriptor.writable.map(Value::from)),
            ("get", descriptor.get),
            ("set", descriptor.set),
            ("enumerable", descriptor.enumerable.map(Value::from)),
            ("configurable", descriptor.configurable.map(Value::from)),
        ] {
            if let Some(field) = field {
                self.define(&fields, name, field, Attributes::PLAIN);
            }
        }
        fields.into()
    }

    /// `SetIntegrityLevel`.
    pub(in crate::runtime) fn restrict(&self, object: &Object, level: Integrity) -> Result<(), Throw> {
        if !self.prevent_extensions(object)? {
            return Err(self.type_error("cannot prevent extensions of this object"));
        }
        if level == Integrity::Inextensible {
            return Ok(());
        }
        for key in self.keys_of(object)? {
            self.poll_or_throw()?;
            let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
            if level == Integrity::Frozen {
                let Some(own) = self.get_own(object, &key)? else { continue };
                descriptor.writable = (!own.attributes.is_accessor()).then_some(false);
            }
            self.define_or_throw(object, &key, &descriptor)?;
        }
        Ok(())
    }
}

fn define_property(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, key) = (realm.object(call.argument(0))?, realm.to_property_key(call.argument(1))?);
    realm.define_or_throw(object, &key, &realm.to_descriptor(call.argument(2))?)?;
    Ok(object.clone().into())
}

fn define_properties(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    define_all(realm, realm.object(call.argument(0))?, call.argument(1))?;
    Ok(call.argument(0).clone())
}

/// Reads every descriptor before it defines any property.
pub fn define_all(realm: &Realm, object: &Object, properties: &Value) -> Result<(), Throw> {
    let mut descriptors = Vec::new();
    realm.each_entry(
        properties,
        |_| true,
        |key, fields| realm.to_descriptor(&fields).map(|read| descriptors.push((key, read))),
    )?;
    descriptors.iter().try_for_each(|(key, descriptor)| realm.define_or_throw(object, key, descriptor))
}

pub fn own_descriptor(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, key) = (realm.to_object(call.argument(0))?, realm.to_property_key(call.argument(1))?);
    Ok(realm.get_own(&object, &key)?.map_or(Value::UNDEFINED, |own| realm.describe(Descriptor::of(own))))
}

fn own_descriptors(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (object, descriptors) = (realm.to_object(call.argument(0))?, realm.new_object());
    for key in realm.keys_of(&object)? {
        realm.poll_or_throw()?;
        if let Some(own) = realm.get_own(&object, &key)? {
            realm.create_data_property(&descriptors, &key, realm.describe(Descriptor::of(own)))?;
        }
    }
    Ok(descriptors.into())
}

fn restrict(realm: &Realm, call: &Invocation, level: Integrity) -> Result<Value, Throw> {
    if let Some(object) = call.argument(0).as_object() {
        realm.restrict(object, level)?;
    }
    Ok(call.argument(0).clone())
}

fn is_restricted(realm: &Realm, call: &Invocation, level: Integrity) -> Result<Value, Throw> {
    let Some(object) = call.argument(0).as_object() else { return Ok(Value::TRUE) };
    if realm.is_extensible(object)? {
        return Ok(Value::FALSE);
    }
    for key in realm.keys_of(object)? {
        let attributes = realm.get_own(object, &key)?.map_or(Attributes::NONE, |own| own.attributes);
        if attributes.configurable() || attributes.writable() && level == Integrity::Frozen {
            return Ok(Value::FALSE);
        }
    }
    Ok(Value::TRUE)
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
    Ok(realm
        .find_in_chain(&object, |holder| realm.get_own(holder, &key))?
        .filter(|found| found.attributes.is_accessor()))
}
