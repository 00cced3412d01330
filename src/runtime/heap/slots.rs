//! The internal slots of the library's objects: a promise's state, a map's entries and their like.
//!
//! Each sort of object has a struct, whose type is its brand. `internal_slots!` derives the walk over its
//! fields that the collector needs, since one that met a value twice would free a live thing.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::{Internal, JsString, Object, Value};

pub trait Trace: Any {
    /// Visits each value that this owns a count of, once.
    fn trace(&self, visit: &mut dyn FnMut(&Value));
}

macro_rules! internal_slots {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)*
        }

        impl $crate::runtime::heap::Trace for $name {
            fn trace(&self, visit: &mut dyn FnMut(&$crate::runtime::Value)) {
                $($crate::runtime::heap::Trace::trace(&self.$field, visit);)*
            }
        }
    };
}
pub(crate) use internal_slots;

/// A slot whose value changes.
#[derive(Default)]
pub struct Field(Cell<Value>);

impl Field {
    pub fn new(value: impl Into<Value>) -> Field {
        Field(Cell::new(value.into()))
    }

    pub fn get(&self) -> Value {
        let value = self.0.take();
        self.0.set(value.clone());
        value
    }

    pub fn set(&self, value: impl Into<Value>) {
        self.0.set(value.into());
    }

    /// Leaves `undefined`.
    pub fn take(&self) -> Value {
        self.0.take()
    }
}

impl Trace for Field {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        let value = self.0.take();
        visit(&value);
        self.0.set(value);
    }
}

impl Trace for Value {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(self);
    }
}

impl Trace for Object {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(self.as_value());
    }
}

impl<T: Trace> Trace for Option<T> {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        if let Some(inner) = self {
            inner.trace(visit);
        }
    }
}

impl<T: Trace> Trace for VecDeque<T> {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        for item in self {
            item.trace(visit);
        }
    }
}

/// No borrow may be held across a safe point.
impl<T: Trace> Trace for RefCell<T> {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.borrow().trace(visit);
    }
}

// These hold nothing that can be part of a cycle.
impl<T: Copy + 'static> Trace for Cell<T> {
    fn trace(&self, _: &mut dyn FnMut(&Value)) {}
}

impl<T: 'static> Trace for Rc<T> {
    fn trace(&self, _: &mut dyn FnMut(&Value)) {}
}

impl Trace for JsString {
    fn trace(&self, _: &mut dyn FnMut(&Value)) {}
}

impl Object {
    /// Gives a new object its internal slots.
    pub(in crate::runtime) fn with_slots(self, slots: impl Trace) -> Object {
        self.with_internal(Internal::Slots(Box::new(slots)))
    }

    #[inline]
    pub(in crate::runtime) fn slots<T: Trace>(&self) -> Option<&T> {
        self.data().slots_of()
    }

    /// The values in the internal slots, in an order that depends only on what the script has done.
    pub(crate) fn internal_values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        if let Some(extra) = self.extra()
            && let Internal::Slots(slots) = &extra.borrow().internal
        {
            slots.trace(&mut |value| values.push(value.clone()));
        }
        values
    }
}

impl super::ObjectData {
    #[inline]
    pub(super) fn slots_of<T: Trace>(&self) -> Option<&T> {
        // SAFETY: internal slots are set once, and their own box then stays where it is for as long as anyone
        // can reach the object.
        unsafe {
            let Internal::Slots(slots) = &self.extra()?.borrow().internal else { return None };
            let slots: &dyn Any = &**slots;
            Some(&*std::ptr::from_ref(slots.downcast_ref::<T>()?))
        }
    }
}

impl Value {
    #[inline]
    pub(in crate::runtime) fn slots<T: Trace>(&self) -> Option<&T> {
        self.as_object()?.slots()
    }
}
