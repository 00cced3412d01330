//! Files a failure: tells it from those already found, saves it, reduces it, and saves it again.
//!
//! A finding is three files, named after its seed: `17.js` is the smallest form so far,
//! `17.original.js` is what was generated, and `17.json` is the [`Finding`]. Each is written whole or
//! not at all, and all three exist before the reduction starts, so a kill loses nothing.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Running, lock};
use crate::testing::checker::Checker;
use crate::testing::{CheckFailure, FailureKind, Program, Recipe};

const VERSION: u32 = 1;
/// An outside engine's failures cannot be told apart until they are reduced, which is slow. After
/// this many, the rest are only counted.
const MAX_REDUCED_FOR_AN_ENGINE: u64 = 20;
/// How long a reduction may go on after the campaign's time is up.
const OVERTIME: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub version: u32,
    pub seed: u64,
    pub kind: FailureKind,
    pub file: PathBuf,
    /// The guilty pass, if it is known.
    pub pass: Option<String>,
    pub summary: String,
    pub report: String,
    pub replay: String,
    pub recipe: Recipe,
    /// Whether the reduction ran to its end.
    pub reduced: bool,
    /// How far into the campaign it was found.
    pub seconds: f64,
    /// How many later programs failed the same way.
    pub duplicates: u64,
    symptom: String,
    /// For an outside engine, the operators and built-ins that are left once the program is reduced.
    #[serde(skip)]
    vocabulary: Option<BTreeSet<String>>,
}

impl Finding {
    fn describe(&mut self, failure: &CheckFailure) {
        (self.summary, self.report) = (failure.headline().to_owned(), failure.report.clone());
    }

    fn is_like(&self, other: &Finding) -> bool {
        (self.kind, &self.symptom, &self.pass) == (other.kind, &other.symptom, &other.pass)
    }

    fn original(&self) -> PathBuf {
        let extension = self.file.extension().unwrap_or_default().to_string_lossy();
        self.file.with_extension(format!("original.{extension}"))
    }

    fn record(&self) -> PathBuf {
        self.file.with_extension("json")
    }

    fn save(&self, program: &Program) -> io::Result<()> {
        let header = format!("// {}\n// {}\n", self.summary, self.replay);
        write_whole(&self.file, &(header + program.text()))?;
        write_whole(&self.record(), &(serde_json::to_string_pretty(self)? + "\n"))
    }
}

impl Running<'_> {
    pub(super) fn file(
        &self,
        checker: &mut Checker,
        seed: u64,
        program: &Program,
        failure: CheckFailure,
    ) -> io::Result<()> {
        let mut finding = self.new_finding(seed, program, &failure);
        finding.pass = checker.blame(program, &failure)?.map(|(pass, _)| pass);
        {
            let mut totals = lock(&self.totals);
            let alike = totals.findings.iter().filter(|known| known.is_like(&finding));
            let seen: u64 = alike.map(|known| 1 + known.duplicates).sum();
            let is_known = seen >= if failure.engine.is_some() { MAX_REDUCED_FOR_AN_ENGINE } else { 1 };
            if let Some(known) = totals.findings.iter_mut().find(|known| is_known && known.is_like(&finding))
            {
                known.duplicates += 1;
                return Ok(());
            }
            finding.file = self.free_name(&finding, program);
            finding.replay = format!("{} {}", self.campaign.replay, quoted(&finding.file));
            write_whole(&finding.original(), program.text())?;
            finding.save(program)?;
            totals.findings.push(finding.clone());
        }

        let start = Instant::now();
        let is_late = || {
            self.campaign.duration.is_some_and(|limit| self.start.elapsed() > limit.saturating_add(OVERTIME))
        };
        let (reduced, failure) = checker.reduce(program, &failure, |_| {
            finding.reduced =
                !self.is_stopped() && !is_late() && start.elapsed() < self.campaign.reduction_time;
            finding.reduced
        })?;
        finding.describe(&failure);
        finding.vocabulary = failure.engine.map(|_| vocabulary(reduced.text()));
        self.replace(finding, &reduced)
    }

    /// Puts a reduced finding in the place of its first form, or drops it if it is now like another.
    fn replace(&self, mut finding: Finding, reduced: &Program) -> io::Result<()> {
        let mut totals = lock(&self.totals);
        let place =
            totals.findings.iter().position(|known| known.seed == finding.seed).expect("it was filed");
        finding.duplicates = totals.findings.remove(place).duplicates;
        let is_duplicate =
            |known: &&mut Finding| known.is_like(&finding) && known.vocabulary == finding.vocabulary;
        if let Some(known) = totals.findings.iter_mut().find(is_duplicate) {
            known.duplicates += 1 + finding.duplicates;
            return [finding.original(), finding.record(), finding.file]
                .iter()
                .try_for_each(std::fs::remove_file);
        }
        finding.save(reduced)?;
        self.progress.filed(&finding);
        totals.findings.push(finding);
        Ok(())
    }

    fn new_finding(&self, seed: u64, program: &Program, failure: &CheckFailure) -> Finding {
        let apart = if failure.kind == FailureKind::NotInductive { "not-inductive/" } else { "" };
        Finding {
            version: VERSION,
            seed,
            kind: failure.kind,
            file: self.campaign.folder.join(format!("{apart}{seed}.{}", program.extension())),
            pass: None,
            summary: failure.headline().to_owned(),
            report: failure.report.clone(),
            replay: String::new(),
            recipe: self.campaign.recipe,
            reduced: false,
            seconds: self.start.elapsed().as_millis() as f64 / 1e3,
            duplicates: 0,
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

fn write_whole(path: &Path, contents: &str) -> io::Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(contents.as_bytes())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
