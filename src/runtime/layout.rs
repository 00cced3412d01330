//! Every tag and offset that native code depends on.
//!
//! | Top 15 bits | Value |
//! |---|---|
//! | all ones | an int32, in the low half |
//! | all zeros, bit 1 clear | the address of a string, object, cell, symbol or BigInt |
//! | all zeros, bit 1 set | `null`, `undefined`, a boolean, `0n` or a magic value |
//! | anything else | a double, plus 2⁴⁹ |
//!
//! To retain a thing, add one to its count. To release it, subtract one if the count is above one, and
//! otherwise pass the reference to [`Realm::defer_releases`]. So native code never frees anything.

use std::mem::offset_of;

use super::heap::{self, Body, CellData, Header, ObjectData, StringData, Tag};
use super::{Class, Code, Global, Intrinsic, Kinds, Realm};

/// A value is a number if it has any of these bits, and an int32 if it has all of them.
pub const NUMBER_TAG: u64 = 0xfffe_0000_0000_0000;
/// Added to a double's bits to box it. Adding `NUMBER_TAG`, with wrapping, takes it off again.
pub const DOUBLE_OFFSET: u64 = 1 << 49;
/// A value is an address if it has none of these bits.
pub const NOT_POINTER_MASK: u64 = NUMBER_TAG | 2;
/// This NaN and its negation, which hardware makes, are safe to box.
pub const CANONICAL_NAN: u64 = 0x7ff8_0000_0000_0000;

pub const NULL: u64 = 0x02;
pub const UNDEFINED: u64 = 0x0a;
pub const FALSE: u64 = 0x06;
pub const TRUE: u64 = 0x07;
pub const HOLE: u64 = 0x12;
pub const UNINITIALIZED: u64 = 0x16;
pub const CONSTRUCTING: u64 = 0x1a;
pub const OPTIMIZED_OUT: u64 = 0x1e;
pub const ZERO_BIGINT: u64 = 0x22;
/// `bits & NULLISH_MASK == NULL` for `null` and `undefined`.
pub const NULLISH_MASK: u64 = !0x08;
/// `bits & MAGIC_MASK == HOLE` for the four magic values.
pub const MAGIC_MASK: u64 = !0x0c;

/// u32.
pub const COUNT: i32 = offset_of!(Header, count) as i32;
/// u8.
pub const TAG: i32 = offset_of!(Header, tag) as i32;
pub const TAG_STRING: u8 = Tag::String as u8;
pub const TAG_OBJECT: u8 = Tag::Object as u8;
pub const TAG_CELL: u8 = Tag::Cell as u8;
pub const TAG_SYMBOL: u8 = Tag::Symbol as u8;
pub const TAG_BIGINT: u8 = Tag::BigInt as u8;
/// u8: `Class as u8`. In a thing that is no object it is no class.
pub const CLASS: i32 = offset_of!(Header, class) as i32;
/// The address of an object's shape. In any other value's thing this word can be read, and is no shape.
pub const SHAPE: i32 = offset_of!(ObjectData, shape) as i32;

/// u8, 0 or 1: [`Object::is_plain_to_append`](super::Object::is_plain_to_append).
pub const OBJECT_PLAIN_TO_APPEND: i32 = offset_of!(Header, flags) as i32;
/// The address of the slots. Those past the shape's count hold nothing, and are not to be released.
pub const OBJECT_SLOTS: i32 = offset_of!(ObjectData, slots) as i32;
/// u32.
pub const OBJECT_SLOT_CAPACITY: i32 = offset_of!(ObjectData, slot_capacity) as i32;
/// u32: an array's or a typed array's `length`, or the number of a closure's cells.
pub const OBJECT_LENGTH: i32 = offset_of!(ObjectData, length) as i32;
/// A word that is zero in a new object.
pub const OBJECT_RARE: i32 = offset_of!(ObjectData, rare) as i32;
/// The most slots or elements that may be asked for in an object's own block.
pub const MAX_INLINE_VALUES: u32 = heap::MAX_INLINE_VALUES as u32;
/// Where an ordinary object has room for slots.
pub const INLINE_SLOTS: i32 = heap::values_offset(Class::Ordinary) as i32;

// An ordinary object has none of the next five.
const BODY: usize = size_of::<ObjectData>();
/// The address of the dense elements. Those past the dense length hold nothing.
pub const OBJECT_ELEMENTS: i32 = (BODY + offset_of!(Body, elements)) as i32;
/// u32. Any sparse element lies at or above it.
pub const OBJECT_DENSE_LENGTH: i32 = (BODY + offset_of!(Body, dense_length)) as i32;
/// u32.
pub const OBJECT_DENSE_CAPACITY: i32 = (BODY + offset_of!(Body, dense_capacity)) as i32;
/// In a function, it is [`code_identity`] only in a closure of that code, and [`intrinsic_identity`] only in
/// that intrinsic.
pub const OBJECT_IDENTITY: i32 = (BODY + offset_of!(Body, identity)) as i32;
/// Where a new array has room for elements.
pub const INLINE_ELEMENTS: i32 = heap::values_offset(Class::Array) as i32;

/// The address of a typed array's first element.
pub const TYPED_ARRAY_DATA: i32 = OBJECT_IDENTITY;
/// The address of a closure's [`Code`].
pub const CLOSURE_CODE: i32 = OBJECT_IDENTITY;
/// A closure's cells, eight bytes each.
pub const CLOSURE_CAPTURES: i32 = heap::values_offset(Class::Function) as i32;
/// The address of a shape's prototype, or zero.
pub const SHAPE_PROTOTYPE: i32 = size_of::<Header>() as i32;

pub const CELL_VALUE: i32 = offset_of!(CellData, value) as i32;
/// u32.
pub const STRING_LENGTH: i32 = offset_of!(StringData, length) as i32;
/// The address of the UTF-16 units, or zero in a rope, which `JsString::units` flattens.
pub const STRING_UNITS: i32 = offset_of!(StringData, units) as i32;

/// u8. Two strings that both have the bit [`STRING_INTERNED`] are equal only if they are the same one.
pub const STRING_FLAGS: i32 = offset_of!(Header, flags) as i32;
pub const STRING_INTERNED: u8 = heap::INTERNED;

pub const GLOBAL_VALUE: i32 = offset_of!(Global, value) as i32;
/// u8, 0 or 1.
pub const GLOBAL_WRITABLE: i32 = offset_of!(Global, writable) as i32;

pub const CODE_ENTRY: i32 = offset_of!(Code, entry) as i32;

/// u32.
pub const REALM_DEPTH: i32 = offset_of!(Realm, depth) as i32;
/// u8. If it is not zero, call [`Realm::poll`]: there is an interrupt, or there are things to free.
pub const REALM_ATTENTION: i32 = offset_of!(Realm, attention) as i32;
/// If it has any of these bits, call [`Realm::check_interrupt`].
pub const MAY_INTERRUPT: u8 = super::realm::MAY_INTERRUPT;
/// u8, 0 or 1: no object that has been a prototype has had an indexed property.
pub const REALM_NO_INDEXED_PROTOTYPES: i32 = offset_of!(Realm, no_indexed_prototypes) as i32;
/// u8, 0 or 1: there has been no proxy and no `Symbol.hasInstance` but the standard one.
pub const REALM_INSTANCEOF_IS_ORDINARY: i32 = offset_of!(Realm, instanceof_is_ordinary) as i32;
/// A byte: 1 while [`Realm::has_private_floats`].
pub const REALM_FLOATS_ARE_PRIVATE: i32 = offset_of!(Realm, floats_are_private) as i32;

/// The [`TAG`] of the things of one counted kind.
pub fn tag(kind: Kinds) -> u8 {
    match kind {
        Kinds::STRING => TAG_STRING,
        Kinds::OBJECT => TAG_OBJECT,
        Kinds::CELL => TAG_CELL,
        Kinds::SYMBOL => TAG_SYMBOL,
        Kinds::NONZERO_BIGINT => TAG_BIGINT,
        _ => unreachable!("{kind} is not one counted kind"),
    }
}

pub fn code_identity(code: &Code) -> usize {
    std::ptr::from_ref(code).expose_provenance()
}

/// A function whose identity is above this is a closure, since no [`Code`] lies so low.
pub const MAX_INTRINSIC_IDENTITY: usize = 256;

pub const fn intrinsic_identity(intrinsic: Intrinsic) -> usize {
    intrinsic as usize + 1
}

/// The link from a free block to the next, which is zero in the last.
pub const FREE_NEXT: i32 = size_of::<Header>() as i32;

/// How native code on this thread allocates an object without a call.
///
/// Pop the free list, or call the runtime if it is empty. Write the header, the shape, each
/// pointer (to the inline values, even with no capacity), each capacity, and zero in the rest.
pub struct Allocation {
    /// The address of the word that holds the first free block.
    pub free_list: usize,
    /// What to pass to [`replenish`] if the list is empty.
    pub size: usize,
    /// The first eight bytes, with a count of one.
    pub header: u64,
    /// The room for slots and elements, which is at least what was asked for.
    pub inline_values: u32,
}

pub fn replenish(size: usize) {
    heap::replenish(size);
}

/// The address of this thread's first free list.
pub fn free_lists() -> usize {
    heap::free_lists()
}

fn free_list(size: usize) -> usize {
    free_lists() + size.div_ceil(heap::GRANULE) * size_of::<usize>()
}

/// A cell needs only its header and its value.
pub fn cell_allocation() -> Allocation {
    let size = size_of::<CellData>();
    Allocation { free_list: free_list(size), size, header: heap::cell_header_word(), inline_values: 0 }
}

/// `None` if the object is too big to have its values inline.
pub fn allocation(class: Class, inline_values: u32) -> Option<Allocation> {
    let (size, most) = (heap::block_size(class, inline_values as usize), heap::MAX_INLINE_VALUES);
    (size <= heap::block_size(class, most)).then(|| Allocation {
        free_list: free_list(size),
        size,
        header: heap::header_word(class, size),
        inline_values: heap::room_for(class, inline_values as usize) as u32,
    })
}
