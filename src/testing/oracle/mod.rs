//! The differential oracle: runs a program in four pipelines, proves what is compiled, and compares.
//!
//! The interpreter goes first, and is what the others are held to. The evaluator runs the optimized
//! graphs before the processor does, because it reports what would crash native code. In both of those
//! pipelines every stage has its verdict before the code runs, and a refutation ends the check.

mod compilation_cache;
mod hooks;
mod observation;
mod pipeline;
mod recorder;
mod report;
mod snapshot;
mod verdict_cache;
mod watchdog;

use std::rc::Rc;
use std::time::Duration;

use hooks::{CheckHooks, CodeEdit, StageObserver};
pub use observation::{Aspect, Exception, Mismatch, Observation, Side};
use pipeline::PipelineRun;
pub(crate) use recorder::{QuerySink, Recorder};
pub use report::{Compilation, Outcome, PassReport, Refutation, Report, StageVerdict};
pub(crate) use report::{display_name, locate};
pub use snapshot::Snapshot;
pub(crate) use watchdog::Watchdog;

use crate::bytecode::Function;
use crate::engine::{EngineOptions, Forcing, Stats, Tier, Validation};
use crate::optimizer::{CompilerOptions, Stage};
use crate::runtime;
use crate::validator::{Budget, Rules};

/// The settings of a [`check`].
#[derive(Clone)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Disabled passes and extra passes.
    pub compiler: CompilerOptions,
    /// Compiles at the lowest thresholds that still give a profile.
    pub eager: bool,
    /// Makes guards fail though their conditions hold, which tests their resume points.
    pub force_guards: Option<Forcing>,
    /// z3's budget for each query. With `None`, only the structure of each graph is verified.
    pub validate: Option<Budget>,
    /// The rewrites and lemmas that proofs may use.
    pub rules: Rules,
    /// See [`EngineOptions::certify`].
    pub certify: bool,
    /// See [`EngineOptions::run_unproved_passes`]. Without it, the native pipeline runs on the evaluator
    /// whatever an extra pass has made and is not proved.
    pub run_unproved_passes: bool,
    /// Runs optimized graphs on the evaluator only to explain a failure of native code. That is quicker,
    /// and misses a wrong step that native code survives with no visible effect.
    pub skip_ir: bool,
    /// Uses z3 on this pass's stage alone.
    pub only_stage: Option<String>,
    /// For the whole check.
    pub time_limit: Option<Duration>,
    pub(crate) queries: Option<QuerySink>,
    /// Changes each function's machine code before it is loaded.
    pub(crate) edit_code: Option<CodeEdit>,
    /// Runs no other pipeline, for when an outside engine is the subject.
    pub(crate) interpreter_only: bool,
}

impl Default for CheckOptions {
    fn default() -> CheckOptions {
        CheckOptions {
            compiler: CompilerOptions::default(),
            eager: false,
            force_guards: None,
            validate: Some(Budget::default()),
            rules: Rules::default(),
            certify: false,
            run_unproved_passes: false,
            skip_ir: false,
            only_stage: None,
            time_limit: None,
            queries: None,
            edit_code: None,
            interpreter_only: false,
        }
    }
}

impl CheckOptions {
    pub(crate) fn engine_options(&self, tier: Tier) -> EngineOptions {
        EngineOptions {
            tier,
            eager: self.eager,
            optimizer: self.compiler.clone(),
            validation: if self.validate.is_some() { Validation::Record } else { Validation::Verify },
            budget: self.validate.unwrap_or_default(),
            rules: self.rules.clone(),
            certify: self.certify,
            run_unproved_passes: self.run_unproved_passes,
            stop_when_refuted: true,
            check_allocation: true,
            deterministic: true,
            capture_output: true,
            count_arithmetic: true,
            forcing: self.force_guards,
        }
    }
}

/// Checks a program, whose scripts share one global scope. No other script may be running on this thread.
pub fn check(scripts: &[Rc<Function>], options: &CheckOptions) -> Report {
    run_pipelines(scripts, options, None)
}

/// [`check`], which also shows each stage of the native pipeline's compilations.
pub fn check_with(
    scripts: &[Rc<Function>],
    options: &CheckOptions,
    observer: impl FnMut(&Stage) + 'static,
) -> Report {
    run_pipelines(scripts, options, Some(Box::new(observer)))
}

fn run_pipelines(
    scripts: &[Rc<Function>],
    options: &CheckOptions,
    observer: Option<StageObserver>,
) -> Report {
    runtime::with_big_stack(|| {
        let hooks = Rc::new(CheckHooks::new(options, observer));
        let baseline = PipelineRun::new(scripts, options, &hooks, Tier::Interpreter, None);
        let run = |tier| PipelineRun::new(scripts, options, &hooks, tier, Some(&baseline));
        let expected = &baseline.observation;
        let mut outcome = baseline.compare_with(expected);

        let (mut compilations, mut stats) = (Vec::new(), Stats::default());
        for tier in [Tier::Ir, Tier::Native, Tier::Reference] {
            if outcome.is_some() || options.interpreter_only {
                break;
            }
            if tier == Tier::Ir && options.skip_ir {
                continue;
            }
            let pipeline = run(tier);
            outcome = pipeline.compare_with(expected);
            if tier != Tier::Reference {
                compilations = pipeline.compilations;
            }
            if tier == Tier::Native {
                stats = pipeline.stats;
            }
            // A mismatch is the back end's only if the evaluator does not have it too.
            if tier == Tier::Native && options.skip_ir && matches!(outcome, Some(Outcome::Mismatch(_))) {
                outcome = run(Tier::Ir).compare_with(expected).or(outcome);
            }
        }
        Report {
            outcome: outcome.unwrap_or(Outcome::Agreed),
            observed: baseline.observation,
            compilations,
            stats,
        }
    })
}
