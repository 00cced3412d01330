//! Making, growing and listing arrays in a concrete run.

use super::value::{Content, Root, Value};
use super::world::{Abrupt, Completion, World};
use crate::ir::heap::{self, HeapDomain, HeapReader, Location};
use crate::runtime::{Class, Kinds};

const MAX_LISTED: u32 = 1 << 8;

impl World<'_, '_> {
    pub fn construct_array(&mut self, arguments: &[Value]) -> Completion {
        let &[length @ Value::Number(bits)] = arguments else { return Ok(self.new_array(arguments)) };
        if heap::is_short_length(self, Content::Value(length)).is_true() {
            return Ok(self.new_holes(length));
        }
        let number = f64::from_bits(bits);
        if f64::from(number as u32) == number { Err(Abrupt::Undecided) } else { self.raise("RangeError") }
    }

    /// An object of a foreign shape is taken for a proxy of an array.
    pub fn is_array(&mut self, value: Value) -> Completion<bool> {
        let Value::Object(object) = value else { return Ok(false) };
        Ok(match self.class_of(value) {
            Some(Class::Ordinary) => self.shape_of(object).root == Root::Foreign,
            class => class == Some(Class::Array),
        })
    }

    /// Gives the new length.
    pub fn push(&mut self, array: Value, value: Value) -> Completion<i32> {
        let receiver = Content::Value(array);
        if self.class_of(array) != Some(Class::Array) || !heap::is_appendable(self, receiver).is_true() {
            return Err(Abrupt::Undecided);
        }
        self.append(receiver, Content::Value(value));
        Ok(self.read(Location::DenseLength(receiver)).as_int32())
    }

    /// An element of an array. `None` if neither it nor a prototype has one.
    fn own_element(&mut self, array: Value, index: i32) -> Completion<Option<Value>> {
        let (array, at) = (Content::Value(array), Content::int32(index));
        if heap::is_dense_index(self, array, at).is_true() {
            let element = self.read(Location::Element(array, at)).as_value();
            if element != Value::HOLE {
                return Ok(Some(element));
            }
        }
        let is_plain = self.class_of(array.as_value()) == Some(Class::Array)
            && self.read(Location::Plain(array)).is_true();
        if is_plain && index >= 0 { Ok(None) } else { Err(Abrupt::Undecided) }
    }

    /// `key in array`.
    pub fn has_element(&mut self, array: Value, key: Value) -> Completion<bool> {
        let index = key.as_number().filter(|_| key.is(Kinds::INT32)).ok_or(Abrupt::Undecided)?;
        Ok(self.own_element(array, index as i32)?.is_some())
    }

    /// The arguments in a list.
    pub fn elements_of(&mut self, list: Value) -> Completion<Vec<Value>> {
        if self.class_of(list) != Some(Class::Array) {
            return Err(Abrupt::Undecided);
        }
        let length = self.read(Location::ArrayLength(Content::Value(list))).as_int32();
        if length as u32 > MAX_LISTED {
            return Err(Abrupt::Undecided);
        }
        (0..length).map(|index| Ok(self.own_element(list, index)?.unwrap_or(Value::UNDEFINED))).collect()
    }
}
