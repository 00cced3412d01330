//! BigInts. Each is interned, so that `===` is identity in every tier. Zero is an immediate.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ptr::NonNull;

use num_bigint::BigInt;
use num_traits::Zero;
use rustc_hash::FxHashSet;

use super::{Counted, Header, NO_CLASS, Tag, Value, allocator};

/// No operation on BigInts of this size takes long, so none needs to be interrupted.
pub const MAX_BIGINT_BITS: u64 = 1 << 20;

static ZERO: BigInt = BigInt::ZERO;

#[repr(C)]
pub struct BigIntData {
    header: Header,
    /// All ones, so that the word where an object has its shape is no address.
    not_a_shape: u64,
    int: BigInt,
}

/// An entry of the table, which holds no count: a BigInt takes itself out as it dies.
struct Entry(NonNull<BigIntData>);

impl Entry {
    fn int(&self) -> &BigInt {
        // SAFETY: an entry is in the table only while its BigInt is whole.
        unsafe { &(*self.0.as_ptr()).int }
    }
}

impl Borrow<BigInt> for Entry {
    fn borrow(&self) -> &BigInt {
        self.int()
    }
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.int().hash(hasher);
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Entry) -> bool {
        self.int() == other.int()
    }
}

impl Eq for Entry {}

thread_local! {
    static TABLE: RefCell<FxHashSet<Entry>> = RefCell::default();
}

fn outside_bytes(int: &BigInt) -> usize {
    int.bits() as usize / 8 + 32
}

impl Drop for BigIntData {
    fn drop(&mut self) {
        allocator::refund(outside_bytes(&self.int));
        // A thread that is ending may have dropped the table already.
        let _ = TABLE.try_with(|table| table.borrow_mut().remove(&self.int));
    }
}

impl Value {
    /// Where a script chooses the size, use `Realm::new_bigint`, which throws if it is too large.
    pub(crate) fn bigint(int: BigInt) -> Value {
        if int.is_zero() {
            return Value::ZERO_BIGINT;
        }
        if let Some(known) = TABLE.with_borrow(|table| table.get(&int).map(|entry| entry.0)) {
            // The entry holds no count, so this handle is only cloned.
            return Value::from_counted(Counted::clone(&std::mem::ManuallyDrop::new(Counted(known.cast()))));
        }
        let size = size_of::<BigIntData>();
        allocator::charge(outside_bytes(&int));
        let block = allocator::allocate(size);
        let data =
            BigIntData { header: Header::new(Tag::BigInt, NO_CLASS, 0, size), not_a_shape: u64::MAX, int };
        // SAFETY: the block is new and big enough, and its header has one count.
        let thing = unsafe {
            block.cast::<BigIntData>().write(data);
            Counted::adopt(block)
        };
        TABLE.with_borrow_mut(|table| table.insert(Entry(thing.0.cast())));
        Value::from_counted(thing)
    }

    #[inline]
    pub(crate) fn as_bigint(&self) -> Option<&BigInt> {
        match self.header() {
            // SAFETY: the tag tells the type, and this value keeps the thing alive.
            Some(header) if header.tag.get() == Tag::BigInt => unsafe {
                Some(&(*std::ptr::with_exposed_provenance::<BigIntData>(self.bits() as usize)).int)
            },
            _ => (self.bits() == crate::runtime::layout::ZERO_BIGINT).then_some(&ZERO),
        }
    }
}
