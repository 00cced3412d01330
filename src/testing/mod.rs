//! The differential oracle, and what feeds it and learns from it.

mod load;
pub mod mutation;
pub mod oracle;

pub use load::{LoadError, load};
pub use oracle::{CheckOptions, Outcome, Report, check, check_with};
