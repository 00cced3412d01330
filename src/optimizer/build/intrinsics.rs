//! Calls of the built-ins that have instructions of their own.

use std::ops::Range;

use super::{Builder, Next};
use crate::bytecode::Operation;
use crate::ir::{BailoutKind, Callee, Checks, Data, HOLES_LIMIT, Opcode, ValueId};
use crate::runtime::{self, Class, Intrinsic, Kinds, Model, Target};

/// The operands of a call are the callee, `this`, and then the arguments.
const THIS: usize = 1;
const FIRST: usize = 2;
const SECOND: usize = 3;

impl Builder<'_> {
    /// The intrinsic that has always been the callee.
    pub(super) fn seen_intrinsic(&self) -> Option<Intrinsic> {
        match self.seen().callee() {
            runtime::Callee::One { target: Target::Intrinsic(intrinsic), .. } => Some(intrinsic),
            _ => None,
        }
    }

    pub(super) fn call_intrinsic(&mut self) -> Option<ValueId> {
        let intrinsic = self.seen_intrinsic()?;
        let (model, arity) = (intrinsic.definition().model, intrinsic.definition().arity);
        if model == Model::NewArray {
            return self.construct_array(FIRST..self.operand_count());
        }
        if matches!(model, Model::Call | Model::Apply | Model::IsArray | Model::ArrayLoop(_))
            || self.operand_count() != FIRST + arity
        {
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
            Model::Call | Model::Apply | Model::IsArray | Model::NewArray | Model::ArrayLoop(_) => None,
        }
    }

    /// The operands of `Construct` are the callee, the arguments, `new.target` and `this`.
    pub(super) fn construct_intrinsic(&mut self, count: usize) -> Option<ValueId> {
        self.seen_intrinsic().filter(|intrinsic| *intrinsic == Intrinsic::ArrayConstructor)?;
        let [callee, new_target] = [0, count + 1].map(|index| self.operand(index));
        if self.graph.origin(callee) != self.graph.origin(new_target) {
            return None;
        }
        self.construct_array(1..count + 1)
    }

    fn construct_array(&mut self, arguments: Range<usize>) -> Option<ValueId> {
        // The profile has the arguments first.
        let takes_length = arguments.len() == 1 && self.seen().operand(0).within(Kinds::INT32);
        let reason = self.guess(BailoutKind::Bounds).filter(|_| takes_length || arguments.is_empty())?;
        self.with_callee(0, Callee::Intrinsic(Intrinsic::ArrayConstructor))?;
        if arguments.is_empty() {
            return Some(self.emit(Opcode::NewArray, &[]));
        }
        let operands =
            [self.guard_unprofiled_operand(arguments.start, Kinds::INT32)?, self.int(HOLES_LIMIT as i32)];
        let length = self.guard(Opcode::GuardBounds, Data::None, &operands, reason);
        Some(self.emit(Opcode::NewHoles, &[length]))
    }

    /// `Array.isArray`. An object of another class may be a proxy of an array, so that is left to the runtime.
    pub(super) fn test_for_array(&mut self, operation: Operation) -> Option<Next> {
        self.seen_intrinsic()
            .filter(|intrinsic| *intrinsic == Intrinsic::IsArray && operation == Operation::Call(1))?;
        self.with_callee(0, Callee::Intrinsic(Intrinsic::IsArray))?;
        let (value, mut finished) = (self.operand(FIRST), Vec::new());
        let is_array = self.emit_with(Opcode::HasClass, Data::Class(Class::Array), &[value]);
        self.when(is_array, &mut finished, |builder| builder.give_truth(true));
        if let Some(reason) = self.guess(BailoutKind::Class) {
            self.guard_primitive(value, reason);
        } else {
            let is_object = self.emit_with(Opcode::HasType, Data::Kinds(Kinds::OBJECT), &[value]);
            self.when(is_object, &mut finished, |builder| builder.generic(operation));
        }
        self.give_truth(false);
        finished.push(self.take_path());
        Some(self.merge_returns(finished))
    }

    /// `ToArguments`.
    pub(super) fn forward_to_apply(&mut self) -> Option<ValueId> {
        self.seen_intrinsic().filter(|intrinsic| *intrinsic == Intrinsic::FunctionApply)?;
        self.with_callee(1, Callee::Intrinsic(Intrinsic::FunctionApply))?;
        Some(self.operand(0))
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
