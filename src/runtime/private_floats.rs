//! Lets native code store a NaN with whatever bits it has, for as long as no script can see them.
//!
//! Every tier must give a stored NaN the same bits, but only a view of another class can read those. Until a
//! script has both a float array and its buffer, all of a realm's float arrays are *private*. When that ends,
//! for good, the NaNs in them are made canonical, and from then on every store does that itself.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::heap::Bytes;
use super::{Class, Object, Realm};

/// The bytes of each float array that was made while they were private.
#[derive(Default)]
pub(super) struct PrivateFloats(RefCell<Vec<(Weak<Bytes>, Class)>>);

impl Realm {
    pub fn has_private_floats(&self) -> bool {
        self.floats_are_private.get()
    }

    /// Notes a buffer that no script has, and that a typed array of this class is about to view.
    pub(super) fn note_private_buffer(&self, buffer: &Object, class: Class) {
        let Some(bytes) = buffer.buffer_bytes().filter(|_| class.holds_floats() && self.has_private_floats())
        else {
            return;
        };
        let mut known = self.private_floats.0.borrow_mut();
        if known.len() == known.capacity() {
            known.retain(|(bytes, _)| bytes.strong_count() > 0);
            let alive = known.len();
            known.reserve(alive);
        }
        known.push((Rc::downgrade(&bytes), class));
    }

    /// Call this before a script has both a typed array of this class and its buffer.
    pub(super) fn expose_buffer(&self, class: Class) {
        if !class.holds_floats() {
            return;
        }
        self.floats_are_private.set(false);
        for (bytes, class) in self.private_floats.0.take() {
            match (bytes.upgrade(), class) {
                (None, _) => {}
                (Some(bytes), Class::Float32Array) => replace_each(
                    &bytes,
                    |element| f32::from_ne_bytes(element).is_nan(),
                    f32::NAN.to_ne_bytes(),
                ),
                (Some(bytes), _) => replace_each(
                    &bytes,
                    |element| f64::from_ne_bytes(element).is_nan(),
                    f64::NAN.to_ne_bytes(),
                ),
            }
        }
    }
}

fn replace_each<const SIZE: usize>(bytes: &Bytes, is_wrong: impl Fn([u8; SIZE]) -> bool, right: [u8; SIZE]) {
    for element in bytes.cells().as_chunks::<SIZE>().0 {
        if is_wrong(element.each_ref().map(|byte| byte.get())) {
            element.iter().zip(right).for_each(|(byte, right)| byte.set(right));
        }
    }
}
