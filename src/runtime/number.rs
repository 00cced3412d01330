//! Conversions of numbers, as plain functions that any tier can call.

use super::{JsString, layout};
use crate::frontend::decimal;

/// The number as an int32, if it is one. Negative zero is not.
#[inline(always)]
pub fn exact_int32(number: f64) -> Option<i32> {
    let int = number as i32;
    (f64::from(int).to_bits() == number.to_bits()).then_some(int)
}

#[inline(always)]
pub fn canonical(number: f64) -> f64 {
    if number.is_nan() { f64::from_bits(layout::CANONICAL_NAN) } else { number }
}

/// `ToInt32`: the whole part, modulo 2³².
#[inline]
pub fn to_int32(number: f64) -> i32 {
    const TWO_TO_63: f64 = (1u64 << 63) as f64;
    const TWO_TO_32: f64 = (1u64 << 32) as f64;
    (if number.abs() < TWO_TO_63 { number } else { number % TWO_TO_32 }) as i64 as i32
}

#[inline]
pub fn to_uint32(number: f64) -> u32 {
    to_int32(number) as u32
}

#[inline]
pub fn to_uint8_clamped(number: f64) -> u8 {
    number.round_ties_even() as u8
}

/// `ToIntegerOrInfinity`, which never gives negative zero.
#[inline]
pub fn to_integer(number: f64) -> f64 {
    if number.is_nan() { 0.0 } else { number.trunc() + 0.0 }
}

pub fn to_text(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}

pub fn to_js_string(number: f64) -> JsString {
    let Some(int) = exact_int32(number).filter(|int| *int >= 0) else {
        return ryu_js::Buffer::new().format(number).into();
    };
    let (mut digits, mut start, mut rest) = ([0; 10], 10, int);
    loop {
        start -= 1;
        digits[start] = u16::from(b'0') + (rest % 10) as u16;
        rest /= 10;
        if rest == 0 {
            return JsString::from_units(&digits[start..]);
        }
    }
}

/// Whether some number prints as exactly this.
pub fn is_canonical_text(units: &[u16]) -> bool {
    let may_start = |unit: &u16| matches!(u8::try_from(*unit), Ok(b'0'..=b'9' | b'-' | b'I' | b'N'));
    units.first().is_some_and(may_start) && to_text(from_text(units)).encode_utf16().eq(units.iter().copied())
}

/// White space or a line terminator.
pub fn is_space(unit: u16) -> bool {
    unit == 0xfeff || unit != 0x85 && char::from_u32(unit.into()).is_some_and(char::is_whitespace)
}

/// `StringToNumber`.
pub fn from_text(units: &[u16]) -> f64 {
    let text = String::from_utf16_lossy(units);
    let text = text.trim_matches(|c| u16::try_from(c).is_ok_and(is_space));
    let radix = match text.as_bytes() {
        [] => return 0.0,
        [b'0', b'x' | b'X', _, ..] => 16,
        [b'0', b'o' | b'O', _, ..] => 8,
        [b'0', b'b' | b'B', _, ..] => 2,
        _ => 10,
    };
    if radix != 10 {
        let digits: Option<Vec<u32>> = text[2..].chars().map(|c| c.to_digit(radix)).collect();
        return digits.map_or(f64::NAN, |digits| from_binary_digits(&digits, radix));
    }
    // Rust reads the same decimals, but also `inf` and `nan`.
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_decimal = unsigned == "Infinity" || unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    decimal::parse(text).filter(|_| is_decimal).unwrap_or(f64::NAN)
}

/// The number with these digits, correctly rounded. The radix is a power of two, up to 32.
pub fn from_binary_digits(digits: &[u32], radix: u32) -> f64 {
    let (mut leading, mut dropped_bits) = (0u128, 0i32);
    for &digit in digits {
        if leading >> 100 == 0 {
            leading = leading * u128::from(radix) + u128::from(digit);
        } else {
            // So far down, a digit only matters for breaking a tie.
            leading |= u128::from(digit != 0);
            dropped_bits = dropped_bits.saturating_add(radix.ilog2() as i32);
        }
    }
    leading as f64 * 2f64.powi(dropped_bits)
}
