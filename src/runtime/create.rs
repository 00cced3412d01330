//! Making objects, arrays, closures, strings and errors.

use std::rc::Rc;

use super::builtins::Standard;
use super::heap::{Flavor, Trace};
use super::{
    Attributes, Class, Code, ErrorType, Internal, Invocation, JsString, Key, MAX_STRING_LENGTH, Object,
    Property, Realm, Shape, Throw, Value,
};
use crate::bytecode::FunctionKind;

/// An empty object or array is likely to grow.
const DEFAULT_ROOM: usize = 4;
/// `new Array(n)` has its holes made at once up to this length.
pub(super) const MAX_PREFILLED_LENGTH: u32 = 1 << 22;

impl Object {
    /// From now on, a new element of this object takes the slow path, which tells the realm.
    pub(super) fn mark_as_prototype(&self) {
        self.change_extra(|extra| extra.is_prototype = true);
        self.set_plain_to_append(false);
    }

    pub(super) fn is_prototype(&self) -> bool {
        self.extra().is_some_and(|extra| extra.borrow().is_prototype)
    }

    pub(super) fn has_sparse_elements(&self) -> bool {
        self.extra().is_some_and(|extra| !extra.borrow().sparse.is_empty())
    }
}

impl Realm {
    /// The one shape with this class and prototype and no properties.
    #[inline]
    pub fn empty_shape(&self, class: Class, prototype: Option<&Object>) -> Shape {
        let known = prototype.and_then(|prototype| Shape::known_root(class, Flavor::Plain, prototype));
        known.unwrap_or_else(|| self.root_shape(class, Flavor::Plain, prototype))
    }

    pub(super) fn root_shape(&self, class: Class, flavor: Flavor, prototype: Option<&Object>) -> Shape {
        let Some(prototype) = prototype else {
            let mut bare = self.bare_shapes.borrow_mut();
            let known = bare.iter().find(|shape| (shape.class(), shape.flavor()) == (class, flavor)).cloned();
            return known.unwrap_or_else(|| bare.push_mut(Shape::root(class, flavor, None)).clone());
        };
        prototype.mark_as_prototype();
        if prototype.dense_length() > 0
            || prototype.has_sparse_elements()
            || prototype.element_type().is_some()
            || prototype.is_proxy()
            || prototype.wrapped_string().is_some_and(|string| !string.is_empty())
        {
            self.no_indexed_prototypes.set(false);
        }
        Shape::root(class, flavor, Some(prototype))
    }

    /// `{}`
    #[inline]
    pub fn new_object(&self) -> Object {
        Object::with_room(&self.shapes.object, DEFAULT_ROOM, 0)
    }

    /// An object with no properties and no internal slots yet.
    #[inline]
    pub fn new_object_of(&self, class: Class, prototype: Option<&Object>) -> Object {
        let shape = self.empty_shape(class, prototype);
        // Every literal starts from one shape, whose history therefore says nothing.
        let is_literal = shape == self.shapes.object;
        let slots = match class {
            Class::Ordinary if is_literal => DEFAULT_ROOM,
            Class::Ordinary => shape.room().for_next_object() as usize,
            _ => shape.room().expected() as usize,
        };
        Object::with_room(&shape, slots, 0)
    }

    /// `OrdinaryCreateFromConstructor`. With no `new.target`, the prototype is the class's standard one.
    pub fn new_instance(&self, class: Class, new_target: &Value) -> Result<Object, Throw> {
        let prototype = self.prototype_for(new_target, self.standard_prototype(class))?;
        Ok(self.new_object_of(class, Some(&prototype)))
    }

    /// An object that has only these internal slots so far.
    pub(super) fn new_with_slots(&self, prototype: &Object, slots: impl Trace) -> Object {
        self.new_object_of(Class::Ordinary, Some(prototype)).with_slots(slots)
    }

    /// The prototype for a constructor that must be called with `new`.
    pub(super) fn prototype_for_new(&self, call: &Invocation, default: &Object) -> Result<Object, Throw> {
        self.require_new(call)?;
        self.prototype_for(call.new_target, default)
    }

    pub(super) fn require_new(&self, call: &Invocation) -> Result<(), Throw> {
        if call.new_target.is_undefined() {
            return Err(self.type_error("this constructor must be called with new"));
        }
        Ok(())
    }

    /// `RequireInternalSlot`.
    pub(super) fn slots_of<'a, T: Trace>(&self, value: &'a Value, what: &str) -> Result<&'a T, Throw> {
        value.slots().ok_or_else(|| self.not_a(value, what))
    }

    /// `GetPrototypeFromConstructor`.
    pub fn prototype_for(&self, new_target: &Value, default: &Object) -> Result<Object, Throw> {
        let Some(constructor) = new_target.as_object() else { return Ok(default.clone()) };
        Ok(self.get_named(None, constructor, &self.names.prototype)?.as_object().unwrap_or(default).clone())
    }

    /// An array of these values, holes included.
    #[inline]
    pub fn new_array(&self, values: &[Value]) -> Object {
        let room = if values.is_empty() { DEFAULT_ROOM } else { values.len() };
        let array = Object::with_room(&self.shapes.array, 0, room);
        array.extend_dense(values);
        array
    }

    /// An empty array that can grow this long where it is.
    pub(super) fn new_array_with_room(&self, room: u32) -> Object {
        let array = Object::with_room(&self.shapes.array, 0, room as usize);
        array.reserve_dense(room);
        array
    }

    /// What `new_holes` makes of a length that meets its need.
    #[inline]
    pub fn new_holes(&self, length: &Value) -> Object {
        let length = length.as_int32().unwrap_or(0) as u32;
        let short = Object::short_array(&self.shapes.array, length);
        short.unwrap_or_else(|| self.new_array_of_length(length, &self.prototypes.array))
    }

    /// An array of `length` holes.
    pub fn new_array_of_length(&self, length: u32, prototype: &Object) -> Object {
        let is_standard = *prototype == self.prototypes.array;
        if is_standard && let Some(array) = Object::short_array(&self.shapes.array, length) {
            return array;
        }
        let shape = if is_standard {
            self.shapes.array.clone()
        } else {
            self.empty_shape(Class::Array, Some(prototype))
        };
        let array = Object::with_room(&shape, 0, if length == 0 { DEFAULT_ROOM } else { length as usize });
        if (1..=MAX_PREFILLED_LENGTH).contains(&length) {
            array.store_dense(length - 1, Value::HOLE);
        }
        array.set_array_length(length);
        array
    }

    #[inline]
    pub fn new_closure(&self, code: &Rc<Code>, cells: &[Value]) -> Object {
        self.new_closure_owning(code, cells.iter().cloned())
    }

    #[inline]
    pub fn new_closure_owning(&self, code: &Rc<Code>, cells: impl ExactSizeIterator<Item = Value>) -> Object {
        Object::new_closure(&self.shapes.closure, code.clone(), cells)
    }

    /// Gives a closure its `length`, `name` and `prototype`, if it is still without them.
    #[inline]
    pub(super) fn make_lazy_properties(&self, object: &Object) {
        if object.has_shape(&self.shapes.closure) {
            self.complete_closure(object);
        }
    }

    fn complete_closure(&self, closure: &Object) {
        closure.reshape(&self.shapes.native);
        let Some(code) = closure.code() else { return };
        closure.set_slot(0, code.function.length.into());
        closure.set_slot(1, code.function.name.as_str().into());
        if code.function.kind == FunctionKind::Plain {
            let prototype = self.new_object();
            self.define(&prototype, &self.names.constructor, closure.clone(), Attributes::HIDDEN);
            self.define(closure, &self.names.prototype, prototype, Attributes::WRITABLE);
        }
    }

    /// A `Boolean`, `Number`, `String` or `Date` object.
    pub fn new_wrapper(&self, class: Class, primitive: Value, new_target: &Value) -> Result<Object, Throw> {
        Ok(self.new_instance(class, new_target)?.with_internal(Internal::Primitive(primitive)))
    }

    pub fn new_arguments(&self, callee: &Object, arguments: &[Value], strict: bool) -> Object {
        let length = (arguments.len() as u32).into();
        let iterator = self.standard(Standard::ArrayValues).clone().into();
        if strict {
            let thrower = || self.thrower().clone().into();
            Object::new_arguments(
                &self.shapes.strict_arguments,
                [length, thrower(), thrower(), iterator],
                arguments,
            )
        } else {
            Object::new_arguments(
                &self.shapes.arguments,
                [length, callee.clone().into(), iterator],
                arguments,
            )
        }
    }

    /// The getter and setter of what strict code may not see.
    pub(super) fn thrower(&self) -> &Object {
        self.thrower.get_or_init(|| {
            let thrower = self.new_function("", 0, |realm, _| {
                Err(realm.type_error("caller, callee and arguments are not available here"))
            });
            self.define(&thrower, &self.names.length, 0, Attributes::NONE);
            self.define(&thrower, &self.names.name, "", Attributes::NONE);
            self.make_inextensible(&thrower);
            thrower
        })
    }

    /// Creates or replaces a data property with no checks, as on an object that no script has seen.
    pub fn define(
        &self,
        object: &Object,
        key: impl Into<super::PropertyKey>,
        value: impl Into<Value>,
        attributes: Attributes,
    ) {
        self.write_own(object, &key.into(), Property::data(value.into(), attributes));
    }

    /// The string of one UTF-16 unit.
    #[inline]
    pub fn character(&self, unit: u16) -> JsString {
        match self.characters.get(usize::from(unit)) {
            Some(cached) => cached.get_or_init(|| Key::from_units(&[unit]).as_string().clone()).clone(),
            None => JsString::from_units(&[unit]),
        }
    }

    pub fn check_string_length(&self, length: usize) -> Result<(), Throw> {
        if length > MAX_STRING_LENGTH { Err(self.range_error("invalid string length")) } else { Ok(()) }
    }

    pub fn new_string(&self, units: &[u16]) -> Result<JsString, Throw> {
        self.check_string_length(units.len())?;
        Ok(if let [unit] = units { self.character(*unit) } else { JsString::from_units(units) })
    }

    /// It is empty if the range runs backwards.
    pub(super) fn substring(&self, string: &JsString, range: std::ops::Range<usize>) -> JsString {
        match range.len() {
            length if length == string.len() => string.clone(),
            0 => self.names.empty.as_string().clone(),
            1 => self.character(string.units()[range.start]),
            _ => string.slice(range),
        }
    }

    /// For text whose length a script chooses.
    pub(super) fn new_string_of_text(&self, text: &str) -> Result<JsString, Throw> {
        self.new_string(&text.encode_utf16().collect::<Vec<u16>>())
    }

    #[inline]
    pub fn concat(&self, left: &JsString, right: &JsString) -> Result<JsString, Throw> {
        left.concat(right).ok_or_else(|| self.range_error("invalid string length"))
    }

    #[cold]
    pub fn error(&self, error_type: ErrorType, message: &str) -> Throw {
        self.require(super::builtins::Part::Error);
        let error = self.new_object_of(Class::Error, Some(self.prototypes.error(error_type)));
        // A message may quote a script's string, which can be as long as a string may be.
        let message: String = message.chars().take(1000).collect();
        self.define(&error, &self.names.message, message.as_str(), Attributes::HIDDEN);
        Throw::exception(error.into())
    }

    #[cold]
    pub fn type_error(&self, message: impl AsRef<str>) -> Throw {
        self.error(ErrorType::TypeError, message.as_ref())
    }

    #[cold]
    pub fn range_error(&self, message: impl AsRef<str>) -> Throw {
        self.error(ErrorType::RangeError, message.as_ref())
    }

    #[cold]
    pub fn reference_error(&self, message: impl AsRef<str>) -> Throw {
        self.error(ErrorType::ReferenceError, message.as_ref())
    }

    #[cold]
    pub fn syntax_error(&self, message: impl AsRef<str>) -> Throw {
        self.error(ErrorType::SyntaxError, message.as_ref())
    }
}
