//! Decides which program each seed stands for: a generated one, a script of the corpus, or a mutant.
//!
//! A program that reaches something new is kept as a parent of later mutants. A parent is picked by picking
//! one of the things that were reached, so programs that reach rare things are picked as often as any.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use indexmap::IndexMap;

use super::findings::write_whole;
use super::lock;
use crate::testing::checker::Checked;
use crate::testing::mutator::Script;
use crate::testing::{Program, Recipe};

/// A mutant may loop for ever. It gets this many times as long as its parent took,
const TIME_FACTOR: u32 = 5;
/// and this much more.
const SPARE_TIME: Duration = Duration::from_millis(250);
/// For a mutant of a program that was never run.
const UNTIMED_LIMIT: Duration = Duration::from_secs(2);
/// Splices make programs grow from one generation to the next. One that has grown this much has no children.
const MAX_GROWTH_BYTES: usize = 4 << 10;

/// What `--corpus`, `--mutate` and their like ask for.
#[derive(Default)]
pub struct MutationOptions {
    /// Each script's name and text.
    pub corpus: Vec<(String, String)>,
    /// Goes before each script of the corpus and its mutants, and is not mutated.
    pub prelude: String,
    /// The passes to steer toward.
    pub added_passes: Vec<String>,
    /// Where to save the programs that are kept.
    pub keep: Option<PathBuf>,
}

pub struct Candidate {
    pub seed: u64,
    pub program: Program,
    /// Where it is from, unless it is just what the recipe makes of the seed.
    pub origin: Option<String>,
    /// For the run that says what it should do.
    pub time_limit: Duration,
    pub is_mutant: bool,
    lineage: Lineage,
}

#[derive(Clone)]
struct Lineage {
    /// The script or the generated program that the mutants go back to.
    root: String,
    root_bytes: usize,
    /// How many bytes of the program are preludes.
    prelude_bytes: usize,
    is_of_the_corpus: bool,
}

struct Parent {
    script: Script,
    lineage: Lineage,
    time_limit: Duration,
}

#[derive(Default)]
struct Pool {
    /// The scripts of the corpus that have not been run yet, by their place in it.
    untried: Vec<usize>,
    /// Those that have been, and ran to their end.
    corpus: Vec<Arc<Parent>>,
    /// The first program that reached each thing.
    by_feature: IndexMap<String, Arc<Parent>>,
    /// The kept programs in which an added pass changed a graph.
    favoured: Vec<Arc<Parent>>,
}

pub struct Supply<'a> {
    recipe: Recipe,
    time_limit: Duration,
    options: Option<&'a MutationOptions>,
    pool: Mutex<Pool>,
}

impl<'a> Supply<'a> {
    pub fn new(recipe: Recipe, time_limit: Duration, options: Option<&'a MutationOptions>) -> Supply<'a> {
        let untried = (0..options.map_or(0, |options| options.corpus.len())).collect();
        Supply { recipe, time_limit, options, pool: Mutex::new(Pool { untried, ..Pool::default() }) }
    }

    pub fn candidate(&self, seed: u64) -> Candidate {
        let Some(options) = self.options else { return self.generated(seed) };
        let rng = &mut Rng::with_seed(seed);
        let parent = match rng.u8(..8) {
            0 | 1 => return self.generated(seed),
            2 => None,
            choice => {
                let mut pool = lock(&self.pool);
                // A large corpus is tried alongside the mutants of what has been tried so far.
                if !pool.untried.is_empty() && (choice < 5 || pool.corpus.is_empty()) {
                    let place = rng.usize(..pool.untried.len());
                    return self.of_corpus(seed, options, pool.untried.swap_remove(place));
                }
                pool.pick(rng)
            }
        };
        let parent = parent.or_else(|| self.parent(&self.generated(seed), UNTIMED_LIMIT));
        parent
            .and_then(|parent| self.mutant(seed, &parent, options, rng))
            .unwrap_or_else(|| self.generated(seed))
    }

    fn generated(&self, seed: u64) -> Candidate {
        let program = self.recipe.program(seed);
        let (root, root_bytes) = (format!("the program of seed {seed}"), program.text().len());
        let lineage = Lineage { root, root_bytes, prelude_bytes: 0, is_of_the_corpus: false };
        Candidate { seed, program, origin: None, time_limit: self.time_limit, lineage, is_mutant: false }
    }

    fn of_corpus(&self, seed: u64, options: &MutationOptions, index: usize) -> Candidate {
        let (name, text) = &options.corpus[index];
        let prelude_bytes = options.prelude.len();
        Candidate {
            seed,
            program: Program::JavaScript(options.prelude.clone() + text),
            origin: Some(name.clone()),
            time_limit: self.time_limit,
            lineage: Lineage {
                root: name.clone(),
                root_bytes: text.len(),
                prelude_bytes,
                is_of_the_corpus: true,
            },
            is_mutant: false,
        }
    }

    fn mutant(
        &self,
        seed: u64,
        parent: &Parent,
        options: &MutationOptions,
        rng: &mut Rng,
    ) -> Option<Candidate> {
        let donor = lock(&self.pool).pick(rng);
        let text = parent.script.mutate(donor.as_ref().map_or(&parent.script, |donor| &donor.script), rng)?;
        let prelude = &options.prelude[..parent.lineage.prelude_bytes];
        Some(Candidate {
            seed,
            program: Program::JavaScript(format!("{prelude}{text}")),
            origin: Some(format!("a mutant of {}", parent.lineage.root)),
            time_limit: parent.time_limit,
            lineage: parent.lineage.clone(),
            is_mutant: true,
        })
    }

    fn parent(&self, candidate: &Candidate, time_limit: Duration) -> Option<Arc<Parent>> {
        let text = &candidate.program.text()[candidate.lineage.prelude_bytes..];
        if text.len() > candidate.lineage.root_bytes + MAX_GROWTH_BYTES {
            return None;
        }
        let (lineage, time_limit) = (candidate.lineage.clone(), time_limit.min(self.time_limit));
        Some(Arc::new(Parent { script: Script::parse(text)?, lineage, time_limit }))
    }

    /// Says whether the program is kept for reaching something new.
    pub fn learn(&self, candidate: &Candidate, checked: &Checked, time: Duration) -> io::Result<bool> {
        let Some(options) = self.options else { return Ok(false) };
        // The mutants of a program that fails would mostly fail the same way.
        if checked.summary.unfinished.is_some() || checked.summary.failure.is_some() {
            return Ok(false);
        }
        let passes = &checked.summary.coverage.passes;
        let is_favoured = options.added_passes.iter().any(|pass| passes.contains_key(pass));
        let mut features = features(checked, is_favoured);
        let is_of_the_corpus = candidate.lineage.is_of_the_corpus && !candidate.is_mutant;
        {
            let pool = lock(&self.pool);
            features.retain(|feature| !pool.by_feature.contains_key(feature));
        }
        if features.is_empty() && !is_of_the_corpus {
            return Ok(false);
        }
        let Some(parent) = self.parent(candidate, time * TIME_FACTOR + SPARE_TIME) else { return Ok(false) };
        let mut pool = lock(&self.pool);
        for feature in features {
            pool.by_feature.entry(feature).or_insert_with(|| parent.clone());
        }
        if is_favoured {
            pool.favoured.push(parent.clone());
        }
        if is_of_the_corpus {
            pool.corpus.push(parent);
            return Ok(false);
        }
        if let Some(folder) = &options.keep {
            write_whole(&folder.join(format!("{}.js", candidate.seed)), candidate.program.text())?;
        }
        Ok(true)
    }
}

impl Pool {
    fn pick(&self, rng: &mut Rng) -> Option<Arc<Parent>> {
        for preferred in [&self.favoured, &self.corpus] {
            if !preferred.is_empty() && rng.bool() {
                return rng.choice(preferred).cloned();
            }
        }
        rng.choice(self.by_feature.values()).or(rng.choice(&self.corpus)).cloned()
    }
}

/// What a program reached. It is new to reach an old thing in a graph that an added pass changes.
fn features(checked: &Checked, is_favoured: bool) -> Vec<String> {
    let coverage = &checked.summary.coverage;
    let sorts = [
        ("pair", &coverage.pairs),
        ("pass", &coverage.passes),
        ("bailout", &coverage.bailouts),
        ("shape", &coverage.shapes),
    ];
    let mut features = Vec::new();
    for (sort, counts) in sorts {
        features.extend(counts.keys().map(|name| format!("{sort} {name} {is_favoured}")));
    }
    features.extend(checked.tiers.iter().map(|(engine, tier)| format!("tier {tier} {engine}")));
    features
}
