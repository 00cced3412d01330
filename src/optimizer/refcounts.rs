//! `refcounts`: places `retain` and `release`, by the rules in `spec/ir.md`.
//!
//! ```text
//! v1 = load_slot("f", 0) v0             v1 = load_slot("f", 0) v0
//! v2 = generic(Call 0) v1, v0           retain v1
//! store_cell v9, v2              =>     v2 = generic(Call 0) v1, v0 releasing [v1]
//! return v2                             release v1
//!                                       retain v2
//!                                       store_cell v9, v2
//!                                       return v2
//! ```
//!
//! The function owns one count of an *owned* value for exactly as long as the value is live. So counts
//! agree wherever paths merge, and liveness alone says what to release. A use that consumes takes that
//! count if it is the last use, and a fresh one otherwise. A load stays a borrow, with no count at all,
//! unless it is live at an instruction that may free.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::analysis::instructions;
use super::budget::ListedCounts;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::hints::ResumeInputs;
use crate::ir::{BlockId, Cfg, Data, Form, Graph, Inst, Opcode, Ownership, Repr, Site, ValueId};
use crate::runtime::Kinds;

type Values = BTreeSet<ValueId>;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    if graph.form == Form::Counted {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    editor.set_form(Form::Counted);
    // Upsilons go last, so that nothing can leave the function while a phi has the count.
    for &block in cfg.order() {
        editor.put_upsilons_last(block);
    }
    editor.commit()?;
    let mut plan = Plan::new(&editor, &cfg, context)?;
    let mut listed = ListedCounts::default();
    for &block in cfg.order().iter().rev() {
        context.poll()?;
        plan.find_owned(&editor, block, &mut listed)?;
    }
    // A block's last instruction has its releases in the successors, which come later in this order.
    for &block in cfg.order() {
        context.poll()?;
        plan.place(&mut editor, block);
    }
    editor.finish()
}

/// The value whose count this one shares, if it may have one.
pub(super) fn counted(graph: &Graph, value: ValueId) -> Option<ValueId> {
    (graph.repr(value) == Repr::Boxed && graph[value].ty.may_be(Kinds::COUNTED)).then(|| graph.origin(value))
}

pub(super) fn ownership(graph: &Graph, origin: ValueId) -> Ownership {
    let own = |id: ValueId| graph[id].opcode.info().ownership;
    match graph[origin].opcode {
        Opcode::Capture if own(graph.origin(graph[origin].args[0])) == Ownership::Held => Ownership::Held,
        _ => own(origin),
    }
}

struct Plan {
    /// What each instruction keeps alive: its operands, and what its bailout reads.
    reads: SecondaryMap<ValueId, SmallVec<[ValueId; 4]>>,
    live_in: SecondaryMap<BlockId, Vec<ValueId>>,
    owned: EntitySet<ValueId>,
    /// The counts that a block's only predecessor still had at its end.
    handed_over: SecondaryMap<BlockId, Vec<ValueId>>,
}

impl Plan {
    /// Finds liveness by walking back from each use to the definition.
    fn new(graph: &Graph, cfg: &Cfg, context: &Context) -> Result<Plan, Cancelled> {
        let mut reads: SecondaryMap<ValueId, SmallVec<[ValueId; 4]>> = graph.value_map();
        let mut used_in: SecondaryMap<ValueId, SmallVec<[BlockId; 4]>> = graph.value_map();
        let placed = instructions(graph, cfg);
        let needs_a_count = |value: ValueId| {
            counted(graph, value).is_some_and(|origin| ownership(graph, origin) != Ownership::Held)
        };
        let (mut resume_inputs, mut listed) = (ResumeInputs::default(), ListedCounts::default());
        for &(block, id) in &placed {
            context.poll()?;
            let exit = graph[id].resume.filter(|_| graph[id].may_bail_out());
            let kept_alive =
                exit.map(|resume| resume_inputs.at(graph, resume, needs_a_count)).unwrap_or_default();
            for value in graph[id].args.iter().copied().filter(|&arg| needs_a_count(arg)).chain(kept_alive) {
                reads[id].push(graph.origin(value));
                used_in[graph.origin(value)].push(block);
            }
            listed.add(reads[id].len())?;
        }
        let mut live_in: SecondaryMap<BlockId, Vec<ValueId>> = graph.block_map();
        for &(home, value) in &placed {
            let mut pending = std::mem::take(&mut used_in[value]);
            while let Some(block) = pending.pop() {
                if block != home && live_in[block].last() != Some(&value) {
                    listed.add(1)?;
                    live_in[block].push(value);
                    pending.extend_from_slice(cfg.predecessors(block));
                }
            }
        }
        Ok(Plan { reads, live_in, owned: EntitySet::new(), handed_over: graph.block_map() })
    }

    fn live_out(&self, graph: &Graph, block: BlockId) -> Values {
        graph.successors(block).iter().flat_map(|&next| &self.live_in[next]).copied().collect()
    }

    /// Values that come with a count are owned, and so are borrows that must outlive a free.
    fn find_owned(
        &mut self,
        graph: &Graph,
        block: BlockId,
        listed: &mut ListedCounts,
    ) -> Result<(), Cancelled> {
        let mut live = self.live_out(graph, block);
        for &id in graph[block].insts.iter().rev() {
            if counted(graph, id) == Some(id) && ownership(graph, id) == Ownership::Owned {
                self.owned.insert(id);
            }
            live.remove(&id);
            live.extend(&self.reads[id]);
            if graph[id].opcode.info().unwinds {
                self.owned.extend(live.iter().copied());
            }
            if graph[id].opcode.info().unwinds || graph[id].may_bail_out() {
                listed.add(live.len())?;
            }
        }
        Ok(())
    }

    /// Goes through the block from its end to its start.
    fn place(&mut self, editor: &mut Editor, block: BlockId) {
        // The owned values that are needed after the instruction at hand.
        let mut live = self.live_out(editor, block);
        live.retain(|&value| self.owned.contains(value));
        let insts = editor[block].insts.clone();
        let is_head = |&&id: &&ValueId| editor[id].opcode.is_phi() || editor[id].opcode == Opcode::Catch;
        let (head, body) = insts.split_at(insts.iter().take_while(is_head).count());
        let mut for_upsilons = Vec::new();
        for &id in body.iter().rev() {
            let retains = if editor[id].ends_block() {
                self.hand_over(editor, id, &mut live)
            } else {
                self.count_after(editor, id, &mut live)
            };
            if editor[id].opcode == Opcode::Upsilon {
                for_upsilons.extend(retains);
                continue;
            }
            for retain in retains.into_iter().rev() {
                editor.insert_before(id, retain);
            }
            if editor[id].opcode.info().unwinds || editor[id].may_bail_out() {
                editor.graph_mut()[id].releases = live.iter().copied().collect();
            }
        }
        for retain in for_upsilons.into_iter().rev() {
            editor.insert_at_end(block, retain);
        }
        // What arrives with a count and is not needed dies on the edge.
        let site = editor[body[0]].site;
        let mut arriving = std::mem::take(&mut self.handed_over[block]);
        arriving.extend(head.iter().filter(|&&id| self.owned.contains(id)));
        for value in arriving.into_iter().rev().filter(|value| !live.contains(value)) {
            editor.insert_at_start(block, counting(Opcode::Release, value, site));
        }
    }

    /// Retains a borrow that is owned, and releases what dies at the instruction. Gives the retains that
    /// must come before it.
    fn count_after(&self, editor: &mut Editor, id: ValueId, live: &mut Values) -> Vec<Inst> {
        let site = editor[id].site;
        let mut after = Vec::new();
        if self.owned.contains(id) {
            if !live.remove(&id) {
                after.push(counting(Opcode::Release, id, site));
            } else if ownership(editor, id) == Ownership::Borrowed {
                after.push(counting(Opcode::Retain, id, site));
            }
        }
        let retains = self.consume_operands(editor, id, live);
        after.extend(
            self.last_reads(id, live).into_iter().map(|value| counting(Opcode::Release, value, site)),
        );
        for inst in after.into_iter().rev() {
            editor.insert_after(id, inst);
        }
        retains
    }

    /// Nothing can follow a terminator, so its successors get the counts that it still has. Gives the
    /// retains that must come before it.
    fn hand_over(&mut self, graph: &Graph, last: ValueId, live: &mut Values) -> Vec<Inst> {
        live.remove(&last);
        let mut counts = live.clone();
        let retains = self.consume_operands(graph, last, live);
        counts.extend(self.last_reads(last, live));
        // A generic operation that throws has no result, so only its first successor gets that count.
        if let Some(&second) = graph[last].successors.get(1) {
            self.handed_over[second] = counts.iter().copied().collect();
        }
        if self.owned.contains(last) {
            counts.insert(last);
        }
        if let Some(&first) = graph[last].successors.first() {
            self.handed_over[first] = counts.into_iter().collect();
        }
        retains
    }

    /// The owned values that the instruction is the last to read. They are live before it.
    fn last_reads(&self, id: ValueId, live: &mut Values) -> Vec<ValueId> {
        let mut dying = Vec::new();
        for &value in &self.reads[id] {
            if self.owned.contains(value) && live.insert(value) {
                dying.push(value);
            }
        }
        dying
    }

    /// Moves the count of each consumed operand that dies here, and gives a `retain` for each other one.
    fn consume_operands(&self, graph: &Graph, id: ValueId, live: &mut Values) -> Vec<Inst> {
        let mut retains = Vec::new();
        for &operand in consumed_operands(&graph[id]) {
            let Some(origin) = counted(graph, operand) else { continue };
            let is_moved = self.owned.contains(origin) && live.insert(origin);
            if !is_moved {
                retains.push(counting(Opcode::Retain, operand, graph[id].site));
            }
        }
        retains
    }
}

pub(super) fn consumed_operands(inst: &Inst) -> &[ValueId] {
    inst.args.get(inst.opcode.info().consumes_from..).unwrap_or(&[])
}

pub(super) fn counting(opcode: Opcode, value: ValueId, site: Site) -> Inst {
    Inst::new(opcode, Data::None, &[value], site)
}
