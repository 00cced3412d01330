//! Proves that an optimized graph refines the reference graph of its function.
//!
//! `spec/validation.md` says what is proved, why the induction is sound, and what is trusted. The
//! validator never imports the optimizer, and believes nothing in a graph that it has not proved.
//!
//! `walk` goes down the optimized graph's dominator tree, and `instructions` and `memory` give each
//! instruction its terms. At each resume point `matching` runs the `reference` forward and compares the
//! two states. `logic` decides the goals, and `explain` takes the first that fails to `concrete`, which
//! runs both graphs to see whether they differ. `x64` goes on from the last graph to its machine code.

mod bytes;
mod changes;
mod checkpoint;
mod concrete;
mod counterexample;
mod descriptors;
mod explain;
mod failure;
mod heap;
mod instructions;
mod invariants;
pub mod lemmas;
pub mod logic;
mod matching;
mod memory;
mod ownership;
mod reference;
mod rows;
mod session;
mod variables;
mod walk;
pub mod x64;

pub use counterexample::Counterexample;
pub use lemmas::RulesError;
pub use logic::rules::Rules;
pub use logic::{Budget, z3_version};
pub use ownership::check_ownership;
pub use x64::CodeValidator;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::ir::{self, BlockId, Cfg, Graph};
use invariants::Invariants;
use logic::{Effort, Prover};
use reference::Specifications;
use session::Session;
use walk::Walk;

/// What the validator found out about one graph. `spec/validation.md` says what each means.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// Every obligation holds, given these lemmas, which are not themselves proved in full.
    Proved {
        /// Their names. It is empty for most graphs.
        assumes: Vec<String>,
    },
    /// The graph is ill-formed, or it was run beside the reference and they differed.
    Refuted(Box<Counterexample>),
    /// There is no proof, and no difference was seen.
    Unknown {
        /// What could not be proved, and why.
        reason: String,
    },
}

/// The checks that need no solver: the structural verifier's, and that reference counts balance.
/// `None` if the graph passes them.
pub fn check_structure(graph: &Graph) -> Option<Verdict> {
    let error = ir::verify(graph).and_then(|()| check_ownership(graph)).err()?;
    Some(Verdict::Refuted(Box::new(Counterexample::structural(graph, error))))
}

/// The stages of one compilation have most of their terms and queries in common, so they share one.
pub struct Validator {
    prover: Prover,
    specifications: Specifications,
    /// What is tried, in order, on a graph that the first and quick try leaves unknown.
    retries: &'static [Effort],
    /// While they are wanted, the satisfiable blocks of the last walk.
    satisfiable: Option<Vec<BlockId>>,
}

impl Validator {
    /// `budget` is for each query to the solver.
    pub fn new(budget: Budget) -> Validator {
        Validator::with_rules(budget, Rules::default())
    }

    /// One that knows your rules too.
    pub fn with_rules(budget: Budget, rules: Rules) -> Validator {
        let mut prover = Prover::new(budget);
        prover.terms.rules = rules;
        Validator {
            prover,
            specifications: Specifications::default(),
            retries: &[Effort::Abstract, Effort::Full],
            satisfiable: None,
        }
    }

    /// From now on, leaves out the exact theories. Once one stage is unknown, so is its compilation, and
    /// each later stage would spend the whole budget on much the same goal.
    pub(crate) fn economize(&mut self) {
        self.retries = &[Effort::Abstract];
    }

    /// Proves all that it otherwise would, and gives up sooner on a counterexample.
    pub(crate) fn search_briefly(&mut self) {
        self.prover.greatest_search = Effort::Abstract;
    }

    /// Once the flag is set, from any thread, a graph that needs the solver is unknown.
    pub fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.prover.cancel = Some(flag);
    }

    /// From now on, a graph is proved only if z3 has confirmed every step of the proof, and is otherwise
    /// unknown. Then the simplifier, the intervals and the kinds are not trusted.
    pub fn certify(&mut self) {
        self.prover.certify();
    }

    /// From now on, keeps each query as an SMT-LIB script. When certifying, it keeps instead the scripts
    /// that confirm the steps, each of which must be `unsat`.
    pub fn record_queries(&mut self) {
        self.prover.record_queries();
    }

    /// The scripts that have been kept since the last time.
    pub fn take_queries(&mut self) -> Vec<String> {
        self.prover.take_queries()
    }

    /// Proves that the graph does what its bytecode does, or tries to show that it does not.
    pub fn validate(&mut self, graph: &Graph) -> Verdict {
        check_structure(graph).unwrap_or_else(|| self.validate_well_formed(graph))
    }

    /// The same, for a graph that has passed [`check_structure`].
    pub(crate) fn validate_well_formed(&mut self, graph: &Graph) -> Verdict {
        // Most graphs are right, and a search for a counterexample costs more than a second try at a proof.
        for effort in [Effort::Quick, Effort::Abstract] {
            if let Some(proved) = self.attempt_silently(graph, effort) {
                return proved;
            }
        }
        let mut verdict = self.attempt(graph, Effort::Quick);
        for &effort in self.retries {
            if matches!(verdict, Verdict::Unknown { .. }) {
                verdict = self.attempt(graph, effort);
            }
            // A difference that was seen from the head of a loop may only show that an invariant is missing.
            let is_settled = match &verdict {
                Verdict::Proved { .. } => true,
                Verdict::Refuted(counterexample) => counterexample.inductive,
                Verdict::Unknown { .. } => false,
            };
            if is_settled {
                break;
            }
            if let Some(proved) = self.attempt_thoroughly(graph, effort) {
                return proved;
            }
        }
        verdict
    }

    /// The blocks of a proved graph where what the proof assumes may all be true. In any other the
    /// proof is vacuous, which is right only if the block can never run to its end.
    pub(crate) fn satisfiable_blocks(&mut self, graph: &Graph) -> Vec<BlockId> {
        self.satisfiable = Some(Vec::new());
        self.validate(graph);
        self.satisfiable.take().unwrap_or_default()
    }

    fn attempt(&mut self, graph: &Graph, effort: Effort) -> Verdict {
        let mut walk = self.walk(graph, effort);
        let verdict = walk.run().err().map(|failure| walk.explain(&failure));
        self.satisfiable = walk.satisfiable;
        match (verdict, self.prover.finish_proof()) {
            (Some(not_proved), _) => not_proved,
            (None, Ok(assumes)) => Verdict::Proved { assumes },
            (None, Err(reason)) => Verdict::Unknown { reason },
        }
    }

    /// Gives a verdict only if it is `Proved`.
    fn attempt_silently(&mut self, graph: &Graph, effort: Effort) -> Option<Verdict> {
        let mut walk = self.walk(graph, effort);
        let outcome = walk.run();
        self.satisfiable = walk.satisfiable;
        let assumes = self.prover.finish_proof().ok().filter(|_| outcome.is_ok())?;
        Some(Verdict::Proved { assumes })
    }

    /// With invariants that the validator proposes, and with all that it knows of memory. What is wrong with
    /// a graph is better told by a plain attempt.
    fn attempt_thoroughly(&mut self, graph: &Graph, effort: Effort) -> Option<Verdict> {
        self.prover.is_thorough = true;
        let cfg = Cfg::new(graph);
        let mut invariants = Invariants::propose(graph, &cfg);
        let is_proved = loop {
            let mut walk = self.walk(graph, effort);
            walk.invariants = invariants;
            let outcome = walk.run();
            (invariants, self.satisfiable) = (walk.invariants, walk.satisfiable);
            if outcome.is_err() && invariants.forget_sunk_stores() {
                invariants = Invariants::propose(graph, &cfg);
                invariants.forget_sunk_stores();
                continue;
            }
            // With fewer assumptions, an obligation that has failed would fail again.
            if outcome.is_err() || !std::mem::take(&mut invariants.is_outdated) {
                break outcome.is_ok();
            }
        };
        self.prover.is_thorough = false;
        let assumes = self.prover.finish_proof().ok().filter(|_| is_proved)?;
        Some(Verdict::Proved { assumes })
    }

    fn walk<'a>(&'a mut self, graph: &'a Graph, effort: Effort) -> Walk<'a> {
        let session = Session::new(&mut self.prover, &graph.linkage, &mut self.specifications, effort);
        let mut walk = Walk::new(graph, session);
        walk.satisfiable = self.satisfiable.is_some().then(Vec::new);
        walk
    }
}
