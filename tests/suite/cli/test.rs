//! `test`: what turns it red, what it finds in a folder, and its settings.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::{Sandbox, repository};

const HARNESS: &str = "function assert(ok) { if (!ok) throw new Error('it does not hold'); }";

/// Each program's file and result.
fn results(report: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["file"].as_str().unwrap(), it["result"].as_str().unwrap());
    report["programs"].as_array().unwrap().iter().map(line).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_throw_a_wrong_output_and_a_miscompile_each_fail() {
    let sandbox = Sandbox::with("t/harness.js", HARNESS);
    sandbox.write("t/fine.js", "assert(true); print(1)");
    sandbox.write("t/fine.out", "1\n");
    let command = "phidelity test --prelude t/harness.js --fault wrong-upsilon --jobs 2 --junit r.xml t";
    sandbox.shell(command).exits(0).says("1 test: 1 ok");

    sandbox.write("t/throws.js", "assert(false)");
    sandbox.write("t/prints.js", "print(1); print(2)");
    sandbox.write("t/prints.out", "1\n3\n");
    sandbox.write("t/wrong.js", fs::read(repository("tests/faults/wrong-upsilon.js")).unwrap());
    let report = sandbox.shell(&format!("{command} --json")).exits(1).json();
    assert_eq!(
        results(&report),
        ["t/fine.js ok", "t/prints.js wrong_output", "t/throws.js exception", "t/wrong.js refuted"]
    );
    let programs = &report["programs"];
    assert_eq!((&programs[0]["output"], &programs[0]["compilations"]), (&json!("1\n"), &json!([])));
    assert_eq!(programs[1]["mismatch"]["place"], "line 2 of the output");
    assert_eq!(programs[2]["summary"], "uncaught Error: it does not hold, at t/harness.js:1:32");
    let xml = fs::read_to_string(sandbox.path("r.xml")).unwrap();
    assert!(xml.contains(r#"failures="3""#) && xml.contains("it does not hold"), "{xml}");
}

#[test]
fn a_throw_fails_though_the_check_is_inconclusive() {
    let sandbox = Sandbox::with("a.js", "throw 1");
    sandbox.run(&["test", "--require-native", "a.js"]).exits(1).says("uncaught 1");
    sandbox.write("a.js", "for (;;) {}");
    sandbox.write("a.out", "never");
    sandbox.run(&["test", "--max-seconds=0.2", "a.js"]).exits(3).says("the time limit of 0.2 s ran out");
}

#[test]
fn expected_output_may_be_saved_in_any_editor() {
    let sandbox = Sandbox::with("A.JS", "print('é'); print(2)");
    for expected in ["é\r\n2\r\n".into(), "\u{feff}é\n2".into(), utf16("é\r\n2\r\n")] {
        sandbox.write("A.OUT", expected);
        sandbox.run(&["test", "."]).exits(0);
    }
    for wrong in ["é\n2\n\n", "é \n2\n", ""] {
        sandbox.write("A.OUT", wrong);
        sandbox.run(&["test", "."]).exits(1).says("wrong_output");
    }
    sandbox.write("A.OUT", b"\xe9\r\n2\r\n");
    sandbox.run(&["test", "."]).exits(2).says("A.OUT is not UTF-8");
}

#[test]
fn known_failures_do_not_fail_and_one_that_passes_is_reported() {
    let sandbox = Sandbox::with("t/deep/throws.js", "null.x");
    sandbox.write("t/broken.js", "(");
    sandbox.write("t/fixed.js", "");
    let list = "# why\r\ndeep\\throws.js  # a reason\r\n\r\n./broken.js\r\nfixed.js\r\ngone.js";
    for contents in [format!("\u{feff}{list}").into_bytes(), utf16(list)] {
        sandbox.write("t/known.txt", contents);
        let answer = sandbox.shell("phidelity test --known-failures t/known.txt --junit r.xml t").exits(0);
        let answer = answer.says("t/fixed.js passes").says("t/known.txt:6: there is no test");
        assert!(answer.stdout.ends_with("3 tests: 2 known_failure, 1 ok\n"), "{answer:?}");
    }
    assert_eq!(fs::read_to_string(sandbox.path("r.xml")).unwrap().matches("<skipped").count(), 2);
}

#[test]
fn a_folder_says_what_it_skips() {
    let sandbox = Sandbox::new();
    for name in ["a.js", "B.JS", "a.out", "c.mjs", "lost.out", "slow/d.js", "e-slow.js"] {
        sandbox.write(&format!("t/{name}"), "");
    }
    for name in [".#a.js", ".git/hook.js", "node_modules/x/index.js"] {
        sandbox.write(&format!("t/{name}"), "(");
    }
    sandbox.write("t/F.BC", fs::read(repository("tests/formats/version-1.bc")).unwrap());
    sandbox
        .shell("phidelity check t")
        .exits(0)
        .says("skipped 2 other files: t/c.mjs, t/lost.out\n5 programs");
    let report =
        sandbox.shell("phidelity test --json --exclude slow --exclude 't/*-slow.js' t t/a.js").json();
    assert_eq!(results(&report), ["t/B.JS ok", "t/F.BC ok", "t/a.js ok"]);
    assert_eq!(report["skipped_files"], json!(["t/c.mjs", "t/lost.out"]));
    sandbox.shell("phidelity test --exclude '*' t").exits(2).says("every program is excluded");
}

#[test]
fn shards_split_the_tests_and_fail_fast_skips_the_rest() {
    let sandbox = Sandbox::new();
    for (name, text) in [("a.js", ""), ("b.js", "throw 1"), ("c.js", "")] {
        sandbox.write(name, text);
    }
    let run = |flags: &str| results(&sandbox.shell(&format!("phidelity test --json . {flags}")).json());
    assert_eq!(run("--shard 1/2"), ["./a.js ok", "./c.js ok"]);
    assert_eq!(run("--shard 2/2"), ["./b.js exception"]);
    assert_eq!(run("--fail-fast"), ["./a.js ok", "./b.js exception", "./c.js skipped"]);
    sandbox.shell("phidelity test --shard 4/4 .").exits(0).says("0 tests");
}

#[test]
fn settings_are_relative_to_their_file_and_flags_replace_them() {
    let settings = "\u{feff}[test]\r\npaths = ['t']\r\nprelude = ['lib\\harness.js']\r\nexclude = ['b.js']\r\n\
                    jobs = 2\r\nmax-seconds = 60.5\r\neager = true\r\nno-smt = false\r\nforce-guards = true";
    let sandbox = Sandbox::with("phidelity.toml", settings);
    sandbox.write("lib/harness.js", HARNESS);
    sandbox.write("t/a.js", "for (var i = 0; i < 5; i++) assert(true)");
    sandbox.write("t/b.js", "assert(false)");
    sandbox.shell("phidelity test --require-native").exits(0).says("1 test: 1 ok");
    sandbox.shell("cd t && phidelity test").exits(0).says("1 test: 1 ok");
    sandbox.shell("phidelity test --exclude a.js -j1").exits(1).says("it does not hold");

    for (line, message) in [
        ("job = 2", "there is no setting `job`"),
        ("jobs = 0", "invalid value '0'"),
        ("eager = 'yes'", "`eager` must be true or false"),
        ("prelude = [1]", "must be a path"),
        ("jobs = ", "phidelity.toml:2"),
        ("[tests]", "unknown field `tests`"),
    ] {
        sandbox.write("phidelity.toml", format!("[test]\n{line}\n"));
        sandbox.shell("phidelity test t").exits(2).says(message).says("phidelity.toml:2");
    }
}

#[test]
fn check_shows_an_exception_and_the_report_holds_only_what_xml_allows() {
    let sandbox = Sandbox::with("t/a.js", r"throw new Error('odd \uffff\ufffe\u0001\ud800 ]]> text')");
    for (command, code) in [("check t", 0), ("check t/a.js", 0), ("test t", 1)] {
        sandbox.shell(&format!("phidelity {command} --junit r.xml")).exits(code).says("uncaught Error: odd");
        let xml = fs::read_to_string(sandbox.path("r.xml")).unwrap();
        assert!(xml.contains("uncaught Error: odd") && !xml.contains("]]>"), "{xml}");
        assert!(!xml.contains(['\u{ffff}', '\u{fffe}', '\u{1}']), "{xml}");
    }
}
