//! `gen`, `fuzz`, `reduce` and `--engine`, as a user runs them. phidelity itself plays the outside engine.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use phidelity::testing::campaign::{Finding, Shard};
use phidelity::testing::worker::{CheckRequest, Worker, WorkerCommand};
use phidelity::testing::{FailureKind, Generator, Recipe};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

const PHIDELITY: &str = env!("CARGO_BIN_EXE_phidelity");

fn command(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(PHIDELITY);
    command.args(shlex::split(line).unwrap()).current_dir(folder);
    command
}

fn run(folder: &TempDir, line: &str) -> Output {
    command(folder, line).output().unwrap()
}

fn json(folder: &TempDir, line: &str, status: i32) -> Value {
    let output = run(folder, &format!("{line} --json"));
    assert_eq!(output.status.code(), Some(status), "{line}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn engine(flags: &str) -> String {
    format!("--engine \"'{PHIDELITY}' run {flags}\"")
}

#[test]
fn a_seeded_campaign_is_clean_and_proved() {
    let folder = tempdir().unwrap();
    for generator in ["js", "cfg"] {
        let report = json(
            &folder,
            &format!("fuzz --generator {generator} --seed 1 --count 30 --jobs 2 --coverage"),
            0,
        );
        let number = |value: &Value| value.as_u64().unwrap();
        assert_eq!(report["programs"], 30);
        assert!(number(&report["reached_native"]) >= 28, "{report}");
        assert!(
            number(&report["verdicts"]["proved"]) > 30 * (1 + number(&report["verdicts"]["unknown"])),
            "{report}"
        );
        assert!(
            number(&report["coverage"]["opcodes"]["phi"]) > 10 && report["coverage"]["opcodes"]["nop"] == 0
        );
    }
    assert!(!folder.path().join("findings").exists());
}

#[test]
fn findings_are_deduplicated_reduced_and_replayable() {
    let folder = tempdir().unwrap();
    for (flags, result) in [("--generator cfg", "refuted"), ("--no-smt", "mismatch")] {
        let report = json(
            &folder,
            &format!("fuzz {flags} --fault int32-phi-takes-double --seed 1 --count 40 --reduce-seconds 2"),
            1,
        );
        let findings: Vec<Finding> = serde_json::from_value(report["findings"].clone()).unwrap();
        assert!(report["result"] == result || report["result"] == "mismatch", "{report}");
        assert!(findings.len() <= 4 && findings.iter().any(|finding| finding.duplicates > 0), "{report}");
        let finding =
            findings.iter().find(|finding| finding.pass.as_deref() == Some("specialize-phis")).unwrap();
        let replay = finding.replay.strip_prefix("phidelity ").unwrap();
        assert_eq!(run(&folder, replay).status.code(), Some(1));
        assert_eq!(
            run(&folder, &replay.replace("--fault int32-phi-takes-double", "--allow-unknown")).status.code(),
            Some(0)
        );
    }
}

#[test]
fn a_kill_loses_no_finding() {
    let folder = tempdir().unwrap();
    let line = "fuzz --no-smt --fault inlined-arguments-reversed --seed 1 --size 10 --count 500";
    let mut campaign = command(&folder, line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let record = || {
        let mut files = fs::read_dir(folder.path().join("findings")).ok()?.map(|entry| entry.unwrap().path());
        files.find(|path| path.extension().is_some_and(|extension| extension == "json"))
    };
    while record().is_none() && campaign.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    let finding: Finding = serde_json::from_slice(&fs::read(record().unwrap()).unwrap()).unwrap();
    assert_eq!(run(&folder, finding.replay.strip_prefix("phidelity ").unwrap()).status.code(), Some(1));
}

#[test]
fn a_finding_of_version_1_can_be_read() {
    let finding: Finding =
        serde_json::from_str(include_str!("../../formats/finding-version-1.json")).unwrap();
    assert_eq!((finding.version, finding.pass.as_deref(), finding.reproduces), (1, Some("ssa"), true));
}

#[test]
fn reduce_takes_a_long_finding_to_a_few_lines_and_names_the_pass() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("long.js"), run(&folder, "gen --seed 1 --size 10 --quick").stdout).unwrap();
    let report = json(&folder, "reduce long.js --eager --fault missing-overflow-check", 0);
    assert!(
        report["lines_before"].as_u64() >= Some(200) && report["lines_after"].as_u64() <= Some(15),
        "{report}"
    );
    assert_eq!(report["pass"], "build");
    fs::write(folder.path().join("fine.js"), "print(1)").unwrap();
    assert_eq!(json(&folder, "reduce fine.js", 2)["result"], "refused");
}

#[test]
fn a_worker_that_dies_is_a_crash_and_is_replaced() {
    let script = "read request; echo \"thread 'main' panicked at src/a.rs:1:2:\" >&2; echo why >&2; exit 101";
    let mut worker = Worker::new(
        WorkerCommand { executable: "sh".into(), arguments: vec!["-c".into(), script.into()] },
        Default::default(),
    );
    let request =
        CheckRequest::new(Recipe::quick(Generator::Js).program(1), std::time::Duration::from_secs(60));
    for _ in 0..2 {
        let failure = worker.ask(&request).unwrap().failure.unwrap();
        assert_eq!(
            (failure.kind, &*failure.report),
            (FailureKind::Crash, "the check ends with a panic at src/a.rs:1:2\nwhy")
        );
    }
}

#[test]
fn shards_split_a_campaign_however_they_are_numbered() {
    for (first, indices) in [(0, 0..3), (17, 1..4), (u64::MAX - 19, 1..4)] {
        let mut seeds: Vec<u64> =
            indices.flat_map(|index| Shard { index, count: 3 }.seeds(first, Some(20))).collect();
        seeds.sort();
        assert_eq!(seeds, Vec::from_iter(first..=first + 19));
    }
    let folder = tempdir().unwrap();
    assert_eq!(json(&folder, "fuzz --no-smt --seed 0 --count 10 --shard 1/4", 0)["programs"], 3);
    json(&folder, "fuzz --seed 0 --count 1 --shard 1/4", 3);
    json(&folder, "fuzz --shard 5/4", 2);
}

#[test]
fn gen_makes_of_an_artifact_what_a_target_made_of_it() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("artifact"), [200, 7, 255, 31]).unwrap();
    let expected = Recipe::quick(Generator::Cfg).program_from_bytes(&[200, 7, 255, 31]);
    assert_eq!(run(&folder, "gen --generator cfg --from-bytes artifact").stdout, expected.text().as_bytes());
    json(&folder, "gen --from-bytes missing", 2);
}

#[test]
fn an_outside_engine_gets_the_same_clock_and_random_numbers() {
    let folder = tempdir().unwrap();
    let program =
        "print(Math.random(), Date.now(), +new Date(), performance.now()); console.log('é', 1); null.x";
    fs::write(folder.path().join("host.js"), program).unwrap();
    json(&folder, &format!("check host.js {}", engine("")), 0);
}

#[test]
fn an_outside_engine_that_differs_or_stops_short_is_a_mismatch() {
    let folder = tempdir().unwrap();
    let witness = Path::new("tests/faults/remainder-sign.js").canonicalize().unwrap();
    let report = json(
        &folder,
        &format!("check --no-smt '{}' {}", witness.display(), engine("--fault remainder-sign")),
        1,
    );
    assert_eq!(report["mismatch"]["aspect"], "output");

    fs::write(folder.path().join("fatal.js"), "var fatal;").unwrap();
    fs::write(folder.path().join("frail.sh"), format!("grep -q fatal \"$1\" || '{PHIDELITY}' run \"$1\""))
        .unwrap();
    assert_eq!(json(&folder, "check fatal.js --engine 'sh frail.sh'", 1)["mismatch"]["aspect"], "completion");
}

#[test]
fn an_engine_that_cannot_run_an_empty_program_is_refused() {
    let folder = tempdir().unwrap();
    for flags in [
        "--engine true",
        "--engine ./no-such-engine",
        "--engine ''",
        &format!("--generator cfg {}", engine("")),
    ] {
        assert_eq!(json(&folder, &format!("fuzz --count 1 {flags}"), 2)["result"], "refused");
    }
}
