//! Arithmetic and bitwise operators, on int32s where the profile allows and on doubles otherwise.

use super::Builder;
use crate::bytecode::Operation;
use crate::ir::{BailoutKind, Checks, Data, Opcode, ValueId};
use crate::runtime::{Intrinsic, Kinds};

impl Builder<'_> {
    /// An operand as a number, if it is expected to become one without running any code.
    pub(super) fn number(&mut self, index: usize) -> Option<ValueId> {
        let expected = self.expected(index);
        let allowed = [Kinds::NUMBER, Kinds::BOOLEAN].into_iter().find(|kinds| expected.within(*kinds));
        let value = self.guard_operand(index, allowed.unwrap_or(Kinds::NUMERIC))?;
        Some(match allowed {
            Some(Kinds::NUMBER) => value,
            Some(_) => self.emit(Opcode::BoolToInt32, &[value]),
            None => self.emit(Opcode::ToNumber, &[value]),
        })
    }

    /// An operand after ToInt32.
    pub(super) fn bits(&mut self, index: usize) -> Option<ValueId> {
        let number = self.number(index)?;
        Some(if self.is_int32(number) { number } else { self.emit(Opcode::Truncate, &[number]) })
    }

    pub(super) fn is_int32(&self, value: ValueId) -> bool {
        self.kinds_of(value).within(Kinds::INT32)
    }

    pub(super) fn expects_operands(&self, kinds: Kinds) -> bool {
        (0..self.operand_count()).all(|index| self.expected(index).within(kinds))
    }

    /// The reason for guarding that the result is an int32, if it always has been.
    pub(super) fn guess_int32_result(&self) -> Option<BailoutKind> {
        self.guess(BailoutKind::Overflow).filter(|_| self.seen().result().within(Kinds::INT32))
    }

    /// The int32 operation, if its operands are int32s and its result is expected to be one.
    pub(super) fn checked(
        &mut self,
        opcode: Opcode,
        checks: Checks,
        operands: &[ValueId],
    ) -> Option<ValueId> {
        let reason =
            self.guess_int32_result().filter(|_| operands.iter().all(|value| self.is_int32(*value)))?;
        Some(self.guard(opcode, Data::Checks(checks), operands, reason))
    }

    pub(super) fn arithmetic(&mut self, operation: Operation) -> Option<ValueId> {
        use Operation::*;
        if !self.expects_operands(Kinds::NUMERIC) {
            return None;
        }
        let left = self.number(0)?;
        let operands =
            [left, if matches!(operation, Increment | Decrement) { self.int(1) } else { self.number(1)? }];
        let (int32, checks, float64) = match operation {
            Add | Increment => (Opcode::AddI32, Checks::OVERFLOW, Opcode::AddF64),
            Subtract | Decrement => (Opcode::SubI32, Checks::OVERFLOW, Opcode::SubF64),
            Multiply => (Opcode::MulI32, Checks::ALL, Opcode::MulF64),
            Divide => (Opcode::DivI32, Checks::ALL, Opcode::DivF64),
            Remainder => (Opcode::RemI32, Checks::ALL, Opcode::RemF64),
            Power => return Some(self.emit_with(Opcode::Math2, Data::Intrinsic(Intrinsic::Pow), &operands)),
            _ => return None,
        };
        Some(self.checked(int32, checks, &operands).unwrap_or_else(|| self.emit(float64, &operands)))
    }

    pub(super) fn negate(&mut self) -> Option<ValueId> {
        let operand = [self.number(0)?];
        Some(
            self.checked(Opcode::NegI32, Checks::ALL, &operand)
                .unwrap_or_else(|| self.emit(Opcode::NegF64, &operand)),
        )
    }

    pub(super) fn bitwise(&mut self, operation: Operation) -> Option<ValueId> {
        use Operation::*;
        if !self.expects_operands(Kinds::NUMERIC) {
            return None;
        }
        let operands = [self.bits(0)?, if operation == BitNot { self.int(-1) } else { self.bits(1)? }];
        let opcode = match operation {
            BitAnd => Opcode::And,
            BitOr => Opcode::Or,
            BitXor | BitNot => Opcode::Xor,
            ShiftLeft => Opcode::Shl,
            ShiftRight => Opcode::Sar,
            ShiftRightUnsigned => Opcode::Shr,
            _ => return None,
        };
        let result = self.emit(opcode, &operands);
        Some(if opcode == Opcode::Shr { self.read_unsigned(result) } else { result })
    }

    /// The number that these bits are when they have no sign.
    pub(super) fn read_unsigned(&mut self, bits: ValueId) -> ValueId {
        match self.guess_int32_result() {
            Some(reason) => self.guard(Opcode::GuardNonNegative, Data::None, &[bits], reason),
            None => self.emit(Opcode::Unsigned, &[bits]),
        }
    }
}
