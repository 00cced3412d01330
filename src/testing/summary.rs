//! What one check of one program came to, in a form that can cross from a worker process.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::oracle::{Aspect, Mismatch, Observation, Refutation, StageVerdict};
use super::{CheckOptions, Outcome, Program, Report, check, check_with, load};
use crate::bytecode::Function;
use crate::ir::hints::SHORT_FRAME;
use crate::ir::{BailoutKind, BlockKind, Cfg, Claim, Entry, Opcode, Slot};
use crate::names::named_enum;
use crate::optimizer::Stage;

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum FailureKind {
        Mismatch = "mismatch",
        Refuted = "refuted",
        /// Refuted from a state that no entry is known to reach. The graph may be right and lack a claim.
        NotInductive = "not_inductive",
        Crash = "crash",
        Hang = "hang",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckFailure {
    pub kind: FailureKind,
    /// What stays the same while the program is reduced. Failures with one symptom fail "the same way".
    pub symptom: String,
    /// The guilty pass, if the failure itself names it.
    pub pass: Option<String>,
    /// The command of the outside engine that failed, if it was one.
    pub engine: Option<String>,
    /// For people. Its first line stands alone.
    pub report: String,
}

impl CheckFailure {
    pub fn new(kind: FailureKind, symptom: String, report: String) -> CheckFailure {
        CheckFailure { kind, symptom, pass: None, engine: None, report }
    }

    pub fn headline(&self) -> &str {
        self.report.lines().next().unwrap_or_default()
    }

    fn of_mismatch(mismatch: &Mismatch) -> CheckFailure {
        let what = match mismatch.aspect {
            // A wrong value is one failure, wherever it comes to light.
            Aspect::Output | Aspect::Exception | Aspect::Globals => "a value",
            Aspect::LiveObjects | Aspect::Leak => "what is alive",
            Aspect::Completion => "how it ends",
        };
        CheckFailure::new(
            FailureKind::Mismatch,
            format!("{}: {what}", mismatch.right.pipeline),
            mismatch.to_string(),
        )
    }

    fn of_refutation(refutation: &Refutation) -> CheckFailure {
        let Refutation { pass, counterexample, .. } = refutation;
        let kind =
            if counterexample.may_lack_claim() { FailureKind::NotInductive } else { FailureKind::Refuted };
        let symptom = format!("{pass}: {}", if counterexample.structural { "ill-formed" } else { "wrong" });
        CheckFailure { pass: Some(pass.clone()), ..CheckFailure::new(kind, symptom, refutation.to_string()) }
    }
}

/// How often each thing was reached, by its name.
pub type Counts = BTreeMap<String, u64>;

pub fn add_counts(total: &mut Counts, more: impl IntoIterator<Item = (String, u64)>) {
    for (name, count) in more {
        *total.entry(name).or_default() += count;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// How many programs had each opcode, at any stage of any compilation.
    pub opcodes: Counts,
    /// How many programs had each opcode with an operand of each other opcode.
    pub pairs: Counts,
    /// How many compilations each pass changed.
    pub passes: Counts,
    /// How many times native code bailed out for each reason.
    pub bailouts: Counts,
    /// How many programs had a graph with a loop, a phi and so on.
    pub shapes: Counts,
}

impl Coverage {
    pub const SHAPES: [&str; 13] = [
        "loop",
        "phi",
        "loop with a phi",
        "irreducible loop",
        "osr entry",
        "inlined call",
        "two entries",
        "guarded osr block",
        "long frame",
        "flushed variable",
        "exit from a flushed variable",
        "rounded phi",
        "inert operation",
    ];

    pub fn add(&mut self, other: Coverage) {
        add_counts(&mut self.opcodes, other.opcodes);
        add_counts(&mut self.pairs, other.pairs);
        add_counts(&mut self.passes, other.passes);
        add_counts(&mut self.bailouts, other.bailouts);
        add_counts(&mut self.shapes, other.shapes);
    }
}

/// All that engines are compared on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transcript {
    pub output: String,
    /// The uncaught exception's name, which is empty if it has none.
    pub exception: Option<String>,
}

impl Transcript {
    pub fn of(observation: &Observation) -> Transcript {
        let exception = observation.exception.as_ref().map(|thrown| thrown.name.clone().unwrap_or_default());
        Transcript { output: observation.output.clone(), exception }
    }
}

/// Of whole compilations.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct VerdictCounts {
    pub proved: u64,
    /// Of those that are proved.
    pub certified: u64,
    pub refuted: u64,
    pub unknown: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub failure: Option<CheckFailure>,
    /// Why the check did not run to its end, if nothing is wrong but it did not.
    pub unfinished: Option<Unfinished>,
    /// The interpreter's, for outside engines to be held to.
    pub transcript: Transcript,
    pub reached_native: bool,
    pub verdicts: VerdictCounts,
    /// The pass and the reason of each compilation's first unknown verdict.
    pub unknown_reasons: Vec<String>,
    pub coverage: Coverage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unfinished {
    Refused(String),
    TimedOut,
    OutOfMemory,
    /// By Ctrl-C.
    Stopped,
}

impl Unfinished {
    pub fn reason(&self) -> &str {
        match self {
            Unfinished::Refused(reason) => reason,
            Unfinished::TimedOut => "the time limit ran out",
            Unfinished::OutOfMemory => "the heap reached its limit",
            Unfinished::Stopped => "the check was stopped",
        }
    }
}

impl Summary {
    /// Checks a program in this process, which a crash of the compiler takes with it.
    pub fn of(program: &Program, options: &CheckOptions, with_coverage: bool) -> Summary {
        let script = match load(program.source()) {
            Ok(script) => script,
            Err(error) => return Summary::unfinished(Unfinished::Refused(error.to_string())),
        };
        let scripts = [script];
        let mut summary = if with_coverage {
            Summary::with_coverage(&scripts, options)
        } else {
            Summary::of_report(&check(&scripts, options))
        };
        // The refutation kept the code from running. If it runs wrongly too, the graph is wrong, and does
        // not just lack a claim.
        if let Some(failure) =
            summary.failure.as_mut().filter(|failure| failure.kind == FailureKind::NotInductive)
            && let Outcome::Mismatch(mismatch) =
                check(&scripts, &CheckOptions { validate: None, ..options.clone() }).outcome
        {
            failure.kind = FailureKind::Refuted;
            failure.report += &format!("\nwithout the proof, {mismatch}");
        }
        summary
    }

    fn with_coverage(scripts: &[Rc<Function>], options: &CheckOptions) -> Summary {
        let seen = Rc::new(RefCell::new(Seen::default()));
        let observer = seen.clone();
        let report = check_with(scripts, options, move |stage| {
            if stage.changed {
                observer.borrow_mut().note(stage);
            }
        });
        Summary { coverage: seen.take().into_coverage(&report), ..Summary::of_report(&report) }
    }

    pub fn of_failure(failure: CheckFailure) -> Summary {
        Summary { failure: Some(failure), ..Summary::default() }
    }

    pub fn unfinished(why: Unfinished) -> Summary {
        Summary { unfinished: Some(why), ..Summary::default() }
    }

    fn of_report(report: &Report) -> Summary {
        let (failure, unfinished) = match &report.outcome {
            Outcome::Agreed => (None, None),
            Outcome::Mismatch(mismatch) => (Some(CheckFailure::of_mismatch(mismatch)), None),
            Outcome::Refuted(refutation) => (Some(CheckFailure::of_refutation(refutation)), None),
            Outcome::Refused { feature, .. } => (None, Some(Unfinished::Refused(feature.clone()))),
            Outcome::TimedOut => (None, Some(Unfinished::TimedOut)),
            Outcome::OutOfMemory => (None, Some(Unfinished::OutOfMemory)),
        };
        let [proved, refuted, unknown] = [StageVerdict::Proved, StageVerdict::Refuted, StageVerdict::Unknown]
            .map(|verdict| report.count(verdict) as u64);
        let unknown_reasons = report.compilations.iter().filter_map(|compilation| {
            compilation
                .passes
                .iter()
                .find_map(|pass| Some(format!("{}: {}", pass.name, pass.reason.as_ref()?)))
        });
        Summary {
            failure,
            unfinished,
            transcript: Transcript::of(&report.observed),
            reached_native: report.stats.reached_native,
            verdicts: VerdictCounts { proved, certified: report.count_certified() as u64, refuted, unknown },
            unknown_reasons: unknown_reasons.collect(),
            coverage: Coverage::default(),
        }
    }
}

/// What the graphs of one program had in them.
#[derive(Default)]
struct Seen {
    opcodes: BTreeSet<Opcode>,
    pairs: BTreeSet<(Opcode, Opcode)>,
    shapes: [bool; Coverage::SHAPES.len()],
}

impl Seen {
    fn note(&mut self, &Stage { graph, .. }: &Stage) {
        let cfg = Cfg::new(graph);
        for &block in cfg.order() {
            for &inst in &graph[block].insts {
                self.opcodes.insert(graph[inst].opcode);
                // Constants and recover expressions are in no block.
                self.opcodes.extend(graph[inst].args.iter().map(|&operand| graph[operand].opcode));
                self.pairs
                    .extend(graph[inst].args.iter().map(|&arg| (graph[inst].opcode, graph[arg].opcode)));
            }
            let (is_loop, has_phi) =
                (cfg.is_cycle_head(block), graph.phis(block).any(|phi| graph[phi].opcode == Opcode::Phi));
            let enters_sideways = |&from| cfg.is_retreating(from, block) && !cfg.dominates(block, from);
            let is_irreducible = cfg.predecessors(block).iter().any(enters_sideways);
            let is_osr = graph[block].kind == BlockKind::Osr;
            let has_two_entries = matches!(graph.entry, Entry::Both(_));
            let insts = || graph[block].insts.iter().map(|&id| &graph[id]);
            let exits = || insts().filter_map(|inst| inst.resume).map(|resume| &graph[resume].slots);
            let has_flushed = !graph.flush_formats.is_empty();
            let here = [
                is_loop,
                has_phi,
                is_loop && has_phi,
                is_irreducible,
                is_osr,
                graph.frames.len() > 1,
                has_two_entries,
                has_two_entries && is_osr && insts().any(|inst| inst.reason == BailoutKind::SpeculativePhi),
                exits().any(|slots| slots.len() > SHORT_FRAME),
                has_flushed,
                has_flushed
                    && exits().any(|slots| slots.iter().any(|slot| matches!(slot, Slot::Variable(_)))),
                graph[block].claims.iter().any(|claim| matches!(claim, Claim::Rounds { .. })),
                insts().any(|inst| graph.is_inert(inst)),
            ];
            for (seen, here) in self.shapes.iter_mut().zip(here) {
                *seen |= here;
            }
        }
    }

    fn into_coverage(self, report: &Report) -> Coverage {
        let once = |name: &str| (name.to_owned(), 1);
        let mut coverage = Coverage {
            opcodes: self.opcodes.iter().map(|opcode| once(opcode.name())).collect(),
            pairs: self
                .pairs
                .iter()
                .map(|(user, arg)| once(&format!("{} {}", user.name(), arg.name())))
                .collect(),
            shapes: Coverage::SHAPES
                .into_iter()
                .zip(self.shapes)
                .filter(|(_, seen)| *seen)
                .map(|(name, _)| once(name))
                .collect(),
            ..Coverage::default()
        };
        let passes = report.compilations.iter().flat_map(|compilation| &compilation.passes);
        add_counts(&mut coverage.passes, passes.filter(|pass| pass.changed).map(|pass| once(&pass.name)));
        let bailouts = report.stats.bailouts_by_kind().into_iter();
        add_counts(&mut coverage.bailouts, bailouts.map(|(kind, count)| (kind.to_owned(), count)));
        coverage
    }
}
