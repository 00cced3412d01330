//! `phidelity fuzz`: a campaign, its progress line and its report.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::engines::EngineFlags;
use super::generate::{RecipeFlags, random_seed};
use super::options::{CheckFlags, parse_seconds, parse_shard};
use super::report::{self, coloured, counted};
use super::{signals, workers};
use crate::ir::{BailoutKind, Opcode};
use crate::optimizer::BUILD;
use crate::testing::campaign::{Campaign, Finding, Group, Progress, Shard, Totals};
use crate::testing::{Counts, Coverage, Dialect, FailureKind, Generator, VerdictCounts};

const EXAMPLES: &str = "\
It compiles eagerly, and with neither --count nor --seconds it runs until Ctrl-C. --max-seconds is for
each program.

Examples:
  phidelity fuzz --seconds 60 --jobs 4
  phidelity fuzz --generator cfg --seed 1 --count 1000 --coverage
  phidelity fuzz --no-smt --seed 1 --count 100000 --shard 2/8
  phidelity fuzz --no-smt --engine 'jsc --forceEagerCompilation=true' --batch 50";

/// How often a log that is no terminal gets a progress line.
const LOG_PERIOD_SECONDS: u64 = 10;
const MAX_GROUPS_LISTED: usize = 8;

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
    engines: EngineFlags,
    /// Give node, jsc or SpiderMonkey this many programs at a time, each in a fresh realm
    #[arg(long, value_name = "N", default_value_t = 1, requires = "commands")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    batch: u16,
    #[command(flatten)]
    flags: CheckFlags,
}

pub fn run(mut arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    arguments.flags.compiler.eager = true;
    let engines = arguments.engines.start(arguments.recipe.generator == Generator::Cfg)?;
    let campaign = Campaign {
        recipe: arguments.recipe.recipe(if engines.is_empty() { Dialect::Quick } else { Dialect::Portable }),
        setup: workers::setup(&arguments.flags, engines, console)?,
        first_seed: arguments.seed.unwrap_or_else(random_seed),
        count: arguments.count,
        duration: arguments.seconds,
        shard: arguments.shard.unwrap_or(Shard::WHOLE),
        jobs: arguments.jobs.into(),
        batch: arguments.batch.into(),
        with_coverage: arguments.coverage,
        max_findings: arguments.max_findings.map(usize::from),
        reduction_time: Duration::from_secs(arguments.reduce_seconds.into()),
        folder: arguments.out.clone(),
        replay: workers::replay_command(&arguments.flags, &arguments.engines, console),
    };
    require_writable(&campaign)?;
    console.tell(&format!(
        "fuzzing {} from seed {}\n",
        campaign.recipe.generator.name(),
        campaign.first_seed
    ));
    if arguments.flags.no_smt && arguments.flags.compiler.native_needs_proof(&console.passes) {
        console.tell(&report::unproved_passes_warning());
    }
    signals::stop_on_signal(campaign.setup.stop.clone())?;
    let reporter =
        Reporter { line: ProgressBar::new_spinner(), start: Instant::now(), lines_logged: AtomicU64::new(0) };
    let totals = campaign.run(&reporter);
    reporter.line.finish_and_clear();
    let mut totals = totals?;
    if arguments.coverage {
        list_unreached(&mut totals.coverage, &arguments.flags, console)?;
    }
    Ok(conclude(&campaign, &totals, reporter.start.elapsed(), console))
}

/// Better to learn now than at the first finding. The folder is made only when there is one.
fn require_writable(campaign: &Campaign) -> Result<(), Refusal> {
    let nearest = campaign.folder.ancestors().find(|folder| folder.exists()).unwrap_or(".".as_ref());
    let refuse =
        |error| Refusal::new("io", format!("cannot save findings in {}: {error}", campaign.folder.display()));
    tempfile::tempfile_in(nearest).map(drop).map_err(refuse)
}

struct Reporter {
    line: ProgressBar,
    start: Instant,
    lines_logged: AtomicU64,
}

impl Progress for Reporter {
    fn checked(&self, totals: &Totals) {
        let elapsed = self.start.elapsed();
        let line =
            || format!("{}; {}", progress_line(totals, elapsed), counted(totals.findings.len(), "finding"));
        let due = elapsed.as_secs() / LOG_PERIOD_SECONDS;
        if !self.line.is_hidden() {
            self.line.set_message(line());
        } else if self.lines_logged.fetch_max(due, Ordering::Relaxed) < due {
            anstream::eprintln!("{}", line());
        }
    }

    fn filed(&self, finding: &Finding) {
        self.line.suspend(|| anstream::eprintln!("found at seed {}: {}", finding.seed, finding.summary));
    }
}

fn progress_line(totals: &Totals, elapsed: Duration) -> String {
    let VerdictCounts { proved, certified, refuted, unknown } = totals.verdicts;
    let seconds = elapsed.as_secs_f64();
    let mut text = format!(
        "{} in {seconds:.1} s ({:.0} a second), {:.1}% native",
        counted(totals.programs as usize, "program"),
        totals.programs as f64 / seconds,
        100.0 * totals.reached_native as f64 / totals.programs.max(1) as f64,
    );
    if proved + refuted + unknown > 0 {
        text += &format!("; compilations: {proved} proved, {refuted} refuted, {unknown} unknown");
    }
    if certified > 0 {
        text += &format!("; {certified} certified");
    }
    text
}

fn conclude(campaign: &Campaign, totals: &Totals, elapsed: Duration, console: &Console) -> Status {
    let (not_inductive, findings): (Vec<_>, Vec<_>) =
        totals.findings.iter().partition(|finding| finding.kind == FailureKind::NotInductive);
    let unfinished: u64 = totals.unfinished.values().map(|group| group.count).sum();
    // A shard may have no seeds, and then there is nothing to be unsure of.
    let finished_none = unfinished == totals.programs && (unfinished > 0 || campaign.setup.is_stopped());
    let (result, status) = match &findings[..] {
        [] if !not_inductive.is_empty() || finished_none => ("inconclusive", Status::Inconclusive),
        [] => ("ok", Status::Ok),
        _ if findings.iter().all(|finding| finding.kind == FailureKind::Refuted) => {
            ("refuted", Status::Failed)
        }
        _ => ("mismatch", Status::Failed),
    };
    let text = || {
        let mut text = if campaign.with_coverage { coverage(&totals.coverage) } else { String::new() };
        text += &groups("unknown verdicts", &totals.unknown_reasons);
        text += &groups("programs that were not checked to their end", &totals.unfinished);
        text.extend(totals.findings.iter().map(describe));
        let outcome = counted(findings.len(), "finding");
        format!(
            "{text}{}\n{}: {outcome}, from seed {}\n",
            progress_line(totals, elapsed),
            coloured(result),
            campaign.first_seed
        )
    };
    let object = || {
        json!({
            "result": result,
            "seed": campaign.first_seed,
            "programs": totals.programs,
            "seconds": elapsed.as_millis() as f64 / 1e3,
            "reached_native": totals.reached_native,
            "verdicts": totals.verdicts,
            "findings": findings,
            "not_inductive": not_inductive,
            "unknown_reasons": totals.unknown_reasons,
            "unfinished": totals.unfinished,
            "coverage": campaign.with_coverage.then_some(&totals.coverage),
        })
    };
    console.answer(text, object);
    status
}

fn describe(finding: &Finding) -> String {
    let mut text =
        format!("{} at seed {}: {}\n", coloured(finding.kind.name()), finding.seed, finding.summary);
    if let Some(pass) = &finding.pass {
        text += &format!("  guilty pass: {pass}\n");
    }
    if finding.kind == FailureKind::Mismatch || finding.pass.is_none() {
        text.extend(finding.report.lines().skip(1).map(|line| format!("  {:.200}\n", line.trim_start())));
    }
    if finding.duplicates > 0 {
        text += &format!("  {} failed the same way\n", counted(finding.duplicates as usize, "more program"));
    }
    text + &format!("  replay: {}\n", finding.replay)
}

fn groups(title: &str, groups: &BTreeMap<String, Group>) -> String {
    let mut commonest: Vec<_> = groups.iter().collect();
    commonest.sort_by_key(|(_, group)| std::cmp::Reverse(group.count));
    let line = |(reason, group): (&String, &Group)| {
        format!("{:7}  {reason} (first at seed {})\n", group.count, group.first_seed)
    };
    let lines: String = commonest.into_iter().take(MAX_GROUPS_LISTED).map(line).collect();
    if lines.is_empty() { lines } else { format!("{title}\n{lines}") }
}

/// Gives a count of zero to all that could have been reached and was not.
fn list_unreached(coverage: &mut Coverage, flags: &CheckFlags, console: &Console) -> Result<(), Refusal> {
    let compiler = flags.compiler.options(&console.passes)?;
    add_zeros(&mut coverage.opcodes, Opcode::ALL.iter().map(|opcode| opcode.name()));
    add_zeros(&mut coverage.passes, compiler.passes().iter().map(|pass| pass.name()).chain([BUILD]));
    add_zeros(&mut coverage.bailouts, BailoutKind::ALL.iter().map(|kind| kind.name()));
    add_zeros(&mut coverage.shapes, Coverage::SHAPES);
    Ok(())
}

fn add_zeros<'a>(counts: &mut Counts, names: impl IntoIterator<Item = &'a str>) {
    for name in names {
        counts.entry(name.to_owned()).or_default();
    }
}

fn coverage(coverage: &Coverage) -> String {
    let table = |(title, counts): (&str, &Counts)| {
        let cells: Vec<String> = counts.iter().map(|(name, count)| format!("{count:8} {name:18}")).collect();
        let rows: String = cells.chunks(4).map(|row| row.concat().trim_end().to_owned() + "\n").collect();
        let reached = counts.values().filter(|&&count| count > 0).count();
        format!("{title} ({reached} of {} reached)\n{rows}", counts.len())
    };
    let tables = [
        ("programs with each opcode", &coverage.opcodes),
        ("programs with each shape of graph", &coverage.shapes),
        ("compilations that each pass changed", &coverage.passes),
        ("bailouts of each kind", &coverage.bailouts),
    ];
    tables.map(table).concat()
}
