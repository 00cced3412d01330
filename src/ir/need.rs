//! Safety needs: what must hold before an opcode runs. Native code does not check them. The evaluator
//! does, and the validator proves them.

use std::fmt;

use super::heap::{HeapDomain, Location, is_appendable, is_dense_index, is_short_length};
use super::meaning::{Domain, fits, has_class, has_kind, is_typed_array};
use super::{Data, Repr, term};
use crate::runtime::{Class, Kinds};

/// What must hold of an instruction's operands for it to be safe. Each is about the first operand,
/// and any index is the second. It prints as the words that follow "needs".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// A value of these kinds.
    Kinds(Kinds),
    /// A value of the kinds in the instruction's data.
    KindsInData,
    /// A value that this representation holds exactly.
    Fits(Repr),
    /// A string, and an index in bounds.
    StringIndex,
    /// A typed array.
    TypedArray,
    /// A typed array of the class in the data, and an index in bounds.
    TypedIndex,
    /// A closure that has the capture in the data.
    Capture,
    /// Every operand is a cell.
    Cells,
    /// An array.
    Array,
    /// An array, and an index below its dense length.
    DenseIndex,
    /// An array that would pass `guard_appendable`.
    Appendable,
    /// An object whose shape has the property in the data, in its slot.
    Field,
    /// An object of the shape that the shape in the data was made from.
    ParentShape,
    /// The shape in the data is that of a new ordinary object.
    EmptyShape,
    /// An int32 that is below 2^16, read as unsigned.
    ShortLength,
    /// What `Field` needs, and the property's value is of no counted kind.
    UncountedField,
}

impl Need {
    /// When it is met. `None` if that depends on the heap or the linkage.
    pub(crate) fn pure_condition<D: Domain>(
        self,
        d: &mut D,
        data: &Data,
        operands: &[D::Term],
    ) -> Option<D::Term> {
        Some(match self {
            Need::Kinds(kinds) => has_kind(d, &operands[0], kinds),
            Need::KindsInData => has_kind(d, &operands[0], *data.kinds()),
            Need::Fits(repr) => fits(d, &operands[0], repr),
            Need::StringIndex => {
                let (string, index) = (operands[0], operands[1]);
                term!(d, (And {has_kind(d, &string, Kinds::STRING)} (Below index (StringLength string))))
            }
            Need::TypedArray => is_typed_array(d, &operands[0]),
            Need::TypedIndex => {
                let (array, index) = (operands[0], operands[1]);
                term!(d, (And {has_class(d, &array, *data.class())} (Below index (TypedLength array))))
            }
            Need::Capture => {
                let (closure, index) = (operands[0], *data.index() as i32);
                term!(d, (And {has_kind(d, &closure, Kinds::OBJECT)} (Below [I32(index)] (CaptureCount closure))))
            }
            Need::Cells => {
                let mut all = term!(d, [Bool(true)]);
                for cell in operands {
                    all = term!(d, (And all {has_kind(d, cell, Kinds::CELL)}));
                }
                all
            }
            Need::Array => has_class(d, &operands[0], Class::Array),
            Need::ShortLength => is_short_length(d, operands[0]),
            Need::DenseIndex
            | Need::Appendable
            | Need::Field
            | Need::UncountedField
            | Need::ParentShape
            | Need::EmptyShape => {
                return None;
            }
        })
    }

    /// When it is met.
    pub(crate) fn condition<D: HeapDomain>(self, d: &mut D, data: &Data, operands: &[D::Term]) -> D::Term {
        match self {
            Need::DenseIndex => is_dense_index(d, operands[0], operands[1]),
            Need::Appendable => {
                term!(d, (And {has_class(d, &operands[0], Class::Array)} {is_appendable(d, operands[0])}))
            }
            Need::Field => d.has_field(operands[0], data.field()),
            Need::UncountedField => {
                let value = d.read(Location::Field(operands[0], data.field()));
                term!(d, (And {d.has_field(operands[0], data.field())} (Not {has_kind(d, &value, Kinds::COUNTED)})))
            }
            Need::ParentShape => match d.linkage().shape(*data.shape()).transition {
                Some((parent, _)) => d.has_shape(operands[0], &[parent]),
                None => term!(d, [Bool(false)]),
            },
            Need::EmptyShape => {
                let facts = d.linkage().shape(*data.shape());
                let is_empty = facts.empty && facts.class == Class::Ordinary && facts.prototype.is_some();
                term!(d, [Bool(is_empty)])
            }
            _ => self.pure_condition(d, data, operands).expect("the other needs are pure"),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Need::Kinds(kinds) => return write!(f, "a value of type `{kinds}`"),
            Need::KindsInData => "a value of these kinds",
            Need::Fits(repr) => return write!(f, "a value that `{}` holds exactly", repr.name()),
            Need::StringIndex => "a string, and an index in bounds",
            Need::TypedArray => "a typed array",
            Need::TypedIndex => "a typed array of this class, and an index in bounds",
            Need::Capture => "a closure that has this capture",
            Need::Cells => "cells",
            Need::Array => "an array",
            Need::DenseIndex => "an array, and an index below its dense length",
            Need::Appendable => "what `guard_appendable` checks",
            Need::Field => "an object whose shape has this property in this slot",
            Need::ParentShape => "an object of this shape's parent",
            Need::EmptyShape => "the empty shape of an ordinary object",
            Need::ShortLength => "an int32 from 0 to 65535",
            Need::UncountedField => {
                "an object whose shape has this property in this slot, with no counted value"
            }
        })
    }
}
