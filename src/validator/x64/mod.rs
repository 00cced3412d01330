//! Proves that x86-64 machine code implements a counted graph. `spec/machine-code.md` says what is proved and
//! what is trusted.
//!
//! `walk` takes the graph's instructions in order. `processor` runs each one's span of code on terms, which gives
//! its `path`s. For each path, `instructions` runs the opcode's meaning beside it, through `values` and `heap`,
//! and leaves `obligations` for `decide`. It never imports the back end.

mod decide;
mod diagram;
mod entries;
mod evident;
mod exit_routine;
mod exits;
mod explain;
pub mod facts;
mod flags;
mod formula;
mod generic;
mod heap;
mod instructions;
mod kept;
mod obligations;
mod path;
mod processor;
mod ranges;
mod simplify;
mod span;
mod sse;
mod subject;
mod terms;
#[cfg(test)]
pub mod tests;
mod values;
mod walk;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::{Budget, Verdict, check_structure};
use crate::ir::machine_code::MachineCode;
use crate::ir::{Form, Graph};
use decide::Decider;
#[cfg(feature = "internals")]
pub use decide::forget_formulas;
use explain::Failure;
use subject::Subject;
use terms::Terms;
use walk::Walk;

/// Its settings are those of a [`Validator`](super::Validator).
pub struct CodeValidator {
    decider: Decider,
}

impl CodeValidator {
    pub fn new(budget: Budget) -> CodeValidator {
        CodeValidator { decider: Decider::new(budget) }
    }

    pub fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.decider.cancel = Some(flag);
    }

    pub fn certify(&mut self) {
        self.decider.certifies = true;
    }

    pub fn record_queries(&mut self) {
        self.decider.transcript.get_or_insert_default();
    }

    pub fn take_queries(&mut self) -> Vec<String> {
        self.decider.take_scripts()
    }

    /// It takes the graph's types and needs as given, so it proves something only of a graph that is proved.
    pub fn validate(&self, graph: &Graph, code: &MachineCode) -> Verdict {
        if let Some(refuted) = check_structure(graph) {
            return refuted;
        }
        self.validate_well_formed(graph, code)
    }

    /// For a graph that has passed [`check_structure`].
    pub fn validate_well_formed(&self, graph: &Graph, code: &MachineCode) -> Verdict {
        if graph.form != Form::Counted {
            return Failure::ill_formed(graph, "only a counted graph has machine code").0;
        }
        let (subject, terms) = (Subject::new(graph, code), Terms::new(self.decider.certifies));
        match Walk::new(&subject, &terms, &self.decider).run() {
            Err(Failure(verdict)) => verdict,
            Ok(()) if !self.decider.confirms_steps() => Verdict::Unknown {
                reason: "the solver does not confirm a step of the simplifier of words".to_owned(),
            },
            Ok(()) => Verdict::Proved { assumes: Vec::new() },
        }
    }
}
