//! The differential oracle, and what feeds it and learns from it. `docs/fuzzing.md` is the manual.

pub mod campaign;
mod generate;
mod judge;
mod load;
pub mod mutation;
pub mod oracle;
pub mod outside;
mod program;
mod reduce;
pub mod targets;
mod trial;
pub mod worker;

pub use generate::{Audience, Generator, Recipe, bytes_from_seed};
pub use judge::{Court, Judge};
pub(crate) use load::is_bytecode;
pub use load::{LoadError, load};
pub use oracle::{CheckOptions, Outcome, Report, check, check_with};
pub use program::Program;
pub use reduce::reduce;
pub use trial::{Counts, Coverage, Failure, FailureKind, Trial, Unfinished, Verdicts};
