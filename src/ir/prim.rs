//! Primitives: the small vocabulary that opcodes' meanings, and the validator's terms, are written in.

use crate::runtime::{Intrinsic, Kinds, math};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    Not,
    And,
    Or,
    /// The same value, of any sort. All NaNs are one, and -0 is not 0.
    Same,
    Ite,

    // On two integers of one width. They wrap.
    Add,
    Sub,
    Mul,
    /// Rounds toward zero; 0 if the divisor is 0.
    Div,
    /// 0 if the divisor is 0.
    Rem,
    Less,
    // On 32 bits. Shifts use the count's low five bits.
    Below,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Sar,
    Shr,
    Clz,
    SignExtend,
    ZeroExtend,
    /// The low 32 of 64 bits.
    Low,
    /// Whether 64 bits are a signed integer of this many.
    Fits(u8),
    /// Whether the true product of two 64-bit integers is within ±2^53.
    ProductFits,

    /// `Whole(x, negative_zero)` is the double nearest to the integer `x`, but -0 if `x` is 0 and
    /// the flag is set. Whole doubles are closed under `+ - * %`, sign of zero included, so integer
    /// arithmetic can be followed through them with no floating-point reasoning.
    Whole,
    // On two floats of one width.
    FAdd,
    FSub,
    FMul,
    FDiv,
    FNeg,
    FAbs,
    FSqrt,
    // On doubles.
    FRem,
    FMin,
    FMax,
    FLess,
    FLessOrEqual,
    FEqual,
    Math(Intrinsic),
    ToInt32,
    /// Undoes `Whole` within ±2^53, and is 0 for any double outside.
    ToInt64,
    Clamp,
    IsFloat32,
    Narrow,
    Widen,

    // On JavaScript values. Each is total: what it gives for a value of another kind is unspecified.
    BoxNumber,
    BoxBool,
    NumberOf,
    /// `ToInt32(NumberOf(value))`
    IntOf,
    HasKind(Kinds),
    ClassOf,
    /// See [`Callee::code`](super::Callee::code).
    CalleeOf,
    StringLength,
    CharCode,
    TypedLength,
    CaptureCount,
    Capture(u32),
}

/// A concrete value of a sort other than JavaScript's values. Floats are bits, with one NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool(bool),
    I32(i32),
    I64(i64),
    F32(u32),
    F64(u64),
}

impl From<f64> for Scalar {
    fn from(number: f64) -> Scalar {
        Scalar::F64(if number.is_nan() { f64::NAN } else { number }.to_bits())
    }
}

impl From<f32> for Scalar {
    fn from(number: f32) -> Scalar {
        Scalar::F32(if number.is_nan() { f32::NAN } else { number }.to_bits())
    }
}

impl Prim {
    /// `None` if an operand is of the wrong sort, or the primitive is about JavaScript values.
    #[inline(always)]
    pub fn evaluate(self, operands: &[Scalar]) -> Option<Scalar> {
        use Scalar::*;
        Some(match (self, operands) {
            (Prim::Not, [Bool(a)]) => Bool(!a),
            (Prim::And, [Bool(a), Bool(b)]) => Bool(*a && *b),
            (Prim::Or, [Bool(a), Bool(b)]) => Bool(*a || *b),
            (Prim::Same, [a, b]) => Bool(a == b),
            (Prim::Ite, [Bool(condition), then, otherwise]) => *if *condition { then } else { otherwise },
            (Prim::Clz, [I32(a)]) => I32(a.leading_zeros() as i32),
            (Prim::SignExtend, [I32(a)]) => I64(i64::from(*a)),
            (Prim::ZeroExtend, [I32(a)]) => I64(i64::from(*a as u32)),
            (Prim::Low, [I64(a)]) => I32(*a as i32),
            (Prim::Fits(bits), [I64(a)]) => Bool(matches!(a >> (bits - 1), 0 | -1)),
            (Prim::Whole, [I64(0), Bool(true)]) => Scalar::from(-0.0_f64),
            (Prim::Whole, [I64(a), Bool(_)]) => Scalar::from(*a as f64),
            (_, [I32(a), I32(b)]) => self.on_int32(*a, *b)?,
            (_, [I64(a), I64(b)]) => self.on_int64(*a, *b)?,
            (_, [F32(a)]) => self.on_float32(f32::from_bits(*a), f32::NAN)?,
            (_, [F32(a), F32(b)]) => self.on_float32(f32::from_bits(*a), f32::from_bits(*b))?,
            (_, [F64(a)]) => self.on_float64(f64::from_bits(*a), f64::NAN)?,
            (_, [F64(a), F64(b)]) => self.on_float64(f64::from_bits(*a), f64::from_bits(*b))?,
            _ => return None,
        })
    }

    #[inline]
    fn on_int32(self, a: i32, b: i32) -> Option<Scalar> {
        Some(Scalar::I32(match self {
            Prim::Below => return Some(Scalar::Bool((a as u32) < b as u32)),
            Prim::BitAnd => a & b,
            Prim::BitOr => a | b,
            Prim::BitXor => a ^ b,
            Prim::Shl => a << (b & 31),
            Prim::Sar => a >> (b & 31),
            Prim::Shr => (a as u32 >> (b & 31)) as i32,
            _ => match self.on_int64(a.into(), b.into())? {
                Scalar::I64(wide) => wide as i32,
                truth => return Some(truth),
            },
        }))
    }

    #[inline]
    fn on_int64(self, a: i64, b: i64) -> Option<Scalar> {
        Some(Scalar::I64(match self {
            Prim::Less => return Some(Scalar::Bool(a < b)),
            Prim::ProductFits => return Some(Scalar::Bool((i128::from(a) * i128::from(b)).abs() <= 1 << 53)),
            Prim::Add => a.wrapping_add(b),
            Prim::Sub => a.wrapping_sub(b),
            Prim::Mul => a.wrapping_mul(b),
            Prim::Div | Prim::Rem if b == 0 => 0,
            Prim::Div => a.wrapping_div(b),
            Prim::Rem => a.wrapping_rem(b),
            _ => return None,
        }))
    }

    fn on_float32(self, a: f32, b: f32) -> Option<Scalar> {
        Some(Scalar::from(match self {
            Prim::Widen => return Some(Scalar::from(f64::from(a))),
            Prim::FAdd => a + b,
            Prim::FSub => a - b,
            Prim::FMul => a * b,
            Prim::FDiv => a / b,
            Prim::FNeg => -a,
            Prim::FAbs => a.abs(),
            Prim::FSqrt => a.sqrt(),
            _ => return None,
        }))
    }

    #[inline]
    fn on_float64(self, a: f64, b: f64) -> Option<Scalar> {
        Some(Scalar::from(match self {
            Prim::FLess => return Some(Scalar::Bool(a < b)),
            Prim::FLessOrEqual => return Some(Scalar::Bool(a <= b)),
            Prim::FEqual => return Some(Scalar::Bool(a == b)),
            Prim::Narrow => return Some(Scalar::from(a as f32)),
            // The remainder is exact, and the cast takes NaN, which the infinities give too, to 0.
            Prim::ToInt32 => return Some(Scalar::I32((a % 4_294_967_296.0) as i64 as i32)),
            Prim::ToInt64 => {
                return Some(Scalar::I64(if a.abs() <= (1_u64 << 53) as f64 { a as i64 } else { 0 }));
            }
            Prim::IsFloat32 => return Some(Scalar::Bool(a.is_nan() || f64::from(a as f32) == a)),
            Prim::Clamp => return Some(Scalar::I32(a.clamp(0.0, 255.0).round_ties_even() as i32)),
            Prim::FAdd => a + b,
            Prim::FSub => a - b,
            Prim::FMul => a * b,
            Prim::FDiv => a / b,
            Prim::FRem => a % b,
            Prim::FNeg => -a,
            Prim::FAbs => a.abs(),
            Prim::FSqrt => a.sqrt(),
            Prim::FMin | Prim::FMax if a.is_nan() || b.is_nan() => f64::NAN,
            Prim::FMin => std::cmp::min_by(a, b, f64::total_cmp),
            Prim::FMax => std::cmp::max_by(a, b, f64::total_cmp),
            Prim::Math(Intrinsic::Floor) => a.floor(),
            Prim::Math(Intrinsic::Ceil) => a.ceil(),
            Prim::Math(Intrinsic::Trunc) => a.trunc(),
            Prim::Math(Intrinsic::Round) => {
                if a - a.floor() < 0.5 { a.floor() } else { a.ceil() }.copysign(a)
            }
            Prim::Math(Intrinsic::Sign) if a == 0.0 => a,
            Prim::Math(Intrinsic::Sign) => a.signum(),
            Prim::Math(approximated) => match math::unary(approximated) {
                Some(function) => function(a),
                None => math::binary(approximated)?(a, b),
            },
            _ => return None,
        }))
    }
}
