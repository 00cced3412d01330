//! The differential oracle: runs a program in four pipelines, proves what is compiled, and compares.
//!
//! The interpreter goes first, and is what the others are held to. The evaluator runs the optimized
//! graphs before the processor does, because it reports what would crash native code. In both of those
//! pipelines every stage has its verdict before the code runs, and a refutation ends the check.

mod observation;
mod recorder;
mod report;
mod snapshot;
mod watchdog;

use std::rc::Rc;
use std::time::{Duration, Instant};

pub use observation::{Aspect, Exception, Mismatch, Observation, Side};
pub(crate) use recorder::{QuerySink, Recorder};
pub(crate) use report::display_name;
pub use report::{Compilation, Outcome, PassReport, Refutation, Report, StageVerdict};
pub use snapshot::Snapshot;
use watchdog::Expiry;
pub(crate) use watchdog::Watchdog;

use crate::bytecode::Function;
use crate::engine::{self, Engine, Failure, Forcing, Stats, Tier, Validation};
use crate::ir::text::word;
use crate::optimizer::{self, Stage};
use crate::runtime;
use crate::validator::Budget;

/// A pipeline has hung once it has run for this long, plus this many times as long as the interpreter.
const PATIENCE: (Duration, u32) = (Duration::from_secs(2), 200);

#[derive(Clone)]
#[non_exhaustive]
pub struct CheckOptions {
    pub compiler: optimizer::Options,
    /// Compiles at the lowest thresholds that still give a profile.
    pub eager: bool,
    /// Makes guards fail though their conditions hold, which tests their resume points.
    pub force_guards: Option<Forcing>,
    /// z3's budget for each query. With `None`, only the structure of each graph is verified.
    pub validate: Option<Budget>,
    /// Runs optimized graphs on the evaluator only to explain a failure of native code. That is quicker,
    /// and misses a wrong step that native code survives with no visible effect.
    pub skip_ir: bool,
    /// Uses z3 on this pass's stage alone.
    pub only_stage: Option<String>,
    /// For the whole check.
    pub time_limit: Option<Duration>,
    pub(crate) queries: Option<QuerySink>,
}

impl Default for CheckOptions {
    fn default() -> CheckOptions {
        CheckOptions {
            compiler: optimizer::Options::default(),
            eager: false,
            force_guards: None,
            validate: Some(Budget::default()),
            skip_ir: false,
            only_stage: None,
            time_limit: None,
            queries: None,
        }
    }
}

impl CheckOptions {
    /// The engines that are made from one result share their verdicts, so no graph is validated twice.
    pub(crate) fn engine_options(&self) -> engine::Options {
        engine::Options {
            eager: self.eager,
            optimizer: self.compiler.clone(),
            validation: if self.validate.is_some() { Validation::Record } else { Validation::Verify },
            budget: self.validate.unwrap_or_default(),
            record_queries: self.queries.is_some(),
            only_stage: self.only_stage.clone(),
            stop_when_refuted: true,
            check_allocation: true,
            deterministic: true,
            capture_output: true,
            forcing: self.force_guards,
            ..engine::Options::default()
        }
    }
}

/// Checks a program, whose scripts share one global scope. No other script may be running on this thread.
pub fn check(scripts: &[Rc<Function>], options: &CheckOptions) -> Report {
    check_showing(scripts, options, None)
}

/// [`check`], which also shows each stage of the native pipeline's compilations.
pub fn check_with(
    scripts: &[Rc<Function>],
    options: &CheckOptions,
    observer: impl FnMut(&Stage) + 'static,
) -> Report {
    check_showing(scripts, options, Some(Box::new(observer)))
}

fn check_showing(scripts: &[Rc<Function>], options: &CheckOptions, show: Option<recorder::Show>) -> Report {
    runtime::with_big_stack(|| {
        let (watchdog, mut shared) = (Watchdog::start(options.time_limit), options.engine_options());
        // A pass from outside may keep state, and an observer wants to see the passes run.
        let compiles_once = !options.skip_ir && options.compiler.extra_passes.is_empty() && show.is_none();
        shared.precedents = compiles_once.then(Rc::default);
        let run = |tier, patience, show| {
            let recorder = Recorder::new(&watchdog, options.queries.clone(), show);
            Run::of(scripts, engine::Options { tier, ..shared.clone() }, recorder, patience)
        };
        let start = Instant::now();
        let mut baseline = run(Tier::Interpreter, None, None);
        let patience = Some(PATIENCE.0 + start.elapsed() * PATIENCE.1);
        let observed = baseline.observation.clone();
        let mut outcome = match baseline.failure.take_if(|failure| matches!(failure, Failure::Refused { .. }))
        {
            Some(Failure::Refused { feature, location }) => Some(Outcome::Refused { feature, location }),
            _ => baseline.judge(&observed, &watchdog),
        };

        let (mut compilations, mut stats) = (Vec::new(), Stats::default());
        for (tier, show) in [(Tier::Ir, None), (Tier::Native, show), (Tier::Reference, None)] {
            if outcome.is_some() {
                break;
            }
            if tier == Tier::Ir && options.skip_ir {
                continue;
            }
            let mut pipeline = run(tier, patience, show);
            outcome = pipeline.judge(&observed, &watchdog);
            if tier != Tier::Reference {
                compilations = pipeline.compilations;
            }
            if tier == Tier::Native {
                stats = pipeline.stats;
            }
            // A mismatch is the back end's only if the evaluator does not have it too.
            if tier == Tier::Native && options.skip_ir && matches!(outcome, Some(Outcome::Mismatch(_))) {
                outcome = run(Tier::Ir, patience, None).judge(&observed, &watchdog).or(outcome);
            }
        }
        Report { outcome: outcome.unwrap_or(Outcome::Agreed), observed, compilations, stats }
    })
}

/// All that is left of one pipeline once its realm is gone.
#[derive(Default)]
struct Run {
    tier: Tier,
    /// Never an exception, which is part of the observation.
    failure: Option<Failure>,
    refutation: Option<Box<Refutation>>,
    observation: Observation,
    compilations: Vec<Compilation>,
    stats: Stats,
    leaked: usize,
}

impl Run {
    fn of(
        scripts: &[Rc<Function>],
        options: engine::Options,
        recorder: Rc<Recorder>,
        patience: Option<Duration>,
    ) -> Run {
        let mut run = Run { tier: options.tier, ..Run::default() };
        runtime::collect_cycles();
        let alive_before = runtime::live_things();
        match Engine::new(engine::Options { observer: Some(recorder.clone()), ..options }) {
            Ok(engine) => {
                recorder.watchdog.watch(engine.interrupter(), patience);
                run.observe(&engine, scripts);
            }
            Err(error) => run.failure = Some(Failure::Invalid(error.to_string())),
        }
        runtime::collect_cycles();
        run.leaked = runtime::live_things().saturating_sub(alive_before);
        run.refutation = recorder.take_refutations().into_iter().next().map(Box::new);
        run
    }

    fn observe(&mut self, engine: &Engine, scripts: &[Rc<Function>]) {
        // The interpreter goes first, and has the bytecode verified for all.
        let run = if self.tier == Tier::Interpreter { Engine::run } else { Engine::run_verified };
        match scripts.iter().try_for_each(|script| run(engine, script)) {
            Err(Failure::Exception { name, text, location }) => {
                self.observation.exception = Some(Exception { name, message: text, location });
            }
            result => self.failure = result.err(),
        }
        self.observation.output = engine.take_output();
        self.stats = engine.stats();
        self.compilations = engine.take_compilations().iter().map(Compilation::from).collect();
        if self.failure.is_none() {
            self.observation.live_objects = engine.live_objects();
            self.observation.globals = Snapshot::of(engine.realm());
        }
    }

    /// `None` if the pipeline did just what the interpreter did.
    fn judge(&mut self, expected: &Observation, watchdog: &Watchdog) -> Option<Outcome> {
        if let Some(refutation) = self.refutation.take() {
            return Some(Outcome::Refuted(refutation));
        }
        let name = word(self.tier);
        let pipelines = [if self.tier == Tier::Interpreter { "expected" } else { "interpreter" }, &name];
        let stopped = |how: String| {
            Mismatch::new(Aspect::Completion, "how they end", pipelines, ["runs to the end".to_owned(), how])
        };
        let mismatch = match (self.failure.take(), watchdog.expiry()) {
            (_, Some(Expiry::TimeLimit)) => return Some(Outcome::TimedOut),
            (Some(Failure::Invalid(feature)), _) => {
                return Some(Outcome::Refused { feature, location: None });
            }
            (Some(Failure::Interrupted), _) => {
                stopped(format!("still runs after {} times as long", PATIENCE.1))
            }
            (Some(failure), _) => stopped(failure.to_string()),
            (None, _) => expected.compare(&self.observation, pipelines).or_else(|| self.leak(pipelines))?,
        };
        Some(Outcome::Mismatch(Box::new(mismatch)))
    }

    fn leak(&self, pipelines: [&str; 2]) -> Option<Mismatch> {
        (self.leaked > 0).then(|| {
            let found = ["nothing".to_owned(), format!("{} objects, strings, cells or shapes", self.leaked)];
            Mismatch::new(Aspect::Leak, "what is alive once the realm is dropped", pipelines, found)
        })
    }
}
