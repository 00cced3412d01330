//! The reference's side of a proof: runs reference graphs on terms, under the facts of the path.
//!
//! The reference can pass a generic operation in two ways. If the optimized graph has the same one,
//! both take one unknown result. Otherwise the operation needs a *model*: what it does when some
//! precondition holds, which must be proved. Models are part of the trusted base.

mod allocations;
mod calls;
mod elements;
mod instances;
mod operators;
mod properties;
mod run;
mod specification;
#[cfg(test)]
mod tests;
mod virtuals;

pub use allocations::Virtual;
pub use run::{Activation, Destination, Machine, Traced};
pub use specification::{Action, Edge, Specification, Specifications};
