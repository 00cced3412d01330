//! `refcounts`: places `retain` and `release`, by the rules in `spec/ir.md`.
//!
//! ```text
//! v1 = load_slot("f", 0) v0             v1 = load_slot("f", 0) v0
//! v2 = generic(Call 0) v1, v0           retain v1
//! store_cell v9, v2              =>     v2 = generic(Call 0) v1, v0 releasing [v1]
//! return v2                             release v1
//!                                       retain v2
//!                                       store_cell v9, v2
//!                                       return v2
//! ```
//!
//! A load is a borrow, and gets a count only just before something that may free it. A use that consumes takes the
//! count if nothing later may free the value, and a fresh one otherwise. A phi borrows too, if it can.
//!
//! | File | Job |
//! |---|---|
//! | `polls` | Keeps a loop that makes no garbage from freeing, so that nothing in it needs a count |
//! | `displaced` | Finds the stores that have no old value to release |
//! | `liveness` | Which values are live where, and which of those may yet meet a free |
//! | `place` | Counts them |

mod displaced;
mod liveness;
mod place;
mod polls;

use self::liveness::Liveness;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{BlockId, Data, Form, Graph, Inst, Opcode, Ownership, Repr, Site, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    if graph.form == Form::Counted {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    editor.set_form(Form::Counted);
    // Upsilons go last, so that nothing can leave the function while a phi has the count.
    for &block in cfg.order() {
        editor.put_upsilons_last(block);
    }
    editor.commit()?;
    polls::stop_freeing(editor.graph_mut(), &cfg);
    displaced::skip_releases(editor.graph_mut(), &cfg);
    let liveness = Liveness::new(&editor, &cfg, context)?;
    place::place(&mut editor, &cfg, &liveness, context)?;
    editor.finish()
}

/// The value whose count this one shares, if it may have one.
pub(super) fn counted(graph: &Graph, value: ValueId) -> Option<ValueId> {
    (graph.repr(value) == Repr::Boxed && graph[value].ty.may_be(Kinds::COUNTED)).then(|| graph.origin(value))
}

pub(super) fn ownership(graph: &Graph, origin: ValueId) -> Ownership {
    let own = |id: ValueId| graph.ownership(id);
    match graph[origin].opcode {
        Opcode::Capture if own(graph.origin(graph[origin].args[0])) == Ownership::Held => Ownership::Held,
        _ => own(origin),
    }
}

/// Whether the first thing that the block does may free.
fn starts_by_freeing(graph: &Graph, block: BlockId) -> bool {
    let first = graph[block].insts.iter().map(|&id| graph[id].opcode).find(|opcode| !opcode.is_phi());
    first.is_some_and(|opcode| opcode.info().frees)
}

pub(super) fn counting(opcode: Opcode, value: ValueId, site: Site) -> Inst {
    Inst::new(opcode, Data::None, &[value], site)
}
