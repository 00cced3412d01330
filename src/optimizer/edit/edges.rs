//! Edits to the control flow: cutting edges, splitting blocks, and tidying up afterwards.

use cranelift_entity::SecondaryMap;

use super::Editor;
use crate::ir::{BlockId, BlockKind, Cfg, Data, Graph, Inst, Opcode, Site, ValueId};

impl Editor<'_> {
    /// Turns a branch into a jump to one of its successors.
    pub fn jump_to(&mut self, branch: ValueId, successor: BlockId) {
        self.replace(branch, jump(successor, self[branch].site));
    }

    /// Makes an instruction that always bails out the end of its block. The rest of the block goes, and so
    /// do its edges. Does nothing if the instruction has been removed, as one below another such exit is.
    pub fn bail_out_at(&mut self, guard: ValueId) {
        if self.is_removed(guard) {
            return;
        }
        let Inst { site, resume, reason, ref releases, .. } = self[guard];
        let bailout = Inst::new(Opcode::Bailout, Data::None, &[], site);
        let bailout = Inst { resume, reason, releases: releases.clone(), ..bailout };
        let mut unreached = Some(guard);
        while let Some(id) = unreached {
            self.pending.removed.insert(id);
            unreached = if self[id].ends_block() { None } else { self.layout().next(id) };
        }
        self.insert_before(guard, bailout);
        self.note_new_edges();
    }

    /// Moves an instruction and the rest of its block to a new block, which the old one jumps to. All the
    /// block's Upsilons go along. Gives the new block.
    ///
    /// # Panics
    ///
    /// If the instruction is a phi or a `catch`, which cannot leave the start of its block.
    pub fn split_block(&mut self, at: ValueId) -> BlockId {
        assert!(!starts_block(&self[at]), "a block cannot be split before {at}");
        let head = self.layout().block_of(at);
        let tail = self.graph.add_block(BlockKind::Normal);
        if self[head].kind == BlockKind::Preheader {
            self.graph[head].kind = BlockKind::Normal;
            self.graph[tail].kind = BlockKind::Preheader;
        }
        self.layout().split(head, at, tail);
        let jump = self.add(jump(tail, self[at].site));
        self.layout().append(head, jump);
        self.note_new_edges();
        tail
    }

    /// Gives a block that runs exactly when the edge is taken, and ends with a jump. It is new, unless the
    /// edge leads to a `catch`, whose own block is cut short for the purpose.
    ///
    /// # Panics
    ///
    /// If there is no such edge.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId) -> BlockId {
        let last = self.layout().last(from);
        let side = self[last].successors.iter().position(|&successor| successor == to);
        let side = side.unwrap_or_else(|| panic!("no edge leads from {from} to {to}"));
        if self[last].opcode == Opcode::Jump {
            return self.split_block(last);
        }
        if self[last].opcode == Opcode::Generic && side == 1 {
            let after_catch = self.insts(to).into_iter().find(|&id| !starts_block(&self[id]));
            self.split_block(after_catch.expect("a block has a terminator"));
            return to;
        }
        let block = self.graph.add_block(BlockKind::SplitEdge);
        let jump = self.add(jump(to, self[last].site));
        self.layout().append(block, jump);
        self.graph[last].successors[side] = block;
        self.note_new_edges();
        block
    }

    /// Ends with a jump the block of an operation that is losing its catch edge.
    pub(super) fn drop_catch_edge(&mut self, generic: ValueId, normal: BlockId) {
        let jump = self.add(jump(normal, self[generic].site));
        self.layout().insert_after(generic, jump);
        self.graph[generic].successors.clear();
        self.note_new_edges();
    }

    pub(super) fn note_new_edges(&mut self) {
        self.changed = true;
        self.pending.edges_changed = true;
        self.pending.needs_restoring = true;
    }
}

fn jump(to: BlockId, site: Site) -> Inst {
    Inst::new(Opcode::Jump, Data::None, &[], site).with_successors(&[to])
}

/// Whether the instruction must come before all others of its block.
pub(super) fn starts_block(inst: &Inst) -> bool {
    inst.opcode.is_phi() || inst.opcode == Opcode::Catch
}

/// After edges were removed: empties the blocks that nothing reaches, and makes a normal block of a
/// header that lost its back edge. Phis that are left with one input stay for
/// [`forward_trivial_phis`](super::forward_trivial_phis).
pub fn tidy_blocks(graph: &mut Graph) -> Cfg {
    let cfg = Cfg::new(graph);
    relabel_blocks(graph, &cfg);
    cfg
}

/// Removes the Upsilons of the edges that have gone.
pub(super) fn remove_stray_upsilons(graph: &mut Graph, cfg: &Cfg) {
    let mut homes: SecondaryMap<ValueId, Option<BlockId>> = graph.value_map();
    for &block in cfg.order() {
        for phi in graph.phis(block) {
            homes[phi] = Some(block);
        }
    }
    for &block in cfg.order() {
        let successor = graph.successors(block).first().copied();
        let Graph { blocks, insts, .. } = &mut *graph;
        blocks[block].insts.retain(|&id| match insts[id].data {
            Data::Phi(phi) => successor.is_some() && homes[phi] == successor,
            _ => true,
        });
    }
}

pub(super) fn relabel_blocks(graph: &mut Graph, cfg: &Cfg) {
    for (id, block) in &mut graph.blocks {
        if !cfg.is_reachable(id) {
            *block = Default::default();
            block.kind = BlockKind::Dead;
        } else if block.kind == BlockKind::LoopHeader && !cfg.is_cycle_head(id) {
            block.kind = BlockKind::Normal;
        }
    }
}
