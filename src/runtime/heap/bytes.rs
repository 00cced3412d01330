//! The bytes of an `ArrayBuffer`, and the typed arrays that view them.

use std::cell::Cell;
use std::rc::Rc;

use super::{Flavor, Internal, Object, Shape, allocator};
use crate::runtime::{Class, number};

/// Zeroed memory that never moves.
pub struct Bytes {
    /// One word more than is needed, so that even an empty view points inside.
    words: Box<[Cell<u64>]>,
    length: usize,
}

impl Bytes {
    pub fn new(length: usize) -> Rc<Bytes> {
        allocator::charge(length);
        // SAFETY: zero is a valid word.
        let words = unsafe { Box::new_zeroed_slice(length / 8 + 1).assume_init() };
        Rc::new(Bytes { words, length })
    }

    pub fn cells(&self) -> &[Cell<u8>] {
        // SAFETY: the words cover `length` bytes, and cells may alias.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), self.length) }
    }

    /// The two ranges may overlap.
    pub fn copy_from(&self, to: usize, source: &Bytes, from: usize, count: usize) {
        let (target, source) = (&self.cells()[to..][..count], &source.cells()[from..][..count]);
        // SAFETY: both ranges are in bounds, and cells may be written through a shared reference.
        unsafe { std::ptr::copy(source.as_ptr(), target.as_ptr().cast_mut(), count) }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        allocator::refund(self.length);
    }
}

impl Object {
    pub(in crate::runtime) fn new_buffer(shape: Shape, length: usize) -> Object {
        Object::with_room(&shape, 0, 0).with_internal(Internal::Buffer(Bytes::new(length)))
    }

    /// A typed array of the shape's class, unless it would be misaligned or stick out of the buffer.
    pub(in crate::runtime) fn new_view(
        shape: Shape,
        buffer: &Object,
        offset: u32,
        length: u32,
    ) -> Option<Object> {
        // Proofs assume that the length is an int32.
        i32::try_from(length).ok()?;
        let size = if matches!(shape.flavor(), Flavor::BigIntArray { .. }) {
            8
        } else {
            shape.class().element_size()?
        };
        let (bytes, start) = (buffer.buffer_bytes()?, offset as usize);
        let viewed =
            bytes.cells().get(start..start + size * length as usize).filter(|_| start % size == 0)?;
        let first_byte = viewed.as_ptr().expose_provenance();
        let view =
            Object::with_room(&shape, 0, 0).with_internal(Internal::View(buffer.clone(), offset, bytes));
        view.data().body().identity.set(first_byte);
        view.data().length.set(length);
        view.set_plain_to_append(false);
        Some(view)
    }

    /// The bytes of an `ArrayBuffer`.
    pub fn buffer_bytes(&self) -> Option<Rc<Bytes>> {
        match &self.extra()?.borrow().internal {
            Internal::Buffer(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }

    /// A typed array's buffer, and its offset there in bytes.
    pub fn view(&self) -> Option<(Object, u32)> {
        match &self.extra()?.borrow().internal {
            Internal::View(buffer, offset, _) => Some((buffer.clone(), *offset)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is_typed_array(&self) -> bool {
        self.class().element_size().is_some()
    }

    /// The bytes of an element of any typed array, if the index is in bounds.
    pub(in crate::runtime) fn element_bytes(&self, index: u32) -> Option<&[Cell<u8>]> {
        let size = self.element_type().filter(|_| index < self.length())?.size();
        let address = self.identity() + index as usize * size;
        // SAFETY: a typed array keeps `length` elements alive at its data pointer, in cells.
        Some(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address), size) })
    }

    /// The element of a typed array, if the index is in bounds. Any NaN comes out as the canonical one.
    #[inline]
    pub fn typed_element(&self, index: u32) -> Option<f64> {
        if index >= self.length() {
            return None;
        }
        let (data, index) = (std::ptr::with_exposed_provenance::<u8>(self.identity()), index as usize);
        // SAFETY: a typed array keeps `length` aligned elements alive at its data pointer.
        Some(number::canonical(unsafe {
            match self.class() {
                Class::Int8Array => data.cast::<i8>().add(index).read().into(),
                Class::Uint8Array | Class::Uint8ClampedArray => data.add(index).read().into(),
                Class::Int16Array => data.cast::<i16>().add(index).read().into(),
                Class::Uint16Array => data.cast::<u16>().add(index).read().into(),
                Class::Int32Array => data.cast::<i32>().add(index).read().into(),
                Class::Uint32Array => data.cast::<u32>().add(index).read().into(),
                Class::Float32Array => data.cast::<f32>().add(index).read().into(),
                Class::Float64Array => data.cast::<f64>().add(index).read(),
                _ => return None,
            }
        }))
    }

    /// Converts the number and stores it in a typed array, if the index is in bounds.
    #[inline]
    pub fn set_typed_element(&self, index: u32, number: f64) -> bool {
        if index >= self.length() {
            return false;
        }
        let (data, index) = (std::ptr::with_exposed_provenance_mut::<u8>(self.identity()), index as usize);
        let int = || number::to_int32(number);
        // SAFETY: a typed array keeps `length` aligned elements alive at its data pointer, in cells.
        unsafe {
            match self.class() {
                Class::Int8Array | Class::Uint8Array => data.add(index).write(int() as u8),
                Class::Uint8ClampedArray => data.add(index).write(number::to_uint8_clamped(number)),
                Class::Int16Array | Class::Uint16Array => data.cast::<u16>().add(index).write(int() as u16),
                Class::Int32Array | Class::Uint32Array => data.cast::<i32>().add(index).write(int()),
                Class::Float32Array => data.cast::<f32>().add(index).write(number::canonical(number) as f32),
                Class::Float64Array => data.cast::<f64>().add(index).write(number::canonical(number)),
                _ => return false,
            }
        }
        true
    }
}
