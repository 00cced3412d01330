//! Puts a step that was not confirmed into words.

use super::Claim;
use super::checker::Unconfirmed;
use crate::ir::Scalar;
use crate::validator::logic::solver::Answer;
use crate::validator::logic::term::{Head, Term, Terms};

/// How many levels of a term are shown. Deeper terms are shown by their ids.
const DEPTH: u32 = 3;

/// An unknown verdict says this if certifying found the prover at fault.
pub const VALIDATOR_BUG: &str = "a bug in the validator";

impl Unconfirmed {
    pub fn describe(&self, terms: &Terms) -> String {
        let step = format!("the step to `{}`", claim(terms, &self.claim));
        match self.answer {
            Some(Answer::Satisfiable) => format!("z3 found {step} false, which is {VALIDATOR_BUG}"),
            Some(Answer::Unknown) => format!("the solver's budget ran out: {step} could not be confirmed"),
            Some(Answer::Cancelled) => format!("the proof was cancelled: {step} could not be confirmed"),
            Some(Answer::Unreadable) => format!("{step} could not be confirmed: z3 cannot read it"),
            Some(Answer::Unsatisfiable) | None => {
                format!("{step} could not be confirmed: no reason was given, which is {VALIDATOR_BUG}")
            }
        }
    }
}

fn claim(terms: &Terms, claim: &Claim) -> String {
    let show = |shown: &Term| term(terms, *shown, DEPTH);
    match claim {
        Claim::Truth(term, truth) => format!("{} is {truth}", show(term)),
        Claim::Kinds(value, kinds) => format!("{} is {kinds}", show(value)),
        Claim::Within(term, interval) => format!("{} <= {} <= {}", interval.min, show(term), interval.max),
        Claim::Equal(a, b) => format!("{} = {}", show(a), show(b)),
        Claim::Gives(head, operands, result) => {
            format!("{} = {}", application(terms, *head, operands, DEPTH), show(result))
        }
        Claim::Contradiction => "the path cannot be taken".into(),
    }
}

fn term(terms: &Terms, term: Term, depth: u32) -> String {
    match terms[term].head {
        Head::Scalar(Scalar::Bool(truth)) => truth.to_string(),
        Head::Scalar(Scalar::I32(int)) => int.to_string(),
        Head::Scalar(Scalar::I64(int)) => format!("{int}L"),
        Head::Scalar(Scalar::F32(bits)) => format!("{:?}f", f32::from_bits(bits)),
        Head::Scalar(Scalar::F64(bits)) => format!("{:?}", f64::from_bits(bits)),
        Head::Constant(index) => format!("a constant {}", terms.constant(index).ty()),
        head if depth > 0 && !terms[term].args.is_empty() => {
            application(terms, head, &terms[term].args, depth)
        }
        _ => term.to_string(),
    }
}

fn application(terms: &Terms, head: Head, operands: &[Term], depth: u32) -> String {
    let name = if let Head::Prim(prim) = head { prim.name() } else { format!("{head:?}") };
    let operands: Vec<String> = operands.iter().map(|operand| term(terms, *operand, depth - 1)).collect();
    format!("{name}({})", operands.join(", "))
}
