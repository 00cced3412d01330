//! Arithmetic and `Math`, as plain functions, so that every tier computes the same bits.

use super::{Intrinsic, number};

/// `%`, which has the sign of the dividend.
#[inline]
pub fn remainder(left: f64, right: f64) -> f64 {
    left % right
}

/// `**`. Unlike C's `pow`, it gives NaN for a base of ±1 and an exponent that is not finite.
pub fn pow(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}

/// Halves round up, and the sign of a zero result is the operand's.
pub fn round(x: f64) -> f64 {
    let floor = x.floor();
    (if x - floor >= 0.5 { floor + 1.0 } else { floor }).copysign(x)
}

pub fn fround(x: f64) -> f64 {
    f64::from(x as f32)
}

pub fn sign(x: f64) -> f64 {
    if x == 0.0 { x } else { x.signum() }
}

pub fn min(left: f64, right: f64) -> f64 {
    if left.is_nan() || right.is_nan() { f64::NAN } else { std::cmp::min_by(left, right, f64::total_cmp) }
}

pub fn max(left: f64, right: f64) -> f64 {
    if left.is_nan() || right.is_nan() { f64::NAN } else { std::cmp::max_by(left, right, f64::total_cmp) }
}

pub fn imul(left: f64, right: f64) -> f64 {
    number::to_int32(left).wrapping_mul(number::to_int32(right)).into()
}

pub fn clz32(x: f64) -> f64 {
    number::to_uint32(x).leading_zeros().into()
}

/// The function behind a `Math` intrinsic of one operand.
pub fn unary(intrinsic: Intrinsic) -> Option<fn(f64) -> f64> {
    Some(match intrinsic {
        Intrinsic::Abs => f64::abs,
        Intrinsic::Floor => f64::floor,
        Intrinsic::Ceil => f64::ceil,
        Intrinsic::Round => round,
        Intrinsic::Trunc => f64::trunc,
        Intrinsic::Sqrt => f64::sqrt,
        Intrinsic::Fround => fround,
        Intrinsic::Clz32 => clz32,
        Intrinsic::Sign => sign,
        Intrinsic::Sin => f64::sin,
        Intrinsic::Cos => f64::cos,
        Intrinsic::Tan => f64::tan,
        Intrinsic::Asin => f64::asin,
        Intrinsic::Acos => f64::acos,
        Intrinsic::Atan => f64::atan,
        Intrinsic::Exp => f64::exp,
        Intrinsic::Log => f64::ln,
        _ => return None,
    })
}

/// The function behind a `Math` intrinsic when it is given two operands.
pub fn binary(intrinsic: Intrinsic) -> Option<fn(f64, f64) -> f64> {
    Some(match intrinsic {
        Intrinsic::Min => min,
        Intrinsic::Max => max,
        Intrinsic::Imul => imul,
        Intrinsic::Pow => pow,
        Intrinsic::Atan2 => f64::atan2,
        _ => return None,
    })
}
