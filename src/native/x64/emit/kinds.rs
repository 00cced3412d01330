//! Tests of a boxed value's kind, which skip whatever its declared type already rules out.

use smallvec::SmallVec;

use super::Emitter;
use crate::ir::{Constant, ValueId};
use crate::native::x64::encode::{Alu, Cc, Gpr, Label, Width::*};
use crate::native::x64::registers::{NOT_POINTER, NUMBER_TAG, SCRATCH};
use crate::runtime::{Class, Kinds, layout};

/// The sets that have a test of their own, besides each single kind.
const GROUPS: [Kinds; 5] = [Kinds::NUMBER, Kinds::COUNTED, Kinds::MAGIC, Kinds::BOOLEAN, Kinds::NULLISH];

/// Sets with a test each, which together tell `wanted` from the rest of `possible`.
fn cover(wanted: Kinds, possible: Kinds) -> SmallVec<[Kinds; 4]> {
    let mut left = wanted & possible;
    let mut tests = SmallVec::new();
    for group in GROUPS {
        let is_better_than_singles =
            group.overlaps(Kinds::NUMBER | Kinds::COUNTED) || (group & left).iter().count() > 1;
        if group.overlaps(left) && (group & possible).within(left) && is_better_than_singles {
            tests.push(group);
            left = left - group;
        }
    }
    tests.extend(left.iter());
    tests
}

fn cost(tests: &[Kinds]) -> usize {
    let of_one = |test: &Kinds| match *test {
        Kinds::DOUBLE => 5,
        Kinds::INT32
        | Kinds::STRING
        | Kinds::OBJECT
        | Kinds::CELL
        | Kinds::SYMBOL
        | Kinds::NONZERO_BIGINT => 3,
        _ => 2,
    };
    tests.iter().map(of_one).sum()
}

impl Emitter<'_> {
    /// Jumps if the value, which is of the `possible` kinds, is of the `wanted` ones.
    pub(super) fn jump_if_kind(&mut self, value: Gpr, possible: Kinds, wanted: Kinds, target: Label) {
        let (taken, not_taken) = (cover(wanted, possible), cover(possible - wanted, possible));
        if cost(&taken) <= cost(&not_taken) {
            return taken.into_iter().for_each(|test| self.test_kind(value, possible, test, true, target));
        }
        let Some((last, others)) = not_taken.split_last() else { return self.asm.jump(target) };
        let done = self.asm.label();
        others.iter().for_each(|test| self.test_kind(value, possible, *test, true, done));
        self.test_kind(value, possible, *last, false, target);
        self.asm.bind(done);
    }

    /// Jumps if the test of one group, or of one kind, gives `when`.
    fn test_kind(&mut self, value: Gpr, possible: Kinds, test: Kinds, when: bool, target: Label) {
        let done = self.asm.label();
        let (yes, no) = if when { (target, done) } else { (done, target) };
        let passes = match test {
            Kinds::NUMBER => {
                self.asm.test(W64, value, NUMBER_TAG);
                Cc::NOT_ZERO
            }
            Kinds::COUNTED => {
                self.asm.test(W64, value, NOT_POINTER);
                Cc::ZERO
            }
            Kinds::INT32 => {
                let tagged_as_double =
                    self.detour(yes, move |emitter| emitter.jump_unless_whole_double(value, no));
                self.asm.alu(Alu::Cmp, W64, value, NUMBER_TAG);
                if when {
                    self.asm.jump_if(Cc::ABOVE_OR_EQUAL, yes);
                    self.asm.test(W64, value, NUMBER_TAG);
                }
                self.asm.jump_if(if when { Cc::NOT_ZERO } else { Cc::BELOW }, tagged_as_double);
                return self.asm.bind(done);
            }
            Kinds::DOUBLE => {
                self.test_kind(value, possible, Kinds::NUMBER, false, no);
                self.test_kind(value, possible, Kinds::INT32, !when, target);
                return self.asm.bind(done);
            }
            counted if counted.within(Kinds::COUNTED) => {
                self.test_tag(value, possible, layout::tag(counted), no)
            }
            Kinds::MAGIC => self.test_masked(value, layout::MAGIC_MASK, layout::HOLE),
            Kinds::BOOLEAN => self.test_masked(value, !1, layout::FALSE),
            Kinds::NULLISH => self.test_masked(value, layout::NULLISH_MASK, layout::NULL),
            single => {
                let bits = Constant::Singleton(single).to_value(&self.graph.linkage).bits();
                self.asm.alu_imm(Alu::Cmp, W64, value, bits as i32);
                Cc::EQUAL
            }
        };
        self.asm.jump_if(passes.is(when), target);
        self.asm.bind(done);
    }

    fn test_tag(&mut self, value: Gpr, possible: Kinds, tag: u8, no: Label) -> Cc {
        self.jump_unless_pointer(value, possible, no);
        self.asm.alu_imm(Alu::Cmp, W8, value.at(layout::TAG), tag.into());
        Cc::EQUAL
    }

    fn test_masked(&mut self, value: Gpr, mask: u64, bits: u64) -> Cc {
        self.asm.lea(W64, SCRATCH, value.at(-(bits as i32)));
        self.asm.test_imm(W64, SCRATCH, mask as i32);
        Cc::EQUAL
    }

    pub(super) fn jump_unless_pointer(&mut self, value: Gpr, possible: Kinds, target: Label) {
        if !possible.within(Kinds::COUNTED) {
            self.asm.test(W64, value, NOT_POINTER);
            self.asm.jump_if(Cc::NOT_ZERO, target);
        }
    }

    pub(super) fn jump_unless_class(&mut self, value: Gpr, possible: Kinds, class: Class, target: Label) {
        self.jump_unless_pointer(value, possible, target);
        self.asm.alu_imm(Alu::Cmp, W8, value.at(layout::CLASS), class as i32);
        self.asm.jump_if(Cc::NOT_EQUAL, target);
    }

    pub(super) fn type_name(&mut self, id: ValueId) {
        let operand = self.graph[id].args[0];
        let (possible, value, result) = (self.kinds(operand), self.boxed(operand), self.early_result(id));
        let (done, no_function) = (self.asm.label(), self.asm.label());
        self.load_bits(result, self.linked.type_name("function"));
        self.jump_unless_class(value, possible, Class::Function, no_function);
        self.asm.jump(done);
        self.asm.bind(no_function);
        for (name, kinds) in [
            ("number", Kinds::NUMBER),
            ("string", Kinds::STRING),
            ("object", Kinds::OBJECT | Kinds::NULL),
            ("boolean", Kinds::BOOLEAN),
            ("symbol", Kinds::SYMBOL),
            ("bigint", Kinds::BIGINT),
        ] {
            self.load_bits(result, self.linked.type_name(name));
            self.jump_if_kind(value, possible, kinds, done);
        }
        self.load_bits(result, self.linked.type_name("undefined"));
        self.asm.bind(done);
    }
}
