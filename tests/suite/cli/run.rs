//! `run`, and how every command behaves in a shell.

use pretty_assertions::assert_eq;

use super::{Sandbox, repository};

#[test]
fn files_and_standard_input_share_one_scope() {
    let sandbox = Sandbox::with("a.js", "\u{feff}#!/usr/bin/env phidelity\r\nlet größe = 6;\r\n");
    assert_eq!(sandbox.shell("echo 'print(größe * 7)' | phidelity run a.js -").exits(0).stdout, "42\n");
}

#[test]
fn bytecode_runs_from_a_file_and_from_a_pipe() {
    let sandbox = Sandbox::with("a.js", "print(6 * 7)");
    sandbox.shell("phidelity dump a.js --function '(script)' --after bytecode > a.bc").exits(0);
    assert_eq!(sandbox.shell("phidelity run a.bc && phidelity run - < a.bc").exits(0).stdout, "42\n42\n");
}

#[test]
fn an_uncaught_exception_has_its_position_on_every_tier() {
    let sandbox = Sandbox::with(
        "a.js",
        "function f(i) {\n  if (i > 5000) throw new RangeError('far');\n}\nprint(1);\nfor (var i = 0; ; i++) f(i);",
    );
    for tier in ["interpreter", "reference", "ir", "native"] {
        let answer =
            sandbox.run(&["run", "--tier", tier, "a.js"]).exits(1).says("RangeError: far").says("a.js:2:17");
        assert_eq!(answer.stdout, "1\n");
    }
    let report = sandbox.run(&["run", "--json", "--stats", "a.js"]).exits(1).json();
    assert_eq!((&report["output"], &report["exception"]["line"]), (&"1\n".into(), &2.into()));
    assert!(report["stats"]["arithmetic_specialized"].as_u64() > Some(0));
}

#[test]
fn excess_is_a_range_error_under_a_cap_on_memory() {
    let sandbox = Sandbox::with(
        "a.js",
        "function attempt(f) { try { f(); } catch (error) { print(error.name); } }
         attempt(function deeper() { return deeper() + 1; });
         attempt(() => { for (let text = 'x'; ; ) text += text; });
         attempt(() => new Array(2 ** 32));",
    );
    for tier in ["interpreter", "reference", "ir", "native"] {
        let answer = sandbox.shell(&format!("ulimit -v 4194304; phidelity run --tier {tier} a.js")).exits(0);
        assert_eq!(answer.stdout, "RangeError\n".repeat(3));
    }
    sandbox.shell("ulimit -v 4194304; phidelity check a.js").exits(0);
}

#[test]
fn a_time_limit_stops_an_endless_loop() {
    let sandbox = Sandbox::with("a.js", "for (;;) { try { for (;;) {} } catch (error) {} }");
    for tier in ["interpreter", "reference", "ir", "native"] {
        sandbox.run(&["run", "--max-seconds=0.2", "--tier", tier, "a.js"]).exits(3).says("time limit");
    }
    assert_eq!(
        sandbox.run(&["check", "--json", "--max-seconds=0.2", "a.js"]).exits(3).json()["result"],
        "inconclusive"
    );
}

#[test]
fn only_proved_code_runs_under_validate() {
    let (sandbox, witness) = (Sandbox::new(), repository("tests/faults/wrong-upsilon.js"));
    let right = sandbox.run(&["run", "--tier=interpreter", &witness]).stdout;
    assert_ne!(sandbox.run(&["run", "--fault=wrong-upsilon", &witness]).stdout, right);
    let answer = sandbox.run(&["run", "--validate", "--fault=wrong-upsilon", &witness]).exits(0);
    assert_eq!(answer.says("pass `ssa` is refuted").stdout, right);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let answer =
        Sandbox::with("a.js", "for (;;) print(1)").shell("(phidelity run a.js; echo $? >&2) | head -n 1");
    assert_eq!((answer.stdout.as_str(), answer.stderr.as_str()), ("1\n", "0\n"));
}

#[test]
fn help_has_examples_and_the_version_has_z3() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--version"]).exits(0).says("\nz3 ");
    for command in ["", "check", "run", "dump", "validate"] {
        sandbox.shell(&format!("phidelity {command} --help")).exits(0).says("Examples:");
    }
}

#[test]
fn a_full_heap_is_an_error_that_a_loop_can_catch() {
    let script = "const ballast = new Uint8Array(1e9);
        function fill() { let a; try { for (;;) a = [a, 1, 2, 3, 4, 5, 6, 7, 8, 9]; } catch (e) { return e.name; } }
        print(fill());
        try { for (let map = new Map(), i = 0; ; i++) map.set(i, i); } catch (e) { print(e.name); }";
    let sandbox = Sandbox::with("a.js", script);
    for tier in ["interpreter", "native"] {
        assert_eq!(sandbox.run(&["run", "--tier", tier, "a.js"]).exits(0).stdout, "RangeError\nRangeError\n");
    }
}
