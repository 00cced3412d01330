//! Use lists, and what each phi receives.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::instructions;
use crate::ir::{BlockId, Cfg, Data, Graph, ValueId};

/// For each value, the instructions in blocks that have it as an operand. Resume points are not here.
pub struct Uses(SecondaryMap<ValueId, SmallVec<[ValueId; 2]>>);

impl Uses {
    /// Collects the uses in every reachable block.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Uses {
        let mut users: SecondaryMap<_, SmallVec<_>> = graph.value_map();
        for (_, id) in instructions(graph, cfg) {
            for &arg in &graph[id].args {
                users[arg].push(id);
            }
        }
        Uses(users)
    }

    /// The value's users, in reverse postorder. One that has it as two operands is listed twice.
    pub fn of(&self, value: ValueId) -> &[ValueId] {
        &self.0[value]
    }

    /// The phis that the value is sent to.
    pub fn phis_fed_by<'a>(&'a self, graph: &'a Graph, value: ValueId) -> impl Iterator<Item = ValueId> + 'a {
        self.of(value).iter().filter_map(|&user| match graph[user].data {
            Data::Phi(phi) => Some(phi),
            _ => None,
        })
    }
}

/// One edge's part in a phi.
#[derive(Clone, Copy, Debug)]
pub struct Incoming {
    /// The predecessor that the edge leaves.
    pub from: BlockId,
    /// The Upsilon in that block.
    pub upsilon: ValueId,
    /// What it sends.
    pub value: ValueId,
}

/// Every phi of an SSA graph, and its inputs.
pub struct PhiInputs {
    phis: Vec<(BlockId, ValueId)>,
    inputs: FxHashMap<ValueId, SmallVec<[Incoming; 2]>>,
}

impl PhiInputs {
    /// Collects the phis and Upsilons of every reachable block.
    pub fn new(graph: &Graph, cfg: &Cfg) -> PhiInputs {
        let mut table = PhiInputs { phis: Vec::new(), inputs: FxHashMap::default() };
        for (block, id) in instructions(graph, cfg) {
            if let Data::Phi(phi) = graph[id].data {
                table.inputs.entry(phi).or_default().push(Incoming {
                    from: block,
                    upsilon: id,
                    value: graph[id].args[0],
                });
            } else if graph[id].opcode.is_phi() {
                table.phis.push((block, id));
            }
        }
        table
    }

    /// Each phi with its block, in reverse postorder.
    pub fn phis(&self) -> &[(BlockId, ValueId)] {
        &self.phis
    }

    /// The phi's inputs, in reverse postorder of the predecessors, so retreating edges come last.
    pub fn of(&self, phi: ValueId) -> &[Incoming] {
        self.inputs.get(&phi).map_or(&[], |inputs| inputs)
    }
}
