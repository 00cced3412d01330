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
use super::edit::insert_at_end;
use super::{Cancelled, Context, Fault};
use crate::ir::{BlockId, Cfg, Data, Form, Graph, Inst, Opcode, Ownership, Repr, Site, ValueId};
use crate::runtime::Kinds;

type Values = BTreeSet<ValueId>;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    if graph.form == Form::Counted {
        return Ok(false);
    }
    graph.form = Form::Counted;
    let cfg = Cfg::new(graph);
    // Upsilons go last, so that nothing can leave the function while a phi has the count.
    cfg.order().iter().for_each(|&block| insert_at_end(graph, block, &[]));
    let mut plan = Plan::new(graph, &cfg, context)?;
    for &block in cfg.order().iter().rev() {
        context.poll()?;
        plan.find_owned(graph, block, context);
    }
    // A block's last instruction has its releases in the successors, which come later in this order.
    for &block in cfg.order() {
        context.poll()?;
        plan.place(graph, block, context);
    }
    Ok(true)
}

/// The value whose count this one shares, if it may have one.
fn counted(graph: &Graph, value: ValueId) -> Option<ValueId> {
    (graph.repr(value) == Repr::Boxed && graph[value].ty.may_be(Kinds::COUNTED)).then(|| graph.origin(value))
}

fn ownership(graph: &Graph, origin: ValueId) -> Ownership {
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
        for &(block, id) in &placed {
            context.poll()?;
            let mut read = |value: ValueId| {
                if let Some(origin) =
                    counted(graph, value).filter(|&origin| ownership(graph, origin) != Ownership::Held)
                {
                    reads[id].push(origin);
                    used_in[origin].push(block);
                }
            };
            graph[id].args.iter().copied().for_each(&mut read);
            if let Some(resume) = graph[id].resume.filter(|_| graph[id].may_bail_out()) {
                graph.each_resume_input(resume, read);
            }
        }
        let mut live_in: SecondaryMap<BlockId, Vec<ValueId>> = graph.block_map();
        for &(home, value) in &placed {
            let mut pending = std::mem::take(&mut used_in[value]);
            while let Some(block) = pending.pop() {
                if block != home && live_in[block].last() != Some(&value) {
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
    fn find_owned(&mut self, graph: &Graph, block: BlockId, context: &Context) {
        let mut live = self.live_out(graph, block);
        for &id in graph[block].insts.iter().rev() {
            if counted(graph, id) == Some(id) && ownership(graph, id) == Ownership::Owned {
                self.owned.insert(id);
            }
            live.remove(&id);
            live.extend(&self.reads[id]);
            if graph[id].opcode.info().unwinds && !context.fault(Fault::BorrowAcrossCall) {
                self.owned.extend(live.iter().copied());
            }
        }
    }

    /// Rewrites the block from its end to its start. `live` is the owned values that are needed later.
    fn place(&mut self, graph: &mut Graph, block: BlockId, context: &Context) {
        let mut live = self.live_out(graph, block);
        live.retain(|&value| self.owned.contains(value));
        let mut insts = std::mem::take(&mut graph[block].insts);
        let (mut backwards, mut for_upsilons) = (Vec::with_capacity(2 * insts.len()), Vec::new());
        let is_head = |&&id: &&ValueId| graph[id].opcode.is_phi() || graph[id].opcode == Opcode::Catch;
        let rest = insts.split_off(insts.iter().take_while(is_head).count());
        for &id in rest.iter().rev() {
            let site = graph[id].site;
            let mut after = Vec::new();
            let mut at_end = if graph[id].ends_block() { live.clone() } else { Values::new() };
            if self.owned.contains(id) {
                match (live.remove(&id), ownership(graph, id)) {
                    (true, Ownership::Borrowed) => after.push(counting(graph, Opcode::Retain, id, site)),
                    (false, _) if !graph[id].ends_block() => {
                        after.push(counting(graph, Opcode::Release, id, site))
                    }
                    _ => _ = at_end.insert(id),
                }
            }
            let retains = self.consume_operands(graph, id, &mut live, context);
            let dying = self.reads[id]
                .iter()
                .copied()
                .filter(|&value| self.owned.contains(value) && live.insert(value));
            if graph[id].ends_block() {
                at_end.extend(dying);
                graph[id]
                    .successors
                    .iter()
                    .for_each(|&next| self.handed_over[next] = at_end.iter().copied().collect());
                // A generic operation that throws has no result.
                graph[id]
                    .successors
                    .get(1)
                    .into_iter()
                    .for_each(|&catch| self.handed_over[catch].retain(|&value| value != id));
            } else {
                after.extend(dying.map(|value| counting(graph, Opcode::Release, value, site)));
            }
            if graph[id].opcode.info().unwinds
                || (graph[id].may_bail_out() && !context.fault(Fault::BailoutLeaks))
            {
                graph[id].releases = live.iter().copied().collect();
            }
            if graph[id].opcode == Opcode::Upsilon {
                backwards.push(id);
                for_upsilons.extend(retains);
            } else {
                backwards
                    .extend(for_upsilons.drain(..).chain(after.into_iter().rev()).chain([id]).chain(retains));
            }
        }
        // What arrives with a count and is not needed dies on the edge.
        let site = graph[rest[0]].site;
        let mut arriving = std::mem::take(&mut self.handed_over[block]);
        arriving.retain(|_| !context.fault(Fault::EdgeLeaks));
        arriving.extend(insts.iter().filter(|&&id| self.owned.contains(id)));
        arriving.retain(|value| !live.contains(value));
        insts.extend(arriving.into_iter().map(|value| counting(graph, Opcode::Release, value, site)));
        insts.extend(for_upsilons.into_iter().chain(backwards.into_iter().rev()));
        graph[block].insts = insts;
    }

    /// Moves the count of each consumed operand that dies here, and gives a `retain` for each other one.
    fn consume_operands(
        &self,
        graph: &mut Graph,
        id: ValueId,
        live: &mut Values,
        context: &Context,
    ) -> Vec<ValueId> {
        let mut retains = Vec::new();
        for index in graph[id].opcode.info().consumes_from..graph[id].args.len() {
            let operand = graph[id].args[index];
            let Some(origin) = counted(graph, operand) else { continue };
            let moved = self.owned.contains(origin) && live.insert(origin);
            if !moved && !context.fault(Fault::StoreWithoutRetain) {
                retains.push(counting(graph, Opcode::Retain, operand, graph[id].site));
            }
        }
        retains
    }
}

fn counting(graph: &mut Graph, opcode: Opcode, value: ValueId, site: Site) -> ValueId {
    graph.add(Inst::new(opcode, Data::None, &[value], site))
}
