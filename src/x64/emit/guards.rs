//! Guards: a test, and a jump to an exit that is not taken.

use super::Emitter;
use super::operands::Source;
use crate::ir::{APPEND_LIMIT, Callee, Opcode, Repr, ValueId};
use crate::runtime::{Kinds, MAX_DEPTH, layout};
use crate::x64::encode::{Alu, Cc, Gpr, Label, Width::*};
use crate::x64::registers::{FLOAT_SCRATCH, REALM, SCRATCH};

impl Emitter<'_> {
    pub(super) fn guard(&mut self, id: ValueId) {
        let (inst, exit) = (&self.graph[id], self.bailout(id));
        let Some(&operand) = inst.args.first() else { return self.guard_realm(id, exit) };
        match inst.opcode {
            Opcode::GuardType => self.guard_type(id, exit),
            Opcode::GuardInt32 => self.guard_int32(id, exit),
            Opcode::GuardNonNegative => {
                let int = self.int(operand);
                self.asm.test(W32, int, int);
                self.asm.jump_if(Cc::SIGN, exit);
            }
            Opcode::GuardBounds => match (self.constant_int(operand), self.int_source(inst.args[1])) {
                (Some(index), Source::Place(length)) => {
                    self.asm.alu_imm(Alu::Cmp, W32, length, index);
                    self.asm.jump_if(Cc::BELOW_OR_EQUAL, exit);
                }
                (_, length) => {
                    let index = self.int(operand);
                    self.alu(Alu::Cmp, W32, index, length);
                    self.asm.jump_if(Cc::ABOVE_OR_EQUAL, exit);
                }
            },
            Opcode::GuardTrue => self.jump_if_bool(operand, false, exit),
            Opcode::GuardFalse => self.jump_if_bool(operand, true, exit),
            Opcode::GuardShape => self.jump_if_shape(operand, inst.data.shapes(), false, exit),
            _ => self.guard_object(id, exit),
        }
    }

    fn guard_realm(&mut self, id: ValueId, exit: Label) {
        let inst = &self.graph[id];
        if inst.opcode == Opcode::GuardStack {
            let room = i64::from(MAX_DEPTH) - i64::from(*inst.data.index());
            self.asm.alu_imm(Alu::Cmp, W32, REALM.at(layout::REALM_DEPTH), room.max(-1) as i32);
            return self.asm.jump_if(Cc::GREATER, exit);
        }
        let writable = self.absolute(self.linked.global(id) + layout::GLOBAL_WRITABLE as usize);
        self.asm.alu_imm(Alu::Cmp, W8, writable, 0);
        self.asm.jump_if(Cc::EQUAL, exit);
    }

    fn guard_type(&mut self, id: ValueId, exit: Label) {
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
    fn guard_int32(&mut self, id: ValueId, exit: Label) {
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

    fn guard_object(&mut self, id: ValueId, exit: Label) {
        let (inst, linkage) = (&self.graph[id], &self.graph.linkage);
        let (object, possible) = (self.boxed(inst.args[0]), self.kinds(inst.args[0]));
        match inst.opcode {
            Opcode::GuardClass => {
                self.jump_unless_class(object, possible, *inst.data.class(), exit);
                if inst.data.class().holds_floats() && !self.bare_stores.is_empty() {
                    self.asm.alu_imm(Alu::Cmp, W8, REALM.at(layout::REALM_FLOATS_ARE_PRIVATE), 0);
                    self.asm.jump_if(Cc::EQUAL, exit);
                }
                if self.plan.keeps_elements(id) {
                    self.keep_elements(id);
                }
            }
            Opcode::GuardCallee => {
                self.jump_if_kind(object, possible, Kinds::ANY - Kinds::OBJECT, exit);
                let identity = match *inst.data.callee() {
                    Callee::Closure(function) => layout::code_identity(linkage.live_code(function)),
                    Callee::Intrinsic(intrinsic) => layout::intrinsic_identity(intrinsic),
                };
                self.load_bits(SCRATCH, identity as u64);
                self.asm.alu(Alu::Cmp, W64, SCRATCH, object.at(layout::OBJECT_IDENTITY));
                self.asm.jump_if(Cc::NOT_EQUAL, exit);
            }
            Opcode::GuardObject => {
                self.load_bits(SCRATCH, linkage.live_object(*inst.data.object()).address() as u64);
                self.asm.alu(Alu::Cmp, W64, SCRATCH, object);
                self.asm.jump_if(Cc::NOT_EQUAL, exit);
            }
            Opcode::GuardPlain => self.guard_plain(object, exit),
            _ => {
                self.guard_plain(object, exit);
                self.asm.mov(W32, SCRATCH, object.at(layout::OBJECT_LENGTH));
                self.asm.alu(Alu::Cmp, W32, SCRATCH, object.at(layout::OBJECT_DENSE_LENGTH));
                self.asm.jump_if(Cc::NOT_EQUAL, exit);
                self.asm.alu_imm(Alu::Cmp, W32, SCRATCH, APPEND_LIMIT as i32);
                self.asm.jump_if(Cc::ABOVE_OR_EQUAL, exit);
            }
        }
    }

    fn guard_plain(&mut self, array: Gpr, exit: Label) {
        self.asm.load_extended(SCRATCH, array.at(layout::OBJECT_PLAIN_TO_APPEND), 1, false);
        self.asm.alu(Alu::And, W8, SCRATCH, REALM.at(layout::REALM_NO_INDEXED_PROTOTYPES));
        self.asm.jump_if(Cc::ZERO, exit);
    }
}
