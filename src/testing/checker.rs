//! Puts a program through a worker and the outside engines, and finds the pass to blame for a failure.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::outside::OutsideEngine;
use super::worker::{CheckRequest, Worker, WorkerCommand};
use super::{CheckFailure, FailureKind, Program, Summary};
use crate::optimizer::PASSES;

/// All that decides whether a program fails.
#[derive(Clone)]
pub struct CheckerSetup {
    pub worker: WorkerCommand,
    pub engines: Vec<OutsideEngine>,
    /// For each check, and for each run of an engine.
    pub time_limit: Duration,
    /// Once it is set, the check that is running is given up, and so is each later one.
    pub stop: Arc<AtomicBool>,
}

impl CheckerSetup {
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

pub struct Checker {
    setup: CheckerSetup,
    worker: Worker,
    /// Whether the program that is being reduced printed, at the start, words that differ between engines.
    began_with_open_wording: bool,
}

impl Checker {
    pub fn new(setup: CheckerSetup) -> Checker {
        Checker {
            worker: Worker::new(setup.worker.clone(), setup.stop.clone()),
            setup,
            began_with_open_wording: false,
        }
    }

    pub fn check_one(&mut self, program: &Program) -> io::Result<Summary> {
        Ok(self.check_all(std::slice::from_ref(program), false)?.remove(0))
    }

    /// Each outside engine gets all of the programs in one run, and then alone each that it fails on.
    pub fn check_all(&mut self, programs: &[Program], with_coverage: bool) -> io::Result<Vec<Summary>> {
        let limit = self.setup.time_limit;
        let mut ask = |program: &Program| {
            self.worker.ask(&CheckRequest { with_coverage, ..CheckRequest::new(program.clone(), limit) })
        };
        let mut summaries = programs.iter().map(&mut ask).collect::<io::Result<Vec<Summary>>>()?;
        for engine in &self.setup.engines {
            let has_passed =
                |(_, summary): &(_, &mut Summary)| summary.failure.is_none() && summary.unfinished.is_none();
            let passed: Vec<_> = programs.iter().zip(&mut summaries).filter(has_passed).collect();
            let texts: Vec<&str> = passed.iter().map(|(program, _)| program.text()).collect();
            let together = if texts.len() > 1 { engine.run_each(&texts, limit)? } else { Vec::new() };
            for (index, (program, summary)) in passed.into_iter().enumerate() {
                if together.get(index) != Some(&summary.transcript) {
                    summary.failure =
                        engine.compare_and_explain(&[program.text()], &summary.transcript, limit)?;
                }
            }
        }
        Ok(summaries)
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
            return Ok(Some(("x64".to_owned(), "the same graphs are right on the evaluator")));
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

    /// The smallest program that it finds to fail the same way, and that failure. `go_on` is shown the
    /// smallest so far before each attempt.
    pub fn reduce(
        &mut self,
        program: &Program,
        failure: &CheckFailure,
        mut go_on: impl FnMut(&Program) -> bool,
    ) -> io::Result<(Program, CheckFailure)> {
        if failure.engine.is_some() {
            let summary = self.worker.ask(&CheckRequest::new(program.clone(), self.setup.time_limit))?;
            self.began_with_open_wording = summary.transcript.has_open_wording();
        }
        let start = Instant::now();
        self.fails_alike(program, failure, self.setup.time_limit)?;
        // An edit may well make a loop endless.
        let limit = self.setup.time_limit.min(Duration::from_millis(100) + start.elapsed() * 3);
        let mut last = failure.clone();
        let reduced = super::reduce::reduce(program, &mut go_on, |candidate| {
            let Some(again) = self.fails_alike(candidate, failure, limit)? else { return Ok(false) };
            last = again;
            Ok(true)
        })?;
        if failure.engine.is_some() {
            last = self.check_one(&reduced)?.failure.unwrap_or(last);
        }
        Ok((reduced, last))
    }

    fn fails_alike(
        &mut self,
        program: &Program,
        failure: &CheckFailure,
        limit: Duration,
    ) -> io::Result<Option<CheckFailure>> {
        let alike = |found: Option<CheckFailure>| {
            found.filter(|found| (found.kind, &found.symptom) == (failure.kind, &failure.symptom))
        };
        let request = CheckRequest::new(program.clone(), limit);
        // Most edits lose the failure, and one stage's proof is enough to see that.
        if failure.pass.is_some() {
            let screening =
                self.worker.ask(&CheckRequest { only_stage: failure.pass.clone(), ..request.clone() })?;
            if alike(screening.failure).is_none() {
                return Ok(None);
            }
        }
        let summary = self.worker.ask(&request)?;
        let Some(engine) =
            self.setup.engines.iter().find(|engine| Some(&engine.command) == failure.engine.as_ref())
        else {
            return Ok(alike(summary.failure));
        };
        // An edit must not trade the difference for one that the standard allows.
        let has_strayed = summary.transcript.has_open_wording() && !self.began_with_open_wording;
        if summary.failure.is_some() || summary.unfinished.is_some() || has_strayed {
            return Ok(None);
        }
        let limit = if failure.kind == FailureKind::Hang { self.setup.time_limit } else { limit };
        Ok(alike(engine.compare(&[program.text()], &summary.transcript, limit)?))
    }
}
