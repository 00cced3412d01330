//! Removing edges, and adding code to them.

use crate::ir::{BlockId, BlockKind, Cfg, Data, Graph, Inst, Opcode, ValueId};

/// Turns the block's branch into a jump. No edge is critical, so the edge that goes has no Upsilons.
/// Call [`tidy_blocks`] afterwards.
pub fn keep_one_successor(graph: &mut Graph, branch: ValueId, successor: BlockId) {
    graph[branch] =
        Inst::new(Opcode::Jump, Data::None, &[], graph[branch].site).with_successors(&[successor]);
}

/// Makes a guard that always fails the end of its block. The block's edges go, with their Upsilons.
/// Call [`tidy_blocks`] afterwards.
pub fn end_with_bailout(graph: &mut Graph, block: BlockId, guard: ValueId) {
    let Inst { site, resume, reason, .. } = graph[guard];
    let before = graph[block].insts.iter().copied().take_while(|&id| id != guard);
    graph[block].insts = before.filter(|&id| graph[id].opcode != Opcode::Upsilon).collect();
    graph.append(block, Inst { resume, reason, ..Inst::new(Opcode::Bailout, Data::None, &[], site) });
}

/// After edges were removed: empties the blocks that nothing reaches, and makes a normal block of a
/// header that lost its back edge. Phis that are left with one input stay for
/// [`forward_trivial_phis`](super::forward_trivial_phis).
pub fn tidy_blocks(graph: &mut Graph) -> Cfg {
    let cfg = Cfg::new(graph);
    for (id, block) in &mut graph.blocks {
        if !cfg.is_reachable(id) {
            *block = Default::default();
            block.kind = BlockKind::Dead;
        } else if block.kind == BlockKind::LoopHeader && !cfg.is_cycle_head(id) {
            block.kind = BlockKind::Normal;
        }
    }
    cfg
}

/// Puts instructions after all that the block computes, but before its Upsilons and its terminator.
pub fn insert_at_end(graph: &mut Graph, block: BlockId, added: &[ValueId]) {
    let leaves = |&id: &ValueId| graph[id].opcode == Opcode::Upsilon || graph[id].ends_block();
    let insts = graph[block].insts.iter().copied();
    let mut ordered = Vec::with_capacity(insts.len() + added.len());
    ordered.extend(
        insts.clone().filter(|id| !leaves(id)).chain(added.iter().copied()).chain(insts.filter(leaves)),
    );
    graph[block].insts = ordered;
}
