//! Generates and checks programs, in as many jobs as it is given, until it is told to stop.
//!
//! Each job is a thread with a worker process. It takes the next seed, and when a program fails it
//! files that finding before it goes on.

mod findings;
mod supply;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

pub use findings::Finding;
use indexmap::IndexMap;
use serde::Serialize;
pub use supply::MutationOptions;
use supply::Supply;

use super::checker::{Checked, Checker, CheckerSetup, Processes};
use super::worker::CheckRequest;
use super::{Coverage, Recipe, Unfinished, VerdictCounts};

/// One of several parts of a campaign. It has the seeds that leave `index` when divided by `count`, so
/// parts may be numbered from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Its share of `count` seeds from `first` on, or of all that follow.
    pub fn seeds(self, first: u64, count: Option<u64>) -> impl Iterator<Item = u64> {
        let parts = u128::from(self.count);
        let skipped = (u128::from(self.index) + parts - u128::from(first) % parts) % parts;
        let offsets = (skipped as u64..count.unwrap_or(u64::MAX)).step_by(self.count as usize);
        offsets.map_while(move |offset| first.checked_add(offset))
    }
}

pub struct Campaign {
    pub setup: CheckerSetup,
    pub recipe: Recipe,
    pub first_seed: u64,
    /// Of all shards together.
    pub count: Option<u64>,
    pub duration: Option<Duration>,
    pub shard: Shard,
    pub jobs: usize,
    /// With `None`, each program is what the recipe makes of its seed.
    pub mutation: Option<MutationOptions>,
    pub with_coverage: bool,
    /// Ends the campaign once it has this many findings.
    pub max_findings: Option<usize>,
    /// How long to reduce each finding.
    pub reduction_time: Duration,
    pub folder: PathBuf,
    /// The command that checks a file as this campaign does, without the file.
    pub replay: String,
}

/// Programs of one sort, such as those with one reason for an unknown verdict.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Group {
    pub count: u64,
    pub first_seed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub programs: u64,
    pub reached_native: u64,
    /// How many programs were mutants, and how many of any sort were kept for reaching something new.
    pub mutants: u64,
    pub kept: u64,
    /// For each engine that tells, how many programs reached each of its tiers.
    pub tiers: IndexMap<String, IndexMap<&'static str, u64>>,
    pub verdicts: VerdictCounts,
    /// The unknown verdicts, by pass and reason.
    pub unknown_reasons: BTreeMap<String, Group>,
    /// The programs that were not checked to their end, by reason.
    pub unfinished: BTreeMap<String, Group>,
    /// The mutants on which engines differ as the standard allows, by cause.
    pub allowed_differences: BTreeMap<String, Group>,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// Told of a campaign's course, from any of its threads.
pub trait Progress: Sync {
    fn checked(&self, _tally: &Totals) {}
    fn filed(&self, _finding: &Finding) {}
}

/// What the jobs share.
struct Running<'a> {
    campaign: &'a Campaign,
    progress: &'a dyn Progress,
    start: Instant,
    supply: Supply<'a>,
    totals: Mutex<Totals>,
}

impl Campaign {
    /// The setup's `stop` ends it early, with every finding saved. So does an error.
    pub fn run(&self, progress: &dyn Progress) -> (Totals, io::Result<()>) {
        let mut totals = Totals::default();
        for (engine, _) in self.setup.engines.iter().filter(|(engine, _)| !engine.tier_names().is_empty()) {
            totals.tiers.insert(
                engine.command.clone(),
                engine.tier_names().into_iter().map(|tier| (tier, 0)).collect(),
            );
        }
        let supply = Supply::new(self.recipe, self.setup.time_limit, self.mutation.as_ref());
        let running =
            Running { campaign: self, progress, start: Instant::now(), supply, totals: Mutex::new(totals) };
        let seeds = Mutex::new(self.shard.seeds(self.first_seed, self.count));
        let next_seed = || lock(&seeds).next();
        let job = || running.job(next_seed).inspect_err(|_| self.setup.stop.store(true, Ordering::Relaxed));
        let ended = thread::scope(|scope| {
            let jobs: Vec<_> = (0..self.jobs).map(|_| scope.spawn(job)).collect();
            jobs.into_iter().try_for_each(|job| job.join().expect("a job does not panic"))
        });
        let mut totals = lock(&running.totals).clone();
        totals.findings.sort_by_key(|finding| finding.seed);
        (totals, ended)
    }
}

impl Running<'_> {
    fn is_stopped(&self) -> bool {
        self.campaign.setup.is_stopped()
    }

    fn is_over(&self) -> bool {
        let Campaign { duration, max_findings, .. } = self.campaign;
        self.is_stopped()
            || duration.is_some_and(|duration| self.start.elapsed() >= duration)
            || max_findings.is_some_and(|most| {
                lock(&self.totals).findings.iter().filter(|it| it.is_certain()).count() >= most
            })
    }

    fn job(&self, next_seed: impl Fn() -> Option<u64>) -> io::Result<()> {
        let Campaign { setup, with_coverage, mutation, .. } = self.campaign;
        let with_coverage = *with_coverage || mutation.is_some();
        let mut checker = Checker::new(setup.clone());
        while !self.is_over() {
            let Some(seed) = next_seed() else { break };
            let (candidate, start) = (self.supply.candidate(seed), Instant::now());
            let request = CheckRequest::new(candidate.program.clone(), candidate.time_limit);
            let mut checked = checker.check(
                &CheckRequest { with_coverage, ..request },
                setup.time_limit,
                Processes::Kept,
            )?;
            if checked.summary.unfinished == Some(Unfinished::Stopped) {
                break;
            }
            let is_kept = self.supply.learn(&candidate, &checked, start.elapsed())?;
            let failure = checked.summary.failure.take();
            {
                let mut totals = lock(&self.totals);
                totals.mutants += u64::from(candidate.is_mutant);
                totals.kept += u64::from(is_kept);
                totals.add(seed, checked);
            }
            if let Some(failure) = failure {
                self.file(&mut checker, &candidate, failure)?;
            }
            self.progress.checked(&lock(&self.totals));
        }
        Ok(())
    }
}

impl Totals {
    fn add(&mut self, seed: u64, Checked { summary, tiers, .. }: Checked) {
        for (engine, tier) in tiers {
            self.tiers[&engine][tier] += 1;
        }
        self.programs += 1;
        if summary.reached_native {
            self.reached_native += 1;
        }
        self.verdicts.proved += summary.verdicts.proved;
        self.verdicts.certified += summary.verdicts.certified;
        self.verdicts.refuted += summary.verdicts.refuted;
        self.verdicts.unknown += summary.verdicts.unknown;
        self.coverage.add(summary.coverage);
        for reason in &summary.unknown_reasons {
            count(&mut self.unknown_reasons, reason, seed);
        }
        if let Some(unfinished) = &summary.unfinished {
            count(&mut self.unfinished, unfinished.reason(), seed);
        }
    }
}

/// Reasons that differ only in the numbers that they mention are one.
fn count(groups: &mut BTreeMap<String, Group>, reason: &str, seed: u64) {
    const MAX_GROUPS: usize = 200;
    let blur = |word: &str| {
        let is_numbered = word
            .trim_start_matches(['(', '`', '-', 'v', 'b', 'r'])
            .starts_with(|first: char| first.is_ascii_digit());
        if is_numbered { "_" } else { word }.to_owned()
    };
    let mut name =
        reason.lines().next().unwrap_or_default().split(' ').map(blur).collect::<Vec<_>>().join(" ");
    if groups.len() >= MAX_GROUPS && !groups.contains_key(&name) {
        name = "other reasons".to_owned();
    }
    groups.entry(name).or_insert(Group { count: 0, first_seed: seed }).count += 1;
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("a job does not panic")
}
