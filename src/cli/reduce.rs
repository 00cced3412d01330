//! `phidelity reduce`: prints a smaller program that fails `check` in the same way.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;

use super::court::{self, EngineFlags, io_refusal, line_count};
use super::diagnostic::Refusal;
use super::files;
use super::options::{CheckFlags, parse_seconds};
use super::session::{Session, Status};
use crate::testing::{Judge, Program, Unfinished, load};

const EXAMPLES: &str = "\
The program goes to standard output, and the report to standard error.

Examples:
  phidelity reduce --eager findings/17.original.js > small.js
  phidelity reduce --engine 'jsc --forceEagerCompilation=true' program.js";

/// Print a smaller program that fails `check` in the same way, and name the guilty pass
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// JavaScript or `.bc`; `-` is standard input
    file: PathBuf,
    /// Stop after this long, with the smallest program so far. So does Ctrl-C
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// These two only change `check`'s exit code when nothing fails, so they have no effect here.
    #[arg(long, hide = true)]
    require_native: bool,
    #[arg(long, hide = true)]
    allow_unknown: bool,
    #[command(flatten)]
    engines: EngineFlags,
    #[command(flatten)]
    flags: CheckFlags,
}

pub fn run(arguments: Arguments, session: &Session) -> Result<Status, Refusal> {
    let start = Instant::now();
    let source = files::read(&arguments.file)?;
    load(source.clone()).map_err(|error| Refusal::of_load(&source, error))?;
    let program = Program::of(&source);
    let engines = arguments.engines.start(matches!(program, Program::Bytecode(_)))?;
    let mut judge = Judge::new(court::convene(&arguments.flags, engines, session)?);
    let trial = judge.try_program(&program).map_err(io_refusal)?;
    let Some(failure) = trial.failure else {
        let why = match trial.unfinished {
            Some(Unfinished::Refused(reason)) => format!("it is refused: {reason}"),
            Some(Unfinished::TimedOut) => "its check runs out of time".to_owned(),
            None => "it does not fail `check`".to_owned(),
        };
        let refusal = Refusal::usage(format!("there is nothing to reduce in {}: {why}", source.name));
        return Err(refusal
            .with_help("give the options that make `check` fail, such as --eager, --fault or --engine"));
    };

    let stop = court::stop_on_signal()?;
    let spinner = ProgressBar::new_spinner();
    let go_on = |smallest: &Program| {
        spinner.set_message(format!("reducing: {}", line_count(smallest)));
        !stop.load(Ordering::Relaxed) && arguments.seconds.is_none_or(|limit| start.elapsed() < limit)
    };
    let (reduced, failure) = judge.reduce(&program, &failure, go_on).map_err(io_refusal)?;
    spinner.finish_and_clear();
    let guilty = judge.blame(&reduced, &failure).map_err(io_refusal)?;

    if !session.json {
        let seconds = start.elapsed().as_secs_f64();
        session.tell(&format!("{}\n", failure.report.trim_end()));
        session.tell(&format!(
            "reduced from {} to {} in {seconds:.1} s\n",
            line_count(&program),
            line_count(&reduced)
        ));
        session.tell(&match &guilty {
            Some((pass, evidence)) => format!("the guilty pass is `{pass}`: {evidence}\n"),
            None if failure.engine.is_some() => String::new(),
            None => "no pass is refuted, and leaving out any one does not help\n".to_owned(),
        });
        session.print_verbatim(reduced.text());
        return Ok(Status::Ok);
    }
    session.print_json(&json!({
        "result": "ok",
        "program": reduced.text(),
        "kind": failure.kind,
        "pass": guilty.map(|(pass, _)| pass),
        "report": failure.report,
        "lines_before": program.text().lines().count(),
        "lines_after": reduced.text().lines().count(),
    }));
    Ok(Status::Ok)
}
