//! Allocation: pop a free list and fill in the fields. Only an empty list costs a call.

use super::Emitter;
use crate::ir::ValueId;
use crate::ir::machine_code::Helper;
use crate::native::x64::encode::{Cc, Gpr, Mem, Width::*};
use crate::native::x64::registers::{self, SCRATCH};
use crate::runtime::Class;
use crate::runtime::layout::{self, Allocation};

/// An empty object or array is likely to grow.
const DEFAULT_ROOM: u32 = 4;
/// Each takes a store.
const MAX_INLINE_HOLES: i32 = 16;

// These pairs are each written by one store.
const _: () = assert!(layout::OBJECT_DENSE_CAPACITY == layout::OBJECT_DENSE_LENGTH + 4);
const _: () = assert!(layout::OBJECT_SLOT_CAPACITY == layout::OBJECT_LENGTH + 4);

impl Emitter<'_> {
    pub(super) fn new_cell(&mut self, id: ValueId) {
        let (value, cell) =
            (self.storable(self.graph[id].args[0]), self.new_block(id, &layout::cell_allocation()));
        self.store(W64, cell.at(layout::CELL_VALUE), value);
    }

    pub(super) fn allocate_in_runtime(&mut self, id: ValueId, helper: Helper) {
        self.pass_operands(self.graph[id].args.iter().copied().map(Some));
        self.call_runtime(id, helper);
        let result = self.virtual_of(id);
        self.call_result(result, registers::changed_by_rust());
    }

    /// A block with its header written.
    fn new_block(&mut self, id: ValueId, allocation: &Allocation) -> Gpr {
        let (block, next, found) = (self.early_result(id), self.temporary(), self.asm.label());
        let (size, free_list) = (allocation.size as u64, allocation.free_list);
        let empty = self.detour(found, move |emitter| {
            emitter.asm.mov_imm(next, size);
            emitter.call_keeping_registers(Helper::Replenish, next, next);
            let list = emitter.absolute(free_list);
            emitter.asm.mov(W64, block, list);
        });
        let list = self.absolute(free_list);
        self.asm.mov(W64, block, list);
        self.asm.test(W64, block, block);
        self.asm.jump_if(Cc::ZERO, empty);
        self.asm.bind(found);
        self.asm.mov(W64, next, block.at(layout::FREE_NEXT));
        self.asm.store(W64, list, next);
        // Blocks are freed in any order, so the processor cannot guess where the next one is.
        self.asm.prefetch(next.at(0));
        self.asm.mov_imm(SCRATCH, allocation.header);
        self.asm.store(W64, block.at(0), SCRATCH);
        block
    }

    fn store_pair(&mut self, place: Mem, low: u32, high: u32) {
        if high == 0 {
            return self.asm.store_imm(W64, place, low as i32);
        }
        self.asm.mov_imm(SCRATCH, u64::from(high) << 32 | u64::from(low));
        self.asm.store(W64, place, SCRATCH);
    }

    pub(super) fn new_object(&mut self, id: ValueId) {
        let (linkage, shape) = (&self.graph.linkage, *self.graph[id].data.shape());
        let (address, added_here) = (linkage.live_shape(shape).address(), self.plan.slots_added_to(id));
        let wanted =
            if address == self.linked.object_shape && added_here == 0 { DEFAULT_ROOM } else { added_here };
        let fitting = (0..=wanted.max(linkage.room(shape)))
            .rev()
            .find_map(|room| layout::allocation(Class::Ordinary, room));
        let allocation = fitting.expect("an object with no room fits a block");
        let object = self.new_block(id, &allocation);
        self.set_shape(object, address);
        self.asm.lea(W64, SCRATCH, object.at(layout::INLINE_SLOTS));
        self.asm.store(W64, object.at(layout::OBJECT_SLOTS), SCRATCH);
        self.asm.store_imm(W64, object.at(layout::OBJECT_RARE), 0);
        self.store_pair(object.at(layout::OBJECT_LENGTH), 0, allocation.inline_values);
        self.fresh.push((id, allocation.inline_values));
    }

    /// An array whose elements are still to be stored.
    fn array_block(&mut self, id: ValueId, allocation: &Allocation, length: u32) -> Gpr {
        let array = self.new_block(id, allocation);
        self.set_shape(array, self.linked.array_shape);
        self.asm.lea(W64, SCRATCH, array.at(layout::INLINE_ELEMENTS));
        self.asm.store(W64, array.at(layout::OBJECT_SLOTS), SCRATCH);
        self.asm.store(W64, array.at(layout::OBJECT_ELEMENTS), SCRATCH);
        self.asm.store_imm(W64, array.at(layout::OBJECT_RARE), 0);
        self.asm.store_imm(W64, array.at(layout::OBJECT_IDENTITY), 0);
        self.store_pair(array.at(layout::OBJECT_LENGTH), length, 0);
        self.store_pair(array.at(layout::OBJECT_DENSE_LENGTH), length, allocation.inline_values);
        array
    }

    pub(super) fn new_holes(&mut self, id: ValueId) {
        let length = self
            .constant_int(self.graph[id].args[0])
            .filter(|length| (1..=MAX_INLINE_HOLES).contains(length));
        let Some((length, allocation)) =
            length.and_then(|length| Some((length, layout::allocation(Class::Array, length as u32)?)))
        else {
            return self.allocate_in_runtime(id, Helper::NewHoles);
        };
        let array = self.array_block(id, &allocation, length as u32);
        for index in 0..length {
            self.asm.store_imm(W64, array.at(layout::INLINE_ELEMENTS + 8 * index), layout::HOLE as i32);
        }
    }

    pub(super) fn new_array(&mut self, id: ValueId) {
        let elements = &self.graph[id].args;
        let room = if elements.is_empty() { DEFAULT_ROOM } else { elements.len() as u32 };
        let Some(allocation) = layout::allocation(Class::Array, room) else {
            return self.allocate_in_runtime(id, Helper::NewArray);
        };
        self.array_block(id, &allocation, elements.len() as u32);
        for (index, &element) in (0..).zip(elements) {
            self.begin();
            let (array, element) = (self.boxed(id), self.storable(element));
            self.store(W64, array.at(layout::INLINE_ELEMENTS + 8 * index), element);
        }
    }
}
