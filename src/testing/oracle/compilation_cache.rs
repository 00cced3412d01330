//! Lets one engine's optimized graphs serve another engine that runs the same program.
//!
//! What the built-in passes make depends on nothing but the graph from `build`, the guesses that have
//! failed, and the kinds in a waiting frame. When all of those are the same again, so is the result, and
//! so are its verdicts. Only the linkage differs, since it holds things of one realm.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::bytecode::Pc;
use crate::engine::{CompilationRecord, failed_guesses};
use crate::ir::{BailoutKind, FunctionId, Graph};
use crate::optimizer::Request;
use crate::runtime::Kinds;

/// All that the passes can ask about, besides the graph.
#[derive(PartialEq)]
struct Feedback {
    failures: Vec<(FunctionId, Pc, BailoutKind)>,
    waiting_frame: Option<Vec<Kinds>>,
}

impl Feedback {
    fn of(request: &Request, built: &Graph) -> Feedback {
        let mut failures = Vec::new();
        for (id, _) in built.linkage.functions() {
            for (pc, kind) in failed_guesses(built.linkage.live_code(id)) {
                failures.push((id, pc, kind));
            }
        }
        failures.sort_unstable();
        Feedback { failures, waiting_frame: request.osr.as_ref().map(|osr| osr.slots.clone()) }
    }
}

/// What the passes are given.
pub struct PassInput {
    built: Graph,
    feedback: Feedback,
}

impl PassInput {
    pub fn new(request: &Request, built: &Graph) -> PassInput {
        PassInput { built: built.detached(), feedback: Feedback::of(request, built) }
    }
}

/// The engines that share one must have the same options for the optimizer and the validator.
#[derive(Default)]
pub struct CompilationCache(RefCell<VecDeque<(PassInput, Graph, CompilationRecord)>>);

impl CompilationCache {
    pub fn insert(&self, input: PassInput, optimized: &Graph, record: &CompilationRecord) {
        // A fact that a pass had linked would be known of this realm alone, and the verdicts may rest on it.
        if optimized.linkage.has_facts_of(&input.built.linkage) {
            self.0.borrow_mut().push_back((input, optimized.detached(), record.clone()));
        }
    }

    /// What the passes made of the same input, linked to this graph's realm.
    pub fn take(&self, request: &Request, built: &Graph) -> Option<(Graph, CompilationRecord)> {
        let (mut known, feedback) = (self.0.borrow_mut(), Feedback::of(request, built));
        let is_same = |input: &PassInput| input.feedback == feedback && input.built.is_same_as(built);
        let index = known.iter().position(|(input, ..)| is_same(input))?;
        let (_, mut optimized, record) = known.remove(index)?;
        optimized.linkage = built.linkage.clone();
        Some((optimized, record))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use super::super::hooks::CheckHooks;
    use super::*;
    use crate::bytecode::Source;
    use crate::engine::{Engine, Hooks, Tier};
    use crate::optimizer::Stage;
    use crate::testing::{CheckOptions, load};

    /// The cache of a check, and a count of the stages that it did not save.
    struct Counting(CheckHooks, Cell<usize>);

    impl Hooks for Counting {
        fn recall(&self, request: &Request, built: &Graph) -> Option<(Graph, CompilationRecord)> {
            self.0.recall(request, built)
        }

        fn stage(&self, _: &Stage) {
            self.1.update(|count| count + 1);
        }

        fn optimized(&self, graph: &Graph, record: &CompilationRecord) {
            self.0.optimized(graph, record);
        }
    }

    #[test]
    fn it_serves_only_for_the_same_graph_and_the_same_failures() {
        // With `null`, the guard of `o` fails once it is hoisted, and then `build` makes the same graph again.
        let text = "function f(o, n) { for (var sum = 0, i = 0; i < n; i++) sum += o.x; return sum; }
            function warm() { for (var k = 0; k < 100; k++) f({ x: 1 }, 2); }
            for (var round = 0; round < 9; round++) { warm(); f(odd, 0); }";
        let load = |text: &str| load(Source { name: "test.js".into(), text: text.into() }).unwrap();
        let (script, options) = (load(text), CheckOptions { validate: None, ..CheckOptions::default() });
        let new_hooks = || Rc::new(Counting(CheckHooks::new(&options, None), Cell::new(0)));
        let run = |tier, hooks: &Rc<Counting>, odd: &str| {
            hooks.0.tier.set(tier);
            let engine = Engine::with_hooks(options.engine_options(tier), hooks.clone()).unwrap();
            engine.run(&load(&format!("var odd = {odd}"))).unwrap();
            engine.run(&script).unwrap();
            (hooks.1.take(), engine.stats().bailouts)
        };
        let after_evaluator = |first: &str, second: &str| {
            let hooks = new_hooks();
            run(Tier::Ir, &hooks, first);
            run(Tier::Native, &hooks, second)
        };
        let (all_stages, bailouts) = run(Tier::Native, &new_hooks(), "null");
        assert!(bailouts > 0);
        assert_eq!(after_evaluator("null", "null"), (0, bailouts));
        let (stages, same_bailouts) = after_evaluator("{ x: 1 }", "null");
        assert!(0 < stages && stages < all_stages, "{stages} of {all_stages}");
        assert_eq!(same_bailouts, bailouts);
    }
}
