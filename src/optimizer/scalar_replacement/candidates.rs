//! The allocations and phis that may be replaced, and the blocks into which each is live.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::hints::ResumeInputs;
use crate::ir::{BlockId, Cfg, Data, Graph, Opcode, ValueId};
use crate::optimizer::analysis::{PhiInputs, instructions};

/// A bailout and a merge cost as much as the thing has fields.
const MAX_FIELDS: usize = 16;
const MAX_CANDIDATES: usize = 64;

pub struct Candidates {
    values: BTreeSet<ValueId>,
    inputs: PhiInputs,
    live_in: SecondaryMap<BlockId, Vec<ValueId>>,
}

/// Whether the instruction only looks at this operand, or changes it. Any other use makes it escape.
pub fn keeps_virtual(opcode: Opcode, operand: usize) -> bool {
    use Opcode::*;
    let looks = matches!(
        opcode,
        Pin | Box
            | Copy
            | GuardType
            | GuardShape
            | GuardClass
            | HasType
            | HasShape
            | ArrayLength
            | DenseLength
    );
    let accesses =
        matches!(opcode, LoadSlot | StoreSlot | AddSlot | LoadCell | StoreCell | LoadElement | StoreElement);
    operand == 0 && (looks || accesses)
}

impl Candidates {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Candidates {
        let placed = instructions(graph, cfg);
        let mut homes = FxHashMap::default();
        let mut fields: FxHashMap<ValueId, usize> = FxHashMap::default();
        for &(block, id) in &placed {
            let inst = &graph[id];
            let can_describe = || match inst.data {
                Data::Shape(shape) => graph.linkage.shapes_leading_to(shape).is_some(),
                _ => inst.opcode != Opcode::NewHoles && inst.args.len() <= MAX_FIELDS,
            };
            if inst.opcode == Opcode::Phi || (inst.opcode.allocates() && can_describe()) {
                homes.insert(id, block);
            }
            for (index, &arg) in inst.args.iter().enumerate() {
                let origin = graph.origin(arg);
                let count = fields.entry(origin).or_default();
                *count += usize::from(inst.opcode == Opcode::AddSlot && index == 0);
                let escapes = inst.opcode != Opcode::Upsilon && !keeps_virtual(inst.opcode, index);
                if (escapes && homes.get(&origin) == Some(&block)) || *count > MAX_FIELDS {
                    homes.remove(&origin);
                }
            }
        }
        // An earlier pass has described something that holds these.
        for &held in graph.insts.values().filter(|inst| inst.recover).flat_map(|inst| &inst.args) {
            homes.remove(&graph.origin(held));
        }
        let (values, inputs) = (homes.keys().copied().collect(), PhiInputs::new(graph, cfg));
        let mut candidates = Candidates { values, inputs, live_in: graph.block_map() };
        candidates.strike_out(graph, Vec::new());
        let excess = candidates.values.iter().copied().skip(MAX_CANDIDATES).collect();
        candidates.strike_out(graph, excess);
        if !candidates.is_empty() {
            candidates.find_liveness(graph, cfg, &homes);
        }
        candidates
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn contains(&self, value: ValueId) -> bool {
        self.values.contains(&value)
    }

    /// A phi is not live into its own block.
    pub fn is_live_in(&self, block: BlockId, value: ValueId) -> bool {
        self.live_in[block].contains(&value)
    }

    /// The candidate that the block sends to the phi.
    pub fn sent(&self, graph: &Graph, from: BlockId, phi: ValueId) -> ValueId {
        let input = self.inputs.of(phi).iter().find(|input| input.from == from);
        graph.origin(input.expect("each edge has an Upsilon").value)
    }

    /// With them go the phis that anything but a candidate feeds.
    pub fn strike_out(&mut self, graph: &Graph, values: Vec<ValueId>) {
        for value in values {
            self.values.remove(&value);
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(_, phi) in self.inputs.phis() {
                let is_fed = || {
                    self.inputs.of(phi).iter().all(|input| self.values.contains(&graph.origin(input.value)))
                };
                if self.values.contains(&phi) && !is_fed() {
                    changed |= self.values.remove(&phi);
                }
            }
        }
    }

    fn find_liveness(&mut self, graph: &Graph, cfg: &Cfg, homes: &FxHashMap<ValueId, BlockId>) {
        let (mut resume_inputs, mut uses) = (ResumeInputs::default(), Vec::new());
        let is_wanted = |value: ValueId| self.values.contains(&graph.origin(value));
        for &block in cfg.order() {
            let insts = graph[block].insts.iter().map(|&id| &graph[id]);
            for resume in graph[block].resume.into_iter().chain(insts.clone().filter_map(|inst| inst.resume))
            {
                uses.extend(
                    resume_inputs.at(graph, resume, is_wanted).into_iter().map(|value| (block, value)),
                );
            }
            let operands = insts.flat_map(|inst| &inst.args);
            uses.extend(operands.filter(|&&value| is_wanted(value)).map(|&value| (block, value)));
        }
        while let Some((block, value)) = uses.pop() {
            let value = graph.origin(value);
            if homes[&value] != block && !self.is_live_in(block, value) {
                self.live_in[block].push(value);
                uses.extend(cfg.predecessors(block).iter().map(|&from| (from, value)));
            }
        }
    }
}
