//! Dense elements: a vector of values, with holes. Each is a plain, writable data property.

use super::{Object, ObjectData, Value, allocator};
use crate::runtime::Class;

pub const MAX_DENSE_LENGTH: u32 = 1 << 26;

/// Fewer elements than this are cheap to move, and may lie in the object's own block.
const MIN_QUEUE_LENGTH: u32 = 64;

impl ObjectData {
    fn front_room(&self) -> u32 {
        self.extra().map_or(0, |extra| extra.borrow().front_room)
    }

    /// Moves the elements back to the start of their storage, and tells whether they had left it.
    #[inline]
    pub(super) fn give_up_front_room(&self) -> bool {
        let room = self.front_room();
        if room > 0 {
            // SAFETY: the storage starts that far before the elements.
            unsafe {
                let start = self.body().elements.get().sub(room as usize);
                std::ptr::copy(
                    self.body().elements.replace(start),
                    start,
                    self.body().dense_length.get() as usize,
                );
            }
            self.extra_or_new().borrow_mut().front_room = 0;
            self.body().dense_capacity.update(|capacity| capacity + room);
        }
        room > 0
    }
}

impl Object {
    #[inline(always)]
    pub fn dense_length(&self) -> u32 {
        self.data().body().dense_length.get()
    }

    pub fn dense_capacity(&self) -> u32 {
        self.data().body().dense_capacity.get()
    }

    /// The `length` of an array or a typed array.
    #[inline(always)]
    pub fn length(&self) -> u32 {
        self.data().length.get()
    }

    /// Sets an array's `length` and drops the dense elements past it. The sparse ones are left alone.
    #[inline]
    pub fn set_array_length(&self, length: u32) {
        assert!(self.class() == Class::Array);
        self.truncate_dense(length);
        self.data().length.set(length);
    }

    /// Whether a new element may simply be stored, as far as this object goes: it is extensible, has
    /// no sparse or exotic elements and no read-only `length`, and is nobody's prototype.
    #[inline(always)]
    pub fn is_plain_to_append(&self) -> bool {
        self.data().header.flags.get() != 0
    }

    #[inline]
    pub(in crate::runtime) fn set_plain_to_append(&self, plain: bool) {
        self.data().header.flags.set(plain.into());
    }

    #[inline(always)]
    fn element_pointer(&self, index: u32) -> Option<*mut Value> {
        (index < self.dense_length()).then(|| self.data().body().elements.get().wrapping_add(index as usize))
    }

    /// The dense element, unless it is a hole or past the end.
    #[inline(always)]
    pub fn dense_element(&self, index: u32) -> Option<Value> {
        // SAFETY: the element is initialized.
        let element = unsafe { &*self.element_pointer(index)? };
        (!element.is_hole()).then(|| element.clone())
    }

    /// Whether there is a hole at this index, among the dense elements.
    #[inline(always)]
    pub fn has_hole_at(&self, index: u32) -> bool {
        // SAFETY: the element is initialized.
        self.element_pointer(index).is_some_and(|element| unsafe { (*element).is_hole() })
    }

    /// Overwrites the dense element, unless it is a hole or past the end.
    #[inline(always)]
    pub fn overwrite_dense(&self, index: u32, value: &Value) -> bool {
        // SAFETY: the element is initialized, and no borrow of an element outlives a method.
        unsafe {
            let element = self.element_pointer(index).filter(|element| !(**element).is_hole());
            element.map(|element| element.replace(value.clone())).is_some()
        }
    }

    /// Stores a dense element, with holes before it if need be, and keeps an array's `length` above it.
    /// The caller has checked that the language allows it.
    #[inline]
    pub fn store_dense(&self, index: u32, value: Value) {
        if let Some(element) = self.element_pointer(index) {
            // SAFETY: the element is initialized, and no borrow of an element outlives a method.
            return drop(unsafe { element.replace(value) });
        }
        let data = self.data();
        self.reserve_dense(index.saturating_add(1));
        // SAFETY: there is room, and each element up to the new length is written.
        unsafe {
            (self.dense_length()..index)
                .for_each(|gap| data.body().elements.get().add(gap as usize).write(Value::HOLE));
            data.body().elements.get().add(index as usize).write(value);
        }
        self.set_dense_length(index + 1);
    }

    /// Appends to the dense elements. The caller has checked that the language allows it.
    #[inline]
    pub fn extend_dense(&self, values: &[Value]) {
        let start = self.dense_length() as usize;
        let end = u32::try_from(start + values.len()).unwrap_or(u32::MAX);
        self.reserve_dense(end);
        let elements = self.data().body().elements.get();
        for (index, value) in values.iter().enumerate() {
            // SAFETY: there is room, and this element is not initialized yet.
            unsafe { elements.add(start + index).write(value.clone()) };
        }
        self.set_dense_length(end);
    }

    #[inline]
    fn set_dense_length(&self, length: u32) {
        assert!(length <= MAX_DENSE_LENGTH, "proofs assume that no object has this many dense elements");
        self.data().body().dense_length.set(length);
        if self.class() == Class::Array {
            self.data().length.update(|old| old.max(length));
        }
    }

    /// Makes room for this many dense elements. It frees no thing and runs no code.
    #[inline]
    pub fn reserve_dense(&self, count: u32) {
        let data = self.data();
        if count > data.body().dense_capacity.get() {
            self.grow_dense(count);
        }
    }

    fn grow_dense(&self, count: u32) {
        let data = self.data();
        if self.class() == Class::Ordinary {
            self.change_extra(|_| ());
        }
        // A queue goes on in the same storage while that is at most half full.
        if data.give_up_front_room() && count <= data.body().dense_capacity.get() / 2 {
            return;
        }
        let doubled = data.body().dense_capacity.get().saturating_mul(2).clamp(4, MAX_DENSE_LENGTH);
        data.regrow(
            &data.body().elements,
            &data.body().dense_capacity,
            self.dense_length(),
            count.max(doubled),
        );
    }

    /// Moves the start of the dense elements, and leaves the others where they are. The elements that
    /// it passes must have been moved out, or be written next. Their storage is outside the object.
    unsafe fn move_front(&self, removed: u32, inserted: u32) {
        let data = self.data();
        if data.front_room() + removed < inserted {
            data.give_up_front_room();
            let (length, room) = (self.dense_length(), self.dense_length() / 2 + inserted);
            let storage = allocator::allocate_array::<Value>((room + length) as usize);
            // SAFETY: the new storage has room for the elements after the gap, and the old is not used again.
            unsafe {
                let old = data.body().elements.replace(storage.add(room as usize));
                std::ptr::copy_nonoverlapping(old, data.body().elements.get(), length as usize);
                allocator::deallocate_array(old, data.body().dense_capacity.replace(length) as usize);
            }
            self.change_extra(|extra| extra.front_room = room);
        }
        self.change_extra(|extra| extra.front_room = extra.front_room + removed - inserted);
        data.body()
            .elements
            .update(|elements| elements.wrapping_add(removed as usize).wrapping_sub(inserted as usize));
        data.body().dense_capacity.update(|capacity| capacity + inserted - removed);
    }

    /// Drops the dense elements from this index on. An array's `length` stays.
    #[inline]
    pub fn truncate_dense(&self, length: u32) {
        let data = self.data();
        let old = data.body().dense_length.replace(length.min(self.dense_length()));
        // SAFETY: these were initialized, and are no longer counted as such.
        (length..old)
            .for_each(|index| unsafe { data.body().elements.get().add(index as usize).drop_in_place() });
    }

    /// A copy of the dense elements, holes included.
    pub fn dense_elements<T: FromIterator<Value>>(&self) -> T {
        // SAFETY: the element is initialized.
        let element = |index| self.element_pointer(index).map(|element| unsafe { (*element).clone() });
        (0..self.dense_length()).map_while(element).collect()
    }

    /// Replaces `removed` dense elements from `start` with `inserted`, and moves the rest to fit. An
    /// array's `length` becomes its dense length. The caller has checked that the language allows it.
    pub fn splice_dense(&self, start: u32, removed: u32, inserted: &[Value]) -> Vec<Value> {
        let kept = self.dense_length().checked_sub(start).and_then(|rest| rest.checked_sub(removed));
        let kept = kept.expect("the range is within the dense elements") as usize;
        let length = u32::try_from(start as usize + inserted.len() + kept).expect("lengths are limited");
        let is_queue = start == 0 && kept >= MIN_QUEUE_LENGTH as usize;
        if !is_queue {
            self.reserve_dense(length);
        }
        // SAFETY: there is room. The removed values are moved out, and their gap is closed or filled.
        let taken = unsafe {
            let mut gap = self.data().body().elements.get().add(start as usize);
            let taken = (0..removed as usize).map(|index| gap.add(index).read()).collect();
            if is_queue {
                self.move_front(removed, inserted.len() as u32);
                gap = self.data().body().elements.get();
            } else {
                std::ptr::copy(gap.add(removed as usize), gap.add(inserted.len()), kept);
            }
            inserted.iter().enumerate().for_each(|(index, value)| gap.add(index).write(value.clone()));
            taken
        };
        self.set_dense_length(length);
        if self.class() == Class::Array {
            self.data().length.set(length);
        }
        taken
    }
}
