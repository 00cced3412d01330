//! The table of primitives: the small vocabulary that opcodes' meanings, and the validator's terms,
//! are written in.
//!
//! A row gives the name, and one line for each list of sorts that the primitive takes, with what it
//! computes. A line on JavaScript values computes nothing here, since each domain has its own values.
//! The SMT symbol is `NAME.SORT`, by the first operand's sort, unless the row gives another.
//! `proofs/theory/` defines the symbols, and the tests compare those definitions with these.

use super::Repr;
use crate::names::named_enum;
use crate::runtime::{Intrinsic, Kinds};

named_enum! {
    /// What a term can stand for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub enum Sort {
        Bool = "bool",
        I32 = "i32",
        I64 = "i64",
        F32 = "f32",
        F64 = "f64",
        /// A JavaScript value, a cell or a magic value.
        Value = "value",
        /// The state of one part of the heap.
        Memory = "memory",
    }
}

impl Sort {
    /// That of a register with this representation.
    pub fn of_repr(repr: Repr) -> Sort {
        match repr {
            Repr::Boxed => Sort::Value,
            Repr::Int32 => Sort::I32,
            Repr::Float64 => Sort::F64,
            Repr::Float32 => Sort::F32,
            Repr::Bool => Sort::Bool,
        }
    }

    /// The scalar's own.
    pub fn of_scalar(scalar: Scalar) -> Sort {
        match scalar {
            Scalar::Bool(_) => Sort::Bool,
            Scalar::I32(_) => Sort::I32,
            Scalar::I64(_) => Sort::I64,
            Scalar::F32(_) => Sort::F32,
            Scalar::F64(_) => Sort::F64,
        }
    }

    /// Whether it is `I32` or `I64`.
    pub fn is_integer(self) -> bool {
        matches!(self, Sort::I32 | Sort::I64)
    }
}

/// A concrete value of a sort other than JavaScript's values. Floats are bits, with one NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// 32 bits, which each primitive reads as signed or unsigned.
    I32(i32),
    /// 64 bits.
    I64(i64),
    /// The bits of a float32.
    F32(u32),
    /// The bits of a double.
    F64(u64),
}

// These test the bits. LLVM takes one NaN for another, and drops a test of `is_nan` after a square root.
impl From<f64> for Scalar {
    fn from(number: f64) -> Scalar {
        let is_nan = number.to_bits() << 1 > f64::INFINITY.to_bits() << 1;
        Scalar::F64(if is_nan { f64::NAN.to_bits() } else { number.to_bits() })
    }
}

impl From<f32> for Scalar {
    fn from(number: f32) -> Scalar {
        let is_nan = number.to_bits() << 1 > f32::INFINITY.to_bits() << 1;
        Scalar::F32(if is_nan { f32::NAN.to_bits() } else { number.to_bits() })
    }
}

/// Goes between what a [`Scalar`] holds and the Rust value that a row computes with.
macro_rules! scalar {
    (unpack F32 $bits:ident) => {
        f32::from_bits($bits)
    };
    (unpack F64 $bits:ident) => {
        f64::from_bits($bits)
    };
    (unpack $sort:ident $value:ident) => {
        $value
    };
    (pack F32 $value:expr) => {
        <Scalar as From<f32>>::from($value)
    };
    (pack F64 $value:expr) => {
        <Scalar as From<f64>>::from($value)
    };
    (pack $sort:ident $value:expr) => {
        Scalar::$sort($value)
    };
}

/// Returns what one line of a row computes, if the operands are of its sorts.
macro_rules! evaluate_line {
    ($operands:ident ($($operand:ident: $sort:ident),*) -> $result:ident $(if $condition:expr)?;) => {};
    ($operands:ident ($($operand:ident: $sort:ident),*) -> $result:ident $(if $condition:expr)?; $value:expr) => {
        if let &[$(Scalar::$sort($operand)),*] = $operands $(&& $condition)? {
            $(let $operand = scalar!(unpack $sort $operand);)*
            return Some(scalar!(pack $result $value));
        }
    };
}

/// What a row may say of a primitive after its name.
#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Commutative,
    Attribute,
}

macro_rules! primitives {
    ($(
        $(#[doc = $doc:literal])*
        $prim:ident $(($parameter:ident: $type:ty))? $name:literal $([$flag:ident])? $(smt $symbol:literal)? {
            $(($($operand:ident: $sort:ident),*) -> $result:ident $(where ($condition:expr))? $(= $value:expr)?;)*
        }
    )*) => {
        /// An operation that meanings and terms are built from.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Prim {
            $($(#[doc = $doc])* #[doc = concat!("Written `", $name, "`.")] $prim $(($type))?,)*
        }

        #[allow(unused_variables, reason = "a row need not use its parameter in every column")]
        impl Prim {
            /// Every primitive that has no parameter.
            pub const PLAIN: &[Prim] = primitives!(@plain [] $($prim $(($parameter))?,)*);

            /// How a rule writes it.
            pub fn name(self) -> String {
                match self {
                    $(Prim::$prim $(($parameter))? => format!($name),)*
                }
            }

            /// What SMT-LIB applies to the operands, of which the first is of this sort.
            pub fn smt_symbol(self, first: Sort) -> String {
                match self {
                    $(Prim::$prim $(($parameter))? => { $(return format!($symbol);)? })*
                }
                format!("{}.{}", self.name(), first.name())
            }

            fn flags(self) -> &'static [Flag] {
                match self {
                    $(Prim::$prim $(($parameter))? => &[$(Flag::$flag)?],)*
                }
            }

            #[inline]
            fn sort_by_table(self, operands: &[Sort]) -> Option<Sort> {
                match self {
                    $(Prim::$prim $(($parameter))? => {$(
                        if operands == [$(Sort::$sort),*] $(&& $condition)? {
                            return Some(Sort::$result);
                        }
                    )*})*
                }
                None
            }

            #[inline(always)]
            fn evaluate_by_table(self, operands: &[Scalar]) -> Option<Scalar> {
                match self {
                    $(Prim::$prim $(($parameter))? => {$(
                        evaluate_line!(operands ($($operand: $sort),*) -> $result $(if $condition)?; $($value)?);
                    )*})*
                }
                None
            }
        }
    };
    (@plain [$($found:ident)*]) => { &[$(Prim::$found),*] };
    (@plain [$($found:ident)*] $prim:ident, $($rest:tt)*) => { primitives!(@plain [$($found)* $prim] $($rest)*) };
    (@plain [$($found:ident)*] $prim:ident($parameter:ident), $($rest:tt)*) => {
        primitives!(@plain [$($found)*] $($rest)*)
    };
}

primitives! {
    Not "not" smt "not" { (a: Bool) -> Bool = !a; }
    And "and" [Commutative] smt "and" { (a: Bool, b: Bool) -> Bool = a && b; }
    Or "or" [Commutative] smt "or" { (a: Bool, b: Bool) -> Bool = a || b; }
    /// The same value, of any sort. All NaNs are one, and -0 is not 0.
    Same "same" [Commutative] smt "=" {}
    /// If, then, else, of any sort.
    Ite "ite" smt "ite" {}

    Add "add" [Commutative] {
        (a: I32, b: I32) -> I32 = a.wrapping_add(b);
        (a: I64, b: I64) -> I64 = a.wrapping_add(b);
    }
    Sub "sub" {
        (a: I32, b: I32) -> I32 = a.wrapping_sub(b);
        (a: I64, b: I64) -> I64 = a.wrapping_sub(b);
    }
    Mul "mul" [Commutative] {
        (a: I32, b: I32) -> I32 = a.wrapping_mul(b);
        (a: I64, b: I64) -> I64 = a.wrapping_mul(b);
    }
    Div "div" { (a: I64, b: I64) -> I64 = if b == 0 { 0 } else { a.wrapping_div(b) }; }
    Rem "rem" { (a: I64, b: I64) -> I64 = if b == 0 { 0 } else { a.wrapping_rem(b) }; }
    Less "less" {
        (a: I32, b: I32) -> Bool = a < b;
        (a: I64, b: I64) -> Bool = a < b;
    }
    Below "below" { (a: I32, b: I32) -> Bool = (a as u32) < b as u32; }
    BitAnd "bit_and" [Commutative] { (a: I32, b: I32) -> I32 = a & b; }
    BitOr "bit_or" [Commutative] { (a: I32, b: I32) -> I32 = a | b; }
    BitXor "bit_xor" [Commutative] { (a: I32, b: I32) -> I32 = a ^ b; }
    Shl "shl" { (a: I32, b: I32) -> I32 = a << (b & 31); }
    Sar "sar" { (a: I32, b: I32) -> I32 = a >> (b & 31); }
    Shr "shr" { (a: I32, b: I32) -> I32 = (a as u32 >> (b & 31)) as i32; }
    Clz "clz" { (a: I32) -> I32 = a.leading_zeros() as i32; }
    SignExtend "sign_extend" { (a: I32) -> I64 = i64::from(a); }
    ZeroExtend "zero_extend" { (a: I32) -> I64 = i64::from(a as u32); }
    Low "low" { (a: I64) -> I32 = a as i32; }
    /// Whether 64 bits are a signed integer of this many. SMT-LIB gets it as a formula.
    Fits(bits: u8) "fits{bits}" { (a: I64) -> Bool = matches!(a >> (bits - 1), 0 | -1); }
    /// Whether the true product is within ±2^53.
    ProductFits "product_fits" [Commutative] {
        (a: I64, b: I64) -> Bool = (i128::from(a) * i128::from(b)).abs() <= 1 << 53;
    }

    /// The double nearest to an integer, but -0 if the integer is 0 and the flag is set. Whole doubles
    /// are closed under `+ - * %`, sign of zero included, so integer arithmetic can be followed
    /// through them with no floating-point reasoning.
    Whole "whole" { (a: I64, negative_zero: Bool) -> F64 = if a == 0 && negative_zero { -0.0 } else { a as f64 }; }
    FAdd "f_add" [Commutative] { (a: F64, b: F64) -> F64 = a + b; (a: F32, b: F32) -> F32 = a + b; }
    FSub "f_sub" { (a: F64, b: F64) -> F64 = a - b; (a: F32, b: F32) -> F32 = a - b; }
    FMul "f_mul" [Commutative] { (a: F64, b: F64) -> F64 = a * b; (a: F32, b: F32) -> F32 = a * b; }
    FDiv "f_div" { (a: F64, b: F64) -> F64 = a / b; (a: F32, b: F32) -> F32 = a / b; }
    FNeg "f_neg" { (a: F64) -> F64 = -a; (a: F32) -> F32 = -a; }
    FAbs "f_abs" { (a: F64) -> F64 = a.abs(); (a: F32) -> F32 = a.abs(); }
    FSqrt "f_sqrt" { (a: F64) -> F64 = a.sqrt(); (a: F32) -> F32 = a.sqrt(); }
    FRem "f_rem" { (a: F64, b: F64) -> F64 = a % b; }
    FMin "f_min" [Commutative] {
        (a: F64, b: F64) -> F64 = if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) };
    }
    FMax "f_max" [Commutative] {
        (a: F64, b: F64) -> F64 = if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) };
    }
    FLess "f_less" { (a: F64, b: F64) -> Bool = a < b; }
    FLessOrEqual "f_less_or_equal" { (a: F64, b: F64) -> Bool = a <= b; }
    FEqual "f_equal" [Commutative] { (a: F64, b: F64) -> Bool = a == b; }
    /// An intrinsic that `math1` or `math2` stands for.
    Math(function: Intrinsic) "{function}" {
        (a: F64) -> F64 where (function.math_arity() == Some(1)) = function.compute(a, f64::NAN);
        (a: F64, b: F64) -> F64 where (function.math_arity() == Some(2)) = function.compute(a, b);
    }
    /// The remainder is exact, and the cast takes NaN, which the infinities give too, to 0.
    ToInt32 "to_int32" { (a: F64) -> I32 = (a % 4_294_967_296.0) as i64 as i32; }
    /// Undoes `Whole` within ±2^53.
    ToInt64 "to_int64" { (a: F64) -> I64 = if a.abs() <= (1_u64 << 53) as f64 { a as i64 } else { 0 }; }
    Clamp "clamp" { (a: F64) -> I32 = a.clamp(0.0, 255.0).round_ties_even() as i32; }
    IsFloat32 "is_float32" { (a: F64) -> Bool = a.is_nan() || f64::from(a as f32) == a; }
    Narrow "narrow" { (a: F64) -> F32 = a as f32; }
    Widen "widen" { (a: F32) -> F64 = f64::from(a); }

    // Each of these is total: what it gives for a value of another kind is unspecified.
    BoxNumber "box_number" { (a: F64) -> Value; }
    BoxBool "box_bool" { (a: Bool) -> Value; }
    NumberOf "number_of" { (a: Value) -> F64; }
    /// `ToInt32(NumberOf(value))`
    IntOf "int_of" { (a: Value) -> I32; }
    /// SMT-LIB gets it as a formula.
    HasKind(kinds: Kinds) "is_{kinds}" { (a: Value) -> Bool; }
    ClassOf "class_of" [Attribute] { (object: Value) -> I32; }
    /// See `Callee::code`.
    CalleeOf "callee_of" [Attribute] { (function: Value) -> I32; }
    StringLength "string_length" [Attribute] { (string: Value) -> I32; }
    CharCode "char_code" [Attribute] { (string: Value, index: I32) -> I32; }
    TypedLength "typed_length" [Attribute] { (array: Value) -> I32; }
    CaptureCount "capture_count" [Attribute] { (closure: Value) -> I32; }
    Capture(index: u32) "capture{index}" [Attribute] smt "capture {index}" { (closure: Value) -> Value; }
}

impl Prim {
    /// `None` if it does not take operands of these sorts.
    #[inline]
    pub fn result_sort(self, operands: &[Sort]) -> Option<Sort> {
        match (self, operands) {
            (Prim::Same, [a, b]) if a == b => Some(Sort::Bool),
            (Prim::Ite, [Sort::Bool, then, otherwise]) if then == otherwise => Some(*then),
            _ => self.sort_by_table(operands),
        }
    }

    /// `None` if an operand is of the wrong sort, or the primitive is about JavaScript values.
    #[inline(always)]
    pub fn evaluate(self, operands: &[Scalar]) -> Option<Scalar> {
        match (self, operands) {
            (Prim::Same, [a, b]) => Some(Scalar::Bool(a == b)),
            (Prim::Ite, &[Scalar::Bool(condition), then, otherwise]) => {
                Some(if condition { then } else { otherwise })
            }
            _ => self.evaluate_by_table(operands),
        }
    }

    /// Whether its two operands may be swapped.
    pub fn is_commutative(self) -> bool {
        self.flags().contains(&Flag::Commutative)
    }

    /// Whether it reads something of a string or an object that never changes. No theory defines one.
    pub fn is_attribute(self) -> bool {
        self.flags().contains(&Flag::Attribute)
    }
}
