//! The slots of the frame that are not the register allocator's: flushed variables, and kept values.

use super::Emitter;
use super::operands::class_of;
use crate::ir::{Repr, ValueId};
use crate::native::x64::encode::{Mem, Sse, Width::*};
use crate::native::x64::registers::RSP;

impl Emitter<'_> {
    pub(super) fn flush_variable(&mut self, id: ValueId) {
        let variable = *self.graph[id].data.variable();
        self.store_in_frame(variable.as_u32(), self.graph[id].args[0], self.graph.flush_formats[variable]);
    }

    pub(super) fn load_variable(&mut self, id: ValueId) {
        let place = self.frame_slot(self.graph[id].data.variable().as_u32());
        if class_of(self.graph.repr(id)) == regalloc2::RegClass::Float {
            let result = self.float_result(id);
            self.asm.sse(Sse::LOAD, result, place);
        } else {
            let result = self.result(id);
            self.asm.mov(W64, result, place);
        }
    }

    /// Stores a value that has just been made, if exits are to find it in the frame.
    pub(super) fn keep_in_frame(&mut self, id: ValueId) {
        if let Some(slot) = self.plan.kept_slot(id) {
            self.begin();
            self.store_in_frame(slot, id, self.graph.repr(id));
        }
    }

    fn store_in_frame(&mut self, slot: u32, value: ValueId, repr: Repr) {
        let place = self.frame_slot(slot);
        if class_of(repr) == regalloc2::RegClass::Float {
            let register = self.xmm(value, repr);
            self.asm.sse(Sse::STORE, register, place);
        } else {
            let register = self.gpr(value, repr);
            self.asm.store(W64, place, register);
        }
    }

    fn frame_slot(&self, slot: u32) -> Mem {
        RSP.at(self.frame_slot_offset(slot))
    }
}
