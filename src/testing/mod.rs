//! The differential oracle, and what feeds it and learns from it. `docs/fuzzing.md` is the manual.

mod fuzz;
mod generate;
mod load;
pub mod oracle;
mod program;
mod summary;
#[cfg(feature = "internals")]
pub mod targets;

// Only the command line starts processes, writes files and mutates graphs.
#[cfg(feature = "cli")]
pub mod campaign;
#[cfg(feature = "cli")]
pub mod checker;
#[cfg(feature = "cli")]
pub mod children;
#[cfg(feature = "cli")]
pub mod mutation;
#[cfg(feature = "cli")]
pub mod mutator;
#[cfg(feature = "cli")]
pub mod outside;
#[cfg(feature = "cli")]
pub mod reduce;
#[cfg(feature = "cli")]
pub mod syntax;
#[cfg(feature = "cli")]
pub mod worker;

pub use fuzz::fuzz;
#[cfg(feature = "internals")]
pub use generate::bytes_from_seed;
pub use generate::{Dialect, Generator, Recipe};
pub(crate) use load::is_bytecode;
pub use load::{LoadError, load};
pub use oracle::{CheckOptions, Outcome, Report, check, check_with};
pub use program::Program;
pub use summary::{
    CheckFailure, Counts, Coverage, FailureKind, Summary, Transcript, Unfinished, VerdictCounts,
};
