//! What `check`, `fuzz` and `reduce` share: outside engines, and worker processes.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;

use super::diagnostic::Refusal;
use super::options::CheckFlags;
use super::session::{Session, Status};
use crate::bytecode::Source;
use crate::engine::Forcing;
use crate::testing::oracle::Mismatch;
use crate::testing::outside::{OutsideEngine, Transcript};
use crate::testing::worker::{self, WorkerCommand};
use crate::testing::{Court, Program};
use crate::validator::Budget;

/// For one program, unless `--max-seconds` says otherwise.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Args, Clone)]
pub struct EngineFlags {
    /// Also compare with an outside engine, such as 'jsc --useJIT=false', which gets one script as its
    /// last argument; may be repeated
    #[arg(long = "engine", value_name = "CMD", allow_hyphen_values = true)]
    pub commands: Vec<String>,
}

impl EngineFlags {
    /// Refuses an engine that cannot run an empty program, and any engine for bytecode.
    pub fn start(&self, is_bytecode: bool) -> Result<Vec<OutsideEngine>, Refusal> {
        if is_bytecode && !self.commands.is_empty() {
            return Err(Refusal::usage("an outside engine cannot run bytecode, only JavaScript"));
        }
        let start =
            |command: &String| OutsideEngine::new(command).map_err(|message| Refusal::new("engine", message));
        self.commands.iter().map(start).collect()
    }
}

/// The first engine that disagrees with the interpreter, and what its own interpreter says.
pub fn consult(
    engines: &[OutsideEngine],
    sources: &[impl AsRef<Source>],
    expected: &Transcript,
    limit: Option<Duration>,
) -> Result<Option<(Mismatch, Option<String>)>, Refusal> {
    let scripts: Vec<&str> = sources.iter().map(|source| source.as_ref().text.as_str()).collect();
    let limit = limit.unwrap_or(DEFAULT_TIME_LIMIT);
    for engine in engines {
        if let Some(disagreement) = engine.disagreement(&scripts, expected, limit).map_err(io_refusal)? {
            let opinion = engine.second_opinion(&scripts, expected, limit).map_err(io_refusal)?;
            return Ok(Some((engine.mismatch(disagreement), opinion)));
        }
    }
    Ok(None)
}

/// The flags that make `check` judge a program as these do.
pub fn spell(flags: &CheckFlags) -> Vec<String> {
    let CheckFlags { no_smt, skip_ir, compiler, solver, .. } = flags;
    let mut words: Vec<String> = Vec::new();
    words.extend(compiler.eager.then(|| "--eager".into()));
    words.extend(no_smt.then(|| "--no-smt".into()));
    words.extend(skip_ir.then(|| "--skip-ir".into()));
    words.extend(compiler.disable.iter().flat_map(|pass| ["--disable".into(), pass.clone()]));
    words.extend(compiler.fault.iter().flat_map(|fault| ["--fault".into(), fault.name().into()]));
    words.extend(compiler.force_guards.map(|forcing| match forcing {
        Forcing::Each(visit) => format!("--force-guards=each:{visit}"),
        Forcing::Every(period) => format!("--force-guards=every:{period}"),
    }));
    words.extend((solver.rlimit != Budget::default().rlimit).then(|| format!("--rlimit={}", solver.rlimit)));
    words.extend(solver.timeout_ms.map(|limit| format!("--timeout-ms={limit}")));
    words
}

/// The `check` command that replays a finding, without its file.
pub fn replay_command(flags: &CheckFlags, engines: &EngineFlags) -> String {
    let mut words = spell(flags);
    words.extend(engines.commands.iter().flat_map(|command| ["--engine".into(), command.clone()]));
    let quote = |word: &String| {
        if word.starts_with("--") { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into() }
    };
    words.iter().map(quote).fold("phidelity check".to_owned(), |command, word| format!("{command} {word}"))
}

/// Workers are this same executable, so they have any passes that it adds.
pub fn convene(flags: &CheckFlags, engines: Vec<OutsideEngine>, session: &Session) -> Result<Court, Refusal> {
    if flags.solver.emit_smt.is_some() {
        return Err(Refusal::usage("--emit-smt is for one program: give it to `check`"));
    }
    flags.options(&session.passes)?;
    let arguments = ["worker".to_owned()].into_iter().chain(spell(flags)).map(Into::into).collect();
    let worker = WorkerCommand { executable: std::env::current_exe().map_err(io_refusal)?, arguments };
    Ok(Court { worker, engines, time_limit: flags.max_seconds.unwrap_or(DEFAULT_TIME_LIMIT) })
}

/// `phidelity worker`, which only `fuzz` and `reduce` run.
pub fn serve(flags: &CheckFlags, session: &Session) -> Result<Status, Refusal> {
    worker::serve(&flags.options(&session.passes)?).map(|()| Status::Ok).map_err(io_refusal)
}

/// A flag that Ctrl-C and SIGTERM set. A second signal ends the process at once.
pub fn stop_on_signal() -> Result<Arc<AtomicBool>, Refusal> {
    let stop = Arc::new(AtomicBool::new(false));
    let raised = stop.clone();
    let handler = move || {
        if raised.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(handler).map(|()| stop).map_err(|error| Refusal::new("io", error.to_string()))
}

pub fn io_refusal(error: io::Error) -> Refusal {
    Refusal::new("io", error.to_string())
}

pub fn line_count(program: &Program) -> String {
    super::report::counted(program.text().lines().count(), "line")
}
