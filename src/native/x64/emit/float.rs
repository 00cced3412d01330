//! Arithmetic on doubles and float32s. It may pass on a NaN's payload, but never makes one.

use super::Emitter;
use crate::ir::machine_code::Helper;
use crate::ir::{Opcode, Repr, ValueId};
use crate::native::x64::encode::{Cc, Rm, Rounding, Sse, Xmm};
use crate::native::x64::registers::{self, FLOAT_SCRATCH, RDI};
use crate::runtime::Intrinsic;

impl Emitter<'_> {
    pub(super) fn square_root(&mut self, id: ValueId) {
        let result = Xmm(self.overwriting(id, self.graph[id].args[0]));
        self.asm.sse(Sse::SQRT.single_if(self.graph.repr(id) == Repr::Float32), result, result);
    }

    pub(super) fn math(&mut self, id: ValueId) {
        match *self.graph[id].data.intrinsic() {
            Intrinsic::Floor => self.round(id, Rounding::Down),
            Intrinsic::Ceil => self.round(id, Rounding::Up),
            Intrinsic::Trunc => self.round(id, Rounding::TowardZero),
            Intrinsic::Round => self.round_half_up(id),
            // The helper runs the function in the table of intrinsics, so it is right for any.
            intrinsic => {
                self.asm.mov_imm(RDI, intrinsic as u64);
                self.call_math(id, Helper::Math);
            }
        }
    }

    pub(super) fn float_binary(&mut self, id: ValueId, op: Sse) {
        let ((left, right), repr) = (self.constant_last(id), self.graph.repr(id));
        let (result, right) = (Xmm(self.overwriting(id, left)), self.float_source(right, repr));
        self.asm.sse(op.single_if(repr == Repr::Float32), result, right);
    }

    /// The constant that plain arithmetic takes as the second operand of its machine instruction.
    pub(super) fn literal_of(&self, id: ValueId) -> Option<u64> {
        use Opcode::*;
        let repr = self.graph.repr(id);
        let sign: u64 = if repr == Repr::Float32 { 1 << 31 } else { 1 << 63 };
        match self.graph[id].opcode {
            NegF64 | NegF32 => Some(sign),
            AbsF64 | AbsF32 => Some(sign - 1),
            AddF64 | AddF32 | SubF64 | SubF32 | MulF64 | MulF32 | DivF64 | DivF32 => {
                self.constant_bits(self.constant_last(id).1, repr)
            }
            _ => None,
        }
    }

    pub(super) fn with_mask(&mut self, id: ValueId, op: Sse) {
        let result = Xmm(self.overwriting(id, self.graph[id].args[0]));
        let mask = self.literal(self.literal_of(id).expect("the opcode has a mask"));
        self.asm.sse(op, result, mask);
    }

    /// `minsd` and `maxsd` are wrong for NaN and for the two zeros, which compare as equal.
    pub(super) fn extreme(&mut self, id: ValueId, op: Sse, merge_signs: Sse) {
        let (left, right) = self.constant_last(id);
        let (result, right) = (Xmm(self.overwriting(id, left)), self.xmm(right, Repr::Float64));
        let done = self.asm.label();
        let unordered = self.detour(done, move |emitter| emitter.asm.sse(Sse::ADD, result, right));
        let equal = self.detour(done, move |emitter| {
            emitter.asm.jump_if(Cc::UNORDERED, unordered);
            emitter.asm.sse(merge_signs, result, right);
        });
        self.asm.sse(Sse::COMPARE, result, right);
        self.asm.jump_if(Cc::EQUAL, equal);
        self.asm.sse(op, result, right);
        self.asm.bind(done);
    }

    fn round(&mut self, id: ValueId, rounding: Rounding) {
        let result = Xmm(self.overwriting(id, self.graph[id].args[0]));
        self.asm.round(rounding, result, result);
    }

    /// The ceiling, less one if that is more than a half too high.
    fn round_half_up(&mut self, id: ValueId) {
        let operand = self.xmm(self.graph[id].args[0], Repr::Float64);
        let result = Xmm(self.early_result(id).0);
        self.asm.round(Rounding::Up, result, operand);
        self.asm.sse(Sse::COPY, FLOAT_SCRATCH, result);
        self.asm.sse(Sse::SUB, FLOAT_SCRATCH, Rm::Literal(0.5_f64.to_bits()));
        self.asm.mask_if_greater(FLOAT_SCRATCH, operand);
        self.asm.sse(Sse::AND, FLOAT_SCRATCH, Rm::Literal(1.0_f64.to_bits()));
        self.asm.sse(Sse::SUB, result, FLOAT_SCRATCH);
    }

    pub(super) fn call_math(&mut self, id: ValueId, helper: Helper) {
        for (register, &operand) in (0..).zip(&self.graph[id].args) {
            self.double_in(operand, Xmm(register));
        }
        self.call_rust(helper);
        let result = self.virtual_of(id);
        self.call_result(result, registers::changed_by_rust());
    }
}
