//! Keeps every stage of one function's latest compilation.

use std::cell::RefCell;
use std::rc::Rc;

use crate::bytecode::Function;
use crate::engine::{Hooks, StageRecord};
use crate::ir::Graph;
use crate::optimizer::BUILD;
use crate::testing::oracle::{PassReport, Recorder, display_name};
use crate::validator::Verdict;
use crate::x64::Unit;

pub struct TracedStage {
    pub name: String,
    pub graph: Graph,
    pub report: PassReport,
    pub verdict: Option<Rc<Verdict>>,
}

pub struct Trace {
    pub function: Rc<Function>,
    pub stages: Vec<TracedStage>,
    pub assembly: Option<String>,
}

impl Trace {
    pub fn new(function: Rc<Function>) -> Trace {
        Trace { function, stages: Vec::new(), assembly: None }
    }
}

pub struct Tracer {
    name: String,
    latest: RefCell<Option<Trace>>,
    recorder: Recorder,
}

impl Tracer {
    pub fn new(name: &str, recorder: Recorder) -> Tracer {
        Tracer { name: name.to_owned(), latest: RefCell::new(None), recorder }
    }

    pub fn take(&self) -> Option<Trace> {
        self.latest.take()
    }
}

impl Hooks for Tracer {
    fn wants_queries(&self) -> bool {
        self.recorder.wants_queries()
    }

    fn validated(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        self.recorder.validated(graph, record, queries);
        let function = graph.function_of(Graph::root());
        if display_name(function) != self.name {
            return;
        }
        let mut latest = self.latest.borrow_mut();
        if record.name == BUILD {
            *latest = None;
        }
        latest.get_or_insert_with(|| Trace::new(function.clone())).stages.push(TracedStage {
            name: record.name.clone(),
            graph: graph.clone(),
            report: PassReport::of(record),
            verdict: record.verdict.clone(),
        });
    }

    fn compiled(&self, function: &Rc<Function>, _: &Graph, native: Option<&Unit>) {
        if display_name(function) == self.name
            && let Some(trace) = self.latest.borrow_mut().as_mut()
        {
            trace.assembly = native.map(Unit::disassemble);
        }
    }
}
