//! The conversions, comparisons and operators of BigInts.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use super::{Hint, MAX_BIGINT_BITS, Realm, Throw, Unpacked, Value, number};
use crate::bytecode::Operation;

/// The integer modulo 2⁶⁴.
pub fn low_bits(int: &BigInt) -> u64 {
    let magnitude = int.iter_u64_digits().next().unwrap_or(0);
    if int.is_negative() { magnitude.wrapping_neg() } else { magnitude }
}

/// The order of the two mathematical values. There is none if the number is NaN.
pub fn compare_with_number(int: &BigInt, number: f64) -> Option<Ordering> {
    match BigInt::from_f64(number.trunc()) {
        Some(whole) => Some(int.cmp(&whole).then(0.0.partial_cmp(&number.fract())?)),
        None => 0.0.partial_cmp(&number),
    }
}

impl Realm {
    pub(super) fn check_bigint_bits(&self, bits: u64) -> Result<(), Throw> {
        if bits > MAX_BIGINT_BITS { Err(self.range_error("the BigInt is too large")) } else { Ok(()) }
    }

    pub(super) fn new_bigint(&self, int: BigInt) -> Result<Value, Throw> {
        self.check_bigint_bits(int.bits())?;
        Ok(Value::bigint(int))
    }

    /// `StringToBigInt`.
    pub(super) fn parse_bigint(&self, units: &[u16]) -> Result<Option<BigInt>, Throw> {
        let text = String::from_utf16_lossy(units);
        let text = text.trim_matches(|c| u16::try_from(c).is_ok_and(number::is_space));
        let (radix, digits) = match text.as_bytes() {
            [] => return Ok(Some(BigInt::ZERO)),
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'o' | b'O', ..] => (8, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            [b'+' | b'-', ..] => (10, &text[1..]),
            _ => (10, text),
        };
        if !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Ok(None);
        }
        let significant = digits.trim_start_matches('0').len().saturating_sub(1);
        self.check_bigint_bits(significant as u64 * u64::from(radix.ilog2()))?;
        let magnitude = BigInt::parse_bytes(digits.as_bytes(), radix);
        Ok(magnitude.map(|magnitude| if text.starts_with('-') { -magnitude } else { magnitude }))
    }

    /// `ToBigInt`.
    pub(super) fn to_bigint(&self, value: &Value) -> Result<Value, Throw> {
        let value = self.to_primitive(value, Hint::Number)?;
        let problem = || format!("cannot convert {value:?} to a BigInt");
        match value.unpack() {
            Unpacked::BigInt(_) => Ok(value.clone()),
            Unpacked::Boolean(truth) => Ok(Value::bigint(u8::from(truth).into())),
            Unpacked::String(string) => self
                .new_bigint(self.parse_bigint(string.units())?.ok_or_else(|| self.syntax_error(problem()))?),
            _ => Err(self.type_error(problem())),
        }
    }

    /// The order of a BigInt and a primitive.
    pub(super) fn compare_bigint(&self, int: &BigInt, other: &Value) -> Result<Option<Ordering>, Throw> {
        Ok(match other.unpack() {
            Unpacked::BigInt(other) => Some(int.cmp(other)),
            Unpacked::String(string) => self.parse_bigint(string.units())?.map(|other| int.cmp(&other)),
            _ => compare_with_number(int, self.to_number(other)?),
        })
    }

    /// An operator, on one or two primitives of which some is a BigInt.
    pub(super) fn bigint_arithmetic(&self, operation: Operation, operands: &[Value]) -> Result<Value, Throw> {
        use Operation::*;
        let (Some(left), Some(right)) = (operands[0].as_bigint(), operands[operands.len() - 1].as_bigint())
        else {
            return Err(self.type_error("cannot mix a BigInt with another type"));
        };
        let result = match operation {
            Negate => -left,
            BitNot => !left,
            Increment => left + 1,
            Decrement => left - 1,
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            Divide | Remainder if right.is_zero() => return Err(self.range_error("division by zero")),
            Divide => left / right,
            Remainder => left % right,
            Power => self.bigint_power(left, right)?,
            BitAnd => left & right,
            BitOr => left | right,
            BitXor => left ^ right,
            ShiftLeft | ShiftRight => {
                let count = right.magnitude().to_u64().unwrap_or(u64::MAX);
                if (operation == ShiftLeft) == right.is_negative() || left.is_zero() {
                    left >> count.min(left.bits())
                } else {
                    self.check_bigint_bits(count)?;
                    left << count
                }
            }
            _ => return Err(self.type_error("a BigInt has no unsigned shift")),
        };
        self.new_bigint(result)
    }

    fn bigint_power(&self, base: &BigInt, exponent: &BigInt) -> Result<BigInt, Throw> {
        if exponent.is_negative() {
            return Err(self.range_error("a BigInt's exponent cannot be negative"));
        }
        // A power of 0, 1 or -1 depends only on the parity of a positive exponent.
        if base.bits() <= 1 && exponent.is_positive() {
            return Ok(base.pow(if exponent.bit(0) { 1 } else { 2 }));
        }
        let exponent = exponent.to_u32().unwrap_or(u32::MAX);
        self.check_bigint_bits(base.bits().saturating_sub(1) * u64::from(exponent))?;
        Ok(base.pow(exponent))
    }
}
