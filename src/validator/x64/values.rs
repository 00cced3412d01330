//! JavaScript's values as words, and the table's primitives over them. With `heap`, this is all that the
//! validator believes of `runtime/layout.rs`.

use super::obligations::{About, Goal, Obligations};
use super::terms::{self, Node, Op, Term};
use crate::ir::machine_code::{Helper, Storage, Symbol};
use crate::ir::meaning::{self, Domain};
use crate::ir::{Callee, Constant, Data, ObjectId, Prim, Repr, Scalar, Sort, ValueId, text};
use crate::runtime::{Class, Intrinsic, Kinds, layout};

const SIGN: u64 = 1 << 63;
const SIGN32: u64 = 1 << 31;
pub const CANONICAL_NAN32: u64 = f32::NAN.to_bits() as u64;

/// A word, or for `Sort::Bool` a truth. A value's word is any one of its boxes.
#[derive(Clone, Copy)]
pub struct Typed {
    pub sort: Sort,
    pub term: Term,
}

impl Typed {
    pub fn new(sort: Sort, term: Term) -> Typed {
        Typed { sort, term }
    }
}

impl Obligations<'_> {
    pub fn is_pointer(&self, word: Term) -> Term {
        let t = self.t;
        t.and(t.equal(t.bit_and(word, layout::NOT_POINTER_MASK), 0), t.differ(word, 0))
    }

    fn has_int32_tag(&self, word: Term) -> Term {
        self.t.equal(self.t.bit_and(word, !terms::LOW32), layout::NUMBER_TAG)
    }

    /// Whether it is no NaN, or one that is safe to box.
    pub fn has_no_payload(&self, float: Term, sort: Sort) -> Term {
        let t = self.t;
        match sort {
            Sort::F32 => t.implies(t.is_nan32(float), t.equal(t.bit_and(float, SIGN32 - 1), CANONICAL_NAN32)),
            _ => t.implies(t.is_nan(float), t.equal(t.bit_and(float, SIGN - 1), layout::CANONICAL_NAN)),
        }
    }

    /// A field that is set for good as its thing is made.
    pub fn fixed_field(&self, thing: Term, offset: i32, bytes: u8) -> Term {
        self.t.load(0, self.t.offset(thing, offset), bytes)
    }

    pub fn has_kind(&self, word: Term, kinds: Kinds) -> Term {
        let t = self.t;
        let mut cases = Vec::new();
        if kinds.overlaps(Kinds::NUMBER) {
            let double = t.sub(word, layout::DOUBLE_OFFSET);
            let in_range =
                t.and(t.not(t.below(word, layout::DOUBLE_OFFSET)), t.below(word, layout::NUMBER_TAG));
            let is_double = t.and(in_range, self.has_no_payload(double, Sort::F64));
            let is_whole = || t.equal(t.from_int(t.extend32(t.chop32(double))), double);
            cases.push(match kinds & Kinds::NUMBER {
                Kinds::INT32 => t.or(self.has_int32_tag(word), t.and(is_double, is_whole())),
                Kinds::DOUBLE => t.and(is_double, t.not(is_whole())),
                _ => t.or(self.has_int32_tag(word), is_double),
            });
        }
        if kinds.overlaps(Kinds::COUNTED) {
            let tag = self.fixed_field(word, layout::TAG, 1);
            let tags = (kinds & Kinds::COUNTED).iter().map(|kind| t.equal(tag, u64::from(layout::tag(kind))));
            cases.push(t.and(self.is_pointer(word), t.any(tags)));
        }
        for kind in (kinds - Kinds::NUMBER - Kinds::COUNTED).iter() {
            cases.push(t.equal(word, Constant::Singleton(kind).to_value(&self.subject.graph.linkage).bits()));
        }
        t.any(cases)
    }

    /// What the values' kinds say of their words.
    pub fn facts_of_values(&self) -> Vec<Term> {
        let mut facts = Vec::new();
        for &(word, kinds) in &self.values {
            facts.push(self.has_kind(word, kinds));
            if kinds.overlaps(Kinds::COUNTED - Kinds::OBJECT) {
                let has_class =
                    self.t.below(self.fixed_field(word, layout::CLASS, 1), Class::ALL.len() as u64);
                let tag = self.fixed_field(word, layout::TAG, 1);
                facts.push(self.t.implies(has_class, self.t.equal(tag, u64::from(layout::TAG_OBJECT))));
            }
        }
        facts
    }

    pub fn know_value(&mut self, word: Term, kinds: Kinds) {
        if !self.values.contains(&(word, kinds)) {
            self.values.push((word, kinds));
        }
    }

    fn number_of(&self, word: Term) -> Term {
        let t = self.t;
        t.ite(self.has_int32_tag(word), t.from_int(t.extend32(word)), t.sub(word, layout::DOUBLE_OFFSET))
    }

    pub fn same_float(&self, a: Term, b: Term, sort: Sort) -> Term {
        let (t, is_nan) = (self.t, if sort == Sort::F32 { Op::IsNan32 } else { Op::IsNan });
        t.or(t.equal(a, b), t.and(t.apply(is_nan, &[a]), t.apply(is_nan, &[b])))
    }

    fn same_value(&mut self, a: Term, b: Term) -> Term {
        let t = self.t;
        let both = |this: &Self, kinds: Kinds| t.and(this.has_kind(a, kinds), this.has_kind(b, kinds));
        let (numbers, strings) = (both(self, Kinds::NUMBER), both(self, Kinds::STRING));
        let field = |this: &Self, offset: i32, bytes: u8| {
            [a, b].map(|string| this.fixed_field(string, offset, bytes))
        };
        let (lengths, flags) = (field(self, layout::STRING_LENGTH, 4), field(self, layout::STRING_FLAGS, 1));
        let are_interned =
            t.differ(t.bit_and(t.bit_and(flags[0], flags[1]), u64::from(layout::STRING_INTERNED)), 0);
        let same_text = match self.take_call(Helper::StringsEqual) {
            Some(call) => {
                let unit = self.address(Symbol::Unit);
                self.require_arguments(call, &[unit]);
                let [first, second] =
                    [6, 2].map(|register| call.before.get(self.span, Storage::General(register)));
                let are = |a: Term, b: Term| t.and(t.equal(first, a), t.equal(second, b));
                self.require(t.and(strings, t.or(are(a, b), are(b, a))), "it compares the wrong strings");
                self.assume(t.below(call.result, 2));
                t.differ(call.result, 0)
            }
            None => t.all([t.equal(t.fresh(), 0), t.equal(lengths[0], lengths[1]), t.not(are_interned)]),
        };
        let same_number = self.same_float(self.number_of(a), self.number_of(b), Sort::F64);
        t.choose(numbers, same_number, t.or(t.equal(a, b), t.and(strings, same_text)))
    }

    pub fn typed(&self, word: Term, repr: Repr) -> Typed {
        let term = match repr {
            Repr::Bool => self.t.differ(word, 0),
            Repr::Float32 => self.t.low32(word),
            _ => word,
        };
        Typed::new(Sort::of_repr(repr), term)
    }

    /// That the word holds the instruction's result, which is `wanted`.
    pub fn require_result(&mut self, id: ValueId, storage: Storage, wanted: Typed) {
        let (t, word, repr) = (self.t, self.get(storage), self.subject.graph.repr(id));
        let (about, complaint) = (About::Storage(storage), "it leaves the wrong result in {}");
        let found = self.typed(word, repr);
        let is_converted = self.subject.graph[id].opcode.info().passes_through;
        let holds = match (repr, is_converted) {
            (Repr::Boxed | Repr::Int32, false) => {
                return self.require_equal(about, word, wanted.term, complaint);
            }
            (Repr::Bool, false) => {
                return self.require_equal(about, word, t.ite(wanted.term, 1, 0), complaint);
            }
            (_, false) => self.same_float(found.term, wanted.term, found.sort),
            (_, true) => {
                let is_well_formed = match repr {
                    Repr::Boxed => self.has_kind(word, Kinds::NUMBER | Kinds::BOOLEAN),
                    Repr::Int32 => t.equal(word, t.low32(word)),
                    Repr::Bool => t.below(word, 2),
                    _ => t.truth(true),
                };
                t.and(is_well_formed, self.is_conversion_of(found, repr, wanted.term))
            }
        };
        let sides = (!is_converted).then_some((found.term, wanted.term));
        self.push(Goal { holds, complaint, about, sides });
        self.require_no_payload(id, storage);
    }

    /// Whether what is held in this representation is the value. Only a number or a boolean is ever converted.
    fn is_conversion_of(&mut self, held: Typed, repr: Repr, value: Term) -> Term {
        let t = self.t;
        let number = match repr {
            Repr::Bool => return t.equal(meaning::to_value(self, held, repr).term, value),
            Repr::Boxed => self.number_of(held.term),
            Repr::Int32 => t.from_int(t.extend32(held.term)),
            Repr::Float64 => held.term,
            Repr::Float32 => t.widen(held.term),
        };
        let same = t.and(
            self.has_kind(value, Kinds::NUMBER),
            self.same_float(number, self.number_of(value), Sort::F64),
        );
        match repr {
            Repr::Boxed => t.choose(self.has_kind(held.term, Kinds::NUMBER), same, t.equal(held.term, value)),
            _ => same,
        }
    }

    pub fn require_no_payload(&mut self, id: ValueId, storage: Storage) {
        let found = self.typed(self.get(storage), self.subject.graph.repr(id));
        if matches!(found.sort, Sort::F32 | Sort::F64) && !self.subject.may_have_payload(id) {
            let holds = self.has_no_payload(found.term, found.sort);
            self.require_of(About::Storage(storage), holds, "it leaves a NaN with a payload in {}");
        }
    }

    /// The result of a helper that takes doubles.
    fn computed_by(&mut self, helper: Helper, function: Option<Intrinsic>, operands: &[Typed]) -> Term {
        let Some(call) = self.take_call(helper) else { return self.miss_call(helper) };
        if let Some(function) = function {
            self.require_arguments(call, &[self.t.word(function as u64)]);
        }
        for (number, operand) in (0..).zip(operands) {
            self.require_passed(call, Storage::Float(number), operand.term);
        }
        self.assume(self.has_no_payload(call.float_result, Sort::F64));
        call.float_result
    }

    /// Looks for a multiplication that stands for this division, and has it shown to be one.
    fn divide(&mut self, op: Op, dividend: Term, divisor: Term) -> Term {
        let t = self.t;
        let size = t.constant(divisor).map(|divisor| (divisor as i64).unsigned_abs());
        for term in (0..t.len() as u32).map(Term) {
            if let Some(size @ 2..) = size
                && let Node::Apply(Op::Sar, [product, shift, _]) = t.node(term)
                && let Some([multiplied, factor, _]) = t.operands_of(product, Op::Mul)
                && multiplied == dividend
                && t.operands_of(dividend, Op::Extend32).is_some()
                && let (Some(factor @ 0..0x2_0000_0000), Some(shift @ 0..64)) =
                    (t.constant(factor), t.constant(shift))
                && self.decider.is_reciprocal(factor, shift, size)
            {
                self.assume(t.equal(term, t.add(t.div(dividend, size), t.sar(dividend, 63))));
            }
        }
        t.apply(op, &[dividend, divisor])
    }

    /// The code of the one callee that the instruction asks about, or -1.
    fn callee_of(&mut self, function: Term) -> Term {
        let Some(&Data::Callee(callee)) = self.being_read.map(|id| &self.subject.graph[id].data) else {
            return self.give_up("it asks for the code of a function");
        };
        let identity = match callee {
            Callee::Closure(function) => self.address(Symbol::Function(function)),
            Callee::Intrinsic(intrinsic) => self.t.word(layout::intrinsic_identity(intrinsic) as u64),
        };
        let is_it = self.t.equal(self.fixed_field(function, layout::OBJECT_IDENTITY, 8), identity);
        self.t.ite(
            self.t.and(self.is_function(function), is_it),
            u64::from(callee.code() as u32),
            terms::LOW32,
        )
    }

    fn char_code(&mut self, string: Term, index: Term) -> Term {
        let mut units = self.read(string, layout::STRING_UNITS, 8);
        match self.take_rare_call(Helper::Flatten, &[string]) {
            Some(flattened) => units = flattened,
            None => self.require(self.t.differ(units, 0), "it reads the units of a rope"),
        }
        self.read(self.t.add(units, self.t.shl(index, 1)), 0, 2)
    }

    fn integer_primitive(&mut self, prim: Prim, sort: Sort, a: Term, b: Term) -> Option<Term> {
        let t = self.t;
        let signed = |word: Term| if sort == Sort::I32 { t.extend32(word) } else { word };
        let wrapped = |word: Term| if sort == Sort::I32 { t.low32(word) } else { word };
        Some(match prim {
            Prim::Add => wrapped(t.add(a, b)),
            Prim::Sub => wrapped(t.sub(a, b)),
            Prim::Mul => wrapped(t.mul(signed(a), signed(b))),
            Prim::Div => self.divide(Op::Div, a, b),
            Prim::Rem => self.divide(Op::Rem, a, b),
            Prim::Less => t.less(signed(a), signed(b)),
            Prim::Below => t.below(a, b),
            Prim::BitAnd => t.low32(t.bit_and(a, b)),
            Prim::BitOr => t.low32(t.bit_or(a, b)),
            Prim::BitXor => t.low32(t.bit_xor(a, b)),
            Prim::Shl => t.low32(t.shl(a, t.bit_and(b, 31))),
            Prim::Shr => t.low32(t.shr(a, t.bit_and(b, 31))),
            Prim::Sar => t.low32(t.sar(t.extend32(a), t.bit_and(b, 31))),
            Prim::Clz => t.leading_zeros(a),
            Prim::SignExtend => t.extend32(a),
            Prim::ZeroExtend => a,
            Prim::Low => t.low32(a),
            Prim::Fits(32) => t.equal(a, t.extend32(a)),
            Prim::Whole => t.ite(t.and(b, t.equal(a, 0)), SIGN, t.from_int(a)),
            _ => return None,
        })
    }

    fn float_primitive(&mut self, prim: Prim, operands: &[Typed], a: Term, b: Term) -> Option<Term> {
        let (t, is_single) = (self.t, operands[0].sort == Sort::F32);
        let either = |double: Op, single: Op, operands: &[Term]| {
            if is_single { t.low32(t.apply(single, operands)) } else { t.apply(double, operands) }
        };
        let sign = if is_single { SIGN32 } else { SIGN };
        let unless_nan = |result: Term| t.ite(t.or(t.is_nan(a), t.is_nan(b)), layout::CANONICAL_NAN, result);
        let a_is_least = || t.or(t.f_less(a, b), t.and(t.f_equal(a, b), t.less(a, 0)));
        // The code swaps the operands of a sum or a product if only the first is a constant.
        let commuted = if t.constant(a).is_some() { [b, a] } else { [a, b] };
        Some(match prim {
            Prim::FAdd => either(Op::FAdd, Op::FAdd32, &commuted),
            Prim::FSub => either(Op::FSub, Op::FSub32, &[a, b]),
            Prim::FMul => either(Op::FMul, Op::FMul32, &commuted),
            Prim::FDiv => either(Op::FDiv, Op::FDiv32, &[a, b]),
            Prim::FSqrt => either(Op::FSqrt, Op::FSqrt32, &[a]),
            Prim::FNeg => t.bit_xor(a, sign),
            Prim::FAbs => t.bit_and(a, sign - 1),
            Prim::FMin => unless_nan(t.ite(a_is_least(), a, b)),
            Prim::FMax => unless_nan(t.ite(a_is_least(), b, a)),
            Prim::FLess => t.f_less(a, b),
            Prim::FLessOrEqual => t.or(t.f_less(a, b), t.f_equal(a, b)),
            Prim::FEqual => t.f_equal(a, b),
            Prim::FRem => self.computed_by(Helper::Remainder, None, operands),
            Prim::Math(Intrinsic::Floor) => t.floor(a),
            Prim::Math(Intrinsic::Ceil) => t.ceil(a),
            Prim::Math(Intrinsic::Trunc) => t.trunc(a),
            Prim::Math(Intrinsic::Round) => t.round(a),
            Prim::Math(function) => self.computed_by(Helper::Math, Some(function), operands),
            Prim::ToInt32 => {
                self.take_rare_call(Helper::Truncate, &[a]).map_or_else(|| t.wrap(a), |int| t.low32(int))
            }
            Prim::Clamp => t.clamp(a),
            Prim::IsFloat32 => self.same_float(t.widen(t.narrow(a)), a, Sort::F64),
            Prim::Narrow => t.narrow(a),
            Prim::Widen => t.widen(a),
            Prim::BoxNumber => t.add(t.ite(t.is_nan(a), layout::CANONICAL_NAN, a), layout::DOUBLE_OFFSET),
            _ => return None,
        })
    }

    fn value_primitive(&mut self, prim: Prim, a: Term, b: Term) -> Option<Term> {
        Some(match prim {
            Prim::NumberOf => self.number_of(a),
            Prim::HasKind(kinds) => self.has_kind(a, kinds),
            Prim::ClassOf => self.fixed_field(a, layout::CLASS, 1),
            Prim::CalleeOf => self.callee_of(a),
            Prim::StringLength => self.fixed_field(a, layout::STRING_LENGTH, 4),
            Prim::CharCode => self.char_code(a, b),
            Prim::TypedLength => self.read(a, layout::OBJECT_LENGTH, 4),
            Prim::Capture(index) => {
                self.read(a, layout::CLOSURE_CAPTURES + 8 * i32::from(u16::try_from(index).ok()?), 8)
            }
            _ => return None,
        })
    }
}

impl Domain for Obligations<'_> {
    type Term = Typed;

    fn scalar(&mut self, scalar: Scalar) -> Typed {
        let term = if let Scalar::Bool(truth) = scalar {
            self.t.truth(truth)
        } else {
            self.t.word(terms::bits(scalar))
        };
        Typed::new(Sort::of_scalar(scalar), term)
    }

    fn string(&mut self, string: &'static str) -> Typed {
        Typed::new(Sort::Value, self.address(Symbol::String(text(string))))
    }

    fn object(&mut self, object: ObjectId) -> Typed {
        let address = self.address(Symbol::Object(object));
        self.know_value(address, Kinds::OBJECT);
        Typed::new(Sort::Value, address)
    }

    fn apply(&mut self, prim: Prim, operands: &[Typed]) -> Typed {
        let sorts: smallvec::SmallVec<[Sort; 3]> = operands.iter().map(|operand| operand.sort).collect();
        let sort = prim.result_sort(&sorts).expect("the table's meanings are well sorted");
        let (t, a, b) = (self.t, operands[0].term, operands[operands.len() - 1].term);
        let term = match (prim, sorts[0]) {
            (Prim::Not, _) => Some(t.not(a)),
            (Prim::And, _) => Some(t.and(a, b)),
            (Prim::Or, _) => Some(t.or(a, b)),
            (Prim::Ite, _) if sort == Sort::Bool => Some(t.choose(a, operands[1].term, b)),
            (Prim::Ite, _) => Some(t.ite(a, operands[1].term, b)),
            (Prim::BoxBool, _) => Some(t.ite(a, layout::TRUE, layout::FALSE)),
            (Prim::Same, Sort::Bool) => Some(t.choose(a, b, t.not(b))),
            (Prim::Same, Sort::I32 | Sort::I64) => Some(t.equal(a, b)),
            (Prim::Same, Sort::Value) => Some(self.same_value(a, b)),
            (Prim::Same, float) => Some(self.same_float(a, b, float)),
            (_, Sort::I32 | Sort::I64) => self.integer_primitive(prim, sorts[0], a, b),
            (_, Sort::F32 | Sort::F64) => self.float_primitive(prim, operands, a, b),
            _ => self.value_primitive(prim, a, b),
        };
        let term = term.unwrap_or_else(|| {
            let unknown = self.give_up("its meaning has a primitive that the validator has no words for");
            if sort == Sort::Bool { t.equal(unknown, 0) } else { unknown }
        });
        Typed::new(sort, term)
    }
}
