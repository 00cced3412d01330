//! Intervals of whole numbers, and what each operation makes of them.

use crate::ir::{Comparison, Opcode};
use crate::runtime::Class;

/// Never empty. Arithmetic saturates, far beyond any bound that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: i64,
    pub max: i64,
}

const MIN: i64 = i32::MIN as i64;
const MAX: i64 = i32::MAX as i64;

impl Interval {
    pub const INT32: Interval = Interval::new(MIN, MAX);
    pub const NATURAL: Interval = Interval::new(0, MAX);
    pub const UINT32: Interval = Interval::new(0, u32::MAX as i64);
    /// Doubles hold every whole number in here, with a bit to spare.
    pub const EXACT: Interval = Interval::new(1 - (1 << 52), (1 << 52) - 1);

    pub const fn new(min: i64, max: i64) -> Interval {
        Interval { min, max }
    }

    pub fn contains(self, number: i64) -> bool {
        (self.min..=self.max).contains(&number)
    }

    pub fn within(self, other: Interval) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn is_int32(self) -> bool {
        self.within(Interval::INT32)
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// If the two have nothing in common the code is unreachable, and any interval will do.
    pub fn intersect(self, other: Interval) -> Interval {
        let both = Interval::new(self.min.max(other.min), self.max.min(other.max));
        if both.min <= both.max { both } else { self }
    }

    /// Covers `other` too. A bound that has to move jumps to one of a few stops, so that loops settle.
    pub fn widen(self, other: Interval) -> Interval {
        let stop = [0, -1].into_iter().find(|&stop| stop <= other.min).unwrap_or(MIN);
        Interval::new(
            if other.min < self.min { stop } else { self.min },
            if other.max > self.max { MAX } else { self.max },
        )
    }

    /// The values that compare in this way to some value of `self`.
    pub fn those_that_are(self, comparison: Comparison) -> Interval {
        match comparison {
            Comparison::Less => Interval::new(MIN, self.max - 1),
            Comparison::LessOrEqual => Interval::new(MIN, self.max),
            Comparison::Greater => Interval::new(self.min + 1, MAX),
            Comparison::GreaterOrEqual => Interval::new(self.min, MAX),
            Comparison::Equal => self,
            Comparison::NotEqual => Interval::INT32,
        }
    }

    /// JavaScript's result, before any wrapping, for the operations that may leave the int32s.
    pub fn exact(opcode: Opcode, a: Interval, b: Interval) -> Option<Interval> {
        use Opcode::*;
        Some(match opcode {
            AddI32 | AddF64 => Interval::corners(a, b, i64::saturating_add),
            SubI32 | SubF64 => Interval::corners(a, b, i64::saturating_sub),
            MulI32 | MulF64 => Interval::corners(a, b, i64::saturating_mul),
            NegI32 => Interval::new(a.max.saturating_neg(), a.min.saturating_neg()),
            AbsI32 => Interval::new(0, a.magnitude()),
            _ => return None,
        })
    }

    /// Whether JavaScript's result may be -0. An operation that is not listed is taken to allow it.
    pub fn may_be_negative_zero(opcode: Opcode, a: Interval, b: Interval) -> bool {
        match opcode {
            Opcode::MulI32 => (a.contains(0) && b.min < 0) || (b.contains(0) && a.min < 0),
            Opcode::DivI32 => a.contains(0) && b.min < 0,
            Opcode::RemI32 => a.min < 0,
            Opcode::NegI32 => a.contains(0),
            Opcode::AddI32 | Opcode::SubI32 | Opcode::AbsI32 => false,
            _ => true,
        }
    }

    /// The result of an operation that always gives an int32.
    pub fn of_operation(opcode: Opcode, a: Interval, b: Interval) -> Interval {
        use Opcode::*;
        let count = (b.min == b.max).then_some(b.min & 31);
        match (opcode, count) {
            (And, _) => match [a, b].into_iter().filter(|mask| mask.min >= 0).map(|mask| mask.max).min() {
                Some(max) => Interval::new(0, max),
                None => Interval::INT32,
            },
            (Or | Xor, _) if a.min >= 0 && b.min >= 0 => {
                Interval::new(0, (a.max.max(b.max) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            (Shl, Some(count)) => Interval::new(a.min << count, a.max << count).wrapped(),
            (Sar, Some(count)) => Interval::new(a.min >> count, a.max >> count),
            (Sar, None) => a.union(Interval::new(0, 0)),
            (Shr, Some(count)) if a.min >= 0 => Interval::new(a.min >> count, a.max >> count),
            (Shr, Some(count)) => Interval::new(0, Interval::UINT32.max >> count).wrapped(),
            (Shr, None) if a.min >= 0 => Interval::new(0, a.max),
            (RemI32, _) => {
                let most = (b.magnitude() - 1).max(0);
                Interval::new(if a.min < 0 { -most } else { 0 }, most)
            }
            (MinI32, _) => Interval::corners(a, b, i64::min),
            (MaxI32, _) => Interval::corners(a, b, i64::max),
            (Clz, _) => Interval::new(0, 32),
            (BoolToInt32, _) => Interval::new(0, 1),
            (Clamp, _) => Interval::new(0, 255),
            (CharCode, _) => Interval::new(0, u16::MAX.into()),
            (StringLength | TypedLength | DenseLength, _) => Interval::NATURAL,
            _ => Interval::INT32,
        }
    }

    pub fn of_elements(class: Class) -> Interval {
        match class {
            Class::Int8Array => Interval::new(i8::MIN.into(), i8::MAX.into()),
            Class::Uint8Array | Class::Uint8ClampedArray => Interval::new(0, u8::MAX.into()),
            Class::Int16Array => Interval::new(i16::MIN.into(), i16::MAX.into()),
            Class::Uint16Array => Interval::new(0, u16::MAX.into()),
            _ => Interval::INT32,
        }
    }

    /// The low 32 bits of the values.
    pub fn wrapped(self) -> Interval {
        if self.is_int32() { self } else { Interval::INT32 }
    }

    fn magnitude(self) -> i64 {
        self.min.saturating_abs().max(self.max.saturating_abs())
    }

    /// For an operation whose extremes are at its operands' extremes.
    fn corners(a: Interval, b: Interval, operation: fn(i64, i64) -> i64) -> Interval {
        let at = |x: i64, y: i64| Interval::new(operation(x, y), operation(x, y));
        at(a.min, b.min).union(at(a.min, b.max)).union(at(a.max, b.min)).union(at(a.max, b.max))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Prim, Scalar};

    const POINTS: [i64; 13] = [MIN, MIN + 1, -65536, -33, -2, -1, 0, 1, 5, 31, 256, MAX - 1, MAX];

    /// Every interval between two of the points, with each point that it contains.
    fn samples() -> Vec<(Interval, i64)> {
        let intervals = POINTS.iter().flat_map(|&min| POINTS.iter().map(move |&max| Interval::new(min, max)));
        intervals
            .flat_map(|interval| {
                POINTS.iter().filter(move |&&x| interval.contains(x)).map(move |&x| (interval, x))
            })
            .collect()
    }

    #[test]
    fn results_are_within_their_intervals() {
        let operations = [
            (Opcode::And, Prim::BitAnd),
            (Opcode::Or, Prim::BitOr),
            (Opcode::Xor, Prim::BitXor),
            (Opcode::Shl, Prim::Shl),
            (Opcode::Sar, Prim::Sar),
            (Opcode::Shr, Prim::Shr),
            (Opcode::RemI32, Prim::Rem),
            (Opcode::AddI32, Prim::Add),
            (Opcode::SubI32, Prim::Sub),
            (Opcode::MulI32, Prim::Mul),
        ];
        let samples = samples();
        for (opcode, prim) in operations {
            for (&(a, x), &(b, y)) in
                samples.iter().flat_map(|left| samples.iter().map(move |right| (left, right)))
            {
                let interval = Interval::exact(opcode, a, b)
                    .map_or(Interval::of_operation(opcode, a, b), Interval::wrapped);
                let result = match prim {
                    Prim::Rem => Some(Scalar::I32(x.checked_rem(y).unwrap_or(0) as i32)),
                    _ => prim.evaluate(&[Scalar::I32(x as i32), Scalar::I32(y as i32)]),
                };
                let inside = matches!(result, Some(Scalar::I32(result)) if interval.contains(result.into()));
                assert!(inside && interval.is_int32(), "{opcode:?} of {x} in {a:?} and {y} in {b:?}");
            }
        }
    }
}
