//! Allocation: pop a free list and fill in the fields. Only an empty list costs a call.

use super::Emitter;
use crate::ir::ValueId;
use crate::ir::machine_code::Helper;
use crate::native::x64::encode::{Cc, Gpr, Width::*};
use crate::native::x64::registers::{self, SCRATCH};
use crate::runtime::Class;
use crate::runtime::layout::{self, Allocation};

/// An empty object or array is likely to grow.
const DEFAULT_ROOM: u32 = 4;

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

    fn fill_fields(
        &mut self,
        object: Gpr,
        shape: usize,
        slot_capacity: u32,
        dense_capacity: u32,
        length: u32,
    ) {
        self.set_shape(object, shape);
        self.asm.lea(W64, SCRATCH, object.at(layout::OBJECT_INLINE_VALUES));
        self.asm.store(W64, object.at(layout::OBJECT_SLOTS), SCRATCH);
        self.asm.store(W64, object.at(layout::OBJECT_ELEMENTS), SCRATCH);
        const _: () = assert!(layout::OBJECT_DENSE_CAPACITY == layout::OBJECT_DENSE_LENGTH + 4);
        const _: () = assert!(layout::OBJECT_SLOT_CAPACITY == layout::OBJECT_LENGTH + 4);
        for (offset, low, high) in [
            (layout::OBJECT_DENSE_LENGTH, length, dense_capacity),
            (layout::OBJECT_LENGTH, length, slot_capacity),
            (layout::OBJECT_IDENTITY, 0, 0),
            (layout::OBJECT_EXTRA, 0, 0),
        ] {
            if high == 0 {
                self.asm.store_imm(W64, object.at(offset), low as i32);
            } else {
                self.asm.mov_imm(SCRATCH, u64::from(high) << 32 | u64::from(low));
                self.asm.store(W64, object.at(offset), SCRATCH);
            }
        }
    }

    pub(super) fn new_object(&mut self, id: ValueId) {
        let shape = self.graph.linkage.live_shape(*self.graph[id].data.shape());
        let added_here = self.plan.slots_added_to(id);
        // Every literal starts from one shape, whose history therefore says nothing.
        let room = match (shape.address() == self.linked.object_shape, added_here) {
            (true, 0) => DEFAULT_ROOM,
            (true, _) => added_here,
            (false, _) => added_here.max(shape.expected_slots()),
        };
        let fitting = (0..=room).rev().find_map(|room| layout::allocation(Class::Ordinary, room));
        let allocation = fitting.expect("an object with no room fits a block");
        let object = self.new_block(id, &allocation);
        self.fill_fields(object, shape.address(), allocation.inline_values, 0, 0);
        self.fresh.push((id, allocation.inline_values));
    }

    pub(super) fn new_array(&mut self, id: ValueId) {
        let elements = &self.graph[id].args;
        let room = if elements.is_empty() { DEFAULT_ROOM } else { elements.len() as u32 };
        let Some(allocation) = layout::allocation(Class::Array, room) else {
            return self.allocate_in_runtime(id, Helper::NewArray);
        };
        let array = self.new_block(id, &allocation);
        self.fill_fields(array, self.linked.array_shape, 0, allocation.inline_values, elements.len() as u32);
        for (index, &element) in (0..).zip(elements) {
            self.begin();
            let (array, element) = (self.boxed(id), self.storable(element));
            self.store(W64, array.at(layout::OBJECT_INLINE_VALUES + 8 * index), element);
        }
    }
}
