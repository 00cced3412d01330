//! The operations on properties and elements: a quick path or a cache first, then the general rule.

use super::{Class, Event, Intent, Key, Lookup, Object, PropertyKey, Realm, Site, Throw, Value};

/// The key as an index, if it is a number that is a non-negative int32.
#[inline(always)]
pub(super) fn small_index(key: &Value) -> Option<u32> {
    key.as_int32().and_then(|index| u32::try_from(index).ok())
}

impl Realm {
    /// `GetProperty`, if it needs no search and runs no code.
    #[inline(always)]
    pub fn try_get_property(&self, site: &Site, base: &Value, name: &Key) -> Option<Value> {
        match base.as_object() {
            Some(object) => site.cached_load(object).or_else(|| {
                let has_length =
                    name.is_length() && (object.class() == Class::Array || object.is_typed_array());
                has_length.then(|| {
                    site.note(Event::Uncacheable);
                    object.length().into()
                })
            }),
            None => base.as_string().filter(|_| name.is_length()).map(|string| (string.len() as u32).into()),
        }
    }

    #[inline]
    pub(super) fn get_property(&self, site: &Site, base: &Value, name: &Key) -> Result<Value, Throw> {
        if let Some(value) = self.try_get_property(site, base, name) {
            return Ok(value);
        }
        if let Some(object) = base.as_object() {
            return self.get_named(Some(site), object, name);
        }
        if let Some(prototype) = self.prototype_of_primitive(base)
            && let Lookup::Found { slot, attributes } = prototype.lookup(name)
            && !attributes.is_accessor()
        {
            return Ok(prototype.slot(slot));
        }
        self.get(base, &name.into())
    }

    #[inline]
    pub(super) fn set_property(
        &self,
        site: &Site,
        base: &Value,
        name: &Key,
        value: &Value,
        intent: Intent,
        strict: bool,
    ) -> Result<(), Throw> {
        if let Some(object) = base.as_object()
            && (site.cached_store(object, value) || self.store_named(site, object, name, value, intent)?)
        {
            return Ok(());
        }
        match intent {
            Intent::Init => self.create_data_property(self.object(base)?, &name.into(), value.clone()),
            _ => self.put(base, &name.into(), value, strict),
        }
    }

    /// `GetElement`, if the key is an index and no prototype need be asked.
    #[inline(always)]
    pub fn try_get_element(&self, base: &Value, key: &Value) -> Option<Value> {
        let index = small_index(key)?;
        let Some(object) = base.as_object() else {
            return Some(self.character(*base.as_string()?.units().get(index as usize)?).into());
        };
        object.dense_element(index).or_else(|| {
            if object.is_typed_array() {
                Some(object.typed_element(index).map_or(Value::UNDEFINED, Value::number))
            } else {
                self.has_only_dense_elements(object).then_some(Value::UNDEFINED)
            }
        })
    }

    #[inline]
    pub(super) fn get_element(&self, base: &Value, key: &Value) -> Result<Value, Throw> {
        if let Some(value) = self.try_get_element(base, key) {
            return Ok(value);
        }
        if let (Some(object), Some(symbol)) = (base.as_object(), key.as_symbol()) {
            return self.get_named(None, object, symbol);
        }
        self.get(base, &self.key_for(base, key, "read")?)
    }

    /// Converts the key, unless the base has no properties: that error comes first.
    fn key_for(&self, base: &Value, key: &Value, verb: &str) -> Result<PropertyKey, Throw> {
        if base.is_nullish() && key.is_object() {
            return Err(self.type_error(format!("cannot {verb} a property of {base:?}")));
        }
        self.to_property_key(key)
    }

    /// `SetElement`, if the key is an index and no code need run.
    #[inline(always)]
    pub fn try_set_element(&self, object: &Object, key: &Value, value: &Value) -> bool {
        let Some(index) = small_index(key) else { return false };
        if object.is_typed_array() {
            return value.as_number().map(|number| object.set_typed_element(index, number)).is_some();
        }
        self.try_store_dense(object, index, value)
    }

    #[inline]
    pub(super) fn set_element(
        &self,
        base: &Value,
        key: &Value,
        value: &Value,
        strict: bool,
    ) -> Result<(), Throw> {
        if base.as_object().is_some_and(|object| self.try_set_element(object, key, value)) {
            return Ok(());
        }
        let key = self.key_for(base, key, "set")?;
        if let (Some(object), PropertyKey::Name(name)) = (base.as_object(), &key) {
            match object.lookup(name) {
                Lookup::Found { slot, attributes } if attributes.writable() => {
                    object.set_slot(slot, value.clone());
                    return Ok(());
                }
                Lookup::Absent => self.expect_computed_name(object, name),
                _ => {}
            }
        }
        self.put(base, &key, value, strict)
    }

    pub(super) fn delete_element(&self, base: &Value, key: &Value, strict: bool) -> Result<bool, Throw> {
        let (object, key) = (self.to_object(base)?, self.to_property_key(key)?);
        let is_gone = self.delete(&object, &key)?;
        if is_gone || !strict {
            Ok(is_gone)
        } else {
            Err(self.type_error(format!("cannot delete property '{key}'")))
        }
    }
}
