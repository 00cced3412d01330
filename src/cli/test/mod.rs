//! `phidelity test`: each script under `check`, held to its own assertions and its expected output.

mod expectations;
mod settings;

use std::path::PathBuf;

use clap::Args;
use expectations::KnownFailures;
pub use settings::SETTINGS_FILE;

use super::check::ProgramFlags;
use super::console::{Console, Status};
use super::diagnostic::{self, Refusal};
use super::discovery::{self, Exclusions};
use super::each::Suite;
use super::files;
use super::junit::JUnit;
use super::options::parse_shard;
use crate::testing::campaign::Shard;

const EXAMPLES: &str = "\
A test fails if `check` does, if it throws, or if NAME.out stands beside NAME.js and the output differs.
Any flag can also be set under [test] in a phidelity.toml, as can `paths`.

Examples:
  phidelity test tests/
  phidelity test --prelude tests/harness.js --eager --jobs 4 --junit report.xml tests/";

/// Run each script under `check`, by itself, as a test
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Scripts, and folders of `.js` and `.bc` files
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run this before each test, in its global scope; may be repeated
    #[arg(long, value_name = "FILE")]
    prelude: Vec<PathBuf>,
    /// The tests that may fail: one path a line, relative to this file
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,
    /// Leave out the files and folders whose paths end like this; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// How many tests to run at once
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// Run only the Ith of N parts that do not overlap, counted from 1 or from 0
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Start no more tests once one has not passed
    #[arg(long)]
    fail_fast: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Take settings from this file [default: the nearest phidelity.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramFlags,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    let arguments = settings::apply(arguments, console)?;
    if arguments.paths.is_empty() {
        let help = format!("name a script or a folder, or set `paths` under [test] in a {SETTINGS_FILE}");
        return Err(Refusal::usage("there is nothing to test").with_help(help));
    }
    for prelude in &arguments.prelude {
        files::read(prelude)?;
    }
    if !arguments.program.engines.take_any_javascript() {
        files::load_scripts(&arguments.prelude)?;
    }
    let known_failures = match &arguments.known_failures {
        Some(path) => KnownFailures::read(path)?,
        None => KnownFailures::default(),
    };
    for complaint in &known_failures.complaints {
        console.tell(&diagnostic::warning(complaint));
    }

    let not_tests = arguments.prelude.iter().chain(&arguments.known_failures).chain(&arguments.junit);
    let mut found = discovery::find(&arguments.paths, &Exclusions::new(&arguments.exclude, not_tests)?)?;
    if let Some(shard) = arguments.shard {
        // Tests are numbered from 1, so that the first shard of several has the first.
        let numbers = shard.seeds(1, Some(found.programs.len() as u64));
        found.programs = numbers.map(|number| found.programs[number as usize - 1].clone()).collect();
    }
    let suite = Suite {
        program: &arguments.program,
        preludes: &arguments.prelude,
        jobs: arguments.jobs.into(),
        fail_fast: arguments.fail_fast,
        junit: arguments.junit.as_deref().map(|path| JUnit { path, command: "test" }),
        noun: "test",
    };
    let verbose = arguments.program.verbose;
    let conclusions = suite.run(&found, console, |path, conclusion| {
        expectations::judge(path, conclusion, verbose);
        known_failures.mark(path, conclusion);
    })?;
    Ok(suite.report(&found, &conclusions, console))
}
