//! Which slots of a frame the bytecode really uses later on, and does not merely copy around.

use std::rc::Rc;

use crate::bytecode::Pc;
use crate::ir::{FunctionId, Graph};
use crate::persistent::BitSet;

/// Which slots of a function's frame are still needed at each pc. A slot that is only copied into dead
/// slots is dead.
pub struct SlotLiveness(Rc<[BitSet]>);

impl SlotLiveness {
    /// Analyses the bytecode of one of the graph's functions.
    pub fn of(graph: &Graph, function: FunctionId) -> SlotLiveness {
        SlotLiveness(graph.linkage.flow(function).used_slots(graph.linkage.function(function)).clone())
    }

    /// Whether the slot's value before the instruction at `pc` may be needed. Locals come first, then the stack.
    pub fn is_used(&self, pc: Pc, slot: usize) -> bool {
        self.at(pc).contains(slot)
    }

    pub(crate) fn at(&self, pc: Pc) -> &BitSet {
        &self.0[pc as usize]
    }
}
