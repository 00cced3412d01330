//! Which `set_local` or `local_phi` gave each variable its value, at the head and the tail of each block.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{BlockId, Cfg, Graph, Inst, Opcode, ValueId, Variable};
use crate::persistent::Row;

/// For each variable, the `set_local` or `local_phi` that a read would see.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions(Row<Option<ValueId>>);

impl Definitions {
    pub fn get(&self, variable: Variable) -> Option<ValueId> {
        self.0.get(variable.index()).flatten()
    }

    /// Takes in the instruction, if it defines a variable.
    pub fn apply(&mut self, id: ValueId, inst: &Inst) {
        if matches!(inst.opcode, Opcode::SetLocal | Opcode::LocalPhi) {
            self.0.put(inst.data.variable().index(), Some(id), None);
        }
    }

    /// The variables for which the two differ.
    pub fn differences(&self, other: &Definitions) -> impl Iterator<Item = Variable> + use<> {
        let mut indices = self.0.differences(&other.0);
        indices.retain(|index| self.0.get(*index).flatten() != other.0.get(*index).flatten());
        indices.into_iter().map(Variable::new)
    }

    fn forget_differences(&mut self, other: &Definitions) {
        for variable in self.differences(other) {
            if self.get(variable).is_some() {
                self.0.set(variable.index(), None);
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockVariables {
    /// After the block's phis. A variable with no phi is here only if every edge brings the same definition.
    pub at_head: Definitions,
    pub at_tail: Definitions,
}

impl Graph {
    /// Gives each block its variables. The first sweep sees no back edge, and later ones only forget.
    pub(crate) fn find_block_variables(&mut self, cfg: &Cfg) {
        let (mut is_first_sweep, mut changed) = (true, true);
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                let is_known = |from: &&BlockId| !(is_first_sweep && cfg.is_retreating(**from, block));
                let mut tails = cfg
                    .predecessors(block)
                    .iter()
                    .filter(is_known)
                    .map(|&from| &self[from].variables.at_tail);
                let mut definitions = tails.next().cloned().unwrap_or_default();
                for tail in tails {
                    definitions.forget_differences(tail);
                }
                let (phis, rest) = self[block].insts.split_at(self.phis(block).count());
                for &phi in phis {
                    definitions.apply(phi, &self[phi]);
                }
                if !is_first_sweep && definitions.differences(&self[block].variables.at_head).next().is_none()
                {
                    continue;
                }
                let at_head = definitions.clone();
                for &id in rest {
                    definitions.apply(id, &self[id]);
                }
                self[block].variables = BlockVariables { at_head, at_tail: definitions };
                changed = true;
            }
            is_first_sweep = false;
        }
    }

    /// What the `local_phi` sees at the tail of each predecessor that defines its variable.
    pub(crate) fn incoming_links(&self, cfg: &Cfg, block: BlockId, phi: ValueId) -> SmallVec<[ValueId; 3]> {
        let variable = *self[phi].data.variable();
        cfg.predecessors(block)
            .iter()
            .filter_map(|&from| self[from].variables.at_tail.get(variable))
            .collect()
    }
}

/// The verifier's rules for one block of a threaded graph. They are local: nothing is searched for.
pub(super) fn check_links(graph: &Graph, cfg: &Cfg, block: BlockId) -> Result<(), String> {
    let BlockVariables { at_head, at_tail } = &graph[block].variables;
    let mut phis = Definitions::default();
    for phi in graph.phis(block) {
        phis.apply(phi, &graph[phi]);
    }
    let nothing = Definitions::default();
    let tails = cfg.predecessors(block).iter().map(|&from| &graph[from].variables.at_tail);
    for tail in tails.chain((block == graph.start).then_some(&nothing)) {
        for variable in at_head.differences(tail) {
            if at_head.get(variable) != phis.get(variable) {
                return Err(format!("{variable} is not at its head what an edge brings"));
            }
        }
    }
    let mut definitions = at_head.clone();
    for &id in &graph[block].insts {
        let inst = &graph[id];
        let mut seen = match inst.opcode {
            Opcode::LocalPhi if at_head.get(*inst.data.variable()) != Some(id) => {
                return Err(format!("{id} is not its variable at its head"));
            }
            Opcode::LocalPhi => graph.incoming_links(cfg, block, id),
            Opcode::GetLocal => definitions.get(*inst.data.variable()).into_iter().collect(),
            _ => {
                definitions.apply(id, inst);
                continue;
            }
        };
        let mut links = inst.args.clone();
        links.sort_unstable();
        seen.sort_unstable();
        if links != seen {
            return Err(format!("{id} is linked to {links:?}, and sees {seen:?}"));
        }
    }
    match definitions.differences(at_tail).next() {
        Some(variable) => Err(format!("{variable} is not at its tail what it was last set to")),
        None => Ok(()),
    }
}
