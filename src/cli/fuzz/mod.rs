//! `phidelity fuzz`: sets a campaign up, and shows its progress.

mod corpus;
mod totals;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use corpus::MutationFlags;
use indicatif::ProgressBar;

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::engines::EngineFlags;
use super::generate::{RecipeFlags, random_seed};
use super::options::{CheckFlags, parse_seconds, parse_shard};
use super::report::{self, counted};
use super::{signals, workers};
use crate::testing::campaign::{Campaign, Finding, Progress, Shard, Totals};
use crate::testing::{Dialect, Generator};

const EXAMPLES: &str = "\
It compiles eagerly, and with neither --count nor --seconds it runs until Ctrl-C. --max-seconds is for
each program.

Examples:
  phidelity fuzz --seconds 60 --jobs 4
  phidelity fuzz --generator cfg --seed 1 --count 1000 --coverage
  phidelity fuzz --no-smt --seed 1 --count 100000 --shard 2/8
  phidelity fuzz --corpus tests/ --prelude tests/harness.js
  phidelity fuzz --engine 'jsc --forceEagerCompilation=true' --against 'jsc --useJIT=false'";

/// How often a log that is no terminal gets a progress line.
const LOG_PERIOD_SECONDS: u64 = 10;

/// Generate and check programs; reduce and save those that fail
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    recipe: RecipeFlags,
    /// The first program's seed; the others follow it [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many programs, in all shards together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Stop after this many findings
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_findings: Option<u16>,
    /// How many worker processes
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// Check only the Ith of N parts that do not overlap, counted from 1 or from 0
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Where to save findings
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// How long to reduce each finding; 0 saves it as it is
    #[arg(long, value_name = "N", default_value_t = 30)]
    reduce_seconds: u32,
    /// Report how often each opcode, pass and kind of bailout was reached
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    mutation: MutationFlags,
    #[command(flatten)]
    engines: EngineFlags,
    /// The most programs that one process of node, jsc or SpiderMonkey runs, each in a fresh realm
    /// [default: 500, or 1 behind a wrapper]
    #[arg(long, value_name = "N", requires = "commands")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    batch: Option<u16>,
    #[command(flatten)]
    flags: CheckFlags,
}

pub fn run(mut arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    arguments.flags.compiler.eager = true;
    let is_bytecode = arguments.recipe.generator == Generator::Cfg;
    arguments.engines.require_javascript(is_bytecode)?;
    if is_bytecode && arguments.mutation.are_given() {
        return Err(Refusal::usage("only JavaScript is mutated, and `--generator cfg` makes bytecode"));
    }
    let dialect = if arguments.engines.commands.is_empty() { Dialect::Quick } else { Dialect::Portable };
    let setup =
        workers::setup(&arguments.flags, &arguments.engines, arguments.batch.map(usize::from), console)?;
    let runs_added_passes = setup.runs_all_pipelines() && !console.passes.is_empty();
    let campaign = Campaign {
        recipe: arguments.recipe.recipe(dialect),
        setup,
        first_seed: arguments.seed.unwrap_or_else(random_seed),
        count: arguments.count,
        duration: arguments.seconds,
        shard: arguments.shard.unwrap_or(Shard::WHOLE),
        jobs: arguments.jobs.into(),
        mutation: arguments.mutation.options(arguments.engines.take_any_javascript(), console)?,
        with_coverage: arguments.coverage || runs_added_passes,
        max_findings: arguments.max_findings.map(usize::from),
        reduction_time: Duration::from_secs(arguments.reduce_seconds.into()),
        folder: arguments.out.clone(),
        replay: workers::replay_command(&arguments.flags, &arguments.engines, console),
    };
    require_writable(&campaign.folder, "findings")?;
    if let Some(folder) = &arguments.mutation.keep {
        require_writable(folder, "programs")?;
    }
    console.tell(&format!(
        "fuzzing {} from seed {}\n",
        campaign.recipe.generator.name(),
        campaign.first_seed
    ));
    if runs_added_passes
        && arguments.flags.no_smt
        && arguments.flags.compiler.native_needs_proof(&console.passes)
    {
        console.tell(&report::unproved_passes_warning());
    }
    signals::stop_on_signal(campaign.setup.stop.clone())?;
    let (line, lines_logged) = (ProgressBar::new_spinner(), AtomicU64::new(0));
    let reporter = Reporter { campaign: &campaign, line, start: Instant::now(), lines_logged };
    let (mut totals, ended) = campaign.run(&reporter);
    reporter.line.finish_and_clear();
    if let Err(error) = ended {
        console.tell(&totals.findings.iter().map(totals::describe).collect::<String>());
        return Err(error.into());
    }
    if arguments.coverage {
        totals::list_unreached(&mut totals.coverage, &arguments.flags, console)?;
    }
    let mut idle_passes = Vec::new();
    for name in console.passes.iter().map(|extra| extra.pass.name()).filter(|_| runs_added_passes) {
        let is_disabled = arguments.flags.compiler.disable.iter().any(|disabled| disabled == name);
        let has_changed = totals.coverage.passes.get(name).is_some_and(|&changed| changed > 0);
        let is_blamed = totals.findings.iter().any(|finding| finding.pass.as_deref() == Some(name));
        if !is_disabled && !has_changed && !is_blamed {
            idle_passes.push(name);
        }
    }
    let elapsed = reporter.start.elapsed();
    Ok(totals::Report {
        campaign: &campaign,
        totals,
        elapsed,
        idle_passes,
        with_coverage: arguments.coverage,
    }
    .answer(console))
}

/// Better to learn now than at the first finding. The folder is made only when there is one.
fn require_writable(folder: &Path, what: &str) -> Result<(), Refusal> {
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(".".as_ref());
    let refuse = |error| Refusal::new("io", format!("cannot save {what} in {}: {error}", folder.display()));
    tempfile::tempfile_in(nearest).map(drop).map_err(refuse)
}

struct Reporter<'a> {
    campaign: &'a Campaign,
    line: ProgressBar,
    start: Instant,
    lines_logged: AtomicU64,
}

impl Progress for Reporter<'_> {
    fn checked(&self, totals: &Totals) {
        let elapsed = self.start.elapsed();
        let line = || {
            format!(
                "{}; {}",
                totals::progress_line(self.campaign, totals, elapsed),
                counted(totals.findings.len(), "finding")
            )
        };
        let due = elapsed.as_secs() / LOG_PERIOD_SECONDS;
        if !self.line.is_hidden() {
            self.line.set_message(line());
        } else if self.lines_logged.fetch_max(due, Ordering::Relaxed) < due {
            anstream::eprintln!("{}", line());
        }
    }

    fn filed(&self, finding: &Finding) {
        let verb = if finding.reproduces { "found" } else { "not reproduced" };
        self.line.suspend(|| anstream::eprintln!("{verb} at seed {}: {}", finding.seed, finding.summary));
    }
}
