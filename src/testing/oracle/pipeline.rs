//! Runs a program in one pipeline, and holds the result against the interpreter's.
//!
//! A pipeline has hung if it does far more [work](crate::runtime::Realm::work) than the interpreter did.
//! The clock has no say in that, since a right pipeline can be slower by any factor.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::hooks::CheckHooks;
use super::{
    Aspect, CheckOptions, Compilation, Exception, Mismatch, Observation, Outcome, Refutation, Snapshot,
};
use crate::bytecode::Function;
use crate::engine::{Engine, Failure, Stats, Tier};
use crate::runtime;

/// A pipeline may do this many times the interpreter's work,
const WORK_FACTOR: u64 = 10;
/// and this much more.
const SPARE_WORK: u64 = 100_000;
/// Counting work takes native code off the paths that are to be tested. So it starts to count only once it
/// has run for this much longer than the interpreter did.
const UNCOUNTED_TIME: Duration = Duration::from_secs(1);

/// All that is left of one pipeline once its realm is gone.
#[derive(Default)]
pub struct PipelineRun {
    pub observation: Observation,
    pub compilations: Vec<Compilation>,
    pub stats: Stats,
    tier: Tier,
    /// Never an exception, which is part of the observation.
    failure: Option<Failure>,
    refutation: Option<Refutation>,
    leaked: usize,
    work: u64,
    time: Duration,
    timed_out: bool,
}

impl PipelineRun {
    /// Every pipeline but the interpreter has that one's run as its `baseline`.
    pub fn new(
        scripts: &[Rc<Function>],
        options: &CheckOptions,
        hooks: &Rc<CheckHooks>,
        tier: Tier,
        baseline: Option<&PipelineRun>,
    ) -> PipelineRun {
        let (start, mut run) = (Instant::now(), PipelineRun { tier, ..PipelineRun::default() });
        runtime::collect_cycles();
        let alive_before = runtime::live_things();
        hooks.tier.set(tier);
        match Engine::with_hooks(options.engine_options(tier), hooks.clone()) {
            Ok(engine) => {
                hooks.watchdog.watch(&engine);
                if let Some(baseline) = baseline {
                    engine.realm().limit_work(baseline.work * WORK_FACTOR + SPARE_WORK);
                }
                match (tier, baseline) {
                    (Tier::Native, Some(baseline)) => {
                        hooks.watchdog.count_work_after(baseline.time + UNCOUNTED_TIME, &engine);
                    }
                    _ => engine.realm().interrupter().start_counting_work(),
                }
                run.observe(&engine, scripts);
            }
            Err(error) => run.failure = Some(Failure::Invalid(error.to_string())),
        }
        runtime::collect_cycles();
        run.leaked = runtime::live_things().saturating_sub(alive_before);
        run.refutation = hooks.recorder.take_refutations().into_iter().next();
        run.timed_out = hooks.watchdog.timed_out();
        run.time = start.elapsed();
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
        self.observation.ran_out_of_memory = engine.realm().ran_out_of_memory();
        self.work = engine.realm().work();
        self.stats = engine.stats();
        self.compilations = engine.take_compilations().iter().map(Compilation::of).collect();
        if self.failure.is_none() {
            self.observation.live_objects = engine.live_objects();
            self.observation.globals = Snapshot::of(engine.realm());
        }
    }

    /// `None` if the pipeline did just what the interpreter did, and leaked nothing.
    pub fn compare_with(&self, expected: &Observation) -> Option<Outcome> {
        let is_baseline = self.tier == Tier::Interpreter;
        let pipelines = [if is_baseline { "expected" } else { Tier::Interpreter.name() }, self.tier.name()];
        let ended = |how: String| {
            Mismatch::new(Aspect::Completion, "how they end", pipelines, ["runs to the end".to_owned(), how])
        };
        let found = |mismatch: Mismatch| Outcome::Mismatch(Box::new(mismatch));
        if let Some(refutation) = &self.refutation {
            return Some(Outcome::Refuted(Box::new(refutation.clone())));
        }
        let difference = match &self.failure {
            Some(Failure::Refused { feature, location }) if is_baseline => {
                return Some(Outcome::Refused { feature: feature.clone(), location: location.clone() });
            }
            _ if self.timed_out => return Some(Outcome::TimedOut),
            Some(Failure::Invalid(reason)) => {
                return Some(Outcome::Refused { feature: reason.clone(), location: None });
            }
            // A full heap is no excuse for unsafe code.
            Some(broken @ Failure::Broken(_)) => return Some(found(ended(broken.to_string()))),
            Some(Failure::Interrupted) => {
                Some(ended(format!("still runs after {WORK_FACTOR} times as much work")))
            }
            Some(failure) => Some(ended(failure.to_string())),
            None => expected.compare(&self.observation, pipelines),
        };
        if difference.is_some() && (expected.ran_out_of_memory || self.observation.ran_out_of_memory) {
            return Some(Outcome::OutOfMemory);
        }
        difference.or_else(|| self.leak(pipelines)).map(found)
    }

    fn leak(&self, pipelines: [&str; 2]) -> Option<Mismatch> {
        (self.leaked > 0).then(|| {
            let found = ["nothing".to_owned(), format!("{} objects, strings, cells or shapes", self.leaked)];
            Mismatch::new(Aspect::Leak, "what is alive once the realm is dropped", pipelines, found)
        })
    }
}
