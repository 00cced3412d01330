//! Other JavaScript engines, run as commands and held to what the interpreter printed.

mod script;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use script::Embedding;
use wait_timeout::ChildExt;

use super::oracle::{Aspect, Mismatch};
use super::{CheckFailure, FailureKind, Transcript};

/// The engines whose interpreter can be asked for a second opinion, and the flag that asks.
const INTERPRETERS: &[(&str, &str)] =
    &[("node", "--jitless"), ("nodejs", "--jitless"), ("jsc", "--useJIT=false"), ("js", "--no-jit-backend")];
const STARTUP_LIMIT: Duration = Duration::from_secs(20);
const MAX_OUTPUT_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct OutsideEngine {
    pub command: String,
    words: Vec<String>,
    embedding: Embedding,
}

/// How an engine's run of one program went wrong.
pub enum Disagreement {
    Differs(Mismatch),
    /// It never wrote the end marker.
    Unfinished {
        timed_out: bool,
        how: String,
    },
}

struct Run {
    transcripts: Vec<Transcript>,
    timed_out: bool,
    how_it_ended: String,
}

impl OutsideEngine {
    /// Splits the command into words as a shell would, and makes sure that it can run an empty program.
    pub fn new(command: &str) -> Result<OutsideEngine, String> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| format!("the engine `{command}` is not a command"))?;
        let mut engine =
            OutsideEngine { command: command.to_owned(), words, embedding: Embedding::Evaluated };
        let mut reason = String::new();
        for embedding in [Embedding::Evaluated, Embedding::Inlined] {
            engine.embedding = embedding;
            let run = engine.run(&script::alone(&[""], embedding), STARTUP_LIMIT);
            let run = run.map_err(|error| format!("cannot start the engine `{command}`: {error}"))?;
            if run.transcripts == [Transcript::default()] {
                return Ok(engine);
            }
            reason = run.how_it_ended;
            if run.timed_out {
                break;
            }
        }
        Err(format!("the engine `{command}` cannot run an empty program: {reason}"))
    }

    /// The same engine with its JIT off, if it is a known one and the JIT is on.
    fn interpreter(&self) -> Option<OutsideEngine> {
        let name = Path::new(&self.words[0])
            .file_stem()?
            .to_str()?
            .trim_end_matches(|last: char| last.is_ascii_digit());
        let (_, flag) = INTERPRETERS
            .iter()
            .find(|(known, flag)| *known == name && !self.words.iter().any(|word| word == flag))?;
        let words = vec![self.words[0].clone(), (*flag).to_owned()];
        Some(OutsideEngine { command: words.join(" "), words, embedding: self.embedding })
    }

    fn run(&self, script: &str, limit: Duration) -> io::Result<Run> {
        let mut file = tempfile::Builder::new().prefix("phidelity-").suffix(".js").tempfile()?;
        file.write_all(script.as_bytes())?;
        // Files, and not pipes, so that nothing has to drain them meanwhile.
        let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).arg(file.path()).env("TZ", "UTC");
        let mut child =
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        let status = child.wait_timeout(limit)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let mut how_it_ended = match status {
            Some(status) => format!("it ends with {status}, and without the end marker"),
            None => format!("it still runs after {} s", limit.as_secs_f64()),
        };
        for line in read_back(&mut errors)?.lines().take(5) {
            how_it_ended += &format!("\n    {line:.200}");
        }
        let transcripts = script::transcripts(&read_back(&mut output)?, self.embedding);
        Ok(Run { transcripts, timed_out: status.is_none(), how_it_ended })
    }

    /// Runs each program in a fresh realm of one process. There may be fewer transcripts than programs.
    pub fn run_each(&self, programs: &[&str], limit: Duration) -> io::Result<Vec<Transcript>> {
        Ok(self.run(&script::batch(programs), limit)?.transcripts)
    }

    /// Runs one program, whose scripts share a global scope.
    pub fn disagreement(
        &self,
        scripts: &[&str],
        expected: &Transcript,
        limit: Duration,
    ) -> io::Result<Option<Disagreement>> {
        let Run { transcripts, timed_out, how_it_ended } =
            self.run(&script::alone(scripts, self.embedding), limit)?;
        let Some(found) = transcripts.first() else {
            return Ok(Some(Disagreement::Unfinished { timed_out, how: how_it_ended }));
        };
        let pipelines = ["interpreter", &self.command];
        let exceptions = [expected, found].map(|side| match side.exception.as_deref() {
            None => "none".to_owned(),
            Some("") => "a value with no name".to_owned(),
            Some(name) => name.to_owned(),
        });
        let of_exception = (expected.exception != found.exception)
            .then(|| Mismatch::new(Aspect::Exception, "the uncaught exception", pipelines, exceptions));
        Ok(Mismatch::of_output(pipelines, [&expected.output, &found.output])
            .or(of_exception)
            .map(Disagreement::Differs))
    }

    /// The disagreement as one between two pipelines.
    pub fn mismatch(&self, disagreement: Disagreement) -> Mismatch {
        match disagreement {
            Disagreement::Differs(mismatch) => mismatch,
            Disagreement::Unfinished { how, .. } => Mismatch::new(
                Aspect::Completion,
                "how they end",
                ["interpreter", &self.command],
                ["runs to the end".to_owned(), how],
            ),
        }
    }

    /// For an engine that disagrees: whether its own interpreter does too.
    pub fn second_opinion(
        &self,
        scripts: &[&str],
        expected: &Transcript,
        limit: Duration,
    ) -> io::Result<Option<String>> {
        let Some(interpreter) = self.interpreter() else { return Ok(None) };
        let command = &interpreter.command;
        Ok(Some(match interpreter.disagreement(scripts, expected, limit)? {
            None => format!(
                "the engine also disagrees with its own interpreter: `{command}` agrees with phidelity"
            ),
            Some(_) => format!("the engine's own interpreter, `{command}`, disagrees with phidelity too"),
        }))
    }

    pub fn compare(
        &self,
        scripts: &[&str],
        expected: &Transcript,
        limit: Duration,
    ) -> io::Result<Option<CheckFailure>> {
        Ok(self.disagreement(scripts, expected, limit)?.map(|disagreement| {
            let kind = match disagreement {
                Disagreement::Differs(_) => FailureKind::Mismatch,
                Disagreement::Unfinished { timed_out: true, .. } => FailureKind::Hang,
                Disagreement::Unfinished { .. } => FailureKind::Crash,
            };
            let failure = CheckFailure::new(
                kind,
                format!("engine {}", self.command),
                self.mismatch(disagreement).to_string(),
            );
            CheckFailure { engine: Some(self.command.clone()), ..failure }
        }))
    }

    /// [`compare`](Self::compare), with the [second opinion](Self::second_opinion) in the report.
    pub fn compare_and_explain(
        &self,
        scripts: &[&str],
        expected: &Transcript,
        limit: Duration,
    ) -> io::Result<Option<CheckFailure>> {
        let Some(mut failure) = self.compare(scripts, expected, limit)? else { return Ok(None) };
        if let Some(opinion) = self.second_opinion(scripts, expected, limit)? {
            failure.report += &format!("\n{opinion}");
        }
        Ok(Some(failure))
    }
}

/// What a child process wrote to this file.
pub(super) fn read_back(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
