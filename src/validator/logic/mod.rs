//! Terms, and proofs about them. Nothing here knows about graphs or bytecode.
//!
//! A goal is settled by the first of these that can: it was simplified to `true` as it was built; z3
//! proves it from the facts near it; z3 proves it from all the facts, in ever more exact theories.
//! `certify` has z3 confirm the simplifier's work too.

mod bounds;
mod certify;
mod consequences;
mod facts;
mod failing_state;
mod goals;
mod kinds;
mod matching;
mod memory;
mod parse_rules;
mod prover;
mod replay;
pub mod rules;
mod search;
mod simplify;
pub mod smt;
pub(super) mod solver;
mod steer;
mod term;
#[cfg(test)]
mod tests;

pub use certify::VALIDATOR_BUG;
pub use failing_state::FailingState;
pub use prover::{Effort, Mark, Prover, select};
pub use replay::{Datum, Definitions, Reading, Replay, apply, element_from_bytes};
#[cfg(test)]
pub use smt::Theory;
#[cfg(feature = "internals")]
pub use solver::forget_answers;
pub use solver::{Budget, z3_version};
pub(super) use solver::{read_whole, set_budget};
pub use steer::BOUNDARY_NUMBERS;
pub(crate) use term::Sort;
pub use term::{Epoch, Head, Part, Term, Terms, Unknown};
