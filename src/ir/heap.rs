//! The heap, as the opcodes' meanings see it. The evaluator gives it real objects, and the validator
//! gives it terms.

use super::assumptions::Assuming;
use super::meaning::{Domain, has_class, has_kind};
use super::{APPEND_LIMIT, Field, HOLES_LIMIT, Linkage, ShapeId, Text, term};
use crate::runtime::{Class, Kinds};

/// Something in the heap that can be read. `T` is a term for its object, array or cell, or its index.
#[derive(Clone, Copy)]
pub enum Location<'a, T> {
    Field(T, &'a Field),
    Cell(T),
    Global(&'a Text),
    /// Whether the global can be assigned.
    Writable(&'a Text),
    /// Whether filling one of the array's holes is an ordinary store.
    Plain(T),
    ArrayLength(T),
    DenseLength(T),
    Element(T, T),
    /// In the representation of the class's elements.
    Typed(Class, T, T),
}

/// What an allocation makes of its operands.
#[derive(Clone, Copy)]
pub enum New {
    Object(ShapeId),
    Array,
    /// An array, from its length.
    Holes,
    Cell,
    /// A closure of this child of the function at the instruction's site.
    Closure(u32),
}

pub trait HeapReader: Domain {
    /// A need may read a length or a field before it knows that there is one, so those reads are total.
    fn read(&mut self, location: Location<Self::Term>) -> Self::Term;
}

/// Each method that changes the heap is called only once the opcode's need is known to hold.
pub trait HeapDomain: HeapReader + Assuming {
    fn linkage(&self) -> &Linkage;
    fn has_shape(&mut self, value: Self::Term, shapes: &[ShapeId]) -> Self::Term;
    /// Whether the value is an object whose shape keeps this property's value, or its getter, in this slot.
    fn has_field(&mut self, value: Self::Term, field: &Field) -> Self::Term;
    fn has_stack_room(&mut self, frames: u32) -> Self::Term;
    fn write(&mut self, location: Location<Self::Term>, content: Self::Term);
    /// Moves the object to the shape, whose transition adds the property.
    fn add_property(&mut self, object: Self::Term, shape: ShapeId, value: Self::Term);
    fn append(&mut self, array: Self::Term, value: Self::Term);
    fn allocate(&mut self, new: New, operands: &[Self::Term]) -> Self::Term;
}

/// Whether the value is an array with a dense element, or a hole, at this index.
pub fn is_dense_index<D: HeapReader>(d: &mut D, array: D::Term, index: D::Term) -> D::Term {
    term!(d, (And {has_class(d, &array, Class::Array)} (Below index {d.read(Location::DenseLength(array))})))
}

/// Of an array.
pub fn is_appendable<D: HeapReader>(d: &mut D, array: D::Term) -> D::Term {
    let plain = d.read(Location::Plain(array));
    let length = d.read(Location::ArrayLength(array));
    let dense = d.read(Location::DenseLength(array));
    term!(d, (And plain (And (Same length dense) (Below dense [I32(APPEND_LIMIT as i32)]))))
}

/// Whether `new_holes` can take the value.
pub fn is_short_length<D: Domain>(d: &mut D, value: D::Term) -> D::Term {
    term!(d, (And {has_kind(d, &value, Kinds::INT32)} (Below (IntOf value) [I32(HOLES_LIMIT as i32)])))
}
