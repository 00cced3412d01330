//! Keeps every stage of the compilation that `dump` is asked for, and a line about each of the others.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::bytecode::Function;
use crate::engine::{Hooks, StageRecord};
use crate::ir::machine_code::MachineCode;
use crate::ir::{self, Graph};
use crate::native::Unit;
use crate::optimizer::BUILD;
use crate::testing::oracle::{PassReport, Recorder, display_name};
use crate::validator::Verdict;

pub struct TracedStage {
    pub name: String,
    pub graph: Graph,
    pub report: PassReport,
    pub verdict: Option<Rc<Verdict>>,
}

impl TracedStage {
    fn new(graph: &Graph, record: &StageRecord) -> TracedStage {
        let (name, verdict) = (record.name.clone(), record.verdict.clone());
        TracedStage { name, graph: graph.clone(), report: PassReport::of(record), verdict }
    }
}

pub struct Trace {
    pub function: Rc<Function>,
    /// The compilation's place among all those of the run, from 1.
    pub number: Option<usize>,
    pub stages: Vec<TracedStage>,
    pub assembly: Option<String>,
    /// The stage `x64`, and its `.ir` file.
    pub machine_code: Option<(TracedStage, String)>,
}

impl Trace {
    pub fn new(function: Rc<Function>) -> Trace {
        Trace { function, number: None, stages: Vec::new(), assembly: None, machine_code: None }
    }
}

/// Of those that match, the last is kept.
#[derive(Clone)]
pub struct Wanted {
    pub name: Option<String>,
    pub number: Option<usize>,
}

pub struct Tracer {
    wanted: Option<Wanted>,
    /// The number of the compilation that is under way.
    current: Cell<usize>,
    latest: RefCell<Option<Trace>>,
    recorder: Recorder,
}

impl Tracer {
    pub fn new(wanted: Option<Wanted>, recorder: Recorder) -> Tracer {
        Tracer { wanted, current: Cell::new(0), latest: RefCell::new(None), recorder }
    }

    pub fn take(&self) -> Option<Trace> {
        self.latest.take()
    }

    fn update(&self, change: impl FnOnce(&mut Trace)) {
        let mut latest = self.latest.borrow_mut();
        if let Some(trace) = latest.as_mut().filter(|trace| trace.number == Some(self.current.get())) {
            change(trace);
        }
    }
}

impl Hooks for Tracer {
    fn begins(&self) {
        self.current.update(|number| number + 1);
    }

    fn wants_queries(&self) -> bool {
        self.recorder.wants_queries()
    }

    fn validated(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        self.recorder.validated(graph, record, queries);
        let (function, number) = (graph.function_of(Graph::root()), self.current.get());
        let matches = |wanted: &Wanted| {
            wanted.name.as_ref().is_none_or(|name| name == display_name(function))
                && wanted.number.is_none_or(|wanted| wanted == number)
        };
        if record.name == BUILD && self.wanted.as_ref().is_some_and(matches) {
            self.latest.replace(Some(Trace { number: Some(number), ..Trace::new(function.clone()) }));
        }
        self.update(|trace| trace.stages.push(TracedStage::new(graph, record)));
    }

    fn wants_machine_code(&self) -> bool {
        true
    }

    fn validated_machine_code(
        &self,
        graph: &Graph,
        code: &MachineCode,
        record: &StageRecord,
        queries: &[String],
    ) {
        self.recorder.validated_machine_code(graph, code, record, queries);
        self.update(|trace| {
            trace.machine_code =
                Some((TracedStage::new(graph, record), ir::text::print_with_code(graph, code)))
        });
    }

    fn compiled(&self, _: &Rc<Function>, _: &Graph, native: Option<&Unit>) {
        self.update(|trace| trace.assembly = native.map(Unit::disassemble));
    }
}
