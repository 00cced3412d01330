//! The command line: arguments, commands and reports. `docs/command-line.md` is its manual.

mod check;
mod conclusion;
mod console;
mod diagnostic;
mod discovery;
mod dump;
mod each;
mod engines;
mod faults;
mod files;
mod fuzz;
mod generate;
mod junit;
mod mutate;
mod observer;
mod options;
mod prove;
mod queries;
mod reduce;
mod report;
mod run;
mod shell;
mod signals;
mod test;
mod validate;
mod workers;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use serde_json::json;

use crate::optimizer::ExtraPass;
use crate::validator;
use console::{Console, Status};
use diagnostic::Refusal;

const EXAMPLES: &str = "\
Examples:
  phidelity check program.js                   prove each compilation, and compare all pipelines
  phidelity test tests/                        run each script under `check`, as a test
  phidelity run --stats program.js             run it, and count what the JIT did
  phidelity dump program.js --function f --after ssa > f.ir
  phidelity validate f.ir                      prove a graph, perhaps after editing it

Exit codes:
  0  all is well
  1  a mismatch or a refuted pass; for `run`, an uncaught exception; for `test`, a test that fails
  2  refused: usage, an unreadable file, a syntax error, an unsupported feature, a limit
  3  inconclusive: a verdict is unknown, or a budget ran out";

/// A speculative JIT for JavaScript that proves each of its compilations
#[derive(Parser)]
#[command(name = "phidelity", after_help = EXAMPLES, arg_required_else_help = true, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Write one JSON object to standard output, and nothing else
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Print the versions of phidelity and z3
    #[arg(long, short = 'V')]
    version: bool,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Arguments),
    Test(test::Arguments),
    Run(run::Arguments),
    Dump(dump::Arguments),
    Validate(validate::Arguments),
    Gen(generate::Arguments),
    Fuzz(fuzz::Arguments),
    Reduce(reduce::Arguments),
    /// Checks the programs that `fuzz` and `reduce` send it.
    #[command(hide = true)]
    Worker(options::CheckFlags),
    Mutate(mutate::Arguments),
    Prove(prove::Arguments),
    /// List the planted compiler faults, which `--fault` turns on
    Faults,
}

/// The whole `phidelity` command, on this process's arguments, with these passes added to the pipeline.
pub fn main(passes: impl IntoIterator<Item = ExtraPass>) -> ExitCode {
    let arguments = Arguments::try_parse();
    let json = match &arguments {
        Ok(arguments) => arguments.json,
        Err(_) => std::env::args_os().any(|argument| argument == "--json"),
    };
    let console = Console::new(json, passes.into_iter().collect());
    let status = match arguments {
        Ok(arguments) => dispatch(arguments, &console),
        Err(error) => explain_usage(&error, &console),
    };
    console.finish(status)
}

fn dispatch(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    match arguments.command {
        _ if arguments.version => version(console),
        Some(Command::Check(arguments)) => check::run(arguments, console),
        Some(Command::Test(arguments)) => test::run(arguments, console),
        Some(Command::Run(arguments)) => run::run(arguments, console),
        Some(Command::Dump(arguments)) => dump::run(arguments, console),
        Some(Command::Validate(arguments)) => validate::run(arguments, console),
        Some(Command::Gen(arguments)) => generate::run(arguments, console),
        Some(Command::Fuzz(arguments)) => fuzz::run(arguments, console),
        Some(Command::Reduce(arguments)) => reduce::run(arguments, console),
        Some(Command::Worker(flags)) => workers::serve(&flags, console),
        Some(Command::Mutate(arguments)) => mutate::run(arguments, console),
        Some(Command::Prove(arguments)) => prove::run(arguments, console),
        Some(Command::Faults) => Ok(faults::run(console)),
        None => {
            let error = Arguments::command().error(ErrorKind::MissingSubcommand, "a command is required");
            explain_usage(&error, console)
        }
    }
}

fn explain_usage(error: &clap::Error, console: &Console) -> Result<Status, Refusal> {
    let text = error.render();
    if !error.use_stderr() {
        console.answer(|| text.ansi().to_string(), || json!({ "result": "ok", "help": text.to_string() }));
        return Ok(Status::Ok);
    }
    if console.json {
        return Err(Refusal::usage(text.to_string().trim_start_matches("error: ").trim_end()));
    }
    console.tell(&text.ansi().to_string());
    Ok(Status::Refused)
}

fn version(console: &Console) -> Result<Status, Refusal> {
    let (version, z3) = (env!("CARGO_PKG_VERSION"), require_z3()?);
    console.answer(
        || format!("phidelity {version}\nz3 {z3}\n"),
        || json!({ "result": "ok", "version": version, "z3": z3 }),
    );
    Ok(Status::Ok)
}

/// The version of the z3 that is linked, unless it is too old.
fn require_z3() -> Result<String, Refusal> {
    validator::z3_version().map_err(|message| Refusal::new("setup", message))
}
