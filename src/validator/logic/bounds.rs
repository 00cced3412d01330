//! Intervals of integer terms. They settle most questions of overflow without the solver.

use super::term::{Head, Node, Sort, Term, Terms};
use crate::ir::{Prim, Scalar};

/// Both ends are included. It is wide enough that arithmetic on 64-bit intervals cannot overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    pub fn new(min: impl Into<i128>, max: impl Into<i128>) -> Interval {
        Interval { min: min.into(), max: max.into() }
    }

    pub fn signed(bits: u8) -> Interval {
        Interval { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 }
    }

    pub fn of_sort(sort: Sort) -> Interval {
        Interval::signed(if sort == Sort::I32 { 32 } else { 64 })
    }

    pub fn fits(self, bits: u8) -> bool {
        self.within(Interval::signed(bits))
    }

    pub fn within(self, other: Interval) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn intersect(self, other: Interval) -> Interval {
        Interval { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn only(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.min.abs().max(self.max.abs())
    }

    /// Whether every product of a member of each is within ±2^53.
    fn product_fits(self, other: Interval) -> bool {
        self.magnitude() * other.magnitude() <= 1 << 53
    }

    /// Leaves out the other's one member, if that is at an end.
    fn without(self, other: Interval) -> Interval {
        match other.only() {
            Some(point) if point == self.min => Interval { min: point + 1, ..self },
            Some(point) if point == self.max => Interval { max: point - 1, ..self },
            _ => self,
        }
    }

    fn spanning(points: [i128; 4]) -> Interval {
        let start = Interval { min: points[0], max: points[0] };
        points
            .into_iter()
            .fold(start, |span, point| Interval { min: span.min.min(point), max: span.max.max(point) })
    }

    /// The least `2^n - 1` such that every member is in `-2^n..2^n`.
    fn mask(self) -> i128 {
        ((self.max.max(!self.min).max(0) + 1) as u128).next_power_of_two() as i128 - 1
    }
}

/// An end of an interval, as an integer of this sort.
pub fn scalar(sort: Sort, end: i128) -> Scalar {
    if sort == Sort::I32 { Scalar::I32(end as i32) } else { Scalar::I64(end as i64) }
}

/// What a test on integers gives, if their intervals settle it.
pub fn decide(prim: Prim, x: Interval, y: Interval) -> Option<bool> {
    let (always, never) = match prim {
        Prim::Same => (x.only().is_some() && x == y, x.intersect(y).is_empty()),
        Prim::Below if x.min < 0 || y.min < 0 => (false, x.max < 0 && y.min >= 0),
        Prim::Less | Prim::Below => (x.max < y.min, x.min >= y.max),
        Prim::Fits(bits) => (x.fits(bits), x.intersect(Interval::signed(bits)).is_empty()),
        Prim::ProductFits => (x.product_fits(y), false),
        _ => (false, false),
    };
    if always || never { Some(always) } else { None }
}

/// Intervals that the operands of a test must be in, for it to give `truth`.
pub fn given_comparison(prim: Prim, truth: bool, x: Interval, y: Interval) -> Option<[Interval; 2]> {
    Some(match (prim, truth) {
        (Prim::Less, true) => [Interval { max: y.max - 1, ..x }, Interval { min: x.min + 1, ..y }],
        (Prim::Less, false) => [Interval { min: y.min, ..x }, Interval { max: x.max, ..y }],
        (Prim::Below, true) if y.min >= 0 => {
            [Interval::new(0, y.max - 1), Interval { min: x.min.max(0) + 1, ..y }]
        }
        (Prim::Same, true) => [y, x],
        (Prim::Same, false) => [x.without(y), y.without(x)],
        (Prim::Fits(bits), true) => [Interval::signed(bits); 2],
        _ => return None,
    })
}

/// The node's interval, given its operands'. A term that is no integer gets the widest.
pub fn of_node(terms: &Terms, node: &Node, mut operand: impl FnMut(Term) -> Interval) -> Interval {
    let whole = Interval::of_sort(node.sort);
    let unwrapped = match (node.head, node.args.as_slice()) {
        _ if !node.sort.is_integer() => None,
        (Head::Scalar(Scalar::I32(int)), _) => Some(Interval::new(int, int)),
        (Head::Scalar(Scalar::I64(int)), _) => Some(Interval::new(int, int)),
        (Head::Prim(Prim::Ite), &[condition, then, otherwise]) => {
            Some(choice(terms, condition, [then, otherwise], [operand(then), operand(otherwise)]))
        }
        (Head::Prim(prim), [a]) => unary(prim, || operand(*a)),
        (Head::Prim(prim), [a, b]) if prim != Prim::CharCode => binary(prim, operand(*a), operand(*b)),
        _ => None,
    };
    #[cfg(test)]
    let unwrapped = super::certify::mistakes::in_interval(node, unwrapped);
    unwrapped.filter(|interval| interval.within(whole)).unwrap_or(whole)
}

/// A minimum, a maximum and an absolute value each lie in less than the span of their two arms.
fn choice(terms: &Terms, condition: Term, [then, otherwise]: [Term; 2], [a, b]: [Interval; 2]) -> Interval {
    let either = Interval::spanning([a.min, a.max, b.min, b.max]);
    let Some(&[low, high]) = terms.operands_of(Prim::Less, condition) else { return either };
    let is_zero = |term: Term| terms.evident_interval(term).only() == Some(0);
    let negates =
        matches!(terms.operands_of(Prim::Sub, then), Some(&[zero, x]) if is_zero(zero) && x == otherwise);
    if [then, otherwise] == [low, high] {
        Interval { max: a.max.min(b.max), ..either }
    } else if [then, otherwise] == [high, low] {
        Interval { min: a.min.max(b.min), ..either }
    } else if negates && is_zero(high) && terms.operands_of(Prim::SignExtend, otherwise) == Some(&[low]) {
        Interval { min: 0, ..either }
    } else {
        either
    }
}

fn unary(prim: Prim, operand: impl FnOnce() -> Interval) -> Option<Interval> {
    match prim {
        Prim::SignExtend | Prim::Low => Some(operand()),
        Prim::ZeroExtend => Some(as_unsigned(operand())),
        Prim::Clz => Some(Interval::new(0, 32)),
        Prim::Clamp => Some(Interval::new(0, 255)),
        _ => None,
    }
}

fn as_unsigned(a: Interval) -> Interval {
    if a.min >= 0 { a } else { Interval::new(0, u32::MAX) }
}

/// The result as if nothing wrapped.
fn binary(prim: Prim, a: Interval, b: Interval) -> Option<Interval> {
    let counts = match b.only() {
        Some(count) => Interval::new(count & 31, count & 31),
        None if b.within(Interval::new(0, 31)) && !b.is_empty() => b,
        None => Interval::new(0, 31),
    };
    let corners = |a: Interval, b: Interval, apply: fn(i128, i128) -> i128| {
        Interval::spanning([
            apply(a.min, b.min),
            apply(a.min, b.max),
            apply(a.max, b.min),
            apply(a.max, b.max),
        ])
    };
    Some(match prim {
        Prim::Add => Interval::new(a.min + b.min, a.max + b.max),
        Prim::Sub => Interval::new(a.min - b.max, a.max - b.min),
        // The rules make no larger product, and `proofs/intervals.rules` covers none.
        Prim::Mul if (a.fits(32) && b.fits(32)) || a.product_fits(b) => corners(a, b, |a, b| a * b),
        Prim::Div if b.min > 0 => corners(a, b, |a, b| a / b.max(1)),
        Prim::Div if a.min >= 0 && b.min >= 0 => Interval::new(0, a.max),
        Prim::Div => Interval::new(-a.magnitude(), a.magnitude()),
        Prim::Rem => {
            let limit = (b.magnitude() - 1).max(0);
            Interval::new(a.min.clamp(-limit, 0), a.max.clamp(0, limit))
        }
        Prim::BitAnd if a.min >= 0 && b.min >= 0 => Interval::new(0, a.max.min(b.max)),
        Prim::BitAnd if a.min >= 0 || b.min >= 0 => Interval::new(0, if a.min >= 0 { a.max } else { b.max }),
        Prim::BitAnd | Prim::BitOr | Prim::BitXor => {
            let mask = a.mask().max(b.mask());
            Interval::new(if a.min >= 0 && b.min >= 0 { 0 } else { !mask }, mask)
        }
        Prim::Shl => corners(a, counts, |a, count| a << count),
        Prim::Sar => corners(a, counts, |a, count| a >> count),
        Prim::Shr => corners(as_unsigned(a), counts, |a, count| a >> count),
        _ => return None,
    })
}
