//! Arithmetic on doubles and float32s. It may pass on a NaN's payload, but never makes one.

use super::Emitter;
use crate::ir::{Opcode, Repr, ValueId};
use crate::runtime::Intrinsic;
use crate::x64::encode::{Cc, Rm, Rounding, Sse, Xmm};
use crate::x64::helpers;
use crate::x64::registers::{self, FLOAT_SCRATCH, RDI};

impl Emitter<'_> {
    pub(super) fn float(&mut self, id: ValueId) {
        use Opcode::*;
        let (inst, repr) = (&self.graph[id], self.graph.repr(id));
        match inst.opcode {
            AddF64 | AddF32 => self.float_binary(id, Sse::ADD),
            SubF64 | SubF32 => self.float_binary(id, Sse::SUB),
            MulF64 | MulF32 => self.float_binary(id, Sse::MUL),
            DivF64 | DivF32 => self.float_binary(id, Sse::DIV),
            NegF64 | NegF32 => self.with_mask(id, Sse::XOR),
            AbsF64 | AbsF32 => self.with_mask(id, Sse::AND),
            SqrtF64 | SqrtF32 => {
                let result = Xmm(self.overwriting(id, inst.args[0]));
                self.asm.sse(Sse::SQRT.single_if(repr == Repr::Float32), result, result);
            }
            MinF64 => self.extreme(id, Sse::MIN, Sse::OR),
            MaxF64 => self.extreme(id, Sse::MAX, Sse::AND),
            RemF64 => self.call_math(id, helpers::remainder as *const ()),
            _ => match *inst.data.intrinsic() {
                Intrinsic::Floor => self.round(id, Rounding::Down),
                Intrinsic::Ceil => self.round(id, Rounding::Up),
                Intrinsic::Trunc => self.round(id, Rounding::TowardZero),
                Intrinsic::Round => self.round_half_up(id),
                intrinsic => {
                    self.asm.mov_imm(RDI, intrinsic as u64);
                    self.call_math(id, helpers::math as *const ());
                }
            },
        }
    }

    fn float_binary(&mut self, id: ValueId, op: Sse) {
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

    fn with_mask(&mut self, id: ValueId, op: Sse) {
        let result = Xmm(self.overwriting(id, self.graph[id].args[0]));
        let mask = self.literal(self.literal_of(id).expect("the opcode has a mask"));
        self.asm.sse(op, result, mask);
    }

    /// `minsd` and `maxsd` are wrong for NaN and for the two zeros, which compare as equal.
    fn extreme(&mut self, id: ValueId, op: Sse, merge_signs: Sse) {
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

    fn call_math(&mut self, id: ValueId, function: *const ()) {
        for (register, &operand) in (0..).zip(&self.graph[id].args) {
            self.double_in(operand, Xmm(register));
        }
        self.call_rust(function);
        let result = self.virtual_of(id);
        self.call_result(result, registers::changed_by_rust());
    }
}
