//! Every case on every tier, and every planted fault on its witness.

use std::fs;

use pretty_assertions::assert_eq;

use super::{Sandbox, passes, repository};

/// Each program's path, and what V8, JavaScriptCore and SpiderMonkey all print.
fn cases() -> Vec<(String, String)> {
    let paths = fs::read_dir(repository("tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let programs = paths.filter(|path| path.extension().is_some_and(|extension| extension == "js"));
    let cases: Vec<_> = programs
        .map(|path| (path.display().to_string(), fs::read_to_string(path.with_extension("out")).unwrap()))
        .collect();
    assert!(!cases.is_empty());
    cases
}

/// Each fault's name, its pass, and the path of its witness.
fn faults() -> Vec<[String; 3]> {
    let listing = Sandbox::new().run(&["faults"]).exits(0).stdout;
    let parse = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        [words[0].to_owned(), words[1].to_owned(), repository(&format!("tests/faults/{}.js", words[0]))]
    };
    assert!(listing.lines().count() >= 40);
    listing.lines().map(parse).collect()
}

#[test]
fn each_case_prints_the_same_on_every_tier() {
    let sandbox = Sandbox::new();
    let modes: [&[&str]; 8] = [
        &["--tier=interpreter"],
        &["--tier=reference"],
        &["--tier=ir"],
        &["--tier=native"],
        &["--tier=ir", "--eager"],
        &["--eager"],
        &["--force-guards"],
        &["--eager", "--force-guards=every:7"],
    ];
    for (path, expected) in cases() {
        for mode in modes {
            assert_eq!(
                sandbox.run(&[&["run", &path], mode].concat()).exits(0).stdout,
                expected,
                "{path} {mode:?}"
            );
        }
    }
}

#[test]
fn each_case_is_proved_and_runs_natively() {
    let sandbox = Sandbox::new();
    for (path, expected) in cases() {
        let report = sandbox.run(&["check", "--json", "--require-native", &path]).exits(0).json();
        assert_eq!(report["output"], expected, "{path}");
        assert!(passes(&report).all(|pass| pass["verdict"] == "proved"), "{path}");
    }
}

#[test]
fn each_witness_is_clean_without_its_fault() {
    Sandbox::new().run(&["check", "--require-native", &repository("tests/faults")]).exits(0);
}

#[test]
fn each_fault_is_caught_and_a_refutation_replays() {
    let sandbox = Sandbox::new();
    let (mut missed, mut refuted_on_meaning) = (Vec::new(), 0);
    for [name, pass, witness] in faults() {
        let answer = sandbox.run(&["check", "--json", "--fault", &name, &witness]);
        if answer.code != Some(1) {
            missed.push(format!("{name}: exit {:?}", answer.code));
            continue;
        }
        let report = answer.json();
        let refutation = &report["refutation"];
        if report["result"] == "refuted" {
            if refutation["pass"] != pass {
                missed.push(format!("{name}: blames {}", refutation["pass"]));
            }
            refuted_on_meaning += usize::from(refutation["counterexample"]["structural"] == false);
            sandbox.run(&["validate", refutation["saved"].as_str().unwrap()]).exits(1);
        } else {
            assert_eq!(report["result"], "mismatch", "{name}");
        }
    }
    assert_eq!(missed, [""; 0]);
    assert!(refuted_on_meaning >= 30, "{refuted_on_meaning}");
}
