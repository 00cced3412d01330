//! `phidelity prove`, on the built-in rules and on planted ones.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

/// The exit code and standard output.
fn prove(arguments: &[&str], input: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phidelity"));
    let mut child =
        command.arg("prove").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

/// Checks only the rule `planted`, which is in this text.
fn plant(text: &str, options: &[&str]) -> (i32, Value) {
    let (code, output) = prove(&[&["-", "--json", "--only", "planted"], options].concat(), text);
    (code, serde_json::from_str(&output).unwrap())
}

#[test]
fn every_built_in_rule_is_as_declared_and_exports() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exported-rules");
    _ = fs::remove_dir_all(&folder);
    let (code, output) = prove(&["--json", "--emit-smt", folder.to_str().unwrap()], "");
    assert_eq!(code, 0, "{output}");
    let report: Value = serde_json::from_str(&output).unwrap();
    let count = |status: &str| report["counts"][status].as_u64().unwrap();
    assert!(count("assumed") + count("reduced_width") <= 3 && count("proved") > 60, "{}", report["counts"]);
    let is_fact = |rule: &&Value| rule["name"].as_str().unwrap().starts_with("x64.");
    let (facts, rules): (Vec<&Value>, Vec<&Value>) =
        report["rules"].as_array().unwrap().iter().partition(is_fact);
    let unproved: Vec<&Value> =
        facts.iter().filter(|fact| fact["status"] != "proved").map(|fact| &fact["name"]).collect();
    assert!(
        facts.len() > 10 && unproved == ["x64.round"] && folder.join("x64.wrap.smt2").exists(),
        "{facts:?}"
    );
    for rule in rules {
        assert!(rule["samples"].as_u64().unwrap() >= 50, "few samples meet the conditions: {rule}");
        let needs_option = rule["method"] == "bitwuzla" || rule["method"] == "exhaustion";
        assert_eq!(rule["status"] == "not_rechecked", needs_option, "{rule}");
        let script =
            fs::read_to_string(folder.join(format!("{}.smt2", rule["name"].as_str().unwrap()))).unwrap();
        let solver = z3::Solver::new();
        solver.from_string(script.strip_suffix("(check-sat)\n").unwrap());
        assert_eq!(solver.get_assertions().len(), 2, "z3 cannot read {script}");
    }
}

#[test]
fn a_false_lemma_is_rejected_with_a_counterexample() {
    let (code, output) =
        prove(&["-", "--only", "planted"], "rewrite planted(d: f64) by z3 f_add(d, 0.0) => d");
    let expected = "planted  refuted        for d = -0, it rewrites 0 to -0\n\nrefuted: 1 rule: 1 refuted\n";
    assert_eq!((code, output.as_str()), (1, expected));
}

#[test]
fn no_method_excuses_a_false_rule() {
    for method in ["z3", "integers", "bitwuzla", "exhaustion", "reduced_width \"x\"", "assumed \"x\""] {
        let (code, report) =
            plant(&format!("rewrite planted(a: i32) by {method} less(a, add(a, 1)) => true"), &[]);
        assert_eq!(
            (code, &report["rules"][0]["counterexample"]),
            (1, &json!({ "a": "2147483647" })),
            "{method}"
        );
    }
}

#[test]
fn the_solver_finds_what_sampling_misses() {
    for (text, value) in [
        ("rewrite planted(p: i32) by z3 same(p, -19088743) => false", "-19088743"),
        ("rewrite planted(p: i64) by z3 same(p, -81985529216486L) => false", "-81985529216486"),
        (
            "rewrite planted(p: i64) by integers f_equal(whole(p, false), -19088743.0) => false if fits54(p)",
            "-19088743",
        ),
        ("lemma planted(p: f64) by z3 f_neg(p): not(f_equal(f_neg(p), 1234.5))", "-1234.5"),
        ("rewrite planted(p: f32) by z3 same(widen(p), 1234.5) => false", "1234.5"),
        ("rewrite planted(p: value) by z3 same(p, box_number(1234.5)) => false", "1234.5"),
    ] {
        let (code, report) = plant(text, &[]);
        assert_eq!((code, &report["rules"][0]["counterexample"]), (1, &json!({ "p": value })), "{text}");
    }
}

#[test]
fn what_cannot_be_checked_is_unknown() {
    let hard = "rewrite planted(a: f32, b: f32) by z3 f_div(a, b) => narrow(f_div(widen(a), widen(b)))";
    let outside = "rewrite planted(a: i32) by bitwuzla add(a, 0) => a";
    for (text, options, reason) in [
        (hard, &["--rlimit", "1000"][..], "z3 gave up"),
        ("rewrite planted(a: i32) by z3 add(a, 1) => a if less(a, 0), less(0, a)", &[], "vacuous"),
        ("rewrite planted(a: i32) by assumed add(a, 0) => a", &[], "cites no proof"),
        ("rewrite planted(a: i32) by integers bit_or(a, 0) => a", &[], "theory lacks"),
        ("rewrite planted(x: i64) by exhaustion add(x, 0L) => x", &[], "32 bits"),
        ("rewrite planted(d: f64) by z3 pow(d, 0.0) => 1.0", &[], "no real counterexample"),
        (outside, &["--bitwuzla", "echo unknown"], "gave no answer"),
        (outside, &["--bitwuzla", "echo unsat; exit 1"], "gave no answer"),
        (outside, &["--bitwuzla", "echo sat"], "no real counterexample"),
    ] {
        let (code, report) = plant(text, options);
        assert!(
            code == 3 && report["rules"][0]["detail"].as_str().unwrap().contains(reason),
            "{text}: {report}"
        );
    }
}

#[test]
fn an_outside_solver_is_given_the_script() {
    let solver = "grep -q 'assert (not (= (add.i32' && echo unsat";
    let (code, report) = plant("rewrite planted(a: i32) by bitwuzla add(a, 0) => a", &["--bitwuzla", solver]);
    assert_eq!((code, &report["rules"][0]["status"]), (0, &json!("proved")));
}

#[test]
fn a_malformed_rule_is_refused_with_a_message() {
    let deep = format!("rewrite planted(b: bool) by z3 {}b", "not(".repeat(10_000));
    for (text, message) in [
        ("rewrite planted(a: i32) by z3 add(a, 0L) => a", "`add` does not take (i32, i64)"),
        ("rewrite planted(a: i32) by z3 ite(a) => a", "`ite` does not take (i32)"),
        ("rewrite planted(a: i32) by z3 add(a, 0) => 0.5", "of sort f64, and must be i32"),
        ("rewrite planted(a: i32) by z3 add(a, 0) => a if a", "must be bool"),
        ("lemma planted(a: i32) by z3 add(a, 0): a", "must be bool"),
        ("rewrite planted(a: i32) by z3 a => a", "a trigger must apply a primitive"),
        ("rewrite planted(a: i32, b: i32) by z3 clz(a) => b", "does not mention `b`"),
        ("rewrite planted(a: i32, a: i32) by z3 clz(a) => a", "already a parameter"),
        ("rewrite planted(m: memory) by z3 same(m, m) => true", "a sort"),
        ("rewrite planted(a: i32) by faith add(a, 0) => a", "a method"),
        ("rewrite planted(a: i32) by z3 plus(a, 0) => a", "a primitive"),
        ("rewrite planted(a: i32) by z3 add(a, 0) =>", "a term"),
        ("rewrite add_zero(a: i32) by z3 add(a, 0) => a", "already a rule `add_zero`"),
        ("", "no rule `planted`"),
        (&deep, "nest more than"),
    ] {
        let (code, report) = plant(text, &[]);
        assert!(code == 2 && report.to_string().contains(message), "{message}: {report}");
    }
}
