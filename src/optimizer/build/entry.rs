//! The ways into the graph: a call, a loop hint of a running interpreter frame, or both.
//!
//! ```text
//! b0: v0 = osr_value(0)                   the callee, which both have in slot 0
//!     entry_switch -> b1, b2
//! b1: v1 = argument(3)                    b2 osr: v5 = osr_value(3)
//!     ...the code before the loop...          v6 = osr_value(4)
//!     jump -> b3                              jump -> b3
//! b3 preheader: a phi for each live slot
//! ```

use super::{Builder, Path};
use crate::bytecode::Local;
use crate::ir::{BailoutKind, BlockId, BlockKind, Data, Entry, Inst, Opcode, Repr, ResumeId, Site};
use crate::optimizer::tracker::Fact;
use crate::runtime::Kinds;

/// A place in an entry's block where a guard can be added once the whole graph is known.
pub(super) struct Entrance {
    block: BlockId,
    index: usize,
    site: Site,
    resume: ResumeId,
}

impl Builder<'_> {
    /// Fills the block of each entry, and leaves its path waiting at its first instruction.
    pub(super) fn enter(&mut self) -> Vec<Entrance> {
        if let Entry::Both(pc) = self.graph.entry {
            let callee = self.emit_with(Opcode::OsrValue, Data::Index(Local::CALLEE.0), &[]);
            self.frame.callee = Some(Fact::of(&self.graph, callee).predicting(Kinds::OBJECT));
            let blocks = [BlockKind::Normal, BlockKind::Osr].map(|kind| self.graph.add_block(kind));
            self.append(
                Inst::new(Opcode::EntrySwitch, Data::None, &[], self.frame.site()).with_successors(&blocks),
            );
            vec![self.enter_by(Entry::Call, blocks[0]), self.enter_by(Entry::Osr(pc), blocks[1])]
        } else {
            vec![self.enter_by(self.graph.entry, self.graph.start)]
        }
    }

    fn enter_by(&mut self, way: Entry, block: BlockId) -> Entrance {
        self.path = Path { block, ..Path::ended() };
        self.frame.pc = way.osr_pc().unwrap_or(0);
        let depth = self.frame.plan.flow.depth(self.frame.pc).unwrap_or(0);
        for slot in 0..self.frame.function().locals + depth {
            let shared = self.frame.callee.filter(|_| slot == Local::CALLEE.0);
            let is_live = self.frame.is_live(slot as usize);
            let fact = is_live.then(|| shared.unwrap_or_else(|| self.read_entry_slot(way, slot)));
            self.path.state.push(fact);
        }
        let entrance = Entrance {
            block,
            index: self.graph[block].insts.len(),
            site: self.frame.site(),
            resume: self.exit(),
        };
        if way == Entry::Call {
            self.guard_arguments();
        } else {
            self.graph[block].kind = BlockKind::Osr;
        }
        self.frame.callee = self.frame.callee.or(self.path.state.get(Local::CALLEE.index()));
        let (rank, path) = (self.frame.plan.entered_at(self.frame.pc), self.take_path());
        self.frame.waiting[rank].push(path);
        entrance
    }

    fn read_entry_slot(&mut self, way: Entry, slot: u32) -> Fact {
        let (value, predicted) = if way != Entry::Call {
            let value = self.emit_with(Opcode::OsrValue, Data::Index(slot), &[]);
            (value, self.context.osr_slot(slot).unwrap_or_default())
        } else if slot < self.frame.function().entry_locals() {
            let value = self.emit_with(Opcode::Argument, Data::Index(slot), &[]);
            (value, self.frame.code.entry_kinds(slot as usize))
        } else {
            (self.undefined(), Kinds::NONE)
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
                let argument = self.copy(slot).source;
                self.guard_kinds(argument, repr.kinds(), reason);
            }
        }
    }

    /// The stack limit counts inlined frames too. One check at each entry covers the deepest.
    pub(super) fn guard_stack(&mut self, Entrance { block, index, site, resume }: Entrance) {
        let graph = &mut self.graph;
        let depths =
            graph.frames.values().filter_map(|frame| frame.caller).map(|call| graph.call_chain(call).count());
        if let Some(deepest) = depths.max() {
            let guard = Inst::new(Opcode::GuardStack, Data::Index(deepest as u32), &[], site);
            let guard = graph.add(guard.with_exit(resume, BailoutKind::Stack));
            graph[block].insts.insert(index, guard);
        }
    }
}
