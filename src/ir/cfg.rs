//! Block order, predecessors and dominators.
//!
//! Dominators are by Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", which also
//! handles irreducible graphs. An edge is *retreating* if it goes to a block that is no later in
//! reverse postorder; every cycle has one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{BlockId, Graph};

const FEW_PREDECESSORS: usize = 3;
const MAX_NESTED_LEVELS: u32 = 12;

#[derive(Clone, Debug, Default)]
struct Node {
    /// Position in reverse postorder, for a reachable block.
    rank: Option<u32>,
    predecessors: SmallVec<[BlockId; 4]>,
    dominator: Option<BlockId>,
    children: SmallVec<[BlockId; 4]>,
    /// The block's subtree, as a span of a preorder walk of the dominator tree.
    first: u32,
    size: u32,
    /// For the head of a cycle, about how many levels of cycles it has, with its own.
    levels: u32,
}

/// A snapshot: make a new one after changing edges.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<BlockId>,
    nodes: SecondaryMap<BlockId, Node>,
}

impl Cfg {
    /// Orders the graph's blocks, and finds their dominators.
    pub fn new(graph: &Graph) -> Cfg {
        let mut cfg = Cfg { order: reverse_postorder(graph), nodes: graph.block_map() };
        for (rank, &block) in (0..).zip(&cfg.order) {
            cfg.nodes[block].rank = Some(rank);
            for &successor in graph.successors(block) {
                cfg.nodes[successor].predecessors.push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_tree();
        cfg.count_levels();
        cfg
    }

    /// The reachable blocks, in reverse postorder.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// Whether a path leads to it from the start.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block].rank.is_some()
    }

    /// A reachable block's position in [`Cfg::order`].
    pub fn rank(&self, block: BlockId) -> Option<u32> {
        self.nodes[block].rank
    }

    /// In reverse postorder.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].predecessors
    }

    /// `None` for the start, and for a block that cannot be reached.
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].dominator
    }

    /// The blocks that this one immediately dominates, in reverse postorder.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].children
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let above = &self.nodes[above];
        self.is_reachable(below) && (above.first..above.first + above.size).contains(&self.nodes[below].first)
    }

    /// Whether an edge between them goes to a block that is no later in reverse postorder.
    pub fn is_retreating(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// Whether a retreating edge leads here.
    pub fn is_cycle_head(&self, block: BlockId) -> bool {
        self.predecessors(block).iter().any(|from| self.is_retreating(*from, block))
    }

    /// Whether the block heads a cycle with so many levels of others inside that an analysis should not
    /// look into it. Then each block is looked at only a few times, however deep the nest is.
    pub(crate) fn heads_deep_nest(&self, block: BlockId) -> bool {
        self.nodes[block].levels > MAX_NESTED_LEVELS
    }

    /// A cycle is taken to hold those whose heads come before its last retreating edge.
    fn count_levels(&mut self) {
        let mut later_heads: Vec<(Option<u32>, u32)> = Vec::new();
        for &block in self.order.iter().rev() {
            if !self.is_cycle_head(block) {
                continue;
            }
            let end = self.predecessors(block).iter().map(|from| self.rank(*from)).max().flatten();
            let mut levels = 1;
            while let Some((_, inner)) = later_heads.pop_if(|(rank, _)| *rank <= end) {
                levels = levels.max(inner + 1);
            }
            self.nodes[block].levels = levels;
            later_heads.push((self.rank(block), levels));
        }
    }

    pub(super) fn has_cycle(&self) -> bool {
        self.order.iter().any(|block| self.is_cycle_head(*block))
    }

    /// The blocks that can run between the end of `block`'s immediate dominator and its own start.
    /// For a loop header with a preheader, they are the loop.
    pub fn blocks_since_dominator(&self, block: BlockId) -> Vec<BlockId> {
        let mut seen: FxHashSet<BlockId> = self.immediate_dominator(block).into_iter().collect();
        let mut found = Vec::new();
        let mut pending = self.predecessors(block).to_vec();
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                found.push(next);
                pending.extend(self.predecessors(next));
            }
        }
        found
    }

    fn find_dominators(&mut self) {
        let start = self.order[0];
        // With no cycle, one sweep sees every predecessor before its block.
        let has_cycle = self.has_cycle();
        let mut passed = FxHashSet::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known = |from: &BlockId| *from == start || self.nodes[*from].dominator.is_some();
                let from = self.predecessors(block).iter().copied().filter(known);
                let dominator = if self.predecessors(block).len() <= FEW_PREDECESSORS {
                    from.reduce(|a, b| self.common_dominator(a, b))
                } else {
                    passed.clear();
                    from.reduce(|a, b| self.widen_dominator(a, b, &mut passed))
                };
                changed |=
                    std::mem::replace(&mut self.nodes[block].dominator, dominator) != dominator && has_cycle;
            }
        }
    }

    /// The nearest block that dominates both. Each must be reachable.
    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.nodes[*later].dominator.unwrap_or(self.order[0]);
        }
        a
    }

    /// As `common_dominator`. `passed` has blocks that `dominator` is known to dominate, and the climb stops
    /// at one, or each case of a long `switch` would climb past all the tests before it.
    fn widen_dominator(
        &self,
        mut dominator: BlockId,
        mut block: BlockId,
        passed: &mut FxHashSet<BlockId>,
    ) -> BlockId {
        let above = |block: BlockId| self.nodes[block].dominator.unwrap_or(self.order[0]);
        while block != dominator {
            if self.rank(dominator) > self.rank(block) {
                dominator = above(dominator);
            } else if passed.insert(block) {
                block = above(block);
            } else {
                break;
            }
        }
        dominator
    }

    fn number_tree(&mut self) {
        for &block in self.order.iter().rev() {
            self.nodes[block].size += 1;
            if let Some(dominator) = self.nodes[block].dominator {
                self.nodes[dominator].size += self.nodes[block].size;
            }
        }
        let mut next_free: SecondaryMap<BlockId, u32> = SecondaryMap::new();
        next_free.resize(self.nodes.keys().len());
        for &block in &self.order {
            if let Some(dominator) = self.nodes[block].dominator {
                self.nodes[dominator].children.push(block);
                self.nodes[block].first = next_free[dominator];
                next_free[dominator] += self.nodes[block].size;
            }
            next_free[block] = self.nodes[block].first + 1;
        }
    }
}

/// Visits the last successor first, so that a block's first successor comes right after it.
fn reverse_postorder(graph: &Graph) -> Vec<BlockId> {
    let mut seen: SecondaryMap<BlockId, bool> = graph.block_map();
    let mut order = Vec::with_capacity(graph.blocks.len());
    let mut stack = Vec::with_capacity(graph.blocks.len());
    stack.push((graph.start, graph.successors(graph.start).iter().rev()));
    seen[graph.start] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.find(|successor| !seen[**successor]) {
            Some(&successor) => {
                seen[successor] = true;
                stack.push((successor, graph.successors(successor).iter().rev()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
