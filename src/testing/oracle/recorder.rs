//! Keeps what an engine's own records leave out: a refuted graph's text, and the SMT queries.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Refutation, display_name};
use crate::engine::{Hooks, StageRecord};
use crate::ir::machine_code::MachineCode;
use crate::ir::{self, Graph};
use crate::validator::Verdict;

/// Takes a function's name, a pass's name, and the SMT-LIB scripts behind that stage's verdict.
pub type QuerySink = Rc<dyn Fn(&str, &str, &[String])>;

pub struct Recorder {
    queries: Option<QuerySink>,
    refutations: RefCell<Vec<Refutation>>,
}

impl Recorder {
    pub fn new(queries: Option<QuerySink>) -> Recorder {
        Recorder { queries, refutations: RefCell::default() }
    }

    pub fn take_refutations(&self) -> Vec<Refutation> {
        self.refutations.take()
    }

    fn keep(&self, graph: &Graph, record: &StageRecord, queries: &[String], text: impl FnOnce() -> String) {
        if let Some(sink) = &self.queries {
            sink(display_name(graph.function_of(Graph::root())), &record.name, queries);
        }
        if let Some(Verdict::Refuted(counterexample)) = record.verdict.as_deref() {
            self.refutations.borrow_mut().push(Refutation::new(&record.name, graph, counterexample, text()));
        }
    }
}

impl Hooks for Recorder {
    fn wants_queries(&self) -> bool {
        self.queries.is_some()
    }

    fn validated(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        self.keep(graph, record, queries, || ir::text::print(graph));
    }

    fn validated_machine_code(
        &self,
        graph: &Graph,
        code: &MachineCode,
        record: &StageRecord,
        queries: &[String],
    ) {
        self.keep(graph, record, queries, || ir::text::print_with_code(graph, code));
    }
}
