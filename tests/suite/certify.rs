//! Certified proofs, and the scripts that let another solver check them. The checker's own tests, with
//! the planted mistakes, are in `src/validator/logic/certify/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use phidelity::ir::Graph;
use phidelity::{Budget, Validator, Verdict};
use serde_json::Value;
use z3::{Config, SatResult, Solver};

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let paths: BTreeSet<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.into_iter().filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn graph(text: &str) -> Graph {
    phidelity::ir::text::parse(text).unwrap().graph
}

fn certifying(budget: Budget) -> Validator {
    let mut validator = Validator::new(budget);
    validator.certify();
    validator.record_queries();
    validator
}

fn report(command: &mut Command) -> Value {
    let output = command.args(["--certify", "--json"]).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stdout));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn phidelity(command: &str) -> Command {
    let mut phidelity = Command::new(env!("CARGO_BIN_EXE_phidelity"));
    phidelity.arg(command);
    phidelity
}

/// Certifies each of the cases, and gives the distinct scripts.
fn scripts_of_cases() -> BTreeSet<String> {
    let mut scripts = BTreeSet::new();
    for case in files_in(Path::new("tests/cases"), "js") {
        let folder = tempfile::tempdir().unwrap();
        let report = report(phidelity("check").arg(&case).arg("--emit-smt").arg(folder.path()));
        for compilation in report["compilations"].as_array().unwrap() {
            for pass in compilation["passes"].as_array().unwrap() {
                assert_eq!(pass["certified"], true, "{case:?}: {pass}");
            }
        }
        scripts.extend(files_in(folder.path(), "smt2").iter().map(|path| fs::read_to_string(path).unwrap()));
    }
    assert!(scripts.len() > 200, "only {} scripts", scripts.len());
    scripts
}

fn answer_of_z3(script: &str) -> SatResult {
    z3::with_z3_config(&Config::new(), || {
        let solver = Solver::new();
        solver.from_string(script.strip_suffix("(check-sat)\n").unwrap());
        solver.check()
    })
}

#[test]
fn every_case_is_certified_and_z3_confirms_its_scripts() {
    for script in scripts_of_cases().iter().step_by(10) {
        assert_eq!(answer_of_z3(script), SatResult::Unsat, "{script}");
    }
}

#[test]
#[ignore = "needs cvc5"]
fn cvc5_confirms_the_scripts_of_every_case() {
    let file = tempfile::Builder::new().suffix(".smt2").tempfile().unwrap();
    for script in scripts_of_cases() {
        fs::write(&file, &script).unwrap();
        let output = Command::new("cvc5").arg(file.path()).output().expect("cvc5 is installed");
        assert_eq!(String::from_utf8_lossy(&output.stdout), "unsat\n", "{script}");
    }
}

#[test]
fn generated_programs_are_certified() {
    for generator in ["js", "cfg"] {
        let folder = tempfile::tempdir().unwrap();
        let arguments = ["--generator", generator, "--seed", "1", "--count", "25", "--out"];
        let report = report(phidelity("fuzz").args(arguments).arg(folder.path()));
        let verdicts = &report["verdicts"];
        assert!(verdicts["certified"].as_u64().unwrap() > 50 && verdicts["unknown"] == 0, "{report}");
    }
}

#[test]
fn each_graphs_scripts_stand_alone() {
    for path in files_in(Path::new("tests/validator"), "ir") {
        let graph = graph(&fs::read_to_string(&path).unwrap());
        let mut validator = certifying(Budget::default());
        // The second time, z3 has answered every query before.
        for _ in 0..2 {
            let verdict = validator.validate(&graph);
            assert!(matches!(verdict, Verdict::Proved { .. }), "{path:?}: {verdict:?}");
            let scripts = validator.take_queries();
            assert!(!scripts.is_empty(), "{path:?}");
            assert!(scripts.iter().all(|script| answer_of_z3(script) == SatResult::Unsat), "{path:?}");
        }
    }
}

#[test]
fn a_step_that_z3_does_not_confirm_makes_the_graph_unknown() {
    // The simplifier proves this graph alone.
    let graph = graph(include_str!("../validator/own-guard.ir"));
    let budget = Budget { rlimit: 1, timeout_ms: None };
    assert!(matches!(Validator::new(budget).validate(&graph), Verdict::Proved { .. }));

    let mut cancelled = certifying(Budget::default());
    cancelled.cancel_on(std::sync::Arc::new(true.into()));
    for (mut validator, cause) in [(certifying(budget), "budget ran out"), (cancelled, "cancelled")] {
        let Verdict::Unknown { reason } = validator.validate(&graph) else { panic!("it is not unknown") };
        assert!(reason.contains(cause) && reason.contains("could not be confirmed"), "{reason}");
    }
}
