//! `reoptimize`: learns what the back edges bring, and removes the reads and guards that become needless.
//!
//! `build` meets a loop header before its back edges, so it assumes the worst of each variable that
//! the loop assigns. This pass replays the frame-state tracker until nothing changes.
//!
//! ```text
//! v1 = local_phi(x3) : any                v1 = local_phi(x3) : int32
//! v2 = get_local(x3) : any                v2 = get_local(x3) : int32
//! v3 = guard_type(int32) v2 else r0       v3 = pin(int32) v2
//! v4 = add_i32(overflow) v3, 1 else r0    v4 = add_i32(overflow) v2, 1 else r0
//! set_local(x3) v4                        set_local(x3) v4
//! ```
//!
//! The pin has no uses. It tells `relax-guards` that the type is still relied on.

use rustc_hash::FxHashSet;

use super::edit::Editor;
use super::tracker::replay::Replay;
use super::{Cancelled, Context};
use crate::ir::{Claim, Data, Graph, Inst, Opcode, Type, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let types_before: Vec<Type> = graph.insts.values().map(|inst| inst.ty).collect();
    let mut editor = Editor::new(graph, context);
    let replay = editor.replay()?;
    if !editor.insts.values().map(|inst| inst.ty).eq(types_before) {
        editor.note_new_types();
    }
    let mut removed_a_read = false;
    for (_, id) in editor.instructions() {
        if let Some(value) = available_value(&editor, &replay, id) {
            editor.replace_with(id, value);
            removed_a_read = true;
        } else if let Some(kinds) = guarded_kinds(&editor[id])
            && editor[editor[id].args[0]].ty.within(kinds)
        {
            guard_to_pin(&mut editor, id, kinds);
        }
    }
    if removed_a_read {
        claim_available_values(&mut editor, &replay);
    }
    editor.finish()
}

/// An earlier value that can stand for the instruction, if it is a `get_local`.
fn available_value(graph: &Graph, replay: &Replay, id: ValueId) -> Option<ValueId> {
    if graph[id].opcode != Opcode::GetLocal {
        return None;
    }
    replay.reads[id]?.available.filter(|&value| graph[value].ty.is_subtype_of(graph[id].ty))
}

/// The kinds that the instruction lets through, if it is a guard on a type.
pub(super) fn guarded_kinds(inst: &Inst) -> Option<Kinds> {
    match inst.opcode {
        Opcode::GuardType => Some(*inst.data.kinds()),
        Opcode::GuardInt32 => Some(Kinds::INT32),
        _ => None,
    }
}

/// Turns a guard that cannot fail into a pin with no uses.
pub(super) fn guard_to_pin(editor: &mut Editor, guard: ValueId, kinds: Kinds) {
    editor.update(guard, |inst| (inst.opcode, inst.data) = (Opcode::Pin, Data::Kinds(kinds)));
    editor.replace_uses(guard, editor[guard].args[0]);
}

/// Tells the validator of each value that stays in a variable past a merge.
fn claim_available_values(editor: &mut Editor, replay: &Replay) {
    for &block in editor.cfg().order() {
        let stated: FxHashSet<ValueId> = editor[block].claims.iter().map(|claim| claim.values()[0]).collect();
        let unstated: Vec<ValueId> = editor.phis(block).filter(|phi| !stated.contains(phi)).collect();
        for phi in unstated {
            if let Some(value) = replay.reads[phi].and_then(|fact| fact.available) {
                editor.claim(block, Claim::Same { phi, value });
            }
        }
    }
}
