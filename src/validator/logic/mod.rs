//! Terms, and proofs about them. Nothing here knows about graphs or bytecode.
//!
//! A goal is settled by the first of these that can: it was simplified to `true` as it was built; z3
//! proves it from the facts near it; z3 proves it from all the facts, in ever more exact theories.

mod bounds;
mod facts;
mod memory;
mod prover;
mod replay;
pub mod rules;
mod search;
mod simplify;
pub mod smt;
mod solver;
mod steer;
mod term;
#[cfg(test)]
mod tests;

pub use facts::Mark;
pub use memory::select;
pub use prover::{Effort, Prover};
pub use replay::{Datum, Definitions, Replay, apply, dependencies};
pub use smt::Theory;
pub use solver::{Budget, forget_answers, z3_version};
pub use steer::BOUNDARY_NUMBERS;
pub use term::{Epoch, Head, Part, Sort, Term, Terms, Unknown};
