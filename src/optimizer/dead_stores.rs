//! `dead-stores`: removes a store whose place is stored to again before anything can see it.
//!
//! ```text
//! store_slot("x", 0) v0, 1
//! v2 = mul_f64 v1, v1            =>     v2 = mul_f64 v1, v1
//! store_slot("x", 0) v0, v2             store_slot("x", 0) v0, v2
//! ```
//!
//! A load of the same alias class may see it. So may a bailout, a call and an exception, since the
//! interpreter or other code goes on from there. The pass looks within each block, from its end.

use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{Data, Form, Graph, Opcode, ValueId};

/// How many later stores one is compared with.
const MAX_PENDING: usize = 16;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if graph.form == Form::Counted {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    for &block in editor.cfg().order() {
        // The stores that are sure to come, with nothing in between that looks at their places.
        let mut later: Vec<ValueId> = Vec::new();
        for index in (0..editor[block].insts.len()).rev() {
            let id = editor[block].insts[index];
            if editor[id].may_bail_out() || editor[id].opcode.info().unwinds {
                later.clear();
            } else if !is_store(&editor, id) {
                later.retain(|&store| !editor.effects(store).interferes(&editor.effects(id)));
            } else if later.iter().any(|&store| is_to_same_place(&editor, store, id)) {
                editor.remove(id);
            } else if later.len() < MAX_PENDING {
                later.push(id);
            }
        }
    }
    editor.finish()
}

pub(super) fn is_store(graph: &Graph, id: ValueId) -> bool {
    matches!(
        graph[id].opcode,
        Opcode::StoreSlot | Opcode::StoreCell | Opcode::StoreGlobal | Opcode::StoreElement
    )
}

/// A store's operands are its place, and then its value.
pub(super) fn is_to_same_place(graph: &Graph, a: ValueId, b: ValueId) -> bool {
    let place = |id: ValueId| -> (Opcode, &Data) { (graph[id].opcode, &graph[id].data) };
    let keys = |id: ValueId| graph[id].args[..graph[id].args.len() - 1].iter().map(|&key| graph.origin(key));
    place(a) == place(b) && keys(a).eq(keys(b))
}
