//! Keeps what an engine's own records leave out: a refuted graph's text, and the SMT queries.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Refutation, Watchdog, display_name};
use crate::bytecode::Function;
use crate::engine::{Observer, StageRecord};
use crate::ir::Graph;
use crate::optimizer::Stage;
use crate::validator::Verdict;
use crate::x64::Unit;

/// Takes a function's name, a pass's name, and the SMT-LIB scripts behind that stage's verdict.
pub type QuerySink = Rc<dyn Fn(&str, &str, &[String])>;

pub type Show = Box<dyn FnMut(&Stage)>;

pub struct Recorder {
    pub watchdog: Watchdog,
    queries: Option<QuerySink>,
    show: RefCell<Option<Show>>,
    refutations: RefCell<Vec<Refutation>>,
}

impl Recorder {
    pub fn new(watchdog: &Watchdog, queries: Option<QuerySink>, show: Option<Show>) -> Rc<Recorder> {
        let (show, refutations) = (RefCell::new(show), RefCell::default());
        Rc::new(Recorder { watchdog: watchdog.clone(), queries, show, refutations })
    }

    pub fn take_refutations(&self) -> Vec<Refutation> {
        self.refutations.take()
    }
}

impl Observer for Recorder {
    fn begins(&self, _: &Rc<Function>) {
        self.watchdog.pause(true);
    }

    fn stage(&self, _: &Rc<Function>, stage: &Stage) {
        self.show.borrow_mut().iter_mut().for_each(|show| show(stage));
    }

    fn judged(&self, graph: &Graph, record: &StageRecord, queries: &[String]) {
        if let Some(sink) = &self.queries {
            sink(display_name(graph.function_of(Graph::root())), &record.name, queries);
        }
        if let Some(Verdict::Refuted(counterexample)) = record.verdict.as_deref() {
            self.refutations.borrow_mut().push(Refutation::new(&record.name, graph, counterexample));
        }
    }

    fn compiled(&self, _: &Rc<Function>, _: &Graph, _: Option<&Unit>) {
        self.watchdog.pause(false);
    }
}
