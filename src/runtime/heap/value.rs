//! A JavaScript value in eight bytes. The encoding is in [`layout`](crate::runtime::layout).

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ptr;

use num_bigint::BigInt;

use super::{Counted, Header, JsString, Key, Object, Tag, VariableCell};
use crate::runtime::layout::{self, DOUBLE_OFFSET, NOT_POINTER_MASK, NUMBER_TAG};
use crate::runtime::{Kinds, number};

/// A whole number may be stored as an int32 or as a double, and nothing may tell the two apart.
#[repr(transparent)]
pub struct Value(NonZeroU64, PhantomData<Counted>);

const KIND_OF_TAG: [Kinds; 7] = [
    Kinds::NONE,
    Kinds::STRING,
    Kinds::OBJECT,
    Kinds::CELL,
    Kinds::NONE,
    Kinds::SYMBOL,
    Kinds::NONZERO_BIGINT,
];

const KIND_OF_IMMEDIATE: [Kinds; 64] = {
    let mut kinds = [Kinds::NONE; 64];
    kinds[layout::ZERO_BIGINT as usize] = Kinds::ZERO_BIGINT;
    kinds[layout::UNDEFINED as usize] = Kinds::UNDEFINED;
    kinds[layout::NULL as usize] = Kinds::NULL;
    kinds[layout::FALSE as usize] = Kinds::FALSE;
    kinds[layout::TRUE as usize] = Kinds::TRUE;
    kinds[layout::HOLE as usize] = Kinds::HOLE;
    kinds[layout::UNINITIALIZED as usize] = Kinds::UNINITIALIZED;
    kinds[layout::CONSTRUCTING as usize] = Kinds::CONSTRUCTING;
    kinds[layout::OPTIMIZED_OUT as usize] = Kinds::OPTIMIZED_OUT;
    kinds
};

/// A value taken apart, for `match`.
#[derive(Clone, Copy)]
pub enum Unpacked<'a> {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    String(&'a JsString),
    Object(&'a Object),
    Symbol(&'a Key),
    BigInt(&'a BigInt),
    /// A cell or a magic value, which no script can hold.
    Internal,
}

impl Value {
    /// `undefined`.
    pub const UNDEFINED: Value = Value::immediate(layout::UNDEFINED);
    /// `null`.
    pub const NULL: Value = Value::immediate(layout::NULL);
    /// `false`.
    pub const FALSE: Value = Value::immediate(layout::FALSE);
    /// `true`.
    pub const TRUE: Value = Value::immediate(layout::TRUE);
    /// `0n`.
    pub const ZERO_BIGINT: Value = Value::immediate(layout::ZERO_BIGINT);
    /// The one value of [`Kinds::HOLE`].
    pub const HOLE: Value = Value::immediate(layout::HOLE);
    /// The one value of [`Kinds::UNINITIALIZED`].
    pub const UNINITIALIZED: Value = Value::immediate(layout::UNINITIALIZED);
    /// The one value of [`Kinds::CONSTRUCTING`].
    pub const CONSTRUCTING: Value = Value::immediate(layout::CONSTRUCTING);
    /// The one value of [`Kinds::OPTIMIZED_OUT`].
    pub const OPTIMIZED_OUT: Value = Value::immediate(layout::OPTIMIZED_OUT);

    #[inline(always)]
    const fn immediate(bits: u64) -> Value {
        // SAFETY: each immediate has a tag bit set.
        Value(unsafe { NonZeroU64::new_unchecked(bits) }, PhantomData)
    }

    /// An `undefined` to borrow.
    #[inline]
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn undefined() -> &'static Value {
        const { &Value::UNDEFINED }
    }

    /// A number, tagged as an int32.
    #[inline(always)]
    pub const fn int32(int: i32) -> Value {
        Value::immediate(NUMBER_TAG | int as u32 as u64)
    }

    /// Stores the number as a double, even if it is whole.
    #[inline(always)]
    pub fn double(number: f64) -> Value {
        let bits = if number.is_nan() { layout::CANONICAL_NAN } else { number.to_bits() };
        Value::immediate(bits + DOUBLE_OFFSET)
    }

    /// Stores the number as an int32 if it is one.
    #[inline(always)]
    pub fn number(number: f64) -> Value {
        number::exact_int32(number).map_or_else(|| Value::double(number), Value::int32)
    }

    /// `true` or `false`.
    #[inline(always)]
    pub const fn boolean(truth: bool) -> Value {
        Value::immediate(layout::FALSE | truth as u64)
    }

    /// The bits, with no change to any count.
    #[inline(always)]
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn bits(&self) -> u64 {
        self.0.get()
    }

    /// The bits, which now own the reference.
    #[inline(always)]
    pub(crate) fn into_bits(self) -> u64 {
        std::mem::ManuallyDrop::new(self).bits()
    }

    /// # Safety
    /// The bits encode a value, and if it is counted the caller gives up one reference to it.
    #[inline(always)]
    pub(crate) unsafe fn from_bits(bits: u64) -> Value {
        Value::immediate(bits)
    }

    #[inline(always)]
    pub(super) fn header(&self) -> Option<&Header> {
        // SAFETY: a value with no tag bit points to a thing, and keeps it alive.
        self.is_counted().then(|| unsafe { &*ptr::with_exposed_provenance(self.bits() as usize) })
    }

    #[inline(always)]
    pub(super) fn from_counted(thing: Counted) -> Value {
        Value::immediate(std::mem::ManuallyDrop::new(thing).0.as_ptr().expose_provenance() as u64)
    }

    /// Views the value as a handle. `T` must be the transparent wrapper of `Counted` for this tag.
    #[inline(always)]
    fn as_handle<T>(&self, tag: Tag) -> Option<&T> {
        // SAFETY: a counted value is the bare pointer, as the handle is.
        (self.header()?.tag.get() == tag).then(|| unsafe { &*ptr::from_ref(self).cast::<T>() })
    }

    #[inline(always)]
    pub(super) fn view(thing: &Counted) -> &Value {
        // SAFETY: a counted value is the bare pointer.
        unsafe { &*ptr::from_ref(thing).cast() }
    }

    #[inline(always)]
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn as_object(&self) -> Option<&Object> {
        self.as_handle(Tag::Object)
    }

    #[inline(always)]
    pub(crate) fn as_string(&self) -> Option<&JsString> {
        self.as_handle(Tag::String)
    }

    #[inline(always)]
    pub(crate) fn as_cell(&self) -> Option<&VariableCell> {
        self.as_handle(Tag::Cell)
    }

    #[inline(always)]
    pub(crate) fn as_symbol(&self) -> Option<&Key> {
        self.as_handle(Tag::Symbol)
    }

    /// The object, if it can be called.
    #[inline]
    pub(crate) fn as_function(&self) -> Option<&Object> {
        self.as_object().filter(|object| object.is_callable())
    }

    /// The int32 if it is stored as one. This is for quick paths, which must agree with the slow ones.
    #[inline(always)]
    pub(crate) fn tagged_int32(&self) -> Option<i32> {
        (self.bits() >= NUMBER_TAG).then_some(self.bits() as i32)
    }

    /// The number if it is an int32, however it is stored.
    #[inline(always)]
    pub fn as_int32(&self) -> Option<i32> {
        self.tagged_int32().or_else(|| number::exact_int32(self.as_number()?))
    }

    /// The number, under either tag.
    #[inline(always)]
    pub fn as_number(&self) -> Option<f64> {
        match self.tagged_int32() {
            Some(int) => Some(f64::from(int)),
            None => self.is_number().then(|| f64::from_bits(self.bits().wrapping_sub(DOUBLE_OFFSET))),
        }
    }

    /// Its truth, if it is a boolean.
    #[inline(always)]
    pub fn as_boolean(&self) -> Option<bool> {
        (self.bits() & !1 == layout::FALSE).then_some(self.bits() == layout::TRUE)
    }

    #[inline(always)]
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn is_counted(&self) -> bool {
        self.bits() & NOT_POINTER_MASK == 0
    }

    /// Whether it is a number.
    #[inline(always)]
    pub fn is_number(&self) -> bool {
        self.bits() & NUMBER_TAG != 0
    }

    /// Whether it is an object.
    #[inline(always)]
    pub fn is_object(&self) -> bool {
        self.as_object().is_some()
    }

    /// Whether it is `undefined`.
    #[inline(always)]
    pub fn is_undefined(&self) -> bool {
        self.bits() == layout::UNDEFINED
    }

    /// Whether it is `null`.
    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.bits() == layout::NULL
    }

    /// Whether it is `null` or `undefined`.
    #[inline(always)]
    pub fn is_nullish(&self) -> bool {
        self.bits() & layout::NULLISH_MASK == layout::NULL
    }

    /// Whether it is [`Value::HOLE`].
    #[inline(always)]
    pub fn is_hole(&self) -> bool {
        self.bits() == layout::HOLE
    }

    /// Whether it is [`Value::UNINITIALIZED`].
    #[inline(always)]
    pub fn is_uninitialized(&self) -> bool {
        self.bits() == layout::UNINITIALIZED
    }

    /// Whether it is one of [`Kinds::MAGIC`].
    #[inline(always)]
    pub fn is_magic(&self) -> bool {
        self.bits() & layout::MAGIC_MASK == layout::HOLE
    }

    /// Its one kind.
    #[inline(always)]
    pub fn kind(&self) -> Kinds {
        if self.bits() >= NUMBER_TAG {
            return Kinds::INT32;
        }
        if let Some(header) = self.header() {
            return KIND_OF_TAG[header.tag.get() as usize];
        }
        self.as_number().map_or_else(|| KIND_OF_IMMEDIATE[self.bits() as usize % 64], Kinds::of_number)
    }

    #[inline]
    pub(crate) fn unpack(&self) -> Unpacked<'_> {
        if let Some(number) = self.as_number() {
            Unpacked::Number(number)
        } else if let Some(object) = self.as_object() {
            Unpacked::Object(object)
        } else if let Some(string) = self.as_string() {
            Unpacked::String(string)
        } else {
            match self.bits() {
                layout::UNDEFINED => Unpacked::Undefined,
                layout::NULL => Unpacked::Null,
                layout::FALSE | layout::TRUE => Unpacked::Boolean(self.bits() == layout::TRUE),
                _ => {
                    let symbol = self.as_symbol().map(Unpacked::Symbol);
                    symbol.or_else(|| self.as_bigint().map(Unpacked::BigInt)).unwrap_or(Unpacked::Internal)
                }
            }
        }
    }

    /// Magic values are falsy, and cells truthy.
    #[inline]
    pub fn is_truthy(&self) -> bool {
        if let Some(truth) = self.as_boolean() {
            truth
        } else if self.is_counted() {
            self.as_string().is_none_or(|string| !string.is_empty())
        } else {
            self.as_number().is_some_and(|number| number != 0.0 && !number.is_nan())
        }
    }

    /// `===`. Cells and magic values are equal only to themselves.
    #[inline]
    pub fn strictly_equals(&self, other: &Value) -> bool {
        if let (Some(left), Some(right)) = (self.as_number(), other.as_number()) {
            return left == right;
        }
        self.bits() == other.bits() || self.as_string().is_some_and(|left| other.as_string() == Some(left))
    }

    /// `Object.is`: all NaNs are one, and the zeros differ.
    pub fn same_value(&self, other: &Value) -> bool {
        match (self.as_number(), other.as_number()) {
            (Some(left), Some(right)) => left.to_bits() == right.to_bits() || left.is_nan() && right.is_nan(),
            _ => self.strictly_equals(other),
        }
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        if let Some(header) = self.header() {
            header.count.update(|count| count + 1);
        }
        Value(self.0, PhantomData)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_counted() {
            // SAFETY: a counted value owns one reference.
            drop(unsafe { Counted::adopt(ptr::with_exposed_provenance_mut(self.bits() as usize)) });
        }
    }
}

impl Default for Value {
    #[inline(always)]
    fn default() -> Value {
        Value::UNDEFINED
    }
}

/// Values are equal as by [`Value::same_value`].
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.same_value(other)
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Value {
        Value::boolean(truth)
    }
}

impl From<i32> for Value {
    #[inline]
    fn from(int: i32) -> Value {
        Value::int32(int)
    }
}

impl From<u32> for Value {
    #[inline]
    fn from(int: u32) -> Value {
        i32::try_from(int).map_or_else(|_| Value::double(f64::from(int)), Value::int32)
    }
}

impl From<usize> for Value {
    #[inline]
    fn from(int: usize) -> Value {
        Value::number(int as f64)
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(number: f64) -> Value {
        Value::number(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        JsString::from(text).into()
    }
}

/// Describes the value without running any code.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unpack() {
            Unpacked::Number(number) if number == 0.0 && number.is_sign_negative() => f.write_str("-0"),
            Unpacked::Number(number) => f.write_str(&number::to_text(number)),
            Unpacked::String(string) => string.fmt(f),
            Unpacked::Object(object) => object.fmt(f),
            Unpacked::Symbol(symbol) => write!(f, "{symbol}"),
            Unpacked::BigInt(int) => write!(f, "{int}n"),
            _ => self.kind().fmt(f),
        }
    }
}
