//! Puts a program through a worker and the outside engines, and finds the pass to blame for a failure.

use std::io;
use std::time::{Duration, Instant};

use super::outside::OutsideEngine;
use super::worker::{Request, Worker, WorkerCommand};
use super::{Failure, FailureKind, Program, Trial};
use crate::optimizer::PASSES;

/// All that decides whether a program fails.
#[derive(Clone)]
pub struct Court {
    pub worker: WorkerCommand,
    pub engines: Vec<OutsideEngine>,
    /// For each check, and for each run of an engine.
    pub time_limit: Duration,
}

pub struct Judge {
    court: Court,
    worker: Worker,
    /// Of the program that is being reduced.
    began_with_open_wording: bool,
}

impl Judge {
    pub fn new(court: Court) -> Judge {
        Judge { worker: Worker::new(court.worker.clone()), court, began_with_open_wording: false }
    }

    pub fn try_program(&mut self, program: &Program) -> io::Result<Trial> {
        Ok(self.try_programs(std::slice::from_ref(program), false)?.remove(0))
    }

    /// Each outside engine gets all of the programs in one run, and then alone each that it fails on.
    pub fn try_programs(&mut self, programs: &[Program], with_coverage: bool) -> io::Result<Vec<Trial>> {
        let limit = self.court.time_limit;
        let mut ask = |program: &Program| {
            self.worker.ask(&Request { with_coverage, ..Request::new(program.clone(), limit) })
        };
        let mut trials = programs.iter().map(&mut ask).collect::<io::Result<Vec<Trial>>>()?;
        for engine in &self.court.engines {
            let is_sound =
                |(_, trial): &(_, &mut Trial)| trial.failure.is_none() && trial.unfinished.is_none();
            let sound: Vec<_> = programs.iter().zip(&mut trials).filter(is_sound).collect();
            let texts: Vec<&str> = sound.iter().map(|(program, _)| program.text()).collect();
            let together = if texts.len() > 1 { engine.run_each(&texts, limit)? } else { Vec::new() };
            for (index, (program, trial)) in sound.into_iter().enumerate() {
                if together.get(index) != Some(&trial.transcript) {
                    trial.failure =
                        engine.compare_and_explain(&[program.text()], &trial.transcript, limit)?;
                }
            }
        }
        Ok(trials)
    }

    /// The guilty pass, and how that is known.
    pub fn blame(
        &mut self,
        program: &Program,
        failure: &Failure,
    ) -> io::Result<Option<(String, &'static str)>> {
        const REFUTED: &str = "the validator refutes it";
        if failure.pass.is_some() || failure.engine.is_some() || failure.kind == FailureKind::Hang {
            return Ok(failure.pass.clone().map(|pass| (pass, REFUTED)));
        }
        let request = Request::new(program.clone(), self.court.time_limit);
        let proof = self.worker.ask(&Request { prove: true, ..request.clone() })?;
        if let Some(pass) = proof.failure.and_then(|failure| failure.pass) {
            return Ok(Some((pass, REFUTED)));
        }
        if failure.symptom.starts_with("native") {
            return Ok(Some(("x64".to_owned(), "the same graphs are right on the evaluator")));
        }
        // From the last, since leaving out an early pass also hides the faults of those that follow.
        for pass in PASSES.iter().rev().filter(|pass| pass.required.is_none()) {
            let without =
                self.worker.ask(&Request { also_disable: Some(pass.name.to_owned()), ..request.clone() })?;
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
        failure: &Failure,
        mut go_on: impl FnMut(&Program) -> bool,
    ) -> io::Result<(Program, Failure)> {
        if failure.engine.is_some() {
            let trial = self.worker.ask(&Request::new(program.clone(), self.court.time_limit))?;
            self.began_with_open_wording = trial.transcript.has_open_wording();
        }
        let start = Instant::now();
        self.fails_alike(program, failure, self.court.time_limit)?;
        // An edit may well make a loop endless.
        let limit = self.court.time_limit.min(Duration::from_millis(100) + start.elapsed() * 3);
        let mut last = failure.clone();
        let reduced = super::reduce(program, &mut go_on, |candidate| {
            Ok(self.fails_alike(candidate, failure, limit)?.map(|again| last = again).is_some())
        })?;
        if failure.engine.is_some() {
            last = self.try_program(&reduced)?.failure.unwrap_or(last);
        }
        Ok((reduced, last))
    }

    fn fails_alike(
        &mut self,
        program: &Program,
        failure: &Failure,
        limit: Duration,
    ) -> io::Result<Option<Failure>> {
        let alike = |found: Option<Failure>| {
            found.filter(|found| (found.kind, &found.symptom) == (failure.kind, &failure.symptom))
        };
        let request = Request::new(program.clone(), limit);
        // Most edits lose the failure, and one stage's proof is enough to see that.
        if failure.pass.is_some() {
            let screening =
                self.worker.ask(&Request { only_stage: failure.pass.clone(), ..request.clone() })?;
            if alike(screening.failure).is_none() {
                return Ok(None);
            }
        }
        let trial = self.worker.ask(&request)?;
        let Some(engine) =
            self.court.engines.iter().find(|engine| Some(&engine.command) == failure.engine.as_ref())
        else {
            return Ok(alike(trial.failure));
        };
        // An edit must not trade the difference for one that the standard allows.
        let has_strayed = trial.transcript.has_open_wording() && !self.began_with_open_wording;
        if trial.failure.is_some() || trial.unfinished.is_some() || has_strayed {
            return Ok(None);
        }
        let limit = if failure.kind == FailureKind::Hang { self.court.time_limit } else { limit };
        Ok(alike(engine.compare(&[program.text()], &trial.transcript, limit)?))
    }
}
