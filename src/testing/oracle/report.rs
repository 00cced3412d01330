//! What a check found.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::{Mismatch, Observation};
use crate::bytecode::{Function, FunctionKind, Pc};
use crate::engine::{CompilationRecord, StageRecord, Stats};
use crate::ir::{Graph, Place};
use crate::runtime::Location;
use crate::validator::{Counterexample, Verdict};

/// What a [`check`](super::check) found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The first finding, if there was one.
    pub outcome: Outcome,
    /// What the interpreter made of the program.
    pub observed: Observation,
    /// Those of the last optimizing pipeline that ran.
    pub compilations: Vec<Compilation>,
    /// The native pipeline's. All zero if it did not run.
    pub stats: Stats,
}

/// How a check ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// No pass was refuted and no pipeline differed. Some verdicts may be unknown.
    Agreed,
    /// A pipeline differs from the interpreter.
    Mismatch(Box<Mismatch>),
    /// A pass made a wrong graph, which did not run.
    Refuted(Box<Refutation>),
    /// The program reached an unsupported feature or a limit.
    Refused {
        /// The feature or the limit, in words.
        feature: String,
        /// Where it was reached.
        location: Option<Location>,
    },
    /// The time limit ran out.
    TimedOut,
    /// The heap reached its limit, and then two pipelines differed. That shows nothing, since each frees
    /// garbage at its own moments.
    OutOfMemory,
}

impl Report {
    /// How many compilations have this verdict.
    pub fn count(&self, verdict: StageVerdict) -> usize {
        self.compilations.iter().filter(|compilation| compilation.verdict() == verdict).count()
    }

    /// How many compilations are certified in every stage.
    pub fn count_certified(&self) -> usize {
        let is_certified = |compilation: &&Compilation| {
            !compilation.cancelled && compilation.passes.iter().all(|pass| pass.certified)
        };
        self.compilations.iter().filter(is_certified).count()
    }
}

/// The verdict on one stage, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StageVerdict {
    /// The graph does what its bytecode does.
    Proved,
    /// The graph is well formed, and z3 was not asked.
    Skipped,
    /// It is neither proved nor refuted.
    Unknown,
    /// It is ill-formed, or wrong.
    Refuted,
}

impl fmt::Display for StageVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            StageVerdict::Proved => "proved",
            StageVerdict::Skipped => "skipped",
            StageVerdict::Unknown => "unknown",
            StageVerdict::Refuted => "refuted",
        })
    }
}

/// One stage of one compilation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassReport {
    /// The pass that made it.
    pub name: String,
    /// Whether the graph differs from the stage before.
    pub changed: bool,
    /// An unchanged stage repeats the one before.
    pub verdict: StageVerdict,
    /// Whether it is proved, and z3 has confirmed every step.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub certified: bool,
    /// The lemmas that the proof used and that are not proved in full.
    pub assumes: Vec<String>,
    /// Why the verdict is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The time to validate this stage, in milliseconds.
    pub ms: f64,
}

impl PassReport {
    pub(crate) fn of(stage: &StageRecord) -> PassReport {
        let (verdict, assumes, reason) = match stage.verdict.as_deref() {
            None => (StageVerdict::Skipped, Vec::new(), None),
            Some(Verdict::Proved { assumes }) => (StageVerdict::Proved, assumes.clone(), None),
            Some(Verdict::Unknown { reason }) => (StageVerdict::Unknown, Vec::new(), Some(reason.clone())),
            Some(Verdict::Refuted(_)) => (StageVerdict::Refuted, Vec::new(), None),
        };
        let ms = milliseconds(stage.validation_time);
        PassReport {
            name: stage.name.clone(),
            changed: stage.changed,
            verdict,
            certified: stage.certified,
            assumes,
            reason,
            ms,
        }
    }
}

/// One compilation of one function.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Compilation {
    /// Its name, or `(script)` or `(anonymous)`.
    pub function: String,
    /// Whether it is entered at a loop.
    pub osr: bool,
    /// Its ways in: `call`, `osr`, or both.
    pub entries: Vec<&'static str>,
    /// The graph's size after `build`.
    pub instructions: usize,
    /// The time to compile, without validation.
    pub compile_ms: f64,
    /// In order. They end with the first one that is refuted.
    pub passes: Vec<PassReport>,
    /// Where the compiled code starts.
    #[serde(skip)]
    pub location: Location,
    #[serde(skip)]
    cancelled: bool,
}

impl Compilation {
    /// The worst of its stages' verdicts.
    pub fn verdict(&self) -> StageVerdict {
        let best = if self.cancelled { StageVerdict::Unknown } else { StageVerdict::Proved };
        self.passes.iter().map(|pass| pass.verdict).fold(best, Ord::max)
    }

    pub(crate) fn of(record: &CompilationRecord) -> Compilation {
        Compilation {
            function: display_name(&record.function).to_owned(),
            osr: record.osr.is_some(),
            entries: record
                .takes_calls
                .then_some("call")
                .into_iter()
                .chain(record.osr.map(|_| "osr"))
                .collect(),
            instructions: record.instructions,
            compile_ms: milliseconds(record.compile_time),
            passes: record.stages.iter().map(PassReport::of).collect(),
            location: locate(&record.function, record.osr.unwrap_or(0)),
            cancelled: record.cancelled,
        }
    }
}

/// The first stage of a compilation that was shown to be wrong.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refutation {
    /// The function that was compiled.
    pub function: String,
    /// The guilty pass.
    pub pass: String,
    /// What goes wrong.
    pub counterexample: Counterexample,
    /// The source of the instruction at fault.
    #[serde(skip)]
    pub location: Location,
    /// The graph, as a file that `phidelity validate` replays.
    #[serde(skip)]
    pub ir: String,
}

impl Refutation {
    pub(crate) fn new(pass: &str, graph: &Graph, counterexample: &Counterexample, ir: String) -> Refutation {
        let root = graph.function_of(Graph::root());
        let inst = match counterexample.place {
            Place::Inst(inst) => Some(inst),
            Place::Block(block) => graph[block].insts.first().copied(),
        };
        let site = inst.and_then(|inst| graph.insts.get(inst)).map(|inst| inst.site);
        let site = site.filter(|site| graph.frames.is_valid(site.frame));
        Refutation {
            function: display_name(root).to_owned(),
            pass: pass.to_owned(),
            counterexample: counterexample.clone(),
            location: site.map_or(locate(root, 0), |site| locate(graph.function_of(site.frame), site.pc)),
            ir,
        }
    }

    /// The first line of the report.
    pub fn headline(&self) -> String {
        let caveat = if self.counterexample.may_lack_claim() { " (not inductive)" } else { "" };
        format!("pass `{}` is refuted on `{}`{caveat}", self.pass, self.function)
    }
}

impl fmt::Display for Refutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Bytecode may have no source.
        let place =
            if self.location.position.line == 0 { String::new() } else { format!(", at {}", self.location) };
        write!(f, "{}{place}\n{}", self.headline(), self.counterexample)
    }
}

pub fn display_name(function: &Function) -> &str {
    match function.name.as_str() {
        _ if function.kind == FunctionKind::Script && function.source.is_some() => "(script)",
        "" => "(anonymous)",
        name => name,
    }
}

pub(crate) fn locate(function: &Function, pc: Pc) -> Location {
    Location {
        source: function.source.as_ref().map(|(source, _)| source.clone()),
        position: function.positions.get(pc as usize).copied().unwrap_or_default(),
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
