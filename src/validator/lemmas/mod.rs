//! Checks the rules in `proofs/`, each by the method that it declares. `proofs/README.md` describes them.
//!
//! Every rule is first tried on `samples`. Then `encoding` writes it for one of the `solvers`, or
//! `exhaustion` tries every input. As in the validator, only a concrete evaluation can refute.

mod added;
mod encoding;
mod exhaustion;
mod samples;
mod solvers;
#[cfg(test)]
mod tests;

use super::logic::rules::{Method, Rule, Statement};
use super::logic::{Budget, Datum};
use super::x64::facts::Fact;
use encoding::Encoding;
use samples::Trial;
use solvers::Answer;

pub use added::{RulesError, describe_counterexample};
pub use encoding::REDUCED_DIGITS;

/// Several times what the costliest rule needs.
pub const DEFAULT_RLIMIT: u32 = 60_000_000;

#[derive(Clone, Debug)]
pub struct LemmaOptions {
    pub budget: Budget,
    /// A shell command that reads SMT-LIB and answers `sat` or `unsat`.
    pub bitwuzla: Option<String>,
    pub exhaust: bool,
}

impl Default for LemmaOptions {
    fn default() -> LemmaOptions {
        LemmaOptions {
            budget: Budget { rlimit: DEFAULT_RLIMIT, timeout_ms: None },
            bitwuzla: None,
            exhaust: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Its method succeeded in this run. For an assumed rule, that is only to have a citation.
    AsDeclared,
    /// Its method is one that must be asked for, and was not.
    NotRechecked,
    /// It is false for these values of its parameters.
    False(Vec<Datum>),
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub outcome: Outcome,
    /// How many samples met the conditions, and so tested the conclusion.
    pub samples: usize,
}

pub fn check(rule: &Rule, options: &LemmaOptions) -> Finding {
    match samples::test(rule) {
        Ok(samples) => Finding { outcome: apply_method(rule, samples, options), samples },
        Err(values) => Finding { outcome: Outcome::False(values), samples: 0 },
    }
}

/// The same for a fact about machine words.
pub fn check_fact(fact: &Fact, options: &LemmaOptions) -> Finding {
    let refusal = |denial: &String| match solvers::run_z3(denial, options.budget, |_| ()) {
        Answer::Unsatisfiable => None,
        Answer::Satisfiable(()) => Some(Outcome::False(Vec::new())),
        Answer::Unknown(reason) => Some(Outcome::Unknown(reason)),
    };
    let outcome = match fact.method {
        Method::Exhaustion if !options.exhaust => Outcome::NotRechecked,
        _ => fact.denials.iter().find_map(refusal).unwrap_or(Outcome::AsDeclared),
    };
    Finding { outcome, samples: 0 }
}

/// An SMT-LIB script, in the theory of the rule's method, that is unsatisfiable if the rule is true.
pub fn script(rule: &Rule) -> String {
    Encoding::of(rule.method).script(rule)
}

/// The rule in the validator's exact theory, if its method uses another.
pub fn exact_script(rule: &Rule) -> Option<String> {
    (Encoding::of(rule.method) != Encoding::Bits).then(|| Encoding::Bits.script(rule))
}

/// The two sides of a rewrite, for these values of its parameters.
fn sides(rule: &Rule, values: &[Datum]) -> Option<[Datum; 2]> {
    let Statement::Rewrite(replacement) = &rule.statement else { return None };
    Some([&rule.trigger, replacement].map(|side| samples::evaluate(side, values)))
}

fn apply_method(rule: &Rule, samples: usize, options: &LemmaOptions) -> Outcome {
    let encoding = Encoding::of(rule.method);
    // A sample that meets the conditions shows that they can be met, but only in real arithmetic.
    if (samples == 0 || encoding != Encoding::Bits)
        && let Some(reason) = why_it_may_be_vacuous(rule, encoding, options.budget)
    {
        return Outcome::Unknown(reason);
    }
    match (rule.method, &options.bitwuzla) {
        _ if rule.is_assumed() && rule.citation.is_none() => {
            Outcome::Unknown("it is not proved in full, and cites no proof".into())
        }
        (Method::Z3 | Method::Integers | Method::ReducedWidth, _) => {
            prove_with_z3(rule, encoding, options.budget)
        }
        (Method::Bitwuzla, Some(command)) => match solvers::run_command(command, &encoding.script(rule)) {
            Answer::Unsatisfiable => Outcome::AsDeclared,
            Answer::Satisfiable(_) => find_counterexample(rule, encoding, options.budget),
            Answer::Unknown(reason) => Outcome::Unknown(reason),
        },
        (Method::Exhaustion, _) if !exhaustion::is_possible(rule) => Outcome::Unknown(
            "exhaustion needs a single parameter, of 32 bits, and no JavaScript values".into(),
        ),
        (Method::Exhaustion, _) if options.exhaust => exhaustion::counterexample(rule, 0..1 << 32)
            .map_or(Outcome::AsDeclared, |value| Outcome::False(vec![value])),
        (Method::Bitwuzla | Method::Exhaustion, _) => Outcome::NotRechecked,
        (Method::Assumed, _) => Outcome::AsDeclared,
    }
}

/// A proof under conditions that nothing meets would show nothing.
fn why_it_may_be_vacuous(rule: &Rule, encoding: Encoding, budget: Budget) -> Option<String> {
    match solvers::run_z3(&encoding.premises(rule), budget, |_| ()) {
        Answer::Satisfiable(()) => None,
        Answer::Unsatisfiable => Some("it is vacuous: nothing meets its conditions".into()),
        Answer::Unknown(reason) => Some(reason),
    }
}

fn prove_with_z3(rule: &Rule, encoding: Encoding, budget: Budget) -> Outcome {
    match solvers::run_z3(&encoding.denial(rule), budget, |_| ()) {
        Answer::Unsatisfiable => Outcome::AsDeclared,
        Answer::Satisfiable(()) => find_counterexample(rule, encoding, budget),
        Answer::Unknown(reason) => Outcome::Unknown(reason),
    }
}

fn find_counterexample(rule: &Rule, encoding: Encoding, budget: Budget) -> Outcome {
    let query = encoding.denial(rule) + &encoding.probes(rule);
    if let Answer::Satisfiable(Some(readings)) =
        solvers::run_z3(&query, budget, |model| encoding.read_probes(rule, model))
    {
        let values: Vec<Datum> = readings.into_iter().map(Datum::from).collect();
        if samples::trial(rule, &rule.conclusion(), &values) == Trial::Fails {
            return Outcome::False(values);
        }
    }
    Outcome::Unknown("the solver does not prove it, but no real counterexample was found".into())
}
