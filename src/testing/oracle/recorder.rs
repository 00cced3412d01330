//! Keeps what an engine's own records leave out: a refuted graph's text, and the SMT queries.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Refutation, display_name};
use crate::engine::{Hooks, StageRecord};
use crate::ir::Graph;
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
}

impl Hooks for Recorder {
    fn wants_queries(&self) -> bool {
        self.queries.is_some()
    }

    fn validated(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        if let Some(sink) = &self.queries {
            sink(display_name(graph.function_of(Graph::root())), &record.name, queries);
        }
        if let Some(Verdict::Refuted(counterexample)) = record.verdict.as_deref() {
            self.refutations.borrow_mut().push(Refutation::new(&record.name, graph, counterexample));
        }
    }
}
