//! The operations that give a boolean: order, both equalities, `!` and the nullish test.

use super::Builder;
use crate::bytecode::Operation;
use crate::ir::{Comparison, Constant, Data, Opcode, ValueId};
use crate::runtime::Kinds;

impl Builder<'_> {
    pub(super) fn test(&mut self, operation: Operation) -> Option<ValueId> {
        use Operation::*;
        let comparison = match operation {
            Less => Comparison::Less,
            LessOrEqual => Comparison::LessOrEqual,
            Greater => Comparison::Greater,
            GreaterOrEqual => Comparison::GreaterOrEqual,
            NotEqual | StrictNotEqual => Comparison::NotEqual,
            Equal | StrictEqual | Not | IsNullish => Comparison::Equal,
            _ => return None,
        };
        let as_numbers = match operation {
            Not | IsNullish => Kinds::NONE,
            StrictEqual | StrictNotEqual => Kinds::NUMBER,
            Equal | NotEqual => Kinds::NUMBER | Kinds::BOOLEAN,
            _ => Kinds::NUMERIC,
        };
        let result = self.compare_numbers(comparison, as_numbers).or_else(|| {
            let equal = match operation {
                Not => {
                    let operand = self.operand(0);
                    let truth = self.truth(operand);
                    self.not(truth)
                }
                IsNullish => self.has_kinds(0, Kinds::NULLISH),
                StrictEqual | StrictNotEqual => self.strict_equal(),
                Equal | NotEqual => self.loose_equal()?,
                _ => return None,
            };
            Some(if comparison == Comparison::NotEqual { self.not(equal) } else { equal })
        })?;
        self.prepare_for_branch();
        Some(result)
    }

    /// Compares operands that are expected to be of these kinds.
    fn compare_numbers(&mut self, comparison: Comparison, kinds: Kinds) -> Option<ValueId> {
        if kinds.is_empty() || !self.expects_operands(kinds) {
            return None;
        }
        for index in 0..2 {
            // `number` would let `null` pass along with a mixture, and `null == 0` is false.
            if kinds != Kinds::NUMERIC && !self.expected(index).within(Kinds::NUMBER) {
                self.guard_boxed_operand(index, kinds)?;
            }
        }
        let operands = [self.number(0)?, self.number(1)?];
        Some(if operands.iter().all(|value| self.is_int32(*value)) {
            self.compare_int32(comparison, operands)
        } else {
            self.emit_with(Opcode::CompareF64, Data::Comparison(comparison), &operands)
        })
    }

    pub(super) fn compare_int32(&mut self, comparison: Comparison, operands: [ValueId; 2]) -> ValueId {
        self.emit_with(Opcode::CompareI32, Data::Comparison(comparison), &operands)
    }

    fn not(&mut self, truth: ValueId) -> ValueId {
        match self.graph.as_constant(truth) {
            Some(constant) => self.graph.constant(Constant::boolean(*constant == Constant::boolean(false))),
            None => self.emit(Opcode::Not, &[truth]),
        }
    }

    /// Whether an operand is of these kinds, which is a constant if its type settles it.
    pub(super) fn has_kinds(&mut self, index: usize, kinds: Kinds) -> ValueId {
        let value = self.operand(index);
        for (truth, settled) in [(true, kinds), (false, Kinds::ANY - kinds)] {
            if self.kinds_of(value).within(settled) {
                self.note_type_use(value, settled);
                return self.graph.constant(Constant::boolean(truth));
            }
        }
        self.emit_with(Opcode::HasType, Data::Kinds(kinds), &[value])
    }

    fn strict_equal(&mut self) -> ValueId {
        let operands = self.operands();
        for (this, other) in [(0, 1), (1, 0)] {
            if let Some(&Constant::Singleton(kind)) = self.graph.as_constant(operands[this])
                && !kind.overlaps(Kinds::MAGIC)
            {
                return self.has_kinds(other, kind);
            }
        }
        self.emit(Opcode::StrictEqual, &operands)
    }

    fn loose_equal(&mut self) -> Option<ValueId> {
        if let Some(nullish) = (0..2).find(|index| self.known(*index).within(Kinds::NULLISH)) {
            self.guard_boxed_operand(nullish, Kinds::NULLISH)?;
            return Some(self.has_kinds(1 - nullish, Kinds::NULLISH));
        }
        let alike = [Kinds::STRING, Kinds::OBJECT, Kinds::OBJECT | Kinds::NULLISH];
        let kinds = alike.into_iter().find(|kinds| self.expects_operands(*kinds))?;
        let operands = [self.guard_boxed_operand(0, kinds)?, self.guard_boxed_operand(1, kinds)?];
        let same = self.emit(Opcode::StrictEqual, &operands);
        if operands.iter().any(|value| !self.kinds_of(*value).overlaps(Kinds::NULLISH)) {
            return Some(same);
        }
        // `null == undefined`, too.
        let tests = [self.has_kinds(0, Kinds::NULLISH), self.has_kinds(1, Kinds::NULLISH), same];
        let [left, right, same] = tests.map(|test| self.emit(Opcode::BoolToInt32, &[test]));
        let both = self.emit(Opcode::And, &[left, right]);
        let operands = [self.emit(Opcode::Or, &[both, same]), self.int(0)];
        Some(self.compare_int32(Comparison::NotEqual, operands))
    }
}
