#![doc = include_str!("../docs/library.md")]

// Each folder imports only from those before it. What is hidden is public only for this crate's own
// tests, benchmarks and fuzz targets.
mod names;

#[doc(hidden)]
pub mod bytecode;

#[doc(hidden)]
pub mod frontend;

#[doc(hidden)]
pub mod runtime;

#[doc(hidden)]
pub mod interpreter;

pub mod ir;

#[doc(hidden)]
pub mod evaluator;

#[doc(hidden)]
pub mod reference;

#[doc(hidden)]
pub mod optimizer;

#[doc(hidden)]
pub mod validator;

#[doc(hidden)]
pub mod x64;

#[doc(hidden)]
pub mod engine;

#[doc(hidden)]
pub mod testing;

mod cli;

pub use bytecode::{Position, Source};
pub use cli::main;
pub use engine::{Engine, Failure, Forcing, Options as EngineOptions, Stats, Tier, Validation};
pub use optimizer::{Cancelled, Context, ExtraPass, Options as CompilerOptions, Pass, Stage, analysis, edit};
pub use runtime::{Kinds, Location};
pub use testing::oracle::{
    Aspect, CheckOptions, Compilation, Exception, Mismatch, Observation, Outcome, PassReport, Refutation,
    Report, Side, StageVerdict, check, check_with,
};
pub use testing::targets::with_passes as fuzz;
pub use testing::{LoadError, load};
pub use validator::{Budget, Counterexample, Validator, Verdict};
