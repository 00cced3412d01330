//! Lets one engine's optimized graphs serve another engine that runs the same program.
//!
//! What the built-in passes make depends on nothing but the graph from `build`, the guesses that have
//! failed, and the kinds in a waiting frame. When all of those are the same again, so is the result, and
//! so are its verdicts. Only the linkage differs, since it holds things of one realm.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::Compilation;
use super::history::History;
use crate::bytecode::Pc;
use crate::ir::{BailoutKind, FunctionId, Graph};
use crate::optimizer::Request;
use crate::runtime::Kinds;

/// All that the passes can ask about, besides the graph.
#[derive(PartialEq)]
struct Circumstances {
    failures: Vec<(FunctionId, Pc, BailoutKind)>,
    waiting_frame: Option<Vec<Kinds>>,
}

impl Circumstances {
    fn of(request: &Request, built: &Graph) -> Circumstances {
        let mut failures = Vec::new();
        for (id, _) in built.linkage.functions() {
            if let Some(history) = History::find(built.linkage.live_code(id)) {
                failures.extend(history.failures.borrow().keys().map(|&(pc, kind)| (id, pc, kind)));
            }
        }
        failures.sort_unstable();
        Circumstances { failures, waiting_frame: request.osr.as_ref().map(|osr| osr.slots.clone()) }
    }
}

/// What the passes are given.
pub struct Case {
    built: Graph,
    circumstances: Circumstances,
}

impl Case {
    pub fn new(request: &Request, built: &Graph) -> Case {
        Case { built: built.detached(), circumstances: Circumstances::of(request, built) }
    }
}

/// The engines that share these must have the same options for the optimizer and the validator.
#[derive(Default)]
pub struct Precedents(RefCell<VecDeque<(Case, Graph, Compilation)>>);

impl Precedents {
    pub(super) fn set(&self, case: Case, optimized: &Graph, record: &Compilation) {
        // A fact that a pass had linked would be known of this realm alone, and the verdicts may rest on it.
        if optimized.linkage.has_facts_of(&case.built.linkage) {
            self.0.borrow_mut().push_back((case, optimized.detached(), record.clone()));
        }
    }

    /// What the passes would make of this graph, if they have had its twin. Each precedent serves once.
    pub(super) fn follow(&self, request: &Request, built: &Graph) -> Option<(Graph, Compilation)> {
        let (mut known, circumstances) = (self.0.borrow_mut(), Circumstances::of(request, built));
        let is_alike = |case: &Case| case.circumstances == circumstances && case.built.is_twin_of(built);
        let index = known.iter().position(|(case, ..)| is_alike(case))?;
        let (_, mut optimized, record) = known.remove(index)?;
        optimized.linkage = built.linkage.clone();
        Some((optimized, record))
    }
}
