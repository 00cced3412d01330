//! Private fields and methods. Each is an own property whose key no script can get hold of, so it is
//! stored like any other, but skips prototypes, proxies' traps and the test of extensibility.

use super::{Attributes, Key, Lookup, Object, Property, PropertyKey, Realm, Throw, Value};
use crate::bytecode::Definition;

impl Realm {
    fn private_name<'a>(&self, name: &'a Value) -> Result<&'a Key, Throw> {
        name.as_symbol().filter(|name| name.is_private()).ok_or_else(|| self.not_a(name, "private name"))
    }

    fn private_element(&self, object: &Object, name: &Key) -> Result<Property, Throw> {
        let own = self.own_property(object, &PropertyKey::Name(name.clone()));
        own.ok_or_else(|| self.type_error(format!("{object:?} has no {name}")))
    }

    pub(super) fn has_private(&self, object: &Value, name: &Value) -> Result<bool, Throw> {
        Ok(self.own_property(self.object(object)?, &self.private_name(name)?.into()).is_some())
    }

    pub(super) fn get_private(&self, base: &Value, name: &Value) -> Result<Value, Throw> {
        let (object, name) = (self.object(base)?, self.private_name(name)?);
        if let Lookup::Found { slot, attributes: Attributes::WRITABLE } = object.lookup(name) {
            return Ok(object.slot(slot));
        }
        match self.private_element(object, name)? {
            own if !own.attributes.is_accessor() => Ok(own.value),
            own if own.value.is_undefined() => Err(self.type_error(format!("{name} has no getter"))),
            own => self.call(&own.value, base, &[]),
        }
    }

    pub(super) fn set_private(&self, base: &Value, name: &Value, value: &Value) -> Result<(), Throw> {
        let (object, name) = (self.object(base)?, self.private_name(name)?);
        if let Lookup::Found { slot, attributes: Attributes::WRITABLE } = object.lookup(name) {
            object.set_slot(slot, value.clone());
            return Ok(());
        }
        let own = self.private_element(object, name)?;
        if own.attributes.writable() {
            self.define(object, name, value.clone(), Attributes::WRITABLE);
        } else if own.setter.is_undefined() {
            return Err(self.type_error(format!("cannot assign to {name}")));
        } else {
            self.call(&own.setter, base, std::slice::from_ref(value))?;
        }
        Ok(())
    }

    /// Adds a field, or else what a method is defined as.
    pub(super) fn define_private(
        &self,
        object: &Value,
        name: &Value,
        value: &Value,
        method: Option<Definition>,
    ) -> Result<(), Throw> {
        let (object, key, value) = (self.object(object)?, self.private_name(name)?.into(), value.clone());
        let property = match (self.own_property(object, &key), method) {
            (None, None) => Property::data(value, Attributes::WRITABLE),
            (None, Some(Definition::Data)) => Property::data(value, Attributes::NONE),
            (None, Some(Definition::Getter)) => Property::accessor(value, Value::UNDEFINED, Attributes::NONE),
            (None, Some(Definition::Setter)) => Property::accessor(Value::UNDEFINED, value, Attributes::NONE),
            (Some(half), Some(Definition::Getter)) if half.value.is_undefined() => {
                Property::accessor(value, half.setter, Attributes::NONE)
            }
            (Some(half), Some(Definition::Setter)) if half.setter.is_undefined() => {
                Property::accessor(half.value, value, Attributes::NONE)
            }
            (Some(_), _) => return Err(self.type_error(format!("{object:?} already has {key}"))),
        };
        self.write_own(object, &key, property);
        Ok(())
    }
}
