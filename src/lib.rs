#![doc = include_str!("../docs/library.md")]
// Under `internals` everything is public, so these two are checked by a build without it.
#![cfg_attr(not(feature = "internals"), deny(missing_docs, unnameable_types))]
// Some of the runtime and the harness is there for the command line alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

/// Like `pub use`, for what is no part of the API. The rest of the crate can use it, and under `internals` so
/// can this crate's own tests, benchmarks and fuzz targets.
macro_rules! internal_use {
    ($($paths:tt)*) => {
        #[cfg(feature = "internals")]
        #[doc(hidden)]
        pub use self::{$($paths)*};
        #[cfg(not(feature = "internals"))]
        #[allow(unused_imports, reason = "some are only for tests")]
        pub(crate) use self::{$($paths)*};
    };
}

// Each folder imports only from those before it.
mod names;

#[allow(unnameable_types, reason = "only by way of the runtime's heap")]
mod persistent;

pub mod bytecode;

pub mod frontend;

#[allow(
    unnameable_types,
    reason = "rustc counts `From<Object> for Value` and its like as ways to reach the heap"
)]
pub mod runtime;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod interpreter;
#[cfg(not(feature = "internals"))]
mod interpreter;

pub mod ir;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod evaluator;
#[cfg(not(feature = "internals"))]
mod evaluator;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod reference;
#[cfg(not(feature = "internals"))]
mod reference;

pub mod optimizer;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod validator;
#[cfg(not(feature = "internals"))]
mod validator;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod native;
#[cfg(not(feature = "internals"))]
mod native;

pub mod engine;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod testing;
#[cfg(not(feature = "internals"))]
mod testing;

#[cfg(feature = "cli")]
mod cli;

pub use bytecode::{Position, Source};
#[cfg(feature = "cli")]
pub use cli::main;
pub use engine::{Engine, EngineOptions, Failure, Forcing, Stats, Tier, Validation};
pub use optimizer::{Cancelled, CompilerOptions, Context, ExtraPass, Pass, Stage, analysis, edit};
pub use runtime::{Kinds, Location};
pub use testing::oracle::{
    Aspect, CheckOptions, Compilation, Exception, Mismatch, Observation, Outcome, PassReport, Refutation,
    Report, Side, StageVerdict, check, check_with,
};
pub use testing::{LoadError, fuzz, load};
pub use validator::{Budget, Counterexample, Rules, RulesError, Validator, Verdict};

// Their types and traits appear in the API.
pub use {cranelift_entity, rustc_hash, serde, smallvec};
