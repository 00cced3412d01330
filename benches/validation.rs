//! The speed of proofs and of campaigns.
//!
//! `cargo bench --bench validation -- [NAME...]` runs the parts whose names contain a `NAME`: `growth`,
//! `shapes`, `octane` and `campaigns`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use phidelity::engine::{CompilationRecord, Hooks};
use phidelity::{Engine, EngineOptions, Stage, Validation};
use serde_json::Value;
use wait4::Wait4;

mod common;
#[path = "validation/shapes.rs"]
mod shapes;

use common::{OCTANE, octane_files};

/// Makes each compilation start with no query in the cache.
struct Forgetful;

impl Hooks for Forgetful {
    fn stage(&self, stage: &Stage) {
        if stage.name == "build" {
            phidelity::validator::logic::forget_answers();
            phidelity::validator::x64::forget_formulas();
        }
    }
}

/// One compilation.
struct Sample {
    validation_ms: f64,
    compile_ms: f64,
    is_proved: bool,
}

impl Sample {
    fn of(compilation: &CompilationRecord) -> Sample {
        let seconds: f64 = compilation.stages.iter().map(|stage| stage.validation_time.as_secs_f64()).sum();
        let compile_ms = compilation.compile_time.as_secs_f64() * 1e3;
        Sample { validation_ms: seconds * 1e3, compile_ms, is_proved: compilation.is_proved() }
    }
}

/// z3 and its cache belong to a thread, so a new thread starts as a new process would.
fn validate_program(files: Vec<PathBuf>, keeps_cache: bool) -> Vec<Sample> {
    let run = move || {
        let options =
            EngineOptions { validation: Validation::Record, capture_output: true, ..Default::default() };
        let engine =
            if keeps_cache { Engine::new(options) } else { Engine::with_hooks(options, Rc::new(Forgetful)) };
        let engine = engine.expect("the options are the usual ones");
        let texts = files.iter().map(|file| std::fs::read_to_string(file).expect("Octane is readable"));
        for text in ["var SHARE = 0.01;".to_owned()].into_iter().chain(texts) {
            engine.run_source("octane.js", &text).expect("Octane runs");
        }
        engine.take_compilations().iter().map(Sample::of).collect()
    };
    std::thread::spawn(run).join().expect("the engine does not panic")
}

fn octane() {
    let Some(programs) = OCTANE.into_iter().map(octane_files).collect::<Option<Vec<_>>>() else { return };
    println!("\nAll stages of one compilation, over Octane at a hundredth of the work");
    for (label, keeps_cache) in [("a cache for each program", true), ("an empty cache", false)] {
        let mut samples: Vec<Sample> =
            programs.iter().flat_map(|files| validate_program(files.clone(), keeps_cache)).collect();
        samples.sort_by(|a, b| a.validation_ms.total_cmp(&b.validation_ms));
        let percentile = |share: usize| samples[samples.len() * share / 100].validation_ms;
        let total = |time: fn(&Sample) -> f64| samples.iter().map(time).sum::<f64>();
        println!(
            "{label:<26} {} of {} proved; median {:.1} ms, 99th percentile {:.0} ms; {:.1} times the compile time",
            samples.iter().filter(|sample| sample.is_proved).count(),
            samples.len(),
            percentile(50),
            percentile(99),
            total(|sample| sample.validation_ms) / total(|sample| sample.compile_ms),
        );
    }
}

/// The command's JSON, and its peak memory in MiB.
fn ask(arguments: &str, file: Option<&Path>) -> (Value, f64) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phidelity"));
    command.args(arguments.split(' ')).arg("--json").args(file).current_dir(env!("CARGO_TARGET_TMPDIR"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("phidelity starts");
    let report = serde_json::from_reader(child.stdout.take().expect("it is piped")).expect("it prints JSON");
    (report, child.wait4().expect("it ends").rusage.maxrss as f64 / f64::from(1 << 20))
}

/// A function of this many statements, with the same slots and nesting whatever their number.
fn long_function(statements: usize) -> PathBuf {
    let mut text = "function f(a, b, x, list, point) {\n".to_owned();
    for n in 1..=statements {
        _ = match n % 5 {
            0 => writeln!(text, "a = (a + (b ^ {n})) | 0;"),
            1 => writeln!(text, "if (a & {}) b = (b + {n}) | 0; else x = x * 0.5 + a;", 1 << (n % 3)),
            2 => writeln!(text, "list[a & 3] = b; a = (a + list[b & 3]) | 0;"),
            3 => writeln!(text, "for (let i = 0; i < 3; i++) {{ b = (b ^ i) + {n} & 65535; x += point.x; }}"),
            _ => writeln!(text, "point.y = a; b = (point.y - {n}) | 0;"),
        };
    }
    text += "return a + b + x;\n}\nconst list = [1, 2, 3, 4], point = { x: 1.5, y: 2 };\n";
    text += "for (let round = 0; round < 80; round++) f(round, round * 7, 0.5, list, point);\n";
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("long.js");
    std::fs::write(&path, text).expect("the target folder is writable");
    path
}

fn growth() {
    const ROUNDS: usize = 5;
    println!(
        "\nGrowth, best of {ROUNDS}\ninstructions  compile ms  validate ms  peak MiB: compiling  validating too"
    );
    for statements in [8, 80, 800] {
        let path = long_function(statements);
        let mut best = [f64::INFINITY; 5];
        for _ in 0..ROUNDS {
            let ((report, proving), (_, compiling)) =
                (ask("run --validate", Some(&path)), ask("run", Some(&path)));
            let number = |value: &Value| value.as_f64().expect("it is a number");
            let compilations = report["compilations"].as_array().expect("it lists compilations");
            let size = |compilation: &&Value| compilation["instructions"].as_u64();
            let largest = compilations.iter().max_by_key(size).expect("the function is compiled");
            let passes = largest["passes"].as_array().expect("it lists passes");
            assert!(passes.iter().all(|pass| pass["verdict"] == "proved"), "{largest}");
            let validation = passes.iter().map(|pass| number(&pass["ms"])).sum();
            let now = [
                number(&largest["instructions"]),
                number(&largest["compile_ms"]),
                validation,
                compiling,
                proving,
            ];
            best.iter_mut().zip(now).for_each(|(best, now)| *best = best.min(now));
        }
        let [instructions, compile, validate, compiling, proving] = best;
        println!("{instructions:>12}{compile:>12.1}{validate:>13.1}{compiling:>21.0}{proving:>16.0}");
    }
}

fn campaigns() {
    const ROUNDS: usize = 3;
    println!("\nPrograms a second, best of {ROUNDS}\n{:>33}{:>10}{:>8}", "one job", "two jobs", "ratio");
    for generator in ["js", "cfg"] {
        for (label, flags) in [
            ("with SMT", "--count=500"),
            ("and --length 1", "--count=1000 --length=1"),
            ("without SMT", "--count=2000 --no-smt"),
            ("and --length 1", "--count=4000 --no-smt --length=1"),
            ("and --skip-ir", "--count=4000 --no-smt --length=1 --skip-ir"),
        ] {
            let rate = |jobs: u32| {
                let (report, _) =
                    ask(&format!("fuzz --seed=1 --generator={generator} --jobs={jobs} {flags}"), None);
                let number = |name: &str| report[name].as_f64().expect("it is a number");
                number("programs") / number("seconds")
            };
            // The two take turns, so that a slow spell of the machine falls on both.
            let (one, two) =
                (0..ROUNDS).fold((0.0, 0.0), |(one, two), _| (rate(1).max(one), rate(2).max(two)));
            println!("{generator:<4}{label:<19}{one:>10.0}{two:>10.0}{:>8.2}", two / one);
        }
    }
}

fn main() {
    let Some((_, filters)) = common::arguments() else { return };
    // A child's peak memory is never less than its parent's, so `growth` runs while this process is small.
    let parts: [(&str, fn()); 4] =
        [("growth", growth), ("shapes", shapes::run), ("octane", octane), ("campaigns", campaigns)];
    parts.into_iter().filter(|(name, _)| common::is_wanted(&filters, name)).for_each(|(_, run)| run());
}
