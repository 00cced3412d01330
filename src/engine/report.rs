//! What an engine tells of a run.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;

use crate::bytecode::{Function, Pc};
use crate::frontend::FrontendError;
use crate::ir::BailoutKind;
use crate::runtime::Location;
use crate::validator::Verdict;

/// Why a script did not run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The front end refused the source.
    #[error("{0}")]
    Syntax(Box<FrontendError>),
    /// The bytecode does not pass the verifier.
    #[error("invalid bytecode: {0}")]
    Invalid(String),
    /// Nothing caught an exception.
    #[error("uncaught {text}")]
    Exception {
        /// Its property of that name.
        name: Option<String>,
        /// The exception as a string.
        text: String,
        /// Where it was thrown.
        location: Option<Location>,
    },
    /// The script reached an unsupported feature or a limit.
    #[error("unsupported: {feature}")]
    Refused {
        /// The feature or the limit, in words.
        feature: String,
        /// Where it was reached.
        location: Option<Location>,
    },
    /// An [`Interrupter`](super::Interrupter) stopped it, or nothing reads its output any more.
    #[error("interrupted")]
    Interrupted,
    /// A pass was refuted, under [`stop_when_refuted`](super::EngineOptions::stop_when_refuted).
    #[error("a compilation was refuted")]
    Refuted,
    /// Optimized code did something unsafe, or broke a promise of its graph's.
    #[error("{0}")]
    Broken(String),
}

/// One pass of one compilation, and its verdict.
#[derive(Clone, Debug)]
pub struct StageRecord {
    pub name: String,
    pub changed: bool,
    /// `None` if nothing was found and no proof was tried. An unchanged stage shares the one before.
    pub verdict: Option<Rc<Verdict>>,
    /// Whether it is proved, and z3 has confirmed every step.
    pub certified: bool,
    pub validation_time: Duration,
}

impl StageRecord {
    pub fn is_proved(&self) -> bool {
        matches!(self.verdict.as_deref(), Some(Verdict::Proved { .. }))
    }
}

/// One compilation, whether or not its code ran.
#[derive(Clone, Debug)]
pub struct CompilationRecord {
    pub function: Rc<Function>,
    /// The loop hint that it is entered at.
    pub osr: Option<Pc>,
    pub takes_calls: bool,
    /// The graph's size after `build`.
    pub instructions: usize,
    pub inlined_calls: usize,
    /// The passes and the back end, without validation.
    pub compile_time: Duration,
    /// They end with the first one that is refuted.
    pub stages: Vec<StageRecord>,
    pub cancelled: bool,
}

impl CompilationRecord {
    pub fn is_proved(&self) -> bool {
        !self.cancelled && self.stages.iter().all(StageRecord::is_proved)
    }

    pub fn refuted_stage(&self) -> Option<&StageRecord> {
        self.stages.last().filter(|stage| matches!(stage.verdict.as_deref(), Some(Verdict::Refuted(_))))
    }
}

/// What the compiler and its code have done.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// How many times machine code was entered, at a call or at a loop.
    pub native_entries: u64,
    /// How many times optimized code was entered at a loop.
    pub osr_entries: u64,
    /// The calls that were inlined into code that was installed.
    pub inlined_calls: u64,
    /// How many times optimized code handed a call back to the interpreter.
    pub bailouts: u64,
    /// The arithmetic operations that optimized code ran unboxed.
    pub arithmetic_specialized: u64,
    /// Those that ran on boxed values.
    pub arithmetic_generic: u64,
    /// Whether native code finished a call or a trip round a loop.
    pub reached_native: bool,
    /// Each function that has been compiled.
    pub functions: Vec<FunctionStats>,
}

/// What has happened to one function.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FunctionStats {
    /// The function's name, which may be empty.
    pub name: String,
    /// At its call and at its loops.
    pub compilations: u32,
    /// By kind, such as `Overflow` or `SpeculativePhi`. Forced ones are left out.
    pub bailouts: BTreeMap<String, u32>,
    /// The bailouts at a guess that had already failed when the code was compiled. A function that is
    /// in a bailout loop has many.
    pub repeated_bailouts: u32,
}

impl FunctionStats {
    pub(super) fn count_bailout(&mut self, kind: BailoutKind, is_repeat: bool) {
        *self.bailouts.entry(bailout_key(kind)).or_default() += 1;
        if is_repeat {
            self.repeated_bailouts += 1;
        }
    }
}

impl Stats {
    /// The bailouts of all functions, for each kind that has any, by the name that the IR gives it.
    pub(crate) fn bailouts_by_kind(&self) -> BTreeMap<&'static str, u64> {
        let mut counts = BTreeMap::new();
        for &kind in BailoutKind::ALL.iter() {
            let key = bailout_key(kind);
            for &count in self.functions.iter().filter_map(|function| function.bailouts.get(&key)) {
                *counts.entry(kind.name()).or_default() += u64::from(count);
            }
        }
        counts
    }
}

/// The key in [`FunctionStats::bailouts`]: `speculative_phi` is `SpeculativePhi` there.
fn bailout_key(kind: BailoutKind) -> String {
    kind.name().split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
