//! Checks the program that some bytes generate, as a fuzz target must: in this process, and with a panic
//! if it finds something.

use super::{CheckOptions, FailureKind, Generator, Recipe, Summary, Unfinished};
use crate::optimizer::{ExtraPass, Fault};
use crate::validator::logic::VALIDATOR_BUG;

/// The whole pipeline with these passes added to it, for a fuzz target of your own. The first byte
/// picks the generator.
pub fn fuzz(bytes: &[u8], passes: impl IntoIterator<Item = ExtraPass>) {
    let (first, rest) = bytes.split_first().unwrap_or((&0, bytes));
    let mut options = CheckOptions::default();
    options.compiler.extra_passes.extend(passes);
    check_generated(if first % 2 == 0 { Generator::Js } else { Generator::Cfg }, rest, options);
}

/// `PHIDELITY_FAULT=NAME` plants a fault, to see a target find it.
pub(super) fn check_generated(generator: Generator, bytes: &[u8], mut options: CheckOptions) {
    options.eager = true;
    let fault = std::env::var("PHIDELITY_FAULT").ok().filter(|name| !name.is_empty());
    options.compiler.fault =
        fault.map(|name| Fault::from_name(&name).expect("PHIDELITY_FAULT names no fault"));
    let program = Recipe::quick(generator).program_from_bytes(bytes);
    let summary = Summary::of(&program, &options, false);
    if let Some(Unfinished::Refused(reason)) = summary.unfinished {
        panic!("{}\nthis generated program is refused: {reason}", program.text());
    }
    if let Some(reason) = summary.unknown_reasons.iter().find(|reason| reason.contains(VALIDATOR_BUG)) {
        panic!("{}\n{reason}", program.text());
    }
    if let Some(failure) = summary.failure.filter(|failure| failure.kind != FailureKind::NotInductive) {
        panic!("{}\n{}", program.text(), failure.report);
    }
}
