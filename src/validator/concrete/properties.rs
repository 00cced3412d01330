//! Properties, elements and globals in a concrete run.

use super::value::{Content, Item, Key, Root, StringId, Thing, Value};
use super::world::{Abrupt, Completion, Gives, World};
use crate::bytecode::HAS_INSTANCE_NAME;
use crate::ir::heap::{self, HeapDomain, HeapReader, Location};
use crate::ir::meaning::{self, Domain};
use crate::ir::{Lookup, Prim, Role, Text, element_repr, text};
use crate::runtime::{Class, Kinds, number};

/// The state may have prototypes that go round in a circle.
const MAX_PROTOTYPES: usize = 16;

/// What an object's shape says of a name.
pub enum Property {
    Data {
        slot: Option<u32>,
        writable: bool,
    },
    Absent {
        prototype: Option<Thing>,
    },
    /// With no slot, its getter and its setter are unknown code.
    Accessor {
        slot: Option<u32>,
    },
    Unknown,
}

/// Where a search along the prototypes ends.
enum Found {
    Data { holder: Thing, writable: bool },
    Accessor { holder: Thing },
    Nothing,
    Code { is_certain: bool },
}

#[derive(Clone, Copy)]
enum PropertyKey {
    Index(u32),
    Name(StringId),
}

impl World<'_, '_> {
    pub fn own_property(&mut self, object: Thing, name: StringId) -> Property {
        let (shape, linkage) = (self.shape_of(object), self.inputs.linkage);
        let said = self
            .inputs
            .linked_ancestors(&shape)
            .filter_map(|id| linkage.shape(id).lookup(self.inputs.string(name)));
        let said = said.max_by_key(|lookup| *lookup != Lookup::Absent);
        let added = shape.added.iter().position(|added| *added == name);
        match (said, added, shape.root) {
            (Some(Lookup::Data { slot, writable }), ..) => Property::Data { slot: Some(slot), writable },
            (Some(Lookup::Accessor { slot }), ..) => Property::Accessor { slot: Some(slot) },
            (_, Some(slot), Root::Empty(_)) => Property::Data { slot: Some(slot as u32), writable: true },
            (_, Some(_), _) => Property::Data { slot: None, writable: true },
            (_, _, Root::Empty(prototype)) => Property::Absent { prototype: Some(prototype) },
            (Some(Lookup::Absent), _, Root::Linked(id)) => {
                Property::Absent { prototype: linkage.shape(id).prototype.map(Thing::Linked) }
            }
            // A constructor's `prototype` cannot be made an accessor.
            (_, _, Root::Foreign)
                if self.is_named(name, "prototype") && self.callee_of(Value::Object(object)) >= 0 =>
            {
                Property::Data { slot: None, writable: true }
            }
            (_, _, Root::Foreign) => Property::Accessor { slot: None },
            (_, _, Root::Linked(_) | Root::BuiltIn) => Property::Unknown,
        }
    }

    fn is_named(&self, name: StringId, expected: &str) -> bool {
        **self.inputs.string(name) == *text(expected)
    }

    /// Whether the shapes leave it open what converting the object to a primitive runs.
    pub fn has_unknown_conversion(&mut self, object: Thing) -> Completion<bool> {
        for method in ["valueOf", "toString"] {
            let name = self.inputs.intern(&text(method));
            if !matches!(self.find(object, name)?, Found::Code { .. }) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn find(&mut self, mut holder: Thing, name: StringId) -> Completion<Found> {
        for _ in 0..MAX_PROTOTYPES {
            match self.own_property(holder, name) {
                Property::Data { writable, .. } => return Ok(Found::Data { holder, writable }),
                Property::Absent { prototype: Some(prototype) } => holder = prototype,
                Property::Absent { prototype: None } => return Ok(Found::Nothing),
                Property::Accessor { slot: Some(_) } => return Ok(Found::Accessor { holder }),
                Property::Accessor { slot: None } => return Ok(Found::Code { is_certain: true }),
                Property::Unknown => return Ok(Found::Code { is_certain: false }),
            }
        }
        Err(Abrupt::Undecided)
    }

    fn property_key(&mut self, key: Value) -> Completion<PropertyKey> {
        let name = self.convert_to_string(key)?;
        let index = number::from_text(self.inputs.string(name));
        let is_index = index >= 0.0 && index < f64::from(u32::MAX) && index.fract() == 0.0;
        if is_index && *text(&number::to_text(index)) == **self.inputs.string(name) {
            Ok(PropertyKey::Index(index as u32))
        } else {
            Ok(PropertyKey::Name(name))
        }
    }

    fn key_value(key: PropertyKey) -> Value {
        match key {
            PropertyKey::Index(index) => Value::number(index),
            PropertyKey::Name(name) => Value::String(name),
        }
    }

    /// The object whose properties a value has.
    fn holder_for(&mut self, receiver: Value) -> Completion<Thing> {
        match receiver {
            // These have properties that no shape tells of.
            _ if matches!(self.class_of(receiver), Some(Class::String | Class::Arguments)) => {
                Err(Abrupt::Undecided)
            }
            Value::Object(object) => Ok(object),
            Value::String(_) => Ok(self.inputs.standard_object(Some(Role::StringPrototype), Class::String)),
            Value::Number(_) => Ok(self.inputs.standard_object(None, Class::Number)),
            _ if receiver.is(Kinds::BOOLEAN) => Ok(self.inputs.standard_object(None, Class::Boolean)),
            _ => self.raise("TypeError"),
        }
    }

    /// The index, if the receiver is a typed array that answers for this key. It may be out of bounds.
    fn typed_index(&mut self, receiver: Value, key: PropertyKey) -> Option<(Class, Option<Content>)> {
        let class = self.class_of(receiver).filter(|class| class.element_size().is_some())?;
        match key {
            PropertyKey::Index(index) => {
                let length = self.apply(Prim::TypedLength, &[Content::Value(receiver)]).as_int32();
                Some((class, (index < length as u32).then_some(Content::int32(index as i32))))
            }
            PropertyKey::Name(name) => {
                let name = self.inputs.string(name);
                (**name == *text("-0") || number::is_canonical_text(name)).then_some((class, None))
            }
        }
    }

    fn length_of(&mut self, receiver: Value) -> Option<Value> {
        let held = Content::Value(receiver);
        let length = match (receiver, self.class_of(receiver)) {
            (Value::String(_), _) => self.apply(Prim::StringLength, &[held]),
            (_, Some(Class::Array)) => self.read(Location::ArrayLength(held)),
            (_, Some(class)) if class.element_size().is_some() => self.apply(Prim::TypedLength, &[held]),
            _ => return None,
        };
        Some(Value::number(length.as_int32() as u32))
    }

    /// The array's element if it is there, and whether a missing one is plainly missing.
    fn array_element(&mut self, array: Value, index: u32) -> (Option<Value>, bool) {
        let (array, index) = (Content::Value(array), Content::int32(index as i32));
        if heap::is_dense_index(self, array, index).is_true() {
            let element = self.read(Location::Element(array, index)).as_value();
            if element != Value::HOLE {
                return (Some(element), true);
            }
        }
        (None, self.read(Location::Plain(array)).is_true())
    }

    pub fn get_property(&mut self, receiver: Value, key: Value) -> Completion {
        let holder = self.holder_for(receiver)?;
        let key = self.property_key(key)?;
        if let Some((class, index)) = self.typed_index(receiver, key) {
            let Some(index) = index else { return Ok(Value::UNDEFINED) };
            let element = self.read(Location::Typed(class, Content::Value(receiver), index));
            return Ok(match class {
                Class::Uint32Array => Value::number(element.as_int32() as u32),
                _ => meaning::to_value(self, element, element_repr(class)).as_value(),
            });
        }
        let found = match (key, receiver) {
            (PropertyKey::Index(index), Value::String(string)) => {
                match self.inputs.string(string).get(index as usize) {
                    Some(&unit) => return Ok(Value::String(self.inputs.intern(&[unit]))),
                    None => Found::Code { is_certain: true },
                }
            }
            (PropertyKey::Index(index), _) if self.class_of(receiver) == Some(Class::Array) => {
                match self.array_element(receiver, index) {
                    (Some(element), _) => return Ok(element),
                    (None, true) => Found::Nothing,
                    (None, false) => Found::Code { is_certain: true },
                }
            }
            (PropertyKey::Index(_), _) => Found::Code { is_certain: !matches!(holder, Thing::New(_)) },
            (PropertyKey::Name(name), _) => {
                if self.is_named(name, "length")
                    && let Some(length) = self.length_of(receiver)
                {
                    return Ok(length);
                }
                self.find(holder, name)?
            }
        };
        match (found, key) {
            (Found::Data { holder, .. }, PropertyKey::Name(name)) => {
                Ok(self.get(Key::of(holder, Item::Field(name))).as_value())
            }
            (Found::Code { is_certain }, _) => {
                let operands = [receiver, Self::key_value(key)];
                self.call_unknown("runs a getter, with".into(), &operands, Gives::Anything, is_certain)
            }
            (Found::Accessor { .. }, _) => Err(Abrupt::Undecided),
            _ => Ok(Value::UNDEFINED),
        }
    }

    /// The getter that reading the name comes to, if a shape tells of one.
    pub fn getter(&mut self, receiver: Value, name: StringId) -> Completion<Option<Value>> {
        if self.is_named(name, "length") && self.length_of(receiver).is_some() {
            return Ok(None);
        }
        let Value::Object(object) = receiver else { return Ok(None) };
        let Found::Accessor { holder } = self.find(object, name)? else { return Ok(None) };
        Ok(Some(self.get(Key::of(holder, Item::Field(name))).as_value()))
    }

    pub fn get_prototype(&mut self, value: Value) -> Completion {
        let Value::Object(object) = value else { return self.raise("TypeError") };
        match self.shape_of(object).root {
            Root::Empty(prototype) => Ok(Value::Object(prototype)),
            Root::Linked(id) => {
                let prototype = self.inputs.linkage.shape(id).prototype.ok_or(Abrupt::Undecided)?;
                Ok(Value::Object(Thing::Linked(prototype)))
            }
            // It may be a proxy.
            Root::Foreign => {
                self.call_unknown("asks for the prototype of".into(), &[value], Gives::Object, true)
            }
            Root::BuiltIn => Err(Abrupt::Undecided),
        }
    }

    /// `value instanceof function`.
    pub fn is_instance(&mut self, mut value: Value, function: Value) -> Completion<bool> {
        let Value::Object(constructor) = function else { return self.raise("TypeError") };
        if self.callee_of(function) < 0 || !self.has_standard_has_instance(constructor) {
            return Err(Abrupt::Undecided);
        }
        if !value.is(Kinds::OBJECT) {
            return Ok(false);
        }
        let name = self.inputs.text("prototype");
        let ancestor = self.get_property(function, name)?;
        if !ancestor.is(Kinds::OBJECT) {
            return self.raise("TypeError");
        }
        for _ in 0..MAX_PROTOTYPES {
            if value.thing().is_some_and(|object| self.has_role(object, Role::ObjectPrototype)) {
                return Ok(false);
            }
            value = self.get_prototype(value)?;
            if value == ancestor {
                return Ok(true);
            }
        }
        Err(Abrupt::Undecided)
    }

    fn has_standard_has_instance(&mut self, mut holder: Thing) -> bool {
        let name = self.inputs.intern(&text(HAS_INSTANCE_NAME));
        for _ in 0..MAX_PROTOTYPES {
            if self.has_role(holder, Role::FunctionPrototype) {
                return true;
            }
            match self.own_property(holder, name) {
                Property::Absent { prototype: Some(prototype) } => holder = prototype,
                _ => break,
            }
        }
        false
    }

    fn has_role(&self, object: Thing, role: Role) -> bool {
        matches!(object, Thing::Linked(id) if self.inputs.linkage.object(id).role == Some(role))
    }

    pub fn set_property(&mut self, receiver: Value, key: Value, value: Value) -> Completion<()> {
        let holder = self.holder_for(receiver)?;
        let key = self.property_key(key)?;
        if let Some((class, index)) = self.typed_index(receiver, key) {
            let number = Content::Scalar(self.convert_to_number(value)?.into());
            let element = match class {
                Class::Float64Array => number,
                Class::Float32Array => self.apply(Prim::Narrow, &[number]),
                Class::Uint8ClampedArray => self.apply(Prim::Clamp, &[number]),
                _ => self.apply(Prim::ToInt32, &[number]),
            };
            if let Some(index) = index {
                self.write(Location::Typed(class, Content::Value(receiver), index), element);
            }
            return Ok(());
        }
        let is_certain = match key {
            PropertyKey::Index(index) if self.class_of(receiver) == Some(Class::Array) => {
                if self.set_array_element(receiver, index, value)? {
                    return Ok(());
                }
                true
            }
            PropertyKey::Index(_) => !matches!(holder, Thing::New(_)),
            PropertyKey::Name(name) => {
                if !receiver.is(Kinds::OBJECT)
                    || **self.inputs.string(name) == *text("length") && self.length_of(receiver).is_some()
                {
                    return Err(Abrupt::Undecided);
                }
                match self.find(holder, name)? {
                    Found::Code { is_certain } => is_certain,
                    Found::Accessor { .. } => true,
                    Found::Data { writable: false, .. } => return self.refuse_store(),
                    Found::Data { holder: owner, .. } if owner == holder => {
                        self.set(Key::of(holder, Item::Field(name)), Content::Value(value));
                        return Ok(());
                    }
                    Found::Data { .. } | Found::Nothing => {
                        self.add_named(holder, name, value);
                        return Ok(());
                    }
                }
            }
        };
        let operands = [receiver, Self::key_value(key), value];
        self.call_unknown("runs a setter, with".into(), &operands, Gives::Anything, is_certain).map(drop)
    }

    /// Whether the store was made. If not, the array is not plain, and a setter gets it.
    fn set_array_element(&mut self, receiver: Value, index: u32, value: Value) -> Completion<bool> {
        if !self.array_element(receiver, index).1 {
            return Ok(false);
        }
        let (array, index, value) =
            (Content::Value(receiver), Content::int32(index as i32), Content::Value(value));
        if heap::is_dense_index(self, array, index).is_true() {
            self.write(Location::Element(array, index), value);
        } else if self.read(Location::DenseLength(array)) == index
            && heap::is_appendable(self, array).is_true()
        {
            self.append(array, value);
        } else {
            return Err(Abrupt::Undecided);
        }
        Ok(true)
    }

    fn refuse_store(&mut self) -> Completion<()> {
        if self.function().strict { self.raise("TypeError") } else { Ok(()) }
    }

    /// As a literal does it.
    pub fn define_property(&mut self, receiver: Value, name: &Text, value: Value) -> Completion<()> {
        let Value::Object(object) = receiver else { return self.raise("TypeError") };
        let name = self.inputs.intern(name);
        let PropertyKey::Name(name) = self.property_key(Value::String(name))? else {
            return Err(Abrupt::Undecided);
        };
        match self.own_property(object, name) {
            Property::Absent { .. } => self.add_named(object, name, value),
            Property::Data { .. } if self.shape_of(object).added.contains(&name) => {
                self.set(Key::of(object, Item::Field(name)), Content::Value(value));
            }
            _ => return Err(Abrupt::Undecided),
        }
        Ok(())
    }

    /// A binding that holds a hole is an accessor of the global object.
    pub fn get_global(&mut self, name: &Text) -> Completion {
        match self.read(Location::Global(name)).as_value() {
            Value::Singleton(Kinds::UNINITIALIZED) => self.raise("ReferenceError"),
            value if value.is(Kinds::MAGIC) => {
                let name = Value::String(self.inputs.intern(name));
                self.call_unknown("runs the getter of the global".into(), &[name], Gives::Anything, true)
            }
            value => Ok(value),
        }
    }

    pub fn set_global(&mut self, name: &Text, value: Value) -> Completion<()> {
        match self.read(Location::Global(name)).as_value() {
            Value::Singleton(Kinds::UNINITIALIZED) => self.raise("ReferenceError"),
            old if old.is(Kinds::MAGIC) => {
                let operands = [Value::String(self.inputs.intern(name)), value];
                self.call_unknown("runs the setter of the global".into(), &operands, Gives::Anything, true)
                    .map(drop)
            }
            // One that cannot be assigned is a `const`.
            _ if !self.read(Location::Writable(name)).is_true() => self.raise("TypeError"),
            _ => {
                self.write(Location::Global(name), Content::Value(value));
                Ok(())
            }
        }
    }
}
