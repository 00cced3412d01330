//! Arithmetic and `Math`, as plain functions, so that every tier computes the same bits.

use super::number;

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
