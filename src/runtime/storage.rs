//! Where own properties are kept: slots, dictionaries, dense and sparse elements, and exotic places.
//!
//! These methods run no script and check no attribute. The language's rules are in `properties`.

use std::collections::BTreeMap;

use super::heap::Flavor;
use super::{
    Attributes, Class, Internal, JsString, Key, Lookup, MAX_DENSE_LENGTH, Object, Property, PropertyKey,
    Realm, Value, VariableCell,
};

/// An object that computed keys have grown to this many properties is taken for a hash table.
const MAX_COMPUTED_PROPERTIES: usize = 128;
/// So is one that loses a property from the middle of more than this many, unless it is a prototype.
const MAX_RESHAPED_PROPERTIES: usize = 32;
/// How far past its dense elements a store to an array, or to another object, can be and stay dense.
const MAX_ARRAY_GAP: u32 = 1 << 16;
const MAX_OBJECT_GAP: u32 = 1 << 8;
/// Sparse elements become dense once they would fill one place in this many.
const MIN_DENSITY: usize = 16;
const DENSITY_SAMPLE: u32 = 4 * MIN_DENSITY as u32;

impl Object {
    pub(super) fn wrapped_string(&self) -> Option<JsString> {
        if self.class() == Class::String { self.primitive()?.as_string().cloned() } else { None }
    }

    /// The cell that this element of an arguments object aliases.
    pub(super) fn alias(&self, index: u32) -> Option<VariableCell> {
        match &self.extra()?.borrow().internal {
            Internal::Aliases(cells) => cells.get(index as usize)?.as_cell().cloned(),
            _ => None,
        }
    }

    fn end_alias(&self, index: u32) {
        self.change_extra(|extra| match &mut extra.internal {
            Internal::Aliases(cells) => cells.get_mut(index as usize).map(std::mem::take),
            _ => None,
        });
    }

    pub(super) fn has_read_only_length(&self) -> bool {
        self.extra().is_some_and(|extra| extra.borrow().length_is_read_only)
    }

    fn slot_property(&self, slot: u32, attributes: Attributes) -> Property {
        let setter = if attributes.is_accessor() { self.slot(slot + 1) } else { Value::UNDEFINED };
        Property { value: self.slot(slot), setter, attributes }
    }

    fn fill_slots(&self, slot: u32, property: Property) {
        self.set_slot(slot, property.value);
        if property.attributes.is_accessor() {
            self.set_slot(slot + 1, property.setter);
        }
    }

    fn shaped_properties(&self) -> Vec<(Key, Property)> {
        let entries = self.shape().properties().into_iter();
        entries.map(|(key, slot, attributes)| (key, self.slot_property(slot, attributes))).collect()
    }

    /// Makes every element sparse.
    pub(super) fn scatter_elements(&self) {
        let element = |index| Some((index, Property::data(self.dense_element(index)?, Attributes::PLAIN)));
        let mut moved: BTreeMap<_, _> = (0..self.dense_length()).filter_map(element).collect();
        self.truncate_dense(0);
        self.change_extra(|extra| extra.sparse.append(&mut moved));
        self.set_plain_to_append(false);
    }

    /// About how many dense elements are no holes, going by the last few. Holes must not count, or each key
    /// of a table of bit flags would be a reason to double the vector.
    #[cold]
    fn estimate_filled(&self) -> usize {
        let length = self.dense_length();
        let sample = length.saturating_sub(DENSITY_SAMPLE)..length;
        let filled = sample.clone().filter(|index| self.dense_element(*index).is_some()).count();
        length as usize * filled / sample.len().max(1)
    }

    /// Makes every element dense, if they are all plain and close enough together.
    fn gather_elements(&self) {
        let gathered = self.change_extra(|extra| {
            let (&last, _) = extra.sparse.last_key_value()?;
            let count = extra.sparse.len();
            // Looking only when the count doubles keeps the cost of all the looks linear.
            let is_worthwhile = count.is_power_of_two()
                && last < MAX_DENSE_LENGTH
                && last as usize <= (count + self.estimate_filled()) * MIN_DENSITY
                && matches!(extra.internal, Internal::None)
                && extra.sparse.values().all(|property| property.attributes == Attributes::PLAIN);
            is_worthwhile.then(|| std::mem::take(&mut extra.sparse))
        });
        if let Some(gathered) = gathered {
            gathered.into_iter().rev().for_each(|(index, property)| self.store_dense(index, property.value));
            self.refresh_plain_to_append();
        }
    }

    pub(super) fn refresh_plain_to_append(&self) {
        let is_exotic = self.element_type().is_some()
            || self.is_proxy()
            || matches!(self.class(), Class::String | Class::Global);
        let is_special = self.is_prototype() || self.has_sparse_elements() || self.has_read_only_length();
        self.set_plain_to_append(self.is_extensible() && !is_exotic && !is_special);
    }

    /// Whether a store at this index should be dense, given that there are no sparse elements.
    #[inline]
    pub(super) fn is_near_dense(&self, index: u32) -> bool {
        let gap = if self.class() == Class::Array { MAX_ARRAY_GAP } else { MAX_OBJECT_GAP };
        let is_near = index <= self.dense_length() + gap;
        index < MAX_DENSE_LENGTH && (is_near || index as usize <= 2 * self.estimate_filled())
    }
}

impl Realm {
    /// `[[GetOwnProperty]]`, of anything but a proxy.
    pub fn own_property(&self, object: &Object, key: &PropertyKey) -> Option<Property> {
        match key {
            PropertyKey::Index(index) => self.own_element(object, *index),
            PropertyKey::Name(name) => match object.lookup(name) {
                Lookup::Found { slot, attributes } => Some(object.slot_property(slot, attributes)),
                Lookup::Absent => None,
                Lookup::Exotic => self.own_exotic(object, name),
            },
        }
    }

    fn own_element(&self, object: &Object, index: u32) -> Option<Property> {
        if let Some(value) = object.dense_element(index).or_else(|| object.viewed_element(index)) {
            return Some(Property::data(value, Attributes::PLAIN));
        }
        if let Some(unit) =
            object.wrapped_string().and_then(|string| string.units().get(index as usize).copied())
        {
            return Some(Property::data(self.character(unit).into(), Attributes::ENUMERABLE));
        }
        let mut property = object.extra()?.borrow().sparse.get(&index)?.clone();
        if let Some(cell) = object.alias(index) {
            property.value = cell.get();
        }
        Some(property)
    }

    fn own_exotic(&self, object: &Object, name: &Key) -> Option<Property> {
        match object.class() {
            Class::Global => self.global_property(name),
            Class::Array if name.is_length() => {
                let attributes = Attributes::NONE.with(Attributes::WRITABLE, !object.has_read_only_length());
                Some(Property::data(object.length().into(), attributes))
            }
            Class::String if name.is_length() => {
                Some(Property::data(object.wrapped_string()?.len().into(), Attributes::NONE))
            }
            _ if name.is_length() && object.is_typed_array() => {
                Some(Property::data(object.length().into(), Attributes::NONE))
            }
            _ if object.has_shape(&self.shapes.closure) => {
                self.make_lazy_properties(object);
                self.own_property(object, &name.into())
            }
            _ => Some(object.extra()?.borrow().dictionary.get(name)?.1.clone()),
        }
    }

    /// `[[OwnPropertyKeys]]`, of anything but a proxy: the indices in order, then the names and then the symbols,
    /// from oldest to newest.
    pub fn own_keys(&self, object: &Object) -> Vec<PropertyKey> {
        self.make_lazy_properties(object);
        let string = object.wrapped_string();
        let exotic = if object.element_type().is_some() {
            object.length()
        } else {
            string.map_or(0, |s| s.len() as u32)
        };
        let dense = (0..object.dense_length()).filter(|index| object.dense_element(*index).is_some());
        let mut keys: Vec<_> = (0..exotic).chain(dense).map(PropertyKey::Index).collect();
        let mut names: Vec<Key> = object.shape().properties().into_iter().map(|entry| entry.0).collect();
        if let Some(extra) = object.extra().map(|extra| extra.borrow()) {
            keys.extend(extra.sparse.keys().copied().map(PropertyKey::Index));
            let mut entries: Vec<_> = extra.dictionary.iter().collect();
            entries.sort_unstable_by_key(|(_, (age, _))| *age);
            names.extend(entries.into_iter().map(|(name, _)| name.clone()));
        }
        match object.class() {
            Class::Array | Class::String => names.insert(0, self.names.length.clone()),
            Class::Global => names = self.global_property_names(),
            _ => {}
        }
        if names.iter().any(Key::is_symbol) {
            names.retain(|name| !name.is_private());
            names.sort_by_key(Key::is_symbol);
        }
        keys.extend(names.into_iter().map(PropertyKey::Name));
        keys
    }

    /// Creates or replaces a property. It must not be one that the class computes, such as a `length`.
    pub fn write_own(&self, object: &Object, key: &PropertyKey, property: Property) {
        self.note_change(object);
        if matches!(key, PropertyKey::Name(name) if *name == self.symbols.has_instance) {
            self.instanceof_is_ordinary.set(false);
        }
        match key {
            PropertyKey::Index(index) => self.write_element(object, *index, property),
            PropertyKey::Name(name) if object.class() == Class::Global => {
                self.write_global_property(name, property)
            }
            PropertyKey::Name(name) => {
                self.make_lazy_properties(object);
                self.write_named(object, name, property);
            }
        }
    }

    fn write_named(&self, object: &Object, name: &Key, property: Property) {
        let shape = object.shape();
        match shape.lookup(name) {
            Lookup::Found { slot, attributes } if attributes == property.attributes => {
                object.fill_slots(slot, property);
            }
            Lookup::Found { .. } => {
                let mut properties = object.shaped_properties();
                properties
                    .iter_mut()
                    .filter(|entry| entry.0 == *name)
                    .for_each(|entry| entry.1 = property.clone());
                self.rebuild(object, Flavor::Plain, shape.prototype(), properties);
            }
            Lookup::Absent => match shape.with_property(name, property.attributes) {
                Some(next) => {
                    object.reshape(&next);
                    object.fill_slots(shape.slot_count(), property);
                }
                None => {
                    self.make_dictionary(object);
                    self.write_named(object, name, property);
                }
            },
            Lookup::Exotic => drop(object.change_extra(|extra| {
                extra.next_age += 1;
                let age = extra.dictionary.get(name).map_or(extra.next_age, |entry| entry.0);
                extra.dictionary.insert(name.clone(), (age, property))
            })),
        }
    }

    /// Called before a store with a computed name, which is the mark of a hash table.
    pub(super) fn expect_computed_name(&self, object: &Object, name: &Key) {
        if object.shape().property_count() >= MAX_COMPUTED_PROPERTIES
            && object.lookup(name) == Lookup::Absent
            && !object.is_prototype()
            && !object.is_callable()
        {
            self.make_dictionary(object);
        }
    }

    pub(super) fn make_dictionary(&self, object: &Object) {
        self.rebuild(object, Flavor::Dictionary, object.prototype().as_ref(), object.shaped_properties());
    }

    /// Starts again from an empty shape, and adds these properties.
    fn rebuild(
        &self,
        object: &Object,
        flavor: Flavor,
        prototype: Option<&Object>,
        properties: Vec<(Key, Property)>,
    ) {
        let is_extensible = object.is_extensible();
        object.start_again(&self.root_shape(object.class(), flavor, prototype));
        properties.into_iter().for_each(|(name, property)| self.write_named(object, &name, property));
        if !is_extensible {
            object.reshape(&object.shape().without_extensibility());
        }
    }

    pub(super) fn write_prototype(&self, object: &Object, prototype: Option<&Object>) {
        self.make_lazy_properties(object);
        self.note_change(object);
        self.rebuild(object, object.shape().flavor(), prototype, object.shaped_properties());
    }

    fn write_element(&self, object: &Object, index: u32, property: Property) {
        if object.is_prototype() {
            self.no_indexed_prototypes.set(false);
        }
        let is_plain = property.attributes == Attributes::PLAIN;
        let can_grow = || {
            !object.has_sparse_elements() && object.is_near_dense(index) && object.class() != Class::String
        };
        if is_plain && (index < object.dense_length() || can_grow()) {
            return object.store_dense(index, property.value);
        }
        if index < object.dense_length() {
            object.scatter_elements();
        }
        if let Some(cell) = object.alias(index) {
            if !property.attributes.is_accessor() {
                cell.set(property.value.clone());
            }
            if !property.attributes.writable() {
                object.end_alias(index);
            }
        }
        let old = object.change_extra(|extra| extra.sparse.insert(index, property));
        object.set_plain_to_append(false);
        if object.class() == Class::Array && index >= object.length() {
            object.set_array_length(index + 1);
        }
        if old.is_none() {
            object.gather_elements();
        }
    }

    pub(super) fn remove_own(&self, object: &Object, key: &PropertyKey) {
        match key {
            PropertyKey::Index(index) if *index < object.dense_length() => {
                object.store_dense(*index, Value::HOLE)
            }
            PropertyKey::Index(index) => {
                object.end_alias(*index);
                object.change_extra(|extra| extra.sparse.remove(index));
                object.refresh_plain_to_append();
            }
            PropertyKey::Name(name) if object.class() == Class::Global => {
                self.global(name).set_property(None)
            }
            PropertyKey::Name(name) => self.remove_named(object, name),
        }
    }

    fn remove_named(&self, object: &Object, name: &Key) {
        self.note_change(object);
        let shape = object.shape();
        if !shape.is_cacheable() {
            object.change_extra(|extra| extra.dictionary.remove(name));
        } else if let Some(parent) = shape.parent().filter(|parent| parent.lookup(name) == Lookup::Absent) {
            object.reshape(parent);
        } else {
            let is_table = shape.property_count() > MAX_RESHAPED_PROPERTIES && !object.is_prototype();
            let mut properties = object.shaped_properties();
            properties.retain(|entry| entry.0 != *name);
            self.rebuild(
                object,
                if is_table { Flavor::Dictionary } else { Flavor::Plain },
                shape.prototype(),
                properties,
            );
        }
    }
}
