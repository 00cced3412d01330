//! `fuzz --corpus`, and the mutator.

use std::fs;

use fastrand::Rng;
use phidelity::testing::mutator::{Script, silence_assertions};
use pretty_assertions::assert_eq;

use super::Sandbox;

const HARNESS: &str = "function assertEqual(a, b) { if (a !== b) throw new Error('found ' + a); }";
/// It passes, since the engine below is wrong only for a negative number.
const TEST: &str = "
    function digit(x) { return (x % 8).toPrecision(1); }
    for (var i = 0; i < 16; i++) assertEqual(digit(i), '' + (i & 7));";
const BUG: &str = "
    Number.prototype.toPrecision = (function (real) {
      return function (digits) { return real.call(Math.abs(this), digits); };
    })(Number.prototype.toPrecision);";

#[test]
fn a_mutant_of_a_passing_test_finds_a_bug() {
    let sandbox = Sandbox::with("t/harness.js", HARNESS);
    sandbox.write("t/digit.js", format!("\u{feff}#!/bin/js\r\n{TEST}"));
    sandbox.write("t/broken.js", "(");
    sandbox.write("bug.js", BUG);
    let flags =
        "--prelude t/harness.js --engine 'phidelity run --tier interpreter bug.js' --against interpreter";
    sandbox.shell(&format!("phidelity test {flags} t/digit.js")).exits(0);
    let campaign =
        "phidelity fuzz --json --seed 1 --length 1 --count 400 --max-findings 1 --reduce-seconds 0";
    let report = sandbox
        .shell(&format!("{campaign} --corpus t {flags}"))
        .exits(1)
        .says("t/broken.js is left out")
        .json();
    let finding = &report["findings"][0];
    assert_eq!(finding["origin"], "a mutant of t/digit.js", "{report}");
    sandbox.shell(finding["replay"].as_str().unwrap()).exits(1);
}

#[test]
fn programs_that_reach_something_new_are_kept_as_a_corpus() {
    let sandbox = Sandbox::new();
    let campaign = "phidelity fuzz --json --no-smt --seed 1 --length 1 --count 20";
    let report = sandbox.shell(&format!("{campaign} --keep kept")).exits(0).json();
    let kept = fs::read_dir(sandbox.path("kept")).unwrap().count();
    assert!(
        report["kept"] == kept && (1..20).contains(&kept) && report["mutants"].as_u64() > Some(5),
        "{report}"
    );
    sandbox.shell(&format!("{campaign} --corpus kept")).exits(0).says(&format!("using {kept} of"));
}

#[test]
fn a_corpus_with_nothing_to_use_is_refused() {
    let sandbox = Sandbox::with("t/broken.js", "(");
    sandbox.shell("phidelity fuzz --corpus t").exits(2).says("no script of the corpus can be used");
    sandbox.shell("phidelity fuzz --corpus missing").exits(2).says("cannot read missing");
    sandbox.shell("phidelity fuzz --mutate --generator cfg").exits(2).says("only JavaScript is mutated");
}

#[test]
fn mutants_keep_what_makes_a_script_hot() {
    let text = "const rounds = 1000;
        function sum(n, step) { var total = 0, k = 0; while (k < n) { total += k * step; k++; } return total; }
        for (let i = 0; i < rounds; i++) sum(50, i + 2);";
    let donor = Script::parse("function other(a, b) { a = Math.clz32(a) ^ b; return a; }").unwrap();
    let (script, rng) = (Script::parse(text).unwrap(), &mut Rng::with_seed(1));
    let mutants: Vec<String> = (0..100).filter_map(|_| script.mutate(&donor, rng)).collect();
    assert!(mutants.len() > 95);
    for mutant in &mutants {
        for kept in
            ["rounds = 1000;", "k = 0;", "while (k < n)", "k++;", "(let i = 0; i < rounds; i++)", "sum(50, "]
        {
            assert!(mutant.contains(kept), "{mutant}");
        }
    }
    let spliced: Vec<_> = mutants.iter().filter(|mutant| mutant.contains("clz32")).collect();
    assert!(!spliced.is_empty() && spliced.iter().all(|mutant| !mutant.contains("clz32(a)")), "{spliced:?}");
}

#[test]
fn only_assertions_are_silenced() {
    let text = "function assert(x) { if (!x) throw 'a'; } function f() { throw 'b'; } try { f(); } catch {} throw 'c'";
    assert_eq!(
        silence_assertions(text).unwrap(),
        "function assert(x) { if (!x) print(('a')); } function f() { throw 'b'; } try { f(); } catch {} print(('c'));"
    );
    assert_eq!(silence_assertions("function f() { throw 1; }").unwrap(), "function f() { print((1)); }");
}
