//! Has z3 confirm each answer that the prover gives. `spec/certification.md` has the design.
//!
//! `claim` and `checker` are trusted. The rest only propose steps to the checker, so a mistake in them
//! can cost a proof and cannot give one.

pub use describe::VALIDATOR_BUG;

mod checker;
mod claim;
mod describe;
mod explain;
#[cfg(test)]
pub mod mistakes;
mod steps;
#[cfg(test)]
mod tests;

pub use checker::Checker;
pub use claim::{Claim, Reason};
pub use steps::Certifier;
