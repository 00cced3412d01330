//! Random programs. A generator reads its choices from bytes, so that libFuzzer, bolero and a seed
//! all drive the same code.
//!
//! Every program ends, keeps its strings and arrays small, warms its functions up on tame arguments,
//! and then calls them with what the optimizer did not expect.

mod cfg;
mod choices;
mod js;
mod values;

use serde::{Deserialize, Serialize};

use super::Program;
use choices::Choices;

/// The calls that warm a function up, each with its own arguments.
const WARM_UP_CALLS: usize = 4;
/// How often they are repeated for an engine whose thresholds are not eager.
const WARM_UP_ROUNDS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    /// Readable JavaScript over the whole subset
    Js,
    /// Bytecode over random control-flow graphs
    Cfg,
}

impl Generator {
    pub fn name(self) -> &'static str {
        match self {
            Generator::Js => "js",
            Generator::Cfg => "cfg",
        }
    }
}

/// What a program may use. The same choices give the same functions for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    /// For this engine with eager thresholds. Warm-ups are short, and anything deterministic is allowed.
    #[serde(rename = "eager_engine")]
    Quick,
    /// For any engine. Functions run hundreds of times, and nothing is used that the standard leaves open.
    #[serde(rename = "any_engine")]
    Portable,
}

/// What kind of program to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub generator: Generator,
    #[serde(rename = "audience")]
    pub dialect: Dialect,
    /// How many hot functions, each with its helpers and its calls.
    pub size: usize,
    /// The most statements in a hot function. For `cfg` it is the most blocks, of which there are at least three.
    #[serde(default = "Recipe::full_length")]
    pub length: usize,
}

impl Recipe {
    /// More than a generator reads for one hot function, but for the rare long one.
    const BYTES_PER_FUNCTION: usize = 2048;

    pub const fn full_length() -> usize {
        8
    }

    /// One hot function for the eager engine: what a fuzz target checks.
    pub fn quick(generator: Generator) -> Recipe {
        Recipe { generator, dialect: Dialect::Quick, size: 1, length: Recipe::full_length() }
    }

    /// Any bytes will do. When they run out, each choice is the simplest one.
    pub fn program_from_bytes(self, bytes: &[u8]) -> Program {
        let choices = &mut Choices::new(bytes);
        match self.generator {
            Generator::Js => Program::JavaScript(js::program(choices, self)),
            Generator::Cfg => Program::Bytecode(cfg::program(choices, self)),
        }
    }

    pub fn program(self, seed: u64) -> Program {
        self.program_from_bytes(&bytes_from_seed(seed, self.size * Self::BYTES_PER_FUNCTION))
    }
}

/// SplitMix64. It is written out because a library's generator may change between releases, and a
/// seed must not.
pub fn bytes_from_seed(seed: u64, length: usize) -> Vec<u8> {
    let word = |index: u64| {
        let mut bits = seed.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    };
    (1..).flat_map(|index| word(index).to_le_bytes()).take(length).collect()
}
