//! Checks programs in a child process, so that a crash or a hang is an answer and not the end.
//!
//! The parent writes one [`CheckRequest`] a line, in JSON, and the child answers each with a [`Summary`].

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::children::{self, Reply, Subprocess, crash_signature, read_back};
use super::{CheckFailure, CheckOptions, FailureKind, Program, Summary, Unfinished};
use crate::runtime;
use crate::validator::Budget;

/// A process is replaced after this many programs, so that what z3 and the allocator keep cannot add up.
const LIFETIME: usize = 2_000;
/// A worker stops by itself at its time limit. One that has not, this much later, has hung.
const GRACE: Duration = Duration::from_secs(20);

/// A program, and how its check differs from the one that the worker was started with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckRequest {
    pub program: Program,
    pub time_limit: Duration,
    pub with_coverage: bool,
    /// Uses z3 whatever the options say.
    pub prove: bool,
    /// Uses z3 on this stage alone.
    pub only_stage: Option<String>,
    pub also_disable: Option<String>,
    /// Runs no other pipeline, and compiles nothing.
    pub interpreter_only: bool,
}

impl CheckRequest {
    pub fn new(program: Program, time_limit: Duration) -> CheckRequest {
        CheckRequest {
            program,
            time_limit,
            with_coverage: false,
            prove: false,
            only_stage: None,
            also_disable: None,
            interpreter_only: false,
        }
    }

    fn answer(self, options: &CheckOptions) -> Summary {
        let mut options = CheckOptions {
            time_limit: Some(self.time_limit),
            only_stage: self.only_stage,
            interpreter_only: self.interpreter_only,
            ..options.clone()
        };
        if self.prove && options.validate.is_none() {
            options.validate = Some(Budget::default());
        }
        options.compiler.disabled.extend(self.also_disable);
        Summary::of(&self.program, &options, self.with_coverage)
    }
}

/// The child's side. It ends the process when standard input closes, even in the middle of a check.
pub fn serve(options: &CheckOptions) -> io::Result<()> {
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        _ = io::stdin().lines().try_for_each(|line| sender.send(line));
        process::exit(0);
    });
    runtime::with_big_stack(|| {
        requests.iter().try_for_each(|line| {
            let request: CheckRequest = serde_json::from_str(&line?)?;
            writeln!(io::stdout(), "{ANSWER}{}", serde_json::to_string(&request.answer(options))?)
        })
    })
}

/// Sets an answer apart from whatever a pass under development prints.
const ANSWER: &str = "\u{1e}summary ";

/// A command that calls [`serve`].
#[derive(Clone, Debug)]
pub struct WorkerCommand {
    pub executable: PathBuf,
    pub arguments: Vec<OsString>,
}

/// The parent's side. It starts a process when it needs one.
pub struct Worker {
    command: WorkerCommand,
    process: Option<Process>,
    stop: Arc<AtomicBool>,
}

struct Process {
    subprocess: Subprocess,
    answers: Receiver<String>,
    errors: File,
    served: usize,
}

impl Worker {
    /// Setting `stop` ends the check that is running, with its process.
    pub fn new(command: WorkerCommand, stop: Arc<AtomicBool>) -> Worker {
        Worker { command, process: None, stop }
    }

    /// The next check gets a new process.
    pub fn retire(&mut self) {
        self.process = None;
    }

    pub fn ask(&mut self, request: &CheckRequest) -> io::Result<Summary> {
        let alive = self.process.take().filter(|process| process.served < LIFETIME);
        let mut process = alive.map_or_else(|| Process::start(&self.command), Ok)?;
        process.served += 1;
        let input = process.subprocess.input.as_mut().expect("it is piped");
        // If the child has died, the missing answer says so.
        _ = input.write_all((serde_json::to_string(request)? + "\n").as_bytes());
        match children::receive(&process.answers, request.time_limit.saturating_add(GRACE), &self.stop) {
            Reply::Stopped => Ok(Summary::unfinished(Unfinished::Stopped)),
            Reply::Received(answer) => {
                let summary: Summary = serde_json::from_str(&answer)?;
                // Wrong machine code may have damaged the process, and the next program would get the blame.
                let is_suspect =
                    summary.failure.as_ref().is_some_and(|failure| failure.symptom.starts_with("native"));
                self.process = (!is_suspect).then_some(process);
                Ok(summary)
            }
            Reply::TimedOut => {
                let report = format!("the check still runs {} s after its time limit", GRACE.as_secs());
                Ok(Summary::of_failure(CheckFailure::new(FailureKind::Hang, "hang".to_owned(), report)))
            }
            Reply::Closed => process.crash_report().map(Summary::of_failure),
        }
    }
}

impl Process {
    fn start(WorkerCommand { executable, arguments }: &WorkerCommand) -> io::Result<Process> {
        let errors = tempfile::tempfile()?;
        let mut command = Command::new(executable);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut subprocess = Subprocess::start(&mut command)?;
        let (output, (sender, answers)) =
            (BufReader::new(subprocess.child.stdout.take().expect("it is piped")), mpsc::channel());
        thread::spawn(move || {
            let mut answers = output
                .lines()
                .map_while(Result::ok)
                .filter_map(|line| Some(line.split_once(ANSWER)?.1.to_owned()));
            answers.try_for_each(|answer| sender.send(answer))
        });
        Ok(Process { subprocess, answers, errors, served: 0 })
    }

    fn crash_report(mut self) -> io::Result<CheckFailure> {
        let status = self.subprocess.child.wait()?;
        let errors = read_back(&mut self.errors)?;
        let panic = errors.split_once("panicked at ").map(|(_, panic)| panic);
        let (ending, symptom) = match panic.and_then(|panic| panic.lines().next()) {
            Some(place) => {
                let ending = format!("a panic at {}", place.trim_end_matches(':'));
                (ending.clone(), ending)
            }
            None => (status.to_string(), crash_signature(status, &errors)),
        };
        let details: Vec<&str> =
            panic.unwrap_or(&errors).lines().skip(usize::from(panic.is_some())).take(20).collect();
        let report = format!("the check ends with {ending}\n{}", details.join("\n"));
        Ok(CheckFailure::new(FailureKind::Crash, symptom, report.trim_end().to_owned()))
    }
}
