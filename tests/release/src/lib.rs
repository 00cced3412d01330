#![doc = include_str!("library.md")]

// The example's comment has a shell command, which would be taken for a doc test.
#[cfg(not(doctest))]
#[path = "bin/double_by_adding.rs"]
#[expect(dead_code, reason = "its `main` is for the example's own binary")]
mod my_pass;

/// The body of the fuzz target in the release's guide.
#[cfg(not(doctest))]
pub fn fuzz_target(bytes: &[u8]) {
    phidelity::fuzz(bytes, [phidelity::ExtraPass::new("gvn", my_pass::DoubleByAdding)]);
}

// The types that the release's signatures used, by the paths that they had.
pub use phidelity::bytecode::{Function, Op, Operation, Pc, TextError};
pub use phidelity::engine::{FunctionStats, Interrupter};
pub use phidelity::frontend::{FrontendError, FrontendErrorKind};
pub use phidelity::ir::{Info, Linkage, Stop};
pub use phidelity::optimizer::OptionsError;
pub use phidelity::runtime::{Class, Intrinsic, Value};
