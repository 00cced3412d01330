//! Runs the cases in `tests/passes/PASS/`. `docs/passes.md` describes their format.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use phidelity::bytecode::{Pc, Source};
use phidelity::engine::{CompilationRecord, Engine, EngineOptions, Tier, Validation};
use phidelity::ir::text::parse;
use phidelity::ir::{Cfg, Graph, verify};
use phidelity::optimizer::analysis::natural_loops;
use phidelity::optimizer::{
    BUILD, Cancelled, CompilerOptions, Context, ExtraPass, Fault, OptionsError, OsrRequest, PASSES, Pass,
    Request, Stage, compile,
};
use phidelity::runtime::{self, Code, Invocation, Osr, Realm, Throw, Tiers, Value};
use phidelity::validator::{Budget, Validator, Verdict};
use phidelity::{frontend, interpreter};
use pretty_assertions::assert_eq;

const EXPECTED: &str = "// After the pass:\n";

/// Judges how often some text occurs before a pass, and after it.
type CountTest = fn(usize, usize) -> bool;

fn cases(pass: &str, extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").join(pass);
    let files = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    paths.sort();
    paths
}

/// What follows `// NAME` on each line that starts with it.
fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.strip_prefix("// ")?.strip_prefix(name)?.trim()))
}

fn prove(graph: &Graph) -> Result<(), String> {
    match Validator::new(Budget::default()).validate(graph) {
        Verdict::Proved { .. } => Ok(()),
        Verdict::Refuted(counterexample) => Err(format!("refuted: {counterexample}\n{graph}")),
        verdict => Err(format!("{verdict:?}\n{graph}")),
    }
}

/// Holds a pass's work to the case's directives.
fn judge(text: &str, before: Option<&Graph>, after: &Graph, changed: bool) -> Result<(), String> {
    let view = |graph: &Graph| match directives(text, "in loops").next() {
        Some(_) => {
            let blocks = natural_loops(&Cfg::new(graph)).into_iter().flat_map(|cycle| cycle.body);
            blocks.flat_map(|block| &graph[block].insts).map(|&id| graph.spell_inst(id) + "\n").collect()
        }
        None => graph.to_string(),
    };
    let (old, new) = (before.map(view).unwrap_or_default(), view(after));
    let before = before.map(Graph::to_string).unwrap_or_default();
    let fail = |problem: String| Err(format!("{problem}\n{before}\n{after}"));
    let tests: [(&str, CountTest); 5] = [
        ("adds:", |old, new| new > old),
        ("removes:", |old, new| old > 0 && new == 0),
        ("removes one:", |old, new| old == new + 1),
        ("keeps:", |old, new| old > 0 && new == old),
        ("never:", |_, new| new == 0),
    ];
    for (name, test) in tests {
        let holds = |pattern: &&str| test(old.matches(pattern).count(), new.matches(pattern).count());
        if let Some(pattern) = directives(text, name).find(|pattern| !holds(pattern)) {
            return fail(format!("not so: {name} {pattern}"));
        }
    }
    if changed == directives(text, "unchanged").next().is_some() {
        return fail(format!("the pass says that changed is {changed}"));
    }
    if !changed && before != after.to_string() {
        return fail("the pass changed the graph, and said that it did not".to_owned());
    }
    Ok(())
}

/// Interprets, and notes the state of `f` when one of its loops first turns hot.
#[derive(Default)]
struct Watcher(RefCell<Option<OsrRequest>>);

impl Tiers for Watcher {
    fn call(&self, realm: &Realm, code: &Rc<Code>, invocation: &Invocation) -> Result<Value, Throw> {
        interpreter::call(realm, code, invocation)
    }

    fn loop_threshold(&self) -> u32 {
        50
    }

    fn loop_is_hot(&self, _: &Realm, code: &Rc<Code>, pc: Pc, slots: &mut [Value]) -> Osr {
        if is_subject(code) {
            self.0.borrow_mut().get_or_insert(OsrRequest {
                pc,
                slots: slots.iter().map(Value::kind).collect(),
                may_serve_calls: false,
            });
        }
        Osr::Declined
    }
}

fn is_subject(code: &Code) -> bool {
    code.function.name == "f"
}

/// Runs the script, and then compiles its function `f`.
fn compile_script(
    text: &str,
    options: &CompilerOptions,
    observer: impl FnMut(Stage) -> Result<(), Cancelled>,
) -> Result<Graph, Cancelled> {
    let script =
        frontend::compile(Rc::new(Source { name: "case.js".to_owned(), text: text.to_owned() })).unwrap();
    runtime::with_big_stack(|| {
        let watcher = Rc::new(Watcher::default());
        let realm = Realm::new(runtime::HostOptions::default(), watcher.clone());
        assert!(realm.run_script(script).is_ok(), "the script throws:\n{text}");
        let request = Request {
            realm: &realm,
            code: realm.codes().into_iter().find(|code| is_subject(code)).expect("a function `f`"),
            osr: directives(text, "osr").next().map(|entries| OsrRequest {
                may_serve_calls: entries == "and calls",
                ..watcher.0.take().expect("a hot loop")
            }),
            failures: &|_, _, kind| directives(text, "failed:").any(|failed| failed == kind.name()),
            prune: true,
        };
        compile(&request, options, observer)
    })
}

fn run_script_case(pass: &str, path: &Path, whole: &str) -> Result<(), String> {
    let text = whole.split(EXPECTED).next().unwrap_or(whole).trim_end();
    let mut stages = Vec::new();
    let options = CompilerOptions {
        disabled: directives(text, "disable:").map(String::from).collect(),
        ..CompilerOptions::default()
    };
    let observer = |stage: Stage| {
        stages.push((stage.name.to_owned(), stage.graph.clone(), stage.changed));
        verify(stage.graph).map_err(|_| Cancelled)
    };
    _ = compile_script(text, &options, observer);
    for (name, graph, _) in stages.iter().filter(|(_, _, changed)| *changed) {
        prove(graph).map_err(|problem| format!("after {name}: {problem}"))?;
    }
    let index = stages.iter().position(|(name, ..)| name == pass).ok_or("the pass did not run")?;
    let (_, after, changed) = &stages[index];
    judge(text, index.checked_sub(1).map(|before| &stages[before].1), after, *changed)?;
    if whole.contains(EXPECTED) {
        expect(path, whole, &with_expected(text, after));
    }
    Ok(())
}

fn with_expected(input: &str, after: &Graph) -> String {
    let quoted: String = after.to_string().lines().map(|line| format!("// {line}\n")).collect();
    format!("{input}\n\n{EXPECTED}{quoted}")
}

fn expect(path: &Path, text: &str, actual: &str) {
    if std::env::var_os("PHIDELITY_UPDATE").is_some() {
        std::fs::write(path, actual).unwrap();
    } else {
        assert_eq!(text, actual, "{}: set PHIDELITY_UPDATE=1 to accept this", path.display());
    }
}

fn run_graph_case(name: &str, path: &Path, text: &str) -> Result<(), String> {
    let pass = PASSES.iter().find(|pass| pass.name == name).ok_or("the pass takes no graph")?;
    let input = text.split(EXPECTED).next().unwrap_or(text).trim_end();
    let before = parse(input).map_err(|error| error.to_string())?.graph;
    prove(&before)?;
    let mut after = before.clone();
    let changed = pass.run(&mut after, &Context::default()).unwrap();
    prove(&after)?;
    judge(input, Some(&before), &after, changed)?;
    expect(path, text, &if changed { with_expected(input, &after) } else { format!("{input}\n") });
    Ok(())
}

fn run_cases(extension: &str, run: impl Fn(&str, &Path, &str) -> Result<(), String>) {
    let mut failures = Vec::new();
    for pass in PASSES.iter().map(|pass| pass.name).chain([BUILD]) {
        for path in cases(pass, extension) {
            let outcome = run(pass, &path, &std::fs::read_to_string(&path).unwrap());
            failures.extend(outcome.err().map(|problem| format!("{}: {problem}", path.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn graphs_come_out_as_expected() {
    run_cases("ir", run_graph_case);
}

#[test]
fn scripts_are_optimized_as_they_say() {
    run_cases("js", run_script_case);
}

#[test]
fn every_pass_has_cases_a_fault_and_a_row_in_the_docs() {
    let docs = include_str!("../../docs/passes.md");
    for pass in PASSES {
        assert!(
            !cases(pass.name, "ir").is_empty() || !cases(pass.name, "js").is_empty(),
            "{} has no case",
            pass.name
        );
        assert!(Fault::ALL.iter().any(|fault| fault.pass() == pass.name), "{} has no fault", pass.name);
        assert!(docs.contains(&format!("| `{}` |", pass.name)), "{} is not in the docs", pass.name);
    }
}

#[test]
fn each_fault_over_ssa_is_refuted_in_its_own_pass() {
    let over_ssa =
        |name: &str| PASSES.iter().skip_while(|pass| pass.name != "ssa").any(|pass| pass.name == name);
    let mut failures = Vec::new();
    for &fault in Fault::ALL.iter().filter(|fault| over_ssa(fault.pass())) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/faults/{}.js", fault.name()));
        let witness = std::fs::read_to_string(path).unwrap();
        let compilations = |fault: Option<Fault>| {
            let engine = Engine::new(EngineOptions {
                tier: Tier::Ir,
                optimizer: CompilerOptions { fault, ..CompilerOptions::default() },
                validation: Validation::Require,
                stop_when_refuted: true,
                capture_output: true,
                ..EngineOptions::default()
            })
            .unwrap();
            _ = engine.run_source(fault.map_or("clean", Fault::name), &witness);
            engine.take_compilations()
        };
        if !compilations(None).iter().all(CompilationRecord::is_proved) {
            failures.push(format!("the witness of {} is not clean", fault.name()));
        }
        let faulty = compilations(Some(fault));
        let guilty =
            faulty.last().and_then(CompilationRecord::refuted_stage).map(|stage| stage.name.as_str());
        if guilty != Some(fault.pass()) {
            failures.push(format!("{} is refuted in {guilty:?}", fault.name()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn few_faults_are_planted_inside_the_compiler_and_each_is_marked() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sites, mut marks) = (0, 0);
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let is_apart = path.starts_with(root.join("optimizer/faults")) || path.ends_with("x64/faults.rs");
        if path.extension().is_none_or(|it| it != "rs") || is_apart {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        sites +=
            Fault::ALL.iter().map(|fault| text.matches(&format!("Fault::{fault:?}")).count()).sum::<usize>();
        marks += text.matches("// Planted fault.").count();
    }
    assert!((1..=15).contains(&sites), "{sites} faults are planted outside `src/optimizer/faults/`");
    assert_eq!(marks, sites, "each such fault has one mark");
}

#[test]
fn the_table_keeps_its_own_ordering_constraints() {
    for (index, pass) in PASSES.iter().enumerate() {
        for (earlier, reason) in pass.after {
            let is_before = *earlier == "build" || PASSES[..index].iter().any(|other| other.name == *earlier);
            assert!(is_before, "{} must follow {earlier}: {reason}", pass.name);
        }
    }
}

struct Named(&'static str);

impl Pass for Named {
    fn name(&self) -> &str {
        self.0
    }

    fn run(&self, _: &mut Graph, _: &Context) -> Result<bool, Cancelled> {
        Ok(false)
    }
}

const SUM: &str = "function f(n) { var s = 0; for (var i = 0; i < n; i++) s += i; return s; } f(100);";

#[test]
fn extra_passes_run_where_they_ask_to() {
    let extra = |name, after: &str| ExtraPass { after: after.to_owned(), pass: Rc::new(Named(name)) };
    let options = CompilerOptions {
        disabled: vec!["licm".to_owned()],
        extra_passes: vec![extra("a", "licm"), extra("b", "licm"), extra("c", "a")],
        ..CompilerOptions::default()
    };
    assert_eq!(options.check(), Ok(()));
    let mut names = Vec::new();
    compile_script(SUM, &options, |stage| {
        names.push(stage.name.to_owned());
        Ok(())
    })
    .unwrap();
    assert!(names.join(" ").contains(" specialize-generics a c b range "), "{names:?}");
}

#[test]
fn options_that_mean_nothing_are_refused() {
    let disabling = |name: &str| {
        CompilerOptions { disabled: vec![name.to_owned()], ..CompilerOptions::default() }.check()
    };
    assert!(matches!(disabling("gnv"), Err(OptionsError::Unknown { .. })));
    assert!(matches!(disabling("ssa"), Err(OptionsError::Required { .. })));
    let namesake = ExtraPass { after: "ssa".to_owned(), pass: Rc::new(Named("gvn")) };
    let options = CompilerOptions { extra_passes: vec![namesake], ..CompilerOptions::default() };
    assert_eq!(options.check(), Err(OptionsError::Duplicate("gvn".to_owned())));
}

#[test]
fn a_compilation_can_be_cancelled_between_and_within_passes() {
    let flag = Arc::new(AtomicBool::new(false));
    let options = CompilerOptions { cancel: Some(flag.clone()), ..CompilerOptions::default() };
    let mut last = String::new();
    let outcome = compile_script(SUM, &options, |stage| {
        flag.store(stage.name == "ssa", Ordering::Relaxed);
        last = stage.name.to_owned();
        Ok(())
    });
    assert!(outcome.is_err() && last == "ssa");

    let script = "function f(n) { for (var s = 0; n > 0; n--) s = Math.fround(s + 0.5); return s; } f(100);";
    let cancelled = Context::cancelled_by(&flag);
    let mut next = PASSES.iter();
    compile_script(script, &CompilerOptions::default(), |stage| {
        if let Some(pass) = next.next() {
            assert_eq!(pass.run(&mut stage.graph.clone(), &cancelled), Err(Cancelled), "{}", pass.name);
        }
        Ok(())
    })
    .unwrap();
}
