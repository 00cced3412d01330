//! `gvn`: global value numbering. One walk down the dominator tree simplifies each instruction, and then
//! looks for an equal one that has already run.
//!
//! ```text
//! v1 = guard_shape(s0) v0               v1 = guard_shape(s0) v0
//! store_slot("x", 0) v1, v9             store_slot("x", 0) v1, v9
//! v2 = guard_shape(s0) v0        =>     v5 = and v8, 255
//! v3 = load_slot("x", 0) v2             generic(Call 1) v7, v9, v5
//! v4 = shl 1, 8
//! v5 = sub_i32(overflow) v4, 1
//! v6 = and v8, v5
//! generic(Call 1) v7, v3, v6
//! ```
//!
//! `fold.rs` has the rules that look at one instruction, and `known.rs` what the walk remembers. A branch
//! whose way is known becomes a jump, which may make phis trivial and open up another round.
//!
//! A redundant guard is replaced by the earlier guard's *result*, so that a load still depends on the guard
//! that makes it safe, and `licm` can tell.

mod fold;
mod known;

use self::fold::Folded;
use self::known::Known;
use super::analysis::{dominator_preorder, unconverted};
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{BlockId, Constant, Graph, Opcode, ValueId};

/// A bound keeps the pass linear. Few graphs gain from a third round.
const MAX_ROUNDS: usize = 4;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    for _ in 0..MAX_ROUNDS {
        let cfg = editor.cfg();
        let mut known = Known::new(&editor, &cfg);
        let mut cut_an_edge = false;
        for block in dominator_preorder(&cfg) {
            context.poll()?;
            cut_an_edge |= visit_block(&mut editor, &mut known, block);
        }
        let forwarded_a_phi = editor.forward_trivial_phis();
        editor.commit()?;
        if !cut_an_edge && !forwarded_a_phi {
            break;
        }
    }
    editor.finish()
}

/// Gives whether the block lost an edge.
fn visit_block(editor: &mut Editor, known: &mut Known, block: BlockId) -> bool {
    known.enter(editor, block);
    for id in editor.insts(block) {
        editor.resolve_operands(id);
        // The rules go by types, so each is narrowed as soon as its operands are.
        if editor[id].opcode != Opcode::Phi {
            editor.graph_mut()[id].ty = editor.infer_type(&editor[id]);
        }
        while fold::rewrite(editor, id) {}
        match simplify(editor, known, id) {
            None => known.learn(editor, id),
            Some(Folded::Value(value)) => editor.replace_with(id, unconverted(editor, value)),
            Some(Folded::Constant(constant)) => {
                let constant = editor.constant(constant);
                editor.replace_with(id, constant);
            }
            Some(Folded::Passes) if editor.has_result(id) => {
                editor.replace_with(id, unconverted(editor, editor[id].args[0]));
            }
            Some(Folded::Passes) => editor.remove(id),
            Some(Folded::Fails) => {
                editor.bail_out_at(id);
                return true;
            }
            Some(Folded::Takes(successor)) => {
                editor.jump_to(id, successor);
                return true;
            }
        }
    }
    false
}

fn simplify(graph: &Graph, known: &Known, id: ValueId) -> Option<Folded> {
    let inst = &graph[id];
    let truth = || known.truth(graph, inst.args[0]);
    match inst.opcode {
        Opcode::Branch => truth().map(|truth| Folded::Takes(inst.successors[usize::from(!truth)])),
        Opcode::GuardTrue | Opcode::GuardFalse => {
            truth().map(|truth| Folded::guard(truth == (inst.opcode == Opcode::GuardTrue)))
        }
        Opcode::Phi => Constant::of_type(inst.ty).map(Folded::Constant),
        // The editor cancels and shares conversions.
        opcode if opcode.info().converts_to.is_some() => None,
        _ => fold::fold(graph, id).or_else(|| known.look_up(graph, id)),
    }
}
