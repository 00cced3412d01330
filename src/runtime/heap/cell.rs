//! The home of a variable that closures share.

use std::cell::Cell;

use super::{Counted, Header, NO_CLASS, Tag, Value, allocator};

#[repr(C)]
pub struct CellData {
    header: Header,
    /// This lies where an object's shape does, and no value is a shape.
    pub value: Cell<Value>,
}

impl CellData {
    pub(super) fn trace(&self, visit: &mut impl FnMut(&Header)) {
        let value = self.value.take();
        value.header().map(visit);
        self.value.set(value);
    }
}

/// The first eight bytes of a new cell.
pub fn cell_header_word() -> u64 {
    // SAFETY: a header is eight bytes with no padding.
    unsafe { std::mem::transmute(Header::new(Tag::Cell, NO_CLASS, 0, size_of::<CellData>())) }
}

#[derive(Clone)]
#[repr(transparent)]
pub struct VariableCell(Counted);

impl VariableCell {
    #[inline]
    pub fn new(value: Value) -> VariableCell {
        let size = size_of::<CellData>();
        let block = allocator::allocate(size);
        let data = CellData { header: Header::new(Tag::Cell, NO_CLASS, 0, size), value: Cell::new(value) };
        // SAFETY: the block is new and big enough, and its header has one count.
        unsafe {
            block.cast::<CellData>().write(data);
            VariableCell(Counted::adopt(block))
        }
    }

    #[inline]
    fn data(&self) -> &CellData {
        // SAFETY: this handle points to a live cell.
        unsafe { self.0.0.cast().as_ref() }
    }

    #[inline]
    pub fn get(&self) -> Value {
        // SAFETY: cloning a value cannot write to the cell.
        unsafe { (*self.data().value.as_ptr()).clone() }
    }

    #[inline]
    pub fn set(&self, value: Value) {
        self.data().value.set(value);
    }
}

impl From<VariableCell> for Value {
    #[inline]
    fn from(cell: VariableCell) -> Value {
        Value::from_counted(cell.0)
    }
}
