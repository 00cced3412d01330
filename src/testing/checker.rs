//! Puts a program through a worker and the outside engines, confirms a failure, and finds the pass to blame.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::outside::{Cause, Diagnosis, Difference, KeptEngine, OutsideEngine, Run};
use super::worker::{CheckRequest, Worker, WorkerCommand};
use super::{CheckFailure, FailureKind, Program, Summary, Unfinished};
use crate::optimizer::PASSES;

/// What a report calls phidelity's own side of a comparison, and what `--against` calls it.
pub const INTERPRETER: &str = "interpreter";
/// How often a failure is run again before it is said not to reproduce.
pub const RERUNS: usize = 2;

/// What the engines are held to.
#[derive(Clone)]
pub enum Reference<Engine> {
    /// The interpreter, once all of phidelity's pipelines have agreed with it.
    AllPipelines,
    Interpreter,
    Engine(Engine),
}

/// All that decides whether a program fails. Each engine has the most programs that a process of it runs.
#[derive(Clone)]
pub struct CheckerSetup {
    pub worker: WorkerCommand,
    pub engines: Vec<(OutsideEngine, usize)>,
    pub reference: Reference<(OutsideEngine, usize)>,
    /// For each check, and for each run of an engine.
    pub time_limit: Duration,
    /// Once it is set, the check that is running is given up, and so is each later one.
    pub stop: Arc<AtomicBool>,
}

impl CheckerSetup {
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn runs_all_pipelines(&self) -> bool {
        matches!(self.reference, Reference::AllPipelines)
    }
}

/// Which processes run a program.
#[derive(Clone, Copy, PartialEq)]
pub enum Processes {
    /// Those that have run others before it, which is quick.
    Kept,
    /// An engine gets one for this program alone, as it does under `check`.
    Fresh,
}

pub struct Checked {
    pub summary: Summary,
    /// Each engine's command, with each of its tiers that was reached.
    pub tiers: Vec<(String, &'static str)>,
    /// The engine that failed, by its place in the list, and how.
    pub(super) difference: Option<(usize, Difference)>,
}

/// A failure that has been seen twice.
#[derive(Clone)]
pub struct Confirmed {
    pub failure: CheckFailure,
    pub diagnosis: Diagnosis,
}

impl Confirmed {
    pub fn cause(&self) -> Option<Cause> {
        self.diagnosis.cause
    }

    pub fn report(&self) -> String {
        self.failure.report.trim_end().to_owned() + &self.diagnosis.describe()
    }
}

pub fn is_alike(one: &CheckFailure, other: &CheckFailure) -> bool {
    (one.kind, &one.symptom) == (other.kind, &other.symptom)
}

pub struct Checker {
    pub(super) setup: CheckerSetup,
    pub(super) worker: Worker,
    pub(super) engines: Vec<KeptEngine>,
    pub(super) against: Option<KeptEngine>,
}

impl Checker {
    pub fn new(setup: CheckerSetup) -> Checker {
        let keep = |(engine, programs): &(OutsideEngine, usize)| KeptEngine::new(engine.clone(), *programs);
        Checker {
            worker: Worker::new(setup.worker.clone(), setup.stop.clone()),
            engines: setup.engines.iter().map(keep).collect(),
            against: if let Reference::Engine(engine) = &setup.reference { Some(keep(engine)) } else { None },
            setup,
        }
    }

    /// The request's time limit is the reference's. `engine_limit` is each engine's.
    pub fn check(
        &mut self,
        request: &CheckRequest,
        engine_limit: Duration,
        processes: Processes,
    ) -> io::Result<Checked> {
        let summary = self.run_reference(request, processes)?;
        let mut checked = Checked { summary, tiers: Vec::new(), difference: None };
        if checked.summary.failure.is_some() || checked.summary.unfinished.is_some() {
            return Ok(checked);
        }
        let reference = self.against.as_ref().map_or(INTERPRETER, |against| &against.engine.command);
        for (index, kept) in self.engines.iter_mut().enumerate() {
            let run = run_engine(kept, &request.program, engine_limit, processes)?;
            let difference =
                Difference::of([reference, &kept.engine.command], &checked.summary.transcript, &run);
            match run {
                Run::Finished(finished) => checked
                    .tiers
                    .extend(finished.tiers.iter().map(|&tier| (kept.engine.command.clone(), tier))),
                Run::Stopped => checked.summary.unfinished = Some(Unfinished::Stopped),
                Run::Crashed { .. } | Run::TimedOut(_) => {}
            }
            if let Some(difference) = difference {
                checked.summary.failure = Some(difference.failure());
                checked.difference = Some((index, difference));
                break;
            }
        }
        Ok(checked)
    }

    fn run_reference(&mut self, request: &CheckRequest, processes: Processes) -> io::Result<Summary> {
        let Some(against) = &mut self.against else {
            let interpreter_only = request.interpreter_only || !self.setup.runs_all_pipelines();
            return self.worker.ask(&CheckRequest { interpreter_only, ..request.clone() });
        };
        Ok(match run_engine(against, &request.program, request.time_limit, processes)? {
            Run::Finished(finished) => Summary { transcript: finished.transcript, ..Summary::default() },
            Run::TimedOut(_) => Summary::unfinished(Unfinished::TimedOut),
            Run::Stopped => Summary::unfinished(Unfinished::Stopped),
            Run::Crashed { status, .. } if status.success() => {
                Summary::unfinished(Unfinished::Refused("the program ends the engine".to_owned()))
            }
            crash => {
                let difference = Difference::of_reference(&against.engine, &crash);
                Summary { failure: difference.as_ref().map(Difference::failure), ..Summary::default() }
            }
        })
    }

    /// Checks it as its replay would, in processes that have run nothing else.
    pub fn check_afresh(&mut self, program: &Program) -> io::Result<Checked> {
        self.worker.retire();
        let request = CheckRequest::new(program.clone(), self.setup.time_limit);
        self.check(&request, self.setup.time_limit, Processes::Fresh)
    }

    /// `None` if the failure does not reproduce. A program that fails in a new way when it is run again is
    /// held to that way too, since damaged memory seldom shows the same twice.
    pub fn confirm(&mut self, program: &Program, first: &CheckFailure) -> io::Result<Option<Confirmed>> {
        let mut seen = vec![first.clone()];
        for _ in 0..RERUNS {
            let checked = self.check_afresh(program)?;
            let Some(failure) = &checked.summary.failure else { continue };
            if !seen.iter().any(|earlier| is_alike(earlier, failure)) {
                seen.push(failure.clone());
                continue;
            }
            let mut engines = self.engines.iter().chain(&self.against).map(|kept| &kept.engine);
            let failed = engines.find(|engine| Some(&engine.command) == failure.engine.as_ref());
            if let Some(engine) = failed.filter(|_| failure.kind != FailureKind::Mismatch) {
                engine.require_that_it_still_starts()?;
            }
            return self.diagnose(program, &checked, self.setup.time_limit);
        }
        Ok(None)
    }

    /// `None` if it did not fail.
    pub(super) fn diagnose(
        &mut self,
        program: &Program,
        checked: &Checked,
        limit: Duration,
    ) -> io::Result<Option<Confirmed>> {
        let Some(failure) = checked.summary.failure.clone() else { return Ok(None) };
        let Some((index, difference)) = &checked.difference else {
            let diagnosis = Diagnosis { cause: Cause::of_crash(&failure), second_opinion: None };
            return Ok(Some(Confirmed { failure, diagnosis }));
        };
        let engine = self.engines[*index].engine.clone();
        let reference_output = |script: &str| {
            let request = CheckRequest::new(Program::JavaScript(script.to_owned()), limit);
            let request = CheckRequest { interpreter_only: true, ..request };
            Ok(self.run_reference(&request, Processes::Kept)?.transcript.output)
        };
        let expected = &checked.summary.transcript;
        let diagnosis = engine.diagnose(&[program.text()], expected, difference, limit, reference_output)?;
        Ok(Some(Confirmed { failure, diagnosis }))
    }

    /// The guilty pass, and how that is known.
    pub fn blame(
        &mut self,
        program: &Program,
        failure: &CheckFailure,
    ) -> io::Result<Option<(String, &'static str)>> {
        const REFUTED: &str = "the validator refutes it";
        if failure.pass.is_some() || failure.engine.is_some() || failure.kind == FailureKind::Hang {
            return Ok(failure.pass.clone().map(|pass| (pass, REFUTED)));
        }
        let request = CheckRequest::new(program.clone(), self.setup.time_limit);
        let proof = self.worker.ask(&CheckRequest { prove: true, ..request.clone() })?;
        if let Some(pass) = proof.failure.and_then(|failure| failure.pass) {
            return Ok(Some((pass, REFUTED)));
        }
        if failure.symptom.starts_with("native") {
            return Ok(Some((
                crate::ir::machine_code::X64.to_owned(),
                "the same graphs are right on the evaluator",
            )));
        }
        // From the last, since leaving out an early pass also hides the faults of those that follow.
        for pass in PASSES.iter().rev().filter(|pass| pass.required.is_none()) {
            let without = self
                .worker
                .ask(&CheckRequest { also_disable: Some(pass.name.to_owned()), ..request.clone() })?;
            if without.failure.is_none() && without.unfinished.is_none() {
                return Ok(Some((pass.name.to_owned(), "the failure goes away without it")));
            }
        }
        Ok(None)
    }
}

fn run_engine(
    kept: &mut KeptEngine,
    program: &Program,
    limit: Duration,
    processes: Processes,
) -> io::Result<Run> {
    match processes {
        Processes::Kept => kept.run(program.text(), limit),
        Processes::Fresh => kept.engine.run(&[program.text()], limit),
    }
}
