//! The entries of a `Map` or a `Set`, in the order in which they were added.
//!
//! A removed entry leaves a tombstone, and the tombstones go once they outnumber the entries. Each entry
//! has a serial number, by which an iterator finds its place again after that.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use crate::runtime::Value;
use crate::runtime::heap::{Charge, Trace};

const ENTRY_BYTES: usize = 56;

enum Slot {
    /// Never `-0`, so that `Object.is` is `SameValueZero`.
    Key(Value),
    Tombstone(u64),
}

impl PartialEq for Slot {
    #[inline]
    fn eq(&self, other: &Slot) -> bool {
        match (self, other) {
            // A number has one form here, so only strings can be the same with other bits.
            (Slot::Key(a), Slot::Key(b)) => {
                a.bits() == b.bits() || a.as_string().is_some_and(|a| b.as_string() == Some(a))
            }
            (Slot::Tombstone(a), Slot::Tombstone(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Slot {}

impl Slot {
    #[inline]
    fn of(key: &Value) -> Slot {
        Slot::Key(key.as_number().map_or_else(|| key.clone(), |number| Value::number(number + 0.0)))
    }
}

impl Hash for Slot {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Slot::Key(key) => match key.as_string() {
                Some(string) => string.units().hash(hasher),
                // Doubles differ mostly in their high bits.
                None => hasher.write_u64(key.bits() ^ key.bits() >> 32),
            },
            Slot::Tombstone(serial) => hasher.write_u64(*serial),
        }
    }
}

/// An iterator's place: the serial number to go on from, and where that probably is.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    serial: u64,
    index: usize,
}

#[derive(Default)]
pub struct Table {
    entries: IndexMap<Slot, (u64, Value), FxBuildHasher>,
    tombstones: usize,
    /// Only tombstones lie before it, so a table that is used as a queue need not pass them again.
    first: usize,
    next_serial: u64,
    charge: Charge,
}

impl Table {
    pub fn len(&self) -> usize {
        self.entries.len() - self.tombstones
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        self.entries.get(&Slot::of(key)).map(|(_, value)| value.clone())
    }

    /// About how much the next new key will add to the heap.
    pub fn bytes_to_grow(&self) -> usize {
        if self.entries.len() == self.entries.capacity() { self.entries.len() * ENTRY_BYTES } else { 0 }
    }

    pub fn insert(&mut self, key: &Value, value: Value) {
        match self.entries.entry(Slot::of(key)) {
            Entry::Occupied(mut known) => known.get_mut().1 = value,
            Entry::Vacant(place) => {
                place.insert((self.next_serial, value));
                self.next_serial += 1;
                self.charge.set(self.entries.capacity() * ENTRY_BYTES);
            }
        }
    }

    pub fn remove(&mut self, key: &Value) -> bool {
        let Some((index, _, (serial, value))) = self.entries.get_full_mut(&Slot::of(key)) else {
            return false;
        };
        let tombstone = Slot::Tombstone(*serial);
        *value = Value::UNDEFINED;
        // No other tombstone has this number, so it cannot fail.
        _ = self.entries.replace_index(index, tombstone);
        self.tombstones += 1;
        if self.tombstones > self.len().max(8) {
            self.entries.retain(|slot, _| matches!(slot, Slot::Key(_)));
            self.entries.shrink_to(4 * self.entries.len());
            self.charge.set(self.entries.capacity() * ENTRY_BYTES);
            (self.tombstones, self.first) = (0, 0);
        }
        while matches!(self.entries.get_index(self.first), Some((Slot::Tombstone(_), _))) {
            self.first += 1;
        }
        true
    }

    pub fn clear(&mut self) {
        *self = Table { next_serial: self.next_serial, ..Table::default() };
    }

    /// The first key and value from the cursor on, and the cursor past them.
    pub fn next(&self, cursor: Cursor) -> Option<(Value, Value, Cursor)> {
        let before = self.entries.get_index(cursor.index.wrapping_sub(1));
        let start = match before {
            Some((_, (serial, _))) if serial + 1 == cursor.serial => cursor.index,
            _ => self.entries.partition_point(|_, (serial, _)| *serial < cursor.serial),
        };
        (start.max(self.first)..self.entries.len()).find_map(|index| match self.entries.get_index(index)? {
            (Slot::Key(key), (serial, value)) => {
                Some((key.clone(), value.clone(), Cursor { serial: serial + 1, index: index + 1 }))
            }
            (Slot::Tombstone(_), _) => None,
        })
    }
}

impl Trace for Table {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        for (slot, (_, value)) in &self.entries {
            if let Slot::Key(key) = slot {
                visit(key);
                visit(value);
            }
        }
    }
}
