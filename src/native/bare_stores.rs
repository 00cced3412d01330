//! Finds the stores of floats that need no test for NaN, which costs as much as the arithmetic of a tight loop.
//!
//! None is needed while the realm's float arrays are private: see `runtime/private_floats.rs`. Only a generic
//! operation can end that. So the class guard of a float array also bails out if it has ended, and a store is
//! *bare* if, on every path to it, such a guard has run since the last generic operation.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{BlockId, Cfg, Data, Graph, Inst, Opcode, ValueId};

/// Whether it is of this opcode, and about an array of floats.
pub fn is_of_floats(inst: &Inst, opcode: Opcode) -> bool {
    inst.opcode == opcode && matches!(inst.data, Data::Class(class) if class.holds_floats())
}

#[derive(Default)]
pub struct BareStores {
    pub stores: EntitySet<ValueId>,
    /// The blocks at whose start such a guard has run.
    pub checked_blocks: EntitySet<BlockId>,
}

/// Starts from the hope that every block ends checked, and strikes out those that do not.
pub fn find(graph: &Graph, cfg: &Cfg) -> BareStores {
    let mut bare = BareStores::default();
    let mut ends_unchecked: SecondaryMap<BlockId, bool> = graph.block_map();
    let mut changed = graph.insts.values().any(|inst| is_of_floats(inst, Opcode::StoreTyped));
    while std::mem::take(&mut changed) {
        bare = BareStores::default();
        for &block in cfg.order() {
            let mut unchecked =
                block == graph.start || cfg.predecessors(block).iter().any(|from| ends_unchecked[*from]);
            if !unchecked {
                bare.checked_blocks.insert(block);
            }
            for &id in &graph[block].insts {
                unchecked |= graph[id].opcode == Opcode::Generic;
                unchecked &= !is_of_floats(&graph[id], Opcode::GuardClass);
                if !unchecked && is_of_floats(&graph[id], Opcode::StoreTyped) {
                    bare.stores.insert(id);
                }
            }
            changed |= std::mem::replace(&mut ends_unchecked[block], unchecked) != unchecked;
        }
    }
    // With no store to gain by it, the guards do not check.
    if bare.stores.is_empty() { BareStores::default() } else { bare }
}
