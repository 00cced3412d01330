//! What each opcode that does not touch the heap means, written once.
//!
//! The evaluator reads these definitions over concrete values and the validator over terms, so every
//! differential run also tests the model that proofs are about.

use cranelift_entity::EntityRef;

use super::prim::{Prim, Scalar};
use super::{Callee, Checks, Comparison, Data, ObjectId, Opcode, Repr};
use crate::runtime::{Class, Kinds};

pub trait Domain {
    type Term: Clone;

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
    ($domain:ident, $leaf:ident) => { Clone::clone(&$leaf) };
}
pub(crate) use term;

impl Callee {
    /// What [`Prim::CalleeOf`] gives for a function with this code. Any other value gives -1.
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
    let number = from_value(d, value.clone(), Repr::Float64);
    term!(d, (And kinds (IsFloat32 number)))
}

#[inline(always)]
pub fn has_kind<D: Domain>(d: &mut D, value: &D::Term, kinds: Kinds) -> D::Term {
    d.apply(Prim::HasKind(kinds), std::slice::from_ref(value))
}

pub fn has_class<D: Domain>(d: &mut D, value: &D::Term, class: Class) -> D::Term {
    term!(d, (And {has_kind(d, value, Kinds::OBJECT)} (Same (ClassOf {value.clone()}) [I32(class as i32)])))
}

pub fn has_callee<D: Domain>(d: &mut D, value: &D::Term, callee: Callee) -> D::Term {
    term!(d, (And {has_kind(d, value, Kinds::OBJECT)} (Same (CalleeOf {value.clone()}) [I32(callee.code())])))
}

pub fn is_typed_array<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let classes = Class::ALL.into_iter().filter(|class| class.element_size().is_some());
    classes.fold(term!(d, [Bool(false)]), |any, class| term!(d, (Or any {has_class(d, value, class)})))
}

/// ToNumber, of a number, a boolean, `null` or `undefined`.
pub fn to_number<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let bit = term!(d, (Ite {has_kind(d, value, Kinds::TRUE)} [I32(1)] [I32(0)]));
    let other = term!(d, (Ite {has_kind(d, value, Kinds::UNDEFINED)} [from(f64::NAN)] (Whole (SignExtend bit) [Bool(false)])));
    term!(d, (Ite {has_kind(d, value, Kinds::NUMBER)} (NumberOf {value.clone()}) other))
}

pub fn truthy<D: Domain>(d: &mut D, value: &D::Term) -> D::Term {
    let number = term!(d, (NumberOf {value.clone()}));
    let nonzero = term!(d, (And (FEqual number number) (Not (FEqual number [from(0.0_f64)]))));
    let nonempty = term!(d, (Not (Same (StringLength {value.clone()}) [I32(0)])));
    let other = has_kind(d, value, Kinds::TRUE | Kinds::OBJECT | Kinds::CELL);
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

fn compare_integers<D: Domain>(d: &mut D, comparison: Comparison, a: D::Term, b: D::Term) -> D::Term {
    match comparison {
        Comparison::Less => term!(d, (Less a b)),
        Comparison::LessOrEqual => term!(d, (Not (Less b a))),
        Comparison::Greater => term!(d, (Less b a)),
        Comparison::GreaterOrEqual => term!(d, (Not (Less a b))),
        Comparison::Equal => term!(d, (Same a b)),
        Comparison::NotEqual => term!(d, (Not (Same a b))),
    }
}

/// An int32 operation done in 64 bits, and when the low half is JavaScript's result.
pub struct Exact<T> {
    pub wide: T,
    pub no_overflow: T,
    pub no_negative_zero: T,
}

/// `None` unless the opcode takes [`Checks`]. The operands are int32s.
pub fn exact<D: Domain>(d: &mut D, opcode: Opcode, operands: &[D::Term]) -> Option<Exact<D::Term>> {
    if opcode.info().data != super::DataKind::Checks {
        return None;
    }
    let x = d.apply(Prim::SignExtend, &operands[..1]);
    let y = d.apply(Prim::SignExtend, &operands[operands.len() - 1..]);
    let (yes, no, zero) = (term!(d, [Bool(true)]), term!(d, [Bool(false)]), term!(d, [I64(0)]));
    let zero_by_negative =
        |d: &mut D, a: &D::Term, b: &D::Term| term!(d, (And (Same {a.clone()} zero) (Less {b.clone()} zero)));
    let (wide, zero_is_negative, defined) = match opcode {
        Opcode::AddI32 => (term!(d, (Add x y)), no, yes),
        Opcode::SubI32 => (term!(d, (Sub x y)), no, yes),
        Opcode::MulI32 => (
            term!(d, (Mul x y)),
            term!(d, (Or {zero_by_negative(d, &x, &y)} {zero_by_negative(d, &y, &x)})),
            yes,
        ),
        Opcode::DivI32 => (
            term!(d, (Div x y)),
            zero_by_negative(d, &x, &y),
            term!(d, (And (Not (Same y zero)) (Same (Rem x y) zero))),
        ),
        Opcode::RemI32 => (term!(d, (Rem x y)), term!(d, (Less x zero)), term!(d, (Not (Same y zero)))),
        Opcode::NegI32 => (term!(d, (Sub zero x)), yes.clone(), yes),
        _ => (term!(d, (Ite (Less x zero) (Sub zero x) x)), no, yes),
    };
    let no_overflow = term!(d, (And defined (Fits<[32]> wide)));
    let no_negative_zero = term!(d, (Not (And (Same wide zero) zero_is_negative)));
    Some(Exact { wide, no_overflow, no_negative_zero })
}

pub struct Meaning<T> {
    /// In the result's representation. An opcode that passes its operand through has none here.
    pub result: Option<T>,
    /// When it does not bail out. A guard may always bail out: its resume point is right anyway.
    pub passes: Option<T>,
    /// When it is safe to run.
    pub needs: Option<T>,
}

impl<T> Meaning<T> {
    pub const NOTHING: Meaning<T> = Meaning { result: None, passes: None, needs: None };

    pub fn gives(result: T) -> Meaning<T> {
        Meaning { result: Some(result), ..Meaning::NOTHING }
    }

    pub fn passes_if(condition: T) -> Meaning<T> {
        Meaning { passes: Some(condition), ..Meaning::NOTHING }
    }

    pub fn needing(self, condition: T) -> Meaning<T> {
        Meaning { needs: Some(condition), ..self }
    }
}

/// Each operand is in the representation that the opcode wants, and is boxed if any will do.
/// `None` for an opcode that reads or writes the heap, a variable or a phi, or that ends a block.
pub fn meaning<D: Domain>(
    d: &mut D,
    opcode: Opcode,
    data: &Data,
    operands: &[D::Term],
) -> Option<Meaning<D::Term>> {
    if let Some(prim) = single_prim(opcode, data) {
        return Some(Meaning::gives(d.apply(prim, operands)));
    }
    if let Some(Exact { wide, no_overflow, no_negative_zero }) = exact(d, opcode, operands) {
        let Checks { overflow, negative_zero } = *data.checks();
        let checks = [(overflow, no_overflow), (negative_zero, no_negative_zero)];
        let passes = checks
            .into_iter()
            .filter(|check| check.0)
            .map(|check| check.1)
            .reduce(|a, b| term!(d, (And a b)));
        return Some(Meaning { passes, ..Meaning::gives(term!(d, (Low wide))) });
    }
    let [a, ..] = operands else {
        return (opcode == Opcode::Nop).then_some(Meaning::NOTHING);
    };
    let (a, b) = (a.clone(), operands[operands.len() - 1].clone());
    Some(match opcode {
        Opcode::Copy | Opcode::Box => Meaning::NOTHING,
        Opcode::AsInt32 | Opcode::AsFloat64 | Opcode::AsFloat32 | Opcode::AsBool => {
            Meaning::NOTHING.needing(fits(d, &a, opcode.info().converts_to?))
        }
        Opcode::Pin => Meaning::NOTHING.needing(has_kind(d, &a, *data.kinds())),

        Opcode::GuardType => Meaning::passes_if(has_kind(d, &a, *data.kinds())),
        Opcode::GuardInt32 => Meaning::passes_if(term!(d, (HasKind<[Kinds::INT32]> (BoxNumber a)))),
        Opcode::GuardNonNegative => Meaning::passes_if(term!(d, (Not (Less a [I32(0)])))),
        Opcode::GuardBounds => Meaning::passes_if(term!(d, (Below a b))),
        Opcode::GuardTrue => Meaning::passes_if(a),
        Opcode::GuardFalse => Meaning::passes_if(term!(d, (Not a))),
        Opcode::GuardClass => Meaning::passes_if(has_class(d, &a, *data.class())),
        Opcode::GuardCallee => Meaning::passes_if(has_callee(d, &a, *data.callee())),
        Opcode::GuardObject => Meaning::passes_if(term!(d, (Same a {d.object(*data.object())}))),

        Opcode::ToNumber => Meaning::gives(to_number(d, &a)).needing(has_kind(d, &a, Kinds::NUMERIC)),
        Opcode::Unsigned => Meaning::gives(term!(d, (Whole (ZeroExtend a) [Bool(false)]))),
        Opcode::BoolToInt32 => Meaning::gives(term!(d, (Ite a [I32(1)] [I32(0)]))),
        Opcode::MinI32 => Meaning::gives(term!(d, (Ite (Less a b) a b))),
        Opcode::MaxI32 => Meaning::gives(term!(d, (Ite (Less a b) b a))),
        Opcode::CompareI32 => Meaning::gives(compare_integers(d, *data.comparison(), a, b)),
        Opcode::CompareF64 => Meaning::gives(compare_numbers(d, *data.comparison(), a, b)),

        Opcode::Truthy => Meaning::gives(truthy(d, &a)),
        Opcode::StrictEqual => Meaning::gives(strict_equal(d, a, b)),
        Opcode::Typeof => Meaning::gives(type_name(d, &a)),
        Opcode::StringLength => Meaning::gives(term!(d, (StringLength a))).needing(has_kind(d, &a, Kinds::STRING)),
        Opcode::CharCode => Meaning::gives(term!(d, (CharCode a b)))
            .needing(term!(d, (And {has_kind(d, &a, Kinds::STRING)} (Below b (StringLength a))))),
        Opcode::TypedLength => Meaning::gives(term!(d, (TypedLength a))).needing(is_typed_array(d, &a)),
        Opcode::Capture => Meaning::gives(term!(d, (Capture<[*data.index()]> a)))
            .needing(term!(d, (And {has_kind(d, &a, Kinds::OBJECT)} (Below [I32(*data.index() as i32)] (CaptureCount a))))),
        _ => return None,
    })
}

/// The primitive that is the whole meaning of an opcode, if one is.
fn single_prim(opcode: Opcode, data: &Data) -> Option<Prim> {
    Some(match opcode {
        Opcode::Truncate => Prim::ToInt32,
        Opcode::Fround => Prim::Narrow,
        Opcode::Clamp => Prim::Clamp,
        Opcode::And => Prim::BitAnd,
        Opcode::Or => Prim::BitOr,
        Opcode::Xor => Prim::BitXor,
        Opcode::Shl => Prim::Shl,
        Opcode::Sar => Prim::Sar,
        Opcode::Shr => Prim::Shr,
        Opcode::Clz => Prim::Clz,
        Opcode::AddF64 | Opcode::AddF32 => Prim::FAdd,
        Opcode::SubF64 | Opcode::SubF32 => Prim::FSub,
        Opcode::MulF64 | Opcode::MulF32 => Prim::FMul,
        Opcode::DivF64 | Opcode::DivF32 => Prim::FDiv,
        Opcode::NegF64 | Opcode::NegF32 => Prim::FNeg,
        Opcode::AbsF64 | Opcode::AbsF32 => Prim::FAbs,
        Opcode::SqrtF64 | Opcode::SqrtF32 => Prim::FSqrt,
        Opcode::RemF64 => Prim::FRem,
        Opcode::MinF64 => Prim::FMin,
        Opcode::MaxF64 => Prim::FMax,
        Opcode::Math1 | Opcode::Math2 => Prim::Math(*data.intrinsic()),
        Opcode::Not => Prim::Not,
        Opcode::HasType => Prim::HasKind(*data.kinds()),
        _ => return None,
    })
}
