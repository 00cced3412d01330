//! Immutable UTF-16 strings. Joining long ones makes a rope, which is flattened when it is first read.

use std::cell::Cell;
use std::cmp::Ordering;
use std::mem::{ManuallyDrop, offset_of};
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

impl StringData {
    /// Where a short string has its units, and a rope its halves.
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
                key::forget(slice::from_raw_parts(units, length));
            }
            if units.cast() != self.tail() {
                allocator::deallocate_array(units, length);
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
            let string = JsString::allocate(length, if inline { 2 * length } else { 0 });
            let units = if inline { string.data().tail().cast() } else { allocator::allocate_array(length) };
            ptr::copy_nonoverlapping(first.as_ptr(), units, first.len());
            ptr::copy_nonoverlapping(second.as_ptr(), units.add(first.len()), second.len());
            string.data().units.set(units);
            string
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

    /// Fills from the end, so that the usual left-leaning rope needs no deep stack.
    #[cold]
    fn flatten(&self) {
        let flat = allocator::allocate_array::<u16>(self.len());
        let mut end = self.len();
        let mut stack: smallvec::SmallVec<[&JsString; 16]> = smallvec::smallvec![self];
        // SAFETY: a string with no units has two halves, whose lengths add up to its own. The halves
        // are dropped only after the walk, as the string stops being a rope.
        unsafe {
            while let Some(part) = stack.pop() {
                let units = part.data().units.get();
                if units.is_null() {
                    stack.extend(&*part.data().tail().cast::<[JsString; 2]>());
                } else {
                    end -= part.len();
                    ptr::copy_nonoverlapping(units, flat.add(end), part.len());
                }
            }
            self.data().units.set(flat);
            self.data().tail().cast::<[JsString; 2]>().drop_in_place();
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
