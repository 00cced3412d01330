//! A loop whose garbage cannot outgrow the heap that it started with has no need to free anything.
//!
//! ```text
//! b1: v1 = phi(boxed)                   b1: v1 = phi(boxed) borrowed
//!     poll                                  check_interrupt
//!     v2 = load_slot("next", 0) v1   =>     v2 = load_slot("next", 0) v1
//!     upsilon(v1) v2                        upsilon(v1) v2
//! ```

use crate::ir::{Cfg, Graph, Inst, Opcode, Region};
use crate::runtime::Kinds;

pub fn stop_freeing(graph: &mut Graph, cfg: &Cfg) {
    let mut polls = Vec::new();
    for &head in cfg.order().iter().filter(|&&head| cfg.is_cycle_head(head) && !cfg.heads_deep_nest(head)) {
        let blocks = cfg.blocks_since_dominator(head);
        let inside = || blocks.iter().flat_map(|&block| &graph[block].insts).map(|&id| &graph[id]);
        let drops_flat_strings = inside().any(|inst| may_flatten(graph, inst)) && inside().any(may_displace);
        if !inside().any(may_allocate) && !drops_flat_strings {
            polls.extend(graph[head].insts.iter().copied().filter(|&id| graph[id].opcode == Opcode::Poll));
        }
    }
    for poll in polls {
        graph[poll].opcode = Opcode::CheckInterrupt;
    }
}

fn may_allocate(inst: &Inst) -> bool {
    matches!(inst.opcode.info().writes, Region::Allocator | Region::Transition | Region::Growth | Region::All)
}

fn may_displace(inst: &Inst) -> bool {
    matches!(inst.opcode.info().writes, Region::Field | Region::Cells | Region::Global | Region::Elements)
}

/// To read a rope's units is to give it a buffer, which may be far larger than the rope was.
fn may_flatten(graph: &Graph, inst: &Inst) -> bool {
    let are_strings = || inst.args.iter().all(|&operand| graph[operand].ty.may_be(Kinds::STRING));
    inst.opcode == Opcode::CharCode || inst.opcode == Opcode::StrictEqual && are_strings()
}
