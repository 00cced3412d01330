//! What `check` must not take for a mismatch, and the hangs that it must.

use super::{Sandbox, repository};

#[test]
fn a_pipeline_that_is_only_slow_has_not_hung() {
    // The reference graph has a phi for each local, so each trip costs it a thousand times more.
    let locals: String = (0..1500).map(|index| format!("var v{index};")).collect();
    let program = format!(
        "function f() {{ {locals} var s = 0; for (var i = 0; i < 100000; i++) s = (s + i) | 0; return s; }} f();"
    );
    Sandbox::with("a.js", program).run(&["check", "--no-smt", "a.js"]).exits(0).says("all pipelines agree");
}

#[test]
fn an_endless_loop_in_one_pipeline_is_a_mismatch() {
    let sandbox = Sandbox::with(
        "native.js",
        "function f(x) { return x % 4; }
         for (var i = 0; i < 200; i++) f(i);
         var n = -5; while (f(n) != -1) {}",
    );
    sandbox.write(
        "ir.js",
        "function f(n) { var i = 0; while (i != n) i++; return i; }
         for (var k = 0; k < 100; k++) f(k);",
    );
    for (pipeline, fault) in [("ir", "wrong-upsilon"), ("native", "remainder-sign")] {
        let command = format!("phidelity check --json --no-smt --fault {fault} {pipeline}.js");
        let mismatch = &sandbox.shell(&command).exits(1).json()["mismatch"];
        assert_eq!(mismatch["right"]["pipeline"], pipeline);
        assert!(mismatch["right"]["found"].as_str().unwrap().ends_with("as much work"), "{mismatch}");
    }
}

#[test]
fn pipelines_may_differ_once_the_heap_is_full() {
    let sandbox = Sandbox::with(
        "full.js",
        "var kept = [], n = 0;
         try {
           for (;;) { kept.push({ d: new Float64Array(20000) }); var garbage = { t: new Float64Array(3000) }; n++; }
         } catch (error) { kept = null; print(error.name, n); }",
    );
    sandbox.run(&["check", "full.js"]).exits(3).says("inconclusive: the heap reached its limit");

    // One request that could never fit excuses nothing.
    sandbox.write("huge.js", "try { new ArrayBuffer(2 ** 30 + 8); } catch (error) {}");
    let witness = repository("tests/faults/remainder-sign.js");
    sandbox
        .run(&["check", "--no-smt", "--fault=remainder-sign", "huge.js", &witness])
        .exits(1)
        .says("mismatch");
}
