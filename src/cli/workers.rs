//! The worker processes of `fuzz` and `reduce`, and the command that replays what they find.

use std::sync::Arc;

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::engines::EngineFlags;
use super::options::{CheckFlags, DEFAULT_TIME_LIMIT};
use super::shell;
use crate::testing::checker::CheckerSetup;
use crate::testing::outside::OutsideEngine;
use crate::testing::worker::{self, WorkerCommand};

/// The `check` command that replays a finding, without its file.
pub fn replay_command(flags: &CheckFlags, engines: &EngineFlags, console: &Console) -> String {
    let words = ["check".to_owned()].into_iter().chain(flags.to_arguments()).chain(engines.to_arguments());
    shell::command(console, words)
}

/// Workers are this same executable, so they have any passes that it adds.
pub fn setup(
    flags: &CheckFlags,
    engines: Vec<OutsideEngine>,
    console: &Console,
) -> Result<CheckerSetup, Refusal> {
    if flags.solver.emit_smt.is_some() {
        return Err(Refusal::usage("--emit-smt is for one program: give it to `check`"));
    }
    flags.options(&console.passes)?;
    let arguments = ["worker".to_owned()].into_iter().chain(flags.to_arguments()).map(Into::into).collect();
    Ok(CheckerSetup {
        worker: WorkerCommand { executable: std::env::current_exe()?, arguments },
        engines,
        time_limit: flags.max_seconds.unwrap_or(DEFAULT_TIME_LIMIT),
        stop: Arc::default(),
    })
}

/// `phidelity worker`, which only `fuzz` and `reduce` run.
pub fn serve(flags: &CheckFlags, console: &Console) -> Result<Status, Refusal> {
    worker::serve(&flags.options(&console.passes)?)?;
    Ok(Status::Ok)
}
