//! Seeing what the JIT did: `run --trace`, `run --perf-map`, `dump --list` and `dump --compilation`.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::Sandbox;

const PROGRAM: &str = "\
function twice(n) { return n * 2; }
function first(n) { return arguments[0]; }
function work(n) {
  return twice(n) + first(n);
}
for (var i = 0; i < 100; i++) work(i);
print(work(1.5));
(function work() { for (var i = 0; i < 1000; i++); })();
";

fn events(kinds: &str) -> Vec<Value> {
    let report =
        Sandbox::with("a.js", PROGRAM).run(&["run", "--json", "--trace", kinds, "a.js"]).exits(0).json();
    report["events"].as_array().unwrap().clone()
}

#[test]
fn each_call_is_inlined_or_has_a_reason() {
    let of_work: Vec<Value> =
        events("inlining").into_iter().filter(|event| event["function"] == "work").collect();
    let reasons: Vec<&Value> = of_work.iter().map(|event| &event["reason"]).collect();
    assert_eq!(reasons, ["`twice` is inlined", "`first` is not inlined: it uses `arguments`"]);
    assert_eq!(
        [&of_work[0]["kind"], &of_work[0]["file"], &of_work[0]["line"]],
        [&json!("inlining"), &json!("a.js"), &json!(4)]
    );
}

#[test]
fn a_bailout_has_its_place_and_its_value() {
    let bailouts = events("bailouts");
    assert!(bailouts.iter().all(|event| event["kind"] == "bailout"));
    let event = bailouts.iter().find(|event| event["function"] == "work").unwrap();
    let reason = event["reason"].as_str().unwrap();
    assert!(reason.contains("guard_type(int32)") && reason.ends_with(" is 1.5"), "{reason}");
    assert_eq!(event["line"], 4);
}

#[test]
fn events_are_lines_on_standard_error() {
    let answer =
        Sandbox::with("a.js", PROGRAM).run(&["run", "--trace", "compilations,bailouts", "a.js"]).exits(0);
    assert_eq!(
        (answer.stdout.as_str(), answer.stderr.lines().count()),
        ("4.5\n", events("bailouts,compilations").len())
    );
    answer.says("compilation work (a.js:8:").says("this loop is hot");
}

#[test]
fn any_compilation_can_be_dumped_by_the_number_that_the_list_and_the_trace_give_it() {
    let sandbox = Sandbox::with("a.js", PROGRAM);
    let listed = sandbox.run(&["dump", "--json", "--list", "a.js"]).exits(0).json()["compilations"].clone();
    let names = |all: &[Value]| all.iter().map(|it| it["function"].clone()).collect::<Vec<_>>();
    let listed = listed.as_array().unwrap();
    assert_eq!(names(listed), names(&events("compilations")));
    let number = listed.iter().find(|it| it["function"] == "work").unwrap()["number"].to_string();
    sandbox.run(&["dump", "--compilation", &number, "a.js"]).exits(0).says("function \"twice\"");
    sandbox
        .run(&["dump", "--compilation", &number, "--function", "first", "a.js"])
        .exits(2)
        .says("is of `work`");
    sandbox.run(&["dump", "--compilation", "99", "a.js"]).exits(2).says("there is no compilation 99");
    sandbox
        .run(&["dump", "--function", "work", "a.js"])
        .exits(0)
        .says("2 functions are named `work`")
        .says("a.js:8:");
}

#[test]
#[cfg(all(target_arch = "x86_64", unix))]
fn the_map_for_perf_names_each_unit() {
    let line =
        r#"sh -c 'echo $$ > pid; exec phidelity run --perf-map a.js' && mv "/tmp/perf-$(cat pid).map" map"#;
    let sandbox = Sandbox::with("a.js", PROGRAM);
    sandbox.shell(line).exits(0);
    let map = std::fs::read_to_string(sandbox.path("map")).unwrap();
    assert_eq!(map.lines().count(), events("compilations").len());
    let fields: Vec<&str> =
        map.lines().find(|line| line.contains("js:twice a.js:1:")).unwrap().split(' ').collect();
    assert!(
        fields[..2].iter().all(|field| u64::from_str_radix(field, 16).is_ok_and(|number| number > 0)),
        "{map}"
    );
}
