//! How an engine's run differs from what was expected, and what more can be learnt about that.

use std::io;
use std::time::Duration;

use super::{Cause, OutsideEngine, Run, cause};
use crate::testing::checker::INTERPRETER;
use crate::testing::children::crash_signature;
use crate::testing::oracle::{Aspect, Mismatch};
use crate::testing::{CheckFailure, FailureKind, Transcript, syntax};

/// The other side's name, when an engine is held only to running to the end.
const EXPECTED: &str = "expected";

pub struct Difference {
    pub kind: FailureKind,
    /// What another program must share to show the same bug, such as the signal and message of a crash.
    pub sort: String,
    pub mismatch: Mismatch,
    /// Each side's text on the first line that differs.
    pub(super) lines: [String; 2],
    /// And its word there.
    pub(super) words: [String; 2],
}

impl Difference {
    /// `None` if the run was stopped, or did what was expected.
    pub fn of(names: [&str; 2], expected: &Transcript, run: &Run) -> Option<Difference> {
        let (kind, sort) = match run {
            Run::Finished(finished) => return Difference::between(names, [expected, &finished.transcript]),
            Run::Stopped => return None,
            Run::TimedOut(_) => (FailureKind::Hang, "hang".to_owned()),
            Run::Crashed { status, errors, .. } => (FailureKind::Crash, crash_signature(*status, errors)),
        };
        let lines = ["runs to the end".to_owned(), run.describe()];
        let mismatch = Mismatch::new(Aspect::Completion, "how they end", names, lines.clone());
        Some(Difference { kind, sort, mismatch, lines, words: Default::default() })
    }

    /// The engine that the others are held to must not crash either.
    pub fn of_reference(engine: &OutsideEngine, crash: &Run) -> Option<Difference> {
        Difference::of([EXPECTED, &engine.command], &Transcript::default(), crash)
    }

    fn between(names: [&str; 2], sides: [&Transcript; 2]) -> Option<Difference> {
        let exceptions = sides.map(|side| match side.exception.as_deref() {
            None => "none".to_owned(),
            Some("") => "a value with no name".to_owned(),
            Some(name) => name.to_owned(),
        });
        let outputs = sides.map(|side| side.output.as_str());
        let lines = first_unlike(outputs.map(|output| output.split_inclusive('\n')));
        let is_separator = |letter: char| letter.is_whitespace() || ",;:=()[]{}\"'".contains(letter);
        let words = first_unlike(lines.map(|line| line.split(is_separator)));
        let mut sort = format!("{} for {}", sort_of_word(words[1]), sort_of_word(words[0]));
        let mut mismatch = Mismatch::of_output(names, outputs);
        if sides[0].exception != sides[1].exception {
            sort += &format!(", and the exception {} for {}", exceptions[1], exceptions[0]);
            mismatch.get_or_insert(Mismatch::new(
                Aspect::Exception,
                "the uncaught exception",
                names,
                exceptions,
            ));
        }
        let (lines, words) = (lines.map(str::to_owned), words.map(str::to_owned));
        Some(Difference { kind: FailureKind::Mismatch, sort, mismatch: mismatch?, lines, words })
    }

    pub fn failure(&self) -> CheckFailure {
        let engine = &self.mismatch.right.pipeline;
        let symptom = format!("engine {engine}: {}", self.sort);
        CheckFailure {
            engine: Some(engine.clone()),
            ..CheckFailure::new(self.kind, symptom, self.mismatch.to_string())
        }
    }
}

/// The first items that differ. One is empty if its list ends there.
fn first_unlike<'a>([mut left, mut right]: [impl Iterator<Item = &'a str>; 2]) -> [&'a str; 2] {
    loop {
        let pair = [left.next(), right.next()];
        if pair[0] != pair[1] || pair[0].is_none() {
            return pair.map(Option::unwrap_or_default);
        }
    }
}

fn sort_of_word(word: &str) -> &'static str {
    match word {
        "" => "nothing",
        "true" | "false" => "a boolean",
        "undefined" | "null" => "no value",
        _ if word.parse::<f64>().is_ok() => "a number",
        _ if word.ends_with("Error") => "an error's name",
        _ => "text",
    }
}

/// What is known of a difference once the program has been run in some other ways.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    pub cause: Option<Cause>,
    /// Whether the engine's own interpreter disagrees too, in words.
    pub second_opinion: Option<String>,
}

impl Diagnosis {
    /// Lines to add to a report.
    pub fn describe(&self) -> String {
        let cause = self.cause.map(|cause| format!("likely cause: {}", cause.explanation()));
        cause.iter().chain(&self.second_opinion).map(|line| format!("\n{line}")).collect()
    }
}

impl OutsideEngine {
    /// `reference_output` runs a script in whatever gave `expected`.
    pub fn diagnose(
        &self,
        scripts: &[&str],
        expected: &Transcript,
        difference: &Difference,
        limit: Duration,
        reference_output: impl FnOnce(&str) -> io::Result<String>,
    ) -> io::Result<Diagnosis> {
        let program = Vec::from_iter(scripts.iter().map(|script| syntax::embeddable(script))).join("\n;");
        let mut caught = [String::new(), String::new()];
        if let Some(probe) = cause::probe(&program).filter(|_| difference.kind == FailureKind::Mismatch) {
            caught = [reference_output(&probe)?, self.run(&[&probe], limit)?.into_output()];
        }
        let cause = cause::likely(&program, difference, &caught);

        let reference = &difference.mismatch.left.pipeline;
        let Some(interpreter) = self
            .interpreter()
            .filter(|interpreter| interpreter.command != *reference && reference != EXPECTED)
        else {
            return Ok(Diagnosis { cause, second_opinion: None });
        };
        let command = &interpreter.command;
        let reference =
            if reference == INTERPRETER { "phidelity".to_owned() } else { format!("`{reference}`") };
        let opinion = match Difference::of(["", ""], expected, &interpreter.run(scripts, limit)?) {
            None => format!(
                "the engine also disagrees with its own interpreter: `{command}` agrees with {reference}"
            ),
            Some(_) => format!("the engine's own interpreter, `{command}`, disagrees with {reference} too"),
        };
        Ok(Diagnosis { cause, second_opinion: Some(opinion) })
    }
}
