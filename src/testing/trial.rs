//! What one check of one program came to, in a form that can cross from a worker process.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::oracle::{Aspect, Mismatch, Refutation, StageVerdict};
use super::outside::Transcript;
use super::{CheckOptions, Outcome, Program, Report, check, check_with, load};
use crate::bytecode::Function;
use crate::ir::{Cfg, Opcode};
use crate::optimizer::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Mismatch,
    Refuted,
    /// Refuted from a state that no entry is known to reach. The graph may be right and lack a claim.
    NotInductive,
    Crash,
    Hang,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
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

impl Failure {
    pub fn new(kind: FailureKind, symptom: String, report: String) -> Failure {
        Failure { kind, symptom, pass: None, engine: None, report }
    }

    pub fn headline(&self) -> &str {
        self.report.lines().next().unwrap_or_default()
    }

    fn of_mismatch(mismatch: &Mismatch) -> Failure {
        let what = match mismatch.aspect {
            // A wrong value is one failure, wherever it comes to light.
            Aspect::Output | Aspect::Exception | Aspect::Globals => "a value",
            Aspect::LiveObjects | Aspect::Leak => "what is alive",
            Aspect::Completion => "how it ends",
        };
        Failure::new(
            FailureKind::Mismatch,
            format!("{}: {what}", mismatch.right.pipeline),
            mismatch.to_string(),
        )
    }

    fn of_refutation(refutation: &Refutation) -> Failure {
        let Refutation { pass, counterexample, .. } = refutation;
        let kind = if counterexample.inductive { FailureKind::Refuted } else { FailureKind::NotInductive };
        let symptom = format!("{pass}: {}", if counterexample.structural { "ill-formed" } else { "wrong" });
        Failure { pass: Some(pass.clone()), ..Failure::new(kind, symptom, refutation.to_string()) }
    }
}

/// How often each thing was reached, by its name.
pub type Counts = BTreeMap<String, u64>;

pub fn add_counts(total: &mut Counts, more: impl IntoIterator<Item = (String, u64)>) {
    more.into_iter().for_each(|(name, count)| *total.entry(name).or_default() += count);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// How many programs had each opcode, at any stage of any compilation.
    pub opcodes: Counts,
    /// How many compilations each pass changed.
    pub passes: Counts,
    /// How many times native code bailed out for each reason.
    pub bailouts: Counts,
    /// How many programs had a graph with a loop, a phi and so on.
    pub shapes: Counts,
}

impl Coverage {
    pub const SHAPES: [&str; 6] =
        ["loop", "phi", "loop with a phi", "irreducible loop", "osr entry", "inlined call"];

    pub fn add(&mut self, other: Coverage) {
        add_counts(&mut self.opcodes, other.opcodes);
        add_counts(&mut self.passes, other.passes);
        add_counts(&mut self.bailouts, other.bailouts);
        add_counts(&mut self.shapes, other.shapes);
    }
}

/// Of whole compilations.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Verdicts {
    pub proved: u64,
    pub refuted: u64,
    pub unknown: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    pub failure: Option<Failure>,
    /// Why the check did not run to its end, if nothing is wrong but it did not.
    pub unfinished: Option<Unfinished>,
    /// The interpreter's, for outside engines to be held to.
    pub transcript: Transcript,
    pub reached_native: bool,
    pub verdicts: Verdicts,
    /// The pass and the reason of each compilation's first unknown verdict.
    pub doubts: Vec<String>,
    pub coverage: Coverage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unfinished {
    Refused(String),
    TimedOut,
}

impl Trial {
    /// Checks a program in this process, which a crash of the compiler takes with it.
    pub fn of(program: &Program, options: &CheckOptions, with_coverage: bool) -> Trial {
        let script = match load(program.source()) {
            Ok(script) => script,
            Err(error) => {
                return Trial {
                    unfinished: Some(Unfinished::Refused(error.to_string())),
                    ..Trial::default()
                };
            }
        };
        let scripts = [script];
        let mut trial = match with_coverage {
            true => Trial::with_coverage(&scripts, options),
            false => Trial::of_report(&check(&scripts, options)),
        };
        // The proof stopped the program. If it goes wrong when it is let run, the graph lacks more than a claim.
        if let Some(failure) =
            trial.failure.as_mut().filter(|failure| failure.kind == FailureKind::NotInductive)
            && let Outcome::Mismatch(mismatch) =
                check(&scripts, &CheckOptions { validate: None, ..options.clone() }).outcome
        {
            failure.kind = FailureKind::Refuted;
            failure.report += &format!("\nwithout the proof, {mismatch}");
        }
        trial
    }

    fn with_coverage(scripts: &[Rc<Function>], options: &CheckOptions) -> Trial {
        let seen = Rc::new(RefCell::new(Seen::default()));
        let observer = seen.clone();
        let report = check_with(scripts, options, move |stage| {
            if stage.changed {
                observer.borrow_mut().note(stage);
            }
        });
        Trial { coverage: seen.take().into_coverage(&report), ..Trial::of_report(&report) }
    }

    pub fn of_failure(failure: Failure) -> Trial {
        Trial { failure: Some(failure), ..Trial::default() }
    }

    fn of_report(report: &Report) -> Trial {
        let (failure, unfinished) = match &report.outcome {
            Outcome::Agreed => (None, None),
            Outcome::Mismatch(mismatch) => (Some(Failure::of_mismatch(mismatch)), None),
            Outcome::Refuted(refutation) => (Some(Failure::of_refutation(refutation)), None),
            Outcome::Refused { feature, .. } => (None, Some(Unfinished::Refused(feature.clone()))),
            Outcome::TimedOut => (None, Some(Unfinished::TimedOut)),
        };
        let [proved, refuted, unknown] = [StageVerdict::Proved, StageVerdict::Refuted, StageVerdict::Unknown]
            .map(|verdict| report.count(verdict) as u64);
        let doubts = report.compilations.iter().filter_map(|compilation| {
            compilation
                .passes
                .iter()
                .find_map(|pass| Some(format!("{}: {}", pass.name, pass.reason.as_ref()?)))
        });
        Trial {
            failure,
            unfinished,
            transcript: Transcript::of(&report.observed),
            reached_native: report.stats.reached_native,
            verdicts: Verdicts { proved, refuted, unknown },
            doubts: doubts.collect(),
            coverage: Coverage::default(),
        }
    }
}

/// What the graphs of one program had in them.
#[derive(Default)]
struct Seen {
    opcodes: BTreeSet<Opcode>,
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
            }
            let (is_loop, has_phi) =
                (cfg.is_cycle_head(block), graph.phis(block).any(|phi| graph[phi].opcode == Opcode::Phi));
            let enters_sideways = |&from| cfg.is_retreating(from, block) && !cfg.dominates(block, from);
            let is_irreducible = cfg.predecessors(block).iter().any(enters_sideways);
            let is_osr = graph[block].kind == crate::ir::BlockKind::Osr;
            let here = [is_loop, has_phi, is_loop && has_phi, is_irreducible, is_osr, graph.frames.len() > 1];
            self.shapes.iter_mut().zip(here).for_each(|(seen, here)| *seen |= here);
        }
    }

    fn into_coverage(self, report: &Report) -> Coverage {
        let once = |name: &str| (name.to_owned(), 1);
        let mut coverage = Coverage {
            opcodes: self.opcodes.iter().map(|opcode| once(opcode.name())).collect(),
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
        let bailouts = report.stats.functions.iter().flat_map(|function| &function.bailouts);
        add_counts(
            &mut coverage.bailouts,
            bailouts.map(|(kind, &count)| (heck::AsSnakeCase(kind).to_string(), count.into())),
        );
        coverage
    }
}
