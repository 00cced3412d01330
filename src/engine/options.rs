//! How an engine is to run, and what it is to check on the way.

use std::rc::Rc;

use super::{Precedents, StageRecord, Verdicts};
use crate::bytecode::Function;
use crate::ir::Graph;
use crate::optimizer::{self, Stage};
use crate::validator::Budget;
use crate::x64::{Forcing, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    Interpreter,
    /// Every function runs as the reference compiler's graph, on the evaluator.
    Reference,
    /// Hot code runs as optimized graphs, on the evaluator.
    Ir,
    /// Hot code runs as machine code. Where that cannot be had, it is the same as `Ir`.
    #[default]
    Native,
}

/// What is checked after each pass. A refuted compilation never runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    #[default]
    Off,
    /// The graph's structure and its reference counts, with no solver. Only a refutation is a verdict.
    Verify,
    /// Everything. Code with an unknown verdict runs.
    Record,
    /// Everything, and only proved code runs.
    Require,
}

/// Sees what the compiler makes, as it makes it.
pub trait Observer {
    /// Called before the graph is built.
    fn begins(&self, _function: &Rc<Function>) {}

    /// Called before the stage is validated. A compilation's first stage is `build`.
    fn stage(&self, _function: &Rc<Function>, _stage: &Stage) {}

    /// Called once the stage has its verdict, with the queries behind it if those are recorded.
    fn judged(&self, _graph: &Graph, _record: &StageRecord, _queries: &[String]) {}

    /// The graph that is about to run, and its machine code if it has any.
    fn compiled(&self, _function: &Rc<Function>, _graph: &Graph, _native: Option<&Unit>) {}
}

#[derive(Clone, Default)]
pub struct Options {
    pub tier: Tier,
    /// Compiles as soon as there is any profile: after one call, or one trip round a loop.
    pub eager: bool,
    /// Disabled passes, extra passes, the planted fault, and the flag that cancels compilations.
    pub optimizer: optimizer::Options,
    pub validation: Validation,
    pub budget: Budget,
    /// Uses the solver on this pass's stage alone. The others are only verified.
    #[doc(hidden)]
    pub only_stage: Option<String>,
    /// The verdicts so far, which a clone of these options shares.
    #[doc(hidden)]
    pub verdicts: Rc<Verdicts>,
    /// The `Ir` tier leaves its compilations here, and the `Native` tier runs no pass on one that it finds.
    #[doc(hidden)]
    pub precedents: Option<Rc<Precedents>>,
    /// Gives [`Observer::judged`] each SMT query, as an SMT-LIB script.
    #[doc(hidden)]
    pub record_queries: bool,
    /// Ends the script with [`Failure::Refuted`](super::Failure::Refuted), rather than carrying on in
    /// the interpreter.
    pub stop_when_refuted: bool,
    /// Runs regalloc2's checker.
    #[doc(hidden)]
    pub check_allocation: bool,
    /// Makes `Math.random` and the clock give the same sequence on every run.
    pub deterministic: bool,
    /// Keeps what is printed for [`Engine::take_output`](super::Engine::take_output).
    pub capture_output: bool,
    /// Makes native code count its arithmetic, its calls of other native code, and its progress. So
    /// does `deterministic`, since such a run is not timed.
    pub count_arithmetic: bool,
    pub forcing: Option<Forcing>,
    #[doc(hidden)]
    pub observer: Option<Rc<dyn Observer>>,
}
