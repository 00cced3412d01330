//! Reads and writes the slots of the frames, through the tracker.
//!
//! An operation's operands stay on the stack until its result is known, so that each of its guards
//! can resume before it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Activation, Builder};
use crate::bytecode::{Local, Op, Pc};
use crate::ir::{Constant, Data, Opcode, ValueId, Variable};
use crate::optimizer::tracker::{Fact, Tracker};
use crate::runtime::Kinds;

impl Activation {
    /// Whether the slot with this index in the frame may be read again. For a caller, that counts
    /// the handler of its call.
    pub(super) fn is_live(&self, index: usize) -> bool {
        index >= self.function().locals as usize || self.plan.liveness.is_live(self.pc, Local(index as u32))
    }

    /// Drops the locals that die on the way from the current instruction to this one.
    pub(super) fn forget_dead_locals(&self, state: &mut Tracker, next: Pc) {
        let live = self.plan.liveness.at(next);
        for local in self.plan.liveness.at(self.pc).differences(live) {
            if !live.contains(local) {
                state.set(self.base + local, None);
            }
        }
    }

    pub(super) fn op(&self) -> Op {
        self.function().code[self.pc as usize]
    }
}

impl Builder<'_> {
    pub(super) fn fact(&self, slot: usize) -> Fact {
        self.path.state.get(slot).expect("a slot that is read is live")
    }

    /// The slot's value, from its variable if none is at hand.
    pub(super) fn read(&mut self, slot: usize) -> ValueId {
        let fact = self.fact(slot);
        fact.available.unwrap_or_else(|| {
            let value = self.emit_with(Opcode::GetLocal, Data::Variable(Variable::new(slot)), &[]);
            self.graph[value].ty = fact.known;
            value
        })
    }

    /// What another slot is to know, if it takes this one's value.
    pub(super) fn copy(&mut self, slot: usize) -> Fact {
        let value = self.read(slot);
        self.path.state.note_read(slot);
        Fact::of(&self.graph, value).predicting(self.fact(slot).predicted)
    }

    /// Stores the slot's value, with all that guards have proved of it, in its variable.
    pub(super) fn store(&mut self, slot: usize) {
        let value = self.read(slot);
        self.emit_with(Opcode::SetLocal, Data::Variable(Variable::new(slot)), &[value]);
    }

    /// An inlined call's locals stay virtual.
    pub(super) fn set_local(&mut self, local: Local) {
        let (slot, top) = (self.frame.base + local.index(), self.operand_slot(0));
        let fact = self.frame.plan.liveness.is_live(self.frame.pc + 1, local).then(|| self.copy(top));
        self.path.state.truncate(top);
        self.path.state.set(slot, fact);
        if fact.is_some() && self.callers.is_empty() {
            self.store(slot);
        }
    }

    pub(super) fn operand_count(&self) -> usize {
        self.frame.op().stack_effect().0
    }

    /// Operands count from the first that was pushed.
    pub(super) fn operand_slot(&self, index: usize) -> usize {
        self.path.state.depth() - self.operand_count() + index
    }

    pub(super) fn operand(&mut self, index: usize) -> ValueId {
        self.read(self.operand_slot(index))
    }

    pub(super) fn operands(&mut self) -> SmallVec<[ValueId; 4]> {
        (0..self.operand_count()).map(|index| self.operand(index)).collect()
    }

    /// The kinds that an operand is proved to be within.
    pub(super) fn known(&self, index: usize) -> Kinds {
        self.fact(self.operand_slot(index)).ty(&self.graph).kinds()
    }

    pub(super) fn kinds_of(&self, value: ValueId) -> Kinds {
        self.graph[value].ty.kinds()
    }

    pub(super) fn pop_operands(&mut self) {
        self.path.state.truncate(self.operand_slot(0));
    }

    /// Pops the operands, and gives what is known of each.
    pub(super) fn take_operands(&mut self) -> Vec<Fact> {
        let facts = (0..self.operand_count()).map(|index| self.copy(self.operand_slot(index))).collect();
        self.pop_operands();
        facts
    }

    pub(super) fn push(&mut self, value: ValueId) {
        self.path.state.push(Some(Fact::of(&self.graph, value)));
    }

    /// Replaces the operands with the result, if the operation has one.
    pub(super) fn finish(&mut self, result: Option<ValueId>) {
        self.pop_operands();
        if let Some(result) = result {
            self.path.state.push(Some(Fact::of(&self.graph, result).predicting(self.seen().result())));
        }
    }

    /// [`finish`](Self::finish), as the last step of a specialization that gives a value.
    pub(super) fn give(&mut self, result: ValueId) -> Option<()> {
        self.finish(Some(result));
        Some(())
    }

    pub(super) fn give_truth(&mut self, truth: bool) {
        let truth = self.graph.constant(Constant::boolean(truth));
        self.finish(Some(truth));
    }

    /// The same for one that gives none.
    pub(super) fn give_nothing(&mut self) -> Option<()> {
        self.finish(None);
        Some(())
    }
}
