//! The groups of flags that several commands take.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::diagnostic::Refusal;
use super::{files, require_z3};
use crate::engine::Forcing;
use crate::optimizer::{self, ExtraPass, Fault};
use crate::testing::CheckOptions;
use crate::testing::oracle::QuerySink;
use crate::validator::Budget;

#[derive(Args, Clone)]
#[command(next_help_heading = "Compiler")]
pub struct CompilerFlags {
    /// Compile at the lowest thresholds that still give a profile
    #[arg(long)]
    pub eager: bool,
    /// Leave a pass out; may be repeated
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub disable: Vec<String>,
    /// Make the compiler commit one of the mistakes that `phidelity faults` lists
    #[arg(long, value_name = "NAME", value_parser = parse_fault)]
    pub fault: Option<Fault>,
    /// Make guards in native code fail though they hold: each guard on its Nth visit (`each:N`), or every
    /// Nth guard that runs (`every:N`)
    #[arg(long, value_name = "WHEN", value_parser = parse_forcing)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "each:1")]
    pub force_guards: Option<Forcing>,
}

impl CompilerFlags {
    pub fn options(&self, passes: &[ExtraPass]) -> Result<optimizer::Options, Refusal> {
        let (disabled, extra_passes) = (self.disable.clone(), passes.to_vec());
        let options = optimizer::Options { disabled, fault: self.fault, extra_passes, ..Default::default() };
        options.check().map_err(|error| Refusal::usage(error.to_string()))?;
        Ok(options)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Validator")]
pub struct SolverFlags {
    /// Each SMT query's budget in z3's resource units, which are the same on any machine
    #[arg(long, value_name = "N", default_value_t = Budget::default().rlimit)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub rlimit: u32,
    /// Also give up on a query after this many milliseconds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout_ms: Option<u32>,
    /// Write each query to this folder, as an SMT-LIB script
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
}

impl SolverFlags {
    /// Refuses if the z3 that is linked is too old.
    pub fn budget(&self) -> Result<Budget, Refusal> {
        require_z3()?;
        Ok(Budget { rlimit: self.rlimit, timeout_ms: self.timeout_ms })
    }

    pub fn queries(&self) -> Result<Option<QuerySink>, Refusal> {
        self.emit_smt.as_deref().map(files::query_writer).transpose()
    }
}

/// What decides the oracle's answer on a program.
#[derive(Args, Clone)]
pub struct CheckFlags {
    /// Stop, with exit code 3, after this long
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    pub max_seconds: Option<Duration>,
    /// Prove nothing: only verify each graph's structure, and compare the pipelines
    #[arg(long, conflicts_with = "emit_smt")]
    pub no_smt: bool,
    /// Go faster: run optimized graphs on the evaluator only to explain a failure of native code
    #[arg(long)]
    pub skip_ir: bool,
    #[command(flatten)]
    pub compiler: CompilerFlags,
    #[command(flatten)]
    pub solver: SolverFlags,
}

impl CheckFlags {
    pub fn options(&self, passes: &[ExtraPass]) -> Result<CheckOptions, Refusal> {
        Ok(CheckOptions {
            validate: (!self.no_smt).then(|| self.solver.budget()).transpose()?,
            compiler: self.compiler.options(passes)?,
            eager: self.compiler.eager,
            force_guards: self.compiler.force_guards,
            skip_ir: self.skip_ir,
            only_stage: None,
            time_limit: self.max_seconds,
            queries: self.solver.queries()?,
        })
    }
}

fn parse_fault(name: &str) -> Result<Fault, &'static str> {
    Fault::from_name(name).ok_or("there is no such fault; `phidelity faults` lists them")
}

fn parse_forcing(text: &str) -> Result<Forcing, &'static str> {
    match text.split_once(':').and_then(|(mode, count)| Some((mode, count.parse().ok()?))) {
        Some(("each", count)) => Ok(Forcing::Each(count)),
        Some(("every", count)) => Ok(Forcing::Every(count)),
        _ => Err("expected `each:N` or `every:N`, with N from 1"),
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
