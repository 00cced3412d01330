//! Tries a rule on boundary and random values, in real arithmetic.

use fastrand::Rng;

use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;
use crate::validator::logic::rules::{Pattern, Rule, Statement};
use crate::validator::logic::{BOUNDARY_NUMBERS, Datum, Sort, apply};

const TRIALS: usize = 10_000;
/// Integers are drawn from around these powers of two.
const EDGES: [u32; 12] = [0, 1, 5, 8, 16, 24, 26, 31, 32, 52, 53, 63];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// A condition is false.
    Excluded,
    Holds,
    Fails,
}

pub fn evaluate(pattern: &Pattern, values: &[Datum]) -> Datum {
    match pattern {
        Pattern::Parameter(index) => values[*index].clone(),
        Pattern::Scalar(scalar) => Datum::Scalar(*scalar),
        Pattern::Apply(prim, operands) => {
            let operands: Vec<Datum> = operands.iter().map(|operand| evaluate(operand, values)).collect();
            apply(*prim, &operands).expect("the parser checks sorts")
        }
    }
}

pub fn trial(rule: &Rule, conclusion: &Pattern, values: &[Datum]) -> Trial {
    let is_true = |pattern| evaluate(pattern, values) == Datum::Scalar(Scalar::Bool(true));
    if !rule.conditions.iter().all(is_true) {
        Trial::Excluded
    } else if is_true(conclusion) {
        Trial::Holds
    } else {
        Trial::Fails
    }
}

/// How many samples met the conditions, or one for which the rule is false.
pub fn test(rule: &Rule) -> Result<usize, Vec<Datum>> {
    let (rng, conclusion) = (&mut Rng::with_seed(1), rule.conclusion());
    let sorts: Vec<Sort> = rule.parameters.iter().map(|(_, sort)| *sort).collect();
    let mut tested = 0;
    for _ in 0..TRIALS {
        let mut values = draw_all(rng, &sorts);
        if matches!(rule.statement, Statement::Interval(_)) {
            put_operands_between_ends(&mut values);
        }
        match trial(rule, &conclusion, &values) {
            Trial::Excluded => {}
            Trial::Holds => tested += 1,
            Trial::Fails => return Err(values),
        }
    }
    Ok(tested)
}

/// Few samples would meet an interval rule's conditions by chance.
fn put_operands_between_ends(values: &mut [Datum]) {
    for [min, operand, max] in [[2, 0, 3], [4, 1, 5]] {
        for (low, high) in [(min, operand), (operand, max), (min, operand)] {
            let is_reversed = apply(Prim::Less, &[values[high].clone(), values[low].clone()]);
            if is_reversed == Some(Datum::Scalar(Scalar::Bool(true))) {
                values.swap(low, high);
            }
        }
    }
}

/// A value of each sort. Some repeat or negate an earlier one, as in `x + -x`.
pub fn draw_all(rng: &mut Rng, sorts: &[Sort]) -> Vec<Datum> {
    let mut values: Vec<Datum> = Vec::new();
    for (index, sort) in sorts.iter().enumerate() {
        let earlier = sorts[..index].iter().rposition(|other| other == sort).map(|other| &values[other]);
        let value = match (earlier, rng.u8(..10)) {
            (Some(value), 0) => value.clone(),
            (Some(value), 1) => negate(value),
            _ => draw(rng, *sort),
        };
        values.push(value);
    }
    values
}

fn negate(value: &Datum) -> Datum {
    match value {
        Datum::Scalar(Scalar::I32(int)) => Datum::Scalar(Scalar::I32(int.wrapping_neg())),
        Datum::Scalar(Scalar::I64(int)) => Datum::Scalar(Scalar::I64(int.wrapping_neg())),
        _ => apply(Prim::FNeg, std::slice::from_ref(value)).unwrap_or_else(|| value.clone()),
    }
}

fn draw(rng: &mut Rng, sort: Sort) -> Datum {
    Datum::Scalar(match sort {
        Sort::Bool => Scalar::Bool(rng.bool()),
        Sort::I32 => Scalar::I32(integer(rng) as i32),
        Sort::I64 => Scalar::I64(integer(rng)),
        Sort::F32 if rng.bool() => Scalar::from(f32::from_bits(rng.u32(..))),
        Sort::F32 => Scalar::from(double(rng) as f32),
        Sort::F64 => Scalar::from(double(rng)),
        Sort::Value | Sort::Memory if rng.bool() => return Datum::Constant(Constant::number(double(rng))),
        Sort::Value | Sort::Memory => {
            let kinds: Vec<Kinds> = (Kinds::ANY - Kinds::NUMBER).iter().collect();
            return non_number(kinds[rng.usize(..kinds.len())], rng.i64(0..2));
        }
    })
}

pub fn non_number(kind: Kinds, id: i64) -> Datum {
    if kind.within(Kinds::COUNTED) {
        Datum::Thing(kind, id)
    } else {
        Datum::Constant(Constant::Singleton(kind))
    }
}

fn integer(rng: &mut Rng) -> i64 {
    match rng.u8(..6) {
        0 => 0,
        1 => rng.i64(-4..=4),
        2 => rng.i64(..) >> rng.u32(..64),
        _ => {
            let edge = 1_i64 << EDGES[rng.usize(..EDGES.len())];
            if rng.bool() { edge } else { edge.wrapping_neg() }.wrapping_add(rng.i64(-1..=1))
        }
    }
}

fn double(rng: &mut Rng) -> f64 {
    let extremes = [
        f64::MAX,
        f64::MIN_POSITIVE,
        f32::MAX.into(),
        f32::MIN_POSITIVE.into(),
        f32::from_bits(1).into(),
        2_f64.powi(84),
    ];
    let centre = match rng.u8(..8) {
        0 => f64::from_bits(rng.u64(..)),
        1 => integer(rng) as f64,
        2 => integer(rng) as f64 + 0.5,
        3 => (rng.f64() - 0.5) * 600.0,
        4 => extremes[rng.usize(..extremes.len())].copysign(rng.f64() - 0.5),
        _ => BOUNDARY_NUMBERS[rng.usize(..BOUNDARY_NUMBERS.len())],
    };
    match rng.u8(..8) {
        0 => centre.next_up(),
        1 => centre.next_down(),
        _ => centre,
    }
}
