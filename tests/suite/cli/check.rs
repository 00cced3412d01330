//! `check`: its verdicts, exit codes and reports.

use std::fs;

use pretty_assertions::assert_eq;

use super::{Sandbox, passes, repository};

/// Most programs are proved by rewriting alone.
const NEEDS_THE_SOLVER: &str = "tests/cases/typeof-null-fold.js";

#[test]
fn the_demo_is_proved_runs_natively_and_bails_out() {
    let (sandbox, demo) = (Sandbox::new(), repository("examples/demo.js"));
    let report = sandbox.run(&["check", "--json", &demo]).exits(0).json();
    assert_eq!((&report["result"], &report["output"]), (&"ok".into(), &"332833500\n8999550005000\n".into()));
    assert!(passes(&report).count() > 10 && passes(&report).all(|pass| pass["verdict"] == "proved"));
    assert!(
        report["stats"]["native_entries"].as_u64() > Some(0)
            && report["stats"]["bailouts"].as_u64() > Some(0)
    );
    let functions = report["stats"]["functions"].as_array().unwrap();
    assert!(functions.iter().any(|function| function["bailouts"]["Overflow"] == 1), "{functions:?}");
    let text = sandbox.run(&["check", &demo]).says("all pipelines agree").stdout;
    assert!(!text.contains('\u{1b}'), "there is colour only on a terminal");
}

#[test]
fn a_refutation_comes_before_any_native_code() {
    for (fault, pass) in [("wrong-upsilon", "ssa"), ("int32-phi-takes-double", "specialize-phis")] {
        let (sandbox, witness) = (Sandbox::new(), repository(&format!("tests/faults/{fault}.js")));
        let report =
            sandbox.run(&["check", "--json", "--out=saved", "--fault", fault, &witness]).exits(1).json();
        assert_eq!(report["refutation"]["pass"], pass);
        assert_eq!(report["stats"]["native_entries"], 0);
        assert!(!report["refutation"]["counterexample"]["state"].as_array().unwrap().is_empty());
        assert_eq!(fs::read_dir(sandbox.path("saved")).unwrap().count(), 1);
    }
}

#[test]
fn a_mismatch_names_both_pipelines_and_the_place() {
    let hot = "function f(x) { var step; if (x) step = 1; else step = -1; return step; }
               for (var i = 0; i < 100; i++) f(i & 1);";
    for (ending, aspect, shown) in [
        ("print('same'); print(f(0), f(1))", "output", "line 2 of the output"),
        ("throw [f(0), f(1)]", "exception", "the uncaught exception"),
        ("var kept = { list: [{ x: f(0), y: f(1) }] }", "globals", "kept.list[0]."),
    ] {
        let sandbox = Sandbox::with("a.js", format!("{hot}\n{ending}"));
        let command = "phidelity check --no-smt --eager --fault wrong-upsilon a.js";
        sandbox.shell(command).exits(1).says("mismatch: interpreter and ir differ in").says(shown);
        assert_eq!(sandbox.shell(&format!("{command} --json")).json()["mismatch"]["aspect"], aspect);
    }
}

#[test]
fn without_the_ir_pipeline_a_mismatch_is_still_put_in_its_place() {
    let sandbox = Sandbox::new();
    for (fault, pipeline) in [("wrong-upsilon", "ir"), ("remainder-sign", "native")] {
        let witness = repository(&format!("tests/faults/{fault}.js"));
        let check = ["check", "--no-smt", "--skip-ir", &witness];
        sandbox.run(&check).exits(0).says("interpreter, reference and native agree");
        let report = sandbox.run(&[&check[..], &["--json", "--fault", fault]].concat()).exits(1).json();
        assert_eq!(report["mismatch"]["right"]["pipeline"], pipeline);
    }
}

#[test]
fn exceptions_randomness_and_the_clock_agree() {
    let sandbox = Sandbox::with("a.js", "print(Math.random(), Date.now());\nnull.x");
    let report = sandbox.run(&["check", "--json", "a.js"]).exits(0).json();
    assert_eq!(
        (&report["exception"]["name"], &report["exception"]["line"]),
        (&"TypeError".into(), &2.into())
    );
    sandbox.run(&["check", "a.js"]).exits(0).says("nothing was compiled");
    sandbox.run(&["check", "--require-native", "a.js"]).exits(3).says("no native code ran");
}

#[test]
fn an_exhausted_budget_is_never_a_proof() {
    let (sandbox, case) = (Sandbox::new(), repository(NEEDS_THE_SOLVER));
    let report = sandbox.run(&["check", "--json", "--rlimit=1", &case]).exits(3).json();
    assert!(passes(&report).any(|pass| pass["verdict"] == "unknown" && pass["reason"].is_string()));
    sandbox.run(&["check", "--rlimit=1", "--allow-unknown", &case]).exits(0).says("warning: the verdict on");
    let report = sandbox.run(&["check", "--json", "--no-smt", "--disable=gvn", &case]).exits(0).json();
    assert!(passes(&report).all(|pass| pass["verdict"] == "skipped" && pass["name"] != "gvn"));
}

#[test]
fn queries_are_written_as_smt_lib() {
    let sandbox = Sandbox::new();
    sandbox.run(&["check", "--emit-smt=queries", &repository(NEEDS_THE_SOLVER)]).exits(0);
    let first = fs::read_dir(sandbox.path("queries")).unwrap().next().unwrap().unwrap();
    assert!(fs::read_to_string(first.path()).unwrap().contains("(check-sat"));
}

#[test]
fn a_query_that_cannot_be_written_is_an_error() {
    let (sandbox, case) = (Sandbox::new(), repository(NEEDS_THE_SOLVER));
    let graph = repository("tests/validator/needs-the-solver.ir");
    let commands: [&[&str]; 4] = [
        &["check", &case],
        &["run", "--validate", &case],
        &["dump", "--format=html", "--function=(script)", &case],
        &["validate", &graph],
    ];
    for command in commands {
        let (folder, flag) = (sandbox.path(command[0]), format!("--emit-smt={}", command[0]));
        let command = [command, &[&flag, "--json"]].concat();
        sandbox.run(&command).exits(0);
        // Even the superuser cannot write to a folder as if it were a file.
        let first = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        fs::remove_file(&first).unwrap();
        fs::create_dir(&first).unwrap();
        assert_eq!(sandbox.run(&command).exits(2).says("cannot write").json()["error"]["kind"], "io");
    }
}

#[test]
fn a_folder_is_checked_one_program_at_a_time() {
    let sandbox = Sandbox::with("all/a.js", "let same = 1");
    sandbox.write("all/deep/b.js", "let same = 2");
    sandbox.write("all/notes.txt", "not a program");
    sandbox.run(&["check", "all"]).exits(0).says("[2/2] ok").says("2 programs: 2 ok");

    sandbox.write("all/<c>.js", "'<&\u{1}' +");
    sandbox.write("all/wrong.js", fs::read(repository("tests/faults/wrong-upsilon.js")).unwrap());
    let report =
        sandbox.run(&["check", "--json", "--fault=wrong-upsilon", "--junit=r.xml", "all"]).exits(1).json();
    assert_eq!(report["counts"], serde_json::json!({ "ok": 2, "refused": 1, "refuted": 1 }));
    let xml = fs::read_to_string(sandbox.path("r.xml")).unwrap();
    assert!(
        xml.contains(r#"tests="4""#) && xml.contains(r#"failures="1""#) && xml.contains(r#"errors="1""#),
        "{xml}"
    );
    assert!(xml.contains("&lt;c&gt;.js") && !xml.contains(['\u{1}', '\u{1b}']), "{xml}");
}
