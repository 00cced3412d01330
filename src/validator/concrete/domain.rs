//! The domain in which a concrete run reads the opcodes' meanings.

use super::properties::Property;
use super::value::{Content, Item, Key, Root, Shape, StringId, Thing, Value};
use super::world::World;
use crate::ir::assumptions::{Assuming, Assumption};
use crate::ir::heap::{HeapDomain, HeapReader, Location, New};
use crate::ir::meaning::Domain;
use crate::ir::{Callee, Field, FunctionId, Linkage, Lookup, ObjectId, Prim, Scalar, ShapeId, text};
use crate::runtime::{Class, Kinds};
use crate::validator::logic::{Datum, element_from_bytes};

impl World<'_, '_> {
    pub fn class_of(&mut self, value: Value) -> Option<Class> {
        let Value::Object(object) = value else { return None };
        Class::ALL.get(self.get(Key::of(object, Item::Class)).as_int32() as usize).copied()
    }

    /// As `Prim::CalleeOf` gives it.
    pub fn callee_of(&mut self, value: Value) -> i32 {
        match value {
            Value::Object(object) if self.class_of(value) == Some(Class::Function) => {
                self.get(Key::of(object, Item::Callee)).as_int32()
            }
            _ => -1,
        }
    }

    /// A linked shape that is not of the object's class cannot be its own.
    pub fn shape_of(&mut self, object: Thing) -> Shape {
        let Content::Shape(index) = self.get(Key::of(object, Item::Shape)) else {
            unreachable!("it is a shape")
        };
        let shape = self.inputs.shape(index).clone();
        let class = match shape.root {
            Root::Linked(id) => self.inputs.linkage.shape(id).class,
            Root::Empty(_) => Class::Ordinary,
            Root::Foreign | Root::BuiltIn => return shape,
        };
        if self.class_of(Value::Object(object)) == Some(class) {
            shape
        } else {
            Shape { root: Root::Foreign, added: Vec::new() }
        }
    }

    pub fn add_named(&mut self, object: Thing, name: StringId, value: Value) {
        let mut shape = self.shape_of(object);
        shape.added.push(name);
        let shape = self.inputs.intern_shape(shape);
        self.set(Key::of(object, Item::Shape), Content::Shape(shape));
        self.set(Key::of(object, Item::Field(name)), Content::Value(value));
    }

    pub fn new_ordinary(&mut self, prototype: Thing) -> Value {
        let shape = self.inputs.root_shape(Root::Empty(prototype));
        Value::Object(self.new_object(Class::Ordinary, shape))
    }

    /// The runtime's shape for a new array or closure. A linked shape with no properties may well be it.
    fn new_built_in(&mut self, class: Class) -> Thing {
        let mut shapes = self.inputs.linkage.shapes();
        let bare = shapes.find(|(_, facts)| {
            let lacks_its_own = class == Class::Function
                && ["length", "name", "prototype"].iter().any(|name| facts.lookup(&text(name)).is_some());
            facts.class == class
                && facts.prototype.is_some()
                && !lacks_its_own
                && facts.known_properties().all(|(_, lookup)| lookup == Lookup::Absent)
        });
        let certain = self.inputs.linkage.array_shape().filter(|_| class == Class::Array);
        let shape =
            self.inputs.root_shape(certain.or(bare.map(|(id, _)| id)).map_or(Root::BuiltIn, Root::Linked));
        self.new_object(class, shape)
    }

    pub fn new_array(&mut self, elements: &[Value]) -> Value {
        let array = self.new_built_in(Class::Array);
        self.set(Key::of(array, Item::Plain), Content::boolean(true));
        self.set_lengths(array, elements.len() as i32);
        for (index, &element) in (0..).zip(elements) {
            self.set(Key::of(array, Item::Element(index)), Content::Value(element));
        }
        Value::Object(array)
    }

    pub fn new_holes(&mut self, length: Value) -> Value {
        self.new_array(&vec![Value::HOLE; length.as_number().unwrap_or(0.0) as usize])
    }

    fn set_lengths(&mut self, array: Thing, length: i32) {
        self.set(Key::of(array, Item::ArrayLength), Content::int32(length));
        self.set(Key::of(array, Item::DenseLength), Content::int32(length));
    }

    pub fn new_cell(&mut self, content: Value) -> Value {
        let cell = self.new_thing();
        self.set(Key::of(cell, Item::CellContent), Content::Value(content));
        Value::Cell(cell)
    }

    /// Of a child of the function that is running.
    pub fn new_closure(&mut self, child: u32, cells: &[Value]) -> Value {
        let function = self.function().children[child as usize].clone();
        let linked = self.inputs.linkage.child(FunctionId::from_u32(self.code as u32), child);
        let code = linked.map_or_else(|| self.inputs.code_of(&function), Callee::code);
        let closure = self.new_built_in(Class::Function);
        self.set(Key::of(closure, Item::Callee), Content::int32(code));
        for (index, &cell) in (0..).zip(cells) {
            self.set(Key::of(closure, Item::Capture(index)), Content::Value(cell));
        }
        Value::Object(closure)
    }

    fn key_of(&mut self, location: Location<Content>) -> Key {
        let (owner, item) = match location {
            Location::Field(object, field) => (object, Item::Field(self.inputs.intern(&field.name))),
            Location::Cell(cell) => (cell, Item::CellContent),
            Location::Global(name) => return Key::of_realm(Item::Global(self.inputs.intern(name))),
            Location::Writable(name) => return Key::of_realm(Item::Writable(self.inputs.intern(name))),
            Location::Plain(array) => (array, Item::Plain),
            Location::ArrayLength(array) => (array, Item::ArrayLength),
            Location::DenseLength(array) => (array, Item::DenseLength),
            Location::Element(array, index) => (array, Item::Element(index.as_int32() as u32)),
            Location::Typed(..) => unreachable!("an element of a typed array is several bytes"),
        };
        Key { owner: owner.as_value().thing(), item }
    }

    fn byte_keys(&self, class: Class, array: Content, index: Content) -> impl Iterator<Item = Key> + use<> {
        let size = class.element_size().unwrap_or(1) as i64;
        let owner = array.as_value().thing().filter(|_| !self.inputs.views_overlap);
        let start = i64::from(index.as_int32()) * size;
        (start..start + size).map(move |offset| Key { owner, item: Item::Byte(offset) })
    }

    fn apply_to_value(&mut self, prim: Prim, value: Value, operands: &[Content]) -> Content {
        let number = Scalar::from(value.as_number().unwrap_or(f64::NAN));
        let string =
            if let Value::String(id) = value { self.inputs.string(id).clone() } else { Default::default() };
        let attribute = |world: &mut Self, item| world.get(Key { owner: value.thing(), item });
        match prim {
            Prim::HasKind(kinds) => Content::boolean(value.is(kinds)),
            Prim::NumberOf => Content::Scalar(number),
            Prim::IntOf => self.apply(Prim::ToInt32, &[Content::Scalar(number)]),
            Prim::ClassOf => Content::int32(self.class_of(value).map_or(-1, |class| class as i32)),
            Prim::CalleeOf => Content::int32(self.callee_of(value)),
            Prim::StringLength => Content::int32(string.len() as i32),
            Prim::CharCode => {
                Content::int32(string.get(operands[1].as_int32() as usize).map_or(0, |unit| (*unit).into()))
            }
            Prim::TypedLength if value.is(Kinds::OBJECT) => attribute(self, Item::TypedLength),
            Prim::TypedLength => Content::int32(0),
            Prim::CaptureCount => {
                let code = self.callee_of(value);
                Content::int32(self.inputs.function(code).map_or(0, |function| function.captures as i32))
            }
            Prim::Capture(index) => attribute(self, Item::Capture(index)),
            _ => {
                self.is_undecided = true;
                Content::int32(0)
            }
        }
    }
}

impl Domain for World<'_, '_> {
    type Term = Content;

    fn scalar(&mut self, scalar: Scalar) -> Content {
        Content::Scalar(scalar)
    }

    fn string(&mut self, string: &'static str) -> Content {
        Content::Value(self.inputs.text(string))
    }

    fn object(&mut self, object: ObjectId) -> Content {
        Content::Value(Value::Object(Thing::Linked(object)))
    }

    fn apply(&mut self, prim: Prim, operands: &[Content]) -> Content {
        let scalar = match (prim, operands) {
            (Prim::Ite, &[condition, then, otherwise]) => {
                return if condition.is_true() { then } else { otherwise };
            }
            (Prim::Same, [a, b]) => return Content::boolean(a == b),
            (Prim::BoxNumber, &[Content::Scalar(Scalar::F64(bits))]) => {
                return Content::Value(Value::Number(bits));
            }
            (Prim::BoxBool, [truth]) => return Content::Value(Value::boolean(truth.is_true())),
            (_, &[Content::Value(value), ..]) => return self.apply_to_value(prim, value, operands),
            (_, &[Content::Scalar(a)]) => prim.evaluate(&[a]),
            (_, &[Content::Scalar(a), Content::Scalar(b)]) => prim.evaluate(&[a, b]),
            _ => None,
        };
        Content::Scalar(scalar.expect("meanings are well sorted"))
    }
}

/// No realm is in a state that breaks an assumption, so a run from one shows nothing.
impl Assuming for World<'_, '_> {
    fn rely_on(&mut self, _: Assumption, fact: Content) {
        self.is_undecided |= !fact.is_true();
    }
}

impl HeapReader for World<'_, '_> {
    fn read(&mut self, location: Location<Content>) -> Content {
        let Location::Typed(class, array, index) = location else {
            let key = self.key_of(location);
            let content = self.get(key);
            if key.item != Item::ArrayLength {
                return content;
            }
            // A state, or a script, may have settled only one of the two lengths.
            let dense = self.get(Key { item: Item::DenseLength, ..key });
            return Content::int32((content.as_int32() as u32).max(dense.as_int32() as u32) as i32);
        };
        let mut bytes = [0; 8];
        for (byte, key) in bytes.iter_mut().zip(self.byte_keys(class, array, index)) {
            *byte = self.get(key).as_int32() as u8;
        }
        Content::Scalar(element_from_bytes(class, bytes))
    }
}

impl HeapDomain for World<'_, '_> {
    fn linkage(&self) -> &Linkage {
        self.inputs.linkage
    }

    fn has_shape(&mut self, value: Content, shapes: &[ShapeId]) -> Content {
        let Value::Object(object) = value.as_value() else { return Content::boolean(false) };
        let shape = self.shape_of(object);
        Content::boolean(shapes.iter().any(|id| *self.inputs.shape(self.inputs.linked_shape(*id)) == shape))
    }

    fn has_field(&mut self, value: Content, field: &Field) -> Content {
        let Value::Object(object) = value.as_value() else { return Content::boolean(false) };
        let name = self.inputs.intern(&field.name);
        match self.own_property(object, name) {
            Property::Data { slot: Some(slot), .. } | Property::Accessor { slot: Some(slot) } => {
                Content::boolean(slot == field.slot)
            }
            Property::Absent { .. } | Property::Accessor { slot: None } => Content::boolean(false),
            // The header is all that the graph knows of an old object's shape, so some realm lacks the property.
            Property::Unknown if !matches!(object, Thing::New(_)) => Content::boolean(false),
            Property::Data { slot: None, .. } | Property::Unknown => {
                self.is_undecided = true;
                Content::boolean(false)
            }
        }
    }

    fn has_stack_room(&mut self, frames: u32) -> Content {
        let room = self.get(Key::of_realm(Item::StackRoom)).as_int32();
        Content::boolean(i64::from(frames) <= room.into())
    }

    fn write(&mut self, location: Location<Content>, content: Content) {
        let (Location::Typed(class, array, index), Content::Scalar(element)) = (location, content) else {
            let key = self.key_of(location);
            return self.set(key, content);
        };
        for (byte, key) in Datum::Scalar(element).bytes().into_iter().zip(self.byte_keys(class, array, index))
        {
            self.set(key, Content::int32(byte.into()));
        }
    }

    fn add_property(&mut self, object: Content, shape: ShapeId, value: Content) {
        if let (Some(object), Some((_, added))) =
            (object.as_value().thing(), &self.inputs.linkage.shape(shape).transition)
        {
            let name = self.inputs.intern(&added.name);
            self.add_named(object, name, value.as_value());
        }
    }

    fn append(&mut self, array: Content, value: Content) {
        let end = self.read(Location::DenseLength(array));
        self.write(Location::Element(array, end), value);
        if let Some(array) = array.as_value().thing() {
            self.set_lengths(array, end.as_int32() + 1);
        }
    }

    fn allocate(&mut self, new: New, operands: &[Content]) -> Content {
        let values: Vec<Value> = operands.iter().map(|operand| operand.as_value()).collect();
        Content::Value(match new {
            New::Object(shape) => {
                let shape = Content::Shape(self.inputs.linked_shape(shape));
                Value::Object(self.new_object(Class::Ordinary, shape))
            }
            New::Array => self.new_array(&values),
            New::Holes => self.new_holes(values[0]),
            New::Cell => self.new_cell(values[0]),
            New::Closure(child) => self.new_closure(child, &values),
        })
    }
}
