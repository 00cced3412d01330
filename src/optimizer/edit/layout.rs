//! The order of instructions while a graph is being edited, as doubly linked lists, after Cranelift's
//! `Layout`. Inserting and moving take constant time.
//!
//! Each block is a ring through a node of its own. An instruction does not record its block, so that a
//! split need not visit the instructions that it moves.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::edges::starts_block;
use crate::ir::{BlockId, Cfg, Graph, Opcode, ValueId};

#[derive(Clone, Copy, Default, PartialEq)]
enum Node {
    #[default]
    Unlinked,
    Block(BlockId),
    Inst(ValueId),
}

#[derive(Clone, Copy, Default)]
struct Links {
    previous: Node,
    next: Node,
}

pub(super) struct Layout {
    blocks: SecondaryMap<BlockId, Links>,
    insts: SecondaryMap<ValueId, Links>,
    /// The blocks whose Upsilons are to come right before the terminator.
    upsilons_last: EntitySet<BlockId>,
    /// For a block that was split, the part that comes next.
    rest: SecondaryMap<BlockId, Option<BlockId>>,
}

impl Layout {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Layout {
        let mut layout = Layout {
            blocks: graph.block_map(),
            insts: graph.value_map(),
            upsilons_last: EntitySet::new(),
            rest: SecondaryMap::new(),
        };
        for &block in cfg.order() {
            layout.add_block(block, &graph[block].insts);
        }
        layout
    }

    pub fn add_block(&mut self, block: BlockId, insts: &[ValueId]) {
        let mut last = Node::Block(block);
        for &id in insts {
            self.link(last, Node::Inst(id));
            last = Node::Inst(id);
        }
        self.link(last, Node::Block(block));
    }

    pub fn insts(&self, block: BlockId) -> impl Iterator<Item = ValueId> + '_ {
        std::iter::successors(self.blocks[block].next.inst(), |&id| self.insts[id].next.inst())
    }

    pub fn next(&self, id: ValueId) -> Option<ValueId> {
        self.links(id).next.inst()
    }

    pub fn last(&self, block: BlockId) -> ValueId {
        self.blocks[block].previous.inst().unwrap_or_else(|| panic!("{block} cannot be reached"))
    }

    /// Walks both ways at once, so a split costs no more than the smaller of its two parts.
    pub fn block_of(&self, id: ValueId) -> BlockId {
        let mut ends = self.links(id);
        loop {
            match (ends.previous, ends.next) {
                (Node::Block(block), _) | (_, Node::Block(block)) => return block,
                (Node::Inst(before), Node::Inst(after)) => {
                    ends = Links { previous: self.insts[before].previous, next: self.insts[after].next };
                }
                _ => unreachable!("a ring has no loose end"),
            }
        }
    }

    pub fn insert_before(&mut self, anchor: ValueId, id: ValueId) {
        self.insert_between(self.links(anchor).previous, id, Node::Inst(anchor));
    }

    pub fn insert_after(&mut self, anchor: ValueId, id: ValueId) {
        self.insert_between(Node::Inst(anchor), id, self.links(anchor).next);
    }

    pub fn insert_first(&mut self, block: BlockId, id: ValueId) {
        self.insert_between(Node::Block(block), id, self.blocks[block].next);
    }

    /// Before the terminator, and in the end before the Upsilons too.
    pub fn insert_at_end(&mut self, block: BlockId, id: ValueId) {
        self.insert_before(self.last(block), id);
        self.put_upsilons_last(block);
    }

    /// For the terminator of a block that has none, which may be a new block.
    pub fn append(&mut self, block: BlockId, id: ValueId) {
        let last = self.blocks[block].previous.inst().map_or(Node::Block(block), Node::Inst);
        self.insert_between(last, id, Node::Block(block));
    }

    pub fn unlink(&mut self, id: ValueId) {
        let Links { previous, next } = self.links(id);
        self.link(previous, next);
        self.insts[id] = Links::default();
    }

    /// Gives `tail` the instructions of `head` from `at` on. The Upsilons before `at` follow when the blocks
    /// are written back.
    pub fn split(&mut self, head: BlockId, at: ValueId, tail: BlockId) {
        let (before, last) = (self.links(at).previous, self.blocks[head].previous);
        self.link(before, Node::Block(head));
        self.link(Node::Block(tail), Node::Inst(at));
        self.link(last, Node::Block(tail));
        self.rest[tail] = self.rest[head].replace(tail);
        if self.upsilons_last.contains(head) {
            self.put_upsilons_last(tail);
        }
    }

    pub fn put_upsilons_last(&mut self, block: BlockId) {
        self.upsilons_last.insert(block);
    }

    /// Fills the graph's blocks again, with phis and `catch` first wherever they were put.
    pub fn write_back(mut self, graph: &mut Graph, removed: &EntitySet<ValueId>) {
        self.send_upsilons_to_last_parts(graph);
        let Graph { blocks, insts, .. } = graph;
        for (id, block) in blocks.iter_mut().filter(|&(id, _)| self.blocks[id].next != Node::Unlinked) {
            let moves_upsilons = self.upsilons_last.contains(id);
            block.insts.clear();
            block.insts.extend(self.insts(id).filter(|&inst| !removed.contains(inst)));
            block.insts.sort_by_key(|&inst| match &insts[inst] {
                inst if starts_block(inst) => 0,
                inst if inst.ends_block() => 3,
                inst if inst.opcode == Opcode::Upsilon && moves_upsilons => 2,
                _ => 1,
            });
        }
    }

    /// Only the last part of a split block jumps to the phis.
    fn send_upsilons_to_last_parts(&mut self, graph: &Graph) {
        let mut is_later_part = EntitySet::new();
        is_later_part.extend(self.rest.values().flatten().copied());
        for first in self.rest.keys().filter(|&block| !is_later_part.contains(block)) {
            let (mut part, mut upsilons) = (first, Vec::new());
            while let Some(next) = self.rest[part] {
                upsilons.extend(self.insts(part).filter(|&id| graph[id].opcode == Opcode::Upsilon));
                part = next;
            }
            for upsilon in upsilons {
                self.unlink(upsilon);
                self.insert_at_end(part, upsilon);
            }
        }
    }

    fn links(&self, id: ValueId) -> Links {
        assert!(self.insts[id].next != Node::Unlinked, "{id} is in no reachable block");
        self.insts[id]
    }

    fn insert_between(&mut self, previous: Node, id: ValueId, next: Node) {
        self.link(previous, Node::Inst(id));
        self.link(Node::Inst(id), next);
    }

    fn link(&mut self, first: Node, second: Node) {
        self.links_mut(first).next = second;
        self.links_mut(second).previous = first;
    }

    fn links_mut(&mut self, node: Node) -> &mut Links {
        match node {
            Node::Block(block) => &mut self.blocks[block],
            Node::Inst(id) => &mut self.insts[id],
            Node::Unlinked => panic!("the block cannot be reached"),
        }
    }
}

impl Node {
    fn inst(self) -> Option<ValueId> {
        match self {
            Node::Inst(id) => Some(id),
            Node::Block(_) | Node::Unlinked => None,
        }
    }
}
