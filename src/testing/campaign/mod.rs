//! Generates and checks programs, in as many jobs as it is given, until it is told to stop.
//!
//! Each job is a thread with a worker process. It takes the next seeds, and when a program fails it
//! files that finding before it goes on.

mod findings;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

pub use findings::Finding;
use serde::Serialize;

use super::trial::{Coverage, Unfinished, Verdicts};
use super::{Court, FailureKind, Judge, Program, Recipe, Trial};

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
    pub court: Court,
    pub recipe: Recipe,
    pub first_seed: u64,
    /// Of all shards together.
    pub count: Option<u64>,
    pub duration: Option<Duration>,
    pub shard: Shard,
    pub jobs: usize,
    /// How many programs an outside engine gets in one run.
    pub batch: usize,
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
pub struct Tally {
    pub programs: u64,
    pub reached_native: u64,
    pub verdicts: Verdicts,
    /// The unknown verdicts, by pass and reason.
    pub doubts: BTreeMap<String, Group>,
    /// The programs that were not checked to their end, by reason.
    pub unfinished: BTreeMap<String, Group>,
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// Told of a campaign's course, from any of its threads.
pub trait Progress: Sync {
    fn checked(&self, _tally: &Tally) {}
    fn filed(&self, _finding: &Finding) {}
}

/// What the jobs share.
struct Running<'a> {
    campaign: &'a Campaign,
    progress: &'a dyn Progress,
    stop: &'a AtomicBool,
    start: Instant,
    tally: Mutex<Tally>,
}

impl Campaign {
    /// Setting `stop` ends it early, with every finding saved.
    pub fn run(&self, stop: &AtomicBool, progress: &dyn Progress) -> io::Result<Tally> {
        let running =
            Running { campaign: self, progress, stop, start: Instant::now(), tally: Mutex::default() };
        let seeds = Mutex::new(self.shard.seeds(self.first_seed, self.count));
        let take_seeds = || lock(&seeds).by_ref().take(self.batch).collect();
        let job = || running.job(take_seeds).inspect_err(|_| stop.store(true, Ordering::Relaxed));
        thread::scope(|scope| {
            let jobs: Vec<_> = (0..self.jobs).map(|_| scope.spawn(job)).collect();
            jobs.into_iter().try_for_each(|job| job.join().expect("a job does not panic"))
        })?;
        let mut tally = lock(&running.tally).clone();
        tally.findings.sort_by_key(|finding| finding.seed);
        Ok(tally)
    }
}

impl Running<'_> {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn is_over(&self) -> bool {
        let Campaign { duration, max_findings, .. } = self.campaign;
        let is_sure = |finding: &&Finding| finding.kind != FailureKind::NotInductive;
        self.is_stopped()
            || duration.is_some_and(|duration| self.start.elapsed() >= duration)
            || max_findings
                .is_some_and(|most| lock(&self.tally).findings.iter().filter(is_sure).count() >= most)
    }

    fn job(&self, take_seeds: impl Fn() -> Vec<u64>) -> io::Result<()> {
        let mut judge = Judge::new(self.campaign.court.clone());
        while !self.is_over() {
            let seeds = take_seeds();
            let programs: Vec<Program> =
                seeds.iter().map(|&seed| self.campaign.recipe.program(seed)).collect();
            let trials = judge.try_programs(&programs, self.campaign.with_coverage)?;
            // Ctrl-C reaches an outside engine too, and that is not its fault.
            if seeds.is_empty() || self.is_stopped() {
                break;
            }
            for ((seed, program), mut trial) in seeds.into_iter().zip(programs).zip(trials) {
                let failure = trial.failure.take();
                lock(&self.tally).add(seed, trial);
                failure.map_or(Ok(()), |failure| self.file(&mut judge, seed, &program, failure))?;
            }
            self.progress.checked(&lock(&self.tally));
        }
        Ok(())
    }
}

impl Tally {
    fn add(&mut self, seed: u64, trial: Trial) {
        self.programs += 1;
        self.reached_native += u64::from(trial.reached_native);
        self.verdicts.proved += trial.verdicts.proved;
        self.verdicts.refuted += trial.verdicts.refuted;
        self.verdicts.unknown += trial.verdicts.unknown;
        self.coverage.add(trial.coverage);
        trial.doubts.iter().for_each(|doubt| count(&mut self.doubts, doubt, seed));
        match &trial.unfinished {
            Some(Unfinished::Refused(reason)) => count(&mut self.unfinished, reason, seed),
            Some(Unfinished::TimedOut) => count(&mut self.unfinished, "the time limit ran out", seed),
            None => {}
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
