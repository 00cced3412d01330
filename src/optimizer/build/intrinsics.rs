//! Calls of the built-ins that have instructions of their own.

use super::Builder;
use crate::ir::{BailoutKind, Callee, Checks, Data, Opcode, ValueId};
use crate::runtime::{self, Class, Intrinsic, Kinds, Target};

/// The operands of a call are the callee, `this`, and then the arguments.
const THIS: usize = 1;
const FIRST: usize = 2;
const SECOND: usize = 3;

impl Builder<'_> {
    pub(super) fn call_intrinsic(&mut self) -> Option<ValueId> {
        use Intrinsic::*;
        let runtime::Callee::One { target: Target::Intrinsic(intrinsic), .. } = self.seen().callee() else {
            return None;
        };
        let arguments = self.operand_count() - FIRST;
        let are_numeric =
            (FIRST..self.operand_count()).all(|index| self.expected(index).within(Kinds::NUMERIC));
        let is_usual = match intrinsic {
            FunctionCall | FunctionApply => false,
            ArrayPush => arguments == 1 && self.seen().receiver_class() == Some(Class::Array),
            Min | Max | Imul | Pow | Atan2 => arguments == 2 && are_numeric,
            _ => arguments == 1 && are_numeric,
        };
        is_usual.then_some(())?;
        self.with_callee(0, Callee::Intrinsic(intrinsic))?;
        let which = Data::Intrinsic(intrinsic);
        Some(match intrinsic {
            ArrayPush => self.push_element()?,
            CharCodeAt => self.char_code_at()?,
            Imul => {
                let operands = [self.bits(FIRST)?, self.bits(SECOND)?];
                self.emit_with(Opcode::MulI32, Data::Checks(Checks::NONE), &operands)
            }
            Clz32 => self.bits(FIRST).map(|bits| self.emit(Opcode::Clz, &[bits]))?,
            Min | Max => {
                let operands = [self.number(FIRST)?, self.number(SECOND)?];
                let [int32, float64] = if intrinsic == Min {
                    [Opcode::MinI32, Opcode::MinF64]
                } else {
                    [Opcode::MaxI32, Opcode::MaxF64]
                };
                self.emit(
                    if operands.iter().all(|value| self.is_int32(*value)) { int32 } else { float64 },
                    &operands,
                )
            }
            Pow | Atan2 => {
                let operands = [self.number(FIRST)?, self.number(SECOND)?];
                self.emit_with(Opcode::Math2, which, &operands)
            }
            _ => self.number(FIRST).map(|number| self.math(intrinsic, number))?,
        })
    }

    /// A `Math` function of one number.
    fn math(&mut self, intrinsic: Intrinsic, number: ValueId) -> ValueId {
        use Intrinsic::*;
        let result = match intrinsic {
            Abs => self
                .checked(Opcode::AbsI32, Checks::OVERFLOW, &[number])
                .unwrap_or_else(|| self.emit(Opcode::AbsF64, &[number])),
            Sqrt => self.emit(Opcode::SqrtF64, &[number]),
            Fround => self.emit(Opcode::Fround, &[number]),
            _ => self.emit_with(Opcode::Math1, Data::Intrinsic(intrinsic), &[number]),
        };
        match self.guess_int32_result().filter(|_| matches!(intrinsic, Floor | Ceil | Round | Trunc | Sign)) {
            Some(reason) => self.guard_kinds(result, Kinds::INT32, reason),
            None => result,
        }
    }

    fn char_code_at(&mut self) -> Option<ValueId> {
        let reason = self.guess(BailoutKind::Bounds).filter(|_| self.seen().result().within(Kinds::INT32))?;
        let (string, index) = (self.insist(THIS, Kinds::STRING)?, self.narrow(FIRST, Kinds::INT32)?);
        let length = self.emit(Opcode::StringLength, &[string]);
        let index = self.guard(Opcode::GuardBounds, Data::None, &[index, length], reason);
        Some(self.emit(Opcode::CharCode, &[string, index]))
    }

    fn push_element(&mut self) -> Option<ValueId> {
        let (reason, array) = (self.guess(BailoutKind::Shape)?, self.with_class(THIS, Class::Array)?);
        let operands =
            [self.guard(Opcode::GuardAppendable, Data::None, &[array], reason), self.operand(FIRST)];
        self.emit(Opcode::Append, &operands);
        Some(self.emit(Opcode::DenseLength, &[array]))
    }
}
