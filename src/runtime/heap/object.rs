//! The handle to an object: its shape, its slots, and what makes it a function.
//!
//! Nothing here runs code or follows a prototype. The language's rules are the realm's business.

use std::cell::{RefCell, RefMut};
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::{fmt, ptr, slice};

use super::extra::Extra;
use super::fields::{MAX_INLINE_VALUES, ObjectData, room_for};
use super::{Counted, Internal, Key, Lookup, Native, Shape, Value};
use crate::runtime::{Class, Code, Intrinsic, layout};

#[derive(Clone)]
#[repr(transparent)]
pub struct Object(pub(super) Counted);

impl Object {
    /// An object with room for values after its fields. The caller must fill the slots of the shape.
    #[inline(always)]
    unsafe fn allocate(shape: &Shape, class: Class, inline_values: usize) -> Object {
        // SAFETY: a new object's header has one count.
        Object(unsafe { Counted::adopt(ObjectData::allocate(shape, class, inline_values)) })
    }

    /// An object with about this much room. Any slots that the shape has are `undefined`.
    #[inline]
    pub fn with_room(shape: &Shape, slots: usize, elements: usize) -> Object {
        let (class, used) = (shape.class(), shape.slot_count());
        let mut slots = slots.max(used as usize).min(MAX_INLINE_VALUES);
        let mut elements = if elements <= MAX_INLINE_VALUES - slots { elements } else { 0 };
        if class == Class::Ordinary {
            (slots, elements) = (shape.room().admit(slots as u32) as usize, 0);
        } else if elements == 0 {
            slots = room_for(class, slots);
        } else {
            elements = room_for(class, slots + elements) - slots;
        }
        // SAFETY: the tail is split between slots and elements, and the used slots are filled here.
        unsafe {
            let object = Object::allocate(shape, class, slots + elements);
            let data = object.data();
            data.slot_capacity.set(slots as u32);
            if elements > 0 {
                data.body().elements.set(data.tail().add(slots));
                data.body().dense_capacity.set(elements as u32);
            }
            if used as usize > slots {
                data.regrow(&data.slots, &data.slot_capacity, 0, used);
            }
            (0..used as usize).for_each(|slot| data.slots.get().add(slot).write(Value::UNDEFINED));
            if !shape.is_extensible() {
                object.set_plain_to_append(false);
            }
            object
        }
    }

    /// An arguments object, with these slots and dense elements.
    #[inline]
    pub(in crate::runtime) fn new_arguments<const SLOTS: usize>(
        shape: &Shape,
        slots: [Value; SLOTS],
        elements: &[Value],
    ) -> Object {
        assert!(shape.slot_count() as usize == SLOTS && shape.class() == Class::Arguments);
        let inline = if SLOTS + elements.len() <= MAX_INLINE_VALUES { elements.len() } else { 0 };
        // SAFETY: the tail has room for the slots, which are written here, and then for that many elements.
        let object = unsafe {
            let object = Object::allocate(shape, Class::Arguments, SLOTS + inline);
            let data = object.data();
            data.tail().cast::<[Value; SLOTS]>().write(slots);
            data.slot_capacity.set(SLOTS as u32);
            data.body().elements.set(data.tail().add(SLOTS));
            data.body().dense_capacity.set(inline as u32);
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
        let room = room_for(Class::Array, length as usize);
        // SAFETY: the shape has no slots, and the tail has room for the elements, which are written here.
        unsafe {
            let array = Object::allocate(shape, Class::Array, room);
            let data = array.data();
            for pair in 0..room / 2 {
                data.tail().cast::<[Value; 2]>().add(pair).write([Value::HOLE, Value::HOLE]);
            }
            data.body().dense_capacity.set(room as u32);
            data.body().dense_length.set(length);
            data.length.set(length);
            Some(array)
        }
    }

    #[inline]
    pub(in crate::runtime) fn new_closure(
        shape: &Shape,
        code: Rc<Code>,
        cells: impl ExactSizeIterator<Item = Value>,
    ) -> Object {
        assert!(shape.slot_count() == 0 && shape.class() == Class::Function);
        let (room, mut count) = (cells.len(), 0);
        // SAFETY: the shape has no slots, the tail has room for the cells, and only those written are counted.
        unsafe {
            let closure = Object::allocate(shape, Class::Function, room);
            let data = closure.data();
            data.body().identity.set(Rc::into_raw(code).expose_provenance());
            for cell in cells.take(room) {
                data.tail().add(count).write(cell);
                count += 1;
            }
            data.length.set(count as u32);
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

    /// Whether its slots are in its own block. Those of an ordinary object are whenever they fit.
    pub fn has_inline_slots(&self) -> bool {
        self.data().slots.get() == self.data().tail()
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
    pub fn add_slot(&self, shape: &Shape, value: Value) {
        let slot = self.data().shape().slot_count();
        assert!(shape.slot_count() == slot + 1 && shape.parent() == Some(self.data().shape()));
        shape.note_arrival();
        self.reserve_slots(slot + 1);
        // SAFETY: there is room for the slot, and no borrow of the shape is held.
        unsafe {
            self.data().slots.get().add(slot as usize).write(value);
            self.data().set_shape(shape);
        }
    }

    /// Moves to any shape of the same class. Slots that it gains are `undefined`.
    pub(in crate::runtime) fn reshape(&self, shape: &Shape) {
        assert!(shape.class() == self.class());
        let (data, is_ordinary) = (self.data(), self.class() == Class::Ordinary);
        if is_ordinary {
            let needed = shape.room().admit(data.own_room());
            assert!(needed == data.own_room(), "it has too little room");
        }
        shape.note_arrival();
        let (old, new) = (data.shape().slot_count(), shape.slot_count());
        self.reserve_slots(new);
        let slots = data.slots.get();
        // SAFETY: exactly the new shape's slots are left initialized. Dropping a value runs no script.
        unsafe {
            (old..new).for_each(|slot| slots.add(slot as usize).write(Value::UNDEFINED));
            data.set_shape(shape);
            (new..old).for_each(|slot| slots.add(slot as usize).drop_in_place());
        }
        if is_ordinary {
            data.bring_slots_home();
        }
    }

    /// Takes away every property, by moving to this empty shape or to its twin for cramped objects.
    pub(in crate::runtime) fn start_again(&self, root: &Shape) {
        let is_cramped = self.class() == Class::Ordinary && self.data().own_room() < root.room().promised();
        self.reshape(if is_cramped { root.for_cramped_objects() } else { root });
    }

    #[inline]
    pub(in crate::runtime) fn extra(&self) -> Option<&RefCell<Extra>> {
        self.data().extra()
    }

    fn extra_or_new(&self) -> RefMut<'_, Extra> {
        self.data().extra_or_new().borrow_mut()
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
            Internal::NativeClosure(function, _) => Some(Native::new(function, false)),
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
        self.data().body().identity.get()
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
        assert!(self.is_callable() && self.native().is_some() && self.identity() == 0);
        self.data().body().identity.set(layout::intrinsic_identity(intrinsic));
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
