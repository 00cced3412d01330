//! `fuzz` in a binary with a pass from outside.

use std::fs;
use std::path::Path;
use std::process::Command;

const WRONG: &str = env!("CARGO_BIN_EXE_remainder_by_masking");

/// The exit code, and both streams.
fn fuzz(folder: &Path, flags: &str) -> (i32, String) {
    let mut command = Command::new(WRONG);
    command.args(["fuzz", "--seed=1", "--length=1", "--reduce-seconds=0"]).args(flags.split(' '));
    let output = command.current_dir(folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_pass_that_never_ran_is_named_and_a_corpus_steers_toward_it() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("campaigns");
    fs::create_dir_all(folder.join("corpus")).unwrap();
    let (code, report) = fuzz(&folder, "--count=1");
    assert!(code == 0 && report.contains("`remainder-by-masking` never changed a graph"), "{report}");

    fs::write(
        folder.join("corpus/a.js"),
        "function f(x) { return x % 8; } for (var i = 0; i < 9; i++) f(i);",
    )
    .unwrap();
    let (code, report) = fuzz(&folder, "--count=20 --max-findings=1 --corpus=corpus");
    assert!(code == 1 && !report.contains("never changed"), "{report}");
    let replay = report.lines().find_map(|line| line.strip_prefix("  replay: ")).unwrap();
    let replayed = Command::new("sh").args(["-c", replay]).current_dir(&folder).output().unwrap();
    assert!(
        String::from_utf8_lossy(&replayed.stdout).contains("`remainder-by-masking` is refuted"),
        "{replay}"
    );
}
