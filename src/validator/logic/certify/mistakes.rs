//! Mistakes that tests plant in the simplifier, the intervals and the kinds. No other build has them.
//!
//! Each function is called from one place, and changes nothing unless its mistake is planted.

use std::cell::Cell;

use crate::ir::meaning::Domain;
use crate::ir::{Prim, Scalar};
use crate::names::named_enum;
use crate::runtime::Kinds;
use crate::validator::logic::Prover;
use crate::validator::logic::bounds::Interval;
use crate::validator::logic::term::{Head, Node, Term, Terms};

named_enum! {
    /// `tests/certify/NAME.ir` is a wrong graph that it gets proved, and says what the mistake is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Mistake {
        AddingZeroChangesNothing = "adding-zero-changes-nothing",
        SubtractionCommutes = "subtraction-commutes",
        UnsignedShiftFoldsAsSigned = "unsigned-shift-folds-as-signed",
        SumIsOneSmaller = "sum-is-one-smaller",
        UnsignedShiftIsNeverNegative = "unsigned-shift-is-never-negative",
        NonNegativeIsPositive = "non-negative-is-positive",
        NegativeZeroIsInt32 = "negative-zero-is-int32",
        ChoiceHasKindsOfOneArm = "choice-has-kinds-of-one-arm",
        BooleanIsTrue = "boolean-is-true",
    }
}

thread_local!(pub static PLANTED: Cell<Option<Mistake>> = const { Cell::new(None) });

pub fn in_simplifier(p: &mut Prover, prim: Prim, operands: &[Term], right: Term) -> Term {
    match (PLANTED.get(), prim, operands) {
        (Some(Mistake::AddingZeroChangesNothing), Prim::FAdd, &[a, b])
            if p.terms.as_scalar(b) == Some(Scalar::from(0.0_f64)) =>
        {
            a
        }
        (Some(Mistake::SubtractionCommutes), Prim::FSub, &[a, b]) if a > b => p.apply(prim, &[b, a]),
        (Some(Mistake::UnsignedShiftFoldsAsSigned), Prim::Shr, _) if p.terms.as_scalar(right).is_some() => {
            p.apply(Prim::Sar, operands)
        }
        _ => right,
    }
}

pub fn in_interval(node: &Node, right: Option<Interval>) -> Option<Interval> {
    match (PLANTED.get(), node.head) {
        (Some(Mistake::SumIsOneSmaller), Head::Prim(Prim::Add)) => {
            right.map(|right| Interval { max: right.max - 1, ..right })
        }
        (Some(Mistake::UnsignedShiftIsNeverNegative), Head::Prim(Prim::Shr)) => {
            Some(Interval::new(0, i32::MAX))
        }
        _ => right,
    }
}

pub fn in_narrowing(right: Interval) -> Interval {
    if PLANTED.get() == Some(Mistake::NonNegativeIsPositive) && right.min == 0 && right.max > 0 {
        return Interval { min: 1, ..right };
    }
    right
}

pub fn in_kinds(terms: &Terms, node: &Node) -> Option<Kinds> {
    match (PLANTED.get()?, node.head) {
        (Mistake::NegativeZeroIsInt32, Head::Prim(Prim::BoxNumber)) => {
            let integer = terms.operands_of(Prim::Whole, node.args[0])?[0];
            Some(if terms.evident_interval(integer).fits(32) { Kinds::INT32 } else { Kinds::NUMBER })
        }
        (Mistake::ChoiceHasKindsOfOneArm, Head::Prim(Prim::Ite)) => Some(terms.evident_kinds(node.args[2])),
        (Mistake::BooleanIsTrue, Head::Prim(Prim::BoxBool)) if terms.as_bool(node.args[0]).is_none() => {
            Some(Kinds::TRUE)
        }
        _ => None,
    }
}
