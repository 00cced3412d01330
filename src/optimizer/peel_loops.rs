//! `peel-loops`: puts a copy of a loop's first trip before it, when that trip is unlike the others.
//!
//! ```text
//! b0: upsilon(v1) v0                    b0: ...the first trip, with v0 for v1...
//! b1: v1 = phi                              v7 = new_object(s0)
//!     ...                        =>         upsilon(v1) v7
//!     v5 = new_object(s0)               b1: v1 = phi
//!     upsilon(v1) v5                        ...
//! ```
//!
//! Here `v1` is an object from outside on the first trip, and a new one on all the rest. Once it is always a
//! new one, `scalar-replacement` can keep its fields in phis.
//!
//! The copy does not leave the loop: it bails out instead, to the start of its trip. So no merge is needed
//! below the loop, and a loop is peeled only if each way out comes before any effect.

use super::analysis::{Loop, PhiInputs, shallow_loops};
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{BailoutKind, BlockKind, Cfg, Data, Form, Graph, Inst, Opcode, Region, ValueId};

const MAX_INSTRUCTIONS: usize = 300;
/// Each peeling has the loops found anew.
const MAX_LOOPS: usize = 4;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if graph.form != Form::Ssa || !graph.insts.values().any(|inst| inst.opcode.allocates()) {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    for _ in 0..MAX_LOOPS {
        let cfg = editor.cfg();
        let inputs = PhiInputs::new(&editor, &cfg);
        let is_chosen = |cycle: &Loop| {
            is_worth_peeling(&editor, &inputs, cycle) && can_peel(&editor, &cfg, context, cycle)
        };
        let Some(cycle) = shallow_loops(&cfg).into_iter().find(is_chosen) else { break };
        peel(&mut editor, &cycle)?;
        editor.commit()?;
    }
    editor.finish()
}

fn is_worth_peeling(graph: &Graph, inputs: &PhiInputs, cycle: &Loop) -> bool {
    let is_new = |value| graph[graph.origin(value)].opcode.allocates();
    graph
        .phis(cycle.header)
        .any(|phi| matches!(inputs.of(phi), [first, next] if !is_new(first.value) && is_new(next.value)))
}

fn can_peel(graph: &Graph, cfg: &Cfg, context: &Context, cycle: &Loop) -> bool {
    let Some(resume) = graph[cycle.header].resume else { return false };
    let size: usize = cycle.body.iter().map(|&block| graph[block].insts.len()).sum();
    if size > MAX_INSTRUCTIONS || context.failed_before(graph, graph[resume].site, BailoutKind::Peeled) {
        return false;
    }
    // A bailout can go back no further than the last merge, or the last effect.
    let mut may_go_back = true;
    for &block in &cycle.body {
        let writes = |&id: &ValueId| graph[id].opcode.info().writes != Region::Nothing;
        if block != cycle.header && cfg.is_cycle_head(block) {
            return false;
        }
        may_go_back &= (block == cycle.header || cfg.predecessors(block).len() == 1)
            && !graph[block].insts.iter().any(writes);
        if !may_go_back && graph.successors(block).iter().any(|next| !cycle.body.contains(next)) {
            return false;
        }
    }
    true
}

fn peel(editor: &mut Editor, cycle: &Loop) -> Result<(), Cancelled> {
    let (header, latch) = (cycle.header, editor.cfg().predecessors(cycle.header)[1]);
    let copy = editor.clone_region(&cycle.body)?;
    let (first_header, first_latch) = (copy.blocks[&header], copy.blocks[&latch]);
    let (resume, site) = (editor[first_header].resume, editor[editor[header].insts[0]].site);
    // The preheader leads to the copy, and the copy's back edge to the loop.
    editor.redirect(cycle.preheader, first_header, |phi| copy.value(phi));
    editor.redirect(first_latch, header, |phi| copy.original(phi));
    editor.set_kind(first_latch, BlockKind::Preheader);
    for &block in &cycle.body {
        for (side, exit) in editor.successors(block).to_vec().into_iter().enumerate() {
            if !cycle.body.contains(&exit) {
                let mut bailout = Inst::new(Opcode::Bailout, Data::None, &[], site);
                (bailout.resume, bailout.reason) = (resume, BailoutKind::Peeled);
                let target = editor.add_block(BlockKind::Normal, bailout);
                let branch = editor.terminator(copy.blocks[&block]).expect("it has successors");
                editor.update(branch, |branch| branch.successors[side] = target);
            }
        }
    }
    Ok(())
}
