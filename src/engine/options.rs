//! How an engine is to run, and what it is to check on the way.

use crate::native::Forcing;
use crate::optimizer::CompilerOptions;
use crate::validator::{Budget, Rules};

/// What runs the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// Nothing is compiled.
    Interpreter,
    /// Every function runs as the reference compiler's graph, on the evaluator.
    Reference,
    /// Hot code runs as optimized graphs, on the evaluator.
    Ir,
    /// Hot code runs as machine code. Where that cannot be had, it is the same as `Ir`.
    #[default]
    Native,
}

impl Tier {
    /// As it is written on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Tier::Interpreter => "interpreter",
            Tier::Reference => "reference",
            Tier::Ir => "ir",
            Tier::Native => "native",
        }
    }
}

/// What is checked after each pass. A refuted compilation never runs.
///
/// An extra pass makes each of these stricter: see [`EngineOptions::run_unproved_passes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// Nothing.
    #[default]
    Off,
    /// The graph's structure and its reference counts, with no solver. Only a refutation is a verdict.
    Verify,
    /// Everything. Code with an unknown verdict runs.
    Record,
    /// Everything, and only proved code runs.
    Require,
}

/// The settings of an [`Engine`](super::Engine).
#[derive(Clone, Default)]
pub struct EngineOptions {
    /// The highest tier that code reaches.
    pub tier: Tier,
    /// Compiles as soon as there is any profile: after one call, or one trip round a loop.
    pub eager: bool,
    /// Disabled passes, extra passes, and the flag that cancels compilations.
    pub optimizer: CompilerOptions,
    /// What is checked after each pass.
    pub validation: Validation,
    /// What each SMT query may cost.
    pub budget: Budget,
    /// The rewrites and lemmas that proofs may use.
    pub rules: Rules,
    /// Counts a stage as proved only if z3 has confirmed every step of the proof: see
    /// [`Validator::certify`](crate::Validator::certify). It matters only where something is proved.
    pub certify: bool,
    /// Runs what an extra pass has made as machine code, proved or not. **A wrong pass can then corrupt
    /// memory.**
    ///
    /// Without this, an extra pass turns [`Validation::Off`] into [`Validation::Require`]. Under `Verify` and
    /// `Record`, code that is not proved runs on the evaluator, which checks every step.
    pub run_unproved_passes: bool,
    /// Ends the script with [`Failure::Refuted`](super::Failure::Refuted), rather than carrying on in
    /// the interpreter.
    pub stop_when_refuted: bool,
    /// Runs regalloc2's checker on each register allocation.
    pub check_allocation: bool,
    /// Makes `Math.random` and the clock give the same sequence on every run.
    pub deterministic: bool,
    /// Keeps what is printed for [`Engine::take_output`](super::Engine::take_output).
    pub capture_output: bool,
    /// Makes native code count its arithmetic, its calls of other native code, and its progress. So
    /// does `deterministic`, since such a run is not timed.
    pub count_arithmetic: bool,
    /// Makes guards in native code fail though their conditions hold.
    pub forcing: Option<Forcing>,
}

impl EngineOptions {
    /// Whether only proved graphs may become machine code. An extra pass is not believed when it says that
    /// it changed nothing, so this holds of every compilation or of none.
    pub(crate) fn native_needs_proof(&self) -> bool {
        !self.run_unproved_passes && !self.optimizer.extra_passes.is_empty()
    }

    /// [`validation`](Self::validation), once extra passes are taken into account.
    pub(crate) fn effective_validation(&self) -> Validation {
        match self.validation {
            Validation::Off if self.native_needs_proof() => Validation::Require,
            asked => asked,
        }
    }
}
