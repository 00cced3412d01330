//! Natural loops. A cycle that can be entered by more than one edge is not among them.

use crate::ir::{BlockId, Cfg};

/// A cycle with one way in, as [`natural_loops`] finds it.
pub struct Loop {
    /// The block that every trip starts with.
    pub header: BlockId,
    /// The only way in. No edge is critical, so it leads nowhere else.
    pub preheader: BlockId,
    /// The header first, then in reverse postorder. Inner loops are included.
    pub body: Vec<BlockId>,
    /// The last block that every completed trip runs. Its dominators in the body are the others.
    pub last_on_every_trip: BlockId,
}

/// Every natural loop of the graph. Inner loops come before those around them.
pub fn natural_loops(cfg: &Cfg) -> Vec<Loop> {
    cfg.order().iter().rev().filter_map(|&header| loop_at(cfg, header)).collect()
}

/// The same, without the outer levels of a very deep nest, whose bodies would add up to the square of its size.
pub(crate) fn shallow_loops(cfg: &Cfg) -> Vec<Loop> {
    let headers = cfg.order().iter().rev().filter(|&&header| !cfg.heads_deep_nest(header));
    headers.filter_map(|&header| loop_at(cfg, header)).collect()
}

fn loop_at(cfg: &Cfg, header: BlockId) -> Option<Loop> {
    let (&preheader, latches) = cfg.predecessors(header).split_first()?;
    if !latches.iter().all(|&latch| cfg.dominates(header, latch)) {
        return None;
    }
    let last_on_every_trip = latches.iter().copied().reduce(|a, b| cfg.common_dominator(a, b))?;
    let mut body = cfg.blocks_since_dominator(header);
    body.sort_unstable_by_key(|&block| cfg.rank(block));
    Some(Loop { header, preheader, body, last_on_every_trip })
}
