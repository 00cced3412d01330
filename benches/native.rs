//! The speed of native code, as ratios within one run: against the interpreter, and against whichever of
//! `node`, `jsc` and `js102` are installed. Each figure is the best of a few whole processes.
//!
//! `cargo bench --bench native -- [--cpu] [--once] [--validate] [NAME...]` runs the rows whose names contain a `NAME`. With
//! `--cpu` it compares processor time, of all threads, which a busy machine disturbs less. With `--once`
//! it runs each process once, and not three times. With `--validate`, each compilation is proved before it runs.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

mod common;

use common::{OCTANE, in_repository, octane_files};

const KERNELS: [&str; 5] = ["integer-loop", "double-loop", "float32", "matrix", "bytes"];

/// In today's style.
const PROGRAMS: [&str; 7] = ["classes", "callbacks", "iterators", "maps", "trees", "particles", "strings"];

/// Loops of `N` steps, each of which would copy all that is left if the runtime were naive.
const GROWTH: [(&str, &str); 5] = [
    ("append-and-index", "var s = ''; for (var i = 0; i < N; i++) { s += 'ab'; t ^= s.charCodeAt(i); }"),
    ("slice-off", "for (var s = 'a'.repeat(N); s.length; s = s.slice(1)) t += s.charCodeAt(0);"),
    ("queue", "var q = []; for (var i = 0; i < N; i++) q.push(i); while (q.length) t ^= q.shift();"),
    ("unshift", "var q = []; for (var i = 0; i < N; i++) t = q.unshift(i);"),
    (
        "map-queue",
        "var m = new Map(); for (var i = 0; i < N; i++) m.set(i, i); while (m.size) m.delete(t = m.keys().next().value);",
    ),
];

/// Node has no `print`, and would run the file as a module, whose variables are not global.
const NODE_SHELL: &str =
    "globalThis.print = console.log; vm.runInThisContext(fs.readFileSync(process.argv[1], 'utf8'))";

type Shell = &'static [&'static str];
const PHIDELITY: Shell = &[env!("CARGO_BIN_EXE_phidelity"), "run"];
const VALIDATING: Shell = &[env!("CARGO_BIN_EXE_phidelity"), "run", "--validate"];
const INTERPRETER: Shell = &[env!("CARGO_BIN_EXE_phidelity"), "run", "--tier", "interpreter"];
const PEERS: [Shell; 3] = [&["node", "-e", NODE_SHELL], &["jsc"], &["js102"]];

struct Measure {
    seconds: f64,
    peak_bytes: u64,
    output: String,
}

struct Bench {
    cpu: bool,
    rounds: usize,
    filters: Vec<String>,
    /// Ours is first.
    shells: Vec<Shell>,
}

/// The files as one script, which does this share of their work.
fn script(files: &[PathBuf], share: f64) -> PathBuf {
    let read =
        |file: &PathBuf| std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let text = files.iter().map(read).fold(format!("var SHARE = {share};"), |all, file| all + "\n" + &file);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench.js");
    std::fs::write(&path, text).expect("the target folder is writable");
    path
}

fn kernel(name: &str, share: f64) -> PathBuf {
    script(&[in_repository(&format!("benches/kernels/{name}.js"))], share)
}

impl Bench {
    /// `None` if the shell is not installed, or the script fails.
    fn run(&self, shell: Shell, script: &Path) -> Option<Measure> {
        let (start, mut output) = (Instant::now(), String::new());
        let mut child =
            Command::new(shell[0]).args(&shell[1..]).arg(script).stdout(Stdio::piped()).spawn().ok()?;
        child.stdout.take()?.read_to_string(&mut output).ok()?;
        let ended = child.wait4().ok().filter(|ended| ended.status.success())?;
        let time = if self.cpu { ended.rusage.utime + ended.rusage.stime } else { start.elapsed() };
        Some(Measure { seconds: time.as_secs_f64(), peak_bytes: ended.rusage.maxrss, output })
    }

    /// The shells take turns, so that a slow spell of the machine's falls on them all.
    fn race(&self, shells: &[Shell], script: &Path, rounds: usize) -> Vec<Measure> {
        let run = |shell: &Shell| {
            self.run(shell, script).unwrap_or_else(|| panic!("{shell:?} failed on {script:?}"))
        };
        let mut best: Vec<Measure> = shells.iter().map(run).collect();
        for _ in 1..rounds {
            for (best, shell) in best.iter_mut().zip(shells) {
                best.seconds = best.seconds.min(run(shell).seconds);
            }
        }
        assert!(
            best.iter().all(|measure| measure.output == best[0].output),
            "the outputs of {script:?} differ"
        );
        best
    }

    fn wants(&self, name: &str) -> bool {
        common::is_wanted(&self.filters, name)
    }

    fn heading(&self, title: &str) {
        let names: String = self.shells[1..].iter().map(|peer| format!("{:>10}", peer[0])).collect();
        println!("\n{title:<24}{:>10}{names}  ours / best peer's", "phidelity");
    }

    /// Gives the ratio of the first figure to the least of the others.
    fn row(&self, name: &str, figures: impl Iterator<Item = f64>) -> f64 {
        let figures: Vec<f64> = figures.collect();
        let ratio = figures[0] / figures[1..].iter().copied().fold(f64::NAN, f64::min);
        println!(
            "{name:<24}{}  {ratio:.2}",
            figures.iter().map(|figure| format!("{figure:>10.1}")).collect::<String>()
        );
        ratio
    }

    fn timed_row(&self, name: &str, measures: &[Measure]) -> f64 {
        self.row(name, measures.iter().map(|measure| measure.seconds * 1e3))
    }

    fn against_the_interpreter(&self) {
        for name in KERNELS[..2].iter().filter(|name| self.wants(name)) {
            let measures = self.race(&[PHIDELITY, INTERPRETER], &kernel(name, 0.1), self.rounds);
            println!(
                "{name}: native code is {:.0} times as fast as the interpreter",
                measures[1].seconds / measures[0].seconds
            );
        }
    }

    fn kernels(&self) {
        self.heading("Kernels (ms)");
        for name in KERNELS.iter().filter(|name| self.wants(name)) {
            self.timed_row(name, &self.race(&self.shells, &kernel(name, 1.0), self.rounds));
        }
        if self.wants("start-up") {
            self.timed_row("start-up", &self.race(&self.shells, &script(&[], 0.0), 10 * self.rounds));
        }
    }

    fn growth(&self) {
        println!("\n{:<24}{:>10}{:>10}  ratio", "Steps (ms)", "100,000", "1,000,000");
        for (name, body) in GROWTH.iter().filter(|(name, _)| self.wants(name)) {
            let [small, large] = ["1e5", "1e6"].map(|steps| {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("growth.js");
                std::fs::write(&path, format!("var N = {steps}, t = 0; {body} print(t);"))
                    .expect("the target folder is writable");
                self.race(&[PHIDELITY], &path, self.rounds)[0].seconds * 1e3
            });
            println!("{name:<24}{small:>10.1}{large:>10.1}  {:.1}", large / small);
        }
    }

    fn octane(&self) {
        self.heading("Octane (ms)");
        let mut logarithms = Vec::new();
        for name in OCTANE.into_iter().filter(|name| self.wants(name)) {
            let Some(files) = octane_files(name) else { return };
            let measures = self.race(&self.shells, &script(&files, 1.0), self.rounds);
            logarithms.push(self.timed_row(name, &measures).ln());
            if name == "splay" {
                self.row(
                    "  its peak memory (MiB)",
                    measures.iter().map(|measure| (measure.peak_bytes >> 20) as f64),
                );
            }
        }
        print_mean(&logarithms);
    }

    fn programs(&self) {
        self.heading("Programs (ms)");
        let mut logarithms = Vec::new();
        for name in PROGRAMS.iter().filter(|name| self.wants(name)) {
            let script = script(&[in_repository(&format!("benches/programs/{name}.js"))], 1.0);
            logarithms.push(self.timed_row(name, &self.race(&self.shells, &script, self.rounds)).ln());
        }
        print_mean(&logarithms);
    }
}

/// Of ratios, given their logarithms.
fn print_mean(logarithms: &[f64]) {
    if !logarithms.is_empty() {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        println!("geometric mean of the ratios: {mean:.2}");
    }
}

fn main() {
    let Some((flags, filters)) = common::arguments() else { return };
    let rounds = if flags.iter().any(|flag| flag == "--once") { 1 } else { 3 };
    let ours = if flags.iter().any(|flag| flag == "--validate") { VALIDATING } else { PHIDELITY };
    let mut bench =
        Bench { cpu: flags.iter().any(|flag| flag == "--cpu"), rounds, filters, shells: vec![ours] };
    let installed: Vec<Shell> =
        PEERS.into_iter().filter(|peer| bench.run(peer, &script(&[], 0.0)).is_some()).collect();
    bench.shells.extend(installed);
    bench.against_the_interpreter();
    bench.kernels();
    bench.growth();
    bench.programs();
    bench.octane();
}
