//! The command line with a pass from outside, which must not run natively until it is proved.

use std::io::Write;
use std::process::{Command, Stdio};

const RIGHT: &str = env!("CARGO_BIN_EXE_double_by_adding");
const WRONG: &str = env!("CARGO_BIN_EXE_remainder_by_masking");
const PROGRAM: &str = "function f(x) { return x % 8; }
    for (var i = 0; i < 200; i++) f(i);
    print(f(-3));";

/// The exit code, standard output and standard error.
fn run(binary: &str, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(binary);
    command.args(arguments.split(' ')).arg("-").current_dir(env!("CARGO_TARGET_TMPDIR"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(PROGRAM.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

#[test]
fn run_proves_first_unless_it_is_told_not_to() {
    let (code, stdout, stderr) = run(WRONG, "run");
    assert_eq!((code, &*stdout), (0, "-3\n"));
    assert!(stderr.contains("`remainder-by-masking` is refuted"), "{stderr}");
    assert_eq!(run(WRONG, "run --run-unproved-passes").1, "5\n");
}

#[test]
fn check_without_smt_keeps_to_the_evaluator() {
    let (code, stdout, _) = run(RIGHT, "check --no-smt --require-native");
    assert!(code == 3 && stdout.contains("--run-unproved-passes"), "{stdout}");
    assert_eq!(run(RIGHT, "check --no-smt --require-native --run-unproved-passes").0, 0);
    assert_eq!(run(RIGHT, "check --require-native").0, 0);
    assert_eq!(run(WRONG, "check --no-smt --skip-ir").0, 1);
}

#[test]
fn dump_still_shows_assembly() {
    let (code, stdout, _) = run(RIGHT, "dump --function f --after asm");
    assert!(code == 0 && stdout.contains("ret"), "{stdout}");
}

#[test]
fn the_fuzz_target_finds_nothing_in_a_right_pass() {
    phidelity_release::fuzz_target(&[0, 7, 200, 31, 90, 4]);
}
