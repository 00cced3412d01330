//! The language that the opcode table's meanings are written in: domains of terms, JavaScript's
//! conversions and comparisons over them, and what a meaning says.

use cranelift_entity::EntityRef;

use super::heap::HeapDomain;
use super::prim::{Prim, Scalar};
use super::{Callee, Checks, Comparison, Data, ObjectId, Opcode, Repr};
use crate::runtime::{Class, Kinds};

/// Something that primitives can be applied to: real values, or the validator's terms.
pub trait Domain {
    type Term: Copy;

    fn scalar(&mut self, scalar: Scalar) -> Self::Term;
    fn string(&mut self, string: &'static str) -> Self::Term;
    fn object(&mut self, object: ObjectId) -> Self::Term;
    fn apply(&mut self, prim: Prim, operands: &[Self::Term]) -> Self::Term;
}

/// `term!(domain, (Add a (SignExtend b)))` builds a term from a nest of primitives. A leaf is a
/// variable, `[a scalar]` or `{an expression}`. A primitive's parameter is written `Fits<[32]>`.
macro_rules! term {
    ($domain:ident, ($prim:ident <[$parameter:expr]> $($operand:tt)*)) => {
        $crate::ir::term!($domain, ({$crate::ir::Prim::$prim($parameter)} $($operand)*))
    };
    ($domain:ident, ($prim:ident $($operand:tt)*)) => {
        $crate::ir::term!($domain, ({$crate::ir::Prim::$prim} $($operand)*))
    };
    ($domain:ident, ({$prim:expr} $($operand:tt)*)) => {{
        let operands = [$($crate::ir::term!($domain, $operand)),*];
        $domain.apply($prim, &operands)
    }};
    ($domain:ident, [$($scalar:tt)*]) => { $domain.scalar($crate::ir::Scalar::$($scalar)*) };
    ($domain:ident, {$built:expr}) => { $built };
    ($domain:ident, $leaf:ident) => { $leaf };
}
pub(crate) use term;

impl Callee {
    /// What the primitive `CalleeOf` gives for a function with this code. Any other value gives -1.
    pub fn code(self) -> i32 {
        match self {
            Callee::Closure(function) => function.index() as i32,
            Callee::Intrinsic(intrinsic) => -2 - intrinsic as i32,
        }
    }
}

/// The JavaScript value that a register of this representation stands for.
#[inline(always)]
pub fn to_value<D: Domain>(d: &mut D, held: D::Term, repr: Repr) -> D::Term {
    match repr {
        Repr::Boxed => held,
        Repr::Int32 => term!(d, (BoxNumber (Whole (SignExtend held) [Bool(false)]))),
        Repr::Float64 => term!(d, (BoxNumber held)),
        Repr::Float32 => term!(d, (BoxNumber (Widen held))),
        Repr::Bool => term!(d, (BoxBool held)),
    }
}

/// What a register of this representation holds for the value, if the value [`fits`].
#[inline(always)]
pub fn from_value<D: Domain>(d: &mut D, value: D::Term, repr: Repr) -> D::Term {
    match repr {
        Repr::Boxed => value,
        Repr::Int32 => term!(d, (IntOf value)),
        Repr::Float64 => term!(d, (NumberOf value)),
        Repr::Float32 => term!(d, (Narrow (NumberOf value))),
        Repr::Bool => has_kind(d, &value, Kinds::TRUE),
    }
}

pub fn fits<D: Domain>(d: &mut D, value: &D::Term, repr: Repr) -> D::Term {
    let kinds = has_kind(d, value, repr.kinds());
    if repr != Repr::Float32 {
        return kinds;
    }
    let number = from_value(d, *value, Repr::Float64);
    term!(d, (And kinds (IsFloat32 number)))
}

#[inline(always)]
pub fn has_kind<D: Domain>(d: &mut D, value: &D::Term, kinds: Kinds) -> D::Term {
    d.apply(Prim::HasKind(kinds), std::slice::from_ref(value))
}

pub fn has_class<D: Domain>(d: &mut D, value: &D::Term, class: Class) -> D::Term {
    term!(d, (And {has_kind(d, value, Kinds::OBJECT)} (Same (ClassOf {*value}) [I32(class as i32)])))
}

pub fn has_callee<D: Domain>(d: &mut D, value: &D::Term, callee: Callee) -> D::Term {
    term!(d, (And {has_kind(d, value, Kinds::OBJECT)} (Same (CalleeOf {*value}) [I32(callee.code())])))
}

pub fn is_typed_array<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let classes = Class::ALL.into_iter().filter(|class| class.element_size().is_some());
    classes.fold(term!(d, [Bool(false)]), |any, class| term!(d, (Or any {has_class(d, value, class)})))
}

/// ToNumber, of a number, a boolean, `null` or `undefined`.
pub fn to_number<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let bit = term!(d, (Ite {has_kind(d, value, Kinds::TRUE)} [I32(1)] [I32(0)]));
    let other = term!(d, (Ite {has_kind(d, value, Kinds::UNDEFINED)} [from(f64::NAN)] (Whole (SignExtend bit) [Bool(false)])));
    term!(d, (Ite {has_kind(d, value, Kinds::NUMBER)} (NumberOf {*value}) other))
}

pub fn truthy<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let number = term!(d, (NumberOf {*value}));
    let nonzero = term!(d, (And (FEqual number number) (Not (FEqual number [from(0.0_f64)]))));
    let nonempty = term!(d, (Not (Same (StringLength {*value}) [I32(0)])));
    let other = has_kind(d, value, Kinds::TRUE | (Kinds::COUNTED - Kinds::STRING));
    term!(d, (Ite {has_kind(d, value, Kinds::NUMBER)} nonzero (Ite {has_kind(d, value, Kinds::STRING)} nonempty other)))
}

pub fn strict_equal<D: Domain>(d: &mut D, a: D::Term, b: D::Term) -> D::Term {
    let numbers = term!(d, (And {has_kind(d, &a, Kinds::NUMBER)} {has_kind(d, &b, Kinds::NUMBER)}));
    term!(d, (Ite numbers (FEqual (NumberOf a) (NumberOf b)) (Same a b)))
}

pub fn type_name<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let cases = [
        ("object", has_kind(d, value, Kinds::OBJECT | Kinds::NULL)),
        ("function", has_class(d, value, Class::Function)),
        ("symbol", has_kind(d, value, Kinds::SYMBOL)),
        ("bigint", has_kind(d, value, Kinds::BIGINT)),
        ("string", has_kind(d, value, Kinds::STRING)),
        ("boolean", has_kind(d, value, Kinds::BOOLEAN)),
        ("number", has_kind(d, value, Kinds::NUMBER)),
    ];
    let undefined = d.string("undefined");
    cases.into_iter().fold(undefined, |rest, (name, test)| term!(d, (Ite test {d.string(name)} rest)))
}

pub fn compare_numbers<D: Domain>(d: &mut D, comparison: Comparison, a: D::Term, b: D::Term) -> D::Term {
    match comparison {
        Comparison::Less => term!(d, (FLess a b)),
        Comparison::LessOrEqual => term!(d, (FLessOrEqual a b)),
        Comparison::Greater => term!(d, (FLess b a)),
        Comparison::GreaterOrEqual => term!(d, (FLessOrEqual b a)),
        Comparison::Equal => term!(d, (FEqual a b)),
        Comparison::NotEqual => term!(d, (Not (FEqual a b))),
    }
}

pub fn compare_integers<D: Domain>(d: &mut D, comparison: Comparison, a: D::Term, b: D::Term) -> D::Term {
    match comparison {
        Comparison::Less => term!(d, (Less a b)),
        Comparison::LessOrEqual => term!(d, (Not (Less b a))),
        Comparison::Greater => term!(d, (Less b a)),
        Comparison::GreaterOrEqual => term!(d, (Not (Less a b))),
        Comparison::Equal => term!(d, (Same a b)),
        Comparison::NotEqual => term!(d, (Not (Same a b))),
    }
}

/// Whether, of two int32s, the first is zero and the second negative.
pub fn zero_by_negative<D: Domain>(d: &mut D, zero: D::Term, negative: D::Term) -> D::Term {
    term!(d, (And (Same (SignExtend zero) [I64(0)]) (Less (SignExtend negative) [I64(0)])))
}

/// An int32 operation done in 64 bits, and how JavaScript's result can differ from that.
pub struct Exact<T> {
    pub wide: T,
    /// When a zero result is really -0. `None` is never.
    zero_is_negative: Option<T>,
    /// When the real result is no fraction, NaN or infinity. `None` is always.
    is_whole: Option<T>,
}

impl<T: Copy> Exact<T> {
    pub fn of(wide: T) -> Exact<T> {
        Exact { wide, zero_is_negative: None, is_whole: None }
    }

    pub fn negative_zero_if(self, condition: T) -> Exact<T> {
        Exact { zero_is_negative: Some(condition), ..self }
    }

    pub fn whole_if(self, condition: T) -> Exact<T> {
        Exact { is_whole: Some(condition), ..self }
    }

    /// When the result would pass these checks.
    pub fn passes<D: Domain<Term = T>>(&self, d: &mut D, checks: Checks) -> T {
        let (wide, mut passes) = (self.wide, term!(d, [Bool(true)]));
        if checks.overflow {
            passes = term!(d, (Fits<[32]> wide));
            if let Some(is_whole) = self.is_whole {
                passes = term!(d, (And is_whole passes));
            }
        }
        if let (true, Some(is_negative)) = (checks.negative_zero, self.zero_is_negative) {
            passes = term!(d, (And passes (Not (And (Same wide [I64(0)]) is_negative))));
        }
        passes
    }
}

/// What an instruction does, once its need is met.
pub struct Meaning<T> {
    /// In the result's representation. An opcode that passes its operand through has none here.
    pub result: Option<T>,
    /// When it does not bail out. A guard may always bail out: its resume point is right anyway.
    pub passes: Option<T>,
}

impl<T> Meaning<T> {
    pub const NOTHING: Meaning<T> = Meaning { result: None, passes: None };
}

pub fn gives<T>(result: T) -> Meaning<T> {
    Meaning { result: Some(result), passes: None }
}

pub fn passes_if<T>(condition: T) -> Meaning<T> {
    Meaning { result: None, passes: Some(condition) }
}

impl Opcode {
    /// Each operand is in the representation that the opcode wants, and is boxed if any will do.
    /// `None` unless the opcode is pure.
    #[inline(never)]
    pub(crate) fn pure_meaning<D: Domain>(
        self,
        d: &mut D,
        data: &Data,
        operands: &[D::Term],
    ) -> Option<Meaning<D::Term>> {
        let Data::Checks(checks) = *data else { return self.pure_row(d, data, operands) };
        let exact = self.exact(d, operands)?;
        let passes = if checks == Checks::NONE { None } else { Some(exact.passes(d, checks)) };
        Some(Meaning { result: Some(d.apply(Prim::Low, &[exact.wide])), passes })
    }

    /// The same, for any opcode but those about control. A store or an allocation happens here.
    #[inline]
    pub(crate) fn meaning<D: HeapDomain>(
        self,
        d: &mut D,
        data: &Data,
        operands: &[D::Term],
    ) -> Option<Meaning<D::Term>> {
        self.pure_meaning(d, data, operands).or_else(|| self.heap_row(d, data, operands))
    }
}

/// Of two int32s.
pub fn quotient<D: Domain>(d: &mut D, a: D::Term, b: D::Term) -> Exact<D::Term> {
    Exact::of(term!(d, (Div (SignExtend a) (SignExtend b))))
        .negative_zero_if(zero_by_negative(d, a, b))
        .whole_if(term!(d, (And (Not (Same (SignExtend b) [I64(0)])) (Same (Rem (SignExtend a) (SignExtend b)) [I64(0)]))))
}

/// Of two int32s.
pub fn remainder<D: Domain>(d: &mut D, a: D::Term, b: D::Term) -> Exact<D::Term> {
    Exact::of(term!(d, (Rem (SignExtend a) (SignExtend b))))
        .negative_zero_if(term!(d, (Less (SignExtend a) [I64(0)])))
        .whole_if(term!(d, (Not (Same (SignExtend b) [I64(0)]))))
}

/// The float32 that a number rounds to, as a value.
pub fn rounded<D: Domain>(d: &mut D, number: D::Term) -> D::Term {
    let double = from_value(d, number, Repr::Float64);
    let single = term!(d, (Narrow double));
    to_value(d, single, Repr::Float32)
}
