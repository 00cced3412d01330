//! Other JavaScript engines, run as commands.
//!
//! This file runs one program in a process of its own, which is how every finding is confirmed and replayed.
//! `kept` runs many in one process. `difference` compares a run with what was expected, and `cause` asks
//! whether the standard allows that difference.

mod cause;
mod difference;
mod family;
mod kept;
mod script;

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use cause::Cause;
pub use difference::{Diagnosis, Difference};
use family::{CompilationLog, Family};
pub use kept::KeptEngine;
use script::Embedding;

use super::Transcript;
use super::children::{Ending, Subprocess, TemporaryFolder, read_back};

const STARTUP_LIMIT: Duration = Duration::from_secs(20);
const SCRIPT_NAME: &str = "script.js";

/// An engine cannot be used. That is no finding.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

fn setup_error(message: String) -> io::Error {
    io::Error::other(SetupError(message))
}

#[derive(Clone, Debug)]
pub struct OutsideEngine {
    pub command: String,
    words: Vec<String>,
    embedding: Embedding,
    /// The log that it is asked to write.
    log: Option<&'static CompilationLog>,
    /// Once it is set, the run that is under way is given up, and so is each later one.
    stop: Arc<AtomicBool>,
}

/// How an engine's run of one program ended.
pub enum Run {
    Finished(Finished),
    /// It never wrote the end marker, or it did and then failed.
    Crashed {
        status: ExitStatus,
        has_marker: bool,
        errors: String,
    },
    TimedOut(Duration),
    Stopped,
}

pub struct Finished {
    pub transcript: Transcript,
    /// Of the uncaught exception. Engines are not compared on it.
    pub message: String,
    pub tiers: Vec<&'static str>,
}

impl Run {
    fn is_of_an_empty_program(&self) -> bool {
        matches!(self, Run::Finished(finished) if finished.transcript == Transcript::default())
    }

    /// What it printed, if it ran to its end.
    pub fn into_output(self) -> String {
        if let Run::Finished(finished) = self { finished.transcript.output } else { String::new() }
    }

    /// How it ended, in words.
    pub fn describe(&self) -> String {
        match self {
            Run::Finished(Finished { transcript, message, .. }) => match &transcript.exception {
                Some(name) => format!("it ends with an uncaught {name}: {message}"),
                None => "it runs to the end".to_owned(),
            },
            Run::Crashed { status, has_marker, errors } => {
                let when = if *has_marker { "after" } else { "and without" };
                let details: String =
                    errors.lines().take(5).map(|line| format!("\n    {line:.200}")).collect();
                format!("it ends with {status}, {when} the end marker{details}")
            }
            Run::TimedOut(limit) => format!("it still runs after {} s", limit.as_secs_f64()),
            Run::Stopped => "it was stopped".to_owned(),
        }
    }
}

impl OutsideEngine {
    /// Splits the command into words as a shell would, and makes sure that it can run an empty program.
    pub fn new(command: &str, stop: Arc<AtomicBool>) -> io::Result<OutsideEngine> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| setup_error(format!("the engine `{command}` is not a command")))?;
        let log = Family::of(&words[0]).and_then(|family| family.compilation_log.as_ref());
        let mut engine =
            OutsideEngine { command: command.to_owned(), words, embedding: Embedding::Evaluated, log, stop };
        loop {
            let run = engine.run(&[""], STARTUP_LIMIT)?;
            if run.is_of_an_empty_program() {
                return Ok(engine);
            }
            let is_hopeless =
                matches!(run, Run::TimedOut(_) | Run::Stopped | Run::Crashed { has_marker: true, .. });
            if is_hopeless || engine.embedding == Embedding::Inlined {
                let reason = run.describe();
                return Err(setup_error(format!(
                    "the engine `{command}` cannot run an empty program: {reason}"
                )));
            }
            // Another version may not know the log's flag.
            if engine.log.take().is_none() {
                engine.embedding = Embedding::Inlined;
            }
        }
    }

    /// A failure is the program's only if the engine can still run an empty one.
    pub fn require_that_it_still_starts(&self) -> io::Result<()> {
        let run = self.run(&[""], STARTUP_LIMIT)?;
        if run.is_of_an_empty_program() || matches!(run, Run::Stopped) {
            return Ok(());
        }
        let (command, reason) = (&self.command, run.describe());
        Err(setup_error(format!("the engine `{command}` can no longer run an empty program: {reason}")))
    }

    /// The tiers that it tells of, from the lowest.
    pub fn tier_names(&self) -> Vec<&'static str> {
        self.log.iter().flat_map(|log| log.tiers).map(|(name, _)| *name).collect()
    }

    /// The same engine with its JIT off, if it is a known one and the JIT is on.
    fn interpreter(&self) -> Option<OutsideEngine> {
        let flag = Family::of(&self.words[0])?.interpreter_flag;
        if self.words.iter().any(|word| word == flag) {
            return None;
        }
        let words = vec![self.words[0].clone(), flag.to_owned()];
        let command = shlex::try_quote(&words[0]).ok()?.into_owned() + " " + flag;
        Some(OutsideEngine { command, words, log: None, ..self.clone() })
    }

    /// The script lasts as long as the folder does.
    fn start(
        &self,
        script: &str,
        connect: impl FnOnce(&mut Command) -> &mut Command,
    ) -> io::Result<(Subprocess, TemporaryFolder)> {
        // node asks the nearest `package.json` whether a file is a module.
        let folder = TemporaryFolder::with_files(&[
            (SCRIPT_NAME, script),
            ("package.json", r#"{"type":"commonjs"}"#),
        ])?;
        let mut command = Command::new(&self.words[0]);
        command.args(self.log.map(|log| log.flag)).args(&self.words[1..]);
        command.arg(folder.path().join(SCRIPT_NAME)).env("TZ", "UTC");
        let process = Subprocess::start(connect(&mut command))
            .map_err(|error| setup_error(format!("cannot start the engine `{}`: {error}", self.command)))?;
        Ok((process, folder))
    }

    /// Runs one program, whose scripts share a global scope, in a process of its own.
    pub fn run(&self, scripts: &[&str], limit: Duration) -> io::Result<Run> {
        // Files, and not pipes, so that nothing has to drain them meanwhile.
        let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let streams = (output.try_clone()?, errors.try_clone()?);
        let (mut process, folder) = self.start(&script::alone(scripts, self.embedding), |command| {
            command.stdin(Stdio::null()).stdout(streams.0).stderr(streams.1)
        })?;
        let ending = process.wait(limit, &self.stop)?;
        drop(process);
        Ok(match ending {
            Ending::Exited(status) => {
                self.read_run(scripts, status, &read_back(&mut output)?, &read_back(&mut errors)?, &folder)
            }
            Ending::TimedOut => Run::TimedOut(limit),
            Ending::Stopped => Run::Stopped,
        })
    }

    fn read_run(
        &self,
        scripts: &[&str],
        status: ExitStatus,
        output: &str,
        errors: &str,
        folder: &TemporaryFolder,
    ) -> Run {
        match script::transcript(output) {
            Some((transcript, message)) if status.success() => {
                let lines = output.lines().chain(errors.lines());
                let tiers = self.log.map(|log| log.tiers_reached(lines, scripts)).unwrap_or_default();
                Run::Finished(Finished { transcript, message, tiers })
            }
            transcript => {
                let is_news =
                    |line: &&str| !line.trim().is_empty() && !self.log.is_some_and(|log| log.is_entry(line));
                let errors = errors.lines().filter(is_news).collect::<Vec<_>>().join("\n");
                // The folder has another name on each run.
                let errors = errors.replace(&format!("{}/", folder.path().display()), "");
                Run::Crashed { status, has_marker: transcript.is_some(), errors }
            }
        }
    }
}
