//! Checks programs in a child process, so that a crash or a hang is an answer and not the end.
//!
//! The parent writes one [`CheckRequest`] a line, in JSON, and the child answers each with a [`Summary`].

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{self, Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::outside::read_back;
use super::{CheckFailure, CheckOptions, FailureKind, Program, Summary, Unfinished};
use crate::runtime;
use crate::validator::Budget;

/// A process is replaced after this many programs, so that what z3 and the allocator keep cannot add up.
const LIFETIME: usize = 2_000;
/// A worker stops by itself at its time limit. One that has not, this much later, has hung.
const GRACE: Duration = Duration::from_secs(20);
/// How often the parent looks at its stop flag while it waits.
const STOP_POLL: Duration = Duration::from_millis(50);
/// How long a worker gets to end, once its input has closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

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
        }
    }

    fn answer(self, options: &CheckOptions) -> Summary {
        let mut options = CheckOptions {
            time_limit: Some(self.time_limit),
            only_stage: self.only_stage,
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
    child: Child,
    answers: Receiver<String>,
    errors: File,
    served: usize,
}

impl Worker {
    /// Setting `stop` ends the check that is running, with its process.
    pub fn new(command: WorkerCommand, stop: Arc<AtomicBool>) -> Worker {
        Worker { command, process: None, stop }
    }

    pub fn ask(&mut self, request: &CheckRequest) -> io::Result<Summary> {
        let alive = self.process.take().filter(|process| process.served < LIFETIME);
        let mut process = alive.map_or_else(|| Process::start(&self.command), Ok)?;
        process.served += 1;
        let input = process.child.stdin.as_mut().expect("it is piped");
        // If the child has died, the missing answer says so.
        _ = input.write_all((serde_json::to_string(request)? + "\n").as_bytes());
        let start = Instant::now();
        let answer = loop {
            if self.stop.load(Ordering::Relaxed) {
                return Ok(Summary::unfinished(Unfinished::Stopped));
            }
            match process.answers.recv_timeout(STOP_POLL) {
                Err(RecvTimeoutError::Timeout)
                    if start.elapsed() < request.time_limit.saturating_add(GRACE) => {}
                answer => break answer,
            }
        };
        match answer {
            Ok(answer) => {
                let summary: Summary = serde_json::from_str(&answer)?;
                // Wrong machine code may have damaged the process, and the next program would get the blame.
                let is_suspect =
                    summary.failure.as_ref().is_some_and(|failure| failure.symptom.starts_with("native"));
                self.process = (!is_suspect).then_some(process);
                Ok(summary)
            }
            Err(RecvTimeoutError::Timeout) => {
                let report = format!("the check still runs {} s after its time limit", GRACE.as_secs());
                Ok(Summary::of_failure(CheckFailure::new(FailureKind::Hang, "hang".to_owned(), report)))
            }
            Err(RecvTimeoutError::Disconnected) => process.crash_report().map(Summary::of_failure),
        }
    }
}

impl Process {
    fn start(WorkerCommand { executable, arguments }: &WorkerCommand) -> io::Result<Process> {
        let errors = tempfile::tempfile()?;
        let mut command = Command::new(executable);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        // Out of reach of Ctrl-C, which would look like a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        let (output, (sender, answers)) =
            (BufReader::new(child.stdout.take().expect("it is piped")), mpsc::channel());
        thread::spawn(move || {
            let mut answers = output
                .lines()
                .map_while(Result::ok)
                .filter_map(|line| Some(line.split_once(ANSWER)?.1.to_owned()));
            answers.try_for_each(|answer| sender.send(answer))
        });
        Ok(Process { child, answers, errors, served: 0 })
    }

    fn crash_report(mut self) -> io::Result<CheckFailure> {
        let status = self.child.wait()?;
        let errors = read_back(&mut self.errors)?;
        let panic = errors.split_once("panicked at ").map(|(_, panic)| panic);
        let symptom = match panic.and_then(|panic| panic.lines().next()) {
            Some(place) => format!("a panic at {}", place.trim_end_matches(':')),
            None => status.to_string(),
        };
        let details: Vec<&str> =
            panic.unwrap_or(&errors).lines().skip(usize::from(panic.is_some())).take(20).collect();
        let report = format!("the check ends with {symptom}\n{}", details.join("\n"));
        Ok(CheckFailure::new(FailureKind::Crash, symptom, report.trim_end().to_owned()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // A worker that ends by itself writes out its profile, in an instrumented build.
        drop(self.child.stdin.take());
        _ = self.child.wait_timeout(EXIT_TIMEOUT);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
