//! `--certify`, on each command that takes it.

use std::fs;

use super::{Sandbox, passes, repository};

#[test]
fn only_a_certified_pass_says_so() {
    let sandbox = Sandbox::new();
    let (demo, graph) = (repository("examples/demo.js"), repository("tests/validator/needs-the-solver.ir"));
    for (command, file) in [("check", &demo), ("run", &demo), ("validate", &graph)] {
        let report = sandbox.run(&[command, "--json", "--certify", file]).exits(0).json();
        assert!(
            passes(&report).count() > 0 && passes(&report).all(|pass| pass["certified"] == true),
            "{report}"
        );
    }
    let plain = sandbox.run(&["check", "--json", &demo]).exits(0).json();
    assert!(passes(&plain).all(|pass| pass.get("certified").is_none()));
    sandbox.run(&["check", "--certify", "--no-smt", &demo]).exits(2);
}

#[test]
fn a_step_that_is_not_confirmed_leaves_the_stage_unknown() {
    let (sandbox, demo) = (Sandbox::new(), repository("examples/demo.js"));
    let report = sandbox.run(&["check", "--json", "--certify", "--rlimit=1", &demo]).exits(3).json();
    assert!(passes(&report).any(|pass| pass["verdict"] == "unknown"));
    assert!(passes(&report).all(|pass| (pass["verdict"] == "proved") == (pass["certified"] == true)));
}

#[test]
fn a_campaign_counts_what_is_certified() {
    let verdicts = |flags: &str| {
        let line = format!("phidelity fuzz --json --seed 1 --count 3 --length 1 {flags}");
        Sandbox::new().shell(&line).exits(0).json()["verdicts"].take()
    };
    let certifying = verdicts("--certify");
    assert!(certifying["certified"] == certifying["proved"] && certifying["proved"] != 0, "{certifying}");
    assert_eq!(verdicts("")["certified"], 0);
}

#[test]
fn the_scripts_are_named_after_their_passes_and_expect_unsat() {
    let (sandbox, demo) = (Sandbox::new(), repository("examples/demo.js"));
    let report = sandbox.run(&["check", "--json", "--certify", "--emit-smt=scripts", &demo]).exits(0).json();
    let files: Vec<_> =
        fs::read_dir(sandbox.path("scripts")).unwrap().map(|entry| entry.unwrap().path()).collect();
    for pass in passes(&report).filter(|pass| pass["changed"] == true) {
        let ending = format!("-{}.smt2", pass["name"].as_str().unwrap());
        assert!(files.iter().any(|file| file.to_str().unwrap().ends_with(&ending)), "{ending}");
    }
    for file in files {
        let ends_with = |pass: &str| file.to_str().unwrap().ends_with(&format!("-{pass}.smt2"));
        assert!(passes(&report).any(|pass| ends_with(pass["name"].as_str().unwrap())), "{file:?}");
        let script = fs::read_to_string(&file).unwrap();
        assert!(script.contains("(check-sat)") && !script.contains(":status sat"), "{file:?}");
    }
}
