//! Calls of the built-ins that have instructions of their own.

use super::Builder;
use crate::ir::{BailoutKind, Callee, Checks, Data, Opcode, ValueId};
use crate::runtime::{self, Class, Intrinsic, Kinds, Model, Target};

/// The operands of a call are the callee, `this`, and then the arguments.
const THIS: usize = 1;
const FIRST: usize = 2;
const SECOND: usize = 3;

impl Builder<'_> {
    pub(super) fn call_intrinsic(&mut self) -> Option<ValueId> {
        let runtime::Callee::One { target: Target::Intrinsic(intrinsic), .. } = self.seen().callee() else {
            return None;
        };
        let (model, arity) = (intrinsic.definition().model, intrinsic.definition().arity);
        if matches!(model, Model::Call | Model::Generic) || self.operand_count() != FIRST + arity {
            return None;
        }
        let operands_suit = if model == Model::ArrayPush {
            self.seen().receiver_class() == Some(Class::Array)
        } else {
            (FIRST..self.operand_count()).all(|index| self.expected(index).within(Kinds::NUMERIC))
        };
        if !operands_suit {
            return None;
        }
        self.with_callee(0, Callee::Intrinsic(intrinsic))?;
        match model {
            Model::Uninterpreted => self.math(intrinsic),
            Model::Rounding => {
                let rounded = self.math(intrinsic)?;
                match self.guess_int32_result() {
                    Some(reason) => Some(self.guard_kinds(rounded, Kinds::INT32, reason)),
                    None => Some(rounded),
                }
            }
            Model::Abs => {
                let number = self.number(FIRST)?;
                let int32 = self.checked(Opcode::AbsI32, Checks::OVERFLOW, &[number]);
                Some(int32.unwrap_or_else(|| self.emit(Opcode::AbsF64, &[number])))
            }
            Model::Sqrt => self.number(FIRST).map(|number| self.emit(Opcode::SqrtF64, &[number])),
            Model::Fround => self.number(FIRST).map(|number| self.emit(Opcode::Fround, &[number])),
            Model::Clz32 => self.bits(FIRST).map(|bits| self.emit(Opcode::Clz, &[bits])),
            Model::Imul => {
                let operands = [self.bits(FIRST)?, self.bits(SECOND)?];
                Some(self.emit_with(Opcode::MulI32, Data::Checks(Checks::NONE), &operands))
            }
            Model::Min => self.extremum(Opcode::MinI32, Opcode::MinF64),
            Model::Max => self.extremum(Opcode::MaxI32, Opcode::MaxF64),
            Model::CharCodeAt => self.char_code_at(),
            Model::ArrayPush => self.push_element(),
            Model::Call | Model::Generic => None,
        }
    }

    fn math(&mut self, intrinsic: Intrinsic) -> Option<ValueId> {
        let first = self.number(FIRST)?;
        if intrinsic.definition().arity == 1 {
            return Some(self.emit_with(Opcode::Math1, Data::Intrinsic(intrinsic), &[first]));
        }
        let second = self.number(SECOND)?;
        Some(self.emit_with(Opcode::Math2, Data::Intrinsic(intrinsic), &[first, second]))
    }

    fn extremum(&mut self, int32: Opcode, float64: Opcode) -> Option<ValueId> {
        let operands = [self.number(FIRST)?, self.number(SECOND)?];
        let opcode = if operands.iter().all(|value| self.is_int32(*value)) { int32 } else { float64 };
        Some(self.emit(opcode, &operands))
    }

    fn char_code_at(&mut self) -> Option<ValueId> {
        let reason = self.guess(BailoutKind::Bounds).filter(|_| self.seen().result().within(Kinds::INT32))?;
        let (string, index) =
            (self.guard_unprofiled_operand(THIS, Kinds::STRING)?, self.guard_operand(FIRST, Kinds::INT32)?);
        let length = self.emit(Opcode::StringLength, &[string]);
        let index = self.guard(Opcode::GuardBounds, Data::None, &[index, length], reason);
        Some(self.emit(Opcode::CharCode, &[string, index]))
    }

    fn push_element(&mut self) -> Option<ValueId> {
        let (reason, array) = (self.guess(BailoutKind::Append)?, self.with_class(THIS, Class::Array)?);
        let operands =
            [self.guard(Opcode::GuardAppendable, Data::None, &[array], reason), self.operand(FIRST)];
        self.emit(Opcode::Append, &operands);
        Some(self.emit(Opcode::DenseLength, &[array]))
    }
}
