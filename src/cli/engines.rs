//! `--engine` and `--against`: the outside engines that `check`, `test`, `fuzz` and `reduce` compare.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::Args;

use super::diagnostic::Refusal;
use super::signals;
use crate::testing::checker::{INTERPRETER, RERUNS, Reference};
use crate::testing::oracle::Exception;
use crate::testing::outside::{Diagnosis, Difference, Finished, OutsideEngine, Run};
use crate::testing::{CheckOptions, FailureKind, Outcome, Program, Report, Summary, Transcript};

#[derive(Args, Clone)]
pub struct EngineFlags {
    /// Also compare with an outside engine, such as 'jsc --useJIT=false', which gets one script as its
    /// last argument; may be repeated
    #[arg(long = "engine", value_name = "CMD", allow_hyphen_values = true)]
    pub commands: Vec<String>,
    /// Compare each --engine with this one alone, on any JavaScript. `interpreter` is phidelity's own
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    pub against: Option<String>,
}

impl EngineFlags {
    pub fn to_arguments(&self) -> Vec<String> {
        let engines = self.commands.iter().map(|command| ("--engine", command));
        let against = self.against.iter().map(|command| ("--against", command));
        engines.chain(against).flat_map(|(flag, command)| [flag.to_owned(), command.clone()]).collect()
    }

    /// Whether phidelity leaves the program to others, so that it need not be in the subset.
    pub fn take_any_javascript(&self) -> bool {
        self.against.as_ref().is_some_and(|command| command != INTERPRETER)
    }

    pub fn require_javascript(&self, is_bytecode: bool) -> Result<(), Refusal> {
        if is_bytecode && !self.commands.is_empty() {
            return Err(Refusal::usage("an outside engine cannot run bytecode, only JavaScript"));
        }
        Ok(())
    }

    /// Refuses an engine that cannot run an empty program.
    pub fn start(&self) -> Result<Engines, Refusal> {
        if self.against.is_some() && self.commands.is_empty() {
            return Err(Refusal::usage("--against needs an --engine to compare it with"));
        }
        if !self.commands.is_empty() {
            signals::clean_up_on_signal()?;
        }
        let stop = Arc::<AtomicBool>::default();
        let start = |command: &String| OutsideEngine::new(command, stop.clone());
        let subjects = self.commands.iter().map(start).collect::<io::Result<_>>()?;
        let reference = match &self.against {
            None => Reference::AllPipelines,
            Some(command) if command == INTERPRETER => Reference::Interpreter,
            Some(command) => Reference::Engine(start(command)?),
        };
        Ok(Engines { subjects, reference, stop })
    }
}

pub struct Engines {
    pub subjects: Vec<OutsideEngine>,
    pub reference: Reference<OutsideEngine>,
    pub stop: Arc<AtomicBool>,
}

/// What `check` learns from the engines, beyond its outcome.
#[derive(Default)]
pub struct Comparison {
    /// A line for each engine that agrees.
    pub agreements: String,
    pub diagnosis: Diagnosis,
    /// A difference that was seen once, and not again.
    pub unreproduced: Option<Difference>,
}

impl Engines {
    /// Holds each engine to the report of a check that found nothing, and changes its outcome if one differs.
    /// A reference that is an engine fills the report in first.
    pub fn compare(&self, scripts: &[&str], report: &mut Report, limit: Duration) -> io::Result<Comparison> {
        let mut comparison = Comparison::default();
        let Some((_, first)) = self.first_difference(scripts, report, limit, &mut comparison.agreements)?
        else {
            return Ok(comparison);
        };
        if report.observed.ran_out_of_memory {
            report.outcome = Outcome::OutOfMemory;
            return Ok(comparison);
        }
        for _ in 0..RERUNS {
            let Some((engine, difference)) =
                self.first_difference(scripts, report, limit, &mut String::new())?
            else {
                continue;
            };
            if difference.kind != FailureKind::Mismatch {
                engine.require_that_it_still_starts()?;
            }
            let expected = Transcript::of(&report.observed);
            let reference_output = |script: &str| self.reference_output(script, limit);
            comparison.diagnosis =
                engine.diagnose(scripts, &expected, &difference, limit, reference_output)?;
            report.outcome = Outcome::Mismatch(Box::new(difference.mismatch));
            return Ok(comparison);
        }
        Ok(Comparison { unreproduced: Some(first), ..comparison })
    }

    fn first_difference(
        &self,
        scripts: &[&str],
        report: &mut Report,
        limit: Duration,
        agreements: &mut String,
    ) -> io::Result<Option<(&OutsideEngine, Difference)>> {
        let mut reference = INTERPRETER;
        if let Reference::Engine(against) = &self.reference {
            reference = &against.command;
            match against.run(scripts, limit)? {
                Run::Finished(finished) => observe(report, finished),
                Run::TimedOut(_) | Run::Stopped => {
                    report.outcome = Outcome::TimedOut;
                    return Ok(None);
                }
                crash => {
                    return Ok(
                        Difference::of_reference(against, &crash).map(|difference| (against, difference))
                    );
                }
            }
        }
        let expected = Transcript::of(&report.observed);
        for engine in &self.subjects {
            let run = engine.run(scripts, limit)?;
            if let Some(difference) = Difference::of([reference, &engine.command], &expected, &run) {
                return Ok(Some((engine, difference)));
            }
            *agreements += &format!("`{}` agrees on output and exception", engine.command);
            *agreements += &match run {
                Run::Finished(Finished { tiers, .. }) if !tiers.is_empty() => {
                    format!(", and reached {}\n", tiers.join(", "))
                }
                _ => "\n".to_owned(),
            };
        }
        Ok(None)
    }

    fn reference_output(&self, script: &str, limit: Duration) -> io::Result<String> {
        if let Reference::Engine(against) = &self.reference {
            return Ok(against.run(&[script], limit)?.into_output());
        }
        let options =
            CheckOptions { interpreter_only: true, time_limit: Some(limit), ..CheckOptions::default() };
        Ok(Summary::of(&Program::JavaScript(script.to_owned()), &options, false).transcript.output)
    }
}

/// What a check by phidelity would start from, for a reference that is an engine.
pub fn empty_report() -> Report {
    let (observed, compilations, stats) = Default::default();
    Report { outcome: Outcome::Agreed, observed, compilations, stats }
}

fn observe(report: &mut Report, Finished { transcript, message, .. }: Finished) {
    report.observed.output = transcript.output;
    report.observed.exception = transcript.exception.map(|name| {
        let parts: Vec<&str> =
            [name.as_str(), &message].into_iter().filter(|part| !part.is_empty()).collect();
        let message = if parts.is_empty() { "value".to_owned() } else { parts.join(": ") };
        Exception { name: Some(name).filter(|name| !name.is_empty()), message, location: None }
    });
}
