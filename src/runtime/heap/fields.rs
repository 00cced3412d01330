//! What an object's block holds, and how it is given up.
//!
//! ```text
//! ordinary:    fields, 40 bytes | slots
//! any other:   fields, 40 bytes | body, 24 bytes | slots, elements or captured cells
//! ```
//!
//! An ordinary object seldom has elements, so its body is among its rare parts. With up to three slots it then
//! fills one line of the processor's cache.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;

use super::extra::Extra;
use super::{GRANULE, Header, Shape, Tag, Value, allocator};
use crate::runtime::{Class, Code, layout};

/// The most slots and elements that may be asked for in an object's own block.
pub const MAX_INLINE_VALUES: usize = 32;

#[repr(C)]
pub struct ObjectData {
    pub(super) header: Header,
    /// It holds no count. The collector keeps a shape for as long as any object has it.
    pub shape: UnsafeCell<ManuallyDrop<Shape>>,
    /// The first `shape.slot_count()` are initialized.
    pub slots: Cell<*mut Value>,
    pub rare: Cell<*mut Rare>,
    /// An array's or typed array's `length`, or the number of a closure's cells.
    pub length: Cell<u32>,
    pub slot_capacity: Cell<u32>,
}

#[repr(C)]
pub struct Body {
    /// The first `dense_length` are initialized.
    pub elements: Cell<*mut Value>,
    pub dense_length: Cell<u32>,
    pub dense_capacity: Cell<u32>,
    /// A closure's counted [`Code`], a built-in's intrinsic, or a typed array's first byte. Else zero.
    pub identity: Cell<usize>,
}

impl Body {
    const fn empty(elements: *mut Value) -> Body {
        Body {
            elements: Cell::new(elements),
            dense_length: Cell::new(0),
            dense_capacity: Cell::new(0),
            identity: Cell::new(0),
        }
    }
}

pub struct Rare {
    /// Only an ordinary object uses this one.
    body: Body,
    extra: RefCell<Extra>,
}

thread_local! {
    /// That of every ordinary object with no rare parts. It has no capacity, so nothing is ever put in it.
    static NO_BODY: Body = const { Body::empty(ptr::dangling_mut()) };
}

/// Where the values in the block of an object of this class start.
#[inline(always)]
pub const fn values_offset(class: Class) -> usize {
    size_of::<ObjectData>() + if matches!(class, Class::Ordinary) { 0 } else { size_of::<Body>() }
}

/// The size of the block of an object with room for this many values.
#[inline(always)]
pub fn block_size(class: Class, inline_values: usize) -> usize {
    (values_offset(class) + inline_values * size_of::<Value>()).next_multiple_of(GRANULE)
}

/// How many values that block has room for.
#[inline(always)]
pub fn room_for(class: Class, inline_values: usize) -> usize {
    (block_size(class, inline_values) - values_offset(class)) / size_of::<Value>()
}

#[inline(always)]
fn new_header(class: Class, size: usize) -> Header {
    let is_plain = class.element_size().is_none() && !matches!(class, Class::String | Class::Global);
    Header::new(Tag::Object, class as u8, is_plain.into(), size)
}

/// The first eight bytes of a new object.
pub fn header_word(class: Class, size: usize) -> u64 {
    // SAFETY: a header is eight bytes with no padding.
    unsafe { std::mem::transmute(new_header(class, size)) }
}

impl ObjectData {
    /// A block with one count, no capacity and nothing in its slots. The class is the shape's.
    #[inline(always)]
    pub(super) fn allocate(shape: &Shape, class: Class, inline_values: usize) -> *mut Header {
        let size = block_size(class, inline_values);
        let block = allocator::allocate(size);
        let tail = ptr::with_exposed_provenance_mut(block.expose_provenance() + values_offset(class));
        // SAFETY: the block is new and big enough, and the copy of the handle is never dropped.
        unsafe {
            let object = block.cast::<ObjectData>();
            object.write(ObjectData {
                header: new_header(class, size),
                shape: UnsafeCell::new(ManuallyDrop::new(ptr::read(shape))),
                slots: Cell::new(tail),
                rare: Cell::new(ptr::null_mut()),
                length: Cell::new(0),
                slot_capacity: Cell::new(0),
            });
            if class != Class::Ordinary {
                object.add(1).cast::<Body>().write(Body::empty(tail));
            }
        }
        block
    }

    #[inline(always)]
    fn is_ordinary(&self) -> bool {
        self.header.class == Class::Ordinary as u8
    }

    #[inline(always)]
    fn at<T>(&self, offset: usize) -> *mut T {
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + offset)
    }

    #[inline(always)]
    pub(super) fn tail(&self) -> *mut Value {
        self.at(values_offset(if self.is_ordinary() { Class::Ordinary } else { Class::Array }))
    }

    /// To give an ordinary object's body any content, first see that it has its rare parts.
    #[inline(always)]
    pub(super) fn body(&self) -> &Body {
        // SAFETY: any other class has one in its block, `rare` is null or a live box, and the thread outlasts it.
        unsafe {
            if !self.is_ordinary() {
                return &*self.at(size_of::<ObjectData>());
            }
            self.rare.get().as_ref().map_or_else(|| &*NO_BODY.with(ptr::from_ref), |rare| &rare.body)
        }
    }

    #[inline(always)]
    pub(super) fn extra(&self) -> Option<&RefCell<Extra>> {
        // SAFETY: once made, the box lasts as long as anyone can reach the object.
        unsafe { self.rare.get().as_ref() }.map(|rare| &rare.extra)
    }

    pub(super) fn extra_or_new(&self) -> &RefCell<Extra> {
        if self.rare.get().is_null() {
            let rare = Rare { body: Body::empty(ptr::dangling_mut()), extra: RefCell::default() };
            self.rare.set(Box::into_raw(Box::new(rare)));
        }
        self.extra().expect("it was just made")
    }

    /// How many slots an ordinary object has room for in its own block.
    #[inline]
    pub(super) fn own_room(&self) -> u32 {
        ((self.header.size_class() * GRANULE - values_offset(Class::Ordinary)) / size_of::<Value>()) as u32
    }

    /// Whether these slots or elements were allocated apart from the object.
    #[inline(always)]
    fn is_outside(&self, values: *mut Value, capacity: u32) -> bool {
        let offset = values.addr().wrapping_sub(ptr::from_ref(self).addr());
        capacity != 0 && offset >= self.header.size_class() * GRANULE
    }

    #[inline(always)]
    pub(super) fn shape(&self) -> &Shape {
        // SAFETY: callers let go of the borrow before the shape is next replaced.
        unsafe { &*self.shape.get() }
    }

    /// # Safety
    /// The slots suit the shape, and no borrow of the old one is held.
    #[inline(always)]
    pub(super) unsafe fn set_shape(&self, shape: &Shape) {
        // SAFETY: the copy of the handle is never dropped.
        unsafe { self.shape.get().write(ManuallyDrop::new(ptr::read(shape))) }
    }

    #[inline(always)]
    pub(super) fn is_closure(&self) -> bool {
        self.header.class == Class::Function as u8
            && self.body().identity.get() > layout::MAX_INTRINSIC_IDENTITY
    }

    #[inline(always)]
    fn slot_run(&self) -> *mut [Value] {
        ptr::slice_from_raw_parts_mut(self.slots.get(), self.shape().slot_count() as usize)
    }

    /// The initialized slots, elements and captured cells.
    #[inline(always)]
    fn runs(&self) -> [*mut [Value]; 3] {
        let (body, captures) = (self.body(), if self.is_closure() { self.length.get() } else { 0 });
        [
            self.slot_run(),
            ptr::slice_from_raw_parts_mut(body.elements.get(), body.dense_length.get() as usize),
            ptr::slice_from_raw_parts_mut(self.tail(), captures as usize),
        ]
    }

    /// Its slots, elements and cells, if they are one row in its own block, and it owns nothing else but its code.
    #[inline(always)]
    pub(super) fn only_values(&self) -> Option<&[Value]> {
        if !self.rare.get().is_null() {
            return None;
        }
        let only = if self.is_ordinary() {
            Some(self.slot_run()).filter(|_| self.slots.get() == self.tail())?
        } else {
            let body = self.body();
            if self.is_outside(body.elements.get(), body.dense_capacity.get()) {
                return None;
            } else if self.slot_capacity.get() == 0 {
                // No closure has elements in its own block.
                let count = if self.is_closure() { self.length.get() } else { body.dense_length.get() };
                ptr::slice_from_raw_parts_mut(self.tail(), count as usize)
            } else {
                let [slots, elements, _] = self.runs();
                let follow =
                    elements.is_empty() || self.tail().wrapping_add(slots.len()) == body.elements.get();
                if self.slots.get() != self.tail() || !follow {
                    return None;
                }
                ptr::slice_from_raw_parts_mut(self.tail(), slots.len() + elements.len())
            }
        };
        // SAFETY: the runs are initialized.
        Some(unsafe { &*only })
    }

    /// # Safety
    /// The object is dead, and this is done once.
    #[inline(always)]
    pub(super) unsafe fn drop_code(&self) {
        if self.is_closure() {
            // SAFETY: a closure owns a count of its code.
            drop(unsafe { Rc::from_raw(ptr::with_exposed_provenance::<Code>(self.body().identity.get())) });
        }
    }

    /// # Safety
    /// The object is dead, has no room before its elements, and has given up its values.
    #[inline(always)]
    pub(super) unsafe fn drop_storage_and_code(&self) {
        // SAFETY: it owns these, and does not use them again.
        unsafe {
            self.deallocate_if_outside(self.slots.get(), self.slot_capacity.get());
            self.deallocate_if_outside(self.body().elements.get(), self.body().dense_capacity.get());
            self.drop_code();
        }
    }

    /// # Safety
    /// The storage is this object's, and is not used again.
    #[inline(always)]
    unsafe fn deallocate_if_outside(&self, values: *mut Value, capacity: u32) {
        if self.is_outside(values, capacity) {
            // SAFETY: it was allocated with this capacity.
            unsafe { allocator::deallocate_array(values, capacity as usize) };
        }
    }

    /// Visits each thing that it holds a count of. Gives how many values it has looked at.
    #[inline(always)]
    pub(super) fn trace(&self, visit: &mut impl FnMut(&Header)) -> usize {
        let mut values = 0;
        let mut visit = |value: &Value| {
            values += 1;
            value.header().into_iter().for_each(&mut *visit);
        };
        // SAFETY: the runs are initialized.
        unsafe {
            if self.is_ordinary() && self.rare.get().is_null() {
                (*self.slot_run()).iter().for_each(visit);
                return values;
            }
            self.runs().into_iter().for_each(|run| (*run).iter().for_each(&mut visit));
        }
        if let Some(extra) = self.extra() {
            extra.borrow().trace(&mut visit);
        }
        values
    }

    /// Lets go of every value.
    ///
    /// # Safety
    /// The object is garbage: nothing but its destructor will look at it again.
    pub(super) unsafe fn clear(&self) {
        // SAFETY: the runs are initialized, and no one else is using them.
        unsafe { self.runs().into_iter().for_each(|run| (*run).fill(Value::UNDEFINED)) };
        self.give_up_front_room();
        if let Some(extra) = self.extra() {
            drop(extra.take());
        }
    }

    /// Moves `length` values to new storage outside the object.
    pub(super) fn regrow(&self, values: &Cell<*mut Value>, capacity: &Cell<u32>, length: u32, wanted: u32) {
        let new = allocator::allocate_array(wanted as usize);
        let (old, old_capacity) = (values.replace(new), capacity.replace(wanted));
        // SAFETY: both have room for `length` values, and the old storage is not used again.
        unsafe {
            ptr::copy_nonoverlapping(old, new, length.min(wanted) as usize);
            self.deallocate_if_outside(old, old_capacity);
        }
    }

    /// Moves an ordinary object's slots back to its own block, if they fit there again.
    pub(super) fn bring_slots_home(&self) {
        let count = self.shape().slot_count();
        if self.slots.get() != self.tail() && count <= self.own_room() {
            let (old, capacity) =
                (self.slots.replace(self.tail()), self.slot_capacity.replace(self.own_room()));
            // SAFETY: both have room for the slots, and the old storage is not used again.
            unsafe {
                ptr::copy_nonoverlapping(old, self.tail(), count as usize);
                self.deallocate_if_outside(old, capacity);
            }
        }
    }
}

impl Drop for ObjectData {
    fn drop(&mut self) {
        self.give_up_front_room();
        // SAFETY: the object owns its runs, their storage, a count of its code, and the box of its rare parts.
        unsafe {
            for run in self.runs() {
                run.drop_in_place();
            }
            self.drop_storage_and_code();
            if !self.rare.get().is_null() {
                drop(Box::from_raw(self.rare.replace(ptr::null_mut())));
            }
        }
    }
}
