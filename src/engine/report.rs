//! What an engine tells of a run.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;

use crate::bytecode::{Function, Pc};
use crate::frontend::FrontendError;
use crate::runtime::Location;
use crate::validator::Verdict;

/// Why a script did not run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    #[error("{0}")]
    Syntax(Box<FrontendError>),
    #[error("invalid bytecode: {0}")]
    Invalid(String),
    /// `text` is the exception as a string, and `name` its property of that name.
    #[error("uncaught {text}")]
    Exception { name: Option<String>, text: String, location: Option<Location> },
    /// The script reached an unsupported feature or a limit.
    #[error("unsupported: {feature}")]
    Refused { feature: String, location: Option<Location> },
    #[error("interrupted")]
    Interrupted,
    /// The last compilation says which pass, and why.
    #[error("a compilation was refuted")]
    Refuted,
    /// Optimized code did something unsafe, or broke a promise of its graph's.
    #[error("{0}")]
    Broken(String),
}

#[derive(Clone, Debug)]
pub struct StageRecord {
    pub name: String,
    pub changed: bool,
    /// `None` if nothing was found and no proof was tried. An unchanged stage shares the one before.
    pub verdict: Option<Rc<Verdict>>,
    pub pass_time: Duration,
    pub validation_time: Duration,
}

#[derive(Clone, Debug)]
pub struct Compilation {
    pub function: Rc<Function>,
    /// The loop hint that it is entered at.
    pub osr: Option<Pc>,
    /// The graph's size after `build`.
    pub instructions: usize,
    pub inlined_calls: usize,
    /// The passes and the back end, without validation.
    pub compile_time: Duration,
    /// They end with the first one that is refuted.
    pub stages: Vec<StageRecord>,
    pub cancelled: bool,
}

impl Compilation {
    pub fn is_proved(&self) -> bool {
        let is_proved =
            |stage: &StageRecord| matches!(stage.verdict.as_deref(), Some(Verdict::Proved { .. }));
        !self.cancelled && self.stages.iter().all(is_proved)
    }

    pub fn refuted_stage(&self) -> Option<&StageRecord> {
        self.stages.last().filter(|stage| matches!(stage.verdict.as_deref(), Some(Verdict::Refuted(_))))
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// OSR entries included.
    pub native_entries: u64,
    pub osr_entries: u64,
    /// The calls that were inlined into code that was installed.
    pub inlined_calls: u64,
    pub bailouts: u64,
    pub arithmetic_specialized: u64,
    pub arithmetic_generic: u64,
    /// Whether native code finished a call or a trip round a loop.
    pub reached_native: bool,
    /// Each function that has been compiled.
    pub functions: Vec<FunctionStats>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FunctionStats {
    pub name: String,
    pub compilations: u32,
    /// By kind. Forced ones are left out.
    pub bailouts: BTreeMap<String, u32>,
    /// The bailouts at a guess that had already failed when the code was compiled. A function that is
    /// in a bailout loop has many.
    pub repeated_bailouts: u32,
}
