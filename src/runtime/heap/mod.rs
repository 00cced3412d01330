//! Everything that touches raw memory: values, and the counted things that they point to.
//!
//! Each thread has one heap. Its things start with a [`Header`], and the handles to them
//! ([`Value`], [`Object`], [`JsString`], [`Shape`]...) count references as `Rc` does. Only the collector
//! frees a shape, since objects hold no count of theirs.

mod allocator;
mod bigint;
mod bytes;
mod cell;
mod collector;
mod elements;
mod extra;
mod fields;
mod free;
mod key;
mod object;
mod room;
mod shape;
mod slots;
mod string;
mod value;
mod weak;

use std::cell::Cell;

pub use allocator::heap_bytes;
pub(super) use allocator::{Charge, GRANULE, Watch, charge, free_lists, refund, replenish, wants_collection};
pub use bigint::MAX_BIGINT_BITS;
pub(super) use bytes::Bytes;
pub use cell::VariableCell;
pub(super) use cell::{CellData, cell_header_word};
pub(super) use collector::{Extent, collect_what_is_due, live_objects};
pub use collector::{collect_cycles, live_things};
pub use elements::MAX_DENSE_LENGTH;
pub use extra::{Bound, Enumeration, Internal, Invocation, Native, NativeFunction, Property, UsualCase};
pub(super) use fields::{
    Body, MAX_INLINE_VALUES, ObjectData, block_size, header_word, room_for, values_offset,
};
pub use free::drop_all;
pub(super) use key::{INTERNED, Registry};
pub use key::{Key, PropertyKey};
pub use object::Object;
pub(super) use shape::Flavor;
pub use shape::{Attributes, Lookup, MAX_SHAPE_PROPERTIES, Shape};
pub(super) use slots::{Field, Trace, internal_slots};
pub(super) use string::StringData;
pub use string::{JsString, MAX_STRING_LENGTH};
pub use value::{Unpacked, Value};
pub(super) use weak::WeakTable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Tag {
    Free,
    String,
    Object,
    Cell,
    Shape,
    /// It has the layout of a string, whose units are its description.
    Symbol,
    BigInt,
}

/// The class byte of a thing that is no object, so that a test of the class needs no test of the tag.
pub(super) const NO_CLASS: u8 = 0xff;

#[repr(C)]
pub(super) struct Header {
    pub count: Cell<u32>,
    pub tag: Cell<Tag>,
    pub class: u8,
    /// For an object, 1 if it is plain to append to. For a string, what is known of it as a key.
    pub flags: Cell<u8>,
    /// The block's size in granules, and whether the collector suspects it of being garbage.
    state: Cell<u8>,
}

impl Header {
    const SUSPECT: u8 = 0x80;

    /// The header of a new thing of `size` bytes, with one reference.
    #[inline]
    fn new(tag: Tag, class: u8, flags: u8, size: usize) -> Header {
        let state = Cell::new(allocator::size_class(size) as u8);
        Header { count: Cell::new(1), tag: Cell::new(tag), class, flags: Cell::new(flags), state }
    }

    #[inline]
    fn size_class(&self) -> usize {
        usize::from(self.state.get() & !Header::SUSPECT)
    }
}

/// One counted reference to a thing of any tag.
#[repr(transparent)]
struct Counted(std::ptr::NonNull<Header>);

impl Counted {
    /// Takes over a reference.
    ///
    /// # Safety
    /// `thing` is a live thing, and the caller owns one of its counts.
    #[inline]
    unsafe fn adopt(thing: *mut Header) -> Counted {
        // SAFETY: a live thing has an address.
        Counted(unsafe { std::ptr::NonNull::new_unchecked(thing) })
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: this reference keeps the thing alive.
        unsafe { self.0.as_ref() }
    }
}

impl Clone for Counted {
    #[inline]
    fn clone(&self) -> Counted {
        self.header().count.update(|count| count + 1);
        Counted(self.0)
    }
}

impl Drop for Counted {
    #[inline]
    fn drop(&mut self) {
        let count = self.header().count.get() - 1;
        self.header().count.set(count);
        if count == 0 {
            // SAFETY: that was the last reference.
            unsafe { free::destroy(self.0.as_ptr()) }
        }
    }
}
