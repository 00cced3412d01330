//! An object's storage: its shape, its slots, and what makes it a function.
//!
//! Nothing here runs code or follows a prototype. The language's rules are the realm's business.

use std::cell::{Cell, RefCell, RefMut, UnsafeCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::{fmt, ptr, slice};

use super::extra::Extra;
use super::{Counted, GRANULE, Header, Internal, Key, Lookup, Native, Shape, Tag, Value, allocator};
use crate::runtime::{Class, Code, Intrinsic, layout};

/// The most slots and elements that follow the fields in an object's own block.
pub(super) const MAX_INLINE_VALUES: usize = 32;

#[repr(C)]
pub struct ObjectData {
    pub(super) header: Header,
    pub shape: UnsafeCell<Shape>,
    /// The first `shape.slot_count()` are initialized.
    pub slots: Cell<*mut Value>,
    /// The first `dense_length` are initialized.
    pub elements: Cell<*mut Value>,
    pub dense_length: Cell<u32>,
    pub dense_capacity: Cell<u32>,
    /// An array's or typed array's `length`, or the number of a closure's cells, which follow the fields.
    pub length: Cell<u32>,
    pub slot_capacity: Cell<u32>,
    /// A closure's counted [`Code`], a built-in's intrinsic, or a typed array's first byte. Else zero.
    pub identity: Cell<usize>,
    pub extra: Cell<*mut RefCell<Extra>>,
}

/// The size of the block of an object with room for this many values after its fields.
#[inline]
pub fn block_size(inline_values: usize) -> usize {
    (size_of::<ObjectData>() + inline_values * size_of::<Value>()).next_multiple_of(GRANULE)
}

#[inline]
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
    #[inline]
    fn tail(&self) -> *mut Value {
        ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr() + size_of::<ObjectData>())
    }

    /// Whether these slots or elements were allocated apart from the object.
    #[inline]
    pub(super) fn is_outside(&self, values: *mut Value, capacity: u32) -> bool {
        let offset = values.addr().wrapping_sub(ptr::from_ref(self).addr());
        capacity != 0 && offset >= self.header.size_class() * GRANULE
    }

    #[inline]
    fn shape(&self) -> &Shape {
        // SAFETY: callers let go of the borrow before the shape is next replaced.
        unsafe { &*self.shape.get() }
    }

    #[inline]
    fn is_closure(&self) -> bool {
        self.header.class == Class::Function as u8 && self.identity.get() > layout::MAX_INTRINSIC_IDENTITY
    }

    /// The initialized slots, elements and captured cells.
    #[inline]
    fn runs(&self) -> [*mut [Value]; 3] {
        let captures = if self.is_closure() { self.length.get() } else { 0 };
        [
            ptr::slice_from_raw_parts_mut(self.slots.get(), self.shape().slot_count() as usize),
            ptr::slice_from_raw_parts_mut(self.elements.get(), self.dense_length.get() as usize),
            ptr::slice_from_raw_parts_mut(self.tail(), captures as usize),
        ]
    }

    /// Its slots, elements and cells, if they are one row in its own block, and it owns nothing else but its
    /// shape and its code.
    #[inline(always)]
    pub(super) fn only_values(&self) -> Option<&[Value]> {
        if !self.extra.get().is_null()
            || self.is_outside(self.slots.get(), self.slot_capacity.get())
            || self.is_outside(self.elements.get(), self.dense_capacity.get())
        {
            return None;
        }
        let [slots, elements, cells] = self.runs();
        let only = match (slots.len(), elements.len(), cells.len()) {
            (_, 0, 0) => slots,
            (0, _, 0) => elements,
            (0, 0, _) => cells,
            (count, _, 0) if self.slots.get().wrapping_add(count) == self.elements.get() => {
                ptr::slice_from_raw_parts_mut(self.slots.get(), count + elements.len())
            }
            _ => return None,
        };
        // SAFETY: the runs are initialized.
        Some(unsafe { &*only })
    }

    /// # Safety
    /// The object is dead, has given up its [`only_values`](Self::only_values), and is not dropped.
    #[inline(always)]
    pub(super) unsafe fn drop_shape_and_code(&self) {
        // SAFETY: it owns a count of each.
        unsafe {
            self.drop_code();
            self.shape.get().drop_in_place();
        }
    }

    #[inline(always)]
    unsafe fn drop_code(&self) {
        if self.is_closure() {
            // SAFETY: a closure owns a count of its code, and the caller gives that up once.
            drop(unsafe { Rc::from_raw(ptr::with_exposed_provenance::<Code>(self.identity.get())) });
        }
    }

    /// # Safety
    /// The object is dead, has no room before its elements, and has given up its values.
    #[inline(always)]
    pub(super) unsafe fn drop_storage_and_code(&self) {
        // SAFETY: it owns these, and does not use them again.
        unsafe {
            for (values, capacity) in [
                (self.slots.get(), self.slot_capacity.get()),
                (self.elements.get(), self.dense_capacity.get()),
            ] {
                if self.is_outside(values, capacity) {
                    allocator::deallocate_array(values, capacity as usize);
                }
            }
            self.drop_code();
        }
    }

    #[inline(always)]
    pub(super) fn trace(&self, visit: &mut impl FnMut(&Header)) {
        visit(self.shape().0.header());
        let mut visit = |value: &Value| value.header().into_iter().for_each(&mut *visit);
        // SAFETY: the runs are initialized, and `extra` is null or a live box.
        unsafe {
            self.runs().into_iter().for_each(|run| (*run).iter().for_each(&mut visit));
            self.extra.get().as_ref().inspect(|extra| extra.borrow().trace(&mut visit));
        }
    }

    /// Lets go of every value.
    ///
    /// # Safety
    /// The object is garbage: nothing but its destructor will look at it again.
    pub(super) unsafe fn clear(&self) {
        // SAFETY: the runs are initialized, and no one else is using them.
        unsafe { self.runs().into_iter().for_each(|run| (*run).fill(Value::UNDEFINED)) };
        self.give_up_front_room();
        self.drop_extra();
    }

    #[inline]
    fn drop_extra(&self) {
        let extra = self.extra.replace(ptr::null_mut());
        if !extra.is_null() {
            // SAFETY: it came from a box, and the only pointer to it is gone.
            drop(unsafe { Box::from_raw(extra) });
        }
    }

    /// Moves `length` values to new storage outside the object.
    pub(super) fn regrow(&self, values: &Cell<*mut Value>, capacity: &Cell<u32>, length: u32, wanted: u32) {
        let new = allocator::allocate_array(wanted as usize);
        let (old, old_capacity) = (values.replace(new), capacity.replace(wanted));
        // SAFETY: both have room for `length` values, and the old storage is not used again.
        unsafe {
            ptr::copy_nonoverlapping(old, new, length.min(wanted) as usize);
            if self.is_outside(old, old_capacity) {
                allocator::deallocate_array(old, old_capacity as usize);
            }
        }
    }
}

impl Drop for ObjectData {
    fn drop(&mut self) {
        self.give_up_front_room();
        // SAFETY: the object owns its runs, their storage and a count of its code.
        unsafe {
            for run in self.runs() {
                run.drop_in_place();
            }
            self.drop_storage_and_code();
        }
        self.drop_extra();
    }
}

#[derive(Clone)]
#[repr(transparent)]
pub struct Object(pub(super) Counted);

impl Object {
    /// An object with room for values after its fields. The caller must fill the slots of the shape.
    #[inline(always)]
    unsafe fn allocate(shape: Shape, inline_values: usize) -> Object {
        let size = block_size(inline_values);
        let block = allocator::allocate(size);
        let tail = ptr::with_exposed_provenance_mut(block.expose_provenance() + size_of::<ObjectData>());
        let data = ObjectData {
            header: new_header(shape.class(), size),
            shape: UnsafeCell::new(shape),
            slots: Cell::new(tail),
            elements: Cell::new(tail),
            dense_length: Cell::new(0),
            dense_capacity: Cell::new(0),
            length: Cell::new(0),
            slot_capacity: Cell::new(0),
            identity: Cell::new(0),
            extra: Cell::new(ptr::null_mut()),
        };
        // SAFETY: the block is new and big enough, and its header has one count.
        unsafe {
            block.cast::<ObjectData>().write(data);
            Object(Counted::adopt(block))
        }
    }

    /// An object with about this much room. Any slots that the shape has are `undefined`.
    #[inline]
    pub fn with_room(shape: Shape, slots: usize, elements: usize) -> Object {
        let (used, is_extensible) = (shape.slot_count(), shape.is_extensible());
        let mut slots = slots.min(MAX_INLINE_VALUES);
        let mut elements = if elements <= MAX_INLINE_VALUES - slots { elements } else { 0 };
        // Blocks grow two values at a time.
        *(if elements == 0 { &mut slots } else { &mut elements }) += (slots + elements) % 2;
        // SAFETY: the tail is split between slots and elements, and the used slots are filled here.
        unsafe {
            let object = Object::allocate(shape, slots + elements);
            let data = object.data();
            data.slot_capacity.set(slots as u32);
            data.elements.set(data.tail().add(slots));
            data.dense_capacity.set(elements as u32);
            if used as usize > slots {
                data.regrow(&data.slots, &data.slot_capacity, 0, used);
            }
            (0..used as usize).for_each(|slot| data.slots.get().add(slot).write(Value::UNDEFINED));
            if !is_extensible {
                object.set_plain_to_append(false);
            }
            object
        }
    }

    /// An object that is no array, with these slots and dense elements.
    #[inline]
    pub(in crate::runtime) fn filled<const SLOTS: usize>(
        shape: &Shape,
        slots: [Value; SLOTS],
        elements: &[Value],
    ) -> Object {
        assert!(
            shape.slot_count() as usize == SLOTS && shape.class() != Class::Array && shape.is_extensible()
        );
        let inline = if SLOTS + elements.len() <= MAX_INLINE_VALUES { elements.len() } else { 0 };
        // SAFETY: the tail has room for the slots, which are written here, and then for that many elements.
        let object = unsafe {
            let object = Object::allocate(shape.clone(), SLOTS + inline);
            let data = object.data();
            data.tail().cast::<[Value; SLOTS]>().write(slots);
            data.slot_capacity.set(SLOTS as u32);
            data.elements.set(data.tail().add(SLOTS));
            data.dense_capacity.set(inline as u32);
            object
        };
        object.extend_dense(elements);
        object
    }

    /// An array of this many holes, if they fit in its own block.
    #[inline]
    pub(in crate::runtime) fn short_array(shape: &Shape, length: u32) -> Option<Object> {
        assert!(shape.slot_count() == 0 && shape.class() == Class::Array && shape.is_extensible());
        if !(1..=MAX_INLINE_VALUES as u32).contains(&length) {
            return None;
        }
        let room = length.next_multiple_of(2);
        // SAFETY: the shape has no slots, and the tail has room for the elements, which are written here.
        unsafe {
            let array = Object::allocate(shape.clone(), room as usize);
            let data = array.data();
            (0..length as usize).for_each(|index| data.tail().add(index).write(Value::HOLE));
            data.dense_capacity.set(room);
            data.dense_length.set(length);
            data.length.set(length);
            Some(array)
        }
    }

    #[inline]
    pub(in crate::runtime) fn new_closure(shape: Shape, code: Rc<Code>, cells: &[Value]) -> Object {
        assert!(shape.slot_count() == 0 && shape.class() == Class::Function);
        // SAFETY: the shape has no slots, and the tail has room for the cells.
        unsafe {
            let closure = Object::allocate(shape, cells.len());
            let data = closure.data();
            cells.iter().enumerate().for_each(|(index, cell)| data.tail().add(index).write(cell.clone()));
            data.length.set(cells.len() as u32);
            data.identity.set(Rc::into_raw(code).expose_provenance());
            closure
        }
    }

    #[inline(always)]
    pub(super) fn data(&self) -> &ObjectData {
        // SAFETY: this handle points to a live object.
        unsafe { self.0.0.cast().as_ref() }
    }

    #[inline(always)]
    pub fn as_value(&self) -> &Value {
        Value::view(&self.0)
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.0.0.as_ptr().expose_provenance()
    }

    #[inline(always)]
    pub fn class(&self) -> Class {
        // SAFETY: the byte was written from a class.
        unsafe { std::mem::transmute(self.data().header.class) }
    }

    #[inline(always)]
    pub fn is_callable(&self) -> bool {
        self.class() == Class::Function
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        self.data().shape().clone()
    }

    #[inline(always)]
    pub fn shape_address(&self) -> usize {
        self.data().shape().address()
    }

    #[inline(always)]
    pub fn has_shape(&self, shape: &Shape) -> bool {
        self.data().shape() == shape
    }

    #[inline]
    pub fn lookup(&self, key: &Key) -> Lookup {
        self.data().shape().lookup(key)
    }

    #[inline]
    pub fn prototype(&self) -> Option<Object> {
        self.data().shape().prototype().cloned()
    }

    /// Whether `ancestor` is on the chain of prototypes, as far as the first proxy.
    #[inline]
    pub fn inherits_from(&self, ancestor: &Object) -> bool {
        let mut chain = std::iter::successors(Some(self), |object| object.data().shape().prototype());
        chain.next();
        chain.any(|object| object == ancestor)
    }

    #[inline]
    pub fn is_extensible(&self) -> bool {
        self.data().shape().is_extensible()
    }

    #[inline(always)]
    fn slot_pointer(&self, slot: u32) -> *mut Value {
        assert!(slot < self.data().shape().slot_count(), "the shape has no such slot");
        self.data().slots.get().wrapping_add(slot as usize)
    }

    /// # Panics
    /// If the shape has no such slot.
    #[inline(always)]
    pub fn slot(&self, slot: u32) -> Value {
        // SAFETY: the slot is initialized.
        unsafe { (*self.slot_pointer(slot)).clone() }
    }

    /// Gives the old value back.
    #[inline(always)]
    pub fn set_slot(&self, slot: u32, value: Value) -> Value {
        // SAFETY: the slot is initialized, and no borrow of a slot outlives a method.
        unsafe { self.slot_pointer(slot).replace(value) }
    }

    pub fn slot_capacity(&self) -> u32 {
        self.data().slot_capacity.get()
    }

    /// Makes room for this many slots. It frees no thing and runs no code.
    #[inline]
    pub fn reserve_slots(&self, count: u32) {
        let data = self.data();
        if count > data.slot_capacity.get() {
            let wanted = count.max(4).next_power_of_two();
            data.regrow(&data.slots, &data.slot_capacity, data.shape().slot_count(), wanted);
        }
    }

    /// Moves to a shape with one more slot, and fills that slot.
    #[inline]
    pub fn add_slot(&self, shape: Shape, value: Value) {
        let slot = self.data().shape().slot_count();
        assert!(shape.slot_count() == slot + 1 && shape.class() == self.class());
        self.reserve_slots(slot + 1);
        // SAFETY: there is room for the slot, and no borrow of the shape is held.
        unsafe {
            self.data().slots.get().add(slot as usize).write(value);
            self.data().shape.get().replace(shape);
        }
    }

    /// Moves to any shape of the same class. Slots that it gains are `undefined`.
    pub(in crate::runtime) fn reshape(&self, shape: Shape) {
        assert!(shape.class() == self.class());
        let (old, new) = (self.data().shape().slot_count(), shape.slot_count());
        self.reserve_slots(new);
        let slots = self.data().slots.get();
        // SAFETY: exactly the new shape's slots are left initialized. Dropping a value runs no script.
        unsafe {
            (old..new).for_each(|slot| slots.add(slot as usize).write(Value::UNDEFINED));
            let _old_shape = self.data().shape.get().replace(shape);
            (new..old).for_each(|slot| slots.add(slot as usize).drop_in_place());
        }
    }

    #[inline]
    pub(in crate::runtime) fn extra(&self) -> Option<&RefCell<Extra>> {
        // SAFETY: once made, the box lasts as long as anyone can reach the object.
        unsafe { self.data().extra.get().as_ref() }
    }

    fn extra_or_new(&self) -> RefMut<'_, Extra> {
        if self.data().extra.get().is_null() {
            self.data().extra.set(Box::into_raw(Box::default()));
        }
        self.extra().expect("it was just made").borrow_mut()
    }

    /// Changes the rare parts. What `change` returns is dropped after they are let go, so it should
    /// return any value that it displaces.
    pub(in crate::runtime) fn change_extra<T>(&self, change: impl FnOnce(&mut Extra) -> T) -> T {
        let mut extra = self.extra_or_new();
        let result = change(&mut extra);
        extra.settle();
        result
    }

    /// Gives a new object its internal slots.
    pub fn with_internal(self, internal: Internal) -> Object {
        self.change_extra(|extra| {
            assert!(matches!(extra.internal, Internal::None), "internal slots are set once");
            extra.internal = internal;
        });
        self
    }

    /// What the object of a primitive wraps.
    pub fn primitive(&self) -> Option<Value> {
        match &self.extra()?.borrow().internal {
            Internal::Primitive(value) => Some(value.clone()),
            _ => None,
        }
    }

    #[inline]
    pub fn native(&self) -> Option<Native> {
        match self.extra()?.borrow().internal {
            Internal::Native(native) => Some(native),
            Internal::NativeClosure(function, _) => Some(Native { function, is_constructor: false }),
            _ => None,
        }
    }

    /// One of the values that a native closure closes over.
    pub(in crate::runtime) fn closed_over(&self, index: usize) -> Value {
        match self.extra().map(RefCell::borrow).as_deref() {
            Some(Extra { internal: Internal::NativeClosure(_, values), .. }) => values[index].clone(),
            _ => unreachable!("only a native closure's own code asks"),
        }
    }

    #[inline]
    pub(in crate::runtime) fn flavor(&self) -> super::Flavor {
        self.data().shape().flavor()
    }

    #[inline]
    pub fn is_proxy(&self) -> bool {
        self.flavor() == super::Flavor::Proxy
    }

    /// The word that tells which closure or intrinsic this is. See [`layout::OBJECT_IDENTITY`].
    #[inline(always)]
    pub fn identity(&self) -> usize {
        self.data().identity.get()
    }

    /// The code of a closure.
    #[inline]
    pub fn code(&self) -> Option<Rc<Code>> {
        // SAFETY: a closure holds a count of its code.
        self.data().is_closure().then(|| unsafe {
            let code = ptr::with_exposed_provenance::<Code>(self.identity());
            Rc::increment_strong_count(code);
            Rc::from_raw(code)
        })
    }

    /// The cells of a closure. Any other object has none.
    #[inline]
    pub fn captures(&self) -> &[Value] {
        let count = if self.data().is_closure() { self.data().length.get() } else { 0 };
        // SAFETY: the cells follow the fields, and never change.
        unsafe { slice::from_raw_parts(self.data().tail(), count as usize) }
    }

    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        Intrinsic::ALL.get(self.identity().wrapping_sub(1)).copied()
    }

    /// Marks a built-in function.
    pub fn set_intrinsic(&self, intrinsic: Intrinsic) {
        assert!(self.native().is_some() && self.identity() == 0);
        self.data().identity.set(layout::intrinsic_identity(intrinsic));
    }
}

impl From<Object> for Value {
    #[inline(always)]
    fn from(object: Object) -> Value {
        Value::from_counted(object.0)
    }
}

/// An object or `null`, as a prototype is.
impl From<Option<Object>> for Value {
    fn from(object: Option<Object>) -> Value {
        object.map_or(Value::NULL, Value::from)
    }
}

impl PartialEq for Object {
    #[inline(always)]
    fn eq(&self, other: &Object) -> bool {
        self.0.0 == other.0.0
    }
}

impl Eq for Object {}

impl Hash for Object {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.address());
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.code(), self.class()) {
            (Some(code), _) => write!(f, "[function {}]", code.function.name),
            (None, Class::Ordinary) => f.write_str("[object Object]"),
            (None, class) => write!(f, "[object {class:?}]"),
        }
    }
}
