//! Outside engines: findings must be true, and must stay the same bug. The engines are shell scripts, most
//! of them around `phidelity run`.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::Sandbox;

/// Only the empty program, with which an engine is tried out, lacks it.
const IS_A_PROGRAM: &str = r#"grep -q -e hot0 -e Word "$1""#;

/// The engine is `sh engine.sh`: these lines, and then `phidelity run`.
fn with_engine(lines: &str) -> Sandbox {
    Sandbox::with("engine.sh", format!("{lines}\nexec phidelity run --tier interpreter \"$@\""))
}

/// The same, with a script that the engine loads first.
fn with_preload(script: &str) -> Sandbox {
    let sandbox = with_engine("set -- preload.js \"$1\"");
    sandbox.write("preload.js", script);
    sandbox
}

fn run(sandbox: &Sandbox, line: &str, code: i32) -> Value {
    sandbox.shell(&format!("phidelity {line} --engine 'sh engine.sh' --json")).exits(code).json()
}

const FUZZ: &str = "fuzz --against interpreter --length 1 --seed 1 --count 3";

#[test]
fn a_failure_that_does_not_come_back_is_marked_so() {
    let sandbox = with_engine(&format!("{IS_A_PROGRAM} && mkdir once 2>/dev/null && exit 1"));
    let report = run(&sandbox, FUZZ, 3);
    let finding = &report["findings"][0];
    assert_eq!((&finding["reproduces"], &finding["pass"]), (&json!(false), &Value::Null), "{report}");

    sandbox.write("a.js", "var aWord;");
    fs::remove_dir(sandbox.path("once")).unwrap();
    assert!(run(&sandbox, "check a.js", 3)["reason"].as_str().unwrap().starts_with("once, and not"));
}

#[test]
fn an_engine_that_stops_starting_is_no_finding() {
    let sandbox = with_engine(&format!("{IS_A_PROGRAM} && touch broken; [ -e broken ] && exit 1"));
    sandbox.write("a.js", "var aWord;");
    for line in [FUZZ, "check a.js", "reduce a.js"] {
        assert_eq!(run(&sandbox, line, 2)["error"]["kind"], "engine", "{line}");
        fs::remove_file(sandbox.path("broken")).unwrap();
    }
    assert!(!sandbox.path("findings").exists());
}

#[test]
fn an_abort_after_the_end_marker_is_a_crash() {
    let sandbox = with_engine(&format!("{IS_A_PROGRAM} && phidelity run \"$1\" && kill -ABRT $$"));
    let report = run(&sandbox, &format!("{FUZZ} --reduce-seconds 0"), 1);
    let finding = &report["findings"][0];
    assert_eq!(
        [&finding["kind"], &finding["reproduces"], &finding["duplicates"]],
        [&json!("crash"), &json!(true), &json!(2)]
    );
    assert!(finding["report"].as_str().unwrap().contains("after the end marker"), "{report}");
}

#[test]
fn reduce_keeps_the_signal_and_the_message() {
    for other_crash in ["echo one >&2; kill -ABRT $$", "echo two >&2; kill -SEGV $$"] {
        let sandbox = with_engine(&format!(
            "grep -q aWord \"$1\" && grep -q bWord \"$1\" && echo one >&2 && kill -SEGV $$
             grep -q bWord \"$1\" && {{ {other_crash}; }}"
        ));
        sandbox.write("a.js", "var aWord;\nvar filler;\nvar bWord;\n");
        assert_eq!(run(&sandbox, "reduce a.js", 0)["program"], "var aWord;\nvar bWord;\n");
    }
}

#[test]
fn reduce_does_not_slip_to_a_global_of_the_shell() {
    let sandbox = with_preload("var size = 7; Math.sign = function () { return 5; };");
    sandbox.write(
        "a.js",
        "print(typeof size == 'undefined' ? 0 : 1);\nprint(Math.sign(1));\nfunction size() {}\n",
    );
    assert_eq!(run(&sandbox, "reduce a.js", 0)["program"], "print(Math.sign());\n");
}

const OTHER_WORDING: &str = "
    Object.create = (function (real) {
      return function (from) { if (from === undefined) throw new TypeError('undefined is worded otherwise'); return real(from); };
    })(Object.create);
    String.fromCharCode = function () { return 'wrong'; };";

#[test]
fn reduce_does_not_slip_to_a_message() {
    let sandbox = with_preload(OTHER_WORDING);
    let program =
        "try { Object.create(typeof last == 'function' ? null : undefined); } catch (e) { print(e.message); }
        print(String.fromCharCode(65));
        function last() {}";
    sandbox.write("a.js", program);
    let reduced = run(&sandbox, "reduce a.js", 0);
    assert!(reduced["program"].as_str().unwrap().contains("fromCharCode"), "{reduced}");
    assert_eq!(reduced["likely_cause"], Value::Null);
}

#[test]
fn what_the_standard_allows_is_named() {
    let overflow = "Math.sign = function () { throw new RangeError('Maximum call stack size exceeded'); };";
    let sandbox = with_preload(&format!("{OTHER_WORDING}{overflow}"));
    for (program, cause) in [
        ("try { Object.create(); } catch (e) { print(e.message); }", json!("message")),
        ("var n = 1; try { Math.sign(1); n++; } catch {} print(n)", json!("stack_depth")),
        ("print(String.fromCharCode(65))", Value::Null),
    ] {
        sandbox.write("a.js", program);
        assert_eq!(run(&sandbox, "check a.js", 1)["mismatch"]["likely_cause"], cause, "{program}");
    }
}

/// What a harness could give away.
const INTROSPECTION: &str = "
    class Stamp extends Date { tag() { return 1; } }
    var stamp = new Stamp(5);
    print(stamp instanceof Stamp, stamp.getTime(), stamp.tag(), +new Stamp(), stamp.constructor === Stamp);
    print(Date.name, Date.prototype.constructor === Date, Object.keys(Date), Object.keys(Math));
    print(print.name, print.length, Math.random.name, 'prototype' in Math.random, Date.now.name, 'é😀');
    throw function Named() {};";

#[test]
fn the_harness_does_not_show() {
    let sandbox = with_engine("");
    sandbox.write("a.js", INTROSPECTION);
    assert_eq!(run(&sandbox, "check a.js", 0)["exception"]["name"], "Named");
}

#[test]
#[ignore = "needs jsc, node, js102 and qjs"]
fn the_harness_does_not_show_in_real_engines() {
    let sandbox = Sandbox::with("a.js", "let shared = 1; print(Date.length)");
    sandbox.write("b.js", format!("print(shared); {INTROSPECTION}"));
    sandbox.write("package.json", r#"{ "type": "module" }"#);
    let engines = "--engine jsc --engine node --engine js102 --engine qjs";
    sandbox.shell(&format!("TMPDIR=$PWD phidelity check a.js b.js {engines}")).exits(0);
    sandbox.write("later.js", "Promise.resolve(1n).then(print)");
    let report =
        sandbox.shell(&format!("phidelity check --json later.js {engines} --against jsc")).exits(0).json();
    assert_eq!(report["output"], "1\n");
    sandbox.shell(&format!("phidelity fuzz --seed 1 --count 10 {engines} --against interpreter")).exits(0);
}

#[test]
fn nothing_is_left_behind() {
    // The engine is a wrapper whose own child stalls. It sends the signal once that child is there.
    let stall = |then: &str| format!("{IS_A_PROGRAM} && {{ sleep 1000 & echo $! >> ids; {then}; wait; }}");
    for (line, then, code) in [
        ("check a.js --max-seconds 1", ":", 1),
        ("check a.js", "kill -TERM $PPID", 143),
        ("reduce a.js", "kill -TERM $PPID", 143),
        ("test a.js", "kill -TERM $(cut -d' ' -f4 /proc/$PPID/stat)", 143),
        (FUZZ, "kill -INT $PPID", 3),
    ] {
        let sandbox = with_engine(&stall(then));
        sandbox.write("a.js", "var aWord;");
        sandbox
            .shell(&format!("mkdir tmp; TMPDIR=$PWD/tmp phidelity {line} --engine 'sh engine.sh'; exit $?"))
            .exits(code);
        assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0, "{line}");
        for id in fs::read_to_string(sandbox.path("ids")).unwrap().lines() {
            let is_asleep =
                || fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| it.contains(") S "));
            // A kill takes a moment.
            assert!(
                (0..1000).any(|_| {
                    sleep(Duration::from_millis(10));
                    !is_asleep()
                }),
                "{line}"
            );
        }
    }
}

#[test]
fn a_finding_that_cannot_be_saved_is_printed() {
    let sandbox = with_engine(&format!("{IS_A_PROGRAM} && touch findings && kill -SEGV $$"));
    let line = format!("phidelity {FUZZ} --reduce-seconds 0 --engine 'sh engine.sh'");
    sandbox.shell(&line).exits(1).says("it is not saved: cannot write findings/").says("function hot0(");
}

#[test]
fn printed_commands_can_be_pasted() {
    let sandbox =
        Sandbox::with("a.js", fs::read(super::repository("tests/faults/wrong-upsilon.js")).unwrap());
    let printed =
        sandbox.shell("phidelity check --fault wrong-upsilon --out \"it's here\" a.js").exits(1).stdout;
    let replay = printed.lines().find_map(|line| line.strip_prefix("To replay it: ")).unwrap();
    sandbox.shell(replay).exits(1).says("refuted");
}

/// Speaks for an engine that can be kept running. It prints nothing, unless the program mentions `print` and
/// its own first argument is `--wrong`. It notes each start, and logs as `jsc` does.
const FAKE_JSC: &str = r#"#!/bin/sh
case "$*" in *--wrong*) wrong=oops ;; esac
for script; do :; done
answer() { echo "<phidelity-transcript>$1 returned</phidelity-transcript>"; }
if grep -q 'JSON.parse(line)' "$script"; then
  echo kept >> starts
  while read -r line; do
    echo "Optimized hot0#A:[0x1, Call, 1] using DFG with DFG into 1 bytes" >&2
    case "$line" in *print*) answer "$wrong" ;; *) answer "" ;; esac
  done
else
  echo alone >> starts
  if grep -q 'run(".*print' "$script"; then answer "$wrong"; else answer ""; fi
fi"#;

fn with_fake_jsc() -> Sandbox {
    let sandbox = Sandbox::with("jsc", FAKE_JSC);
    sandbox.shell("chmod +x jsc").exits(0);
    sandbox
}

#[test]
fn a_known_engine_is_kept_running_and_tells_its_tiers() {
    let sandbox = with_fake_jsc();
    let line = "phidelity fuzz --json --seed 1 --count 100 --engine ./jsc --against './jsc --useJIT=false'";
    let report = sandbox.shell(line).exits(0).json();
    assert_eq!(report["tiers"], json!({ "./jsc": { "Baseline": 0, "DFG": 100, "FTL": 0 } }));
    let starts = fs::read_to_string(sandbox.path("starts")).unwrap();
    assert!(starts.lines().count() < 20, "{starts}");
}

#[test]
fn two_engines_are_compared_on_any_javascript() {
    let sandbox = with_fake_jsc();
    sandbox.write("a.js", "import('x');\nwith (new Intl.Locale('en')) { print(1n); }\n");
    sandbox.shell("phidelity check a.js --engine ./jsc --against ./jsc").exits(0).says("the engines agree");
    let engines = "--engine './jsc --wrong' --against ./jsc";
    let report = sandbox.shell(&format!("phidelity check --json a.js {engines}")).exits(1).json();
    let sides = ["left", "right"].map(|side| &report["mismatch"][side]["pipeline"]);
    assert_eq!(sides, ["./jsc", "./jsc --wrong"]);
    assert_eq!(sandbox.shell(&format!("phidelity reduce a.js {engines}")).exits(0).stdout.trim(), "print;");

    let report = sandbox
        .shell(&format!("phidelity fuzz --json --count 1 --reduce-seconds 0 {engines}"))
        .exits(1)
        .json();
    sandbox.shell(report["findings"][0]["replay"].as_str().unwrap()).exits(1);
    sandbox.shell("phidelity check a.js --against ./jsc").exits(2).says("needs an --engine");
}
