//! The worker processes of `fuzz` and `reduce`, and the command that replays what they find.

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::engines::{EngineFlags, Engines};
use super::options::CheckFlags;
use super::shell;
use crate::testing::checker::{CheckerSetup, Reference};
use crate::testing::outside::OutsideEngine;
use crate::testing::worker::{self, WorkerCommand};

/// The `check` command that replays a finding, without its file.
pub fn replay_command(flags: &CheckFlags, engines: &EngineFlags, console: &Console) -> String {
    let mut words = vec!["check".to_owned()];
    if engines.against.is_none() {
        words.extend(flags.to_arguments());
    }
    words.extend(engines.to_arguments());
    // Whether an engine hangs depends on it.
    if let Some(limit) = flags.max_seconds.filter(|_| !engines.commands.is_empty()) {
        words.push(format!("--max-seconds={}", limit.as_secs_f64()));
    }
    shell::command(console, words)
}

/// Workers are this same executable, so they have any passes that it adds. `batch` is `--batch`.
pub fn setup(
    flags: &CheckFlags,
    engines: &EngineFlags,
    batch: Option<usize>,
    console: &Console,
) -> Result<CheckerSetup, Refusal> {
    if flags.solver.emit_smt.is_some() {
        return Err(Refusal::usage("--emit-smt is for one program: give it to `check`"));
    }
    flags.options(&console.passes)?;
    let Engines { subjects, reference, stop } = engines.start()?;
    let with_batch =
        |engine: OutsideEngine| engine.programs_per_process(batch).map(|programs| (engine, programs));
    let arguments = ["worker".to_owned()].into_iter().chain(flags.to_arguments()).map(Into::into).collect();
    Ok(CheckerSetup {
        worker: WorkerCommand { executable: std::env::current_exe()?, arguments },
        engines: subjects.into_iter().map(with_batch).collect::<Result<_, _>>()?,
        reference: match reference {
            Reference::AllPipelines => Reference::AllPipelines,
            Reference::Interpreter => Reference::Interpreter,
            Reference::Engine(engine) => Reference::Engine(with_batch(engine)?),
        },
        time_limit: flags.time_limit(),
        stop,
    })
}

/// `phidelity worker`, which only `fuzz` and `reduce` run.
pub fn serve(flags: &CheckFlags, console: &Console) -> Result<Status, Refusal> {
    worker::serve(&flags.options(&console.passes)?)?;
    Ok(Status::Ok)
}
