//! `build` on whole programs: any function compiles from any entry, and no guess is made for ever.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use phidelity::bytecode::{Flow, Op, Pc, Source};
use phidelity::frontend;
use phidelity::interpreter::InterpreterOnly;
use phidelity::ir::{self, BailoutKind, BlockKind, Cfg, Graph, Opcode};
use phidelity::optimizer::{self, Cancelled, OsrRequest, Request};
use phidelity::runtime::{self, Code, Realm};
use phidelity::testing;

/// Runs each program in `tests/faults`, then visits every way into each of its functions.
fn each_entry(visit: impl Fn(&Realm, &Rc<Code>, Option<OsrRequest>) + Send + Sync) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults");
    runtime::with_big_stack(|| {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let source =
                Source { name: path.display().to_string(), text: std::fs::read_to_string(&path).unwrap() };
            let realm =
                InterpreterOnly::realm(runtime::HostOptions { capture_output: true, deterministic: true });
            realm.run_script(frontend::compile(Rc::new(source)).unwrap()).unwrap();
            for code in realm.codes() {
                let flow = Flow::of(&code.function);
                let hints = (0..)
                    .zip(&code.function.code)
                    .filter(|(pc, op)| **op == Op::LoopHint && flow.depth(*pc).is_some());
                let entries = hints.flat_map(|(pc, _)| {
                    [false, true]
                        .map(|may_serve_calls| Some(OsrRequest { pc, slots: Vec::new(), may_serve_calls }))
                });
                entries.chain([None]).for_each(|osr| visit(&realm, &code, osr));
            }
        }
    });
}

fn build(request: &Request) -> Graph {
    let mut built = None;
    let stopped = optimizer::compile(request, &optimizer::CompilerOptions::default(), |stage| {
        built = Some(stage.graph.clone());
        Err(Cancelled)
    });
    assert!(stopped.is_err());
    let graph = built.unwrap();
    ir::verify(&graph).unwrap_or_else(|error| panic!("{error}\n{}", ir::text::print(&graph)));
    graph
}

#[test]
fn every_loop_has_one_way_in_and_a_poll() {
    each_entry(|realm, code, osr| {
        for prune in [true, false] {
            let graph = build(&Request {
                realm,
                code: code.clone(),
                osr: osr.clone(),
                failures: &|_, _, _| false,
                prune,
            });
            let cfg = Cfg::new(&graph);
            for &block in cfg.order() {
                assert_eq!(graph[block].kind == BlockKind::LoopHeader, cfg.is_cycle_head(block));
                let (back, forward): (Vec<_>, Vec<_>) =
                    cfg.predecessors(block).iter().partition(|from| cfg.is_retreating(**from, block));
                if !back.is_empty() && back.iter().all(|from| cfg.dominates(block, *from)) {
                    assert_eq!(forward.len(), 1);
                    let body = cfg.blocks_since_dominator(block);
                    assert!(
                        body.iter()
                            .flat_map(|block| &graph[*block].insts)
                            .any(|id| graph[*id].opcode == Opcode::Poll)
                    );
                }
            }
        }
    });
}

#[test]
fn failing_every_guard_leaves_none_in_the_end() {
    each_entry(|realm, code, osr| {
        let failed: RefCell<HashSet<(*const Code, Pc, BailoutKind)>> = RefCell::default();
        let failures = |code: &Rc<Code>, pc, kind| failed.borrow().contains(&(Rc::as_ptr(code), pc, kind));
        let fail_all = || {
            let graph = build(&Request {
                realm,
                code: code.clone(),
                osr: osr.clone(),
                failures: &failures,
                prune: true,
            });
            let cfg = Cfg::new(&graph);
            let insts = cfg.order().iter().flat_map(|block| &graph[*block].insts).map(|id| &graph[*id]);
            let code_at =
                |frame: ir::FrameId| Rc::as_ptr(graph.linkage.live_code(graph.frames[frame].function));
            let guesses: HashSet<_> = insts
                .filter(|inst| inst.may_bail_out())
                .map(|inst| (code_at(inst.site.frame), inst.site.pc, inst.reason))
                .collect();
            assert!(
                guesses.is_disjoint(&failed.borrow()),
                "a failed guess is repeated:\n{}",
                ir::text::print(&graph)
            );
            failed.borrow_mut().extend(&guesses);
            guesses.is_empty()
        };
        assert!((0..200).any(|_| fail_all()), "{code:?} still guesses");
    });
}

#[test]
fn every_specialization_is_proved_and_agrees_with_the_interpreter() {
    let text = include_str!("../passes/specializations.js").to_owned();
    let script = testing::load(Source { name: "specializations.js".to_owned(), text }).unwrap();
    let mut options = testing::CheckOptions::default();
    options.eager = true;
    let report = testing::check(&[script], &options);
    assert!(matches!(report.outcome, testing::Outcome::Agreed), "{:?}", report.outcome);
    assert!(report.observed.exception.is_none() && report.stats.bailouts > 0);
    assert!(
        report
            .compilations
            .iter()
            .all(|compilation| compilation.verdict() == testing::oracle::StageVerdict::Proved)
    );
}
