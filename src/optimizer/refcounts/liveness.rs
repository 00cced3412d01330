//! Which counted values are live at the start of each block, and which of those are *at risk*: still live at some
//! later instruction that may free.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{counted, ownership};
use crate::ir::hints::ResumeInputs;
use crate::ir::{BlockId, Cfg, Graph, Ownership, ValueId};
use crate::optimizer::analysis::instructions;
use crate::optimizer::budget::ListedCounts;
use crate::optimizer::{Cancelled, Context};

pub type Values = BTreeSet<ValueId>;

/// Every value is an origin, and none is held.
pub struct Liveness {
    /// What each instruction keeps alive: its operands, and what its bailout reads.
    pub reads: SecondaryMap<ValueId, SmallVec<[ValueId; 4]>>,
    pub live_in: SecondaryMap<BlockId, Vec<ValueId>>,
    /// The block's own phis are among these.
    at_risk: FxHashSet<(BlockId, ValueId)>,
    /// Those that some instruction takes a count of.
    pub consumed: EntitySet<ValueId>,
}

impl Liveness {
    /// Walks back from each use to the definition.
    pub fn new(graph: &Graph, cfg: &Cfg, context: &Context) -> Result<Liveness, Cancelled> {
        let mut reads: SecondaryMap<ValueId, SmallVec<[ValueId; 4]>> = graph.value_map();
        let mut used_in: SecondaryMap<ValueId, SmallVec<[BlockId; 4]>> = graph.value_map();
        let (placed, mut consumed) = (instructions(graph, cfg), EntitySet::new());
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
            consumed.extend(graph.consumed_operands(id).iter().map(|&operand| graph.origin(operand)));
            listed.add(reads[id].len())?;
        }
        let mut live_in: SecondaryMap<BlockId, Vec<ValueId>> = graph.block_map();
        let mut homes: SecondaryMap<ValueId, Option<BlockId>> = graph.value_map();
        for &(home, value) in &placed {
            homes[value] = Some(home);
            let mut pending = std::mem::take(&mut used_in[value]);
            while let Some(block) = pending.pop() {
                if block != home && live_in[block].last() != Some(&value) {
                    listed.add(1)?;
                    live_in[block].push(value);
                    pending.extend_from_slice(cfg.predecessors(block));
                }
            }
        }
        let mut liveness = Liveness { reads, live_in, at_risk: FxHashSet::default(), consumed };
        let mut pending = Vec::new();
        let mut listed = ListedCounts::default();
        for &block in cfg.order() {
            context.poll()?;
            liveness.find_frees(graph, block, &mut pending, &mut listed)?;
        }
        while let Some((block, value)) = pending.pop() {
            if liveness.at_risk.insert((block, value)) && homes[value] != Some(block) {
                pending.extend(cfg.predecessors(block).iter().map(|&earlier| (earlier, value)));
            }
        }
        Ok(liveness)
    }

    /// Adds what is live at each instruction of the block that may free.
    fn find_frees(
        &self,
        graph: &Graph,
        block: BlockId,
        found: &mut Vec<(BlockId, ValueId)>,
        listed: &mut ListedCounts,
    ) -> Result<(), Cancelled> {
        let mut live = self.live_out(graph, block);
        for &id in graph[block].insts.iter().rev() {
            live.remove(&id);
            live.extend(&self.reads[id]);
            if graph[id].opcode.info().frees {
                found.extend(live.iter().map(|&value| (block, value)));
            }
            if graph[id].opcode.info().unwinds || graph[id].may_bail_out() {
                listed.add(live.len())?;
            }
        }
        Ok(())
    }

    pub fn live_out(&self, graph: &Graph, block: BlockId) -> Values {
        graph.successors(block).iter().flat_map(|&next| &self.live_in[next]).copied().collect()
    }

    /// For a value that is live as the block starts, or is one of its phis.
    pub fn is_at_risk(&self, block: BlockId, value: ValueId) -> bool {
        self.at_risk.contains(&(block, value))
    }
}
