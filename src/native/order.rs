//! The order of blocks in memory: each loop in one piece, and cold blocks last.
//!
//! The register allocator reads loop depth off this order, so it also decides what is spilled.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{BlockId, Cfg, Graph, Opcode, ValueId};

pub struct Order {
    pub blocks: Vec<BlockId>,
    pub cold: SecondaryMap<BlockId, bool>,
}

impl Order {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Order {
        let cold = find_cold(graph, cfg);
        let nests = loop_nests(cfg);
        let mut blocks = cfg.order().to_vec();
        blocks.sort_by(|a, b| (cold[*a], &nests[*a]).cmp(&(cold[*b], &nests[*b])));
        Order { blocks, cold }
    }
}

/// A block is cold if it is reached only through a handler, or ends in a bailout or a throw.
fn find_cold(graph: &Graph, cfg: &Cfg) -> SecondaryMap<BlockId, bool> {
    let mut cold: SecondaryMap<BlockId, bool> = graph.block_map();
    for &block in &cfg.order()[1..] {
        let is_rare = |id: Option<&ValueId>| {
            id.is_some_and(|id| matches!(graph[*id].opcode, Opcode::Catch | Opcode::Bailout | Opcode::Throw))
        };
        let insts = &graph[block].insts;
        // Back edges do not count. regalloc2's checker needs a predecessor of each block to come before it.
        let mut ways_in = cfg.predecessors(block).iter().filter(|from| !cfg.is_retreating(**from, block));
        let follows_cold = ways_in.all(|from| cold[*from]);
        cold[block] = is_rare(insts.first()) || is_rare(insts.last()) || follows_cold;
    }
    cold
}

/// For each block, the ranks of the loop headers round it, outermost first, and then its own. A cycle
/// with several entries counts as no loop, and nor do the outer levels of a very deep nest.
fn loop_nests(cfg: &Cfg) -> SecondaryMap<BlockId, SmallVec<[u32; 4]>> {
    let mut nests: SecondaryMap<BlockId, SmallVec<[u32; 4]>> = SecondaryMap::new();
    for (rank, &header) in (0..).zip(cfg.order()) {
        nests[header].push(rank);
        if cfg.heads_deep_nest(header) {
            continue;
        }
        let latches = cfg.predecessors(header).iter().filter(|from| cfg.dominates(header, **from));
        let mut pending: Vec<BlockId> = latches.copied().collect();
        while let Some(block) = pending.pop() {
            if nests[block].last() != Some(&rank) {
                nests[block].push(rank);
                pending.extend(cfg.predecessors(block));
            }
        }
    }
    nests
}
