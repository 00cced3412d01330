//! The tiers against each other on whole programs, and the engine's rules for moving between them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use phidelity::bytecode::Function;
use phidelity::engine::{
    CompilationRecord, Engine, EngineOptions, Failure, Forcing, Hooks, Stats, Tier, Validation,
};
use phidelity::ir::{Cfg, Graph, Opcode};
use phidelity::native::Unit;
use phidelity::optimizer::{self, Cancelled, Context, ExtraPass, Fault, Pass, Request};
use phidelity::runtime::{self, Kinds};
use phidelity::testing::oracle::Snapshot;
use pretty_assertions::assert_eq;

fn checked(tier: Tier) -> EngineOptions {
    let (validation, check_allocation) = (Validation::Verify, true);
    EngineOptions {
        tier,
        validation,
        check_allocation,
        stop_when_refuted: true,
        deterministic: true,
        capture_output: true,
        ..EngineOptions::default()
    }
}

/// All that can be seen of a run.
fn observe(source: &str, options: EngineOptions) -> (String, Stats) {
    observe_engine(source, || Engine::new(options).unwrap())
}

fn observe_engine(source: &str, new_engine: impl FnOnce() -> Engine) -> (String, Stats) {
    let before = runtime::live_things();
    let engine = new_engine();
    let ending = engine.run_source("test.js", source).map_err(|failure| format!("{failure:?}"));
    let seen = format!(
        "{}{ending:?}\n{:#?}\n{} objects",
        engine.take_output(),
        Snapshot::of(engine.realm()),
        engine.live_objects()
    );
    let stats = engine.stats();
    drop(engine);
    (format!("{seen}, {} leaked\n", runtime::live_things() - before), stats)
}

fn test_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

fn programs(folder: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let paths = test_path(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "js")).map(|path| {
        let source = std::fs::read_to_string(&path).unwrap();
        (path, source)
    })
}

#[derive(Default)]
struct Opcodes(RefCell<BTreeSet<Opcode>>);

impl Hooks for Opcodes {
    fn compiled(&self, _: &Rc<Function>, graph: &Graph, unit: Option<&Unit>) {
        assert!(!unit.unwrap().disassemble().contains("(bad)"));
        let cfg = Cfg::new(graph);
        let insts = cfg.order().iter().flat_map(|block| &graph[*block].insts);
        self.0.borrow_mut().extend(insts.map(|id| graph[*id].opcode));
    }
}

#[test]
fn every_tier_agrees_with_the_interpreter() {
    let compiled = Rc::new(Opcodes::default());
    for (path, source) in programs("native") {
        let (expected, _) = observe(&source, checked(Tier::Interpreter));
        assert!(expected.ends_with(" 0 leaked\n"), "{path:?}");
        assert_eq!(observe(&source, checked(Tier::Reference)).0, expected, "{path:?}");
        for eager in [false, true] {
            assert_eq!(
                observe(&source, EngineOptions { eager, ..checked(Tier::Ir) }).0,
                expected,
                "{path:?}"
            );
            let options = EngineOptions { eager, ..checked(Tier::Native) };
            let (seen, stats) =
                observe_engine(&source, || Engine::with_hooks(options, compiled.clone()).unwrap());
            assert_eq!(seen, expected, "{path:?}");
            assert!(stats.reached_native, "{path:?}");
        }
    }
    // The unit tests of the back end try the opcodes that leave the heap alone.
    let touches_heap =
        |opcode: &Opcode| [opcode.info().reads, opcode.info().writes] != [phidelity::ir::Region::Nothing; 2];
    let missed: Vec<Opcode> = Opcode::ALL
        .iter()
        .copied()
        .filter(touches_heap)
        .filter(|opcode| !compiled.0.borrow().contains(opcode))
        .collect();
    assert_eq!(missed, []);
}

#[test]
fn code_with_bare_stores_of_floats_is_replaced_once_a_buffer_is_exposed() {
    let source = "var floats = new Float32Array(1);
        function store(array, x) { array[0] = x / x; }
        function warm() { Array.from({ length: 300 }, () => store.call(null, floats, 0.5)); }
        warm(); var words = new Int32Array(floats.buffer); warm();
        store(floats, 0); print(words[0].toString(16));";
    let (seen, stats) = observe(source, checked(Tier::Native));
    assert!(seen.starts_with("7fc00000\n"), "{seen}");
    // The guard's guess was right, so it is not held against the site.
    assert!((1..=2).contains(&stats.bailouts), "{stats:?}");
    assert!(stats.functions.iter().all(|function| function.bailouts.is_empty()), "{stats:?}");
}

struct InBackground;

impl Hooks for InBackground {
    fn wants_every_verdict(&self) -> bool {
        false
    }

    fn allows_background_proofs(&self) -> bool {
        true
    }
}

#[test]
fn code_that_is_proved_in_the_background_runs_only_once_it_is() {
    let source =
        std::fs::read_to_string("tests/faults/wrong-condition.js").unwrap().replace("k < 300", "k < 3000");
    let (expected, _) = observe(&source, checked(Tier::Interpreter));
    for fault in [None, Some(Fault::WrongCondition)] {
        let mut options = EngineOptions {
            validation: Validation::Require,
            stop_when_refuted: false,
            ..checked(Tier::Native)
        };
        options.optimizer.fault = fault;
        let engine = Engine::with_hooks(options, Rc::new(InBackground)).unwrap();
        engine.run_source("test.js", &source).unwrap();
        assert!(expected.starts_with(&format!("{}Ok(())", engine.take_output())));
        let records = engine.take_compilations();
        assert!(
            !records.is_empty() && records.iter().all(|record| record.stages.last().unwrap().name == "x64")
        );
        assert_eq!(records.iter().all(CompilationRecord::is_proved), fault.is_none());
        assert_eq!(records.iter().any(|record| record.refuted_stage().is_some()), fault.is_some());
    }
}

#[test]
fn forcing_guards_to_fail_changes_nothing() {
    let nth = |n| NonZeroU32::new(n).unwrap();
    for (path, source) in programs("native").chain(programs("cases")) {
        let (expected, _) = observe(&source, checked(Tier::Interpreter));
        let (_, unforced) = observe(&source, checked(Tier::Native));
        for forcing in
            [Forcing::Each(nth(1)), Forcing::Each(nth(3)), Forcing::Every(nth(1)), Forcing::Every(nth(23))]
        {
            let (seen, stats) =
                observe(&source, EngineOptions { forcing: Some(forcing), ..checked(Tier::Native) });
            assert_eq!(seen, expected, "{path:?} under {forcing:?}");
            assert!(forcing != Forcing::Every(nth(1)) || stats.bailouts > unforced.bailouts, "{path:?}");
        }
    }
}

#[test]
fn a_function_whose_guesses_keep_failing_settles_in_native_code() {
    let source = "
        function add(a, b) { return a + b; }
        var inputs = [1, 2147483647, 0.5, true, 's', null, {}];
        for (var k = 0; k < inputs.length; k++) for (var i = 0; i < 3000; i++) add(inputs[k], inputs[k]);
        for (var i = 0; i < 20000; i++) add(inputs[i % 7], 1);";
    let (_, stats) = observe(source, checked(Tier::Native));
    assert!((2..40).contains(&stats.bailouts), "{stats:?}");
    assert!(stats.functions.iter().all(|function| function.repeated_bailouts == 0), "{stats:?}");
    // Two increments and a remainder a trip would be generic in the interpreter.
    assert!(stats.arithmetic_specialized > 50_000, "{stats:?}");
}

#[test]
fn code_is_dropped_safely_under_its_own_activations() {
    let source = "
        function sum(n, last) { return n == 0 ? last : sum(n - 1, last) + n; }
        for (var i = 0; i < 50; i++) sum(40, 1);
        print(sum(3000, 0.5), sum(2, 's'), sum(3000, 2147483647));";
    assert!(observe(source, checked(Tier::Native)).0.starts_with("4501500.5 s12 2151985147\n"));
}

#[test]
fn a_frame_too_big_for_deep_recursion_still_meets_the_limit_on_depth() {
    let source = format!(
        "var depth = 0; function wide(n) {{ depth++; return n && wide(n - 1{}); }}
         for (var i = 0; i < 100; i++) wide(2);
         depth = 0; try {{ wide(-1); }} catch (error) {{ print(error.name, depth); }}",
        ", 0".repeat(4000)
    );
    let (seen, stats) = observe(&source, checked(Tier::Native));
    assert!(seen.starts_with("RangeError 9999\n") && stats.reached_native, "{seen}");
}

const HOT_LOOP: &str = "var sum = 0; for (var i = 0; i < 3000; i++) sum += i; print(sum);";

#[test]
fn a_cancelled_compilation_leaves_the_function_runnable() {
    let cancel = Arc::new(AtomicBool::new(true));
    let optimizer =
        optimizer::CompilerOptions { cancel: Some(cancel.clone()), ..optimizer::CompilerOptions::default() };
    let engine = Engine::new(EngineOptions { optimizer, ..checked(Tier::Native) }).unwrap();
    engine.run_source("first.js", &format!("function hot() {{ {HOT_LOOP} }} hot();")).unwrap();
    let compilations = engine.take_compilations();
    assert!(!compilations.is_empty() && compilations.iter().all(|compilation| compilation.cancelled));
    assert_eq!(engine.stats().native_entries, 0);

    cancel.store(false, Ordering::Relaxed);
    engine.run_source("second.js", "hot();").unwrap();
    assert_eq!(engine.take_output(), "4498500\n4498500\n");
    assert!(engine.stats().reached_native);
}

/// Leaves the start block with no terminator.
struct Truncating;

impl Pass for Truncating {
    fn name(&self) -> &str {
        "truncating"
    }

    fn run(&self, graph: &mut Graph, _: &Context) -> Result<bool, Cancelled> {
        let start = graph.start;
        Ok(graph[start].insts.pop().is_some())
    }
}

#[test]
fn a_refuted_compilation_never_runs() {
    for stop_when_refuted in [false, true] {
        let extra_passes = vec![ExtraPass { after: "ssa".to_owned(), pass: Rc::new(Truncating) }];
        let optimizer = optimizer::CompilerOptions { extra_passes, ..optimizer::CompilerOptions::default() };
        let engine =
            Engine::new(EngineOptions { optimizer, stop_when_refuted, ..checked(Tier::Native) }).unwrap();
        let ending =
            engine.run_source("test.js", &format!("try {{ {HOT_LOOP} }} finally {{ print('end'); }}"));
        assert_eq!(matches!(ending, Err(Failure::Refuted)), stop_when_refuted);
        assert_eq!(engine.take_output(), if stop_when_refuted { "" } else { "4498500\nend\n" });
        assert_eq!(engine.take_compilations()[0].refuted_stage().unwrap().name, "truncating");
        assert_eq!(engine.stats().native_entries, 0);
    }
}

/// Interrupts as soon as there is code to run.
#[derive(Default)]
struct Interrupting(RefCell<Option<phidelity::engine::Interrupter>>);

impl Hooks for Interrupting {
    fn compiled(&self, _: &Rc<Function>, _: &Graph, _: Option<&Unit>) {
        self.0.borrow().as_ref().unwrap().interrupt();
    }
}

#[test]
fn an_interrupt_passes_the_handlers_of_native_code() {
    for source in
        ["for (;;) {}", "var a = []; for (;;) try { a = [a.length]; a.concat(a); } catch (error) {}"]
    {
        let observer = Rc::new(Interrupting::default());
        let engine = Engine::with_hooks(checked(Tier::Native), observer.clone()).unwrap();
        observer.0.replace(Some(engine.interrupter()));
        assert!(matches!(engine.run_source("test.js", source), Err(Failure::Interrupted)));
        assert_eq!(engine.stats().native_entries, 1);
    }
}

#[test]
fn a_switch_that_keeps_reaching_new_cases_is_not_compiled_for_each() {
    let cases: String = (0..400).map(|case| format!("case {case}: return x + {case};")).collect();
    let source =
        format!("function f(x) {{ switch (x) {{ {cases} }} }} for (var i = 0; i < 1200; i++) f(i % 400);");
    let (_, stats) = observe(&source, checked(Tier::Native));
    let switch = stats.functions.iter().find(|function| function.name == "f").unwrap();
    assert!(switch.compilations <= 4, "{} compilations", switch.compilations);
    assert!(stats.native_entries > 100);
}

#[test]
fn a_merge_of_many_cases_is_dominated_by_their_first_test() {
    // In either order of its successors, each test leads to its case and to the next test.
    for [first, second] in [[0, 1], [1, 0]] {
        let mut blocks = String::new();
        for test in 1..=20 {
            let targets = [100 + test, test + 1];
            blocks += &format!("b{test}:\nbranch v0 -> b{}, b{}\n", targets[first], targets[second]);
            blocks += &format!("b{}:\njump -> b200\n", 100 + test);
        }
        let text = format!(
            "phidelity ir 1\nf0 = function \"f\" parameters=1 locals=4 {{ Push 1 Return }}\ngraph ssa {{\nb0:\n\
             v0 = argument(3) @0\njump -> b1\n{blocks}b21:\njump -> b200\nb200:\nreturn 1\n}}\n"
        );
        let cfg = Cfg::new(&phidelity::ir::text::parse(&text).unwrap().graph);
        let merge = *cfg.order().last().unwrap();
        assert_eq!(cfg.predecessors(merge).len(), 21);
        assert_eq!(cfg.immediate_dominator(merge), Some(cfg.order()[1]));
    }
}

fn entries(engine: &Engine) -> Vec<(bool, bool)> {
    let records = engine.take_compilations().into_iter().filter(|record| record.function.name == "f");
    records.map(|record| (record.takes_calls, record.osr.is_some())).collect()
}

#[test]
fn code_for_a_loop_serves_later_calls_until_they_earn_their_own() {
    for tier in [Tier::Ir, Tier::Native] {
        let engine = Engine::new(EngineOptions { validation: Validation::Require, ..checked(tier) }).unwrap();
        let define =
            "function f(n) { for (var s = 0, i = 0; i < n; i++) s += i; return s; } print(f(3), f(1000));";
        engine.run_source("first.js", define).unwrap();
        assert_eq!(entries(&engine), [(true, true)]);
        engine.run_source("few.js", "for (var k = 0, t = 0; k < 20; k++) t += f(100); print(t);").unwrap();
        assert_eq!((entries(&engine), engine.stats().osr_entries), (vec![], 1));
        assert!(tier == Tier::Ir || engine.stats().native_entries == 21);
        engine.run_source("many.js", "for (var k = 0, t = 0; k < 90; k++) t += f(100); print(t);").unwrap();
        assert_eq!(entries(&engine), [(true, false)]);
        assert_eq!(engine.take_output(), "3 499500\n99000\n445500\n");
    }
}

/// The kinds that each OSR compilation was told to expect.
#[derive(Default)]
struct Expectations(RefCell<Vec<Vec<Kinds>>>);

impl Hooks for Expectations {
    fn recall(&self, request: &Request, _: &Graph) -> Option<(Graph, CompilationRecord)> {
        self.0.borrow_mut().extend(request.osr.as_ref().map(|osr| osr.slots.clone()));
        None
    }
}

#[test]
fn an_exits_post_conditions_seed_the_next_compilation() {
    // `size` is a double when the loop is first compiled, and is whole from the bailout on.
    let source = "function f(size) {
        for (var i = 0; i < 5000; i++) size = i < 2000 ? size + 0.25 : 3;
        return size;
    } f(0.125);";
    let hooks = Rc::new(Expectations::default());
    observe_engine(source, || Engine::with_hooks(checked(Tier::Native), hooks.clone()).unwrap());
    let of_size: Vec<Kinds> = hooks.0.borrow().iter().map(|slots| slots[3]).collect();
    assert_eq!(of_size, [Kinds::DOUBLE, Kinds::NUMBER]);
}

fn with_locals(count: usize, first: &str, last: &str) -> String {
    let each = |line: &str| (0..count).map(|index| line.replace('#', &index.to_string())).collect::<String>();
    format!("function f(x) {{ var s = 0; {} {} return s; }} f(1); print(f(2));", each(first), each(last))
}

#[derive(Default)]
struct TextLength(std::cell::Cell<usize>);

impl Hooks for TextLength {
    fn compiled(&self, _: &Rc<Function>, graph: &Graph, _: Option<&Unit>) {
        self.0.set(self.0.get().max(graph.to_string().len()));
    }
}

#[test]
fn a_graph_grows_with_its_hints_and_not_with_its_frames() {
    let length = |count| {
        let (hooks, options) =
            (Rc::new(TextLength::default()), EngineOptions { eager: true, ..checked(Tier::Native) });
        let source = with_locals(count, "var v# = x + #;", "s += v#;");
        observe_engine(&source, || Engine::with_hooks(options, hooks.clone()).unwrap());
        hooks.0.get()
    };
    let (small, large) = (length(60), length(600));
    assert!(small > 0 && large < 15 * small, "{small} and {large} bytes");
}

#[test]
fn a_function_over_the_budget_stays_in_the_interpreter() {
    // Each call would have to list the counts of all the arrays.
    let source = with_locals(800, "var v# = [x];", "s += String(v#).length;");
    let (seen, stats) = observe(&source, EngineOptions { eager: true, ..checked(Tier::Native) });
    assert!(seen.starts_with("800\n") && stats.native_entries == 0, "{seen}");
    assert!(stats.functions.iter().any(|function| function.name == "f" && function.compilations == 1));
}
