//! Ctrl-C stops every command, in the middle of a query too.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::{BINARY, Sandbox};

const SIGINT: i32 = 2;
/// With this budget, z3 would work on either of the next two for hours.
const NO_BUDGET: &str = "--rlimit=4000000000";
const HARD_RULE: &str =
    "rewrite hard(a: f32, b: f32) by z3\n f_div(a, b) => narrow(f_div(widen(a), widen(b)))";
const HARD_GRAPH: &str = r#"phidelity ir 1
f0 = function "f" parameters=2 locals=5 { GetLocal 3 GetLocal 4 Divide Return }
graph ssa {
b0:
    v0 = argument(3) @0
    v1 = argument(4)
      r0 = resume @0 [_, _, _, v0, v1]
    v2 = guard_type(int32) v0 else r0 argument
    v3 = guard_type(int32) v1 else r0 argument
    v4 = add_f64 v2, v2 @2
    v5 = add_f64 v3, v3
    v6 = div_f64 v4, v5
    return v6 @3
}"#;

fn start(sandbox: &Sandbox, line: &str) -> Child {
    let mut command = Command::new(BINARY);
    command.args(line.split(' ')).current_dir(sandbox.path(""));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn wait_until(child: &mut Child, condition: impl Fn(u32) -> bool) {
    while !condition(child.id()) {
        assert_eq!(child.try_wait().unwrap(), None, "it ended by itself");
        sleep(Duration::from_millis(10));
    }
}

/// The fields of `/proc/ID/stat` from the state on, if the process is there.
fn status(process: u32) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(line.rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect())
}

/// Whether it has had a second of the processor, and so is long past starting up.
fn is_busy(process: u32) -> bool {
    status(process).is_some_and(|fields| fields[11].parse::<u32>().unwrap() >= 100)
}

fn children(parent: u32) -> Vec<u32> {
    let all =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    all.filter(|&process| status(process).is_some_and(|fields| fields[1] == parent.to_string())).collect()
}

fn interrupt(child: Child) -> Output {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    child.wait_with_output().unwrap()
}

#[test]
fn it_kills_a_command_that_has_nothing_to_save() {
    let sandbox = Sandbox::with("hard.rules", HARD_RULE);
    sandbox.write("hard.ir", HARD_GRAPH);
    sandbox.write("endless.js", "function f() {} for (;;) f();");
    for line in [
        &format!("prove hard.rules --only hard {NO_BUDGET}"),
        &format!("validate hard.ir {NO_BUDGET}"),
        "check endless.js",
        "run --validate endless.js",
        "dump endless.js --function f --format html",
        "mutate --count 100000000",
    ] {
        let mut child = start(&sandbox, line);
        wait_until(&mut child, is_busy);
        let output = interrupt(child);
        assert_eq!(output.status.signal(), Some(SIGINT), "{line}: {output:?}");
    }
}

#[test]
fn a_time_limit_stops_a_query_and_still_writes_it() {
    let sandbox = Sandbox::with("hard.ir", HARD_GRAPH);
    let arguments =
        ["validate", "hard.ir", NO_BUDGET, "--max-seconds=3", "--allow-unknown", "--emit-smt=queries"];
    sandbox.run(&arguments).exits(3).says("the time limit of 3 s ran out");
    assert!(fs::read_dir(sandbox.path("queries")).unwrap().count() > 0);
}

#[test]
fn the_child_of_each_ends_with_its_parent() {
    let sandbox = Sandbox::with("endless.js", "for (;;) {}");
    let mut parent = start(&sandbox, "check --each endless.js");
    wait_until(&mut parent, |parent| children(parent).into_iter().any(is_busy));
    let child = children(parent.id())[0];
    assert_eq!(interrupt(parent).status.signal(), Some(SIGINT));
    let has_ended = || status(child).is_none_or(|fields| fields[0] == "Z");
    while !has_ended() {
        sleep(Duration::from_millis(10));
    }
}

#[test]
fn the_junit_report_is_written_with_what_has_finished() {
    let sandbox = Sandbox::with("a.js", "");
    sandbox.write("b.js", "for (;;) {}");
    for (line, cases) in [("test . --junit r.xml", 2), ("check b.js --junit r.xml", 1)] {
        let mut parent = start(&sandbox, line);
        wait_until(&mut parent, |parent| is_busy(parent) || children(parent).into_iter().any(is_busy));
        assert_eq!(interrupt(parent).status.signal(), Some(SIGINT));
        let xml = fs::read_to_string(sandbox.path("r.xml")).unwrap();
        assert_eq!((xml.matches("<testcase").count(), xml.matches("<error").count()), (cases, 1), "{xml}");
    }
}

#[test]
fn a_worker_that_is_killed_from_outside_blames_no_pass() {
    let sandbox = Sandbox::with("corpus/slow.js", "for (var i = 0; i < 1e9; i++);");
    let mut campaign =
        start(&sandbox, "fuzz --json --no-smt --corpus corpus --seed 1 --count 3 --max-seconds 2");
    let has_run = |process| status(process).is_some_and(|fields| fields[11].parse::<u32>().unwrap() >= 5);
    wait_until(&mut campaign, |campaign| children(campaign).into_iter().any(has_run));
    let kill = format!("kill -KILL {}", children(campaign.id())[0]);
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let output = campaign.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let finding = &report["findings"][0];
    assert!(
        output.status.code() == Some(3) && finding["reproduces"] == false && finding["pass"].is_null(),
        "{report}"
    );
}

#[test]
fn a_campaign_gives_up_its_program_and_reports() {
    let sandbox = Sandbox::new();
    let mut campaign = start(&sandbox, "fuzz --json --seed 1 --size 1000 --max-seconds 100000");
    wait_until(&mut campaign, |campaign| children(campaign).into_iter().any(is_busy));
    let output = interrupt(campaign);
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["programs"]), (Some(3), &0.into()), "{report}");
}
