//! The parts of an object that most objects do without.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bytes::Bytes;
use super::{Attributes, Header, Key, Object, PropertyKey, Trace, Value, allocator};
use crate::runtime::{Realm, Throw};

/// An own property, wherever it is stored.
#[derive(Clone, Debug)]
pub struct Property {
    /// The value, or an accessor's getter.
    pub value: Value,
    pub setter: Value,
    pub attributes: Attributes,
}

impl Property {
    #[inline]
    pub fn data(value: Value, attributes: Attributes) -> Property {
        Property { value, setter: Value::UNDEFINED, attributes }
    }

    pub fn accessor(getter: Value, setter: Value, attributes: Attributes) -> Property {
        let attributes = (attributes | Attributes::ACCESSOR) - Attributes::WRITABLE;
        Property { value: getter, setter, attributes }
    }
}

/// What a built-in function is called with.
pub struct Invocation<'a> {
    pub callee: &'a Object,
    pub this: &'a Value,
    /// `undefined` unless the function was called by `new`.
    pub new_target: &'a Value,
    pub arguments: &'a [Value],
}

impl Invocation<'_> {
    /// The argument, or `undefined` if there are too few.
    #[inline]
    pub fn argument(&self, index: usize) -> &Value {
        self.arguments.get(index).unwrap_or(Value::undefined())
    }

    /// The arguments from this one on.
    #[inline]
    pub fn rest(&self, index: usize) -> &[Value] {
        self.arguments.get(index..).unwrap_or_default()
    }
}

pub type NativeFunction = fn(&Realm, &Invocation) -> Result<Value, Throw>;

/// The usual case of a built-in, from `this` and the arguments. It gives `None` to decline, runs no script, and
/// cannot fail.
pub type UsualCase = fn(&Realm, &Value, &[Value]) -> Option<Value>;

#[derive(Clone, Copy)]
pub struct Native {
    pub function: NativeFunction,
    pub is_constructor: bool,
    /// Native code tries this first.
    pub usual_case: Option<UsualCase>,
}

impl Native {
    pub fn new(function: NativeFunction, is_constructor: bool) -> Native {
        Native { function, is_constructor, usual_case: None }
    }
}

#[derive(Clone)]
pub struct Bound {
    pub target: Object,
    pub this: Value,
    pub arguments: Vec<Value>,
    pub is_constructor: bool,
}

/// The state of a `for-in` loop.
pub struct Enumeration {
    pub object: Value,
    /// Those still to come, last first.
    pub keys: Vec<PropertyKey>,
}

/// What the standard calls an object's internal slots.
#[derive(Default)]
pub enum Internal {
    #[default]
    None,
    /// What the object of a primitive wraps.
    Primitive(Value),
    Native(Native),
    /// A built-in function that is made as a script runs, and the values that it closes over.
    NativeClosure(NativeFunction, Box<[Value]>),
    Slots(Box<dyn Trace>),
    Bound(Box<Bound>),
    Buffer(Rc<Bytes>),
    /// A typed array's buffer, its first byte's offset there, and the bytes themselves.
    View(Object, u32, Rc<Bytes>),
    /// For each of the first elements of an arguments object, the cell that it aliases or `undefined`.
    Aliases(Vec<Value>),
    Enumeration(Enumeration),
}

#[derive(Default)]
pub struct Extra {
    pub internal: Internal,
    /// The elements that are not dense. Each index is at least the dense length.
    pub sparse: BTreeMap<u32, Property>,
    /// A dictionary's named properties, each with a number that orders them by age.
    pub dictionary: FxHashMap<Key, (u64, Property)>,
    pub next_age: u64,
    pub length_is_read_only: bool,
    pub is_prototype: bool,
    /// How much room there is before the first dense element, which `shift` leaves and `unshift` uses.
    pub(super) front_room: u32,
    /// The empty shapes whose prototype this object is. The links hold no count.
    pub(super) roots: smallvec::SmallVec<[*mut Header; 2]>,
    charge: allocator::Charge,
}

impl Extra {
    /// Brings the heap's accounts up to date with what this holds, roughly.
    pub(super) fn settle(&mut self) {
        let listed = match &self.internal {
            Internal::Bound(bound) => bound.arguments.len(),
            Internal::Enumeration(enumeration) => 2 * enumeration.keys.capacity(),
            _ => 0,
        };
        let bytes = size_of::<Extra>() + 64 * (self.sparse.len() + self.dictionary.capacity()) + 8 * listed;
        self.charge.set(bytes);
    }

    pub(super) fn trace(&self, visit: &mut impl FnMut(&Value)) {
        for property in self.sparse.values().chain(self.dictionary.values().map(|entry| &entry.1)) {
            visit(&property.value);
            visit(&property.setter);
        }
        match &self.internal {
            Internal::None | Internal::Native(_) | Internal::Buffer(_) => {}
            Internal::Primitive(value) => visit(value),
            Internal::NativeClosure(_, values) => values.iter().for_each(visit),
            Internal::Slots(slots) => slots.trace(visit),
            Internal::Bound(bound) => {
                [bound.target.as_value(), &bound.this].into_iter().chain(&bound.arguments).for_each(visit);
            }
            Internal::View(buffer, ..) => visit(buffer.as_value()),
            Internal::Aliases(cells) => cells.iter().for_each(visit),
            Internal::Enumeration(enumeration) => visit(&enumeration.object),
        }
    }
}
