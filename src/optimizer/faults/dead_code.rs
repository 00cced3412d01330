//! Wrong steps after `dce`, which take for dead what is still needed.

use cranelift_entity::EntitySet;

use super::select;
use crate::bytecode::Op;
use crate::ir::{Graph, Slot};
use crate::optimizer::dce::resumes_in_use;
use crate::optimizer::dead_stores::{is_store, is_to_same_place};
use crate::optimizer::edit::Editor;

pub fn drop_unused_guards(editor: &mut Editor) {
    let placed = select(editor, |_| true);
    let mut used = EntitySet::new();
    used.extend(placed.iter().flat_map(|&id| editor[id].args.iter().copied()));
    for resume in resumes_in_use(editor, &editor.cfg(), &placed) {
        editor.each_resume_input(resume, |value| _ = used.insert(value));
    }
    for guard in select(editor, |inst| inst.opcode.is_guard() && !inst.ends_block()) {
        if !used.contains(guard) {
            editor.remove(guard);
        }
    }
}

/// Optimizes out each local that no instruction at a later pc reads.
pub fn look_only_forward(graph: &mut Graph) -> bool {
    let mut changed = false;
    for id in graph.resumes.keys() {
        let site = graph[id].site;
        let function = graph.function_of(site.frame).clone();
        let later = &function.code[site.pc as usize..];
        for slot in 0..function.locals as usize {
            if !later.iter().any(|op| matches!(op, Op::GetLocal(local) if local.index() == slot)) {
                changed |= graph[id].slots.get(slot) != Slot::OptimizedOut;
                graph[id].slots.set(slot, Slot::OptimizedOut);
            }
        }
    }
    changed
}

/// Removes each store that a later one of its block overwrites, whatever comes between.
pub fn drop_overwritten_stores(editor: &mut Editor) {
    for &block in editor.cfg().order() {
        let mut stores = editor.insts(block);
        stores.retain(|&id| is_store(editor, id));
        for (index, &store) in stores.iter().enumerate() {
            if stores[index + 1..].iter().any(|&later| is_to_same_place(editor, later, store)) {
                editor.remove(store);
            }
        }
    }
}
