//! The standard's internal methods of objects: get, set, define, delete and the rest.

use super::builtins::Standard;
use super::create::MAX_PREFILLED_LENGTH;
use super::{
    Attributes, Class, Key, MAX_DENSE_LENGTH, Object, Property, PropertyKey, Realm, Throw, Unpacked, Value,
    number,
};

/// A property descriptor, any of whose fields may be missing.
#[derive(Clone, Debug, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub get: Option<Value>,
    pub set: Option<Value>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl Descriptor {
    /// A whole descriptor of a data property.
    pub fn data(value: Value, attributes: Attributes) -> Descriptor {
        Descriptor {
            value: Some(value),
            writable: Some(attributes.writable()),
            enumerable: Some(attributes.enumerable()),
            configurable: Some(attributes.configurable()),
            ..Descriptor::default()
        }
    }

    /// A whole descriptor.
    pub(super) fn of(Property { value, setter, attributes }: Property) -> Descriptor {
        let data = Descriptor::data(value, attributes);
        if attributes.is_accessor() {
            Descriptor { value: None, writable: None, get: data.value, set: Some(setter), ..data }
        } else {
            data
        }
    }

    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// `ValidateAndApplyPropertyDescriptor`: what the property becomes, if the change is allowed.
    pub(super) fn apply_to(&self, current: Option<&Property>) -> Option<Property> {
        let blank = Property::data(Value::UNDEFINED, Attributes::NONE);
        let old = current.unwrap_or(&blank);
        let is_accessor = self.is_accessor() || old.attributes.is_accessor() && !self.is_data();
        let kept = if is_accessor == old.attributes.is_accessor() { old } else { &blank };
        let attributes = Attributes::NONE
            .with(Attributes::ENUMERABLE, self.enumerable.unwrap_or(old.attributes.enumerable()))
            .with(Attributes::CONFIGURABLE, self.configurable.unwrap_or(old.attributes.configurable()))
            .with(Attributes::WRITABLE, self.writable.unwrap_or(kept.attributes.writable()));
        let or_kept = |given: &Option<Value>, kept: &Value| given.as_ref().unwrap_or(kept).clone();
        let new = if is_accessor {
            Property::accessor(or_kept(&self.get, &kept.value), or_kept(&self.set, &kept.setter), attributes)
        } else {
            Property::data(or_kept(&self.value, &kept.value), attributes)
        };
        let is_allowed = if current.is_none() || old.attributes.configurable() {
            true
        } else if old.attributes.writable() {
            new.attributes | Attributes::WRITABLE == old.attributes
        } else {
            new.attributes == old.attributes && new.value == old.value && new.setter == old.setter
        };
        is_allowed.then_some(new)
    }
}

/// Whether the object is a typed array, which answers for this key without asking its prototype.
fn is_typed_key(object: &Object, key: &PropertyKey) -> bool {
    object.element_type().is_some() && !matches!(key, PropertyKey::Name(name) if !name.is_numeric())
}

fn is_array_length(object: &Object, key: &PropertyKey) -> bool {
    object.class() == Class::Array && matches!(key, PropertyKey::Name(name) if name.is_length())
}

pub(super) enum Search {
    Found(Property),
    Absent,
    /// The search has come to a proxy, which has the last word.
    AskProxy(Object),
}

impl Realm {
    /// Looks in the object and then in its prototypes. It runs no script.
    pub(super) fn search(&self, object: &Object, key: &PropertyKey) -> Search {
        let mut holder = object.clone();
        loop {
            if holder.is_proxy() {
                return Search::AskProxy(holder);
            }
            if let Some(own) = self.own_property(&holder, key) {
                return Search::Found(own);
            }
            match holder.prototype().filter(|_| !is_typed_key(&holder, key)) {
                Some(prototype) => holder = prototype,
                None => return Search::Absent,
            }
        }
    }

    /// `[[GetOwnProperty]]`.
    pub fn get_own(&self, object: &Object, key: &PropertyKey) -> Result<Option<Property>, Throw> {
        if object.is_proxy() { self.proxy_get_own(object, key) } else { Ok(self.own_property(object, key)) }
    }

    /// `[[OwnPropertyKeys]]`.
    pub fn keys_of(&self, object: &Object) -> Result<Vec<PropertyKey>, Throw> {
        if object.is_proxy() {
            return self.proxy_keys(object);
        }
        // A typed array or a string has far more keys than bytes, so check before listing them.
        let elements = if object.element_type().is_some() { object.length() } else { object.dense_length() };
        let count = object.wrapped_string().map_or(elements as usize, |string| string.len());
        if count >= 1 << 16 {
            self.check_room(count * size_of::<PropertyKey>())?;
        }
        Ok(self.own_keys(object))
    }

    /// `[[HasProperty]]`.
    pub fn has_property(&self, object: &Object, key: &PropertyKey) -> Result<bool, Throw> {
        match self.search(object, key) {
            Search::Found(_) => Ok(true),
            Search::Absent => Ok(false),
            Search::AskProxy(proxy) => self.proxy_has(&proxy, key),
        }
    }

    /// `[[Get]]`.
    pub fn get_from(&self, object: &Object, key: &PropertyKey, receiver: &Value) -> Result<Value, Throw> {
        match self.search(object, key) {
            Search::Found(property) if !property.attributes.is_accessor() => Ok(property.value),
            Search::Found(property) if !property.value.is_undefined() => {
                self.call(&property.value, receiver, &[])
            }
            Search::Found(_) | Search::Absent => Ok(Value::UNDEFINED),
            Search::AskProxy(proxy) => self.proxy_get(&proxy, key, receiver),
        }
    }

    /// `base[name]`, for any value, through the shared cache.
    pub(super) fn get_name(&self, base: &Value, name: &Key) -> Result<Value, Throw> {
        match base.as_object() {
            Some(object) => self.get_named(None, object, name),
            None => self.get(base, &name.into()),
        }
    }

    /// `GetMethod`.
    pub(super) fn get_method(&self, base: &Value, name: &Key) -> Result<Option<Value>, Throw> {
        match self.get_name(base, name)? {
            method if method.is_nullish() => Ok(None),
            method if method.as_function().is_some() => Ok(Some(method)),
            _ => Err(self.type_error(format!("{name} is not a function"))),
        }
    }

    /// `Invoke`.
    pub(super) fn invoke(&self, base: &Value, name: &Key, arguments: &[Value]) -> Result<Value, Throw> {
        self.call(&self.get_name(base, name)?, base, arguments)
    }

    /// `SpeciesConstructor`. `None` stands for the default.
    pub(super) fn species_of(&self, object: &Object) -> Result<Option<Value>, Throw> {
        let constructor = self.get_named(None, object, &self.names.constructor)?;
        if constructor.is_undefined() {
            return Ok(None);
        }
        match self.get_named(None, self.object(&constructor)?, &self.symbols.species)? {
            species if species.is_nullish() => Ok(None),
            species => self.constructor(&species).map(|species| Some(species.clone().into())),
        }
    }

    /// The prototype of a primitive's wrapper.
    pub(super) fn prototype_of_primitive(&self, value: &Value) -> Option<&Object> {
        match value.unpack() {
            Unpacked::String(_) => Some(self.standard_prototype(Class::String)),
            Unpacked::Number(_) => Some(self.standard_prototype(Class::Number)),
            Unpacked::Boolean(_) => Some(self.standard_prototype(Class::Boolean)),
            Unpacked::Symbol(_) => Some(self.standard(Standard::Symbol)),
            Unpacked::BigInt(_) => Some(self.standard(Standard::BigInt)),
            _ => None,
        }
    }

    /// `base[key]`, for any value.
    pub fn get(&self, base: &Value, key: &PropertyKey) -> Result<Value, Throw> {
        if let Some(object) = base.as_object() {
            return self.get_from(object, key, base);
        }
        match (base.as_string(), key) {
            (Some(string), PropertyKey::Name(name)) if name.is_length() => Ok(string.len().into()),
            (Some(string), &PropertyKey::Index(index)) if (index as usize) < string.len() => {
                Ok(self.character(string.units()[index as usize]).into())
            }
            _ => match self.prototype_of_primitive(base) {
                Some(prototype) => self.get_from(prototype, key, base),
                None => Err(self.type_error(format!("cannot read property '{key}' of {base:?}"))),
            },
        }
    }

    /// `[[Set]]`. It gives false where strict code would throw.
    pub fn set(
        &self,
        object: &Object,
        key: &PropertyKey,
        value: &Value,
        receiver: &Value,
    ) -> Result<bool, Throw> {
        let mut holder = Some(object.clone());
        while let Some(current) = holder {
            if current.is_proxy() {
                return self.proxy_set(&current, key, value, receiver);
            }
            if let Some(of) = current.element_type()
                && is_typed_key(&current, key)
                && receiver.as_object() == Some(&current)
            {
                let element = self.to_element(of, value)?;
                if let PropertyKey::Index(index) = key {
                    current.set_viewed_element(*index, &element);
                }
                return Ok(true);
            }
            match self.own_property(&current, key) {
                Some(property) if !property.setter.is_undefined() => {
                    return self.call(&property.setter, receiver, std::slice::from_ref(value)).map(|_| true);
                }
                Some(property) if !property.attributes.writable() => return Ok(false),
                Some(_) => break,
                None if is_typed_key(&current, key) => return Ok(true),
                None => holder = current.prototype(),
            }
        }
        let Some(receiver) = receiver.as_object() else { return Ok(false) };
        match self.get_own(receiver, key)? {
            Some(own) if !own.attributes.writable() => Ok(false),
            Some(_) => self.define_own(
                receiver,
                key,
                &Descriptor { value: Some(value.clone()), ..Descriptor::default() },
            ),
            None => self.define_own(receiver, key, &Descriptor::data(value.clone(), Attributes::PLAIN)),
        }
    }

    /// `base[key] = value`, for any value. If `strict`, a store that is turned down throws.
    pub fn put(&self, base: &Value, key: &PropertyKey, value: &Value, strict: bool) -> Result<(), Throw> {
        let refusal = || self.type_error(format!("cannot set property '{key}' of {base:?}"));
        let object = self.to_object(base).map_err(|_| refusal())?;
        if self.set(&object, key, value, base)? || !strict { Ok(()) } else { Err(refusal()) }
    }

    /// `[[DefineOwnProperty]]`.
    pub fn define_own(
        &self,
        object: &Object,
        key: &PropertyKey,
        descriptor: &Descriptor,
    ) -> Result<bool, Throw> {
        if object.is_proxy() {
            return self.proxy_define(object, key, descriptor);
        }
        if is_array_length(object, key) {
            return self.define_array_length(object, descriptor);
        }
        let current = self.own_property(object, key);
        let Some(new) = descriptor.apply_to(current.as_ref()) else { return Ok(false) };
        if let Some(of) = object.element_type()
            && is_typed_key(object, key)
        {
            let (PropertyKey::Index(index), Some(_), Attributes::PLAIN) = (key, current, new.attributes)
            else {
                return Ok(false);
            };
            return Ok(object.set_viewed_element(*index, &self.to_element(of, &new.value)?));
        }
        match (current, key) {
            (None, _) if !object.is_extensible() => return Ok(false),
            (None, &PropertyKey::Index(index)) if object.class() == Class::Array => {
                if index >= object.length() && object.has_read_only_length() {
                    return Ok(false);
                }
                if index == MAX_DENSE_LENGTH && index == object.dense_length() {
                    return Err(self.range_error("invalid array length"));
                }
            }
            // Nothing about it can have changed, and it may be one that the class computes.
            (Some(old), _) if !old.attributes.configurable() && !old.attributes.writable() => {
                return Ok(true);
            }
            _ => {}
        }
        self.write_own(object, key, new);
        Ok(true)
    }

    /// `DefinePropertyOrThrow`.
    pub fn define_or_throw(
        &self,
        object: &Object,
        key: &PropertyKey,
        descriptor: &Descriptor,
    ) -> Result<(), Throw> {
        let is_defined = self.define_own(object, key, descriptor)?;
        if is_defined { Ok(()) } else { Err(self.type_error(format!("cannot define property '{key}'"))) }
    }

    /// `CreateDataPropertyOrThrow`.
    pub fn create_data_property(
        &self,
        object: &Object,
        key: &PropertyKey,
        value: Value,
    ) -> Result<(), Throw> {
        self.define_or_throw(object, key, &Descriptor::data(value, Attributes::PLAIN))
    }

    /// `ArraySetLength`.
    fn define_array_length(&self, array: &Object, descriptor: &Descriptor) -> Result<bool, Throw> {
        let mut descriptor = descriptor.clone();
        if let Some(value) = &descriptor.value {
            let length = number::to_uint32(self.to_number(value)?);
            if f64::from(length) != self.to_number(value)? {
                return Err(self.range_error("invalid array length"));
            }
            descriptor.value = Some(length.into());
        }
        let current = self.own_property(array, &(&self.names.length).into());
        let Some(new) = descriptor.apply_to(current.as_ref()) else { return Ok(false) };
        let wanted = new.value.as_number().map_or(0, number::to_uint32);
        let mut length = wanted;
        if array.has_sparse_elements() || !new.attributes.writable() {
            array.change_extra(|extra| {
                let fixed =
                    extra.sparse.range(wanted..).rfind(|(_, element)| !element.attributes.configurable());
                length = fixed.map_or(wanted, |(index, _)| index + 1);
                extra.length_is_read_only = !new.attributes.writable();
                extra.sparse.split_off(&length)
            });
            array.refresh_plain_to_append();
        }
        // An array that is doubled by hand is about to be filled, and a store to a hole is quicker than one past the end.
        let is_doubled = array.dense_length() == array.length() && length / 2 <= array.length();
        if is_doubled
            && (array.length() + 1..=MAX_PREFILLED_LENGTH).contains(&length)
            && array.is_plain_to_append()
        {
            array.store_dense(length - 1, Value::HOLE);
        }
        array.set_array_length(length);
        Ok(length == wanted)
    }

    /// `[[Delete]]`: whether the property is gone.
    pub fn delete(&self, object: &Object, key: &PropertyKey) -> Result<bool, Throw> {
        if object.is_proxy() {
            return self.proxy_delete(object, key);
        }
        let Some(property) = self.own_property(object, key) else { return Ok(true) };
        let can_go = property.attributes.configurable() && !is_typed_key(object, key);
        if can_go {
            self.remove_own(object, key);
        }
        Ok(can_go)
    }

    /// `[[GetPrototypeOf]]`.
    pub fn prototype_of(&self, object: &Object) -> Result<Option<Object>, Throw> {
        if object.is_proxy() { self.proxy_prototype(object) } else { Ok(object.prototype()) }
    }

    /// Visits the object and then its prototypes, until `visit` gives something.
    pub(super) fn find_in_chain<T>(
        &self,
        object: &Object,
        mut visit: impl FnMut(&Object) -> Result<Option<T>, Throw>,
    ) -> Result<Option<T>, Throw> {
        let (mut next, mut proxies) = (Some(object.clone()), 0);
        while let Some(object) = next {
            if let Some(found) = visit(&object)? {
                return Ok(Some(found));
            }
            // Only proxies can make a chain endless.
            proxies += u32::from(object.is_proxy());
            if proxies > super::MAX_DEPTH {
                return Err(self.stack_overflow());
            }
            next = self.prototype_of(&object)?;
        }
        Ok(None)
    }

    /// Whether `ancestor` is on the chain of prototypes.
    #[inline]
    pub(super) fn inherits(&self, object: &Object, ancestor: &Object) -> Result<bool, Throw> {
        if self.instanceof_is_ordinary.get() {
            return Ok(object.inherits_from(ancestor));
        }
        let Some(first) = self.prototype_of(object)? else { return Ok(false) };
        Ok(self.find_in_chain(&first, |object| Ok((object == ancestor).then_some(())))?.is_some())
    }

    /// `[[SetPrototypeOf]]`.
    pub fn set_prototype(&self, object: &Object, prototype: Option<&Object>) -> Result<bool, Throw> {
        if object.is_proxy() {
            return self.proxy_set_prototype(object, prototype);
        }
        if object.prototype().as_ref() == prototype {
            return Ok(true);
        }
        let makes_cycle =
            prototype.is_some_and(|new| new == object || object.is_prototype() && new.inherits_from(object));
        if makes_cycle || !object.is_extensible() || *object == self.prototypes.object {
            return Ok(false);
        }
        self.write_prototype(object, prototype);
        Ok(true)
    }

    /// `[[IsExtensible]]`.
    pub fn is_extensible(&self, object: &Object) -> Result<bool, Throw> {
        if object.is_proxy() { self.proxy_is_extensible(object) } else { Ok(object.is_extensible()) }
    }

    /// `[[PreventExtensions]]`.
    pub fn prevent_extensions(&self, object: &Object) -> Result<bool, Throw> {
        if object.is_proxy() {
            return self.proxy_prevent_extensions(object);
        }
        self.make_inextensible(object);
        Ok(true)
    }

    pub(super) fn make_inextensible(&self, object: &Object) {
        self.make_lazy_properties(object);
        object.reshape(&object.shape().without_extensibility());
        object.set_plain_to_append(false);
    }

    /// `object[index]` for an index below 2⁵³, with the quick path first.
    #[inline]
    pub fn get_index(&self, object: &Object, index: u64) -> Result<Value, Throw> {
        match u32::try_from(index).ok().and_then(|index| object.dense_element(index)) {
            Some(value) => Ok(value),
            None => self.get_from(object, &index.into(), object.as_value()),
        }
    }

    /// `object[index] = value` as strict code does it, with the quick path first.
    #[inline]
    pub fn set_index(&self, object: &Object, index: u64, value: &Value) -> Result<(), Throw> {
        if u32::try_from(index).is_ok_and(|index| self.try_store_dense(object, index, value)) {
            return Ok(());
        }
        self.put(object.as_value(), &index.into(), value, true)
    }

    /// Whether nothing but this object's dense elements has a say in any access by index.
    #[inline(always)]
    pub fn has_only_dense_elements(&self, object: &Object) -> bool {
        object.is_plain_to_append() && self.has_no_indexed_prototypes()
    }

    /// Does `object[index] = value`, if that comes down to storing a dense element.
    #[inline(always)]
    pub fn try_store_dense(&self, object: &Object, index: u32, value: &Value) -> bool {
        if object.overwrite_dense(index, value) {
            return true;
        }
        let applies = self.has_only_dense_elements(object) && object.is_near_dense(index);
        if applies {
            object.store_dense(index, value.clone());
        }
        applies
    }

    /// `LengthOfArrayLike`.
    pub fn length_of(&self, object: &Object) -> Result<u64, Throw> {
        if object.class() == Class::Array {
            return Ok(object.length().into());
        }
        self.to_length(&self.get_named(None, object, &self.names.length)?)
    }
}
