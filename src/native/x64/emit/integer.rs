//! Arithmetic on int32s. A checked operation reaches its exit with every operand as it found it.

use super::Emitter;
use super::operands::Source;
use crate::ir::machine_code::Content;
use crate::ir::{Checks, Opcode, ValueId};
use crate::native::x64::encode::{Alu, Cc, Gpr, Label, Rm, Shift, Width::*};
use crate::native::x64::registers::{RAX, RDX, SCRATCH};
use crate::optimizer::Fault;

/// The exit, for each check that the instruction makes.
#[derive(Clone, Copy, Default)]
struct Exits {
    overflow: Option<Label>,
    negative_zero: Option<Label>,
}

impl Emitter<'_> {
    fn exits(&mut self, id: ValueId) -> Exits {
        let Checks { overflow, negative_zero } = *self.graph[id].data.checks();
        if !self.graph[id].may_bail_out() {
            return Exits::default();
        }
        let exit = self.bailout(id);
        Exits { overflow: overflow.then_some(exit), negative_zero: negative_zero.then_some(exit) }
    }

    pub(super) fn count_leading_zeros(&mut self, id: ValueId) {
        let (operand, result) = (self.int(self.graph[id].args[0]), self.result(id));
        self.asm.mov_imm(SCRATCH, 63);
        self.asm.highest_bit(result, operand);
        self.asm.mov_if(Cc::ZERO, result, SCRATCH);
        self.asm.alu_imm(Alu::Xor, W32, result, 31);
    }

    /// Gives the second operand if the first compares with it in this way, and else the first.
    pub(super) fn take_second_if(&mut self, id: ValueId, cc: Cc) {
        let (left, right) = self.constant_last(id);
        let (result, right) = (Gpr(self.overwriting(id, left)), self.int(right));
        self.asm.alu(Alu::Cmp, W32, result, right);
        self.asm.mov_if(cc, result, right);
    }

    fn exit_if(&mut self, cc: Cc, exit: Option<Label>) {
        if let Some(exit) = exit {
            self.asm.jump_if(cc, exit);
        }
    }

    pub(super) fn add_or_subtract(&mut self, id: ValueId, op: Alu) {
        let exits = self.exits(id);
        let (left, right) = self.constant_last(id);
        if let (None, Some(constant)) = (exits.overflow, self.constant_int(right)) {
            let (left, result) = (self.int(left), self.result(id));
            return self.asm.lea(
                W32,
                result,
                left.at(if op == Alu::Add { constant } else { constant.wrapping_neg() }),
            );
        }
        if exits.overflow.is_none() && op == Alu::Add {
            let (left, right, result) = (self.int(left), self.int(right), self.result(id));
            return self.asm.lea(W32, result, left.indexed(right, 1));
        }
        let (result, right) = (Gpr(self.overwriting(id, left)), self.int_source(right));
        self.alu(op, W32, result, right);
        // The exit may read the left operand from the result's register, so the operation is undone.
        let undo = exits.overflow.map(|exit| {
            self.detour(exit, move |emitter| match right {
                Source::Place(place) if place == result.into() => {
                    emitter.asm.shift_imm(Shift::RightThroughCarry, W32, result, 1)
                }
                _ => emitter.alu(if op == Alu::Add { Alu::Sub } else { Alu::Add }, W32, result, right),
            })
        });
        self.exit_if(Cc::OVERFLOW, undo);
    }

    pub(super) fn multiply(&mut self, id: ValueId) {
        let exits = self.exits(id);
        let (left, right) = self.constant_last(id);
        let is_checked = self.graph[id].may_bail_out();
        if let Some(factor) = self.constant_int(right) {
            let (left, result) = (self.int(left), self.result(id));
            if factor <= 0 && exits.negative_zero.is_some() {
                self.asm.test(W32, left, left);
                self.exit_if(if factor == 0 { Cc::SIGN } else { Cc::ZERO }, exits.negative_zero);
            }
            if exits.overflow.is_none() {
                return self.asm.mul_imm(result, left, factor);
            }
            self.asm.mul_imm(SCRATCH, left, factor);
            self.exit_if(Cc::OVERFLOW, exits.overflow);
            return self.asm.mov(W32, result, SCRATCH);
        }
        if !is_checked {
            let (result, right) = (Gpr(self.overwriting(id, left)), self.anywhere(right));
            return self.asm.mul(W32, result, right);
        }
        let (left, right, result) = (self.int(left), self.int(right), self.early_result(id));
        self.asm.mov(W32, result, left);
        self.asm.mul(W32, result, right);
        self.exit_if(Cc::OVERFLOW, exits.overflow);
        let Some(exit) = exits.negative_zero else { return };
        let done = self.asm.label();
        let zero = self.out_of_line(move |emitter| {
            // A product that merely wrapped to zero has no zero factor.
            for (factor, other) in [(left, right), (right, left)] {
                emitter.asm.test(W32, factor, factor);
                emitter.asm.unless(Cc::NOT_ZERO, |asm| {
                    asm.test(W32, other, other);
                    asm.jump_if(Cc::SIGN, exit);
                });
            }
            emitter.asm.jump(done);
        });
        self.asm.test(W32, result, result);
        self.asm.jump_if(Cc::ZERO, zero);
        self.asm.bind(done);
    }

    /// Gives the quotient or the remainder.
    pub(super) fn divide(&mut self, id: ValueId) {
        let exits = self.exits(id);
        match self.constant_int(self.graph[id].args[1]) {
            Some(divisor) if divisor.unsigned_abs() > 1 && self.graph[id].opcode != Opcode::DivRemI32 => {
                self.divide_by_constant(id, divisor, exits)
            }
            _ => self.divide_by_register(id, exits),
        }
    }

    /// The processor traps on a divisor of 0, and may on -1, so those two go out of line.
    fn divide_by_register(&mut self, id: ValueId, exits: Exits) {
        let inst = &self.graph[id];
        let wants_quotient = inst.opcode == Opcode::DivI32;
        let (dividend, divisor) = (self.int(inst.args[0]), self.int(inst.args[1]));
        let (in_rax, in_rdx) = match inst.opcode {
            Opcode::DivI32 => (Content::Value(id), Content::Nothing),
            Opcode::DivRemI32 => (Content::Quotient(id), Content::Value(id)),
            _ => (Content::Nothing, Content::Value(id)),
        };
        self.second_results[id] = Some(self.reserve(RAX, in_rax));
        self.reserve(RDX, in_rdx);
        let divided = self.asm.label();
        let special = self.detour(divided, move |emitter| {
            emitter.asm.mov_imm(RDX, 0);
            emitter.asm.test(W32, divisor, divisor);
            emitter.exit_if(Cc::ZERO, exits.overflow);
            emitter.asm.mul(W32, RAX, divisor);
            emitter.exit_if(Cc::OVERFLOW, exits.overflow.filter(|_| wants_quotient));
        });
        self.asm.mov(W32, RAX, dividend);
        self.asm.lea(W32, SCRATCH, divisor.at(1));
        self.asm.alu_imm(Alu::Cmp, W32, SCRATCH, 1);
        self.asm.jump_if(Cc::BELOW_OR_EQUAL, special);
        self.asm.divide(divisor);
        self.asm.bind(divided);
        if wants_quotient && exits.overflow.is_some() {
            self.asm.test(W32, RDX, RDX);
            self.exit_if(Cc::NOT_ZERO, exits.overflow);
        }
        let Some(exit) = exits.negative_zero else { return };
        let (zero, witness) = if wants_quotient { (dividend, divisor) } else { (RDX, dividend) };
        self.exit_on_negative_zero(zero, witness, exit);
    }

    /// The division has left the quotient in a register. Only its checks are still to be made.
    pub(super) fn take_quotient(&mut self, id: ValueId) {
        let (division, exits) = (self.graph[id].args[0], self.exits(id));
        let quotient = self.second_results[division].expect("the division dominates its second result");
        let quotient = Gpr(self.virtual_in_register(quotient));
        if self.graph[id].may_bail_out() {
            let (dividend, divisor) =
                (self.int(self.graph[division].args[0]), self.int(self.graph[division].args[1]));
            if exits.overflow.is_some() {
                self.asm.test(W32, divisor, divisor);
                self.exit_if(Cc::ZERO, exits.overflow);
                self.asm.mov(W32, SCRATCH, quotient);
                self.asm.mul(W32, SCRATCH, divisor);
                self.exit_if(Cc::OVERFLOW, exits.overflow);
                self.asm.alu(Alu::Cmp, W32, SCRATCH, dividend);
                self.exit_if(Cc::NOT_EQUAL, exits.overflow);
            }
            if let Some(exit) = exits.negative_zero {
                self.exit_on_negative_zero(dividend, divisor, exit);
            }
        }
        let result = self.result(id);
        self.asm.mov(W32, result, quotient);
    }

    /// Exits if `zero` is zero and `witness` is negative. The sign is tested first, since it is the easier
    /// one to predict.
    fn exit_on_negative_zero(&mut self, zero: Gpr, witness: Gpr, exit: Label) {
        self.asm.test(W32, witness, witness);
        self.asm.unless(Cc::NO_SIGN, |asm| {
            asm.test(W32, zero, zero);
            asm.jump_if(Cc::ZERO, exit);
        });
    }

    /// Multiplies by a reciprocal, after Granlund and Montgomery, "Division by Invariant Integers using
    /// Multiplication", section 5. The whole product fits in 64 bits.
    fn divide_by_constant(&mut self, id: ValueId, divisor: i32, exits: Exits) {
        let inst = &self.graph[id];
        let (dividend, result) = (self.int(inst.args[0]), self.early_result(id));
        let size = divisor.unsigned_abs();
        if inst.opcode == Opcode::RemI32 && size.is_power_of_two() {
            return self.remainder_by_power_of_two(dividend, result, size, exits);
        }
        if let Some(exit) = exits.overflow.filter(|_| divisor > 0 && size.is_power_of_two()) {
            self.asm.test_imm(W32, dividend, divisor - 1);
            self.asm.jump_if(Cc::NOT_ZERO, exit);
            self.asm.mov(W32, result, dividend);
            return self.asm.shift_imm(Shift::RightSigned, W32, result, size.ilog2() as u8);
        }
        let shift = 31 + size.next_power_of_two().ilog2();
        self.asm.sign_extend(SCRATCH, dividend);
        self.asm.mov_imm(result, (1 << shift) / u64::from(size) + 1);
        self.asm.mul(W64, result, SCRATCH);
        self.asm.shift_imm(Shift::RightSigned, W64, result, shift as u8);
        self.asm.shift_imm(Shift::RightSigned, W32, SCRATCH, 31);
        self.asm.alu(Alu::Sub, W32, result, SCRATCH);
        if inst.opcode == Opcode::RemI32 {
            self.asm.mul_imm(result, result, (size as i32).wrapping_neg());
            self.asm.alu(Alu::Add, W32, result, dividend);
        } else {
            if divisor < 0 {
                self.asm.neg(result);
            }
            if exits.overflow.is_some() {
                self.asm.mul_imm(SCRATCH, result, divisor);
                self.asm.alu(Alu::Cmp, W32, SCRATCH, dividend);
                self.exit_if(Cc::NOT_EQUAL, exits.overflow);
            }
        }
        match exits.negative_zero {
            Some(exit) if inst.opcode == Opcode::RemI32 => self.exit_on_negative_zero(result, dividend, exit),
            Some(exit) if divisor < 0 => {
                self.asm.test(W32, dividend, dividend);
                self.asm.jump_if(Cc::ZERO, exit);
            }
            _ => {}
        }
    }

    fn remainder_by_power_of_two(&mut self, dividend: Gpr, result: Gpr, size: u32, exits: Exits) {
        let (mask, done) = ((size - 1) as i32, self.asm.label());
        let negative = self.detour(done, move |emitter| {
            emitter.asm.neg(result);
            emitter.asm.alu_imm(Alu::And, W32, result, mask);
            emitter.asm.neg(result);
            emitter.exit_if(Cc::ZERO, exits.negative_zero);
        });
        self.asm.mov(W32, result, dividend);
        // Planted fault.
        if !self.has_fault(Fault::RemainderSign) {
            self.asm.test(W32, result, result);
            self.asm.jump_if(Cc::SIGN, negative);
        }
        self.asm.alu_imm(Alu::And, W32, result, mask);
        self.asm.bind(done);
    }

    pub(super) fn negate(&mut self, id: ValueId) {
        let exits = self.exits(id);
        let (operand, result) = (self.int(self.graph[id].args[0]), self.early_result(id));
        self.asm.mov(W32, result, operand);
        self.asm.neg(result);
        self.exit_if(Cc::OVERFLOW, exits.overflow);
        match self.graph[id].opcode {
            Opcode::AbsI32 => self.asm.mov_if(Cc::SIGN, result, operand),
            _ => self.exit_if(Cc::ZERO, exits.negative_zero),
        }
    }

    pub(super) fn bitwise(&mut self, id: ValueId, op: Alu) {
        let (left, right) = self.constant_last(id);
        let (result, right) = (Gpr(self.overwriting(id, left)), self.int_source(right));
        self.alu(op, W32, result, right);
    }

    pub(super) fn shift(&mut self, id: ValueId, shift: Shift) {
        let args = &self.graph[id].args;
        let (result, count) = (Gpr(self.overwriting(id, args[0])), self.int_source(args[1]));
        match count {
            Source::Immediate(count) => self.asm.shift_imm(shift, W32, result, count as u8 & 31),
            Source::Place(count) => self.shift_by(shift, result, count),
        }
    }

    fn shift_by(&mut self, shift: Shift, result: Gpr, count: Rm) {
        self.asm.mov(W32, SCRATCH, count);
        // Planted fault.
        if self.has_fault(Fault::WideShift) && shift == Shift::Left {
            self.asm.shift_by_cl(shift, W64, result);
            return self.asm.mov(W32, result, result);
        }
        self.asm.shift_by_cl(shift, W32, result);
    }
}
