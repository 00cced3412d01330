//! Files a failure: runs it again, tells it from those already found, saves it, reduces it, and saves it again.
//!
//! A finding is three files, named after its seed: `17.js` is the smallest form so far,
//! `17.original.js` is what was generated, and `17.json` is the [`Finding`]. Each is written whole or
//! not at all, and all three exist before the reduction starts, so a kill loses nothing.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::supply::Candidate;
use super::{Running, count, lock};
use crate::testing::checker::{Checker, Confirmed};
use crate::testing::outside::Cause;
use crate::testing::{CheckFailure, FailureKind, Program, Recipe};

const VERSION: u32 = 1;
/// An outside engine's wrong values cannot be told apart until they are reduced, which is slow. After
/// this many, the rest are only counted.
const MAX_REDUCED_FOR_AN_ENGINE: u64 = 20;
/// How long a reduction may go on after the campaign's time is up.
const OVERTIME: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub version: u32,
    pub seed: u64,
    pub kind: FailureKind,
    /// Whether it failed again when it was run again. The first release did not ask.
    #[serde(default = "assume_that_it_reproduces")]
    pub reproduces: bool,
    pub file: PathBuf,
    /// The guilty pass, if it is known.
    pub pass: Option<String>,
    /// What the standard leaves open, if that is the likely cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likely_cause: Option<Cause>,
    pub summary: String,
    pub report: String,
    pub replay: String,
    pub recipe: Recipe,
    /// Where the program is from, if not from the recipe and the seed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// Whether the reduction ran to its end.
    pub reduced: bool,
    /// How far into the campaign it was found.
    pub seconds: f64,
    /// How many later programs failed the same way.
    pub duplicates: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsaved: Option<Unsaved>,
    symptom: String,
    /// For an outside engine, the operators and built-ins that are left once the program is reduced.
    #[serde(skip)]
    vocabulary: Option<BTreeSet<String>>,
}

fn assume_that_it_reproduces() -> bool {
    true
}

/// A finding whose files could not be written is in the report instead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsaved {
    pub error: String,
    pub program: String,
}

impl Finding {
    /// Whether it shows that something is wrong.
    pub fn is_certain(&self) -> bool {
        self.reproduces && self.kind != FailureKind::NotInductive
    }

    fn is_like(&self, other: &Finding) -> bool {
        (self.kind, self.reproduces, self.likely_cause) == (other.kind, other.reproduces, other.likely_cause)
            && (self.likely_cause.is_some() || (&self.symptom, &self.pass) == (&other.symptom, &other.pass))
    }

    fn original(&self) -> PathBuf {
        let extension = self.file.extension().unwrap_or_default().to_string_lossy();
        self.file.with_extension(format!("original.{extension}"))
    }

    fn record(&self) -> PathBuf {
        self.file.with_extension("json")
    }

    fn save(&mut self, original: &Program, smallest: &Program) {
        self.unsaved = None;
        let comment =
            |text: &str| format!("// {}\n", text.replace(['\n', '\r', '\u{2028}', '\u{2029}'], " "));
        let write = || {
            write_whole(&self.original(), original.text())?;
            write_whole(&self.file, &(comment(&self.summary) + &comment(&self.replay) + smallest.text()))?;
            write_whole(&self.record(), &(serde_json::to_string_pretty(self)? + "\n"))
        };
        if let Err(error) = write() {
            self.unsaved = Some(Unsaved { error: error.to_string(), program: smallest.text().to_owned() });
        }
    }
}

impl Running<'_> {
    pub(super) fn file(
        &self,
        checker: &mut Checker,
        candidate: &Candidate,
        first: CheckFailure,
    ) -> io::Result<()> {
        let program = &candidate.program;
        let Some(confirmed) = checker.confirm(program, &first)? else {
            let why = if self.is_stopped() { "the campaign was stopped first" } else { "it was run again" };
            let mut finding = self.new_finding(candidate, &first);
            finding.reproduces = false;
            finding.report += &format!("\nit did not reproduce: {why}");
            if self.add_if_new(&mut finding, program, 1) {
                self.progress.filed(&finding);
            }
            return Ok(());
        };
        // Nothing keeps a mutant from what the standard leaves open, as the generator is kept.
        if let Some(cause) = confirmed.cause().filter(|_| candidate.origin.is_some()) {
            count(&mut lock(&self.totals).allowed_differences, cause.explanation(), candidate.seed);
            return Ok(());
        }

        let failure = &confirmed.failure;
        let mut finding = self.new_finding(candidate, failure);
        (finding.report, finding.likely_cause) = (confirmed.report(), confirmed.cause());
        finding.pass = checker.blame(program, failure)?.map(|(pass, _)| pass);
        let needs_vocabulary =
            failure.engine.is_some() && failure.kind == FailureKind::Mismatch && confirmed.cause().is_none();
        if !self.add_if_new(
            &mut finding,
            program,
            if needs_vocabulary { MAX_REDUCED_FOR_AN_ENGINE } else { 1 },
        ) {
            return Ok(());
        }
        let reduced = self.reduce(checker, &mut finding, program, &confirmed)?;
        finding.vocabulary = needs_vocabulary.then(|| vocabulary(reduced.text()));
        self.replace(finding, program, &reduced);
        Ok(())
    }

    /// Saves it, unless `most_alike` have been found that are like it. Then it is only counted.
    fn add_if_new(&self, finding: &mut Finding, program: &Program, most_alike: u64) -> bool {
        let mut totals = lock(&self.totals);
        let mut alike: Vec<_> = totals.findings.iter_mut().filter(|known| known.is_like(finding)).collect();
        if alike.iter().map(|known| 1 + known.duplicates).sum::<u64>() >= most_alike {
            alike[0].duplicates += 1;
            return false;
        }
        finding.file = self.free_name(finding, program);
        finding.replay = format!("{} {}", self.campaign.replay, quoted(&finding.file));
        finding.save(program, program);
        totals.findings.push(finding.clone());
        true
    }

    fn reduce(
        &self,
        checker: &mut Checker,
        finding: &mut Finding,
        program: &Program,
        confirmed: &Confirmed,
    ) -> io::Result<Program> {
        let start = Instant::now();
        let is_late = || {
            self.campaign.duration.is_some_and(|limit| self.start.elapsed() > limit.saturating_add(OVERTIME))
        };
        let (reduced, confirmed) = checker.reduce(program, confirmed, |_| {
            finding.reduced =
                !self.is_stopped() && !is_late() && start.elapsed() < self.campaign.reduction_time;
            finding.reduced
        })?;
        (finding.summary, finding.report) = (confirmed.failure.headline().to_owned(), confirmed.report());
        Ok(reduced)
    }

    /// Puts a reduced finding in the place of its first form, or drops it if it is now like another.
    fn replace(&self, mut finding: Finding, original: &Program, reduced: &Program) {
        let mut totals = lock(&self.totals);
        let place =
            totals.findings.iter().position(|known| known.seed == finding.seed).expect("it was filed");
        finding.duplicates = totals.findings.remove(place).duplicates;
        let is_duplicate =
            |known: &&mut Finding| known.is_like(&finding) && known.vocabulary == finding.vocabulary;
        if let Some(known) = totals.findings.iter_mut().find(is_duplicate) {
            known.duplicates += 1 + finding.duplicates;
            for file in [finding.original(), finding.record(), finding.file] {
                _ = std::fs::remove_file(file);
            }
            return;
        }
        finding.save(original, reduced);
        self.progress.filed(&finding);
        totals.findings.push(finding);
    }

    fn new_finding(&self, candidate: &Candidate, failure: &CheckFailure) -> Finding {
        let Candidate { seed, program, origin, .. } = candidate;
        let apart = if failure.kind == FailureKind::NotInductive { "not-inductive/" } else { "" };
        Finding {
            version: VERSION,
            seed: *seed,
            kind: failure.kind,
            reproduces: true,
            file: self.campaign.folder.join(format!("{apart}{seed}.{}", program.extension())),
            pass: None,
            likely_cause: None,
            summary: failure.headline().to_owned(),
            report: failure.report.clone(),
            replay: String::new(),
            recipe: self.campaign.recipe,
            origin: origin.clone(),
            reduced: false,
            seconds: self.start.elapsed().as_millis() as f64 / 1e3,
            duplicates: 0,
            unsaved: None,
            symptom: failure.symptom.clone(),
            vocabulary: None,
        }
    }

    /// An earlier campaign's finding with the same seed is kept, unless this one is that one again.
    fn free_name(&self, finding: &Finding, program: &Program) -> PathBuf {
        let names = (1..).map(|attempt| match attempt {
            1 => finding.file.clone(),
            _ => finding.file.with_file_name(format!("{}-{attempt}.{}", finding.seed, program.extension())),
        });
        let is_free = |file: &PathBuf| {
            let record = std::fs::read(file.with_extension("json"));
            let replay = format!("{} {}", self.campaign.replay, quoted(file));
            let is_again = |earlier: Finding| {
                earlier.is_like(finding) && (earlier.recipe, earlier.replay) == (finding.recipe, replay)
            };
            record.map_or(!file.exists(), |record| serde_json::from_slice(&record).is_ok_and(is_again))
        };
        names.into_iter().find(is_free).expect("the names never run out")
    }
}

fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or(path.to_string(), String::from)
}

/// The arithmetic operators and the names after a dot.
fn vocabulary(text: &str) -> BTreeSet<String> {
    let operators = text.split(|letter| !"+-*/%&|^<>~".contains(letter));
    let members =
        text.split('.').skip(1).filter_map(|rest| rest.split(|letter: char| !letter.is_alphabetic()).next());
    operators.chain(members).map(str::to_owned).collect()
}

pub(super) fn write_whole(path: &Path, contents: &str) -> io::Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(contents.as_bytes())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
