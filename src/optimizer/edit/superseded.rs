//! Edits from before there was an [`Editor`](super::Editor), kept for the passes that call them.

use crate::ir::{BlockId, Data, Graph, Inst, Opcode, ValueId};

/// Turns the block's branch into a jump. No edge is critical, so the edge that goes has no Upsilons.
/// Call [`tidy_blocks`](super::tidy_blocks) afterwards.
#[deprecated(note = "use `Editor::jump_to`")]
pub fn keep_one_successor(graph: &mut Graph, branch: ValueId, successor: BlockId) {
    graph[branch] =
        Inst::new(Opcode::Jump, Data::None, &[], graph[branch].site).with_successors(&[successor]);
}

/// Makes a guard that always fails the end of its block. The block's edges go, with their Upsilons.
/// Call [`tidy_blocks`](super::tidy_blocks) afterwards.
#[deprecated(note = "use `Editor::bail_out_at`")]
pub fn end_with_bailout(graph: &mut Graph, block: BlockId, guard: ValueId) {
    let Inst { site, resume, reason, .. } = graph[guard];
    let before = graph[block].insts.iter().copied().take_while(|&id| id != guard);
    graph[block].insts = before.filter(|&id| graph[id].opcode != Opcode::Upsilon).collect();
    graph.append(block, Inst { resume, reason, ..Inst::new(Opcode::Bailout, Data::None, &[], site) });
}

/// Puts instructions after all that the block computes, but before its Upsilons and its terminator.
#[deprecated(note = "use `Editor::insert_at_end`")]
pub fn insert_at_end(graph: &mut Graph, block: BlockId, added: &[ValueId]) {
    let leaves = |&id: &ValueId| graph[id].opcode == Opcode::Upsilon || graph[id].ends_block();
    let insts = graph[block].insts.iter().copied();
    let mut ordered = Vec::with_capacity(insts.len() + added.len());
    ordered.extend(
        insts.clone().filter(|id| !leaves(id)).chain(added.iter().copied()).chain(insts.filter(leaves)),
    );
    graph[block].insts = ordered;
}
