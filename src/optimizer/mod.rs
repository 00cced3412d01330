//! The optimizing compiler: the graph builder, one file for each pass, and the pass table.
//! `docs/passes.md` lists the passes. None of this is trusted: the validator proves each stage.

pub mod analysis;
mod budget;
mod build;
mod context;
mod dce;
mod dead_stores;
pub mod edit;
mod faults;
mod float32;
mod flush;
mod gvn;
mod insert_conversions;
mod licm;
mod pair_divisions;
mod peel_loops;
mod pipeline;
mod propagate_unbox;
mod range;
mod refcounts;
mod relax_guards;
mod reoptimize;
mod scalar_replacement;
mod specialize_generics;
mod specialize_phis;
mod ssa;
mod thread;
mod tracker;

pub use context::{Cancelled, Context};
pub use faults::Fault;
pub(crate) use pipeline::Built;
pub use pipeline::{CompilerOptions, ExtraPass, OptionsError, Pass, Stage};

internal_use! {
    context::{Failures, OsrRequest, Request},
    pipeline::{BUILD, BuiltinPass, PASSES, compile},
}
