//! The worker processes of `fuzz` and `reduce`, and the command that replays what they find.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::engines::EngineFlags;
use super::options::{CheckFlags, DEFAULT_TIME_LIMIT};
use crate::testing::checker::CheckerSetup;
use crate::testing::outside::OutsideEngine;
use crate::testing::worker::{self, WorkerCommand};

/// What a shell reports of a process that Ctrl-C has killed.
const INTERRUPTED: i32 = 130;

/// The `check` command that replays a finding, without its file.
pub fn replay_command(flags: &CheckFlags, engines: &EngineFlags) -> String {
    let mut words = flags.to_arguments();
    words.extend(engines.commands.iter().flat_map(|command| ["--engine".into(), command.clone()]));
    let quote = |word: &String| {
        if word.starts_with("--") { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into() }
    };
    words.iter().map(quote).fold("phidelity check".to_owned(), |command, word| format!("{command} {word}"))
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

/// From now on, Ctrl-C and SIGTERM set the flag. A second signal ends the process at once.
pub fn stop_on_signal(stop: Arc<AtomicBool>) -> Result<(), Refusal> {
    let handler = move || {
        if stop.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    };
    ctrlc::set_handler(handler).map_err(|error| Refusal::new("io", error.to_string()))
}
