//! The types of number that a buffer can be viewed as, by a typed array or a `DataView`.

use std::cell::Cell;

use super::heap::Flavor;
use super::{Class, Object, Realm, Throw, Value, bigint, number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    /// That of the typed arrays of this class, which the compilers know.
    Number(Class),
    BigInt {
        is_signed: bool,
    },
}

impl ElementType {
    pub fn size(self) -> usize {
        match self {
            ElementType::Number(class) => class.element_size().expect("the class is a typed array's"),
            ElementType::BigInt { .. } => 8,
        }
    }

    pub fn is_bigint(self) -> bool {
        matches!(self, ElementType::BigInt { .. })
    }

    pub fn class(self) -> Class {
        match self {
            ElementType::Number(class) => class,
            ElementType::BigInt { .. } => Class::Ordinary,
        }
    }

    /// `RawBytesToNumeric`.
    pub(super) fn read(self, bytes: &[Cell<u8>], is_little_endian: bool) -> Value {
        let append = |bits: u64, byte: &Cell<u8>| bits << 8 | u64::from(byte.get());
        let bytes = bytes[..self.size()].iter();
        let bits = if is_little_endian { bytes.rev().fold(0, append) } else { bytes.fold(0, append) };
        match self {
            ElementType::BigInt { is_signed: true } => Value::bigint((bits as i64).into()),
            ElementType::BigInt { is_signed: false } => Value::bigint(bits.into()),
            ElementType::Number(Class::Float64Array) => f64::from_bits(bits).into(),
            ElementType::Number(Class::Float32Array) => f64::from(f32::from_bits(bits as u32)).into(),
            ElementType::Number(Class::Int8Array) => i32::from(bits as i8).into(),
            ElementType::Number(Class::Int16Array) => i32::from(bits as i16).into(),
            ElementType::Number(Class::Int32Array) => (bits as i32).into(),
            ElementType::Number(_) => (bits as u32).into(),
        }
    }

    /// `NumericToRawBytes`, of what [`Realm::to_element`] gave.
    pub(super) fn write(self, bytes: &[Cell<u8>], is_little_endian: bool, value: &Value) {
        let float = number::canonical(value.as_number().unwrap_or(f64::NAN));
        let bits = match self {
            ElementType::BigInt { .. } => value.as_bigint().map_or(0, bigint::low_bits),
            ElementType::Number(Class::Float64Array) => float.to_bits(),
            ElementType::Number(Class::Float32Array) => (float as f32).to_bits().into(),
            ElementType::Number(Class::Uint8ClampedArray) => number::to_uint8_clamped(float).into(),
            ElementType::Number(_) => number::to_uint32(float).into(),
        };
        for (index, byte) in bits.to_le_bytes()[..self.size()].iter().enumerate() {
            bytes[if is_little_endian { index } else { self.size() - 1 - index }].set(*byte);
        }
    }
}

const NATIVE_ORDER: bool = cfg!(target_endian = "little");

impl Object {
    /// That of any typed array, of numbers or of BigInts.
    #[inline]
    pub fn element_type(&self) -> Option<ElementType> {
        match self.flavor() {
            Flavor::BigIntArray { is_signed } => Some(ElementType::BigInt { is_signed }),
            _ => self.is_typed_array().then(|| ElementType::Number(self.class())),
        }
    }

    /// The element of any typed array, if the index is in bounds.
    pub(super) fn viewed_element(&self, index: u32) -> Option<Value> {
        match self.element_type()? {
            ElementType::Number(_) => self.typed_element(index).map(Value::number),
            of => Some(of.read(self.element_bytes(index)?, NATIVE_ORDER)),
        }
    }

    /// Stores what [`Realm::to_element`] gave, if the index is in bounds.
    pub(super) fn set_viewed_element(&self, index: u32, value: &Value) -> bool {
        if let Some(number) = value.as_number() {
            return self.set_typed_element(index, number);
        }
        let Some((of, bytes)) = self.element_type().zip(self.element_bytes(index)) else { return false };
        of.write(bytes, NATIVE_ORDER, value);
        true
    }
}

impl Realm {
    /// `ToNumber` or `ToBigInt`.
    pub(super) fn to_element(&self, of: ElementType, value: &Value) -> Result<Value, Throw> {
        if of.is_bigint() { self.to_bigint(value) } else { self.to_number(value).map(Value::number) }
    }
}
