//! Orders in which to walk a graph, and the chain of guards behind a value.

use crate::ir::{BlockId, Cfg, Graph, Opcode, ValueId};
use crate::runtime::Kinds;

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

/// If the block is reached only when a `has_shape` has just held, and starts by pinning that object: the pin, and the
/// test. The pin is then as good as the result of a guard.
pub(crate) fn pin_below_shape_test(graph: &Graph, cfg: &Cfg, block: BlockId) -> Option<(ValueId, ValueId)> {
    let (&[from], &[pin, ..]) = (cfg.predecessors(block), &graph[block].insts[..]) else { return None };
    let &[.., test, branch] = &graph[from].insts[..] else { return None };
    let is_taken = graph[branch].opcode == Opcode::Branch
        && graph[branch].args[0] == test
        && graph[branch].successors[0] == block;
    let is_pinned = graph[pin].opcode == Opcode::Pin && graph[pin].ty.within(Kinds::OBJECT);
    (is_taken
        && is_pinned
        && graph[test].opcode == Opcode::HasShape
        && graph.origin(graph[test].args[0]) == graph.origin(pin))
    .then_some((pin, test))
}
