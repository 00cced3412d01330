//! A state in which an obligation is false, and variations on it.
//!
//! The search leaves at zero whatever it does not need, and a zero hides much: a product, a call, a
//! loop. A variation keeps the obligation false, and gives the other inputs values that hide less.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::replay::{Choices, Datum, Definitions, Replay, dependencies, is_input};
use super::term::{Head, Sort, Term, Terms};
use crate::ir::{Constant, Prim};
use crate::runtime::{Class, Kinds};

/// How many terms one variation may evaluate, over all the changes that it tries.
const EVALUATIONS: usize = 10_000;

pub struct FailingState {
    /// The facts, and the negated goal.
    pub(super) conditions: Vec<Term>,
    pub(super) choices: Choices,
}

impl FailingState {
    /// Runs the conditions and the roots: in the state as it was found, or in a variation on it. An odd
    /// seed makes values objects, and an even one numbers.
    pub fn replay(
        &self,
        terms: &Terms,
        definitions: &Definitions,
        roots: &[Term],
        seed: Option<u64>,
    ) -> Replay {
        let order = dependencies(terms, definitions, &[&self.conditions, roots].concat());
        let choices = match seed {
            Some(seed) => self.vary(terms, definitions, &order, seed),
            None => self.choices.clone(),
        };
        let mut replay = Replay::new(choices);
        replay.run(terms, definitions, &order);
        replay
    }

    fn vary(&self, terms: &Terms, definitions: &Definitions, order: &[Term], seed: u64) -> Choices {
        let (mut choices, mut random) = (self.choices.clone(), Rng::with_seed(seed));
        let checked = dependencies(terms, definitions, &self.conditions);
        let is_checked: FxHashSet<Term> = checked.iter().copied().collect();
        let mut inputs: Vec<Term> = order.iter().copied().filter(|term| is_input(&terms[*term])).collect();
        random.shuffle(&mut inputs);
        let mut known: Vec<&Datum> =
            inputs.iter().filter_map(|input| self.choices.inputs.get(input)).collect();
        known.retain(|datum| matches!(datum, Datum::Thing(..)) || datum.as_number().is_finite());
        let mut trials = (EVALUATIONS / checked.len()).max(4);
        for input in inputs {
            let some_known = random.choice(&known).copied();
            let Some(datum) = other_value(terms, input, seed, some_known, &mut random) else {
                continue;
            };
            if !is_checked.contains(&input) {
                choices.inputs.insert(input, datum);
            } else if trials > 0 && !definitions.contains_key(&input) {
                trials -= 1;
                let mut trial = Replay::new(choices.clone());
                trial.choices.inputs.insert(input, datum);
                trial.run(terms, definitions, &checked);
                if self.conditions.iter().all(|condition| trial.is_true(*condition)) {
                    choices = trial.choices;
                }
            }
        }
        choices
    }
}

/// `known` is some value that the state has.
fn other_value(
    terms: &Terms,
    input: Term,
    seed: u64,
    known: Option<&Datum>,
    random: &mut Rng,
) -> Option<Datum> {
    let (sort, nearby) = (terms[input].sort, known.map_or(f64::NAN, Datum::as_number));
    let alias = known.filter(|known| matches!(known, Datum::Thing(..)));
    let number = match terms[input].head {
        // A function that the graph does not know can be called, and do anything.
        Head::Prim(Prim::ClassOf) => (Class::Function as u8).into(),
        Head::Prim(Prim::CalleeOf) => -1.0,
        Head::Allocated | Head::Prim(Prim::CaptureCount | Prim::Capture(_)) => return None,
        _ if sort == Sort::Bool => random.u8(0..2).into(),
        _ if sort == Sort::Value && alias.is_some() && random.u8(..3) == 0 => return alias.cloned(),
        _ if sort == Sort::Value && seed % 2 == 1 && random.u8(..4) > 0 => {
            return Some(Datum::Thing(Kinds::OBJECT, input.as_u32().into()));
        }
        _ if sort == Sort::Value && random.u8(..6) == 0 => {
            return Some(Datum::Constant(Constant::boolean(true)));
        }
        // A loop's limit that is just past its counter ends the run soon.
        _ if nearby.is_finite() && (seed % 4 == 2 || random.u8(..4) == 0) => {
            nearby + f64::from(random.u8(1..4))
        }
        _ => random.u8(1..10).into(),
    };
    Some(Datum::of_number(number, sort))
}
