//! `thread`: links each read of a variable to the store or phi that it sees, as the DFG's CPS rethreading
//! does. Each block also learns the definition of every variable at its head and at its tail.
//!
//! ```text
//! b0: set_local(x1) 0                   b0: v0 = set_local(x1) 0
//! b1: v1 = local_phi(x1)                b1: v1 = local_phi(x1) v0, v4
//!     v2 = get_local(x1)         =>         v2 = get_local(x1) v1
//!     v3 = add_i32 v2, 1                    v3 = add_i32 v2, 1
//!     set_local(x1) v3                      v4 = set_local(x1) v3
//!     jump -> b1                            jump -> b1
//! ```
//!
//! A read that sees nothing gets no link. No proof lets it run.

use rustc_hash::FxHashMap;

use super::{Cancelled, Context};
use crate::ir::{BlockId, Cfg, Data, Form, Graph, Inst, Opcode, Resume, Slot, Variable};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if graph.form != Form::Cps {
        return Ok(false);
    }
    graph.form = Form::Threaded;
    merge_like_phis(graph);
    let cfg = Cfg::new(graph);
    link(graph, &cfg);
    while add_missing_phis(graph, &cfg) {
        link(graph, &cfg);
    }
    Ok(true)
}

/// A link names one definition, so a block may have only one phi for each variable.
fn merge_like_phis(graph: &mut Graph) {
    let mut merged = FxHashMap::default();
    for block in graph.blocks.keys() {
        let mut firsts = FxHashMap::default();
        for phi in graph.phis(block).filter(|&phi| graph[phi].opcode == Opcode::LocalPhi) {
            let first = *firsts.entry(*graph[phi].data.variable()).or_insert(phi);
            if first != phi {
                merged.insert(phi, first);
            }
        }
    }
    if !merged.is_empty() {
        graph.blocks.values_mut().for_each(|block| block.insts.retain(|id| !merged.contains_key(id)));
        graph.replace_uses(|value| merged.get(&value).copied().unwrap_or(value));
    }
}

/// A merge's resume point may name a variable that its edges define apart, if all but one can never be taken.
fn add_missing_phis(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut added = false;
    for &block in cfg.order() {
        let (Some(resume), [first, others @ ..]) = (graph[block].resume, cfg.predecessors(block)) else {
            continue;
        };
        let tail = |from: &BlockId| &graph[*from].variables.at_tail;
        let is_missing = |variable: &Variable| {
            let is_named = |frame: &Resume| frame.slots.iter().any(|slot| slot == Slot::Variable(*variable));
            graph[block].variables.at_head.get(*variable).is_none()
                && cfg.predecessors(block).iter().all(|from| tail(from).get(*variable).is_some())
                && graph.resume_chain(resume).any(is_named)
        };
        let missing = others.iter().flat_map(|other| tail(first).differences(tail(other))).find(is_missing);
        if let Some(variable) = missing {
            let phi =
                graph.add(Inst::new(Opcode::LocalPhi, Data::Variable(variable), &[], graph[resume].site));
            graph[block].insts.insert(0, phi);
            added = true;
        }
    }
    added
}

/// Replaces whatever links the graph had.
pub(super) fn link(graph: &mut Graph, cfg: &Cfg) {
    graph.find_block_variables(cfg);
    for &block in cfg.order() {
        let mut definitions = graph[block].variables.at_head.clone();
        for index in 0..graph[block].insts.len() {
            let id = graph[block].insts[index];
            match graph[id].opcode {
                Opcode::LocalPhi => graph[id].args = graph.incoming_links(cfg, block, id),
                Opcode::GetLocal => {
                    graph[id].args = definitions.get(*graph[id].data.variable()).into_iter().collect()
                }
                _ => definitions.apply(id, &graph[id]),
            }
        }
    }
}
