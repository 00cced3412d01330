//! Conditions. Each is emitted as a jump, so that a branch or a guard needs no bool in between.

use super::Emitter;
use super::operands::Source;
use crate::ir::machine_code::Helper;
use crate::ir::{Callee, Comparison, Opcode, Repr, ShapeId, ValueId};
use crate::native::x64::encode::{Alu, Cc, Gpr, Label, Rm, Sse, Width::*, Xmm};
use crate::native::x64::registers::{FLOAT_SCRATCH, NUMBER_TAG, SCRATCH};
use crate::optimizer::Fault;
use crate::runtime::{Class, Kinds, layout};

/// Where a test goes. One of the two labels is bound right after it.
#[derive(Clone, Copy)]
struct Targets {
    yes: Label,
    no: Label,
    /// The answer on which the test must jump. On the other it may fall through.
    when: bool,
}

impl Targets {
    fn far(self) -> Label {
        if self.when { self.yes } else { self.no }
    }
}

impl Emitter<'_> {
    /// Jumps if a bool operand, which may be folded, is `when`.
    pub(super) fn jump_if_bool(&mut self, value: ValueId, when: bool, target: Label) {
        let home = self.plan.home(value);
        if self.plan.is_folded(home) {
            return self.condition(home, when, target);
        }
        let value = self.gpr(value, Repr::Bool);
        self.asm.test(W32, value, value);
        self.asm.jump_if(Cc::NOT_ZERO.is(when), target);
    }

    pub(super) fn condition_as_value(&mut self, id: ValueId) {
        let inst = &self.graph[id];
        let flags = match inst.opcode {
            Opcode::CompareI32 => Some(self.compare_integers(id)),
            Opcode::CompareF64
                if !matches!(inst.data.comparison(), Comparison::Equal | Comparison::NotEqual) =>
            {
                Some(self.compare_doubles(id))
            }
            _ => None,
        };
        if let Some(cc) = flags {
            let result = self.result(id);
            return self.asm.set_if(cc, result);
        }
        let (result, done) = (self.early_result(id), self.asm.label());
        self.asm.mov_imm(result, 1);
        self.condition(id, true, done);
        self.asm.mov_imm(result, 0);
        self.asm.bind(done);
    }

    /// Emits the instruction itself, as a jump that is taken if its result is `when`.
    fn condition(&mut self, id: ValueId, when: bool, target: Label) {
        let (inst, done) = (&self.graph[id], self.asm.label());
        let operand = inst.args[0];
        let to = if when {
            Targets { yes: target, no: done, when }
        } else {
            Targets { yes: done, no: target, when }
        };
        match inst.opcode {
            Opcode::Not => self.jump_if_bool(operand, !when, target),
            Opcode::CompareI32 => {
                let cc = self.compare_integers(id);
                self.decide(cc, to);
            }
            Opcode::CompareF64 => {
                let cc = self.compare_doubles(id);
                match cc {
                    Cc::EQUAL => self.asm.jump_if(Cc::UNORDERED, to.no),
                    Cc::NOT_EQUAL => self.asm.jump_if(Cc::UNORDERED, to.yes),
                    // Planted fault.
                    _ if self.has_fault(Fault::NanBranch) => self.asm.jump_if(Cc::UNORDERED, to.yes),
                    _ => {}
                }
                self.decide(cc, to);
            }
            Opcode::HasType => {
                let (value, wanted) = (self.boxed(operand), *inst.data.kinds());
                self.decide_by_kind(value, self.kinds(operand), wanted, to);
            }
            Opcode::HasShape => self.jump_if_shape(operand, inst.data.shapes(), when, target),
            Opcode::HasClass => {
                let value = self.boxed(operand);
                self.jump_unless_pointer(value, self.kinds(operand), to.no);
                self.asm.alu_imm(Alu::Cmp, W8, value.at(layout::CLASS), *inst.data.class() as i32);
                self.decide(Cc::EQUAL, to);
            }
            Opcode::HasCallee => self.jump_if_callee(id, when, target),
            Opcode::Truthy => self.truthy(operand, to),
            Opcode::StrictEqual => self.strict_equal(id, to),
            other => unreachable!("`{}` is no condition", other.name()),
        }
        self.asm.bind(done);
    }

    fn decide(&mut self, yes: Cc, to: Targets) {
        self.asm.jump_if(yes.is(to.when), to.far());
    }

    fn decide_by_kind(&mut self, value: Gpr, possible: Kinds, yes: Kinds, to: Targets) {
        self.jump_if_kind(value, possible, if to.when { yes } else { possible - yes }, to.far());
    }

    fn compare_integers(&mut self, id: ValueId) -> Cc {
        let inst = &self.graph[id];
        let swap =
            self.constant_int(inst.args[0]).is_some() && !self.plan.is_folded(self.plan.home(inst.args[1]));
        let (left, right) =
            (self.int(inst.args[usize::from(swap)]), self.int_source(inst.args[usize::from(!swap)]));
        match right {
            Source::Immediate(0) => self.asm.test(W32, left, left),
            _ => self.alu(Alu::Cmp, W32, left, right),
        }
        match (inst.data.comparison(), swap) {
            (Comparison::Less, false) | (Comparison::Greater, true) => Cc::LESS,
            (Comparison::LessOrEqual, false) | (Comparison::GreaterOrEqual, true) => Cc::LESS_OR_EQUAL,
            (Comparison::Greater, false) | (Comparison::Less, true) => Cc::GREATER,
            (Comparison::GreaterOrEqual, false) | (Comparison::LessOrEqual, true) => Cc::GREATER_OR_EQUAL,
            (Comparison::Equal, _) => Cc::EQUAL,
            (Comparison::NotEqual, _) => Cc::NOT_EQUAL,
        }
    }

    /// NaN sets the flags as for both "below" and "equal". So an order is tested as "above", and only
    /// the two equalities need a look at the parity flag.
    fn compare_doubles(&mut self, id: ValueId) -> Cc {
        let inst = &self.graph[id];
        let (cc, swap) = match inst.data.comparison() {
            Comparison::Less => (Cc::ABOVE, true),
            Comparison::LessOrEqual => (Cc::ABOVE_OR_EQUAL, true),
            Comparison::Greater => (Cc::ABOVE, false),
            Comparison::GreaterOrEqual => (Cc::ABOVE_OR_EQUAL, false),
            Comparison::Equal => (Cc::EQUAL, false),
            Comparison::NotEqual => (Cc::NOT_EQUAL, false),
        };
        let left = self.xmm(inst.args[usize::from(swap)], Repr::Float64);
        let right = self.float_source(inst.args[usize::from(!swap)], Repr::Float64);
        self.asm.sse(Sse::COMPARE, left, right);
        cc
    }

    pub(super) fn jump_if_shape(&mut self, operand: ValueId, shapes: &[ShapeId], when: bool, target: Label) {
        let done = self.asm.label();
        let (yes, no) = if when { (target, done) } else { (done, target) };
        let own = if self.kinds(operand).within(Kinds::COUNTED) {
            self.field(operand, layout::SHAPE)
        } else {
            let value = self.boxed(operand);
            self.jump_unless_pointer(value, self.kinds(operand), no);
            value.at(layout::SHAPE)
        };
        for (index, &shape) in shapes.iter().enumerate() {
            self.load_bits(SCRATCH, self.graph.linkage.live_shape(shape).address() as u64);
            self.asm.alu(Alu::Cmp, W64, SCRATCH, own);
            if index + 1 < shapes.len() {
                self.asm.jump_if(Cc::EQUAL, yes);
            }
        }
        self.asm.jump_if(Cc::EQUAL.is(when), target);
        self.asm.bind(done);
    }

    pub(super) fn jump_if_callee(&mut self, id: ValueId, when: bool, target: Label) {
        let inst = &self.graph[id];
        let (object, done) = (self.boxed(inst.args[0]), self.asm.label());
        let no = if when { done } else { target };
        self.jump_unless_class(object, self.kinds(inst.args[0]), Class::Function, no);
        let identity = match *inst.data.callee() {
            Callee::Closure(function) => layout::code_identity(self.graph.linkage.live_code(function)),
            Callee::Intrinsic(intrinsic) => layout::intrinsic_identity(intrinsic),
        };
        self.load_bits(SCRATCH, identity as u64);
        self.asm.alu(Alu::Cmp, W64, SCRATCH, object.at(layout::OBJECT_IDENTITY));
        self.asm.jump_if(Cc::EQUAL.is(when), target);
        self.asm.bind(done);
    }

    fn truthy(&mut self, operand: ValueId, to: Targets) {
        match self.graph.repr(operand) {
            Repr::Bool => self.jump_if_bool(operand, to.when, to.far()),
            Repr::Int32 => {
                let int = self.int(operand);
                self.asm.test(W32, int, int);
                self.decide(Cc::NOT_ZERO, to);
            }
            Repr::Boxed => self.truthy_boxed(operand, to),
            repr => {
                let number = self.xmm(operand, repr);
                self.compare_with_zero(number, repr);
                self.decide(Cc::NOT_EQUAL, to);
            }
        }
    }

    /// NaN comes out as equal, which suits a test of truth.
    fn compare_with_zero(&mut self, number: Xmm, repr: Repr) {
        self.asm.sse(Sse::COMPARE.single_if(repr == Repr::Float32), number, Rm::Literal(0));
    }

    fn truthy_boxed(&mut self, operand: ValueId, to: Targets) {
        let (value, mut possible) = (self.boxed(operand), self.kinds(operand));
        if possible.overlaps(Kinds::NUMBER) {
            let number = self.detour(to.no, move |emitter| {
                emitter.unbox_number(value, Kinds::NUMBER, FLOAT_SCRATCH, None);
                emitter.compare_with_zero(FLOAT_SCRATCH, Repr::Float64);
                emitter.asm.jump_if(Cc::NOT_EQUAL, to.yes);
            });
            self.jump_if_kind(value, possible, Kinds::NUMBER, number);
            possible = possible - Kinds::NUMBER;
        }
        if !possible.overlaps(Kinds::STRING) {
            return self.decide_by_kind(value, possible, Kinds::TRUE | Kinds::COUNTED, to);
        }
        let string = self.detour(to.no, move |emitter| {
            emitter.asm.alu_imm(Alu::Cmp, W32, value.at(layout::STRING_LENGTH), 0);
            emitter.asm.jump_if(Cc::NOT_EQUAL, to.yes);
        });
        if possible.overlaps(Kinds::TRUE) {
            self.jump_if_kind(value, possible, Kinds::TRUE, to.yes);
        }
        self.jump_unless_pointer(value, possible, to.no);
        self.asm.alu_imm(Alu::Cmp, W8, value.at(layout::TAG), layout::TAG_STRING.into());
        if to.when {
            self.asm.jump_if(Cc::NOT_EQUAL, to.yes);
            self.asm.jump(string);
        } else {
            self.asm.jump_if(Cc::EQUAL, string);
        }
    }

    /// The bits decide, unless both values are numbers or both are strings.
    fn strict_equal(&mut self, id: ValueId, to: Targets) {
        let (left, right) = self.constant_last(id);
        let (left_kinds, right_kinds) = (self.kinds(left), self.kinds(right));
        let both_may_be = |kinds: Kinds| left_kinds.overlaps(kinds) && right_kinds.overlaps(kinds);
        let left = self.boxed(left);
        if !both_may_be(Kinds::NUMBER) && !both_may_be(Kinds::STRING) {
            let right = self.storable(right);
            self.alu(Alu::Cmp, W64, left, right);
            return self.decide(Cc::EQUAL, to);
        }
        let right = self.boxed(right);
        if both_may_be(Kinds::NUMBER) {
            let other = self.float_temporary();
            let doubles = self.detour(to.no, move |emitter| {
                emitter.unbox_number(left, left_kinds, FLOAT_SCRATCH, Some(to.no));
                emitter.unbox_number(right, right_kinds, other, Some(to.no));
                emitter.asm.sse(Sse::COMPARE, FLOAT_SCRATCH, other);
                emitter.asm.jump_if(Cc::UNORDERED, to.no);
                emitter.asm.jump_if(Cc::EQUAL, to.yes);
            });
            let numbers = self.detour(to.no, move |emitter| {
                emitter.asm.mov(W64, SCRATCH, left);
                emitter.asm.alu(Alu::And, W64, SCRATCH, right);
                emitter.asm.alu(Alu::Cmp, W64, SCRATCH, NUMBER_TAG);
                emitter.asm.jump_if(Cc::BELOW, doubles);
                emitter.asm.alu(Alu::Cmp, W64, left, right);
                emitter.asm.jump_if(Cc::EQUAL, to.yes);
            });
            self.jump_if_kind(left, left_kinds, Kinds::NUMBER, numbers);
        }
        self.asm.alu(Alu::Cmp, W64, left, right);
        if !both_may_be(Kinds::STRING) {
            return self.decide(Cc::EQUAL, to);
        }
        self.asm.jump_if(Cc::EQUAL, to.yes);
        let strings = self.detour(to.no, move |emitter| {
            emitter.jump_if_kind(right, right_kinds, Kinds::ANY - Kinds::STRING, to.no);
            emitter.asm.mov(W32, SCRATCH, left.at(layout::STRING_LENGTH));
            emitter.asm.alu(Alu::Cmp, W32, SCRATCH, right.at(layout::STRING_LENGTH));
            emitter.asm.jump_if(Cc::NOT_EQUAL, to.no);
            // Two interned strings are equal only if they are one.
            emitter.asm.mov(W8, SCRATCH, left.at(layout::STRING_FLAGS));
            emitter.asm.alu(Alu::And, W8, SCRATCH, right.at(layout::STRING_FLAGS));
            emitter.asm.test_imm(W32, SCRATCH, layout::STRING_INTERNED.into());
            emitter.asm.jump_if(Cc::NOT_ZERO, to.no);
            emitter.call_keeping_registers(Helper::StringsEqual, left, right);
            emitter.asm.test(W32, SCRATCH, SCRATCH);
            emitter.asm.jump_if(Cc::NOT_ZERO, to.yes);
        });
        self.jump_if_kind(left, left_kinds, Kinds::STRING, strings);
        if !to.when {
            self.asm.jump(to.no);
        }
    }
}
