//! The generators, the reducer, the fuzz targets, and the commands that use them.

mod commands;
mod generators;
mod reducer;
mod targets;

use std::fs;

use phidelity::bytecode::Source;
use phidelity::testing::{CheckOptions, Program, Summary};

fn eager(with_smt: bool) -> CheckOptions {
    let mut options = CheckOptions::default();
    options.eager = true;
    options.validate = options.validate.filter(|_| with_smt);
    options
}

/// What campaigns have found. Each file opens with what went wrong.
#[test]
fn regressions_are_proved_and_agree() {
    let files: Vec<_> =
        fs::read_dir("tests/regressions").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for path in files {
        let source = Source { name: path.display().to_string(), text: fs::read_to_string(&path).unwrap() };
        let summary = Summary::of(&Program::of(&source), &eager(true), false);
        assert_eq!(
            (summary.failure, summary.unfinished, summary.unknown_reasons),
            (None, None, vec![]),
            "{}",
            source.name
        );
    }
}
