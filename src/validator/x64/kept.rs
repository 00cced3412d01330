//! The shared inputs that every later exit is sure to find, so that an exit costs what is new in its resume point.
//!
//! A value is *kept* once it is seen in its slot, in the block that makes it. From then on no span may write that
//! slot. Any path from there to a use runs only spans that come later in the walk, or makes the value again.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::subject::Subject;
use crate::ir::hints::ResumeInputs;
use crate::ir::machine_code::{Input, Location, Records, Storage};
use crate::ir::{Graph, ResumeId, ValueId};

#[derive(Default)]
pub struct Kept {
    /// By its slot, each shared input that is not kept yet.
    waiting: FxHashMap<Storage, Vec<Input>>,
    values: FxHashSet<ValueId>,
    slots: FxHashSet<Storage>,
    inputs: ResumeInputs,
}

/// The value, and then each that it passes through.
pub fn same_values(graph: &Graph, value: ValueId) -> impl Iterator<Item = ValueId> + '_ {
    std::iter::successors(Some(value), |&id| {
        graph[id].opcode.info().passes_through.then(|| graph[id].args[0])
    })
}

impl Kept {
    pub fn new(records: &Records) -> Kept {
        let mut kept = Kept::default();
        for input in records.shared_inputs.values().filter(|input| !input.is_unsigned) {
            if let Location::In(slot @ Storage::Frame(_)) = input.location {
                kept.waiting.entry(slot).or_default().push(*input);
            }
        }
        kept
    }

    /// The slot holds this value, on the way out of a span of the block that makes it.
    pub fn note(&mut self, subject: &Subject, slot: Storage, held: ValueId) {
        let graph = subject.graph;
        for input in self.waiting.remove(&slot).unwrap_or_default() {
            let is_it = |same: ValueId| subject.home(same) == held && graph.repr(same) == input.repr;
            if same_values(graph, input.value).any(is_it) {
                self.values.insert(input.value);
                self.slots.insert(slot);
            }
        }
    }

    pub fn is_taken(&self, slot: Storage) -> bool {
        self.slots.contains(&slot)
    }

    /// What a bailout to this resume point reads, besides the kept values.
    pub fn other_inputs(&mut self, graph: &Graph, resume: ResumeId) -> SmallVec<[ValueId; 16]> {
        self.inputs.at(graph, resume, |input| !self.values.contains(&input))
    }
}
