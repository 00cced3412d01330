//! The graph's one entry: a call, or a loop hint of a running interpreter frame.

use super::Builder;
use crate::bytecode::Local;
use crate::ir::{BailoutKind, BlockKind, Data, Entry, Graph, Inst, Opcode, Repr, ResumeId, Site};
use crate::optimizer::tracker::Fact;
use crate::runtime::Kinds;

/// A place in the start block where a guard can be added once the whole graph is known.
pub(super) struct Entrance {
    index: usize,
    site: Site,
    resume: ResumeId,
}

impl Builder<'_> {
    /// Fills the start block, and leaves the path at the first instruction.
    pub(super) fn enter(&mut self) -> Entrance {
        let pc = self.frame.pc;
        let depth = self.frame.plan.flow.depth(pc).unwrap_or(0);
        for slot in 0..self.frame.function().locals + depth {
            let fact = self.frame.is_live(slot as usize).then(|| self.read_entry_slot(slot));
            self.path.state.push(fact);
        }
        let resume = self.exit();
        let entrance =
            Entrance { index: self.graph[self.path.block].insts.len(), site: self.frame.site(), resume };
        match self.graph.entry {
            Entry::Call => self.guard_arguments(),
            Entry::Osr(_) => self.graph[self.path.block].kind = BlockKind::Osr,
        }
        self.sync();
        self.frame.callee = self.path.state.get(Local::CALLEE.index());
        entrance
    }

    fn read_entry_slot(&mut self, slot: u32) -> Fact {
        let (value, predicted) = match &self.request.osr {
            Some(osr) => {
                let value = self.emit_with(Opcode::OsrValue, Data::Index(slot), &[]);
                (value, osr.slots.get(slot as usize).copied().unwrap_or_default())
            }
            None if slot < self.frame.function().entry_locals() => (
                self.emit_with(Opcode::Argument, Data::Index(slot), &[]),
                self.frame.code.entry_kinds(slot as usize),
            ),
            None => (self.undefined(), Kinds::NONE),
        };
        Fact::of(&self.graph, value).predicting(predicted)
    }

    /// Unboxes the parameters before they are first stored, so that their phis can be unboxed too.
    fn guard_arguments(&mut self) {
        let Some(reason) = self.guess(BailoutKind::Argument) else { return };
        let first = Local::FIRST_PARAMETER.index();
        for slot in first..first + self.frame.function().parameters as usize {
            let repr = self.path.state.get(slot).map_or(Repr::Boxed, |fact| Repr::for_kinds(fact.predicted));
            if repr != Repr::Boxed {
                let argument = self.read(slot);
                self.guard_kinds(argument, repr.kinds(), reason);
            }
        }
    }

    /// The stack limit counts inlined frames too. One check at the entry covers the deepest.
    pub(super) fn guard_stack(&mut self, Entrance { index, site, resume }: Entrance) {
        let graph: &mut Graph = &mut self.graph;
        let depths =
            graph.frames.values().filter_map(|frame| frame.caller).map(|call| graph.call_chain(call).count());
        if let Some(deepest) = depths.max() {
            let guard = Inst::new(Opcode::GuardStack, Data::Index(deepest as u32), &[], site);
            let (guard, start) = (graph.add(guard.with_exit(resume, BailoutKind::Stack)), graph.start);
            graph[start].insts.insert(index, guard);
        }
    }
}
