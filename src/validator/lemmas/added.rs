//! Rules that a user adds.

use super::{LemmaOptions, Outcome, check, sides};
use crate::bytecode::text::TextError;
use crate::validator::logic::Datum;
use crate::validator::logic::rules::{Method, Rule, Rules, parse};

/// Why a text of rules was not added.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    /// It cannot be read.
    #[error(transparent)]
    Syntax(#[from] TextError),
    /// One of its rules is false.
    #[error("the rule `{name}` is refuted: {counterexample}")]
    #[non_exhaustive]
    False {
        /// The rule's name.
        name: String,
        /// Values of its parameters that show it.
        counterexample: String,
    },
}

impl Rules {
    /// Adds all the rules in the text, or none. `proofs/README.md` has the syntax.
    ///
    /// Each is tried on samples, and then given to z3. One that is neither proved nor refuted is added too,
    /// and a verdict that uses it names it in `assumes`.
    pub fn add(&mut self, text: &str) -> Result<(), RulesError> {
        let mut added = parse(text)?;
        for rule in &mut added {
            match check(rule, &LemmaOptions::default()).outcome {
                Outcome::AsDeclared => {}
                Outcome::NotRechecked | Outcome::Unknown(_) => rule.method = Method::Assumed,
                Outcome::False(values) => {
                    let counterexample = describe_counterexample(rule, &values);
                    return Err(RulesError::False { name: rule.name.clone(), counterexample });
                }
            }
        }
        self.extend(added);
        Ok(())
    }
}

pub fn describe_counterexample(rule: &Rule, values: &[Datum]) -> String {
    let given: Vec<_> =
        rule.parameters.iter().zip(values).map(|((name, _), value)| format!("{name} = {value}")).collect();
    let wrong = sides(rule, values)
        .map_or("it is false".into(), |[left, right]| format!("it rewrites {left} to {right}"));
    format!("for {}, {wrong}", given.join(", "))
}
