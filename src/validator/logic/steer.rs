//! Suggests a change to one input that may make a false condition true.
//!
//! It goes down from the condition with the value that it wants. At each operation it picks an operand,
//! and looks for a value of that operand which gives the wanted result, as in Niemetz, Preiner and Biere,
//! "Propagation Based Local Search for Bit-Precise Reasoning". A suggestion is only a guess, which a
//! replay then tests.

use rustc_hash::FxHashMap;

use super::replay::{Datum, Definitions, Replay, apply, is_input};
use super::term::{Head, Sort, Term, Terms};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;

pub const BOUNDARY_NUMBERS: [f64; 32] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -2.0,
    3.0,
    7.0,
    -7.0,
    31.0,
    32.0,
    255.0,
    256.0,
    65536.0,
    16_777_217.0,
    1_073_741_825.0,
    2_147_483_647.0,
    -2_147_483_647.0,
    -2_147_483_648.0,
    2_147_483_648.0,
    4_294_967_295.0,
    9_007_199_254_740_992.0,
    0.5,
    -0.5,
    0.1,
    1.5,
    -2.75,
    16_777_216.0,
    1e30,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// How many numbers are drawn for an operand, besides those that undo the operation.
const DRAWS: usize = 10;

pub struct Steering<'a> {
    terms: &'a Terms,
    definitions: &'a Definitions,
    /// The boundary numbers, and those in and next to the terms.
    numbers: Vec<f64>,
    /// What the conditions say outright of a value's kind.
    kinds: FxHashMap<Term, Kinds>,
    pub random: fastrand::Rng,
}

impl<'a> Steering<'a> {
    /// `order` is the conditions and all that they depend on.
    pub fn new(terms: &'a Terms, definitions: &'a Definitions, conditions: &[Term], order: &[Term]) -> Self {
        let mut numbers = BOUNDARY_NUMBERS.to_vec();
        for term in order {
            match terms.as_scalar(*term) {
                Some(Scalar::I32(int)) => numbers.extend([-1.0, 0.0, 1.0].map(|step| f64::from(int) + step)),
                Some(Scalar::F64(bits)) => numbers.push(f64::from_bits(bits)),
                _ => {}
            }
        }
        let mut kinds = FxHashMap::default();
        for &condition in conditions {
            let negated = terms.operands_of(Prim::Not, condition);
            let test = &terms[negated.map_or(condition, |operands| operands[0])];
            if let Head::Prim(Prim::HasKind(tested)) = test.head {
                let known = kinds.entry(test.args[0]).or_insert(Kinds::ANY);
                *known = if negated.is_some() { *known - tested } else { *known & tested };
            }
        }
        Steering { terms, definitions, numbers, kinds, random: fastrand::Rng::with_seed(0) }
    }

    /// An input, and a new value for it.
    pub fn suggest(&mut self, replay: &Replay, condition: Term) -> Option<(Term, Datum)> {
        let (mut term, mut wanted) = (condition, Datum::Scalar(Scalar::Bool(true)));
        loop {
            let cases = self.definitions.get(&term);
            let node = &self.terms[term];
            (term, wanted) = match (cases.and_then(|cases| replay.case_taken(cases)), node.head) {
                (Some(value), _) if self.is_free(value) && self.random.u8(..4) > 0 => (value, wanted),
                (Some(_), _) => self.take_another_edge(replay, cases?)?,
                _ if is_input(node) => return Some((term, wanted)),
                (_, Head::Prim(prim)) => self.choose_operand(replay, prim, &node.args, &wanted)?,
                _ => return None,
            };
        }
    }

    fn is_free(&self, term: Term) -> bool {
        let node = &self.terms[term];
        match node.head {
            Head::Scalar(_) | Head::Constant(_) => false,
            Head::Prim(Prim::BoxNumber | Prim::BoxBool) => self.is_free(node.args[0]),
            _ => node.sort != Sort::Memory,
        }
    }

    fn take_another_edge(&mut self, replay: &Replay, cases: &[(Term, Term)]) -> Option<(Term, Datum)> {
        let others: Vec<Term> =
            cases.iter().map(|case| case.0).filter(|edge| !replay.is_true(*edge)).collect();
        Some((self.random.choice(others)?, Datum::Scalar(Scalar::Bool(true))))
    }

    /// If no operand can give the wanted result alone, any changes, so that another may do it next time.
    fn choose_operand(
        &mut self,
        replay: &Replay,
        prim: Prim,
        operands: &[Term],
        wanted: &Datum,
    ) -> Option<(Term, Datum)> {
        let now: Vec<Datum> = operands.iter().map(|operand| replay.known(*operand).clone()).collect();
        let mut places: Vec<usize> = (0..operands.len()).filter(|&at| self.is_free(operands[at])).collect();
        self.random.shuffle(&mut places);
        if matches!(prim, Prim::And | Prim::Or) {
            return places
                .into_iter()
                .find(|&at| now[at] != *wanted)
                .map(|at| (operands[at], wanted.clone()));
        }
        let mut fallback = None;
        for at in places {
            let mut candidates = self.candidates(operands[at], &now[now.len() - 1 - at], wanted);
            candidates.retain(|candidate| *candidate != now[at]);
            let mut changed = now.clone();
            for candidate in &candidates {
                changed[at] = candidate.clone();
                if apply(prim, &changed).as_ref() == Some(wanted) {
                    return Some((operands[at], candidate.clone()));
                }
            }
            fallback = self.random.choice(candidates).map(|candidate| (operands[at], candidate)).or(fallback);
        }
        fallback
    }

    /// Values for the operand, in random order. `other` is the value of the operand beside it.
    fn candidates(&mut self, operand: Term, other: &Datum, wanted: &Datum) -> Vec<Datum> {
        let sort = self.terms[operand].sort;
        if sort == Sort::Bool {
            return [false, true].map(|truth| Datum::Scalar(Scalar::Bool(truth))).into();
        }
        let (beside, result) = (other.as_number(), wanted.as_number());
        let mut numbers = vec![result, beside, beside - 1.0, beside + 1.0];
        if !result.is_nan() {
            let difference = f64::from(result as i32 ^ beside as i32);
            numbers.extend([-result, result - beside, result + beside, beside - result, difference]);
        }
        numbers.extend((0..DRAWS).map(|draw| {
            self.numbers
                [self.random.usize(..if draw % 2 == 0 { BOUNDARY_NUMBERS.len() } else { self.numbers.len() })]
        }));
        let mut candidates: Vec<Datum> =
            numbers.into_iter().map(|number| Datum::of_number(number, sort)).collect();
        if sort == Sort::Value {
            let possible =
                self.terms.evident_kinds(operand) & *self.kinds.get(&operand).unwrap_or(&Kinds::ANY);
            // A thing of its own, so that nothing is an alias unless a condition wants it to be.
            let fresh = |kind: Kinds| Datum::of_kind(kind, i64::from(operand.as_u32()));
            candidates.extend((possible - Kinds::NUMBER).iter().map(fresh));
            candidates.extend([other, wanted].into_iter().cloned());
            candidates.retain(|candidate| candidate.kind().overlaps(possible));
        } else if sort.is_integer() {
            let possible = self.terms.evident_interval(operand);
            candidates.retain(|it| (possible.min..=possible.max).contains(&(it.as_number() as i128)));
        }
        self.random.shuffle(&mut candidates);
        // A reader learns more from an ordinary value than from a magic one.
        candidates.sort_by_key(|candidate| candidate.kind().overlaps(Kinds::MAGIC | Kinds::CELL));
        candidates
    }
}

impl Datum {
    /// NaN if it is no number.
    pub(super) fn as_number(&self) -> f64 {
        match self {
            Datum::Scalar(Scalar::I32(int)) => f64::from(*int),
            Datum::Scalar(Scalar::I64(int)) => *int as f64,
            Datum::Scalar(Scalar::F32(bits)) => f32::from_bits(*bits).into(),
            Datum::Scalar(Scalar::F64(bits)) | Datum::Constant(Constant::Number(bits)) => {
                f64::from_bits(*bits)
            }
            _ => f64::NAN,
        }
    }
}
