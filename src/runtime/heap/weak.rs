//! The entries of a `WeakMap` or a `WeakSet`. The collector takes each for an ephemeron: it keeps its
//! value alive only while both the table and the key are alive for some other reason.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Trace, Value, allocator};

const ENTRY_BYTES: usize = 48;

pub struct WeakTable {
    pub is_set: bool,
    /// Each key and its value, by the key's address. Both are counted.
    pub(super) entries: RefCell<FxHashMap<u64, [Value; 2]>>,
}

impl WeakTable {
    pub fn new(is_set: bool) -> WeakTable {
        WeakTable { is_set, entries: RefCell::default() }
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        self.entries.borrow().get(&key.bits()).map(|[_, value]| value.clone())
    }

    pub fn insert(&self, key: &Value, value: Value) {
        let old = self.entries.borrow_mut().insert(key.bits(), [key.clone(), value]);
        if old.is_none() {
            allocator::charge(ENTRY_BYTES);
        }
    }

    pub fn remove(&self, key_bits: u64) -> Option<[Value; 2]> {
        let old = self.entries.borrow_mut().remove(&key_bits)?;
        allocator::refund(ENTRY_BYTES);
        Some(old)
    }
}

impl Drop for WeakTable {
    fn drop(&mut self) {
        allocator::refund(ENTRY_BYTES * self.entries.get_mut().len());
    }
}

/// The collector reads the entries itself.
impl Trace for WeakTable {
    fn trace(&self, _: &mut dyn FnMut(&Value)) {}
}
