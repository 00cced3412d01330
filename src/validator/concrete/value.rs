//! The values and heap locations of a concrete run. They are plain data, and belong to no realm.

use crate::ir::{ObjectId, Scalar, ShapeId};
use crate::runtime::Kinds;

/// A string, or a name. Equal strings have one id: see `Inputs::intern`.
pub type StringId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// The bits of a double, with one NaN.
    Number(u64),
    /// The only value of its kind.
    Singleton(Kinds),
    String(StringId),
    Object(Thing),
    Cell(Thing),
    /// A symbol, or a BigInt other than zero, of which a run knows only the kind and the identity.
    Opaque(Kinds, i64),
}

/// The identity of an object or a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Thing {
    Linked(ObjectId),
    /// Something else that was there before the run, or that unknown code made.
    Old(i64),
    /// Something that the run made. Each run numbers its own, so that their order does not matter.
    New(u32),
}

impl Value {
    pub const UNDEFINED: Value = Value::Singleton(Kinds::UNDEFINED);
    pub const HOLE: Value = Value::Singleton(Kinds::HOLE);
    pub const OPTIMIZED_OUT: Value = Value::Singleton(Kinds::OPTIMIZED_OUT);

    pub fn number(number: impl Into<f64>) -> Value {
        let Scalar::F64(bits) = Scalar::from(number.into()) else { unreachable!("a double is an F64") };
        Value::Number(bits)
    }

    pub fn boolean(truth: bool) -> Value {
        Value::Singleton(if truth { Kinds::TRUE } else { Kinds::FALSE })
    }

    pub fn kind(self) -> Kinds {
        match self {
            Value::Number(bits) => Kinds::of_number(f64::from_bits(bits)),
            Value::Singleton(kind) | Value::Opaque(kind, _) => kind,
            Value::String(_) => Kinds::STRING,
            Value::Object(_) => Kinds::OBJECT,
            Value::Cell(_) => Kinds::CELL,
        }
    }

    pub fn is(self, kinds: Kinds) -> bool {
        self.kind().within(kinds)
    }

    pub fn as_number(self) -> Option<f64> {
        if let Value::Number(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }

    pub fn thing(self) -> Option<Thing> {
        if let Value::Object(thing) | Value::Cell(thing) = self { Some(thing) } else { None }
    }

    /// The same value, with any identity in it changed.
    pub fn renamed(self, mut rename: impl FnMut(Thing) -> Thing) -> Value {
        match self {
            Value::Object(thing) => Value::Object(rename(thing)),
            Value::Cell(thing) => Value::Cell(rename(thing)),
            _ => self,
        }
    }
}

/// What a register or a location holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Scalar(Scalar),
    Value(Value),
    /// Indexes `Inputs::shape`.
    Shape(u32),
}

impl Content {
    pub fn boolean(truth: bool) -> Content {
        Content::Scalar(Scalar::Bool(truth))
    }

    pub fn int32(int: i32) -> Content {
        Content::Scalar(Scalar::I32(int))
    }

    pub fn is_true(self) -> bool {
        self == Content::boolean(true)
    }

    pub fn as_int32(self) -> i32 {
        if let Content::Scalar(Scalar::I32(int)) = self { int } else { 0 }
    }

    pub fn as_value(self) -> Value {
        if let Content::Value(value) = self { value } else { Value::UNDEFINED }
    }

    pub fn renamed(self, rename: impl FnMut(Thing) -> Thing) -> Content {
        if let Content::Value(value) = self { Content::Value(value.renamed(rename)) } else { self }
    }
}

/// An object's named properties: those of a root, and then the plain ones that were added.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub root: Root,
    pub added: Vec<StringId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// A shape that the graph names, and that has no transition and is not a new object's.
    Linked(ShapeId),
    /// That of a new ordinary object with this prototype.
    Empty(Thing),
    /// A shape that the graph does not name. It has an accessor for whichever name is tried.
    Foreign,
    /// A shape that the runtime gave to something that the run made. Nothing is known of it.
    BuiltIn,
}

/// Something that a run can read: a part of one thing, or of the realm if there is no owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub owner: Option<Thing>,
    pub item: Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    Class,
    /// As `Prim::CalleeOf` gives it.
    Callee,
    Capture(u32),
    TypedLength,
    Shape,
    Field(StringId),
    CellContent,
    Plain,
    ArrayLength,
    DenseLength,
    Element(u32),
    /// With no owner, it is in the one buffer that all typed arrays view.
    Byte(i64),
    /// The type of an error that the runtime raised.
    ErrorType,
    Global(StringId),
    Writable(StringId),
    /// A slot at the entry.
    Slot(u32),
    StackRoom,
}

impl Key {
    pub fn of(owner: Thing, item: Item) -> Key {
        Key { owner: Some(owner), item }
    }

    pub fn of_realm(item: Item) -> Key {
        Key { owner: None, item }
    }

    pub fn renamed(self, rename: impl FnMut(Thing) -> Thing) -> Key {
        Key { owner: self.owner.map(rename), ..self }
    }
}
