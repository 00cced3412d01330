//! `phidelity gen`: prints one random program.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::{Console, Status};
use super::diagnostic::Refusal;
use crate::testing::{Dialect, Generator, Recipe};

const EXAMPLES: &str = "\
Examples:
  phidelity gen --seed 17 | phidelity check --eager -
  phidelity gen --generator cfg --seed 17 --quick          the program that `fuzz` made of that seed
  phidelity gen --from-bytes fuzz/artifacts/pipeline_js/crash-1a2b";

#[derive(Args, Clone)]
pub struct RecipeFlags {
    /// What to generate
    #[arg(long, value_enum, default_value_t = Generator::Js)]
    pub generator: Generator,
    /// How many hot functions a program has
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    size: u16,
    /// The most statements, or blocks, in a hot function; short ones are checked faster
    #[arg(long, value_name = "N", default_value_t = Recipe::full_length() as u8,
          value_parser = clap::value_parser!(u8).range(1..=Recipe::full_length() as i64))]
    length: u8,
}

impl RecipeFlags {
    pub fn recipe(&self, dialect: Dialect) -> Recipe {
        Recipe { generator: self.generator, dialect, size: self.size.into(), length: self.length.into() }
    }
}

/// Print one random program
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    recipe: RecipeFlags,
    /// The same seed gives the same program on any machine [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Make the program that a fuzz target made of this file, such as a cargo-fuzz artifact
    #[arg(long, value_name = "FILE", conflicts_with = "seed")]
    from_bytes: Option<PathBuf>,
    /// Make it as `fuzz` does without `--engine`: with a short warm-up that needs `--eager`, and with
    /// what other engines may compute differently
    #[arg(long)]
    quick: bool,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    let is_quick = arguments.quick || arguments.from_bytes.is_some();
    let recipe = arguments.recipe.recipe(if is_quick { Dialect::Quick } else { Dialect::Portable });
    let (program, seed) = match &arguments.from_bytes {
        Some(path) => (recipe.program_from_bytes(&super::files::read_bytes(path)?.1), None),
        None => {
            let seed = arguments.seed.unwrap_or_else(random_seed);
            if arguments.seed.is_none() && !console.json {
                console.tell(&format!("seed {seed}\n"));
            }
            (recipe.program(seed), Some(seed))
        }
    };
    console.answer(
        || program.text().to_owned(),
        || json!({ "result": "ok", "seed": seed, "program": program.text() }),
    );
    Ok(Status::Ok)
}

/// Small enough that it, and the seeds after it, survive a JSON reader that knows only doubles.
pub fn random_seed() -> u64 {
    fastrand::u64(..1_000_000_000_000)
}
