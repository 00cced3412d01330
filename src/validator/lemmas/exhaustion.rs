//! Tries a rule on every value of its one 32-bit parameter, a block of values at a time, on all cores.

use std::num::NonZero;
use std::ops::Range;
use std::thread;

use super::encoding::uses_values;
use crate::ir::Scalar;
use crate::validator::logic::rules::{Pattern, Rule};
use crate::validator::logic::{Datum, Sort};

/// Small enough that a few columns stay in the cache.
const BLOCK: u64 = 512;

pub fn is_possible(rule: &Rule) -> bool {
    matches!(rule.parameters[..], [(_, Sort::I32 | Sort::F32)]) && !uses_values(rule)
}

/// The first value, among those with these bits, for which the rule is false.
pub fn counterexample(rule: &Rule, bits: Range<u64>) -> Option<Datum> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get) as u64;
    let share = (bits.end - bits.start).div_ceil(cores);
    let found = thread::scope(|scope| {
        let start = |core: u64| bits.end.min(bits.start + core * share);
        let parts = (0..cores).map(|core| start(core)..start(core + 1));
        let workers: Vec<_> = parts.map(|part| scope.spawn(move || search(rule, part))).collect();
        workers.into_iter().find_map(|worker| worker.join().expect("evaluation does not panic"))
    });
    found.map(Datum::Scalar)
}

fn search(rule: &Rule, bits: Range<u64>) -> Option<Scalar> {
    let (conclusion, is_float) = (rule.conclusion(), rule.parameters[0].1 == Sort::F32);
    let value =
        |bits: u64| if is_float { f32::from_bits(bits as u32).into() } else { Scalar::I32(bits as i32) };
    bits.clone().step_by(BLOCK as usize).find_map(|start| {
        let values: Vec<Scalar> = (start..bits.end.min(start + BLOCK)).map(value).collect();
        let conditions: Vec<_> = rule.conditions.iter().map(|condition| column(condition, &values)).collect();
        let is_included =
            |row: usize| conditions.iter().all(|holds| matches!(holds[row], Scalar::Bool(true)));
        let holds = column(&conclusion, &values);
        (0..values.len())
            .find(|row| !matches!(holds[*row], Scalar::Bool(true)) && is_included(*row))
            .map(|row| values[row])
    })
}

/// The pattern's value for each value of the parameter.
fn column(pattern: &Pattern, values: &[Scalar]) -> Vec<Scalar> {
    let (prim, operands) = match pattern {
        Pattern::Parameter(_) => return values.to_vec(),
        Pattern::Scalar(scalar) => return vec![*scalar; values.len()],
        Pattern::Apply(prim, operands) => (*prim, operands),
    };
    let mut results = column(&operands[0], values);
    let others: Vec<_> = operands[1..].iter().map(|operand| column(operand, values)).collect();
    for (row, result) in results.iter_mut().enumerate() {
        let value = match &others[..] {
            [] => prim.evaluate(&[*result]),
            [second] => prim.evaluate(&[*result, second[row]]),
            [second, third, ..] => prim.evaluate(&[*result, second[row], third[row]]),
        };
        *result = value.expect("the parser checks sorts");
    }
    results
}
