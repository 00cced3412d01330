//! `phidelity reduce`: prints a smaller program that fails `check` in the same way.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::engines::EngineFlags;
use super::options::{CheckFlags, parse_seconds};
use super::report::counted;
use super::{files, signals, workers};
use crate::testing::checker::Checker;
use crate::testing::{Program, Unfinished, load, syntax};

const EXAMPLES: &str = "\
The program goes to standard output, and the report to standard error.

Examples:
  phidelity reduce --eager findings/17.original.js > small.js
  phidelity reduce --engine 'jsc --forceEagerCompilation=true' --against 'jsc --useJIT=false' program.js";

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

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    let start = Instant::now();
    let source = files::read(&arguments.file)?;
    let program = Program::of(&source);
    if !(arguments.engines.take_any_javascript() && syntax::is_well_formed(&program)) {
        load(source.clone()).map_err(|error| Refusal::of_load(&source, error))?;
    }
    arguments.engines.require_javascript(matches!(program, Program::Bytecode(_)))?;
    signals::clean_up_on_signal()?;
    let setup = workers::setup(&arguments.flags, &arguments.engines, None, console)?;
    let mut checker = Checker::new(setup.clone());
    let summary = checker.check_afresh(&program)?.summary;
    let Some(failure) = summary.failure else {
        let why = match summary.unfinished {
            Some(Unfinished::Refused(reason)) => format!("it is refused: {reason}"),
            Some(unfinished) => unfinished.reason().to_owned(),
            None => "it does not fail `check`".to_owned(),
        };
        let refusal = Refusal::usage(format!("there is nothing to reduce in {}: {why}", source.name));
        return Err(refusal
            .with_help("give the options that make `check` fail, such as --eager, --fault or --engine"));
    };

    let Some(confirmed) = checker.confirm(&program, &failure)? else {
        let why = format!("it failed once, and not when it was run again: {}", failure.headline());
        return Err(Refusal::usage(format!("there is nothing to reduce in {}: {why}", source.name)));
    };

    signals::stop_on_signal(setup.stop.clone())?;
    let spinner = ProgressBar::new_spinner();
    let go_on = |smallest: &Program| {
        spinner.set_message(format!("reducing: {}", line_count(smallest)));
        !setup.is_stopped() && arguments.seconds.is_none_or(|limit| start.elapsed() < limit)
    };
    let (reduced, confirmed) = checker.reduce(&program, &confirmed, go_on)?;
    let failure = &confirmed.failure;
    spinner.finish_and_clear();
    let guilty = checker.blame(&reduced, failure)?;

    if !console.json {
        let seconds = start.elapsed().as_secs_f64();
        console.tell(&format!("{}\n", confirmed.report()));
        console.tell(&format!(
            "reduced from {} to {} in {seconds:.1} s\n",
            line_count(&program),
            line_count(&reduced)
        ));
        console.tell(&match &guilty {
            Some((pass, evidence)) => format!("the guilty pass is `{pass}`: {evidence}\n"),
            None if failure.engine.is_some() => String::new(),
            None if setup.is_stopped() => "stopped before the guilty pass was found\n".to_owned(),
            None => "no pass is refuted, and leaving out any one does not help\n".to_owned(),
        });
        console.print_verbatim(reduced.text());
        return Ok(Status::Ok);
    }
    console.print_json(&json!({
        "result": "ok",
        "program": reduced.text(),
        "kind": failure.kind,
        "pass": guilty.map(|(pass, _)| pass),
        "likely_cause": confirmed.cause(),
        "report": confirmed.report(),
        "lines_before": program.text().lines().count(),
        "lines_after": reduced.text().lines().count(),
    }));
    Ok(Status::Ok)
}

fn line_count(program: &Program) -> String {
    counted(program.text().lines().count(), "line")
}
