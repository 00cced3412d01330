//! Immutable UTF-16 strings. Joining long ones makes a rope, which is flattened when it is first read.
//!
//! A long string's units lie in a buffer, which its slices share. If they end where the buffer's used part
//! does, a string that goes on from them is written in place. So neither `s += x` between reads nor
//! `s = s.slice(1)` copies the whole string each time.

use std::cell::Cell;
use std::cmp::Ordering;
use std::mem::{ManuallyDrop, offset_of};
use std::ops::Range;
use std::rc::Rc;
use std::{fmt, ptr, slice};

use super::{Counted, Header, NO_CLASS, Tag, Value, allocator, key};

pub const MAX_STRING_LENGTH: usize = crate::bytecode::limits::STRING_LENGTH;
/// Up to this length, the units follow the fields in the string's own block.
const MAX_INLINE_LENGTH: usize = 116;
/// Below this length, copying is cheaper than a rope.
const MIN_ROPE_LENGTH: usize = 24;

#[repr(C)]
pub struct StringData {
    header: Header,
    pub length: u32,
    /// All ones, so that the word where an object has its shape is no address.
    not_a_shape: u32,
    /// Null while the string is a rope.
    pub units: Cell<*mut u16>,
}

#[repr(C)]
struct Rope {
    string: StringData,
    halves: ManuallyDrop<[JsString; 2]>,
}

/// Units outside any string's block. The used ones never change.
struct Buffer {
    units: *mut u16,
    used: Cell<usize>,
    capacity: usize,
}

impl Buffer {
    /// The caller must write the units that it says are used.
    fn new(used: usize, capacity: usize) -> Rc<Buffer> {
        Rc::new(Buffer { units: allocator::allocate_array(capacity), used: Cell::new(used), capacity })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the array has this capacity, and no string is left that points into it.
        unsafe { allocator::deallocate_array(self.units, self.capacity) }
    }
}

impl StringData {
    /// The buffer of a flat string whose units are not in its own block.
    fn buffer(&self) -> Option<&Rc<Buffer>> {
        let units = self.units.get();
        // SAFETY: such a string has its buffer in its tail.
        (!units.is_null() && units.cast() != self.tail()).then(|| unsafe { &*self.tail().cast() })
    }

    /// # Safety
    /// The tail is empty, and the string's units start at this place in the buffer.
    unsafe fn point_into(&self, buffer: Rc<Buffer>, units: *mut u16) {
        self.units.set(units);
        // SAFETY: every tail that is not inline has room for a buffer.
        unsafe { self.tail().cast::<Rc<Buffer>>().write(buffer) }
    }

    /// A rope's halves, or nothing for a short string, if that is all that the string owns.
    #[inline(always)]
    pub(super) fn only_values(&self) -> Option<&[Value]> {
        let units = self.units.get();
        if units.is_null() {
            // SAFETY: a string with no units has two halves, and a handle has the bits of its value.
            return Some(unsafe { slice::from_raw_parts(self.tail().cast(), 2) });
        }
        (units.cast() == self.tail() && self.header.flags.get() & key::INTERNED == 0).then_some(&[])
    }

    /// Where a short string has its units, a long one its buffer, and a rope its halves.
    fn tail(&self) -> *mut u8 {
        let address = ptr::from_ref(self).addr() + offset_of!(Rope, halves);
        ptr::with_exposed_provenance_mut(address)
    }
}

impl Drop for StringData {
    fn drop(&mut self) {
        let (units, length) = (self.units.get(), self.length as usize);
        // SAFETY: `units` tells which of the three forms the string has.
        unsafe {
            if units.is_null() {
                return self.tail().cast::<[JsString; 2]>().drop_in_place();
            }
            if self.header.flags.get() & key::INTERNED != 0 {
                key::forget(&self.header, slice::from_raw_parts(units, length));
            }
            if units.cast() != self.tail() {
                self.tail().cast::<Rc<Buffer>>().drop_in_place();
            }
        }
    }
}

#[derive(Clone)]
#[repr(transparent)]
pub struct JsString(pub(super) Counted);

impl JsString {
    /// A string that looks like a rope, with `tail` bytes that the caller must fill.
    #[inline]
    unsafe fn allocate(length: usize, tail: usize) -> JsString {
        assert!(length <= MAX_STRING_LENGTH, "proofs assume that no string is this long");
        let size = size_of::<StringData>() + tail;
        let block = allocator::allocate(size);
        block.expose_provenance();
        let header = Header::new(Tag::String, NO_CLASS, 0, size);
        let length = length as u32;
        let data = StringData { header, length, not_a_shape: u32::MAX, units: Cell::new(ptr::null_mut()) };
        // SAFETY: the block is new and big enough, and its header has one count.
        unsafe {
            block.cast::<StringData>().write(data);
            JsString(Counted::adopt(block))
        }
    }

    /// Where a script chooses the length, use `Realm::new_string`, which throws if it is too long.
    pub fn from_units(units: &[u16]) -> JsString {
        JsString::from_parts(units, &[])
    }

    #[inline]
    fn from_parts(first: &[u16], second: &[u16]) -> JsString {
        let length = first.len() + second.len();
        let inline = length <= MAX_INLINE_LENGTH;
        // SAFETY: `units` has room for both parts, and is filled before the string is used.
        unsafe {
            let string =
                JsString::allocate(length, if inline { 2 * length } else { size_of::<Rc<Buffer>>() });
            let mut units = string.data().tail().cast();
            if inline {
                string.data().units.set(units);
            } else {
                let buffer = Buffer::new(length, length);
                units = buffer.units;
                string.data().point_into(buffer, units);
            }
            ptr::copy_nonoverlapping(first.as_ptr(), units, first.len());
            ptr::copy_nonoverlapping(second.as_ptr(), units.add(first.len()), second.len());
            string
        }
    }

    /// A part of the string. It shares the buffer only if it would not keep a much longer one alive.
    pub fn slice(&self, range: Range<usize>) -> JsString {
        let units = &self.units()[range];
        match self.data().buffer() {
            // SAFETY: the units are in the buffer.
            Some(buffer) if units.len() > MAX_INLINE_LENGTH && units.len() >= buffer.capacity / 4 => unsafe {
                let part = JsString::allocate(units.len(), size_of::<Rc<Buffer>>());
                let offset = units.as_ptr().offset_from(buffer.units);
                part.data().point_into(buffer.clone(), buffer.units.offset(offset));
                part
            },
            _ => JsString::from_units(units),
        }
    }

    /// Both strings joined, unless that is too long.
    pub fn concat(&self, other: &JsString) -> Option<JsString> {
        let length = self.len() + other.len();
        if self.is_empty() || other.is_empty() {
            return Some(if self.is_empty() { other } else { self }.clone());
        }
        if length < MIN_ROPE_LENGTH {
            return Some(JsString::from_parts(self.units(), other.units()));
        }
        // SAFETY: the tail has room for the halves, which make it a whole rope.
        (length <= MAX_STRING_LENGTH).then(|| unsafe {
            let rope = JsString::allocate(length, size_of::<[JsString; 2]>());
            rope.data().tail().cast::<[JsString; 2]>().write([self.clone(), other.clone()]);
            rope
        })
    }

    #[inline]
    fn data(&self) -> &StringData {
        // SAFETY: this handle points to a live string.
        unsafe { self.0.0.cast().as_ref() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.data().length as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn units(&self) -> &[u16] {
        if self.data().units.get().is_null() {
            self.flatten();
        }
        // SAFETY: a flat string's units stay as they are for as long as it lives.
        unsafe { slice::from_raw_parts(self.data().units.get(), self.len()) }
    }

    /// What a rope is made of, until it is flattened.
    pub fn halves(&self) -> Option<[JsString; 2]> {
        // SAFETY: a string with no units has two halves.
        self.data()
            .units
            .get()
            .is_null()
            .then(|| unsafe { (*self.data().tail().cast::<[JsString; 2]>()).clone() })
    }

    /// Where a rope's units will go: the buffer, the place in it, and how many are there already.
    fn room_to_flatten(&self) -> (Rc<Buffer>, *mut u16, usize) {
        let mut first = self;
        while first.data().units.get().is_null() {
            // SAFETY: a string with no units has two halves.
            first = unsafe { &*first.data().tail().cast::<JsString>() };
        }
        let (start, added) = (first.data().units.get(), self.len() - first.len());
        let mut capacity = self.len();
        if let Some(buffer) = first.data().buffer()
            && start.wrapping_add(first.len()) == buffer.units.wrapping_add(buffer.used.get())
        {
            if buffer.used.get() + added <= buffer.capacity {
                buffer.used.update(|used| used + added);
                return (buffer.clone(), start, first.len());
            }
            // A string that has grown by a little is likely to grow again.
            if added < first.len() {
                capacity += capacity / 2;
            }
        }
        let buffer = Buffer::new(self.len(), capacity);
        let start = buffer.units;
        (buffer, start, 0)
    }

    /// Fills from the end, so that the usual left-leaning rope needs no deep stack.
    #[cold]
    fn flatten(&self) {
        let (buffer, flat, written) = self.room_to_flatten();
        let mut end = self.len();
        let mut stack: smallvec::SmallVec<[&JsString; 16]> = smallvec::smallvec![self];
        // SAFETY: a string with no units has two halves, whose lengths add up to its own. The halves
        // are dropped only after the walk, as the string stops being a rope.
        unsafe {
            while let Some(part) = stack.pop().filter(|_| end > written) {
                let units = part.data().units.get();
                if units.is_null() {
                    stack.extend(&*part.data().tail().cast::<[JsString; 2]>());
                } else {
                    end -= part.len();
                    ptr::copy_nonoverlapping(units, flat.add(end), part.len());
                }
            }
            let halves = self.data().tail().cast::<[JsString; 2]>().read();
            self.data().point_into(buffer, flat);
            drop(halves);
        }
    }

    #[inline]
    pub fn as_value(&self) -> &Value {
        Value::view(&self.0)
    }

    #[inline]
    pub(super) fn flags(&self) -> u8 {
        self.0.header().flags.get()
    }
}

impl From<&str> for JsString {
    fn from(text: &str) -> JsString {
        JsString::from_units(&text.encode_utf16().collect::<smallvec::SmallVec<[u16; 32]>>())
    }
}

impl From<JsString> for Value {
    #[inline]
    fn from(string: JsString) -> Value {
        Value::from_counted(string.0)
    }
}

impl PartialEq for JsString {
    #[inline]
    fn eq(&self, other: &JsString) -> bool {
        let both_interned = self.flags() & other.flags() & key::INTERNED != 0;
        self.0.0 == other.0.0 || !both_interned && self.len() == other.len() && self.units() == other.units()
    }
}

impl Eq for JsString {}

impl Ord for JsString {
    fn cmp(&self, other: &JsString) -> Ordering {
        self.units().cmp(other.units())
    }
}

impl PartialOrd for JsString {
    fn partial_cmp(&self, other: &JsString) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A lone surrogate shows as U+FFFD.
impl fmt::Display for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf16_lossy(self.units()))
    }
}

impl fmt::Debug for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.to_string())
    }
}
