//! Copying blocks, and describing things that the graph does not make.

use rustc_hash::FxHashMap;

use super::Editor;
use crate::ir::{BlockId, BlockKind, Data, Inst, Opcode, Region, ValueId};
use crate::optimizer::Cancelled;

/// What [`Editor::clone_region`] made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Cloned {
    /// The copy of each block.
    pub blocks: FxHashMap<BlockId, BlockId>,
    /// The copy of each instruction.
    pub values: FxHashMap<ValueId, ValueId>,
}

impl Cloned {
    /// The value's copy, or itself if it is from outside the region.
    pub fn value(&self, value: ValueId) -> ValueId {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// The value that this is a copy of, or else itself.
    pub fn original(&self, value: ValueId) -> ValueId {
        self.values.iter().find(|(_, copy)| **copy == value).map_or(value, |(original, _)| *original)
    }
}

impl Editor<'_> {
    /// Copies blocks, with their resume points and claims, in a graph that is past CPS. The copies use each
    /// other's values and lead to each other, and otherwise are as the originals are. Nothing leads to them yet,
    /// and they are edited like any others.
    pub fn clone_region(&mut self, region: &[BlockId]) -> Result<Cloned, Cancelled> {
        self.commit()?;
        let (graph, mut cloned) = (&mut *self.graph, Cloned::default());
        for &block in region {
            cloned.blocks.insert(block, graph.blocks.push(graph[block].clone()));
            for index in 0..graph[block].insts.len() {
                let id = graph[block].insts[index];
                cloned.values.insert(id, graph.insts.push(graph[id].clone()));
            }
        }
        for copy in region.iter().map(|block| cloned.blocks[block]) {
            for index in 0..graph[copy].insts.len() {
                let id = cloned.value(graph[copy].insts[index]);
                graph[copy].insts[index] = id;
                let inst = &mut graph[id];
                for successor in &mut inst.successors {
                    *successor = cloned.blocks.get(successor).copied().unwrap_or(*successor);
                }
                if let Data::Phi(phi) = &mut inst.data {
                    *phi = cloned.value(*phi);
                }
            }
        }
        for copy in region.iter().map(|block| cloned.blocks[block]) {
            self.substitute_in_block(copy, &mut cloned.values);
            let insts = self[copy].insts.clone();
            self.layout().add_block(copy, &insts);
        }
        self.note_new_edges();
        Ok(cloned)
    }

    /// Adds a block that has only this terminator. Nothing leads to it yet.
    pub fn add_block(&mut self, kind: BlockKind, terminator: Inst) -> BlockId {
        let (block, terminator) = (self.graph.add_block(kind), self.add(terminator));
        self.layout().append(block, terminator);
        self.note_new_edges();
        block
    }

    /// Makes a block that ends with a jump lead elsewhere. `new_phi` gives the phi there that each of its Upsilons
    /// is now to feed.
    pub fn redirect(&mut self, from: BlockId, to: BlockId, new_phi: impl Fn(ValueId) -> ValueId) {
        for id in self.insts(from) {
            if let Data::Phi(phi) = self[id].data {
                self.update(id, |upsilon| upsilon.data = Data::Phi(new_phi(phi)));
            } else if self[id].opcode == Opcode::Jump {
                self.jump_to(id, to);
            }
        }
    }

    /// Says what a block is for.
    pub fn set_kind(&mut self, block: BlockId, kind: BlockKind) {
        self.graph[block].kind = kind;
        self.changed = true;
    }

    /// A descriptor of what this allocation would have made, with these fields, to name in resume points in
    /// its place. An object's `shape` is the one that it would have by then.
    pub fn describe(
        &mut self,
        allocation: &Inst,
        shape: Option<crate::ir::ShapeId>,
        fields: &[ValueId],
    ) -> ValueId {
        assert!(allocation.opcode.info().writes == Region::Allocator, "only an allocation can be described");
        let (opcode, data) = match shape {
            Some(shape) => (Opcode::VirtualObject, Data::Shape(shape)),
            None => (allocation.opcode, allocation.data.clone()),
        };
        self.graph.add(Inst { recover: true, ..Inst::new(opcode, data, fields, allocation.site) })
    }
}
