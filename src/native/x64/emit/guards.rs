//! Guards: a test, and a jump to an exit that is not taken.

use super::Emitter;
use super::operands::Source;
use crate::ir::{APPEND_LIMIT, Repr, ValueId};
use crate::native::x64::encode::{Alu, Cc, Gpr, Label, Width::*};
use crate::native::x64::registers::{FLOAT_SCRATCH, REALM, SCRATCH};
use crate::runtime::{Kinds, MAX_DEPTH, layout};

impl Emitter<'_> {
    /// `test` jumps to the label that it is given if the guard fails.
    pub(super) fn guard(&mut self, id: ValueId, test: impl FnOnce(&mut Self, ValueId, Label)) {
        let exit = self.bailout(id);
        test(self, id, exit);
    }

    pub(super) fn guard_non_negative(&mut self, id: ValueId, exit: Label) {
        let int = self.int(self.graph[id].args[0]);
        self.asm.test(W32, int, int);
        self.asm.jump_if(Cc::SIGN, exit);
    }

    pub(super) fn guard_bounds(&mut self, id: ValueId, exit: Label) {
        let args = &self.graph[id].args;
        match (self.constant_int(args[0]), self.int_source(args[1])) {
            (Some(index), Source::Place(length)) => {
                self.asm.alu_imm(Alu::Cmp, W32, length, index);
                self.asm.jump_if(Cc::BELOW_OR_EQUAL, exit);
            }
            (_, length) => {
                let index = self.int(args[0]);
                self.alu(Alu::Cmp, W32, index, length);
                self.asm.jump_if(Cc::ABOVE_OR_EQUAL, exit);
            }
        }
    }

    pub(super) fn guard_stack(&mut self, id: ValueId, exit: Label) {
        let room = i64::from(MAX_DEPTH) - i64::from(*self.graph[id].data.index());
        self.asm.alu_imm(Alu::Cmp, W32, REALM.at(layout::REALM_DEPTH), room.max(-1) as i32);
        self.asm.jump_if(Cc::GREATER, exit);
    }

    pub(super) fn guard_writable(&mut self, id: ValueId, exit: Label) {
        let writable = self.absolute(self.linked.global(id) + layout::GLOBAL_WRITABLE as usize);
        self.asm.alu_imm(Alu::Cmp, W8, writable, 0);
        self.asm.jump_if(Cc::EQUAL, exit);
    }

    pub(super) fn guard_type(&mut self, id: ValueId, exit: Label) {
        let inst = &self.graph[id];
        let (operand, wanted) = (inst.args[0], *inst.data.kinds());
        let unboxes = self.plan.home(id) == id && self.plan.is_read(id);
        if unboxes && matches!(wanted, Kinds::INT32 | Kinds::NUMBER) {
            return self.unbox(id, Some(exit));
        }
        let value = self.boxed(operand);
        self.jump_if_kind(value, self.kinds(operand), Kinds::ANY - wanted, exit);
        if unboxes {
            self.begin();
            self.unbox(id, None);
        }
    }

    /// Converts there and back, and compares the bits, which catches -0 and NaN as well.
    pub(super) fn guard_int32(&mut self, id: ValueId, exit: Label) {
        let number = self.xmm(self.graph[id].args[0], Repr::Float64);
        let result = if self.plan.home(id) == id { self.early_result(id) } else { self.temporary() };
        let round_trip = self.temporary();
        self.asm.float_to_int(W32, false, result, number);
        self.asm.int_to_float(W32, false, FLOAT_SCRATCH, result);
        self.asm.bits_from_xmm(round_trip, FLOAT_SCRATCH);
        self.asm.bits_from_xmm(SCRATCH, number);
        self.asm.alu(Alu::Cmp, W64, SCRATCH, round_trip);
        self.asm.jump_if(Cc::NOT_EQUAL, exit);
    }

    pub(super) fn guard_class(&mut self, id: ValueId, exit: Label) {
        let (operand, class) = (self.graph[id].args[0], *self.graph[id].data.class());
        let object = self.boxed(operand);
        self.jump_unless_class(object, self.kinds(operand), class, exit);
        if class.holds_floats() && !self.bare_stores.stores.is_empty() {
            self.asm.alu_imm(Alu::Cmp, W8, REALM.at(layout::REALM_FLOATS_ARE_PRIVATE), 0);
            self.asm.jump_if(Cc::EQUAL, exit);
        }
        if self.plan.keeps_elements(id) {
            self.keep_elements(id);
        }
    }

    pub(super) fn guard_object(&mut self, id: ValueId, exit: Label) {
        let inst = &self.graph[id];
        let object = self.boxed(inst.args[0]);
        self.load_bits(SCRATCH, self.graph.linkage.live_object(*inst.data.object()).address() as u64);
        self.asm.alu(Alu::Cmp, W64, SCRATCH, object);
        self.asm.jump_if(Cc::NOT_EQUAL, exit);
    }

    pub(super) fn guard_plain(&mut self, id: ValueId, exit: Label) {
        let array = self.boxed(self.graph[id].args[0]);
        self.jump_unless_plain(array, exit);
    }

    pub(super) fn guard_appendable(&mut self, id: ValueId, exit: Label) {
        let array = self.boxed(self.graph[id].args[0]);
        self.jump_unless_plain(array, exit);
        self.asm.mov(W32, SCRATCH, array.at(layout::OBJECT_LENGTH));
        self.asm.alu(Alu::Cmp, W32, SCRATCH, array.at(layout::OBJECT_DENSE_LENGTH));
        self.asm.jump_if(Cc::NOT_EQUAL, exit);
        self.asm.alu_imm(Alu::Cmp, W32, SCRATCH, APPEND_LIMIT as i32);
        self.asm.jump_if(Cc::ABOVE_OR_EQUAL, exit);
    }

    fn jump_unless_plain(&mut self, array: Gpr, exit: Label) {
        self.asm.load_extended(SCRATCH, array.at(layout::OBJECT_PLAIN_TO_APPEND), 1, false);
        self.asm.alu(Alu::And, W8, SCRATCH, REALM.at(layout::REALM_NO_INDEXED_PROTOTYPES));
        self.asm.jump_if(Cc::ZERO, exit);
    }
}
