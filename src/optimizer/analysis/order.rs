//! Orders in which to walk a graph, and the chain of guards behind a value.

use crate::ir::{BlockId, Cfg, Graph, ValueId};

/// Every reachable instruction with its block. Operands come before their users, phis' inputs aside.
pub fn instructions(graph: &Graph, cfg: &Cfg) -> Vec<(BlockId, ValueId)> {
    let mut placed = Vec::with_capacity(graph.insts.len());
    for &block in cfg.order() {
        placed.extend(graph[block].insts.iter().map(|&id| (block, id)));
    }
    placed
}

/// The dominator tree from the top down. A block also follows all its predecessors, except along
/// retreating edges. Once a block fails to dominate the current one, it dominates no later one.
pub fn dominator_preorder(cfg: &Cfg) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(cfg.order().len());
    let mut pending = vec![cfg.order()[0]];
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.extend(cfg.children(block).iter().rev());
    }
    order
}

/// The value, then each one that it was passed through from, down to its origin.
pub fn aliases(graph: &Graph, value: ValueId) -> impl Iterator<Item = ValueId> + '_ {
    std::iter::successors(Some(value), |&id| {
        graph[id].opcode.info().passes_through.then(|| graph[id].args[0])
    })
}

/// The value behind any conversions that say nothing new about its type.
pub fn unconverted(graph: &Graph, mut value: ValueId) -> ValueId {
    while graph[value].opcode.info().converts_to.is_some()
        && graph[graph[value].args[0]].ty == graph[value].ty
    {
        value = graph[value].args[0];
    }
    value
}
