//! Boxing, unboxing and the conversions between numbers.

use super::Emitter;
use crate::ir::machine_code::Helper;
use crate::ir::{Repr, ValueId};
use crate::native::x64::encode::{Alu, Cc, Gpr, Label, Rm, Rounding, Sse, Width::*, Xmm};
use crate::native::x64::registers::{FLOAT_SCRATCH, NUMBER_TAG, SCRATCH};
use crate::runtime::{Kinds, layout};

impl Emitter<'_> {
    pub(super) fn clamp(&mut self, id: ValueId) {
        let (operand, result) = (self.xmm(self.graph[id].args[0], Repr::Float64), self.result(id));
        self.asm.sse(Sse::COPY, FLOAT_SCRATCH, operand);
        // `maxsd` gives its second operand if the first is NaN.
        self.asm.sse(Sse::MAX, FLOAT_SCRATCH, Rm::Literal(0));
        self.asm.sse(Sse::MIN, FLOAT_SCRATCH, Rm::Literal(255.0_f64.to_bits()));
        self.asm.round(Rounding::Nearest, FLOAT_SCRATCH, FLOAT_SCRATCH);
        self.asm.float_to_int(W32, false, result, FLOAT_SCRATCH);
    }

    pub(super) fn unsigned_to_double(&mut self, id: ValueId) {
        let (operand, result) = (self.int(self.graph[id].args[0]), self.float_result(id));
        self.asm.int_to_float(W64, false, result, operand);
    }

    pub(super) fn bool_to_int32(&mut self, id: ValueId) {
        let (operand, result) = (self.gpr(self.graph[id].args[0], Repr::Bool), self.result(id));
        self.asm.mov(W32, result, operand);
    }

    pub(super) fn change_representation(&mut self, id: ValueId, from: Repr) {
        use Repr::*;
        let (operand, to) = (self.graph[id].args[0], self.graph.repr(id));
        match (from, to) {
            (Int32, Boxed) => {
                let (operand, result) = (self.int(operand), self.result(id));
                self.asm.lea(W64, result, NUMBER_TAG.indexed(operand, 1));
            }
            (Bool, Boxed) => {
                let (operand, result) = (self.gpr(operand, Bool), self.result(id));
                self.asm.lea(W32, result, operand.at(layout::FALSE as i32));
            }
            (Float64 | Float32, Boxed) => {
                let may_have_payload = self.plan.may_have_payload(operand);
                let (mut operand, result) = (self.xmm(operand, from), self.result(id));
                if from == Float32 {
                    self.change_precision(FLOAT_SCRATCH, operand, true);
                    operand = FLOAT_SCRATCH;
                }
                self.asm.bits_from_xmm(result, operand);
                if may_have_payload {
                    self.if_nan(operand, false, move |emitter| {
                        emitter.asm.mov_imm(result, layout::CANONICAL_NAN)
                    });
                }
                self.asm.alu(Alu::Sub, W64, result, NUMBER_TAG);
            }
            (Boxed, _) => self.unbox(id, None),
            (Int32, Float64 | Float32) => {
                let (operand, result) = (self.int(operand), self.float_result(id));
                self.asm.int_to_float(W32, to == Float32, result, operand);
            }
            (Float64 | Float32, Int32) => {
                let (operand, result) = (self.xmm(operand, from), self.result(id));
                self.asm.float_to_int(W32, from == Float32, result, operand);
            }
            (Float64, Float32) | (Float32, Float64) => {
                let (operand, result) = (self.xmm(operand, from), self.float_result(id));
                self.change_precision(result, operand, from == Float32);
            }
            // No value is both a boolean and a number, so this is never reached.
            _ => _ = self.result(id),
        }
    }

    fn change_precision(&mut self, to: Xmm, from: Xmm, from_single: bool) {
        if to != from {
            self.asm.sse(Sse::XOR, to, to);
        }
        self.asm.sse(Sse::CONVERT.single_if(from_single), to, from);
    }

    /// Unboxes the operand into the result's representation. With an exit, it goes there if the
    /// operand is not an int32, or not a number, as the case may be.
    pub(super) fn unbox(&mut self, id: ValueId, exit: Option<Label>) {
        let operand = self.graph[id].args[0];
        let (kinds, boxed, result) = (self.kinds(operand), self.boxed(operand), self.result(id));
        match self.graph.repr(id) {
            Repr::Int32 => self.unbox_int32(boxed, result, exit),
            Repr::Bool => self.asm.lea(W32, result, boxed.at(-(layout::FALSE as i32))),
            repr => {
                self.unbox_number(boxed, kinds, Xmm(result.0), exit);
                if repr == Repr::Float32 {
                    self.asm.sse(Sse::CONVERT, Xmm(result.0), Xmm(result.0));
                }
            }
        }
    }

    fn unbox_int32(&mut self, boxed: Gpr, result: Gpr, exit: Option<Label>) {
        let done = self.asm.label();
        let tagged_as_double = self.detour(done, move |emitter| {
            match exit {
                Some(exit) => emitter.jump_unless_whole_double(boxed, exit),
                None => emitter.unbox_double(boxed, FLOAT_SCRATCH),
            }
            emitter.asm.float_to_int(W32, false, result, FLOAT_SCRATCH);
        });
        self.asm.alu(Alu::Cmp, W64, boxed, NUMBER_TAG);
        self.asm.jump_if(Cc::BELOW, tagged_as_double);
        self.asm.mov(W32, result, boxed);
        self.asm.bind(done);
    }

    /// For a value without the int32 tag. If it is an int32 all the same, the float scratch gets it.
    pub(super) fn jump_unless_whole_double(&mut self, boxed: Gpr, target: Label) {
        self.asm.test(W64, boxed, NUMBER_TAG);
        self.asm.jump_if(Cc::ZERO, target);
        self.unbox_double(boxed, FLOAT_SCRATCH);
        self.asm.float_to_int(W32, false, SCRATCH, FLOAT_SCRATCH);
        self.asm.int_to_float(W32, false, FLOAT_SCRATCH, SCRATCH);
        self.asm.bits_from_xmm(SCRATCH, FLOAT_SCRATCH);
        self.asm.alu(Alu::Sub, W64, SCRATCH, NUMBER_TAG);
        self.asm.alu(Alu::Cmp, W64, SCRATCH, boxed);
        self.asm.jump_if(Cc::NOT_EQUAL, target);
    }

    pub(super) fn unbox_double(&mut self, boxed: Gpr, result: Xmm) {
        self.asm.lea(W64, SCRATCH, boxed.indexed(NUMBER_TAG, 1));
        self.asm.bits_to_xmm(result, SCRATCH);
    }

    pub(super) fn unbox_number(&mut self, boxed: Gpr, kinds: Kinds, result: Xmm, otherwise: Option<Label>) {
        let done = self.asm.label();
        if let Some(otherwise) = otherwise.filter(|_| kinds == Kinds::ANY) {
            // One comparison tells a double from both an int32 and what is no number.
            let no_double = self.detour(done, move |emitter| {
                emitter.asm.alu(Alu::Cmp, W64, boxed, NUMBER_TAG);
                emitter.asm.jump_if(Cc::BELOW, otherwise);
                emitter.asm.int_to_float(W32, false, result, boxed);
            });
            self.asm.lea(W64, SCRATCH, boxed.indexed(NUMBER_TAG, 1));
            self.asm.alu(Alu::Cmp, W64, SCRATCH, Rm::Literal(layout::NUMBER_TAG - layout::DOUBLE_OFFSET));
            self.asm.jump_if(Cc::ABOVE_OR_EQUAL, no_double);
            self.asm.bits_to_xmm(result, SCRATCH);
            return self.asm.bind(done);
        }
        if kinds.overlaps(Kinds::INT32) {
            let int = self.detour(done, move |emitter| emitter.asm.int_to_float(W32, false, result, boxed));
            self.asm.alu(Alu::Cmp, W64, boxed, NUMBER_TAG);
            self.asm.jump_if(Cc::ABOVE_OR_EQUAL, int);
        }
        if let Some(otherwise) = otherwise.filter(|_| !kinds.within(Kinds::NUMBER)) {
            self.asm.test(W64, boxed, NUMBER_TAG);
            self.asm.jump_if(Cc::ZERO, otherwise);
        }
        self.unbox_double(boxed, result);
        self.asm.bind(done);
    }

    pub(super) fn numeric_to_double(&mut self, id: ValueId) {
        let operand = self.graph[id].args[0];
        let (boxed, result, done) = (self.boxed(operand), self.float_result(id), self.asm.label());
        let no_number = self.detour(done, move |emitter| {
            emitter.asm.alu_imm(Alu::Cmp, W64, boxed, layout::TRUE as i32);
            emitter.asm.set_if(Cc::EQUAL, SCRATCH);
            emitter.asm.int_to_float(W32, false, result, SCRATCH);
            emitter.asm.alu_imm(Alu::Cmp, W64, boxed, layout::UNDEFINED as i32);
            emitter
                .asm
                .unless(Cc::NOT_EQUAL, |asm| asm.sse(Sse::LOAD, result, Rm::Literal(layout::CANONICAL_NAN)));
        });
        self.unbox_number(boxed, self.kinds(operand), result, Some(no_number));
        self.asm.bind(done);
    }

    /// The low half of a 64-bit conversion is right whenever that conversion is in range.
    pub(super) fn truncate(&mut self, id: ValueId) {
        let (operand, result) = (self.xmm(self.graph[id].args[0], Repr::Float64), self.result(id));
        let converted = self.asm.label();
        let huge = self.detour(converted, move |emitter| {
            emitter.asm.bits_from_xmm(result, operand);
            emitter.call_keeping_registers(Helper::Truncate, result, result);
        });
        self.asm.float_to_int(W64, false, SCRATCH, operand);
        self.asm.alu_imm(Alu::Cmp, W64, SCRATCH, 1);
        self.asm.jump_if(Cc::OVERFLOW, huge);
        self.asm.bind(converted);
        self.asm.mov(W32, result, SCRATCH);
    }
}
