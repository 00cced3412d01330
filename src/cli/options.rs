//! The groups of flags that several commands take.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use clap::Args;

use super::diagnostic::Refusal;
use super::queries::QueryWriter;
use super::{files, require_z3};
use crate::engine::Forcing;
use crate::optimizer::{CompilerOptions, ExtraPass, Fault};
use crate::testing::CheckOptions;
use crate::testing::campaign::Shard;
use crate::validator::{Budget, Rules, RulesError};

/// For one program of a campaign, or one run of an outside engine, unless `--max-seconds` says otherwise.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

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
    /// Run what a pass of your own has made as machine code, proved or not. A wrong pass can then corrupt
    /// memory
    #[arg(long)]
    pub run_unproved_passes: bool,
}

impl CompilerFlags {
    /// Whether a compilation must be proved to run as machine code.
    pub fn native_needs_proof(&self, passes: &[ExtraPass]) -> bool {
        !passes.is_empty() && !self.run_unproved_passes
    }

    pub fn options(&self, passes: &[ExtraPass]) -> Result<CompilerOptions, Refusal> {
        let (disabled, extra_passes) = (self.disable.clone(), passes.to_vec());
        let options = CompilerOptions { disabled, fault: self.fault, extra_passes, ..Default::default() };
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
    /// Add the lemmas and rewrites in this file to the validator's own; may be repeated
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Count a stage as proved only if z3 confirms every step of the proof
    #[arg(long)]
    pub certify: bool,
    /// Write each query to this folder, as an SMT-LIB script; with --certify, the scripts that confirm the steps
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
}

impl SolverFlags {
    /// Refuses if the z3 that is linked is too old.
    pub fn budget(&self) -> Result<Budget, Refusal> {
        require_z3()?;
        Ok(Budget { rlimit: self.rlimit, timeout_ms: self.timeout_ms })
    }

    pub fn rules(&self) -> Result<Rules, Refusal> {
        let mut rules = Rules::default();
        for path in &self.rules {
            let source = files::read(path)?;
            rules.add(&source.text).map_err(|error| match error {
                RulesError::Syntax(error) => Refusal::of_text(&source, error),
                refuted => Refusal::usage(format!("{}: {refuted}", source.name)),
            })?;
        }
        Ok(rules)
    }

    pub fn query_writer(&self) -> Result<Rc<QueryWriter>, Refusal> {
        QueryWriter::new(self.emit_smt.as_deref())
    }
}

/// What decides the oracle's answer on a program.
#[derive(Args, Clone)]
pub struct CheckFlags {
    /// Stop, with exit code 3, after this long
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    pub max_seconds: Option<Duration>,
    /// Prove nothing: only verify each graph's structure, and compare the pipelines
    #[arg(long, conflicts_with_all = ["emit_smt", "certify", "rules"])]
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
    pub fn time_limit(&self) -> Duration {
        self.max_seconds.unwrap_or(DEFAULT_TIME_LIMIT)
    }

    pub fn options(&self, passes: &[ExtraPass]) -> Result<CheckOptions, Refusal> {
        Ok(CheckOptions {
            validate: if self.no_smt { None } else { Some(self.solver.budget()?) },
            compiler: self.compiler.options(passes)?,
            eager: self.compiler.eager,
            force_guards: self.compiler.force_guards,
            rules: self.solver.rules()?,
            certify: self.solver.certify,
            run_unproved_passes: self.compiler.run_unproved_passes,
            skip_ir: self.skip_ir,
            only_stage: None,
            time_limit: self.max_seconds,
            queries: None,
            edit_code: None,
            interpreter_only: false,
        })
    }

    /// The arguments that make `check` treat a program as these flags do, apart from its time limit.
    pub fn to_arguments(&self) -> Vec<String> {
        let CheckFlags { no_smt, skip_ir, compiler, solver, max_seconds: _ } = self;
        let switches = [
            ("--eager", compiler.eager),
            ("--no-smt", *no_smt),
            ("--certify", solver.certify),
            ("--skip-ir", *skip_ir),
            ("--run-unproved-passes", compiler.run_unproved_passes),
        ];
        let mut words: Vec<String> =
            switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.to_owned()).collect();
        for pass in &compiler.disable {
            words.extend(["--disable".to_owned(), pass.clone()]);
        }
        if let Some(fault) = compiler.fault {
            words.extend(["--fault".to_owned(), fault.name().to_owned()]);
        }
        match compiler.force_guards {
            Some(Forcing::Each(visit)) => words.push(format!("--force-guards=each:{visit}")),
            Some(Forcing::Every(period)) => words.push(format!("--force-guards=every:{period}")),
            None => {}
        }
        for path in &solver.rules {
            words.push(format!("--rules={}", path.display()));
        }
        if solver.rlimit != Budget::default().rlimit {
            words.push(format!("--rlimit={}", solver.rlimit));
        }
        if let Some(limit) = solver.timeout_ms {
            words.push(format!("--timeout-ms={limit}"));
        }
        words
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

pub fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse::<u32>().ok()?)));
    let shard = numbers.map(|(index, count)| Shard { index, count: count.into() });
    shard
        .filter(|shard| shard.count > 0 && shard.index <= shard.count)
        .ok_or("expected I/N, with I at most N")
}
